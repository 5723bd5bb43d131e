"""Read a picture, however it is given."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from PIL import Image

from esdocimg.arrays import Array, Rgb
from esdocimg.errors import UnreadableError
from esdocimg.reading.formats import explained
from esdocimg.reading.guarded import open_guarded

Picture: TypeAlias = str | os.PathLike[str] | bytes | Image.Image | Array


def read_pictures(picture: Picture, pixels: int, *, password: str | None = None) -> Iterator[Rgb]:
    """Every page, upright. A PDF is rendered at an area of `pixels`; a raster is shrunk to about that, if larger."""
    if isinstance(picture, np.ndarray | Image.Image):
        yield read_page(picture, 1, pixels)
        return
    with open_guarded(os.fspath(picture), password) as document:
        for number in range(1, document.pages + 1):
            yield document.read(number, pixels)


def read_page(picture: Picture, number: int, pixels: int, *, password: str | None = None) -> Rgb:
    """One page, counted from 1."""
    if isinstance(picture, np.ndarray | Image.Image):
        from esdocimg.reading.pixels import from_array, from_image

        if number != 1:
            raise UnreadableError(f"there is no page {number}: the last is 1")
        with explained("picture"):
            return from_array(picture, pixels) if isinstance(picture, np.ndarray) else from_image(picture, pixels)
    with open_guarded(os.fspath(picture), password) as document:
        return document.read(number, pixels)
