"""Describe a page."""

from __future__ import annotations

import cv2

from esdocimg.arrays import Rgb
from esdocimg.features import sizes
from esdocimg.features.colors import color_key
from esdocimg.features.preview import encode_preview, encode_thumbnail, with_structure
from esdocimg.features.record import Description
from esdocimg.features.spots import page_keypoints
from esdocimg.features.strings import page_strings
from esdocimg.structure import Structure


def describe(
    page: Rgb, times: float = 1, structure: Structure | None = None, printed: Rgb | None = None
) -> Description:
    """Every feature of a page that was read at PAGE_PIXELS, or at so many `times` that area.

    A PDF's page has a `structure`, and if that is annotated, may be `printed` otherwise.
    """
    grey = cv2.cvtColor(page, cv2.COLOR_RGB2GRAY)
    strings, preview = page_strings(grey), encode_preview(grey)
    if structure:
        preview = with_structure(preview, structure, grey, None if printed is None else sizes.grey(printed))
    return Description(
        lines=strings.lines,
        rows=strings.rows,
        columns=strings.columns,
        color=color_key(page),
        spots=page_keypoints(page, times),
        preview=preview,
        thumbnail=encode_thumbnail(page),
    )
