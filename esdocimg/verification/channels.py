"""What the change detector is shown: a registered pair with its light, contrast and blur evened out."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey

GROUND = 15
"""Detail is what differs from the mean over so many pixels."""
BLOCK = 8
"""Contrast and blur are estimated for blocks of this side, each with its neighbours."""
BLURS = (0.6, 1.6)
PAGE_GRAIN, PICTURE_GRAIN = 4.0, 2.0
"""Contrast, in grey levels, below which detail is not brightened further."""
PAPER = 230


def exposed(picture: Grey, visible: Array) -> Grey:
    """The picture with its brightest parts brought to the grey of paper."""
    shown = picture[::4, ::4][visible[::4, ::4] > 0]
    return cv2.convertScaleAbs(picture, alpha=PAPER / max(float(np.percentile(shown, 98)), 32) if len(shown) else 1)


def channels(page: Grey, picture: Grey, visible: Array) -> Array:
    """Five planes: both images as they are, both by local contrast normalisation, and the residual.

    The residual is what the picture shows beyond the best local mix of a sharp and a blurred page, by least squares.
    The sides must be multiples of BLOCK. Everything is 0 outside the picture.
    """
    mask = visible.astype(np.float32)
    ours, theirs = page.astype(np.float32), picture.astype(np.float32)
    ground = cv2.blur(ours, (GROUND, GROUND))
    sharp, soft = (cv2.multiply(cv2.GaussianBlur(ours, (0, 0), sigma) - ground, mask) for sigma in BLURS)
    seen = cv2.multiply(theirs - cv2.blur(theirs, (GROUND, GROUND)), mask)

    products = ((sharp, sharp), (sharp, soft), (soft, soft), (sharp, seen), (soft, seen), (seen, seen))
    aa, ab, bb, a, b, power = (_block_means(cv2.multiply(*pair)) for pair in products)
    page_gain, gain = (aa + PAGE_GRAIN**2) ** -0.5, (power + PICTURE_GRAIN**2) ** -0.5
    aa, ab, bb, a, b = (cv2.blur(each, (3, 3)) for each in (aa, ab, bb, a, b))
    aa, bb = aa * 1.01 + 1, bb * 1.01 + 1
    of_sharp, of_soft = ((a * bb - b * ab) / (aa * bb - ab * ab), (b * aa - a * ab) / (aa * bb - ab * ab))

    size, planes = page.shape[::-1], np.empty((5, *page.shape), np.float32)
    for plane, image in zip(planes, (ours, theirs), strict=False):
        cv2.multiply(cv2.add(image, 64), mask, plane, scale=1 / 160)
    cv2.multiply(sharp, cv2.resize(page_gain, size), planes[2])
    cv2.multiply(seen, cv2.resize(gain, size), planes[3])
    sharp *= cv2.resize(of_sharp * gain, size)
    soft *= cv2.resize(of_soft * gain, size)
    cv2.addWeighted(planes[3], 2, cv2.add(sharp, soft), -2, 0, planes[4])
    return planes


def _block_means(image: Array) -> Array:
    return cv2.blur(cv2.resize(image, None, fx=1 / BLOCK, fy=1 / BLOCK, interpolation=cv2.INTER_AREA), (5, 3))
