"""The verdict on one page, from comparing the picture with its preview."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.registration.correspondences import Anchors, homography
from esdocimg.registration.overlay import QUICK, THOROUGH, Overlay, lay_over
from esdocimg.registration.warp import CELL
from esdocimg.search.records import Corners, Verdict
from esdocimg.verification import suspects
from esdocimg.verification.judge import CHANGED, judge

AGREEING = 0.6
"""The correlation from which a place agrees."""
MATCH_SHARE, ALIGNED_SHARE, SIMILAR_SHARE = 0.75, 0.6, 0.3
"""How much of the visible print must agree for a match, to show that the alignment is sound, and to be similar."""
CLOSE_SHARE = 0.9
"""And for a match on less than a line, where a changed word at the picture's edge could escape the judge."""
SERIES_SHARE = 0.9
"""A page that agrees this well but does not match is likely one of a series."""
LEAST_PRINT, LEAST_PASSAGE = 150, 500
"""The fewest agreeing places for a match, about three words, and for a shared passage, about a line."""

SUSPECT = np.array([2.5, 3.0, 3.0])
"""The judge's log odds of changed, missing and added print beyond which a tile counts against the page."""
EDGE_LENIENCE = 2.5
"""Added to them for a tile that the edge of the picture cuts."""
NO_SUSPICION, MOST_SUSPICION = 0.5, 2.0
MOST_REALIGNED, MOST_DOUBTS = 40, 8

SHARP_ZOOM, CLEAR = 0.67, 0.94
"""Below this zoom, or this typical correlation, letters run together and changes look milder than they are."""
ZOOM_CAUTION, BLUR_CAUTION, MOST_CAUTION = 4.5, 20.0, 2.3
"""The log odds by which the judge is then heeded sooner: for each unit of shortfall, and at most."""

FLAT, MOST_STRAIN = 0.035, 0.6
"""The strain of a sheet that lies flat, and that beyond which the judge cannot read a tile."""
WRENCHED = 0.5
"""The suspicion of each cell of print that disagrees under such a strain."""

_CELLS = np.s_[CELL // suspects.STEP // 2 :: CELL // suspects.STEP]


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
    sharp: bool = False
    """The picture would show a changed letter."""
    flat: bool = False
    corners: Corners | None = None
    overlay: Overlay | None = None
    """Kept only where nearly everything agrees, for telling the page from its siblings."""
    doubts: Array | None = None
    """The places in the overlay that the judge likes least."""

    @property
    def beyond_doubt(self) -> bool:
        return self.verdict == "match" and self.suspicion < NO_SUSPICION

    @property
    def settled(self) -> bool:
        """Whether a more careful alignment would change nothing."""
        return self.verdict == "match" or (self.verdict == "similar" and self.flat and self.share > ALIGNED_SHARE)


def compare(page: Grey, picture: Grey, anchors: Anchors, careful: bool) -> Comparison:
    """With `careful`, take the time that folded or crumpled paper needs."""
    overlay = lay_over(page, picture, *anchors, THOROUGH if careful else QUICK)
    if overlay is None or not overlay.visible.any():
        return Comparison()
    maps = suspects.agreement(overlay)
    agrees = maps.printed & (maps.correlation > AGREEING)
    agreeing, cells = int(np.count_nonzero(agrees)), agrees[_CELLS, _CELLS]
    share = float(maps.contrast[agrees].sum() / (maps.contrast[maps.printed].sum() + 1))
    if share < SIMILAR_SHARE or agreeing < LEAST_PRINT or np.count_nonzero(cells) < 4:
        return Comparison(share=share)

    blur = BLUR_CAUTION * (CLEAR - float(np.median(maps.correlation[agrees])))
    caution = min(max(blur, ZOOM_CAUTION * (SHARP_ZOOM - overlay.zoom), 0), MOST_CAUTION)
    centres = suspects.suspects(maps)
    excess = _excess(overlay, centres, SUSPECT - caution, careful)
    suspicion = float(np.logaddexp(0, 3 * excess).sum() / 3)  # max(excess, 0), with the corner rounded
    suspicion += WRENCHED * int(
        np.count_nonzero((overlay.strain > MOST_STRAIN) & maps.printed[_CELLS, _CELLS] & ~cells)
    )
    if suspicion <= MOST_SUSPICION:
        needed = MATCH_SHARE if agreeing > LEAST_PASSAGE else CLOSE_SHARE
        verdict: Verdict = "match" if share > needed else "unconfirmed"
    else:
        verdict = "similar" if agreeing > LEAST_PASSAGE else "unconfirmed"
    return Comparison(
        verdict=verdict,
        share=share,
        agreeing=agreeing,
        coverage=float(overlay.visible.sum() * np.prod(overlay.page_xy[1, 1] - overlay.page_xy[0, 0])),
        suspicion=suspicion,
        sharp=caution < 1,
        flat=bool(np.percentile(overlay.strain[cells], 95) < FLAT),
        corners=corners_of(overlay.picture_xy[cells], overlay.page_xy[cells], picture.shape[::-1]),
        overlay=overlay if verdict == "match" or share > SERIES_SHARE else None,
        doubts=centres[np.argsort(-excess, kind="stable")[: max(np.count_nonzero(excess > 0), 2)][:MOST_DOUBTS]],
    )


def _excess(overlay: Overlay, centres: Array, thresholds: Array, careful: bool) -> Array:
    """For each place, by how much the judge's log odds of other print pass their threshold."""
    tiles = suspects.tiles(overlay, centres)
    excess = (judge(tiles)[:, CHANGED:] - thresholds).max(axis=1)
    if careful:
        flagged = np.flatnonzero(excess > -1)[:MOST_REALIGNED]
        for row in flagged:
            tiles[row] = suspects.realigned(overlay, centres[row], tiles[row])
        excess[flagged] = (judge(tiles[flagged])[:, CHANGED:] - thresholds).max(axis=1)
    column, row = centres.T // CELL
    inside = cv2.erode(overlay.visible.view(np.uint8), np.ones((3, 3), np.uint8))
    return excess - EDGE_LENIENCE * (inside[row, column] == 0)


def corners_of(picture_xy: Array, page_xy: Array, size: tuple[int, ...]) -> Corners:
    """Where the corners of a picture of this size fall, given its pixels' places as fractions of the page.

    A corner above the horizon has no place in the page's plane, so the map is then taken without perspective.
    """
    frame = np.column_stack([np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * size - 0.5, np.ones(4)])
    matrix = homography(picture_xy, page_xy)
    points = frame @ matrix.T / (matrix[2] @ (*picture_xy.mean(axis=0), 1))
    if points[:, 2].min() < 0.05:
        sources = np.column_stack([picture_xy, np.ones(len(page_xy))])
        points = np.column_stack([frame @ np.linalg.lstsq(sources, page_xy)[0], np.ones(4)])
    return tuple((round(x / w, 4), round(y / w, 4)) for x, y, w in points.tolist())
