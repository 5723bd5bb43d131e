"""What can be asked of a PDF's page with `inspect`. PDFium loads only in the process that answers."""

from __future__ import annotations

from typing import Any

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


def text(page: Any) -> str:
    """All of the text layer, drawn or not."""
    return page.get_textpage().get_text_bounded()
