"""Made-up invoices and contracts, edits to them, and simulated scans of them."""

import io
import random
import re
from dataclasses import dataclass, replace

import cv2
import numpy as np
from reportlab.lib.pagesizes import A4
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfgen.canvas import Canvas

from esdocimg.reading.documents import open_document
from esdocimg.samples import WORDS
from simulation import captures

WIDTH, HEIGHT = A4


@dataclass(frozen=True)
class Text:
    """A line that starts at (x, y), in points from the bottom left. An amount ends there."""

    x: float
    y: float
    words: str
    amount: bool = False


@dataclass(frozen=True)
class Sheet:
    font: str
    size: int
    texts: tuple[Text, ...]
    form: bool = False


def sentence(chance, font, size, room):
    words = []
    while pdfmetrics.stringWidth(" ".join(words), font, size) < room:
        words.append(str(chance.randint(2, 9999)) if chance.random() < 0.08 else chance.choice(WORDS))
    return " ".join(words[:-1])


def contract(chance, font, size):
    rows = [row for row in range(int(560 / (1.35 * size))) if row % 8 != 7]
    return Sheet(font, size, tuple(Text(65, 770 - 1.35 * size * r, sentence(chance, font, size, 455)) for r in rows))


def invoice(chance, font="Helvetica", size=10):
    terms = random.Random(0)
    texts = [Text(55, 290 - 1.3 * size * row, sentence(terms, font, size, 470)) for row in range(5)]
    texts += [Text(x, 622, label) for x, label in ((60, "Item"), (325, "Units"), (395, "Price"), (470, "Amount"))]
    texts += [Text(55, 715 - 14 * row, " ".join(chance.sample(WORDS[23:], 2)).title()) for row in range(3)]
    texts += [Text(380, 715, "Number"), Text(535, 715, str(chance.randint(100_000, 999_999)), True)]
    total = 0
    for row in range(chance.randint(2, 8)):
        units, price, y = chance.randint(1, 60), chance.randint(20, 9000) / 100, 595 - 20 * row
        total += units * price
        texts.append(Text(60, y, " ".join(chance.sample(WORDS[23:], 3)).capitalize()))
        cells = (385, str(units)), (460, f"{price:.2f}"), (535, f"{units * price:,.2f}")
        texts += [Text(x, y, cell, True) for x, cell in cells]
    return Sheet(font, size, (*texts, Text(395, 400, "Total"), Text(535, 400, f"{total:,.2f}", True)), form=True)


def edited(sheet, chance, what):
    """The sheet with one "digit", "word" or digit of an "amount" changed, and that place as a box of fractions."""
    pattern = r"[a-z]{3,}" if what == "word" else r"\d"
    texts = [text for text in sheet.texts if text.amount or what != "amount"]
    text, found = chance.choice([(text, found) for text in texts for found in re.finditer(pattern, text.words)])

    def width(words):
        return pdfmetrics.stringWidth(words, sheet.font, sheet.size)

    others = sorted(set(WORDS if what == "word" else "0123456789") - {found[0]})
    chance.shuffle(others)
    other = min(others, key=lambda words: abs(width(words) - width(found[0])))  # The rest of the line hardly moves.
    new = replace(text, words=text.words[: found.start()] + other + text.words[found.end() :])
    left = text.x - text.amount * width(text.words) + width(text.words[: found.start()])
    box = left / WIDTH, 1 - (text.y + sheet.size) / HEIGHT, (left + width(found[0])) / WIDTH, 1 - (text.y - 2) / HEIGHT
    return replace(sheet, texts=tuple(new if each is text else each for each in sheet.texts)), box


def overlap(first, second):
    """Whether two boxes meet."""
    return first[0] < second[2] and second[0] < first[2] and first[1] < second[3] and second[1] < first[3]


def pdf(*sheets):
    canvas = Canvas(content := io.BytesIO(), pagesize=A4, invariant=True)
    for sheet in sheets:
        if sheet.form:
            canvas.grid([55, 320, 390, 465, 540], [637, 615, 420])
            canvas.setFillColorRGB(0.1, 0.3, 0.35)
            canvas.rect(55, 760, 485, 42, stroke=0, fill=1)
            canvas.setFillGray(1)
            canvas.setFont("Helvetica-Bold", 18)
            canvas.drawString(68, 775, "Harbour Timber: Invoice")
            canvas.setFillGray(0)
        canvas.setFont(sheet.font, sheet.size)
        for text in sheet.texts:
            (canvas.drawRightString if text.amount else canvas.drawString)(text.x, text.y, text.words)
        canvas.showPage()
    canvas.save()
    return content.getvalue()


def rendered(sheet, dpi=200):
    with open_document(pdf(sheet)) as document:
        return document.read(1, round(WIDTH * HEIGHT * (dpi / 72) ** 2))


def signed(page, rng, ink=(25, 40, 150), place=(0.55, 0.84)):
    """The page with a signature that starts at `place`."""
    steps = rng.normal((0.012, 0), (0.015, 0.012), (16, 2)) * page.shape[1::-1]
    path = (np.array(place) * page.shape[1::-1] + steps.cumsum(axis=0)).astype(np.float32)
    path = cv2.resize(path, (2, 160), interpolation=cv2.INTER_CUBIC).astype(np.int32)
    pen = cv2.polylines(np.full_like(page, 255), [path], False, ink, max(len(page) // 900, 1), cv2.LINE_AA)
    return np.minimum(page, pen)


def scanned(page, rng, *, blur=None, one_bit=False):
    """The bytes of a simulated scan of a 200 dpi page, as a JPEG or a 1-bit PNG."""
    page = cv2.GaussianBlur(page, (0, 0), blur) if blur else page
    scan = (captures.binary_scan if one_bit else captures.scan)(lambda _: page, (0, 0, 1, 1), rng)
    scan.save(content := io.BytesIO(), "PNG" if one_bit else "JPEG", quality=int(rng.integers(60, 92)))
    return content.getvalue()
