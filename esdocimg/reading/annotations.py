"""Draw the annotations that were saved without an appearance, and that PDFium would leave out."""

from __future__ import annotations

import ctypes
import textwrap
from collections.abc import Callable
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from esdocimg.errors import UnreadableError

TEXT_POINTS = 12


def add_appearances(page: pdfium.PdfPage) -> None:
    """It changes the page in memory only."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        if not (annotation := raw.FPDFPage_GetAnnot(page, index)):
            continue
        try:
            draw = _DRAWERS.get(raw.FPDFAnnot_GetSubtype(annotation))
            if draw and not raw.FPDFAnnot_HasKey(annotation, b"AP"):
                stream = ctypes.create_string_buffer(f"{draw(annotation)}\0".encode("utf-16-le"))
                mode = raw.FPDF_ANNOT_APPEARANCEMODE_NORMAL
                raw.FPDFAnnot_SetAP(annotation, mode, ctypes.cast(stream, raw.FPDF_WIDESTRING))
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _line(annotation: Any) -> str:
    start, end = raw.FS_POINTF(), raw.FS_POINTF()
    raw.FPDFAnnot_GetLine(annotation, start, end)
    return _stroked(annotation, [start, end])


def _polyline(annotation: Any) -> str:
    points = (raw.FS_POINTF * raw.FPDFAnnot_GetVertices(annotation, None, 0))()
    raw.FPDFAnnot_GetVertices(annotation, points, len(points))
    closed = raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_POLYGON
    return _stroked(annotation, [*points, *points[:closed]])


def _stroked(annotation: Any, points: list[Any]) -> str:
    channels = [ctypes.c_uint() for _ in "rgba"]
    raw.FPDFAnnot_GetColor(annotation, raw.FPDFANNOT_COLORTYPE_Color, *channels)
    color = " ".join(f"{channel.value / 255:.3f}" for channel in channels[:3])
    path = " ".join(f"{point.x:.2f} {point.y:.2f} {'l' if at else 'm'}" for at, point in enumerate(points))
    return f"{color} RG {path} S"


def _note(annotation: Any) -> str:
    return _written(annotation, _string(annotation, b"Contents"))


def _stamp(annotation: Any) -> str:
    return _written(annotation, _string(annotation, b"Name").upper())


def _written(annotation: Any, text: str) -> str:
    """The text in PDFium's default font, from the annotation's top left corner."""
    box = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, box)
    columns = max(1, int(abs(box.right - box.left) / (0.55 * TEXT_POINTS)))
    try:
        lines = [line.encode("cp1252") for part in text.splitlines() for line in textwrap.wrap(part, columns)]
    except UnicodeEncodeError as error:
        raise UnreadableError("the PDF has a comment that was saved undrawn; save it again from a viewer") from error
    points = min(TEXT_POINTS, abs(box.top - box.bottom) / (len(lines) + 0.3))
    start = f"{min(box.left, box.right) + 1:.2f} {max(box.top, box.bottom):.2f} Td"
    shown = " ".join(f"<{line.hex()}> '" for line in lines)
    return f"BT /Helv {points:.2f} Tf {points:.2f} TL {start} {shown} ET"


def _string(annotation: Any, key: bytes) -> str:
    size = raw.FPDFAnnot_GetStringValue(annotation, key, None, 0)
    content = ctypes.create_string_buffer(size)
    raw.FPDFAnnot_GetStringValue(annotation, key, ctypes.cast(content, raw.FPDF_WIDESTRING), size)
    return content.raw.decode("utf-16-le", "replace").rstrip("\0")


_DRAWERS: dict[int, Callable[[Any], str]] = {
    raw.FPDF_ANNOT_LINE: _line,
    raw.FPDF_ANNOT_POLYLINE: _polyline,
    raw.FPDF_ANNOT_POLYGON: _polyline,
    raw.FPDF_ANNOT_FREETEXT: _note,
    raw.FPDF_ANNOT_STAMP: _stamp,
}
