"""The final order and verdicts, which weigh the candidates against each other."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.registration.correspondences import transform
from esdocimg.search.cascade import View
from esdocimg.search.inquiry import LEAST_WEIGHT, MANY, SIBLING, Candidate
from esdocimg.search.records import Corners, Verdict
from esdocimg.verification.pixels import Comparison

LITTLE_PRINT = 5000
"""Agreeing places, of which a letter has about eight, that a logo or a heading can account for."""
WHOLE = 0.8
ON_PAGE = 0.6
OUTWEIGHED = 0.4
"""A page with less than this share of another match's weight is only a part of what the picture shows."""
CLEARLY_WORSE = 0.7
"""How much more suspicion than the best match has makes another match its sibling and not its twin."""


class Standing(NamedTuple):
    candidate: Candidate
    score: float
    verdict: Verdict
    corners: Corners | None


def standings(candidates: list[Candidate], view: View) -> tuple[list[Standing], bool]:
    """Every candidate, best first, and whether the picture shows only what several of them share."""
    compared = [(each, each.comparison) for each in candidates if each.comparison]
    partial = {each.id for each, seen in compared if not _accounts_for(seen, view)}
    matches = [(each, seen) for each, seen in compared if each.matches and each.id not in partial]
    firmest = max((each.weight for each, _ in matches), default=0)
    matches = [(each, seen) for each, seen in matches if each.weight >= OUTWEIGHED * firmest]
    matches = [(each, seen) for each, seen in matches if each.singled_out] or matches
    least = min((seen.suspicion for _, seen in matches), default=0)
    alike = [(each, seen) for each, seen in matches if seen.suspicion < least + CLEARLY_WORSE]
    confirmed = {each.id for each, seen in alike if _confirmed(each, seen, len(alike), compared)}

    best = max((each.weight for each in candidates), default=0)
    ranked = []
    for each in candidates:
        seen = each.comparison or Comparison()
        verdict: Verdict = "similar" if each.matches and each.id not in confirmed else seen.verdict
        if seen.corners:
            quality = each.weight / best * seen.share / (1 + 0.03 * seen.suspicion) * (0.3 if each.id in partial else 1)
            score = 0.75 + 0.25 * quality if verdict == "match" else 0.25 + 0.5 * quality
        elif each.weight >= LEAST_WEIGHT and not each.comparison:
            score = 0.2 + 0.05 * each.weight / best
        else:
            score = 0.2 * each.votes / (each.votes + 2)
        ranked.append(Standing(each, round(score, 4), verdict, seen.corners))
    return sorted(ranked, key=lambda standing: (-standing.score, standing.candidate.id)), len(alike) > 1


def _confirmed(
    candidate: Candidate, seen: Comparison, alike: int, compared: list[tuple[Candidate, Comparison]]
) -> bool:
    """A match must be beyond doubt where the library shows that such pages come in a series.

    Where many pages match, the picture may as well be of yet another, unless it shows the whole page sharply.
    """
    if not candidate.singled_out or (alike >= MANY and not (seen.coverage > WHOLE and seen.sharp)):
        return False
    return seen.beyond_doubt or not any(
        other.weight > SIBLING * candidate.weight and theirs.suspicion > seen.suspicion + CLEARLY_WORSE
        for other, theirs in compared
    )


def _accounts_for(comparison: Comparison, view: View) -> bool:
    """False where only a little print agrees, such as a logo, and the picture's other print falls off the page."""
    if comparison.agreeing > LITTLE_PRINT or comparison.coverage > WHOLE or not comparison.corners:
        return True
    frame = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32) * np.array(view.detection.frame, np.float32)
    places = transform(
        view.detection.blobs.xy, cv2.getPerspectiveTransform(frame, np.array(comparison.corners, np.float32))
    )
    return bool(
        np.average(((places > 0) & (places < 1)).all(axis=1), weights=np.exp(view.detection.repeatability)) > ON_PAGE
    )
