"""An open picture of any number of pages, whose errors say which it is."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from esdocimg.arrays import Rgb
from esdocimg.errors import UnreadableError
from esdocimg.reading import Picture, read_page
from esdocimg.reading.guarded import open_guarded


class OpenPicture:
    def __init__(self, picture: Picture, role: str, password: str | None, opened: ExitStack) -> None:
        """`role` stands for the name of a picture that has none."""
        self._picture, self._document = picture, None
        self.name = os.fspath(picture) if isinstance(picture, str | os.PathLike) else role
        if isinstance(picture, str | bytes | os.PathLike):
            with named(self.name):
                self._document = opened.enter_context(open_guarded(os.fspath(picture), password))
        self.numbers = range(1, self._document.pages + 1 if self._document else 2)

    def read(self, number: int, pixels: int, empty_fields: bool = True) -> Rgb:
        with named(self.name):
            if self._document:
                return self._document.read(number, pixels, empty_fields)
            return read_page(self._picture, number, pixels)


@contextmanager
def named(name: str) -> Iterator[None]:
    try:
        yield
    except UnreadableError as error:
        raise type(error)(f"{name}: {error}") from error
