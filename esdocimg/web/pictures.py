"""The pictures that the page shows."""

from __future__ import annotations

import base64
import io
import threading
from collections import OrderedDict
from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image

from esdocimg.arrays import Rgb
from esdocimg.comparison.records import Corners
from esdocimg.errors import UsageError
from esdocimg.features.preview import decode_preview, page_picture
from esdocimg.registration.correspondences import Anchors, to_fractions, transform
from esdocimg.registration.pair import HOPELESS, THOROUGH, align
from esdocimg.stores.protocol import StoredPage

QUALITY = 85
MOST_TILES = 500
UNSEEN = 205
"""The grey of what a picture does not show."""

_UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)


def jpeg(picture: Rgb | Image.Image) -> bytes:
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    image.save(saved := io.BytesIO(), "JPEG", quality=QUALITY)
    return saved.getvalue()


def inline(picture: Rgb | Image.Image) -> str:
    return base64.b64encode(jpeg(picture)).decode()


def drawn(page: StoredPage, side: int | None = None) -> Rgb:
    return page_picture(page.preview, page.thumbnail, side)


def straightened(picture: Rgb, page: StoredPage, corners: list[float]) -> Rgb:
    """The picture in the frame of the page on which it has these corners, with the bends of its paper taken out."""
    preview, grey = decode_preview(page.preview), cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    to_page = cv2.getPerspectiveTransform(_UNIT_SQUARE, np.array(corners, np.float32).reshape(4, 2))
    in_picture = np.mgrid[0:1:20j, 0:1:20j].reshape(2, -1).T
    if abs(np.linalg.det(to_page)) < 1e-9:
        raise UsageError("corners must span an area.")
    on_page = transform(in_picture, to_page)
    seen = ((on_page >= 0) & (on_page <= 1)).all(axis=1)
    pair = align(preview, grey, Anchors(on_page[seen], in_picture[seen]), THOROUGH) if seen.sum() > 8 else None
    if pair and pair.agreement > HOPELESS:
        return np.where(pair.visible[..., None], pair.warped(picture), UNSEEN)
    matrix = np.linalg.inv(to_fractions(preview.shape[::-1])) @ to_page @ to_fractions(grey.shape[::-1])
    return cv2.warpPerspective(picture, matrix, preview.shape[::-1], flags=cv2.INTER_CUBIC, borderValue=[UNSEEN] * 3)


def inverse(outline: Corners) -> list[list[float]]:
    """From a page's corners in a picture to the picture's corners on the page."""
    to_page = cv2.getPerspectiveTransform(np.array(outline, np.float32), _UNIT_SQUARE)
    return transform(_UNIT_SQUARE.astype(float), to_page).round(5).tolist()


def part_of(page: StoredPage, box: list[float]) -> Rgb:
    picture = drawn(page)
    left, top, right, bottom = np.rint(np.clip(box, 0, 1) * np.tile(picture.shape[1::-1], 2)).astype(int)
    if right <= left or bottom <= top:
        raise UsageError("box must be left, top, right and bottom, and span an area.")
    return np.ascontiguousarray(picture[top:bottom, left:right])


class Tiles:
    """The latest small pictures, so that going back to a list draws none again."""

    def __init__(self) -> None:
        self._kept: OrderedDict[tuple[str, int], bytes] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, page_id: str, side: int, fetch: Callable[[], StoredPage]) -> bytes:
        with self._lock:
            tile = self._kept.pop((page_id, side), None)
        tile = tile or jpeg(drawn(fetch(), side))
        with self._lock:
            self._kept[page_id, side] = tile
            if len(self._kept) > MOST_TILES:
                self._kept.popitem(last=False)
        return tile
