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
from esdocimg.features.preview import page_picture
from esdocimg.features.sizes import scaled
from esdocimg.stores.protocol import StoredPage

QUALITY = 85
MOST_TILES = 500
UNSEEN = 205, 205, 205


def jpeg(picture: Rgb | Image.Image) -> bytes:
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    image.save(saved := io.BytesIO(), "JPEG", quality=QUALITY)
    return saved.getvalue()


def inline(picture: Rgb | Image.Image) -> str:
    return base64.b64encode(jpeg(picture)).decode()


def drawn(page: StoredPage, side: int | None = None) -> Rgb:
    """From the page's preview and thumbnail, with no side longer than `side`."""
    picture = page_picture(page.preview, page.thumbnail)
    return scaled(picture, min(side / max(picture.shape), 1)) if side else picture


def straightened(picture: Rgb, page: StoredPage, corners: list[float]) -> Rgb:
    """The picture in the frame of the page on which it has these corners."""
    size = np.array(drawn(page).shape[1::-1])
    frame = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * picture.shape[1::-1]
    matrix = cv2.getPerspectiveTransform(frame.astype(np.float32), (np.reshape(corners, (4, 2)) * size).astype("f4"))
    return cv2.warpPerspective(picture, matrix, size.tolist(), flags=cv2.INTER_CUBIC, borderValue=UNSEEN)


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
