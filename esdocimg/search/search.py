"""Search: ask in rounds, place the picture on the candidates, compare the best, and stop at a confirmed page."""

from __future__ import annotations

import cv2
import numpy as np

from esdocimg.arrays import Rgb
from esdocimg.features.blank import is_blank
from esdocimg.features.colors import color_key, tanimoto
from esdocimg.features.keypoints import LEAST_KEYPOINTS
from esdocimg.search.cascade import TURNING_ROUNDS, first_view, rounds
from esdocimg.search.inquiry import Inquiry
from esdocimg.search.records import Finding, Hit, Signal
from esdocimg.search.standing import Standing, standings
from esdocimg.stores.protocol import Scope, Store
from esdocimg.verification.pixels import ALIGNED_SHARE

LEAST_SIDE = 20
WELL_READ = 120
"""A fit of this weight shows that the picture was read well, so that asking in other ways would find nothing new."""
INSET = 4
"""A picture with so many times the area of a page has room for much else."""
EVERYWHERE = Scope()


def search(store: Store, picture: Rgb, *, top: int = 5, scope: Scope = EVERYWHERE, by: Signal | None = None) -> Finding:
    """The pages that a picture may show, best first. With `by`, one signal alone proposes them."""
    if min(picture.shape[:2]) < LEAST_SIDE:
        return Finding((), reason="the picture is too small")
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    first = first_view(grey)
    if len(first.detection.blobs) < LEAST_KEYPOINTS or is_blank(grey):
        return Finding((), reason="the picture is blank or only noise")
    inquiry = Inquiry(store, grey, top, scope)
    for number, questions in enumerate(rounds(grey, first, store.ngram, by), 1):
        inquiry.ask(questions)
        inquiry.compare()
        ranked, ambiguous = standings(list(inquiry.candidates.values()), first)
        found = bool(ranked) and ranked[0].verdict == "match"
        if found and _leaves_no_room(ranked[0]):
            break
        if number >= TURNING_ROUNDS and (found or ambiguous or _well_read(inquiry)):
            break

    unseen = [each.candidate.id for each in ranked[:top] if each.candidate.page is None]
    pages, key = {page.id: page for page in store.fetch(unseen)}, color_key(picture)
    hits = []
    for candidate, score, verdict, corners in ranked[:top]:
        if page := candidate.page or pages.get(candidate.id):
            color = round(tanimoto(key, page.color), 4)
            hits.append(Hit.of(page, score=score, verdict=verdict, corners=corners, color=color))
    return Finding(tuple(hits), ambiguous)


def _leaves_no_room(match: Standing) -> bool:
    """False where a better page may yet turn up: after a doubt, or if the page may be a logo or inset of another."""
    seen = match.candidate.comparison
    return bool(seen and seen.beyond_doubt and cv2.contourArea(np.array(seen.corners, np.float32)) < INSET)


def _well_read(inquiry: Inquiry) -> bool:
    return any(
        each.weight > WELL_READ and each.comparison and each.comparison.share > ALIGNED_SHARE
        for each in inquiry.leaders()
    )
