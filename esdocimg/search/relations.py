"""How two stored pages that both fit a picture stand to each other."""

from __future__ import annotations

from typing import Literal

import cv2
import numpy as np

from esdocimg.arrays import Array
from esdocimg.comparison.cells import cell_max, grown
from esdocimg.comparison.comparing import compare, differing_cells
from esdocimg.registration.correspondences import Anchors, Matcher, transform
from esdocimg.registration.pair import QUICK, align, register
from esdocimg.search.verification import Verified

Relation = Literal["copy", "shared", "rival"]
"""They have the same print; they differ only beyond what the picture shows; they differ within it."""

VISIBLE_STEP = 40
"""Grey levels by which two pages of one form must differ."""
MOST_OF_IT = 0.9


def relation(page: Verified, leader: Verified) -> Relation:
    if page.preview == leader.preview:
        return "copy"
    differing = _differences(page, leader)
    if differing is None:
        return "rival"
    shown = ~grown(~page.comparison.maps.shown, 2, 2)
    shown = cv2.resize(shown.view(np.uint8), differing.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0
    return "rival" if (differing & shown).any() else "shared" if differing.any() else "copy"


def _differences(page: Verified, leader: Verified) -> Array | None:
    """The cells of the page where the leader has other print, or None if it is not the same sheet at all."""
    if differing_cells(page.page, leader.page) is not None:
        return cell_max(cv2.absdiff(cv2.blur(page.page, (2, 2)), cv2.blur(leader.page, (2, 2)))) > VISIBLE_STEP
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
