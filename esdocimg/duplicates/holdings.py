"""What a stored file is on disk today, and what it holds besides its print."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, BinaryIO, Literal

from esdocimg.errors import UnreadableError
from esdocimg.ingest.stamps import same_stamp, stamp_of
from esdocimg.reading.formats import OFFICE_KINDS, digest_of, explained, format_of, open_file
from esdocimg.runs import Run
from esdocimg.stores.originals import record_of
from esdocimg.stores.protocol import PageRef

FileState = Literal["intact", "changed", "missing", "unseen"]
"""It is as it was indexed; it has changed since; no file has its path here; or it cannot be looked at."""
Extra = tuple[str, str]
"""What it is, in words, and a digest that tells it from others of its kind."""

TEXT_LAYER, EDITABLE, UNKNOWN = "a text layer", "its editable text", "contents that cannot be listed"


@dataclass(frozen=True)
class Holdings:
    state: FileState
    modified: float | None = None
    """In seconds since 1970."""
    size: int | None = None
    real_path: str | None = None
    """Its path without any link."""
    extras: frozenset[Extra] = frozenset()


class Inspector:
    """Looks at stored files. It parses them in this process, and so belongs in a worker."""

    def __init__(self, run: Run) -> None:
        self._store, self._password = run.store, run.password
        self._extras: dict[str, frozenset[Extra]] = {}

    def holdings(self, page: PageRef) -> Iterator[Holdings]:
        """Those of this page's file."""
        record = record_of(self._store, page)
        try:
            with explained(), open_file(page.path) as file:
                status, real_path = os.fstat(file.fileno()), os.path.realpath(page.path)
                if not (record and (same_stamp(record.stamp, stamp_of(status)) or digest_of(file) == record.digest)):
                    yield Holdings("changed", status.st_mtime, status.st_size, real_path)
                    return
                if record.digest not in self._extras:
                    self._extras[record.digest] = frozenset(_extras(file, page.path, record.digest, self._password))
                yield Holdings("intact", status.st_mtime, status.st_size, real_path, self._extras[record.digest])
        except UnreadableError:
            yield Holdings("unseen" if page.document is not None or os.path.lexists(page.path) else "missing")


def _extras(file: BinaryIO, path: str, digest: str, password: str | None) -> list[Extra]:
    import pikepdf

    file.seek(0)
    if (kind := format_of(file, path)) != "PDF":
        return [(EDITABLE, digest)] * (kind in OFFICE_KINDS)
    with suppress(pikepdf.PasswordError, pikepdf.PdfError), pikepdf.open(file, password=password or "") as pdf:
        return [extra for each in pdf.objects for extra in _within(each)]
    return [(UNKNOWN, digest)]


def _within(holder: Any) -> Iterator[Extra]:
    """What one object of a PDF holds, with the objects that are written inside it."""
    from pikepdf import Array, Dictionary, Stream, String

    if not isinstance(holder, Array | Dictionary | Stream):
        return
    if not isinstance(holder, Array):
        contents, files = holder.get("/Contents"), holder.get("/EF")
        if isinstance(contents, String) and (content := bytes(contents)) and holder.get("/Subtype") != "/Link":
            yield "a digital signature" if "/ByteRange" in holder else "a comment", _digest(content)
        if isinstance(files, Dictionary):
            yield from (
                ("an attachment", _digest(each.read_raw_bytes())) for each in _values(files) if isinstance(each, Stream)
            )
        if holder.get("/Type") == "/Font":
            yield TEXT_LAYER, ""
    for each in holder if isinstance(holder, Array) else _values(holder):
        if not getattr(each, "is_indirect", True):
            yield from _within(each)


def _values(dictionary: Any) -> list[Any]:
    return [value for _, value in dictionary.items()]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
