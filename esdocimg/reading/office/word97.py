"""Settle a Word 97 file in place, by a few bytes of its tables. The structures are those of Microsoft's [MS-DOC]."""

from __future__ import annotations

import struct
from contextlib import suppress
from typing import BinaryIO

import olefile

_WORD_97 = 0xC1
"""The first version with this header."""
_ENCRYPTED, _SECOND_TABLE = 0x100, 0x200
_PLACES = 0x9A
"""Where the header lists the offset and the length of each table."""
_FIELD_TABLES = (16, 17, 18, 48)
"""Which of those list the fields of the body, the headers, the footnotes and the endnotes."""
_PROPERTIES = 31
_SHOWING_CHANGES = 7, 0b0001_1000
"""The byte of the document's properties that has fRMView and fRMPrint, and those bits."""
_BEGIN, _SEPARATOR = 0x13, 0x14
_EVALUATED = {2, 3, 12, *range(14, 26), *range(27, 33), 37, 38, 39, 59, 64, 72, 85}
"""The types of field that LibreOffice evaluates, short of page numbers: references, properties, dates and names."""
_QUOTE = 35
"""A type of field whose saved result it draws."""


def settle(file: BinaryIO) -> None:
    """Hide the tracked changes, and have fields show their results. A locked or an older file stays as it is."""
    # olefile refuses some flaws of the container that LibreOffice passes over.
    with suppress(OSError), olefile.OleFileIO(file, write_mode=True) as container:
        header = container.openstream("WordDocument").read(_PLACES + 8 * (max(_FIELD_TABLES) + 1))
        version, flags = struct.unpack_from("<2xH6xH", header)
        if version < _WORD_97 or flags & _ENCRYPTED:
            return
        name = "1Table" if flags & _SECOND_TABLE else "0Table"
        tables = bytearray(container.openstream(name).read())
        places = list(struct.iter_unpack("<II", header[_PLACES:]))
        for start, length in (places[index] for index in _FIELD_TABLES):
            count = max(0, length - 4) // 6  # The position of each mark and one more, then two bytes for each.
            _freeze(tables, range(start + length - 2 * count, start + length, 2))
        (start, length), (offset, bits) = places[_PROPERTIES], _SHOWING_CHANGES
        if length > offset:
            tables[start + offset] &= ~bits
        container.write_stream(name, bytes(tables))


def _freeze(tables: bytearray, marks: range) -> None:
    """Change the type of each field that has a result. A mark's second byte is the type, where a field begins."""
    opened = []
    for at in marks:
        if (mark := tables[at] & 0x1F) == _BEGIN:
            opened.append(at + 1)
        elif opened and mark != _SEPARATOR:
            opened.pop()
        elif opened and tables[opened[-1]] in _EVALUATED:
            tables[opened[-1]] = _QUOTE
