"""Read the rows of a damaged SQLite file page by page, without its header, its schema or its trees.

SQLite reaches a row only from the root of its table, so one lost page can hide them all. Its `.recover`, which does
what this module does, is not in Python's `sqlite3`. The layout is that of sqlite.org/fileformat.html.
"""

from __future__ import annotations

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO, NamedTuple

PAGE_BYTES = 4096
"""SQLite's default, which every catalog has."""

Column = int | float | str | bytes | None

_TABLE_LEAF = 0x0D
_LAYOUTS = {_TABLE_LEAF: (8, 0), 0x0A: (8, 0), 0x02: (12, 4)}
"""By the type of a page with rows or index entries: the bytes of its header, and those before each cell's size."""
_MOST_IN_TABLE = PAGE_BYTES - 35
_MOST_IN_INDEX = (PAGE_BYTES - 12) * 64 // 255 - 23
_LEAST = (PAGE_BYTES - 12) * 32 // 255 - 23
"""How many bytes of a row lie in its own page. The rest are in a chain of overflow pages."""
_LARGEST_ROW = 1 << 26
"""Several times the features of the largest sheet. It keeps a size that is noise from filling the memory."""
_NUMBER_BYTES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0)


class CellAddress(NamedTuple):
    page: int
    offset: int


class CarvedRow(NamedTuple):
    address: CellAddress
    rowid: int | None
    """None for an entry of an index."""
    columns: tuple[Column, ...]
    """A column that is the rowid is None. Bytes that lay in a lost overflow page are zeros."""


class Carver:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._size = file, file.seek(0, io.SEEK_END)

    def rows(self) -> Iterator[CarvedRow]:
        """Every row and index entry that can be parsed. Deleted ones are not among them, since they are overwritten."""
        for number in range(2, -(-self._size // PAGE_BYTES) + 1):  # The first page has only the schema.
            page = self._page(number)
            if page[0] in _LAYOUTS:
                start = _LAYOUTS[page[0]][0]
                pointers = page[start : start + 2 * int.from_bytes(page[3:5])]
                for (offset,) in struct.iter_unpack(">H", pointers):
                    with suppress(ValueError, IndexError):
                        yield self.row(CellAddress(number, offset))

    def row(self, address: CellAddress) -> CarvedRow:
        page = self._page(address.page)
        size, at = _varint(page, address.offset + _LAYOUTS[page[0]][1])
        rowid, at = _varint(page, at) if page[0] == _TABLE_LEAF else (None, at)
        if size > _LARGEST_ROW:
            raise ValueError("no row is so large")
        most = _MOST_IN_TABLE if page[0] == _TABLE_LEAF else _MOST_IN_INDEX
        local = size if size <= most else _LEAST + (size - _LEAST) % (PAGE_BYTES - 4)
        local = local if local <= most else _LEAST
        payload, following = bytearray(page[at : at + local]), int.from_bytes(page[at + local : at + local + 4])
        while len(payload) < size and following:
            overflow = self._page(following)
            payload += overflow[4:]
            following = int.from_bytes(overflow[:4])
        return CarvedRow(address, rowid, _columns(bytes(payload[:size]), size))

    def _page(self, number: int) -> bytes:
        """One past the end of the file is zeros."""
        self._file.seek(min((number - 1) * PAGE_BYTES, self._size))
        return self._file.read(PAGE_BYTES).ljust(PAGE_BYTES, b"\0")


def _varint(content: bytes, at: int) -> tuple[int, int]:
    """A number of seven bits a byte, and where it ends. No size or rowid of ours needs the ninth byte."""
    number = 0
    for end in range(at, at + 8):
        number = number << 7 | content[end] & 0x7F
        if content[end] < 0x80:
            return number, end + 1
    raise ValueError("the number does not end")


def _columns(payload: bytes, size: int) -> tuple[Column, ...]:
    """A record begins with the length of its header, and the serial type of each column."""
    start, at = _varint(payload, 0)
    header_end, columns = start, list[Column]()
    while at < header_end:
        kind, at = _varint(payload, at)
        length = (kind - 12) // 2 if kind >= 12 else _NUMBER_BYTES[kind]
        if start + length > size:
            raise ValueError("the column is longer than its row")
        columns.append(_value(kind, payload[start : start + length].ljust(length, b"\0")))
        start += length
    if start != size:
        raise ValueError("the columns do not fill their row")
    return tuple(columns)


def _value(kind: int, content: bytes) -> Column:
    if kind >= 12:
        return content.decode(errors="replace") if kind % 2 else content
    if kind == 7:
        return float(struct.unpack(">d", content)[0])
    return None if kind == 0 else kind - 8 if kind >= 8 else int.from_bytes(content, signed=True)
