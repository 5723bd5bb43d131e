"""Write PDFs of made-up forms and slides, which manuals lack: figures, pale and coloured print, tints, large type."""

import string
from pathlib import Path

import numpy as np
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFError, TTFont
from reportlab.pdfgen.canvas import Canvas

from simulation.captures import Rng

BUILT_IN = ["Helvetica", "Helvetica-Bold", "Helvetica-Oblique", "Times-Roman", "Times-Bold", "Courier"]
LETTERS = list("eeeettaaooiinnsshhrrdlcum" + string.ascii_lowercase)


IDEOGRAPHS = [chr(code) for code in (*range(0x3042, 0x3094), *range(0x3042, 0x3094), *range(0x4E00, 0x9000, 97))]


def phrase(font: str, rng: Rng) -> str:
    if rng.random() < 0.45:
        number = int(rng.integers(10 ** rng.integers(1, 9)))
        return str(
            rng.choice([f"{number}", f"{number / 100:,.2f}", f"{number % 9999}-{number % 97:02}-{number % 31:02}"])
        )
    if font not in BUILT_IN and (
        known := [c for c in IDEOGRAPHS if ord(c) in pdfmetrics.getFont(font).face.charToGlyph]
    ):
        return "".join(rng.choice(known, rng.integers(2, 14)))
    words = " ".join("".join(rng.choice(LETTERS, rng.integers(2, 10))) for _ in range(rng.integers(1, 5)))
    return str(rng.choice([words, words, words.title(), words.upper()]))


def draw(canvas: Canvas, fonts: list[str], rng: Rng) -> None:
    slide = rng.random() < 0.35
    width, height = (800, 520) if slide else (595, 842)
    canvas.setPageSize((width, height))
    ground = float(rng.choice([1, 1, 1, 0.92, 0.15])) if slide else 1.0
    canvas.setFillGray(ground)
    canvas.rect(0, 0, width, height, stroke=0, fill=1)
    y = height - 30.0
    while y > 40:
        size = rng.uniform(5.5, 12) * (2 if slide else 1) * (rng.uniform(1.5, 4) if rng.random() < 0.1 else 1)
        pitch, rows = size * rng.uniform(1.2, 2.2), int(rng.integers(1, 3 if size > 20 else 7))
        tint = rng.choice([rng.uniform(0, 0.95), rng.uniform(0.1, 0.4)]) if rng.random() < 0.3 else ground
        canvas.setFillGray(tint)
        canvas.rect(30, y - rows * pitch - size / 2, width - 60, rows * pitch + size / 2, stroke=0, fill=1)
        ink = 1.0 if tint < (0.55 if rng.random() < 0.6 else 0.1) else 0.0
        canvas.setFillGray(ink + (tint - ink) * (rng.uniform(0.2, 0.7) if rng.random() < 0.3 else 0))
        font = str(rng.choice(fonts))
        canvas.setFont(font, size)
        columns = np.linspace(36, width - 30, rng.integers(2, 3 if slide else 7))
        if rng.random() < 0.35:
            canvas.setStrokeGray(rng.uniform(0, 0.85))
            canvas.setLineWidth(rng.uniform(0.2, 1.2))
            canvas.grid(list(columns - 4), [y - row * pitch - size / 3 for row in range(rows + 1)])
        boxes, rounding = rng.random() < 0.12, rng.choice([0, 0.5]) * size
        for _ in range(rows):
            y -= pitch
            for x in columns[:-1]:
                if boxes:
                    canvas.roundRect(x, y - 1, size + rounding, size, rounding)
                    x += 2 * size
                text = phrase(font, rng)
                if pdfmetrics.stringWidth(text, font, size) < columns[1] - columns[0] - 8:
                    canvas.drawString(x, y, text)
        y -= rng.uniform(8, 50)


def write_sheets(font_files: list[Path], out: Path) -> None:
    fonts = 3 * BUILT_IN
    for path in font_files:
        try:
            pdfmetrics.registerFont(font := TTFont(path.stem, path))
        except TTFError:
            continue
        if all(ord(each) in font.face.charToGlyph for each in "Aa0"):
            fonts += [path.stem] * (6 if 0x3042 in font.face.charToGlyph else 1)
    out.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(1)
    for number in range(70):
        canvas, own = Canvas(str(out / f"{number}.pdf")), [*rng.choice(fonts, 5)]
        for _ in range(12):
            draw(canvas, own, rng)
            canvas.showPage()
        canvas.save()
