"""Settle a Rich Text file. The syntax is that of Microsoft's RTF specification, 1.9.1."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TypeAlias

from esdocimg.reading.office.fields import becomes_text, varies_by_page

Group: TypeAlias = "list[bytes | Group]"
"""The tokens and the groups between a pair of braces."""

_TOKEN = re.compile(rb"\\([a-zA-Z]+)(-?\d+)? ?|\\'..|\\.|[{}]|[^\\{}]+|\\", re.DOTALL)
_MARKS_OF_CHANGE = re.compile(rb"revised|deleted|revisions|(rev|cr|pr|sr|tr)auth(del)?|(cr|pr|sr|tr)date|revdttm(del)?")
_CHARACTERS = re.compile(rb"u|par|line|tab|page|column|bullet|e[mn](dash|space)|[lr](dbl)?quote|chftn")
"""The control words that stand for text, and not for its format."""
_OBJECTS = {b"field", b"pict", b"shp", b"shppict", b"nonshppict", b"object", b"footnote"}


def settled(content: bytes) -> bytes:
    """The file with its tracked changes accepted, and its fields turned into their results."""
    if (parsed := _parsed(content)) is None:
        return content
    return b"".join(_written(_settled(parsed, deleted=False)))


def _parsed(content: bytes) -> Group | None:
    """None if a group does not end. Such a file is LibreOffice's to refuse."""
    opened: list[Group] = [[]]
    at = 0
    while token := _TOKEN.match(content, at):
        start, at = at, token.end() + (max(0, int(token[2] or 0)) if token[1] == b"bin" else 0)
        if token[0] == b"{":
            opened.append([])
            opened[-2].append(opened[-1])
        elif token[0] == b"}" and len(opened) > 1:
            opened.pop()
        else:
            # A word without its space would run on into whatever comes to follow it.
            opened[-1].append(content[start:at] + b" " * (bool(token[1]) and at == token.end(token.lastindex or 0)))
    return opened[0] if len(opened) == 1 else None


def _written(group: Group) -> Iterator[bytes]:
    for item in group:
        yield from (item,) if isinstance(item, bytes) else (b"{", *_written(item), b"}")


def _word(item: bytes | Group) -> bytes:
    """The control word that a token is, or that a group begins with."""
    if isinstance(item, list):
        return next((word for each in item[:3] if isinstance(each, bytes) and (word := _word(each))), b"")
    return (token[1] or b"") if (token := _TOKEN.match(item)) else b""


def _settled(group: Group, deleted: bool) -> Group:
    kept: Group = []
    for item in group:
        word = _word(item)
        if isinstance(item, list):
            if not (deleted and word in _OBJECTS):
                kept.append(_result(_settled(item, deleted)) if word == b"field" else _settled(item, deleted))
            continue
        if word in (b"deleted", b"plain"):
            deleted = item.rstrip() in (rb"\deleted", rb"\deleted1")
        is_text = _CHARACTERS.fullmatch(word) if word else item != rb"\*"
        if not (_MARKS_OF_CHANGE.fullmatch(word) or (deleted and is_text)):
            kept.append(item)
    return kept


def _result(field: Group) -> Group:
    """The group to draw for a field."""
    parts = {_word(each): each for each in field if isinstance(each, list)}
    instruction, result = parts.get(b"fldinst", []), parts.get(b"fldrslt")
    if not result or not becomes_text(_text(instruction)) or any(map(varies_by_page, _inner(instruction))):
        return field
    return [each for each in result if isinstance(each, list) or (_word(each) != b"fldrslt" and each != rb"\*")]


def _text(group: Group) -> str:
    pieces = (_text(each) if isinstance(each, list) else each.decode("latin-1") for each in group)
    return "".join(piece for piece in pieces if not piece.startswith("\\")).replace("\r", "").replace("\n", "")


def _inner(group: Group) -> Iterator[str]:
    """The instructions of the fields within a group."""
    for each in group:
        if isinstance(each, list):
            if _word(each) == b"fldinst":
                yield _text(each)
            yield from _inner(each)
