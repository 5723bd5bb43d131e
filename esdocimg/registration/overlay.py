"""Lay a picture on a page, pixel for pixel, following the bends of the paper."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.sizes import scaled
from esdocimg.registration.correspondences import homography, zoom_at
from esdocimg.registration.flow import Flow
from esdocimg.registration.warp import Warp

SHARPEST = 1.5
"""Page and picture are compared at no more than this many times the picture's own resolution."""

Steps = tuple[tuple[int, int, int], ...]
"""For each stage of optical flow: how much it shrinks the images, its steps, and its searches for lost print."""
QUICK: Steps = ((4, 2, 0), (2, 1, 0))
THOROUGH: Steps = ((8, 1, 0), (4, 3, 0), (2, 2, 3))


@dataclass(frozen=True)
class Overlay:
    """The part of a page that a picture shows, and the picture warped onto it."""

    page: Grey
    picture: Grey
    """Made negative if that is how it matches."""
    visible: Array
    """For each cell, whether it is inside both the page and the picture."""
    page_xy: Array
    picture_xy: Array
    """For each cell, its centre as fractions of the page, and in the pixels of the original picture."""
    strain: Array
    """For each cell, as in Warp.strain."""
    zoom: float
    """Pixels of the original picture for one of the original page."""


def lay_over(page: Grey, picture: Grey, page_xy: Array, picture_xy: Array, steps: Steps) -> Overlay | None:
    """Align by pairs of points, as fractions of each image, and then by optical flow. None if they do not overlap."""
    page_size, picture_size = np.array(page.shape[::-1]), np.array(picture.shape[::-1])
    zoom = zoom_at(homography(page_xy * page_size, picture_xy * picture_size), (page_xy * page_size).mean(axis=0))
    if not 0.05 < zoom < 30:
        return None
    if zoom * SHARPEST < 1:
        page = scaled(page, zoom * SHARPEST)
    elif zoom > SHARPEST:
        picture = scaled(picture, 1.2 / zoom)
    warp = Warp(page.shape, picture.shape, page_xy * page.shape[::-1] - 0.5, picture_xy * picture.shape[::-1] - 0.5)
    if min(warp.grid.shape[:2]) < 2:
        return None
    part = warp.crop(page)
    if _follow(warp, part, picture, steps):
        picture = 255 - picture
    points = warp.picture_points()
    return Overlay(
        page=part,
        picture=warp.apply(picture, 1),
        visible=warp.visible(),
        page_xy=(warp.grid + 0.5) / page.shape[::-1],
        picture_xy=(points + 0.5) / picture.shape[::-1] * picture_size - 0.5,
        strain=warp.strain(),
        zoom=zoom,
    )


def _follow(warp: Warp, page: Grey, picture: Grey, steps: Steps) -> bool:
    """Refine the warp, coarse to fine. Returns whether the picture is a negative of the page."""
    negative = None
    for shrink, count, mends in steps:
        flow = Flow(warp, page, picture, shrink)
        negative = flow.is_negative() if negative is None else negative
        if negative:
            flow.moving *= -1
        for attempt in range(1 + mends):
            if attempt and not flow.mend():
                break
            for _ in range(count):
                flow.step()
    return bool(negative)
