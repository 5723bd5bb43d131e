"""What the change detector is shown: a registered pair with its light, contrast and blur evened out."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey

GROUND = 15
"""Detail is what differs from the mean over so many pixels."""
BLOCK = 8
"""Contrast and blur are estimated for blocks of this side, each with its neighbours."""
BLURS = (0.6, 5), (1.6, 9)
"""The sigma and the taps of the sharp page and of the soft one."""
PAGE_GRAIN, PICTURE_GRAIN = 4.0, 2.0
"""Contrast, in grey levels, below which detail is not brightened further."""
PAPER = 230
FADED, MOST_GAIN = 80, 4
"""Print with less contrast, in grey levels, is stretched to it, by up to this factor."""
ZERO, STEPS = 128, (63, 63, 21, 21, 12)
"""The byte that stands for 0, and for each plane how many steps make 1."""


def exposed(picture: Grey, visible: Array) -> Grey:
    """The picture with its brightest parts brought to the grey of paper, and faded print made darker."""
    shown = picture[::4, ::4][visible[::4, ::4] > 0]
    darkest, brightest = np.percentile(shown, (0.1, 98)).tolist() if len(shown) else (0, PAPER)
    gain = max(PAPER / max(brightest, 32), min(FADED / max(brightest - darkest, 1), MOST_GAIN))
    return cv2.addWeighted(picture, gain, picture, 0, PAPER - gain * max(brightest, 32))


def channels(page: Grey, picture: Grey, visible: Array) -> Array:
    """Five planes of bytes: both images as they are, both by local contrast normalisation, and the residual.

    The residual is what the picture shows beyond the best local mix of a sharp and a blurred page, by least squares.
    The sides must be multiples of BLOCK. Everything is 0 outside the picture.
    """
    ours, seen = page.astype(np.float32), picture.astype(np.float32)
    ground = cv2.blur(ours, (GROUND, GROUND))
    sharp, soft = (_less(cv2.GaussianBlur(ours, (taps, taps), sigma), ground) for sigma, taps in BLURS)
    seen -= cv2.blur(seen, (GROUND, GROUND))
    hidden = None if visible.all() else visible == 0
    if hidden is not None:
        sharp[hidden] = soft[hidden] = seen[hidden] = 0

    products = ((sharp, sharp), (sharp, soft), (soft, soft), (sharp, seen), (soft, seen), (seen, seen))
    aa, ab, bb, a, b, power = (_block_means(*pair) for pair in products)
    page_gain, gain = (aa + PAGE_GRAIN**2) ** -0.5, (power + PICTURE_GRAIN**2) ** -0.5
    aa, ab, bb, a, b = (cv2.blur(each, (3, 3)) for each in (aa, ab, bb, a, b))
    aa, bb = aa * 1.01 + 1, bb * 1.01 + 1
    of_sharp, of_soft = ((a * bb - b * ab) / (aa * bb - ab * ab), (b * aa - a * ab) / (aa * bb - ab * ab))

    size, planes = page.shape[::-1], np.empty((len(STEPS), *page.shape), np.uint8)
    for plane, image, step in zip(planes, (page, picture), STEPS, strict=False):
        cv2.convertScaleAbs(image, plane, step / 160, ZERO + 64 * step / 160)
    if hidden is not None:
        planes[:2, hidden] = ZERO
    seen *= cv2.resize(gain, size)
    soft *= cv2.resize(of_soft * gain, size)
    soft += sharp * cv2.resize(of_sharp * gain, size)
    sharp *= cv2.resize(page_gain, size)
    for plane, image, step in zip(planes[2:], (sharp, seen, 2 * (seen - soft)), STEPS[2:], strict=True):
        cv2.convertScaleAbs(np.maximum(image, -ZERO / step, out=image), plane, step, ZERO)
    return planes


def _less(image: Array, ground: Array) -> Array:
    return np.subtract(image, ground, out=image)


def _block_means(first: Array, second: Array) -> Array:
    """Of their product."""
    rows = np.einsum("rkc,rkc->rc", *(each.reshape(-1, BLOCK, first.shape[1]) for each in (first, second)))
    return cv2.blur(rows.reshape(len(rows), -1, BLOCK) @ np.full(BLOCK, BLOCK**-2, np.float32), (5, 3))
