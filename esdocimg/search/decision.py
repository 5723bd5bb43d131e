"""Which page is it? A conditional logit model over the verified pages and "none of these".

Each page gets log odds that are a weighted sum of its features; `python -m training.decision` fits the weights. Pages
that show the same print count as one hypothesis, and compete with those in the same part of the picture:

    P(h) = exp(s_h) / (1 + sum of exp(s_k) over the hypotheses k in its place)
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from esdocimg import weights
from esdocimg.comparison.cells import GLYPH
from esdocimg.comparison.result import LINE
from esdocimg.search.cascade import View
from esdocimg.search.records import Verdict
from esdocimg.search.relations import Relation
from esdocimg.search.shortlist import Placement
from esdocimg.search.surroundings import print_beyond, seamless
from esdocimg.search.verification import Verified

THRESHOLD = 0.6
"""The probability from which a page is a match."""
SHARED_BY = 5
"""What more different pages than this share is a letterhead or a form, and the picture may well be of yet another."""
LOGO = 100 * 8 * LINE
"""The inliers' weight times the amount of print, of a large logo."""
OUTWEIGHED = 20
"""A page is ruled out if another has so many times its odds."""


class Features(NamedTuple):
    """What speaks for and against a page. None depends on whether the picture's print can be read."""

    bias: float
    disagreeing: float
    """The share of the page's print that does not agree, by its glyphs or else by its words."""
    inliers: float
    """The logarithm of their weight."""
    changed: float
    """The logarithm of how much has changed, where that is sure enough for a box."""
    more_changed: float
    more_added: float
    """The logarithms of how much more was changed, and added, than on the best page in its place."""
    worse: float
    """The logarithm of how many times the least residual in its place this page has."""
    enclosed: float
    """How much more of the picture's print another page takes in that fits too, as one of which this is an inset."""
    slight: float
    """Print around the page on the same sheet, where the page has so little of its own that it may be a logo."""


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
    undisputed: Placement | None = None
    """The page that was taken on its inliers alone, where the print was not to be compared."""


def log_odds(features: Features) -> float:
    return float(np.dot(weights.fitted("decision.json", features._fields), features))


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
    return Decision([page for page, _ in judged], bool(judged) and _is_ambiguous(*judged[0], relation), hypotheses)


def _features(page: Verified, verified: Sequence[Verified], view: View) -> Features:
    found, to_page = page.comparison, page.comparison.pair.to_page
    beside = [other.comparison for other in verified if _overlap(page, other)]
    elsewhere = [
        each.comparison.pair.to_page for each in verified if each.comparison.consistent and not _overlap(page, each)
    ]
    beyond = print_beyond(view, to_page, *elsewhere)
    around = [
        print_beyond(view, each.pair.to_page, *elsewhere)
        for each in beside
        if each.near_duplicate and each is not found
    ]
    return Features(
        bias=1,
        disagreeing=1 - (found.agreement + max(found.likeness, found.agreement)) / 2,
        inliers=np.log(min(page.placement.weight, 100)),
        changed=np.log1p(found.changed) * found.shows("changed"),
        more_changed=np.log1p((found.changed - min(other.changed for other in beside)) / GLYPH),
        more_added=np.log1p((found.added - min(other.added for other in beside)) / LINE),
        worse=min(np.log((found.residual + 0.01) / (min(other.residual for other in beside) + 0.01)), 1),
        enclosed=beyond - min([beyond, *around]),
        slight=beyond * seamless(view, to_page) / (1 + (page.placement.weight * found.agreeing / LOGO) ** 2),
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
                and (kind := relation(page, leader)) in ("copy", "shared")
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


def _is_ambiguous(first: Judged, hypothesis: Hypothesis, relation: Callable[[Verified, Verified], Relation]) -> bool:
    """Whether the picture fits other pages as well, which differ from the first beyond it or where it is unclear."""
    rivals = [each for each in hypothesis.competitors if each is not hypothesis and each.pages[0].comparison.consistent]
    if not first.page.comparison.consistent:
        return False
    if hypothesis.different > 1 or (rivals and first.verdict != "match"):
        return True
    return any(
        OUTWEIGHED * each.odds > hypothesis.odds and relation(first.page, each.pages[0]) == "obscured"
        for each in rivals
    )
