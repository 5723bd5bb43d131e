"""A PDF page's text layer, as far as it is drawn. Invisible text, and a scan's hidden OCR text, prove nothing."""

from __future__ import annotations

import ctypes
import math
from contextlib import closing

import cv2
import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from esdocimg.arrays import Array, Rgb
from esdocimg.reading.annotations import add_appearances
from esdocimg.reading.coordinates import in_fractions
from esdocimg.reading.limits import MAX_SIDE
from esdocimg.structure import Word, union, unspaced

PROOF_SCALE, MOST_PROOF_PIXELS = 1.2, 12_000_000
"""The pixels to a point at which text is seen to be drawn."""
FAINTEST = 4
"""In grey levels."""
SCAN_SHARE, FEW_LETTERS = 0.05, 200
"""A page is a scan if pictures take up this share of it, and it draws no more letters than a stamp or a header has."""
_SOFT_HYPHEN = {2: "-", 0xFFFE: "-"}
"""What PDFium gives for a hyphen that ends a line."""


def drawn_words(page: pdfium.PdfPage) -> list[Word]:
    """The words that are drawn, in the order in which the file has them."""
    with closing(page.get_textpage()) as layer:
        codes = [raw.FPDFText_GetUnicode(layer, index) for index in range(layer.count_chars())]
        edges, rectangles = [ctypes.c_double() for _ in range(4)], []
        for index in range(len(codes)):
            raw.FPDFText_GetCharBox(layer, index, *edges)
            rectangles.append([edges[at].value for at in (0, 2, 1, 3)])
    if not codes:
        return []
    boxes, words, open_ended = in_fractions(page, rectangles), list[Word](), False
    for code, box, drawn in zip(codes, boxes.tolist(), _drawn(page, boxes).tolist(), strict=True):
        letter = _SOFT_HYPHEN.get(code) or (chr(code) if code <= 0x10FFFF else "\ufffd")
        if letter.isspace() or not drawn:
            open_ended = False
            words[-1:] = [word._replace(spaced=True) for word in words[-1:]]
        elif open_ended and not unspaced(letter):
            words[-1] = Word(words[-1].text + letter, union(words[-1].box, box), False)
            open_ended = code not in _SOFT_HYPHEN
        else:
            words.append(Word(letter, tuple(box), False))
            open_ended = not unspaced(letter)
    return [word._replace(text=_paired(word.text)) for word in words]


def _paired(text: str) -> str:
    """PDFium gives a character beyond the Basic Multilingual Plane as two surrogates."""
    return text if text.isascii() else text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _drawn(page: pdfium.PdfPage, boxes: Array) -> Array:
    """Whether the page looks otherwise within each box when its text is left out."""
    scale = min(PROOF_SCALE, math.sqrt(MOST_PROOF_PIXELS / math.prod(page.get_size())))
    runs = list(page.get_objects([raw.FPDF_PAGEOBJ_TEXT]))
    drawings = []
    for active in (False, True):
        for run in runs:
            raw.FPDFPageObj_SetIsActive(run, active)
        drawings.append(page.render(scale=scale, grayscale=True, may_draw_forms=False).to_numpy())
    sums = cv2.integral((cv2.absdiff(*drawings) > FAINTEST).view(np.uint8))
    size = np.array(drawings[0].shape[1::-1])
    (left, top), (right, bottom) = (
        np.floor(boxes[:, :2] * size).astype(int).T,
        np.ceil(boxes[:, 2:] * size).astype(int).T,
    )
    inked = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left] > 0
    return inked | (inked.any() & ((boxes[:, 2:] - boxes[:, :2]) * size < 1.5).any(axis=1) & np.roll(inked, 1))


def without_text(page: pdfium.PdfPage, pixels: int) -> Rgb | None:
    """The page's pictures, rules and annotations, drawn as the whole page is at this area. None if it has none."""
    for run in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
        raw.FPDFPageObj_SetIsActive(run, False)
    add_appearances(page)
    scale = min(math.sqrt(pixels / math.prod(page.get_size())), MAX_SIDE / max(page.get_size()))
    drawn: Rgb = page.render(scale=scale, rev_byteorder=True).to_numpy()
    return drawn if drawn.min() < 255 else None


def is_digital(page: pdfium.PdfPage) -> bool:
    """Whether a page was drawn by a program, and so has no noise."""
    pictures = (_bounds(each) for each in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    if sum((right - left) * (top - bottom) for left, bottom, right, top in pictures) < SCAN_SHARE * math.prod(
        page.get_size()
    ):
        return True
    return sum(len(word.text) for word in drawn_words(page)) > FEW_LETTERS


def _bounds(picture: pdfium.PdfObject) -> tuple[float, ...]:
    """On the page, also of a picture within forms."""
    bounds, holder = picture.get_bounds(), picture.container
    while holder is not None:
        bounds, holder = holder.get_matrix().on_rect(*bounds), holder.container
    return bounds
