"""Settle a part of a Word file: its body, a header or its notes. The markup is that of ECMA-376, 17.13.5 and 17.16."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from lxml import etree

from esdocimg.reading.office.fields import becomes_text, varies_by_page

_GONE = ("del", "moveFrom")
_COME = ("ins", "moveTo")
_NOTES_OF_CHANGE = (
    *("rPrChange", "pPrChange", "sectPrChange", "tblPrChange", "tblPrExChange", "trPrChange", "tcPrChange"),
    *("tblGridChange", "numberingChange", "cellIns", "cellMerge"),
    *("moveFromRangeStart", "moveFromRangeEnd", "moveToRangeStart", "moveToRangeEnd"),
)


def settle(root: Any) -> bool:
    """Accept the tracked changes, and turn fields into their results. Tells whether there was any of either."""
    w = f"{{{etree.QName(root).namespace}}}"  # A file in the strict format has another namespace.
    marks = [w + name for name in (*_GONE, *_COME, *_NOTES_OF_CHANGE, "cellDel", "fldSimple", "fldChar")]
    if next(root.iter(*marks), None) is None:
        return False
    _accept_changes(root, w)
    _freeze_fields(root, w)
    return True


def _accept_changes(root: Any, w: str) -> None:
    etree.strip_elements(root, *(w + name for name in _NOTES_OF_CHANGE))
    for mark in [*root.findall(f".//{w}trPr/{w}del"), *root.findall(f".//{w}tcPr/{w}cellDel")]:
        _remove(mark.getparent().getparent())
    for table in [each for each in root.iter(f"{w}tbl") if each.find(f".//{w}tr") is None]:
        _remove(table)
    paragraphs = root.iter(f"{w}p")
    unended = [each for each in paragraphs if any(each.find(f"{w}pPr/{w}rPr/{w}{n}") is not None for n in _GONE)]
    etree.strip_elements(root, *(w + name for name in _GONE))
    etree.strip_tags(root, *(w + name for name in _COME))
    for paragraph in unended:
        _join_next(paragraph, w)


def _join_next(paragraph: Any, w: str) -> None:
    """A paragraph whose end mark was deleted runs on into the next, and takes its format."""
    following = next(paragraph.itersiblings(f"{w}p", f"{w}tbl", f"{w}sdt"), None)
    if following is not None and following.tag == f"{w}p":
        start = int(following.find(f"{w}pPr") is not None)
        following[start:start] = [each for each in paragraph if each.tag != f"{w}pPr"]
        _remove(paragraph)
    elif following is not None and paragraph.find(f".//{w}r") is None:
        _remove(paragraph)


@dataclass
class _OpenField:
    """A field whose end mark has not come yet."""

    code: list[Any] = field(default_factory=list)
    """Its marks, and all that lies between the first two."""
    instruction: str = ""
    has_result: bool = False
    by_page: bool = False


def _freeze_fields(root: Any, w: str) -> None:
    opened: list[_OpenField] = []
    for item in [each for run in root.iter(f"{w}r") for each in run if each.tag != f"{w}rPr"]:
        mark = item.get(f"{w}fldCharType") if item.tag == f"{w}fldChar" else None
        if mark == "begin":
            opened.append(_OpenField())
        for each in opened:
            if not each.has_result or (mark and each is opened[-1]):
                each.code.append(item)
        if opened and item.tag == f"{w}instrText" and not opened[-1].has_result:
            opened[-1].instruction += item.text or ""
        elif opened and mark == "separate":
            opened[-1].has_result = True
        elif opened and mark == "end":
            _close(opened.pop(), opened)
    for simple in list(root.iter(f"{w}fldSimple")):
        if len(simple) and becomes_text(simple.get(f"{w}instr", "")):
            simple.tag = "frozen"
    etree.strip_tags(root, "frozen")


def _close(ended: _OpenField, outer: list[_OpenField]) -> None:
    within_instruction = [each for each in outer if not each.has_result]
    for each in within_instruction:
        each.by_page |= varies_by_page(ended.instruction)
    if ended.has_result and becomes_text(ended.instruction) and not (ended.by_page or within_instruction):
        for item in ended.code:
            _remove(item)


def _remove(element: Any) -> None:
    if (parent := element.getparent()) is not None:
        parent.remove(element)
