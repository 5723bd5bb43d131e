"""Draw a form without its empty fields. Viewers draw their frames, and many programs that print leave them out."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

_NO_TEXT = 2
"""The bytes of an empty string, with its end mark."""


@contextmanager
def without_empty_fields(page: pdfium.PdfPage) -> Iterator[None]:
    """It changes the page in memory only, and for this long."""
    with ExitStack() as undo:
        for index in range(raw.FPDFPage_GetAnnotCount(page)):
            if annotation := raw.FPDFPage_GetAnnot(page, index):
                undo.callback(raw.FPDFPage_CloseAnnot, annotation)
                if _is_empty(page.formenv, annotation):
                    flags = raw.FPDFAnnot_GetFlags(annotation)
                    undo.callback(raw.FPDFAnnot_SetFlags, annotation, flags)
                    raw.FPDFAnnot_SetFlags(annotation, flags | raw.FPDF_ANNOT_FLAG_HIDDEN)
        yield


def _is_empty(form: Any, annotation: Any) -> bool:
    """A signature or a button has no value, and yet shows something."""
    kind = raw.FPDFAnnot_GetFormFieldType(form, annotation)
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return not raw.FPDFAnnot_IsChecked(form, annotation)
    written = kind in (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX)
    return written and raw.FPDFAnnot_GetFormFieldValue(form, annotation, None, 0) <= _NO_TEXT
