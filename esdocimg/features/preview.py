"""The stored pictures of a page: a readable grey preview, and a colour thumbnail."""

from __future__ import annotations

import io
import json
import struct
import zlib

import cv2
import numpy as np
from PIL import Image

from esdocimg.arrays import Grey, Rgb
from esdocimg.features import strips
from esdocimg.features.sizes import at_area, resized, scaled
from esdocimg.structure import FormField, Structure

THUMBNAIL_PIXELS = 14_000
MOST_TINT = 2.0

LEAST_RANGE = 32
"""A page's greys are stretched from black to white, but as if they spanned at least this many."""
GENTLE = (2, 24)
TONAL = 0.06
"""A page with a larger share of gentle shading or grain than this is a scan or holds a photograph."""
WHITE, DARK, REACH = 244, 130, 21
"""Print that reaches both greys within so many pixels is dark on white, and loses nothing in four greys."""
FEW = 60
"""So few pixels with other print are not worth sixteen greys."""

_FEW_GREYS, _MANY_GREYS = b"STRP", b"STRF"
_STRUCTURED, _HEAD = b"PAGE", struct.Struct("<4sII")
_DARKEST_TONE = {(_FEW_GREYS, 2): 3, (_FEW_GREYS, 4): 7, (_MANY_GREYS, 4): 15}
"""By mark and bit depth. Pages that were stored in format 1 may have eight greys."""


def encode_preview(page: Grey) -> bytes:
    """Clean print is kept exactly: in 4 greys where it is dark on white, and elsewhere in 16. The rest is a WebP."""
    darkest, lightest, _, _ = cv2.minMaxLoc(page)
    gain = 255 / max(lightest - darkest, LEAST_RANGE)
    page = cv2.convertScaleAbs(page, alpha=gain, beta=255 - gain * lightest)
    sample = np.ascontiguousarray(page[::3, ::3])
    if _share(cv2.morphologyEx(sample, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)), *GENTLE) > TONAL:
        return _webp(page, quality=20, method=2)
    rows = np.flatnonzero(np.convolve(page.min(axis=1) < 255, np.ones(REACH))[REACH // 2 : -(REACH // 2)])
    coarse, fine = (cv2.convertScaleAbs(page, alpha=-top / 255, beta=top + 0.0499) for top in (3, 15))
    if len(rows):
        mixed = cv2.copyTo(5 * coarse[rows], _plain(page[rows]), fine[rows])
        if np.count_nonzero(mixed != 5 * coarse[rows]) > FEW:
            fine[rows] = mixed
            return _MANY_GREYS + strips.encode(fine, 4)
    return _FEW_GREYS + strips.encode(coarse, 2)


def _plain(page: Grey) -> Grey:
    """1 on the edges of print that is dark on white."""
    near = np.ones((REACH // 2 + 1, REACH), np.uint8)
    plain = cv2.dilate(page, near) >= WHITE
    plain &= cv2.erode(page, near) <= DARK
    plain &= cv2.blur(page, (REACH, REACH)) > DARK
    plain &= cv2.morphologyEx(page, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    return plain.view(np.uint8)


def with_structure(preview: bytes, structure: Structure, page: Grey, printed: Grey | None) -> bytes:
    """A preview that also holds the page's size, its empty fields, and the places where it is `printed` otherwise."""
    places = [] if printed is None else _places(cv2.absdiff(page, printed := resized(printed, *page.shape[::-1])))
    patches = b""
    if printed is not None and places:
        sheet = np.full_like(page, 255)
        for left, top, right, bottom in places:
            sheet[top:bottom, left:right] = printed[top:bottom, left:right]
        sheet[0, 0] = page.min()  # Its greys are then stretched as the page's are.
        patches = encode_preview(sheet)
    fields = [(each.kind, each.box) for each in structure.fields if each.empty]
    notes = zlib.compress(json.dumps([structure.millimetres, fields, places]).encode())
    return _HEAD.pack(_STRUCTURED, len(notes), len(preview)) + notes + preview + patches


def _places(difference: Grey) -> list[list[int]]:
    stats = cv2.connectedComponentsWithStats(cv2.dilate((difference > 0).view(np.uint8), np.ones((5, 5), np.uint8)))[2]
    return [[left, top, left + width, top + height] for left, top, width, height, _ in stats[1:].tolist()]


def _parts(preview: bytes) -> tuple[bytes, bytes, bytes]:
    """Its notes, its picture, and its patches. One that is only a picture has neither of the others."""
    if not preview.startswith(_STRUCTURED):
        return b"", preview, b""
    _, notes, picture = _HEAD.unpack_from(preview)
    start = _HEAD.size + notes
    return preview[_HEAD.size : start], preview[start : start + picture], preview[start + picture :]


def preview_structure(preview: bytes) -> Structure:
    """What `with_structure` kept. The fields have no names."""
    if not (notes := _parts(preview)[0]):
        return Structure()
    millimetres, fields, places = json.loads(zlib.decompress(notes))
    return Structure(millimetres, tuple(FormField("", kind, tuple(box), True) for kind, box in fields), bool(places))


def decode_preview(preview: bytes, printed: bool = False) -> Grey:
    """The page as it shows on a screen, or as it is `printed`."""
    notes, picture, patches = _parts(preview)
    page = _decoded(picture)
    if printed and patches:
        page, other = page.copy(), _decoded(patches)
        for left, top, right, bottom in json.loads(zlib.decompress(notes))[2]:
            page[top:bottom, left:right] = other[top:bottom, left:right]
    return page


def _decoded(preview: bytes) -> Grey:
    mark = preview[: len(_FEW_GREYS)]
    if mark not in (_FEW_GREYS, _MANY_GREYS):
        # OpenCV takes a third of Pillow's time, which decodes every WebP as an animation in four channels.
        if (page := cv2.imdecode(np.frombuffer(preview, np.uint8), cv2.IMREAD_GRAYSCALE)) is None:
            raise ValueError("the preview is no picture")
        return page
    tones, bits = strips.decode(preview[len(mark) :])
    return cv2.convertScaleAbs(tones, alpha=-255 / _DARKEST_TONE[mark, bits], beta=255)


def encode_thumbnail(page: Rgb) -> bytes:
    return _webp(at_area(page, THUMBNAIL_PIXELS, most=1), quality=30, method=1)


def _share(image: Grey, low: int, high: int) -> float:
    return np.count_nonzero((image >= low) & (image <= high)) / image.size


def page_picture(preview: bytes, thumbnail: bytes, side: int | None = None, printed: bool = False) -> Rgb:
    """A stored page for people to look at: the preview, tinted with the thumbnail's colours. `side` shrinks it."""
    grey = decode_preview(preview, printed)
    if side and side < max(grey.shape):
        grey = scaled(grey, side / max(grey.shape))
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
