"""One of the two files: the words of its pages, and their pixels at one scale."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey, Rgb
from esdocimg.features.record import PAGE_PIXELS
from esdocimg.features.sizes import grey
from esdocimg.features.spots import page_keypoints
from esdocimg.reading import OpenPicture, PicturePage, questions
from esdocimg.redline.tokens import PageText, Token, typeset
from esdocimg.structure import Box

SCALE = 6.0
"""The pixels to a millimetre at which words and artwork are compared, about 150 dpi."""
LARGEST = 1200.0
"""In millimetres. A longer page, beyond A0, gets no redline."""
KEPT_PAGES = 4

Window = tuple[slice, slice]


class Layers(NamedTuple):
    """A digital page's pixels."""

    whole: Rgb
    artwork: Rgb | None
    """The page without its text: pictures, rules and annotations. None if it has none."""
    text: Grey
    """The text alone, dark on white."""


class Version:
    def __init__(self, picture: OpenPicture) -> None:
        self.picture = picture
        self.texts: dict[int, PageText] = {}
        """Of the pages whose words are known."""
        self.partners: dict[Token, Token] = {}
        """For each word that was kept, the other version's. A word that was broken otherwise has its first piece."""
        self.layers: Callable[[int], Layers] = lru_cache(KEPT_PAGES)(self._layers)
        self.spots: Callable[[int], bytes] = cache(self._spots)
        for number in picture.numbers:
            page = PicturePage(picture, number)
            size = picture.inspect(number, questions.size)
            if size and max(size) <= LARGEST and page.digital and page.words:
                self.texts[number] = typeset(number, size, page.words)
        self.digital = set(self.texts)
        """The pages whose words a text layer gives."""

    def _layers(self, number: int) -> Layers:
        pixels = round(math.prod(self.texts[number].size) * SCALE**2)
        whole = self.picture.read(number, pixels)
        artwork = self.picture.inspect(number, partial(questions.artwork, pixels))
        return Layers(whole, artwork, grey(whole) if artwork is None else 255 - grey(cv2.absdiff(whole, artwork)))

    def _spots(self, number: int) -> bytes:
        return page_keypoints(grey(self.picture.read(number, PAGE_PIXELS)))


def window_of(box: Box, rim: int = 0) -> Window:
    """The pixels of a box in millimetres, with so many around."""
    left, top, right, bottom = (side * SCALE for side in box)
    rows = slice(max(int(top) - rim, 0), max(math.ceil(bottom) + rim, 0))
    return rows, slice(max(int(left) - rim, 0), max(math.ceil(right) + rim, 0))


def box_of(window: Window) -> Box:
    rows, columns = window
    return columns.start / SCALE, rows.start / SCALE, columns.stop / SCALE, rows.stop / SCALE


def shifted(image: Array, corner: complex, shape: tuple[int, ...]) -> Array:
    """The part of an image that has this top left corner and this shape. It is white beyond the image's edges."""
    matrix = np.array([[1, 0, -corner.real], [0, 1, -corner.imag]])
    return cv2.warpAffine(image, matrix, shape[1::-1], borderValue=(255,) * 3)
