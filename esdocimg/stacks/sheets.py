"""The files of a stack as one row of pages, which worker processes can read."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from esdocimg.arrays import Rgb
from esdocimg.comparison.pages import FULL_PIXELS
from esdocimg.errors import UsageError
from esdocimg.reading import OpenFiles, OpenPicture, Picture, PicturePage, open_picture
from esdocimg.reading.pictures import several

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
    pictures = list(several(stack))
    if not pictures:
        raise UsageError("The stack has no files.")
    sheets = []
    with tempfile.TemporaryDirectory(prefix="esdocimg-") as folder:
        for index, picture in enumerate(pictures, 1):
            path = Path(folder, str(index))
            with open_picture(picture, password, f"file {index} of the stack") as pages:
                if isinstance(picture, str | os.PathLike):
                    path = Path(picture).absolute()
                elif isinstance(picture, bytes):
                    path.write_bytes(picture)
                else:
                    Image.fromarray(pages.read(1, FULL_PIXELS)).save(path, "PNG", compress_level=1)
            sheets += [Sheet(str(path), number, pages.name or "") for number in pages.numbers]
        yield sheets


class SheetReader(OpenFiles[OpenPicture]):
    """Reads the sheets of a stack. The last few files stay open until it is closed."""

    def __init__(self, password: str | None) -> None:
        super().__init__()
        self._password = password

    def page(self, sheet: Sheet) -> PicturePage:
        return PicturePage(self.get(sheet.path, partial(open_picture, sheet.path, self._password)), sheet.number)

    def read(self, sheet: Sheet, pixels: int) -> Rgb:
        return self.page(sheet).read(pixels)
