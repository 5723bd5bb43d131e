"""The verdict on one page, from comparing the picture with its preview."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.matching import suspects
from esdocimg.matching.geometry import Fit, homography
from esdocimg.matching.judge import ADDED, CHANGED, MISSING, judge
from esdocimg.matching.overlay import CELL, QUICK, THOROUGH, Overlay, lay_over
from esdocimg.matching.records import Corners, Verdict

AGREEING = 0.6
MATCH_SHARE = 0.7
SIMILAR_SHARE = 0.3
LEAST_PRINT = 150
ODDS = {CHANGED: 4.0, MISSING: 5.0, ADDED: 5.0}
MOST_EVIDENCE = 1.0
HOPELESS = 60.0


@dataclass(frozen=True)
class Comparison:
    verdict: Verdict
    share: float
    """How much of the page's visible print the picture agrees with."""
    evidence: float
    """For other printed content: the judge's log odds beyond its thresholds, summed."""
    coverage: float
    """How much of the page the picture shows."""
    corners: Corners | None
    debug: object = None


def compare(page: Grey, picture: Grey, fit: Fit, careful: bool = True) -> Comparison | None:
    """Compare after a quick alignment, and again after a thorough one if that might clear the doubts."""
    page_xy, picture_xy = (fit.page_xy + 0.5) / fit.page.frame, (fit.picture_xy + 0.5) / fit.picture.frame
    results = []
    for steps in (QUICK, THOROUGH):
        overlay = lay_over(page, picture, page_xy, picture_xy, steps)
        if overlay is None or not overlay.visible.any():
            break
        results.append(last := _weigh(overlay, picture.shape))
        if last.verdict == "match" or not careful or last.share < 0.15:
            break
    return max(results, key=lambda result: result.share - 0.01 * result.evidence + (result.verdict == "match"), default=None)


def _weigh(overlay: Overlay, picture_shape: tuple[int, ...]) -> Comparison:
    maps = suspects.agreement(overlay)
    agreeing = maps.printed & (maps.correlation > AGREEING)
    share = float(agreeing.sum() / max(maps.printed.sum(), 1))
    cell = np.prod(overlay.page_xy[1, 1] - overlay.page_xy[0, 0])
    coverage = float(overlay.visible.sum() * cell)
    if share < SIMILAR_SHARE or agreeing.sum() < LEAST_PRINT:
        return Comparison("unconfirmed", share, 0, coverage, None, (overlay, None, None, None, agreeing.sum()))
    centres = suspects.suspects(maps)
    tiles = suspects.tiles(overlay, centres)
    odds = judge(tiles)
    evidence = float(np.max([odds[:, kind] - least for kind, least in ODDS.items()], axis=0).clip(0).sum())
    verdict: Verdict = "similar" if evidence > MOST_EVIDENCE else "match" if share > MATCH_SHARE else "unconfirmed"
    step = CELL // suspects.STEP
    anchors = agreeing[step // 2 :: step, step // 2 :: step]
    corners = corners_of(overlay.picture_xy[anchors], overlay.page_xy[anchors], picture_shape[::-1])
    return Comparison(verdict, share, evidence, coverage, corners, (overlay, centres, tiles, odds, agreeing.sum()))


def corners_of(picture_xy: Array, page_xy: Array, size: tuple[int, ...]) -> Corners | None:
    """Where the corners of a picture of this size fall, given its pixels' places as fractions of the page.

    A corner above the horizon has no place in the page's plane, so the map is then taken without perspective.
    """
    if len(page_xy) < 4:
        return None
    frame = np.column_stack([np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * size - 0.5, np.ones(4)])
    matrix = homography(picture_xy, page_xy)
    points = frame @ matrix.T / (matrix[2] @ (*picture_xy.mean(axis=0), 1))
    if points[:, 2].min() < 0.05:
        sources = np.column_stack([picture_xy, np.ones(len(page_xy))])
        points = np.column_stack([frame @ np.linalg.lstsq(sources, page_xy)[0], np.ones(4)])
    return tuple((round(x / w, 4), round(y / w, 4)) for x, y, w in points.tolist())
