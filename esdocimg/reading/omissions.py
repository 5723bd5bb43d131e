"""Notice what PDFium silently leaves off a page. Pages that differ only in that would be called the same."""

from __future__ import annotations

import ctypes
import re
from contextlib import closing

import pypdfium2 as pdfium
from pypdfium2 import raw

from esdocimg.arrays import Rgb
from esdocimg.errors import UnreadableError

_OWN_FONTS_END = 0x100
"""PDFium carries fonts for the characters below this. For others it needs the file's or the machine's."""
_FURTHER_LETTER = re.compile(r"[^\W\x00-\xff]")
_NAME_BYTES = 256


def check_fonts(page: pdfium.PdfPage) -> None:
    """Refuse visible letters whose font is not embedded, and for which this machine has no other."""
    with closing(page.get_textpage()) as text:
        if not _FURTHER_LETTER.search(text.get_text_range()):
            return
        for index in range(text.count_chars()):
            code = raw.FPDFText_GetUnicode(text, index)
            if not (_OWN_FONTS_END <= code <= 0xFFFF and chr(code).isalpha()):
                continue
            run = raw.FPDFText_GetTextObject(text, index)
            font = raw.FPDFTextObj_GetFont(run)
            if (
                raw.FPDFFont_GetIsEmbedded(font) == 0
                and raw.FPDFTextObj_GetTextRenderMode(run) != raw.FPDF_TEXTRENDERMODE_INVISIBLE
                and not raw.FPDFText_HasUnicodeMapError(text, index)
                and not raw.FPDFFont_GetGlyphPath(font, code, 1)
            ):
                name = ctypes.create_string_buffer(_NAME_BYTES)
                raw.FPDFFont_GetBaseFontName(font, name, _NAME_BYTES)
                raise UnreadableError(
                    f"the font {name.value.decode(errors='replace')} is not embedded, and no installed font stands in "
                    f"for its {chr(code)}; install that font, or one for its script"
                )


def check_images(page: pdfium.PdfPage, drawn: Rgb) -> None:
    """Refuse a page that came out white because its scan cannot be decoded."""
    if drawn[::8].min() < 255:
        return
    for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        if not (bitmap := raw.FPDFImageObj_GetBitmap(image)):
            raise UnreadableError("damaged PDF: a page is a picture that cannot be decoded")
        raw.FPDFBitmap_Destroy(bitmap)
