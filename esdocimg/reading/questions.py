"""What can be asked of a PDF's page with `inspect`. PDFium loads only in the process that answers."""

from __future__ import annotations

from typing import Any

from esdocimg.arrays import Rgb
from esdocimg.structure import Structure, Word


def structure(page: Any) -> Structure:
    from esdocimg.reading.fields import structure_of

    return structure_of(page)


def words(page: Any) -> list[Word]:
    from esdocimg.reading.textlayer import drawn_words

    return drawn_words(page)


def digital(page: Any) -> bool:
    from esdocimg.reading.textlayer import is_digital

    return is_digital(page)


def size(page: Any) -> tuple[float, float]:
    """Its width and height in millimetres."""
    return page.get_width() * 25.4 / 72, page.get_height() * 25.4 / 72


def artwork(pixels: int, page: Any) -> Rgb | None:
    from esdocimg.reading.textlayer import without_text

    return without_text(page, pixels)


def text(page: Any) -> str:
    """All of the text layer, drawn or not."""
    return page.get_textpage().get_text_bounded()
