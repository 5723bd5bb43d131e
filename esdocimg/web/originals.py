"""Serve a page's original file. Whoever can write to the store chooses its paths, so none is trusted."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.responses import StreamingResponse

from esdocimg.errors import UnreadableError, UsageError
from esdocimg.ingest.stamps import digest_of
from esdocimg.reading.formats import OFFICE_KINDS, PICTURE_SUFFIX, explained, format_of, open_file
from esdocimg.stores.protocol import Store, StoredPage

_SHOWN = {
    "PDF": "application/pdf",
    "JPEG": "image/jpeg",
    "PNG": "image/png",
    "GIF": "image/gif",
    "WebP": "image/webp",
    "BMP": "image/bmp",
    "AVIF": "image/avif",
}
"""The formats that browsers show, told by content. The others are downloaded."""

_POLICY = "default-src 'none'; img-src 'self'; object-src 'self'; style-src 'unsafe-inline'; frame-ancestors 'none'"
"""No script runs. The rest is what a browser's own viewer needs."""

_CHUNK_BYTES = 1 << 18


class Originals:
    """The files below the folders that the operator allowed."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._folders = [Path(os.path.realpath(folder)) for folder in folders]
        for folder in self._folders:
            if not folder.is_dir():
                raise UsageError(f"Cannot allow {folder}: it is not a folder.")

    def locate(self, path: str) -> Path | None:
        """Where a stored path leads once links are followed, if that is inside an allowed folder."""
        if not (self._folders and Path(path).is_absolute()):
            return None
        try:
            real = Path(os.path.realpath(path, strict=True))
        except (OSError, ValueError):
            return None
        return real if any(real.is_relative_to(folder) for folder in self._folders) else None

    def send(self, store: Store, page: StoredPage) -> StreamingResponse:
        """The file, if it still has the content that was indexed: another machine may use the same path."""
        if (real := self.locate(page.path)) is None:
            raise HTTPException(404, "The original is not in a folder that this server was given with --allow.")
        indexed = {record.digest for record in store.files(page.source, page.path) if record.path == page.path}
        with ExitStack() as opened:
            try:
                with explained():
                    file = opened.enter_context(open_file(str(real)))
                    kind, digest = format_of(file, page.path), digest_of(file)
            except UnreadableError as error:
                raise HTTPException(404, f"The original cannot be opened: {error}.") from error
            if digest not in indexed:
                raise HTTPException(409, "The file at this path is no longer the one that was indexed. Index it again.")
            name = quote(_download_name(page.path, kind), safe="", errors="replace")
            headers = {
                "content-disposition": f"{'inline' if kind in _SHOWN else 'attachment'}; filename*=UTF-8''{name}",
                "content-length": str(file.seek(0, os.SEEK_END)),
                "content-security-policy": _POLICY,
            }
            opened.pop_all()
        return StreamingResponse(
            _chunks(file), headers=headers, media_type=_SHOWN.get(kind, "application/octet-stream")
        )


def _download_name(path: str, kind: str) -> str:
    """A picture that is named .html or .exe must not be saved as one."""
    file, suffix = Path(path), OFFICE_KINDS.get(kind) or f".{kind.lower().replace('jpeg 2000', 'jp2')}"
    return file.name if PICTURE_SUFFIX.fullmatch(file.suffix) or file.suffix.lower() == suffix else file.name + suffix


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
