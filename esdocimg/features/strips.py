"""A lossless coding for clean print in a few greys.

The page is cut where rows repeat, which is between its lines, and each strip is written column by column. A letter
then lies in consecutive bytes, the same each time that it recurs, and LZMA spends little on it. On rendered text
that takes about half the bytes of PNG or WebP.
"""

from __future__ import annotations

import lzma
import struct

import cv2
import numpy as np

from esdocimg.arrays import Array

_HEADER = struct.Struct("<IIB")
_FILTERS = [{"id": lzma.FILTER_LZMA2, "preset": 1, "lc": 4, "pb": 0}]
_EFFORT = {"dict_size": 1 << 18, "nice_len": 273, "depth": 16}
"""A window that stays in the cache pays for a deeper search."""


def encode(tones: Array, bits: int) -> bytes:
    """Code an image of uint8 values below 2**bits, for 2 or 4 bits."""
    fresh = np.r_[True, (tones[1:] != tones[:-1]).any(axis=1)]
    slots, spans = _layout(fresh, 8 // bits)
    padded = np.zeros((spans[-1], 8 // bits, tones.shape[1]), np.uint8)
    padded.reshape(-1, tones.shape[1])[slots] = tones[fresh]
    packed = padded[:, 0].copy()
    for place in range(1, 8 // bits):
        packed |= padded[:, place] * np.uint8(1 << bits * place)
    columns = b"".join(cv2.transpose(strip).tobytes() for strip in np.split(packed, spans[:-1]))
    body = lzma.compress(fresh.tobytes() + columns, lzma.FORMAT_RAW, filters=[_FILTERS[0] | _EFFORT])
    return _HEADER.pack(*tones.shape, bits) + body


def decode(data: bytes) -> tuple[Array, int]:
    """The image and its number of bits."""
    height, width, bits = _HEADER.unpack_from(data)
    body = np.frombuffer(lzma.decompress(data[_HEADER.size :], lzma.FORMAT_RAW, filters=_FILTERS), np.uint8)
    fresh = body[:height].view(bool)
    slots, spans = _layout(fresh, 8 // bits)
    packed = np.vstack([cv2.transpose(each.reshape(width, -1)) for each in np.split(body[height:], spans[:-1] * width)])
    row, place = np.divmod(slots[np.cumsum(fresh) - 1], 8 // bits)
    tones: Array = packed[row]
    tones >>= (bits * place).astype(np.uint8)[:, None]
    tones &= (1 << bits) - 1
    return tones, bits


def _layout(fresh: Array, per_byte: int) -> tuple[Array, Array]:
    """Where each row that differs from the last goes, once strips are padded to whole bytes, and where strips end."""
    last_of_strip = np.r_[~fresh[1:], True][fresh]
    last_of_strip[-1] = True
    heights = np.diff(np.flatnonzero(last_of_strip), prepend=-1)
    padded = -(-heights // per_byte)
    gaps = np.cumsum(padded * per_byte - heights)
    return np.arange(heights.sum()) + np.repeat(np.r_[0, gaps[:-1]], heights), np.cumsum(padded)
