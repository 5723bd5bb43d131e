"""Make a PDF page of a picture, or of a page that is cut out of one."""

from __future__ import annotations

import io
import math
import zlib
from typing import Any

import cv2
import numpy as np
from pikepdf import Array, Dictionary, Name, Pdf
from PIL import Image

from esdocimg.arrays import Rgb
from esdocimg.registration.outlines import Corners, covered
from esdocimg.splitting.images import bare_jpeg
from esdocimg.splitting.paper import assumed_scale

QUALITY = 92
MAX_JPEG_SIDE = 65_500
MAX_POINTS = 14_400
"""The longest side of a page that viewers take."""
WHITE = (255, 255, 255)
PNG_UP = 12
"""The predictor that stores each row as its difference from the one above."""


def cut_out(picture: Rgb, outline: Corners | None, erased: tuple[Corners, ...]) -> Rgb:
    """The picture with the `erased` pages made white, and then the page within `outline`, upright and rectangular."""
    picture = picture.copy()
    picture[covered(map(np.array, erased), picture.shape) > 0] = WHITE
    if outline is None:
        return picture
    corners = np.array(outline) * picture.shape[1::-1]
    top, right, bottom, left = np.linalg.norm(np.roll(corners, -1, axis=0) - corners, axis=1)
    longest = math.hypot(*picture.shape[:2])
    width, height = (max(1, round(min(longest, side))) for side in ((top + bottom) / 2, (left + right) / 2))
    upright = np.array([(0, 0), (width, 0), (width, height), (0, height)])
    # Outlines run along the edges of pixels, and OpenCV counts from their centres.
    to_page = cv2.getPerspectiveTransform((corners - 0.5).astype(np.float32), (upright - 0.5).astype(np.float32))
    return cv2.warpPerspective(picture, to_page, (width, height), flags=cv2.INTER_CUBIC, borderValue=WHITE)


def add_pixels(pdf: Pdf, picture: Rgb, scale: float | None, lossless: bool) -> None:
    """Append a page. `scale` is the points of one pixel, if known. Unless `lossless`, the smaller encoding is taken."""
    grey = all(np.array_equal(picture[..., 0], picture[..., channel]) for channel in (1, 2))
    samples = picture[..., 0] if grey else picture
    height, width = samples.shape[:2]
    bits = 1 if grey and ((samples == 0) | (samples == 255)).all() else 8
    rows = np.packbits(samples > 0, axis=1) if bits == 1 else samples.reshape(height, -1)
    packed = zlib.compress(np.insert(np.diff(rows, axis=0, prepend=np.uint8(0)), 0, 2, axis=1).tobytes())
    if not lossless and max(width, height) <= MAX_JPEG_SIDE:
        Image.fromarray(samples).save(jpeg := io.BytesIO(), "JPEG", quality=QUALITY)
        if jpeg.tell() < len(packed):
            add_jpeg(pdf, jpeg.getvalue(), Image.open(jpeg), scale)
            return
    prediction = Dictionary(Predictor=PNG_UP, Colors=1 if grey else 3, BitsPerComponent=bits, Columns=width)
    image = pdf.make_stream(packed, Filter=Name.FlateDecode, DecodeParms=prediction, BitsPerComponent=bits)
    image.ColorSpace = Name.DeviceGray if grey else Name.DeviceRGB
    _add_page(pdf, image, (width, height), scale)


def add_jpeg(pdf: Pdf, content: bytes, header: Image.Image, scale: float | None) -> None:
    """Append a page that holds a grey or RGB JPEG as it is encoded, without its metadata."""
    image = pdf.make_stream(bare_jpeg(content), Filter=Name.DCTDecode, BitsPerComponent=8)
    image.ColorSpace = Name.DeviceGray if header.mode == "L" else Name.DeviceRGB
    _add_page(pdf, image, header.size, scale)


def _add_page(pdf: Pdf, image: Any, size: tuple[int, int], scale: float | None) -> None:
    scale = min(scale or assumed_scale(size), MAX_POINTS / max(size))
    width, height = (round(side * scale, 2) or 1 for side in size)
    image.Type, image.Subtype, image.Width, image.Height = Name.XObject, Name.Image, *size
    page = pdf.add_blank_page()
    page.MediaBox = Array([0, 0, width, height])
    page.Resources = Dictionary(XObject=Dictionary(Scan=image))
    page.Contents = pdf.make_stream(f"{width} 0 0 {height} 0 0 cm /Scan Do".encode())
