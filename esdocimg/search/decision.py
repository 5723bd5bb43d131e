"""Which page is it? A conditional logit model over the verified pages and "none of these".

Each page gets log odds that are a weighted sum of its features; `python -m training.decision` fits the weights. Pages
that show the same print count as one hypothesis, and compete with those in the same part of the picture:

    P(h) = exp(s_h) / (1 + sum of exp(s_k) over the hypotheses k in its place)
"""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from esdocimg import weights
from esdocimg.arrays import Array
from esdocimg.comparison.comparing import GLYPH
from esdocimg.comparison.result import LINE
from esdocimg.search.cascade import View
from esdocimg.search.records import Verdict
from esdocimg.search.relations import Relation
from esdocimg.search.surroundings import print_beyond, seamless
from esdocimg.search.verification import Verified

THRESHOLD = 0.6
"""The probability from which a page is a match."""
SHARED_BY = 5
"""What more different pages than this share is a letterhead or a form, and the picture may well be of yet another."""


class Features(NamedTuple):
    bias: float
    disagreeing: float
    unchecked: float
    inliers: float
    changed: float
    suspect: float
    """The logarithms of how much has changed: where that is sure enough for a box, and where it is not."""
    more_changed: float
    """The logarithm of how much more has changed than on the best page in its place, which has the same folds."""
    added: float
    worse: float
    """The logarithm of how many times the least residual in its place this page has."""
    beyond: float
    """Print around the page on the same sheet, which makes the page a logo or an inset of another."""
    slight: float
    """The same, where the page itself has little print."""


@dataclass
class Hypothesis:
    """The pages that have the same print within the picture, the likeliest first."""

    pages: list[Verified]
    features: list[Features]
    different: int = 1
    """How many of them differ beyond the picture."""
    competitors: list[Hypothesis] = field(default_factory=list, repr=False)
    """Those in the same part of the picture, itself among them."""

    @property
    def odds(self) -> float:
        return float(np.exp(max(map(log_odds, self.features))))


class Judged(NamedTuple):
    page: Verified
    score: float
    verdict: Verdict


class Decision(NamedTuple):
    pages: list[Judged]
    """Best first."""
    ambiguous: bool
    hypotheses: list[Hypothesis]


@cache
def _weights() -> Array:
    fitted = json.loads(weights.read("decision.json"))
    return np.array([fitted[name] for name in Features._fields])


def log_odds(features: Features) -> float:
    return float(_weights() @ features)


def decide(verified: Sequence[Verified], view: View, relation: Callable[[Verified, Verified], Relation]) -> Decision:
    described = [(page, _features(page, verified, view)) for page in verified]
    hypotheses = _grouped(sorted(described, key=lambda each: -log_odds(each[1])), relation)
    judged = []
    for each in hypotheses:
        each.competitors = [other for other in hypotheses if _overlap(each.pages[0], other.pages[0])]
        against = 1 + sum(other.odds for other in each.competitors if other is not each)
        for page, features in zip(each.pages, each.features, strict=True):
            odds = float(np.exp(log_odds(features)))
            judged.append((_judged(page, odds / (odds + against) * min(SHARED_BY / each.different, 1) ** 3), each))
    judged.sort(key=lambda pair: -pair[0].score)
    return Decision([page for page, _ in judged], bool(judged) and _is_ambiguous(*judged[0]), hypotheses)


def _features(page: Verified, verified: Sequence[Verified], view: View) -> Features:
    comparison, to_page, weight = page.comparison, page.comparison.pair.to_page, page.placement.weight
    beside = [other.comparison for other in verified if _overlap(page, other)]
    least = min(other.residual for other in beside)
    others = [
        other.comparison.pair.to_page for other in verified if other.comparison.consistent and not _overlap(page, other)
    ]
    beyond = print_beyond(view, to_page, *others) * seamless(view, to_page)
    return Features(
        bias=1,
        disagreeing=1 - comparison.agreement,
        unchecked=1 - comparison.checked,
        inliers=np.log(min(weight, 100)),
        changed=np.log1p(comparison.changed) * comparison.shows("changed"),
        suspect=np.log1p(comparison.changed / GLYPH) * (not comparison.shows("changed")) * comparison.checked,
        more_changed=np.log1p((comparison.changed - min(other.changed for other in beside)) / GLYPH),
        added=comparison.added / (comparison.added + comparison.agreeing + 1),
        worse=min(np.log((comparison.residual + 0.01) / (least + 0.01)), 1),
        beyond=beyond,
        slight=beyond / (1 + comparison.agreeing / 300),
    )


def _grouped(
    described: list[tuple[Verified, Features]], relation: Callable[[Verified, Verified], Relation]
) -> list[Hypothesis]:
    hypotheses: list[Hypothesis] = []
    for page, features in described:
        for each in hypotheses:
            leader = each.pages[0]
            if (
                page.comparison.consistent
                and leader.comparison.consistent
                and _overlap(page, leader)
                and (kind := relation(page, leader)) != "rival"
            ):
                each.different += kind == "shared" and all(page.preview != other.preview for other in each.pages)
                each.pages.append(page)
                each.features.append(features._replace(worse=each.features[0].worse))  # A copy may be a poorer scan.
                break
        else:
            hypotheses.append(Hypothesis([page], [features]))
    return hypotheses


def _overlap(first: Verified, second: Verified) -> bool:
    return first is second or first.holds(second.placement) or second.holds(first.placement)


def _judged(page: Verified, probability: float) -> Judged:
    """The score is the probability, or for an unlikely page half the share of its print that agrees."""
    comparison = page.comparison
    likeness = (
        comparison.agreeing / (comparison.printed + comparison.changed + LINE) * (1 - comparison.residual / 4) / 2
    )
    if comparison.shows("changed"):
        return Judged(
            page, max(min(probability, 0.5), likeness), "similar" if page.comparison.near_duplicate else "unconfirmed"
        )
    probability = probability if page.comparison.consistent else min(probability, 0.5)
    return Judged(page, max(probability, likeness), "match" if probability > THRESHOLD else "unconfirmed")


def _is_ambiguous(first: Judged, hypothesis: Hypothesis) -> bool:
    contested = (
        first.verdict != "match" and sum(other.pages[0].comparison.consistent for other in hypothesis.competitors) > 1
    )
    return first.page.comparison.consistent and (hypothesis.different > 1 or contested)
