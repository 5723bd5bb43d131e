"""How two stored pages that both fit a picture stand to each other."""

from __future__ import annotations

from typing import Literal

import cv2
import numpy as np

from esdocimg.arrays import Array
from esdocimg.comparison.cells import cell_max, grown
from esdocimg.comparison.comparing import compare
from esdocimg.comparison.exact import differing_cells, differing_pixels
from esdocimg.features.preview import preview_structure
from esdocimg.registration.correspondences import Anchors, Matcher, transform
from esdocimg.registration.pair import QUICK, align, register
from esdocimg.search.verification import Verified

Relation = Literal["copy", "shared", "obscured", "rival"]
"""They have the same print; they differ only beyond what the picture shows; they differ within it, but only where it
is unclear; they differ where it can be seen."""

MOST_OF_IT = 0.9
ROUNDING = 45
"""The grey levels by which two previews of one page may differ, since each has its greys rounded."""


class Relations:
    """Gives how a page stands to the leader of a hypothesis, and remembers it for later rounds."""

    def __init__(self) -> None:
        self._differing: dict[tuple[str, str], Array | None] = {}

    def __call__(self, page: Verified, leader: Verified) -> Relation:
        if page.preview == leader.preview:
            return "copy"
        if (pair := (page.placement.id, leader.placement.id)) not in self._differing:
            self._differing[pair] = _differences(page, leader)
        if (differing := self._differing[pair]) is None:
            return "rival"
        maps = page.comparison.maps
        shown, unclear = (
            cv2.resize(each.view(np.uint8), differing.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0
            for each in (~grown(~maps.shown, 2, 2), grown(maps.unclear, 1, 2))
        )
        if (differing & shown).any():
            return "rival" if (differing & shown & ~unclear).any() else "obscured"
        return "shared" if differing.any() else "copy"


def _differences(page: Verified, leader: Verified) -> Array | None:
    """The cells of the page where the leader has other print, or None if it is not the same sheet at all."""
    if differing_cells(page.page, leader.page) is not None:
        scale = max(page.page.shape) / preview_structure(page.preview).millimetres
        return (
            cell_max(differing_pixels(page.page, leader.page, scale) & (cv2.absdiff(page.page, leader.page) > ROUNDING))
            > 0
        )
    ours, theirs = page.placement.fit, leader.placement.fit
    fit = Matcher(theirs.page).fit(ours.page) if ours and theirs else None
    pair = (
        register(page.page, leader.page, fit)
        if fit
        else align(page.page, leader.page, _through_picture(page, leader), QUICK)
    )
    if pair is None:
        return None
    found = compare(pair).maps
    beyond = found.glyphs & ~found.shown
    return found.changed | (beyond if beyond.sum() > (1 - MOST_OF_IT) * found.glyphs.sum() else False)


def _through_picture(page: Verified, leader: Verified) -> Anchors:
    """For pages whose keypoints do not pair up, as when they were stored different ways up."""
    points = page.placement.anchors.picture_xy
    return Anchors(*(transform(points, each.comparison.pair.to_page) for each in (page, leader)))
