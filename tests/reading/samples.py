"""Small files for the tests of reading and indexing."""

import io
import random
import zlib

import numpy as np
from PIL import Image, ImageDraw
from reportlab.pdfgen.canvas import Canvas

from esdocimg.reading import open_picture


def text_lines(seed, count):
    rng = random.Random(seed)
    words = ("".join(rng.choices("etaoinshrdlucmfwypvbgk", k=rng.randint(2, 8))) for _ in range(5 * count))
    return [" ".join(next(words) for _ in range(5)) for _ in range(count)]


def page_image(seed=0):
    """Black text on white, with no symmetry."""
    image = Image.new("RGB", (320, 400), "white")
    draw = ImageDraw.Draw(image)
    for row, line in enumerate(text_lines(seed, 10)):
        draw.text((20, 70 + 28 * row), line, fill="black", font_size=18)
    draw.rectangle((20, 20, 120, 50), fill="black")
    return image


def encoded(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def drawn_pdf(draw, **options):
    buffer = io.BytesIO()
    canvas = Canvas(buffer, **{"pagesize": (300, 400), "invariant": True, **options})
    draw(canvas)
    canvas.save()
    return buffer.getvalue()


def text_pdf(*seeds, **options):
    """A page for each seed; None gives a blank one."""

    def draw(canvas):
        for seed in seeds:
            for row, line in enumerate(text_lines(seed, 6) if seed is not None else ()):
                canvas.drawString(30, 350 - 20 * row, line)
            canvas.showPage()

    return drawn_pdf(draw, **options)


def raw_pdf(page=b"", content=b"", catalog=b"", more=()):
    """One page of 300 x 400 points, from PDF syntax. `more` are objects 5 and up."""
    packed = zlib.compress(content)
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R %s >>" % catalog,
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 300 400] /Contents 4 0 R %s >>" % page,
        b"<< /Filter /FlateDecode /Length %d >>\nstream\n%s\nendstream" % (len(packed), packed),
        *more,
    ]
    body, table = b"%PDF-1.7\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, value in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, value)
    return (
        body + table + b"trailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n" % (len(objects) + 1, len(body))
    )


def stream(content, entries=b""):
    return b"<< %s /Length %d >>\nstream\n%s\nendstream" % (entries, len(content), content)


def endless_pdf():
    """Takes minutes to render: it tints the whole page again and again."""
    tint = b"/Resources << /ExtGState << /G << /ca 0.5 /BM /Multiply >> >> >>"
    return raw_pdf(tint, b"/G gs " + b"0 0 300 400 re f\n" * 100_000)


def difference(page, image):
    """The mean difference in grey levels."""
    assert page.dtype == np.uint8
    assert page.shape == np.shape(image)
    return np.abs(page.astype(int) - np.asarray(image)).mean()


def read_pictures(picture, pixels, password=None):
    with open_picture(picture, password) as opened:
        yield from (opened.read(number, pixels) for number in opened.numbers)
