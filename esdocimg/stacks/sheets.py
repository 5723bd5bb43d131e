"""The files of a stack as one row of pages, which worker processes can read."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from esdocimg.arrays import Rgb
from esdocimg.diffing.pages import FULL_PIXELS
from esdocimg.errors import UsageError
from esdocimg.reading import Picture
from esdocimg.reading.documents import Document, for_query, open_document
from esdocimg.reading.pages import OpenPicture

Stack = Picture | Iterable[Picture]


class Sheet(NamedTuple):
    """One page of a stack."""

    path: str
    number: int
    """Within its file."""
    name: str
    """The file's, for messages."""


@contextmanager
def sheets_of(stack: Stack, password: str | None) -> Iterator[list[Sheet]]:
    """What is not a file on disk is kept in a private folder meanwhile."""
    pictures = [stack] if isinstance(stack, str | bytes | os.PathLike | Image.Image | np.ndarray) else list(stack)
    if not pictures:
        raise UsageError("The stack has no files.")
    sheets = []
    with tempfile.TemporaryDirectory(prefix="esdocimg-") as folder:
        for index, picture in enumerate(pictures, 1):
            path = Path(folder, str(index))
            with ExitStack() as opened:
                pages = OpenPicture(picture, f"file {index} of the stack", password, opened)
                if isinstance(picture, str | os.PathLike):
                    path = Path(picture).absolute()
                elif isinstance(picture, bytes):
                    path.write_bytes(picture)
                else:
                    Image.fromarray(pages.read(1, FULL_PIXELS)).save(path, "PNG", compress_level=1)
            sheets += [Sheet(str(path), number, pages.name) for number in pages.numbers]
        yield sheets


class SheetReader:
    """It decodes in this process, and so belongs in a worker. The last file stays open."""

    def __init__(self, password: str | None) -> None:
        self._password, self._opened = password, ExitStack()
        self._last: dict[str, Document] = {}

    def read(self, sheet: Sheet, pixels: int) -> Rgb:
        if sheet.path not in self._last:
            self._last.clear()
            self._opened.close()
            opening = open_document(sheet.path, self._password, for_query(sheet.path))
            self._last[sheet.path] = self._opened.enter_context(opening)
        return self._last[sheet.path].read(sheet.number, pixels)
