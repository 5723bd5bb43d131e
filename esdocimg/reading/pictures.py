"""Open a picture, however it is given, and read its pages."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeAlias, TypeVar

import cv2
import numpy as np
from PIL import Image

from esdocimg.arrays import Array, Grey, Rgb
from esdocimg.errors import UnreadableError
from esdocimg.reading.documents import Document
from esdocimg.reading.formats import explained
from esdocimg.reading.guarded import RemoteDocument, open_guarded
from esdocimg.reading.questions import digital, structure, words
from esdocimg.structure import Structure, Word

Picture: TypeAlias = str | os.PathLike[str] | bytes | Image.Image | Array
File = TypeVar("File")
Answer = TypeVar("Answer")

KEPT_OPEN = 4


@dataclass(frozen=True)
class OpenPicture:
    """The pages of a picture, counted from 1."""

    _source: Document | RemoteDocument | Image.Image | Array
    name: str | None
    """What its errors begin with, if anything."""

    @property
    def numbers(self) -> range:
        return range(1, 1 + (1 if isinstance(self._source, np.ndarray | Image.Image) else self._source.pages))

    def read(self, number: int, pixels: int, printed: bool = False) -> Rgb:
        """A PDF's page is drawn at an area of `pixels`. A raster is shrunk to about that, if it is larger."""
        from esdocimg.reading.pixels import from_array, from_image

        source = self._source
        with named(self.name):
            if number not in self.numbers:
                raise UnreadableError(f"there is no page {number}: the last is {len(self.numbers)}")
            if not isinstance(source, np.ndarray | Image.Image):
                return source.read(number, pixels, printed)
            with explained("picture"):
                return from_array(source, pixels) if isinstance(source, np.ndarray) else from_image(source, pixels)

    def read_grey(self, number: int, pixels: int) -> Grey:
        with named(self.name):
            page = self._source.read_grey(number, pixels) if isinstance(self._source, Document) else None
        return cv2.cvtColor(self.read(number, pixels), cv2.COLOR_RGB2GRAY) if page is None else page

    def inspect(self, number: int, question: Callable[[Any], Answer]) -> Answer | None:
        """The answer to one of the `questions` for a PDF's page. None for a raster."""
        with named(self.name):
            return (
                None if isinstance(self._source, np.ndarray | Image.Image) else self._source.inspect(number, question)
            )


@dataclass(frozen=True)
class PicturePage:
    """One page of an open picture. It keeps what has been read of it."""

    picture: OpenPicture
    number: int
    _read: dict[tuple[int, bool], Rgb] = field(default_factory=dict, repr=False, compare=False)
    coloured, lossy = True, False

    def read(self, pixels: int, printed: bool = False) -> Rgb:
        if (key := (pixels, printed)) not in self._read:
            self._read[key] = self.picture.read(self.number, pixels, printed)
        return self._read[key]

    @cached_property
    def structure(self) -> Structure:
        return self.picture.inspect(self.number, structure) or Structure()

    @cached_property
    def words(self) -> list[Word]:
        """The words of its text layer that are drawn, in the file's order."""
        return self.picture.inspect(self.number, words) or []

    @cached_property
    def digital(self) -> bool:
        """Whether a program drew it, so that it has no noise."""
        return bool(self.picture.inspect(self.number, digital))


@contextmanager
def open_picture(picture: Picture, password: str | None = None, role: str | None = None) -> Iterator[OpenPicture]:
    """Open a picture so that no file can crash or hang the caller.

    With a `role`, such as "the copy", errors begin with the picture's path, or with the role if it has none.
    """
    name = role and (os.fspath(picture) if isinstance(picture, str | os.PathLike) else role)
    if isinstance(picture, np.ndarray | Image.Image):
        yield OpenPicture(picture, name)
        return
    with ExitStack() as opened:
        with named(name):
            document = opened.enter_context(open_guarded(os.fspath(picture), password))
        yield OpenPicture(document, name)


def read_page(picture: Picture, number: int, pixels: int, *, password: str | None = None) -> Rgb:
    """Open a picture, and read one page of it."""
    with open_picture(picture, password) as opened:
        return opened.read(number, pixels)


@contextmanager
def named(name: str | None) -> Iterator[None]:
    """Put a file's name before the cause of an UnreadableError."""
    try:
        yield
    except UnreadableError as error:
        if name is None:
            raise
        raise type(error)(f"{name}: {error}") from error


class OpenFiles(Generic[File]):
    """Keeps the files that were last used open, since opening one may take a run of LibreOffice."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[ExitStack, File]] = {}

    def get(self, key: str, opener: Callable[[], AbstractContextManager[File]]) -> File:
        if key in self._files:
            self._files[key] = self._files.pop(key)
        else:
            stack = ExitStack()
            self._files[key] = stack, stack.enter_context(opener())
        if len(self._files) > KEPT_OPEN:
            self._files.pop(next(iter(self._files)))[0].close()
        return self._files[key][1]

    def close(self) -> None:
        while self._files:
            self._files.popitem()[1][0].close()


def several(pictures: Picture | Iterable[Picture]) -> Iterable[Picture]:
    """One picture or many, as many."""
    return [pictures] if isinstance(pictures, str | bytes | os.PathLike | Image.Image | np.ndarray) else pictures
