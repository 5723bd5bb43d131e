"""Serve a page's original file. Whoever can write to the store chooses its paths, so none is trusted."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.responses import StreamingResponse

from esdocimg.arrays import Rgb
from esdocimg.errors import UnreadableError, UsageError
from esdocimg.ingest.stamps import same_stamp, stamp_of
from esdocimg.reading import read_page
from esdocimg.reading.formats import OFFICE_KINDS, PICTURE_SUFFIX, digest_of, explained, format_of, open_file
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


class AllowedFiles:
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
        return real if self._allows(real) else None

    def obstacle(self, store: Store, page: StoredPage) -> str | None:
        """Why the original cannot be opened, in words. A file whose stamp is as it was is not read."""
        try:
            self._open(store, page, trust_stamp=True)[0].close()
        except HTTPException as error:
            return error.detail
        return None

    def send(self, store: Store, page: StoredPage) -> StreamingResponse:
        file, kind = self._open(store, page, trust_stamp=False)
        name = quote(_download_name(page.path, kind), safe="", errors="replace")
        headers = {
            "content-disposition": f"{'inline' if kind in _SHOWN else 'attachment'}; filename*=UTF-8''{name}",
            "content-length": str(file.seek(0, os.SEEK_END)),
            "content-security-policy": _POLICY,
        }
        media_type = _SHOWN.get(kind, "application/octet-stream")
        return StreamingResponse(_chunks(file), 200, headers, media_type, BackgroundTask(file.close))

    def read(self, store: Store, page: StoredPage, pixels: int) -> Rgb | None:
        """The page as its original shows it; None if that may not be sent, is locked, or would need LibreOffice."""
        with suppress(HTTPException, UnreadableError):
            file, kind = self._open(store, page, trust_stamp=False)
            file.close()
            if kind not in OFFICE_KINDS and (real := self.locate(page.path)):
                return read_page(real, page.page, pixels)
        return None

    def _open(self, store: Store, page: StoredPage, trust_stamp: bool) -> tuple[BinaryIO, str]:
        """The file and its format, if it still has the content that was indexed: another machine may use the path."""
        if (real := self.locate(page.path)) is None:
            raise HTTPException(404, self._why_not(page))
        records = [record for record in store.files(page.source, page.path) if record.path == page.path]
        with ExitStack() as opened:
            try:
                with explained():
                    file = opened.enter_context(open_file(str(real)))
                    kind = format_of(file, page.path)
                    stamp = stamp_of(real.stat())
                    same = trust_stamp and any(same_stamp(record.stamp, stamp) for record in records)
                    same = same or digest_of(file) in {record.digest for record in records}
            except UnreadableError as error:
                raise HTTPException(404, f"The original cannot be opened: {error}.") from error
            if not same:
                raise HTTPException(409, "The original has changed since it was indexed. Index it again.")
            opened.pop_all()
        return file, kind

    def _why_not(self, page: StoredPage) -> str:
        """It tells nothing of what lies outside the allowed folders."""
        path = Path(page.path)
        if not path.is_absolute():
            return "This document was not added from a folder of this machine, so only its pictures are here."
        with suppress(OSError, ValueError):
            if self._allows(Path(os.path.realpath(path))):
                return "The original has been moved or deleted since it was indexed. Index its folder again."
        folder = str(path.parent)
        quoted = f'"{folder}"' if sys.platform == "win32" else shlex.quote(folder)
        return f"To open the original here, start the server as `esdocimg serve --allow {quoted}`."

    def _allows(self, real: Path) -> bool:
        return any(real.is_relative_to(folder) for folder in self._folders)


def _download_name(path: str, kind: str) -> str:
    """A picture that is named .html or .exe must not be saved as one."""
    file, suffix = Path(path), OFFICE_KINDS.get(kind) or f".{kind.lower().replace('jpeg 2000', 'jp2')}"
    return file.name if PICTURE_SUFFIX.fullmatch(file.suffix) or file.suffix.lower() == suffix else file.name + suffix


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
