"""Made-up contracts whose paragraphs flow over lines, columns and pages, as a word processor sets them."""

import io
import random

import numpy as np
from PIL import Image
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import BaseDocTemplate, Frame, PageTemplate, Paragraph

from benchmarks.paperwork import HEIGHT, WIDTH, scanned
from esdocimg.reading.documents import open_document
from esdocimg.samples import WORDS


def clauses(count, seed=0, words=WORDS):
    """Paragraphs of 70 words. Eight fill a page."""
    chance = random.Random(seed)
    return [" ".join(chance.choices(words, k=70)) + "." for _ in range(count)]


def typeset(parts, font="Helvetica", columns=1, margin=70, on_page=lambda canvas, page: None, **style):
    """A PDF of paragraphs, which may have ReportLab's markup, and of its other flowables."""
    width = (WIDTH - 2 * margin) / columns
    frames = [Frame(margin + at * width, 80, width, HEIGHT - 160) for at in range(columns)]
    template = PageTemplate(frames=frames, onPageEnd=lambda canvas, document: on_page(canvas, document.page))
    body = ParagraphStyle("body", fontName=font, fontSize=11, leading=15, spaceAfter=9, **style)
    document = BaseDocTemplate(content := io.BytesIO(), pagesize=A4, pageTemplates=[template], invariant=True)
    document.build([Paragraph(each, body) if isinstance(each, str) else each for each in parts])
    return content.getvalue()


def scan_of(pdf, seed=0, on_paper=lambda page, number: page):
    """A PDF of simulated scans at 200 dpi."""
    rng, content = np.random.default_rng(seed), io.BytesIO()
    with open_document(pdf) as document:
        pages = (on_paper(np.array(document.read(n, 3_870_000)), n) for n in range(1, document.pages + 1))
        first, *rest = [Image.open(io.BytesIO(scanned(page, rng))) for page in pages]
    first.save(content, "PDF", save_all=True, append_images=rest, resolution=200, quality=85)
    return content.getvalue()
