"""Give copied pages their own form fields, and no field or value of other pages."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import Any

from pikepdf import Array, Dictionary, Name, Pdf

from esdocimg.splitting.objects import dictionaries, entry, identity, imported, listed

READ_ONLY = 1
_VALUES = ("/V", "/DV", "/RV")


def is_signed(pdf: Pdf) -> bool:
    """Whether any field of a PDF holds a digital signature."""
    pending = dictionaries(entry(pdf.Root, "/AcroForm", "/Fields"))
    seen: set[Any] = set()
    while pending:
        if entry(field := pending.pop(), "/V", "/ByteRange") is not None:
            return True
        kids = [kid for kid in dictionaries(entry(field, "/Kids")) if identity(kid) not in seen]
        seen.update(map(identity, kids))
        pending += kids
    return False


def adopt_fields(target: Pdf, source: Pdf, widgets: list[Any]) -> list[Any]:
    """Put the fields of copied widgets into the form of `target`. Gives them, with their ancestors.

    qpdf would bring each tree of fields whole, with the values on all pages, and rename it on every page but the first.
    An XFA form is left behind, as it holds the values of all pages in one stream.
    """
    lines = [list(_ancestry(widget)) for widget in widgets]
    own = {identity(field): field for line in lines for field in line}
    inherited = {(identity(_holder(line, key)), key) for line in lines for key in _VALUES}
    for field in own.values():
        for key in _VALUES:
            if key in field and (field.objgen, key) not in inherited:
                del field[key]
        _drop_other_kids(field, own)
    for line in lines:
        if entry(signed := _holder(line, "/V"), "/V", "/ByteRange") is not None:
            # A signature covers the bytes of its whole file. Its picture stays, and cannot be signed over.
            del signed["/V"]
            signed.Ff = READ_ONLY
    if lines:
        _list_in_form(target, source, list({identity(line[-1]): line[-1] for line in lines}.values()), own)
    return list(own.values())


def _ancestry(field: Any) -> Iterator[Any]:
    seen = set()
    while isinstance(field, Dictionary) and field.is_indirect and field.objgen not in seen:
        seen.add(field.objgen)
        yield field
        field = entry(field, "/Parent")


def _holder(line: list[Any], key: str) -> Any:
    """Which of a widget and its ancestors gives it an inheritable entry."""
    return next((field for field in line if key in field), None)


def _drop_other_kids(field: Any, own: dict[Any, Any]) -> None:
    kids = listed(entry(field, "/Kids"))
    kept = [at for at, kid in enumerate(kids) if identity(kid) in own]
    if len(kept) == len(kids):
        return
    field.Kids = Array(kids[at] for at in kept)
    if entry(_holder(list(_ancestry(field)), "/FT"), "/FT") != Name.Btn:
        return
    if labels := listed(entry(field, "/Opt")):
        field.Opt = Array(labels[at] for at in kept if at < len(labels))
    states = [each for at in kept for each in dictionaries(entry(kids[at], "/AP", "/N"))]
    if isinstance(chosen := entry(field, "/V"), Name) and not any(chosen in each for each in states):
        field.V = Name.Off  # The button that is on lies on another page.


def _list_in_form(target: Pdf, source: Pdf, roots: list[Any], own: dict[Any, Any]) -> None:
    if "/AcroForm" not in target.Root:
        target.Root.AcroForm = target.make_indirect(Dictionary(Fields=[], DR=Dictionary(Font=Dictionary())))
    form, theirs = target.Root.AcroForm, entry(source.Root, "/AcroForm")
    taken = {str(field.T) for field in dictionaries(form.Fields) if "/T" in field}
    for root in roots:
        if "/T" in root and str(root.T) in taken:  # Fields of one name would share their value.
            root.T = next(name for number in count(2) if (name := f"{root.T} ({number})") not in taken)
        for key in ("/DA", "/Q"):  # Another file's form may have other defaults.
            if key not in root and (default := entry(theirs, key)) is not None:
                root[key] = default if isinstance(default, int) else bytes(default)
        form.Fields.append(root)
    if entry(theirs, "/NeedAppearances") is True:
        form.NeedAppearances = True
    if (default := entry(theirs, "/DA")) is not None:
        form.DA = bytes(default)
    for fonts in dictionaries(entry(theirs, "/DR", "/Font")):
        for name, font in fonts.items():
            if isinstance(font, Dictionary) and name not in form.DR.Font:
                form.DR.Font[name] = imported(font, source, target)
    if order := dictionaries(entry(theirs, "/CO")):
        calculated = (imported(field, source, target) for field in order)
        form.CO = Array([*listed(entry(form, "/CO")), *(field for field in calculated if field.objgen in own)])
