"""Bring decoded pixels of any mode, depth and orientation to upright 8-bit RGB of a given area."""

from __future__ import annotations

import io
import math
from contextlib import suppress

import cv2
import numpy as np
from PIL import Image

from esdocimg.arrays import Array, Rgb
from esdocimg.errors import UnreadableError
from esdocimg.reading.limits import MAX_SIDE, check_pixels

SLACK = 1.2
"""A picture of up to this many times the area asked for is not worth resampling."""

STRIP_PIXELS = 8_000_000
ORIENTATION, X_RESOLUTION, Y_RESOLUTION = 274, 282, 283
PHOTOMETRIC, WHITE_IS_ZERO = 262, 0

# For each EXIF orientation: whether to transpose, and then OpenCV's code for the flip.
UPRIGHT = {2: (False, 1), 3: (False, -1), 4: (False, 0), 5: (True, None), 6: (True, 1), 7: (True, -1), 8: (True, 0)}


def from_image(image: Image.Image, pixels: int, decoded: Array | None = None) -> Rgb:
    """The image's current frame. If its pixels are given as `decoded`, only its metadata is used."""
    array = upright(image, pixels, decoded)
    if array.ndim == 2:
        return cv2.cvtColor(array, cv2.COLOR_GRAY2RGB)
    return array if array.flags.writeable else array.copy()


def upright(image: Image.Image, pixels: int, decoded: Array | None = None) -> Array:
    """The same as `from_image`, but a grey picture stays grey."""
    check_pixels(*image.size)
    tallness = pixel_tallness(image)
    array = _reduced(image, pixels) if decoded is None else decoded
    if array.dtype != np.uint8:
        array = _to_bytes(array)
        if getattr(image, "tag_v2", {}).get(PHOTOMETRIC) == WHITE_IS_ZERO:  # Pillow heeds it only up to 8 bits.
            array = 255 - array
    array = _fitted(array, pixels, tallness)
    if image.mode == "CMYK":
        array = _from_inks(array, image.info.get("icc_profile"))
    transpose, flip = UPRIGHT.get(orientation(image), (False, None))
    if transpose:
        array = cv2.transpose(array)
    if flip is not None:
        array = cv2.flip(array, flip)
    return array


def from_array(array: Array, pixels: int) -> Rgb:
    """Height x width, with an optional last axis of grey, grey and alpha, RGB or RGBA."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.dtype.kind not in "buif" or not (array.ndim == 2 or (array.ndim == 3 and 2 <= array.shape[2] <= 4)):
        raise UnreadableError(f"an array of shape {array.shape} and type {array.dtype} is not a picture")
    check_pixels(array.shape[1], array.shape[0])
    if array.dtype == np.uint16:  # Scaling takes twice the array's memory, so it comes second.
        array = _fitted(array, pixels, 1.0)
    if array.dtype != np.uint8:
        array = _to_bytes(array)
    if array.shape[2:] == (3,):
        return _fitted(np.require(array, requirements=["C", "W"]), pixels, 1.0)
    return from_image(Image.fromarray(array), pixels)


def _reduced(image: Image.Image, pixels: int) -> Array:
    """Average blocks of pixels in a plain mode, strip by strip, so that a huge picture is never copied whole."""
    image.load()
    factor = max(1, math.isqrt(image.width * image.height // pixels))
    if image.mode in ("L", "RGB", "CMYK") and not image.has_transparency_data:
        return np.asarray(Image.Image.reduce(image, factor) if factor > 1 else image)
    backdrop = _backdrop(image) if image.has_transparency_data else None
    rows = factor * max(1, STRIP_PIXELS // (image.width * factor))
    boxes = ((0, top, image.width, min(top + rows, image.height)) for top in range(0, image.height, rows))
    return np.concatenate([np.asarray(_plain(image.crop(box), backdrop).reduce(factor)) for box in boxes])


def _plain(strip: Image.Image, backdrop: str | None) -> Image.Image:
    if strip.mode.startswith(("I", "F")):
        return Image.fromarray(np.asarray(strip).astype(np.float32))
    if backdrop:
        ink, paper = strip.convert("RGBA"), Image.new("RGB", strip.size, backdrop)
        paper.paste(ink, mask=ink)
        return paper
    return strip.convert("L" if strip.mode == "1" else "RGB")


def _backdrop(image: Image.Image) -> str:
    """White, unless all there is is sparse light ink, which would vanish on it."""
    sample = np.asarray(image.resize((256, 256), Image.Resampling.NEAREST).convert("RGBA"))
    ink = sample[sample[..., 3] > 127][:, :3]
    return "black" if 0 < len(ink) < 256 * 256 / 2 and ink.min() > 200 else "white"


def _to_bytes(array: Array) -> Array:
    """Scale deep samples by the usual white that they nearly reach, or else stretch the part of the range in use."""
    values = np.nan_to_num(array.astype(np.float32), copy=False, posinf=0, neginf=0)
    low, high = float(values.min()), float(values.max())
    white = next((white for white in (1, 255, 65535) if high <= white), math.inf)
    if low >= 0 and high - low >= white / 2:
        low, high = 0, white
    # The bound on the gain keeps a blank page's noise from becoming its content.
    span = max(high - low, abs(high) / 16) or 1
    values -= high - span
    values *= 255 / span
    return np.rint(values, out=values).astype(np.uint8)


def _fitted(array: Array, pixels: int, tallness: float) -> Array:
    """Make the pixels square, and shrink to the area."""
    height, width = array.shape[:2]
    true_width, true_height = width * max(1, 1 / tallness), height * max(1, tallness)
    area = true_width * true_height
    scale = min(1 if area <= SLACK * pixels else math.sqrt(pixels / area), MAX_SIDE / max(true_width, true_height))
    size = max(1, int(true_width * scale)), max(1, int(true_height * scale))
    if size == (width, height):
        return array
    # Down to 0.7, bilinear sampling misses no pixel, and is several times faster than averaging.
    gentle = min(size[0] / width, size[1] / height) >= 0.7
    return cv2.resize(array, size, interpolation=cv2.INTER_LINEAR if gentle else cv2.INTER_AREA)


def pixel_tallness(image: Image.Image) -> float:
    """A pixel's height over its width as Pillow will load it: about 2 in a fax of 204 x 98 dpi."""
    with suppress(TypeError, ValueError, ZeroDivisionError):
        if tags := getattr(image, "tag_v2", None):
            across, down = tags.get(X_RESOLUTION), tags.get(Y_RESOLUTION)
            if tags.get(ORIENTATION) in (5, 6, 7, 8):  # Pillow turns a TIFF as it loads it.
                across, down = down, across
        else:
            across, down = image.info.get("dpi") or image.info.get("aspect") or (1, 1)
        tallness = float(across) / float(down)
        if 1.1 < max(tallness, 1 / tallness) < 4.5:  # Beyond that, the header is nonsense.
            return tallness
    return 1.0


def orientation(image: Image.Image) -> int:
    """The EXIF orientation, which is 1 for upright."""
    try:
        return int(image.getexif().get(ORIENTATION, 1))
    except Exception:  # Broken metadata raises all sorts, and does not spoil the pixels.
        return 1


def _from_inks(array: Array, profile: bytes | None) -> Rgb:
    """CMYK by its colour profile, or by plain subtraction if that is missing or broken."""
    inks = Image.frombytes("CMYK", (array.shape[1], array.shape[0]), array.tobytes())
    if profile:
        from PIL import ImageCms

        with suppress(ImageCms.PyCMSError, OSError):
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            return np.array(ImageCms.profileToProfile(inks, source, ImageCms.createProfile("sRGB"), outputMode="RGB"))
    return np.array(inks.convert("RGB"))
