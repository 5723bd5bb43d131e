"""Which of the placed pages to verify, and in what order. Verification is the dearest step of a search."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.comparison import tones
from esdocimg.comparison.cells import touching
from esdocimg.comparison.comparing import Context, compare, compare_sibling
from esdocimg.comparison.exact import differing_cells
from esdocimg.comparison.measures import Measures
from esdocimg.comparison.printing import printed_places
from esdocimg.comparison.records import AGREEING
from esdocimg.comparison.result import Comparison
from esdocimg.features.preview import decode_preview, preview_structure
from esdocimg.features.sizes import resized
from esdocimg.registration.correspondences import homography, to_fractions, transform
from esdocimg.registration.pair import HOPELESS, QUICK, align, register
from esdocimg.search.picture import QueryPicture
from esdocimg.search.shortlist import ALONE, Placement
from esdocimg.stores.protocol import Store, StoredPage

MOST_VERIFIED = 12
"""In one round, not counting exact copies."""
MOST_MISSES, MOST_AFTER_FIT = 4, 2
"""A round ends after so many pages that the picture does not fit; and after so many once it has fitted one."""
RIVAL = 0.45
"""A page with less than this share of the weight of another in its place is not verified..."""
COPY, SPREAD = 0.1, 0.85
"""...unless it has this share, and its inliers reach this much of the other's, as those of a copy do."""
SIBLING = 0.85
"""A page may be the right one of a series if it has this share of the weight that another has and lacks."""
BETTER = 1.4
"""A page is verified again when a later round fits it so many times better."""
PROMISING = 0.5
"""The right page has many of its expected inliers, as when it is crumpled, or much of its print in place at once, as
when the picture is blurred. The two shares add up to more than this."""
UNDISPUTED, PLAINLY = 30, 0.5
"""The weight, and the share of its expected inliers, from which a lone page is the one without a look at its print."""
PROBE, SLACK, MOST_PROBES = (40, 24), 10, 8


@dataclass(frozen=True)
class Verified:
    placement: Placement
    preview: bytes
    comparison: Comparison

    @cached_property
    def page(self) -> Grey:
        return decode_preview(self.preview)

    def holds(self, other: Placement) -> bool:
        return _within(other, self.comparison.pair.to_page)


class Verifier:
    def __init__(self, store: Store, picture: QueryPicture) -> None:
        self._store, self._picture = store, picture
        self._tried: dict[str, float] = {}
        self._series: Verified | None = None
        self._ratings: dict[str, float] = {}
        self.verified: dict[str, Verified] = {}

    def registered(self) -> list[Verified]:
        """The pages that the picture is registered on so far."""
        return [each for each in self.verified.values() if each.comparison.registered]

    @property
    def _settled(self) -> bool:
        """Whether some page was seen to have the picture's print. One that is only unsure may have a better sibling."""
        return any(each.comparison.verdict in AGREEING for each in self.verified.values())

    def run(self, placements: list[Placement]) -> None:
        """Verify pages, the best fit first, for as long as one of them may be the answer or a copy of it."""
        queue = [each for each in placements[::-1] if not each.by_chance]
        compared, misses = 0, MOST_MISSES - 1 if self._series else 0
        self._sort_series(queue)
        while queue and compared < MOST_VERIFIED and misses < MOST_MISSES:
            placement = queue.pop()
            if not self._is_worth_it(placement, placements):
                continue
            self._tried[placement.id] = placement.weight
            earlier = list(self.verified.values())
            verified = self._verified(placement)
            compared += not (verified and any(each.comparison is verified.comparison for each in earlier))
            if verified:
                self.verified[placement.id] = verified
            if verified and verified.comparison.consistent:
                misses = MOST_MISSES - MOST_AFTER_FIT
            else:
                misses += 1
            if verified and verified.comparison.near_duplicate and not (self._series or self._settled):
                self._series = verified
                self._sort_series(queue)

    def _sort_series(self, queue: list[Placement]) -> None:
        """Each page of a series is rated once, and later rounds try only the best of those that are left."""
        if self._series and not self._settled:
            self._ratings |= self._rate_series(self._series, [each for each in queue if each.id not in self._ratings])
            stronger = BETTER * self._series.placement.weight
            queue.sort(key=lambda each: np.inf if each.weight > stronger else self._ratings.get(each.id, -np.inf))

    def _is_worth_it(self, placement: Placement, placements: list[Placement]) -> bool:
        known = self.verified.get(placement.id)
        if (known and known.comparison.consistent) or placement.weight < BETTER * self._tried.get(placement.id, 0):
            return False
        fitting = [
            each.placement for each in self.verified.values() if each.comparison.consistent and each.holds(placement)
        ]
        if fitting:
            return _may_be_copy(placement, max(fitting, key=lambda each: each.weight))
        stronger = (each for each in placements if RIVAL * each.weight > placement.weight)
        return placement.weight >= COPY * placements[0].weight and not any(
            _within(placement, each.to_page) for each in stronger
        )

    def _verified(self, placement: Placement) -> Verified | None:
        for stored in self._store.fetch([placement.id], ["preview"]):
            if comparison := self._compare(stored, placement):
                return Verified(placement, stored.preview, comparison)
        return None

    def _compare(self, stored: StoredPage, placement: Placement) -> Comparison | None:
        """Pages of one form share a registration, where the picture lies on them in the same place."""
        preview = stored.preview
        beside = [each for each in self.verified.values() if _same_place(each, placement)]
        if twin := next((each for each in beside if each.preview == preview), None):
            return twin.comparison
        page, context = decode_preview(preview), Context(preview_structure(preview), lossy=stored.lossy)
        for known in beside[:1]:
            framed = known.comparison.pair.page
            if page.shape == known.page.shape:
                sibling = page if framed.shape == page.shape else resized(page, *framed.shape[::-1])
                if (differing := differing_cells(framed, sibling)) is not None:
                    found = compare_sibling(known.comparison, sibling, differing, context)
                    if not _bent_to_fit(known.comparison, found):
                        return found
        hopeless = max(HOPELESS, PROMISING - placement.weight / max(placement.expected, 1))
        if placement.fit:
            pair = register(page, self._picture.full, placement.fit, hopeless)
        else:
            pair = align(page, self._picture.full, placement.anchors, QUICK)
        if not (pair and pair.agreement > hopeless):
            return None
        if context.structure.annotated:
            paper = resized(decode_preview(preview, printed=True), *pair.page.shape[::-1])
            pair = replace(pair, page=np.where(printed_places(pair.page, paper, pair.picture), paper, pair.page))
        return compare(pair, context)

    def _rate_series(self, known: Verified, others: list[Placement]) -> dict[str, float]:
        """In a series the keypoints hardly differ, so the pixels must say which page to try next.

        Each is rated by how it agrees with the picture where the known page does not, and by its tones.
        """
        comparison = known.comparison
        least = SIBLING * known.placement.weight * (1 + comparison.changed / max(comparison.printed, 1))
        series = {each.id: each for each in others if each.weight > least}
        if len(series) + len(self._ratings) < MOST_MISSES:
            return {}
        pair = known.comparison.pair
        centres = [
            np.reshape(each.box, (2, 2)).mean(axis=0) * pair.page.shape[::-1]
            for each in comparison.differences
            if each.kind == ("changed" if comparison.shows("changed") else "unclear")
        ]
        probes = [centre.tolist() for centre in centres[:: len(centres) // MOST_PROBES + 1]]
        ratings = {}
        for stored in self._store.fetch(list(series), ["preview"]):
            framed = _in_frame_of(known, decode_preview(stored.preview), series[stored.id])
            agreement = [_correlation(framed, pair.picture, centre) for centre in probes]
            residual = tones.residual(Measures(framed), known.comparison.maps.picture, pair.visible)
            ratings[stored.id] = sum(agreement) / max(len(probes), 1) - residual
        return ratings


def undisputed(placements: list[Placement], keypoints: float) -> Placement | None:
    """The best placement, if its inliers alone settle which page it is: no other would be verified beside it.

    `keypoints` is how many of the picture's should be on some page. Most must lie on this one, or there may be more.
    """
    if not (placed := [each for each in placements if not each.by_chance]):
        return None
    best, *others = placed
    if best.weight < max(UNDISPUTED, PLAINLY * best.expected) or best.expected < ALONE * keypoints:
        return None
    return None if any(each.weight > RIVAL * best.weight or _may_be_copy(each, best) for each in others) else best


def _bent_to_fit(known: Comparison, sibling: Comparison) -> bool:
    """Whether a sibling differs only where the known page is unclear. The warp may have followed the wrong print."""
    changed = sibling.maps.changed
    return known.consistent and bool(changed.any()) and not (changed & ~touching(changed, known.maps.unclear)).any()


def _may_be_copy(placement: Placement, best: Placement) -> bool:
    return placement.weight >= COPY * best.weight and _spread(placement, best) >= SPREAD


def _in_frame_of(known: Verified, page: Grey, placement: Placement) -> Grey:
    """Another page in the frame of the known one's pair, so that the picture lies on both alike."""
    size = known.comparison.pair.page.shape[::-1]
    to_page = placement.to_page @ homography(*known.placement.anchors)
    inliers = known.placement.anchors.page_xy
    if page.shape == known.page.shape and np.abs((transform(inliers, to_page) - inliers) * size).max() < SLACK / 4:
        return page if page.shape[::-1] == size else resized(page, *size)
    to_pixels = np.linalg.inv(to_fractions(page.shape[::-1])) @ to_page @ to_fractions(size)
    return cv2.warpPerspective(page, to_pixels, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderValue=255)


def _correlation(page: Grey, picture: Grey, centre: list[float]) -> float:
    around = cv2.GaussianBlur(cv2.getRectSubPix(page, [side + 2 * SLACK for side in PROBE], centre), (0, 0), 1)
    return float(cv2.matchTemplate(around, cv2.getRectSubPix(picture, PROBE, centre), cv2.TM_CCOEFF_NORMED).max())


def _within(placement: Placement, to_page: Array) -> bool:
    """Whether most of a placement's inliers lie in the part of the picture that a page takes up."""
    places = transform(placement.anchors.picture_xy, to_page)
    return bool(((places > 0) & (places < 1)).all(axis=1).mean() > 0.5)


def _same_place(known: Verified, placement: Placement) -> bool:
    """Whether another page has the picture where a known one has it, and by no better a fit."""
    page_xy, picture_xy = placement.anchors
    off = np.hypot(*(transform(picture_xy, known.comparison.pair.to_page) - page_xy).T)
    return bool(np.median(off) < 0.015) and placement.weight < BETTER * known.placement.weight


def _spread(placement: Placement, best: Placement) -> float:
    """The share of the best placement's inliers that have one of this one's near, by this one's own spacing."""
    if placement.fit is None or best.fit is None:
        return 1.0
    ours, theirs = (each.anchors.picture_xy.astype(np.float32).view(np.complex64)[:, 0] for each in (placement, best))
    spacing = np.median(np.partition(np.abs(ours[::3, None] - ours), 3, axis=1)[:, 3])
    return float((np.abs(theirs[::3, None] - ours).min(axis=1) < 2 * spacing).mean())
