"""The final order and verdicts, which weigh the candidates against each other."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from esdocimg.matching.geometry import transform
from esdocimg.matching.inquiry import LEAST_WEIGHT, MOST_COMPARED, RIVAL, Candidate
from esdocimg.matching.pixels import Comparison
from esdocimg.matching.records import Corners, Verdict
from esdocimg.matching.rounds import View

LITTLE_PRINT = 5000
"""Agreeing places, of which a letter has about eight, that a logo or a heading can account for."""
WHOLE = 0.8
ON_PAGE = 0.6
CLEARLY_WORSE = 1.5
"""How much more suspicion than the best match has makes another match its sibling and not its twin."""
SIBLING_SUSPICION = 1.5
"""The most suspicion that a match may carry when the library shows that such pages come in variants."""
_BANDS = {"match": 0.75, "similar": 0.5, "unconfirmed": 0.25}


class Standing(NamedTuple):
    candidate: Candidate
    score: float
    verdict: Verdict
    corners: Corners | None


def standings(candidates: list[Candidate], view: View) -> tuple[list[Standing], bool]:
    """Every candidate, best first, and whether the picture shows only what several of them share."""
    compared = [(each, each.comparison) for each in candidates if each.comparison]
    verdicts = {each.id: comparison.verdict for each, comparison in compared}
    matches = [(each, seen) for each, seen in compared if each.matches and _accounts_for(seen, view)]
    least = min((seen.suspicion for _, seen in matches), default=0)
    alike = [each for each, seen in matches if seen.suspicion < least + CLEARLY_WORSE]
    confirmed = {each.id for each in alike} if len(alike) < MOST_COMPARED or _copies(alike) else set()
    verdicts |= {each.id: "similar" for each, _ in compared if each.matches and each.id not in confirmed}

    best = max((each.weight for each in candidates), default=0)
    ranked = []
    for each in candidates:
        verdict = verdicts.get(each.id, "unconfirmed")
        if each.comparison and each.comparison.corners:
            quality = each.weight / best * each.comparison.share / (1 + 0.02 * each.comparison.suspicion)
            score = _BANDS[verdict] + 0.25 * quality
        elif each.weight >= LEAST_WEIGHT and not each.comparison:
            score = 0.2 + 0.05 * each.weight / best
        else:
            score = 0.2 * each.votes / (each.votes + 2)
        ranked.append(Standing(each, round(score, 4), verdict, each.comparison.corners if each.comparison else None))
    return sorted(ranked, key=lambda standing: (-standing.score, standing.candidate.id)), len(alike) > 1


def _copies(candidates: list[Candidate]) -> bool:
    """Whether these are one page stored several times. Otherwise the picture may as well be from yet another."""
    return len({each.page.spots for each in candidates if each.page}) == 1


def _accounts_for(comparison: Comparison, view: View) -> bool:
    """False where only a little print agrees, such as a logo, and the picture's other print falls off the page."""
    if comparison.agreeing > LITTLE_PRINT or comparison.coverage > WHOLE or not comparison.corners:
        return True
    frame = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32) * np.array(view.survey.frame, np.float32)
    places = transform(view.survey.blobs.xy, cv2.getPerspectiveTransform(frame, np.array(comparison.corners, np.float32)))
    return bool(np.average(((places > 0) & (places < 1)).all(axis=1), weights=np.exp(view.survey.worth)) > ON_PAGE)
