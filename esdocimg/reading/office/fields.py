"""Which of Word's fields are left for LibreOffice to lay out, and which become the text that the file holds."""

from __future__ import annotations

import re

_OF_THE_PAGE = {"PAGE", "NUMPAGES", "SECTION", "SECTIONPAGES", "STYLEREF"}
"""A header holds one value of these for all its pages."""
_OF_THE_LOOK = {
    *("TOC", "INDEX", "HYPERLINK", "FORMTEXT", "FORMCHECKBOX", "FORMDROPDOWN", "CONTROL", "EMBED", "LINK", "SHAPE"),
    *("INCLUDEPICTURE", "SYMBOL", "EQ", "MACROBUTTON", "AUTONUM", "AUTONUMLGL", "AUTONUMOUT", "LISTNUM", "ADVANCE"),
    *("ASK", "SET"),
}
"""These are drawn in a way of their own, or hold a value that is not shown."""


def _kind(instruction: str) -> str:
    return found[0].upper() if (found := re.search(r"[A-Za-z]+|=", instruction)) else ""


def varies_by_page(instruction: str) -> bool:
    return _kind(instruction) in _OF_THE_PAGE


def becomes_text(instruction: str) -> bool:
    """Whether the saved result stands for a field, unless a field within its instruction varies by page."""
    return _kind(instruction) not in _OF_THE_PAGE | _OF_THE_LOOK
