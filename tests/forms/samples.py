"""A form with fields, and scans of it as it came back."""

import io
import random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.colors import black, white
from reportlab.pdfgen.canvas import Canvas

from benchmarks import paperwork
from esdocimg.reading import read_page

INK = (25, 40, 140)


TEXT_FIELDS = {"=town": 440, "street": 390, "notes/more": 340, "Your signature": 200}


def blank():
    canvas = Canvas(content := io.BytesIO())
    for row, text in enumerate(paperwork.contract(random.Random(2), "Helvetica", 12).texts[:14]):
        canvas.drawString(text.x, 770 - 18 * row, text.words)
    look = {"borderColor": black, "fillColor": white}
    for name, y in TEXT_FIELDS.items():
        canvas.acroForm.textfield(name=name, x=65, y=y, width=300, height=30, **look)
    for name, x in (("yes", 65), ("no", 120)):
        canvas.acroForm.checkbox(name=name, x=x, y=290, size=12, **look)
    canvas.showPage()
    canvas.save()
    return content.getvalue()


def at(x, y):
    """From points to the pixels of 200 dpi."""
    return round(x / 0.36), round((paperwork.HEIGHT - y) / 0.36)


def returned(signed=True):
    sheet = Image.fromarray(read_page(blank(), 1, 3_866_000))
    ImageDraw.Draw(sheet).text(at(72, 462), "=Bergen 5003", "black", ImageFont.load_default(34))
    page = np.array(sheet)
    cv2.polylines(page, [np.array([at(67, 296), at(70, 292), at(79, 304)])], False, INK, 2, cv2.LINE_AA)
    for y in (405, 215)[: 1 + signed]:
        turn = np.linspace(0, 40, 600)
        loops = np.column_stack([8 * turn + 22 * np.sin(1.9 * turn), 25 * np.cos(1.3 * turn) * np.sin(turn / 5 + 1)])
        cv2.polylines(page, [(loops + at(90, y)).astype(np.int32)], False, INK, 2, cv2.LINE_AA)
    if not signed:
        page = np.minimum(page, cv2.circle(np.full_like(page, 255), at(250, 150), 260, (190, 150, 110), 9, cv2.LINE_AA))
    return paperwork.scanned(page, np.random.default_rng(2))
