"""Describe a page."""

from __future__ import annotations

import cv2

from esdocimg.arrays import Rgb
from esdocimg.features.colors import color_key
from esdocimg.features.keypoints import page_keypoints
from esdocimg.features.preview import encode_preview, encode_thumbnail
from esdocimg.features.record import Description
from esdocimg.features.strings import page_strings


def describe(page: Rgb, times: float = 1) -> Description:
    """Every feature of a page that was read at PAGE_PIXELS, or at so many `times` that area."""
    grey = cv2.cvtColor(page, cv2.COLOR_RGB2GRAY)
    strings = page_strings(grey)
    return Description(
        lines=strings.lines,
        rows=strings.rows,
        columns=strings.columns,
        color=color_key(page),
        spots=page_keypoints(grey, times),
        preview=encode_preview(grey),
        thumbnail=encode_thumbnail(page),
    )
