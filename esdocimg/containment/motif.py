"""Find a picture on a page as it is, among or across other print: a stamp, a logo, a figure or a blank form.

Keypoints or a matched filter propose a pose, and the page is registered on the picture there. The test is then
one-sided: ink that the page has besides does not count, but the picture's own edges must be there.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from esdocimg.arrays import Grey
from esdocimg.comparison.containing import presence
from esdocimg.containment.correlation import Filters, correlated
from esdocimg.containment.fitting import Fitter, Overlay, pixel_map
from esdocimg.containment.renderings import Renderings
from esdocimg.containment.voting import SOME_SUPPORT, SURE_SUPPORT, Pose, Voter
from esdocimg.features.keypoints import PAGE_KEYPOINTS, Detection, Keypoints
from esdocimg.features.sizes import at_area
from esdocimg.registration.correspondences import Matcher, to_fractions, transform
from esdocimg.registration.outlines import Placed
from esdocimg.registration.passages import Passage
from esdocimg.search.cascade import FIRST_AREA

RICH_SIZE, RICH_INLIERS = 200, 128
"""From this size on all the picture's keypoints are matched; and with so many inliers it may be seen aslant."""
ALIKE = 0.3
"""With less of the picture's print in place, it is not the bends of the paper that hide the rest."""


@dataclass
class Look:
    """What a page has of a picture."""

    place: Placed | None = None
    support: float = 0
    """That of the keypoints."""
    printing: complex = 0
    """If it is there as it is: the root of its area in the keypoints' frame, at its angle to the page's lines."""
    near_misses: list[Overlay] = field(default_factory=list)
    """Places with some of its print, but not all."""
    is_alike: bool = False


class Motif:
    """A picture with all that is worked out to find it. A worker is sent only the picture, and works that out once."""

    def __init__(self, picture: Grey) -> None:
        self.picture = picture

    def __reduce__(self) -> tuple[type[Motif], tuple[Grey]]:
        return Motif, (self.picture,)

    @cached_property
    def renderings(self) -> Renderings:
        return Renderings(self.picture)

    @cached_property
    def passage(self) -> Passage:
        return Passage(self.picture)

    @cached_property
    def _voter(self) -> Voter:
        return Voter(self.renderings.keypoints)

    @cached_property
    def _fitter(self) -> Fitter:
        return Fitter(self.picture)

    def poses(self, spots: Keypoints) -> list[Pose]:
        """The places that a page's keypoints propose, the best supported first."""
        return self._voter.poses(spots)

    def look(self, spots: Keypoints, preview: Callable[[], Grey | None], filters: Filters) -> Look:
        """The preview is asked for only if the keypoints propose a place, or there are filters to try."""
        poses, look = self.poses(spots), Look()
        if not (poses or filters) or (page := preview()) is None:
            return look
        for pose in self._tries(poses, page, spots, filters):
            for overlay in self._overlays(pose, page, spots):
                found = presence(overlay.picture, overlay.page, overlay.visible)
                if found.whole:
                    return Look(Placed(overlay.corners, found.share), pose.support, self._printing(overlay, spots))
                look.is_alike |= pose.support >= SURE_SUPPORT and found.share > ALIKE
                if pose.support >= SOME_SUPPORT and overlay.is_flat:
                    look.near_misses.append(overlay)
                if found.share < ALIKE:
                    break
        return look

    def _tries(self, poses: list[Pose], page: Grey, spots: Keypoints, filters: Filters) -> Iterator[Pose]:
        yield from poses
        yield from correlated(self.picture, page, spots, filters)

    def _overlays(self, pose: Pose, page: Grey, spots: Keypoints) -> Iterator[Overlay]:
        if abs(pose.turn) * self.picture.size**0.5 > RICH_SIZE and pose.support >= SURE_SUPPORT:
            turn = self._detection.turn_towards(np.array(spots.upright - np.angle(pose.turn)))
            if (fit := Matcher(self._detection.keypoints(turn)).fit(spots)) and len(fit) > RICH_INLIERS:
                yield from self._fitter.bent(page, fit.smooth_anchors())
                return
        from_picture = np.linalg.inv(to_fractions(self.picture.shape[::-1]))
        yield from self._fitter.overlays(
            page,
            to_fractions(spots.frame) @ pixel_map(pose.turn, pose.shift) @ from_picture,
            rough=pose.support < SURE_SUPPORT,
        )

    @cached_property
    def _detection(self) -> Detection:
        return Detection(at_area(self.picture, FIRST_AREA), PAGE_KEYPOINTS)

    def _printing(self, overlay: Overlay, spots: Keypoints) -> complex:
        left, right = transform(np.array([(0, 0.5), (1, 0.5)]), overlay.to_page) * spots.frame @ (1, 1j)
        return complex((right - left) * (len(self.picture) / self.picture.shape[1]) ** 0.5 / np.exp(1j * spots.upright))
