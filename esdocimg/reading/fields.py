"""A PDF page's form fields, and how the page prints otherwise than it shows."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from esdocimg.reading.coordinates import in_fractions
from esdocimg.structure import FormField, Structure

_KINDS: dict[int, Any] = {
    raw.FPDF_FORMFIELD_TEXTFIELD: "text",
    raw.FPDF_FORMFIELD_COMBOBOX: "text",
    raw.FPDF_FORMFIELD_CHECKBOX: "tick",
    raw.FPDF_FORMFIELD_RADIOBUTTON: "tick",
    raw.FPDF_FORMFIELD_SIGNATURE: "signature",
}
_UNDRAWN = raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP


def structure_of(page: pdfium.PdfPage) -> Structure:
    fields, annotated = [], False
    for annotation in _annotations(page):
        hidden = raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN
        annotated |= not hidden and raw.FPDFAnnot_GetSubtype(annotation) not in _UNDRAWN
        if not hidden and (kind := _kind(page, annotation)):
            raw.FPDFAnnot_GetRect(annotation, place := raw.FS_RECTF())
            (box,) = in_fractions(page, [(place.left, place.bottom, place.right, place.top)]).round(4).tolist()
            name = _string(raw.FPDFAnnot_GetFormFieldName, page, annotation)
            if box[0] < box[2] and box[1] < box[3]:
                fields.append(FormField(name, kind, tuple(box), _is_empty(page, annotation)))
    return Structure(round(max(page.get_size()) * 25.4 / 72, 1), tuple(fields), annotated)


@contextmanager
def as_printed(page: pdfium.PdfPage) -> Iterator[None]:
    """Show the annotations that print, and hide the others and the empty fields, which many programs leave out.

    It changes the page in memory only, and for this long.
    """
    with ExitStack() as undo:
        for index in range(raw.FPDFPage_GetAnnotCount(page)):
            if annotation := raw.FPDFPage_GetAnnot(page, index):
                undo.callback(raw.FPDFPage_CloseAnnot, annotation)
                flags = raw.FPDFAnnot_GetFlags(annotation)
                undo.callback(raw.FPDFAnnot_SetFlags, annotation, flags)
                unused = _kind(page, annotation) in ("text", "tick") and _is_empty(page, annotation)
                hidden = raw.FPDF_ANNOT_FLAG_HIDDEN * (unused or not flags & raw.FPDF_ANNOT_FLAG_PRINT)
                raw.FPDFAnnot_SetFlags(annotation, flags & ~raw.FPDF_ANNOT_FLAG_NOVIEW | hidden)
        yield


def _annotations(page: pdfium.PdfPage) -> Iterator[Any]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        if annotation := raw.FPDFPage_GetAnnot(page, index):
            yield annotation
            raw.FPDFPage_CloseAnnot(annotation)


def _kind(page: pdfium.PdfPage, annotation: Any) -> Any:
    return _KINDS.get(raw.FPDFAnnot_GetFormFieldType(page.formenv, annotation))


def _is_empty(page: pdfium.PdfPage, annotation: Any) -> bool:
    if (kind := _kind(page, annotation)) == "tick":
        return not raw.FPDFAnnot_IsChecked(page.formenv, annotation)
    if kind == "signature":
        return not raw.FPDFAnnot_HasKey(annotation, b"V")
    return not _string(raw.FPDFAnnot_GetFormFieldValue, page, annotation)


def _string(getter: Any, page: pdfium.PdfPage, annotation: Any) -> str:
    content = ctypes.create_string_buffer(size := getter(page.formenv, annotation, None, 0))
    getter(page.formenv, annotation, ctypes.cast(content, raw.FPDF_WIDESTRING), size)
    return content.raw.decode("utf-16-le", "replace").rstrip("\0")
