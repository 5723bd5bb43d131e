"""The stored pictures of a page: a readable grey preview, and a colour thumbnail."""

from __future__ import annotations

import io

import cv2
import numpy as np
from PIL import Image

from esdocimg.arrays import Grey, Rgb
from esdocimg.features import strips
from esdocimg.features.sizes import at_area, resized, scaled

THUMBNAIL_PIXELS = 14_000
MOST_TINT = 2.0

LEAST_RANGE = 32
"""A page's greys are stretched from black to white, but as if they spanned at least this many."""
GENTLE = (2, 24)
TONAL = 0.06
"""A page with a larger share of gentle shading or grain than this is a scan or holds a photograph."""
TONAL_SCALE = 0.8
PALE = 0.5
"""Print with a larger share of mid-greys than this is pale or lies on tints, and needs more than four greys."""


def encode_preview(page: Grey) -> bytes:
    """Clean print is cut to 4 or 8 greys and kept exactly. Anything else is a lossy WebP."""
    darkest, lightest, _, _ = cv2.minMaxLoc(page)
    gain = 255 / max(lightest - darkest, LEAST_RANGE)
    page = cv2.convertScaleAbs(page, alpha=gain, beta=255 - gain * lightest)
    sample, around = np.ascontiguousarray(page[::3, ::3]), np.ones((3, 3), np.uint8)
    darkest_near = cv2.erode(sample, around)
    if _share(cv2.dilate(sample, around) - darkest_near, *GENTLE) > TONAL:
        return _webp(scaled(page, TONAL_SCALE), quality=25, method=2)
    pale = _share(darkest_near, 100, 240) > PALE * _share(darkest_near, 0, 240)
    bits, top = (4, 7) if pale else (2, 3)
    tones = np.ceil((255 - np.arange(256)) * top / 255 - 0.4).astype(np.uint8)
    return strips.encode(cv2.LUT(page, tones), bits)


def decode_preview(preview: bytes) -> Grey:
    if not preview.startswith(strips.MAGIC):
        return np.asarray(Image.open(io.BytesIO(preview)).getchannel(1))
    tones, bits = strips.decode(preview)
    return cv2.convertScaleAbs(tones, alpha=-255 / (7 if bits == 4 else 3), beta=255)


def encode_thumbnail(page: Rgb) -> bytes:
    return _webp(at_area(page, THUMBNAIL_PIXELS, most=1), quality=30, method=1)


def _share(image: Grey, low: int, high: int) -> float:
    return np.count_nonzero((image >= low) & (image <= high)) / image.size


def page_picture(preview: bytes, thumbnail: bytes) -> Rgb:
    """A stored page for people to look at: the preview, tinted with the thumbnail's colours."""
    grey = decode_preview(preview)
    small = np.asarray(Image.open(io.BytesIO(thumbnail)).convert("RGB"))
    light, *tints = cv2.split(resized(cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb), grey.shape[1], grey.shape[0]))
    # Colour belongs to the ink: where the preview is lighter than the blurred thumbnail, it is bare paper.
    inked = np.minimum((263 - grey.astype(np.float32)) / (263 - light.astype(np.float32)), MOST_TINT)
    picture = cv2.merge(
        [grey, *((128 + (tint - np.float32(128)) * inked).clip(0, 255).astype(np.uint8) for tint in tints)]
    )
    return cv2.cvtColor(picture, cv2.COLOR_YCrCb2RGB)


def _webp(image: Grey | Rgb, **options: int) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, "WEBP", **options)
    return buffer.getvalue()
