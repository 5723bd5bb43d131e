"""The pictures that show a page of a diff."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from esdocimg.diffing.records import PageDiff
from esdocimg.drawing.comparisons import Pane
from esdocimg.features.record import PAGE_PIXELS
from esdocimg.features.sizes import at_area
from esdocimg.redline.versions import Version
from esdocimg.structure import Box


def with_panes(told: PageDiff, original: Version, copy: Version, sheets: Sequence[int]) -> PageDiff:
    """The record with its page, and with these `sheets` of the copy and any other that it names."""
    boxes = tuple(each.box for each in told.differences)
    if told.aligned:
        ours, theirs = told.aligned
        return replace(
            told, panes=(Pane("original", told.page, ours, boxes), Pane("copy", told.copy_page, theirs, boxes))
        )
    panes = [_upright("original", original, told.page, boxes)] if told.page else []
    named = told.copy_page, *(each.copy_page for each in told.differences if told.verdict != "missing")
    for sheet in sorted({*sheets, *filter(None, named)}):
        own = [each.copy_box if each.copy_page == sheet else None for each in told.differences]
        panes.append(_upright("copy", copy, sheet, own))
    return replace(told, panes=tuple(panes))


def _upright(role: Literal["original", "copy"], version: Version, number: int, boxes: Sequence[Box | None]) -> Pane:
    """A scan that lies sideways or upside down is turned, with its boxes."""
    image, page = at_area(version.picture.read(number, PAGE_PIXELS), PAGE_PIXELS, most=1), version.texts.get(number)
    turns = round(np.arctan2(page.to_file[1, 0], page.to_file[0, 0]) / (np.pi / 2)) % 4 if page else 0
    for _ in range(turns):
        boxes = [box and (box[1], 1 - box[2], box[3], 1 - box[0]) for box in boxes]
    return Pane(role, number, np.ascontiguousarray(np.rot90(image, turns)), tuple(boxes))
