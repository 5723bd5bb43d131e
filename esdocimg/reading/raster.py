"""Decode raster files."""

from __future__ import annotations

import math
import os
from contextlib import suppress
from typing import Any, BinaryIO, Literal

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey, Rgb
from esdocimg.errors import UnreadableError
from esdocimg.reading.formats import NotPictureError, open_raster
from esdocimg.reading.limits import check_pages, check_pixels
from esdocimg.reading.pixels import from_array, from_image, upright

LEAST_DRAFT = 0.55
"""A JPEG is decoded at a half, a quarter or an eighth if that leaves this share of the area asked for."""

JPEG_STEPS = {
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    1: cv2.IMREAD_GRAYSCALE,
}
QUICK_JPEG_BYTES = 32 << 20

DECODING_BYTES = {"AVIF": 9.5, "HEIC": 7.5, "JPEG 2000": 20, "WebP": 16}
"""What these decoders were measured to hold for each pixel. The others hold little beside Pillow's picture."""
DEEP_BYTES = 12
"""What OpenCV holds for each pixel of 16-bit colour."""

BITS_PER_SAMPLE, ROWS_PER_STRIP, TILE_WIDTH = 258, 278, 322
SUBFILE_TYPE, THUMBNAIL_OR_MASK = 254, 0b101


class RasterDecoder:
    """Every image of a TIFF or HEIC file is a page. Of an animation, only the first frame is."""

    locked = False

    def __init__(self, file: BinaryIO, kind: str, memory: float) -> None:
        """`memory` is the most bytes that decoding one page may take."""
        self._file, self._kind, self._memory = file, kind, memory
        self._image = open_raster(file, kind)
        check_pixels(*self._image.size)
        if kind == "TIFF":
            self._frames = _tiff_pages(self._image, file)
        else:
            self._frames = list(range(self._image.n_frames if kind == "HEIC" else 1))
        self.pages = len(self._frames)

    def header(self, index: int) -> Any:
        """The Pillow image at a page, for its size and metadata."""
        if self._image.tell() != self._frames[index]:
            self._image.seek(self._frames[index])
        return self._image

    def render_grey(self, index: int, pixels: int) -> Grey:
        """The same as `render` in grey. Of a JPEG that takes a third of the time."""
        image = self._image
        plain = self._kind == "JPEG" and image.mode in ("L", "RGB") and not image.info.get("progressive")
        if plain and (decoded := self._decode_jpeg(_jpeg_step(image, pixels), color=False)) is not None:
            return upright(image, pixels, decoded)
        return cv2.cvtColor(self.render(index, pixels, False), cv2.COLOR_RGB2GRAY)

    def render(self, index: int, pixels: int, printed: bool) -> Rgb:
        image, frame = self.header(index), self._frames[index]
        width, height = image.size
        check_pixels(width, height)
        if self._kind == "JPEG":
            # A progressive file's coefficients are all held, at whatever size it is decoded.
            self._afford(2 * _jpeg_samples(image) if image.info.get("progressive") else 0)
            step = _jpeg_step(image, pixels)
            if image.mode in ("L", "RGB") and (decoded := self._decode_jpeg(step, image.mode == "RGB")) is not None:
                return from_image(image, pixels, decoded)
            image.draft(None, (max(1, width // step), max(1, height // step)))
            return from_image(image, pixels)
        if self._kind == "JPEG 2000" and width * height >= 4 * pixels:
            with suppress(OSError, ValueError):  # Not every file has the smaller resolution.
                return self._render_reduced(int(math.log(width * height / pixels, 4)), pixels)
        deep_color = image.mode in ("RGB", "RGBA") and any(";16" in str(tile.args) for tile in image.tile[:1])
        self._afford(DECODING_BYTES.get(self._kind) or _picture_bytes(image))
        page = from_image(image, pixels)
        if deep_color and self._kind in ("PNG", "TIFF") and np.ptp(page) < 128:
            del image
            return self._render_deep(frame, pixels)
        return page

    def close(self) -> None:
        del self._image

    def _afford(self, bytes_a_pixel: float) -> None:
        width, height = self._image.size
        if width * height * bytes_a_pixel > self._memory:
            raise UnreadableError(
                f"a {self._kind} of {width} x {height} pixels is over the limit of {self._memory / 1e6:.0f} MB for "
                "decoding a query; save it smaller, or as a JPEG"
            )

    def _decode_jpeg(self, step: int, color: bool) -> Array | None:
        """OpenCV takes half Pillow's time, but may pad a truncated file, so it gets only those that end properly."""
        if self._file.seek(0, os.SEEK_END) > QUICK_JPEG_BYTES:
            return None
        self._file.seek(0)
        content = self._file.read()
        if not content.endswith(b"\xff\xd9"):
            return None
        flags = JPEG_STEPS[step] | cv2.IMREAD_IGNORE_ORIENTATION | (cv2.IMREAD_COLOR_RGB if color else 0)
        return cv2.imdecode(np.frombuffer(content, np.uint8), flags)

    def _render_reduced(self, halvings: int, pixels: int) -> Rgb:
        image = open_raster(self._file, self._kind)
        image.reduce = halvings
        image.load()
        return from_image(image.copy(), pixels)

    def _render_deep(self, frame: int, pixels: int) -> Rgb:
        """Pillow keeps only the upper byte of 16-bit colour, which is too little if the range is partly used."""
        self._image = open_raster(self._file, self._kind)  # Lets go of Pillow's pixels.
        self._image.seek(frame)
        self._afford(DEEP_BYTES + self._file.seek(0, os.SEEK_END) / math.prod(self._image.size))
        self._file.seek(0)
        content = np.frombuffer(self._file.read(), np.uint8)
        _, (bgr,) = cv2.imdecodemulti(content, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR, range=(frame, frame + 1))
        return cv2.cvtColor(from_array(bgr, pixels), cv2.COLOR_BGR2RGB)


def _jpeg_step(image: Any, pixels: int) -> int:
    return next((step for step in JPEG_STEPS if math.prod(image.size) / step**2 >= LEAST_DRAFT * pixels), 1)


def _jpeg_samples(image: Any) -> float:
    """For each pixel: 1.5 where colour is kept at half the resolution."""
    counts = [across * down for _, across, down, _ in image.layer]
    return sum(counts) / max(counts)


def _picture_bytes(image: Any) -> float:
    """For each pixel, in Pillow's picture and in the one strip of a TIFF that is unpacked beside it."""
    held = 1 if image.mode in ("1", "L", "P") else 2 if image.mode.startswith("I;16") else 4
    tags = getattr(image, "tag_v2", None)
    if not tags or TILE_WIDTH in tags:
        return held
    return held + sum(tags.get(BITS_PER_SAMPLE, (1,))) / 8 * min(1, tags.get(ROWS_PER_STRIP, math.inf) / image.height)


def _tiff_pages(image: Any, file: BinaryIO) -> list[int]:
    frames = []
    for frame in range(_count_directories(file)):
        image.seek(frame)
        if not image.tag_v2.get(SUBFILE_TYPE, 0) & THUMBNAIL_OR_MASK:
            frames.append(frame)
    if not frames:
        raise NotPictureError("holds only a thumbnail that can be read, as a camera's raw file does")
    return frames


def _count_directories(file: BinaryIO) -> int:
    """Follow a TIFF's chain of images. Pillow takes a break in it for the end, which would lose pages unnoticed."""
    file.seek(0)
    head = file.read(4)
    order: Literal["little", "big"] = "little" if head.startswith(b"II") else "big"
    count_bytes, entry_bytes, offset_bytes = (8, 20, 8) if b"+" in head else (2, 12, 4)

    def number(position: int, size: int) -> int:
        file.seek(position)
        if len(content := file.read(size)) < size:
            raise UnreadableError("truncated TIFF: its end is missing")
        return int.from_bytes(content, order)

    seen = set()
    offset = number(offset_bytes, offset_bytes)
    while offset and offset not in seen:
        seen.add(offset)
        check_pages(len(seen))
        offset = number(offset + count_bytes + entry_bytes * number(offset, count_bytes), offset_bytes)
    return len(seen)
