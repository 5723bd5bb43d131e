"""Notice the letters that LibreOffice had no font for. Pages that differ only in those would be called the same.

It draws each as a font's .notdef, mostly a box, and puts a copy of that glyph into the PDF like any other.
"""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from typing import Any

import pikepdf
from PIL import ImageFont

from esdocimg.errors import UnreadableError
from esdocimg.workers.child import sign_of_life

_ENCODINGS = {"/FontFile2": "armn", "/FontFile": "ADBC"}
"""For TrueType and Type 1, FreeType's name of the table by which LibreOffice's codes select glyphs."""
_NO_CODE = 0x100
_SIZE = 32
_FILLERS = "\u115f\u1160\u3164\uffa0"
"""The letters that have no ink."""


class _Subset:
    """A font as LibreOffice embeds it, with at most 255 glyphs."""

    def __init__(self, font: Any) -> None:
        self.missing: dict[int, str] = {}
        """The codes that draw .notdef, with the text that each was first used for."""
        for key, encoding in _ENCODINGS.items():
            if key in font.get("/FontDescriptor", {}) and "/ToUnicode" in font:
                program = io.BytesIO(font.FontDescriptor[key].read_bytes())
                face = ImageFont.truetype(program, _SIZE, encoding=encoding, layout_engine=ImageFont.Layout.BASIC)
                notdef, mapping = _shape(face, _NO_CODE), font.ToUnicode.read_bytes().partition(b"beginbfchar")[2]
                for code, text in re.findall(rb"<(\w\w)>\s*<(\w+)>", mapping):
                    if _shape(face, int(code, 16)) == notdef:
                        self.missing[int(code, 16)] = bytes.fromhex(text.decode()).decode("utf-16-be", "ignore")


def _shape(face: ImageFont.FreeTypeFont, code: int) -> tuple[Any, ...]:
    mask, offset = face.getmask2(chr(code))
    return bytes(mask), mask.size, offset


def check_glyphs(content: bytes) -> None:
    """Refuse a PDF from LibreOffice in which a letter is drawn as .notdef. A missing symbol passes, as in any PDF."""
    subsets: dict[Any, _Subset] = {}
    with pikepdf.open(io.BytesIO(content)) as pdf:
        for page in pdf.pages:
            for text in _undrawn(page, subsets):
                if letter := next((each for each in text if each.isalpha() and each not in _FILLERS), None):
                    raise UnreadableError(
                        f"no installed font has letters such as its {letter}; install its fonts, or one for its script"
                    )
            sign_of_life()


def _undrawn(page: Any, subsets: dict[Any, _Subset]) -> Iterator[str]:
    """The text of each .notdef on a page. A glyph that stands for another text than at first has it as /ActualText."""
    missing: dict[int, str] = {}
    actual = None
    for instruction in pikepdf.parse_content_stream(page, "Tf Tj TJ BDC EMC"):
        operator, operands = str(instruction.operator), list(instruction.operands)
        if operator == "Tf":
            if (font := page.Resources.Font[operands[0]]).objgen not in subsets:
                subsets[font.objgen] = _Subset(font)
            missing = subsets[font.objgen].missing
        elif operator in ("BDC", "EMC"):
            actual = (
                operands[-1].get("/ActualText") if operands and isinstance(operands[-1], pikepdf.Dictionary) else None
            )
        elif missing:
            strings = list(operands[0]) if operator == "TJ" else operands
            codes = b"".join(bytes(each) for each in strings if isinstance(each, pikepdf.String))
            yield from (missing[code] if actual is None else str(actual) for code in codes if code in missing)
