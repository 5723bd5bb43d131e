"""The verdict on one page, from comparing the picture with its preview."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.matching import suspects
from esdocimg.matching.geometry import Anchors, homography
from esdocimg.matching.judge import judge
from esdocimg.matching.overlay import QUICK, THOROUGH, lay_over
from esdocimg.matching.records import Corners, Verdict
from esdocimg.matching.warp import CELL

AGREEING = 0.6
"""The correlation from which a place agrees."""
MATCH_SHARE, SIMILAR_SHARE = 0.75, 0.3
"""How much of the visible print must agree."""
LEAST_PRINT = 150
"""The fewest agreeing places that say anything: about three words."""
LEAST_PASSAGE = 500
"""And those that make a shared passage: about a line."""
LENIENCE = np.array([0.0, 0.5, 0.5])
"""Taken off the judge's log odds for changed, missing and added print."""
SUSPECT = 2.5
"""The log odds beyond which a tile counts against the page."""
MOST_SUSPICION = 2.0
MOST_REALIGNED = 40
NO_SUSPICION = 0.5
SHARP = 0.67
"""The zoom below which letters run together. Changes then look milder, so the judge is heeded sooner."""
BLUR_CAUTION = 3.0
FLAT, MOST_STRAIN = 0.035, 0.6
"""The strain of a sheet that lies flat, and that beyond which the judge cannot read a tile."""
WRENCHED = 0.5
"""The suspicion of each cell of print that disagrees under such a strain."""


@dataclass(frozen=True)
class Comparison:
    verdict: Verdict = "unconfirmed"
    share: float = 0.0
    """How much of the page's visible print the picture agrees with."""
    agreeing: int = 0
    coverage: float = 0.0
    """How much of the page the picture shows."""
    suspicion: float = 0.0
    """Of other printed content: the judge's log odds beyond SUSPECT, summed over the tiles."""
    corners: Corners | None = None
    sharp: bool = False
    """The picture has the pixels to show a changed letter."""
    flat: bool = False
    debug: object = None

    @property
    def settled(self) -> bool:
        """Whether a more careful alignment would change nothing."""
        return self.beyond_doubt or (self.flat and self.share > 0.9 and self.suspicion > MOST_SUSPICION)

    @property
    def beyond_doubt(self) -> bool:
        return self.verdict == "match" and self.suspicion < NO_SUSPICION


def compare(page: Grey, picture: Grey, anchors: Anchors, careful: bool) -> Comparison:
    overlay = lay_over(page, picture, *anchors, THOROUGH if careful else QUICK)
    if overlay is None or not overlay.visible.any():
        return Comparison(debug=(None,)*4)
    maps = suspects.agreement(overlay)
    agrees = maps.printed & (maps.correlation > AGREEING)
    agreeing = np.count_nonzero(agrees)
    share = float(maps.contrast[agrees].sum() / (maps.contrast[maps.printed].sum() + 1))
    if share < SIMILAR_SHARE or agreeing < LEAST_PRINT:
        return Comparison(share=share, debug=(overlay,None,None,None))
    centres = suspects.suspects(maps)
    tiles = suspects.tiles(overlay, centres)
    odds = judge(tiles)
    suspect = SUSPECT - BLUR_CAUTION * max(1 - overlay.zoom / SHARP, 0)
    if careful:
        flagged = np.flatnonzero(odds.max(axis=1) > suspect - 1)[:MOST_REALIGNED]
        for row in flagged:
            tiles[row] = suspects.realigned(overlay, centres[row], tiles[row])
        odds[flagged] = judge(tiles[flagged])
    suspicion = float(np.logaddexp(0, 3 * ((odds[:, 1:] - LENIENCE).max(axis=1) - suspect)).sum() / 3)
    step = CELL // suspects.STEP
    cells = agrees[step // 2 :: step, step // 2 :: step]
    wrenched = (overlay.strain > MOST_STRAIN) & (maps.printed & ~agrees)[step // 2 :: step, step // 2 :: step]
    suspicion += WRENCHED * np.count_nonzero(wrenched)
    if suspicion <= MOST_SUSPICION:
        verdict: Verdict = "match" if share > MATCH_SHARE else "unconfirmed"
    else:
        verdict = "similar" if agreeing > LEAST_PASSAGE else "unconfirmed"
    return Comparison(
        verdict=verdict,
        sharp=overlay.zoom > SHARP,
        flat=bool(cells.any() and np.percentile(overlay.strain[cells], 95) < FLAT),
        share=share,
        agreeing=agreeing,
        coverage=float(overlay.visible.sum() * np.prod(overlay.page_xy[1, 1] - overlay.page_xy[0, 0])),
        suspicion=suspicion,
        corners=corners_of(overlay.picture_xy[cells], overlay.page_xy[cells], picture.shape[::-1]),
        debug=(overlay, centres, tiles, odds),
    )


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
