"""The pages that the store proposes for a picture, and where the picture's keypoints lie on each."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from esdocimg.arrays import Array
from esdocimg.features.keypoints import Keypoints, unpack
from esdocimg.features.preview import decode_preview
from esdocimg.registration.correspondences import SETTLED, Anchors, Fit, Guide, Matcher, grow, homography, transform
from esdocimg.registration.sliding import slid_anchors
from esdocimg.search.cascade import Question
from esdocimg.search.picture import QueryPicture
from esdocimg.search.retrieval import retrieve
from esdocimg.stores.protocol import Scope, Store

LISTED = 40
"""The pages taken from each ranking."""
SUMMED = 150
"""And from each part of a ranking that is asked in parts, so that a page gets all of its score."""
CONTENDER, CLEAR_LEAD = 0.55, 3.0
"""A page is placed if it has this share of the best score. A lead over the crowd counts up to this factor only, or a
picture that equals a stored scan would hide that scan's own PDF."""
CROWD, CHANCE = 9, 0.1
"""The rank whose score is put down to chance; in a shorter ranking, that share of the best score."""
BATCH = 5
"""The pages whose keypoints are fetched together."""
SLID = 8
"""The pages that a strip is slid over."""
FAVOURITES = 2
"""The pages that stood out most in earlier rounds, on which every new view of the picture is tried."""
LEAST_GROUP, LEAST_WEIGHT = 2.2, 2.8
"""The inlier weight from which a group of matches is grown, and from which a page is placed. Chance reaches about 3."""
LEAST_SHARE = 0.025
"""A true fit also has this share of the inliers that its overlap should give, as in Brown and Lowe's verification."""
LEAST_GUIDE, ALONE = 40, 0.6
"""A fit guides others from this weight, if it takes in this share of the print: no second sheet lies beside it."""
RIVAL, PATIENCE = 0.7, 3
"""Placing goes on down a ranking until so many pages in a row lack this share of the best weight."""


@dataclass(frozen=True)
class Placement:
    """Where the picture lies on a page."""

    id: str
    weight: float
    anchors: Anchors
    fit: Fit | None
    """None for a strip that was placed by sliding."""
    expected: float = 0
    """How many of the picture's keypoints the page should have too, of those that lie on it."""

    @property
    def to_page(self) -> Array:
        """The homography from fractions of the picture to fractions of the page."""
        return homography(*self.anchors[::-1])

    @property
    def by_chance(self) -> bool:
        """Whether it has no more inliers than a word or two give, which any pages may share."""
        return self.weight < LEAST_WEIGHT + LEAST_SHARE * self.expected


@dataclass
class _Listed:
    votes: float = 0.0
    """How far it stands out from the rankings' crowds, summed."""
    voters: dict[Matcher, Question] = field(default_factory=dict)
    """The readings of the picture whose rankings list it."""
    keypoints: Keypoints | None = None
    tried: list[Matcher] = field(default_factory=list)


class Shortlist:
    def __init__(self, store: Store, picture: QueryPicture, scope: Scope) -> None:
        self._store, self._picture, self._scope = store, picture, scope
        self._pages: dict[str, _Listed] = defaultdict(_Listed)
        self._placements: dict[str, Placement] = {}
        self._guides: dict[Matcher, Guide] = {}
        self._elsewhere: set[str] = set()
        self._asked: list[Question] = []
        self._first_by_lines: list[str] = []
        """The best page each way up. Lines outlast a tilt that keypoints do not, so these are favourites too."""
        self.line_leads: dict[str, float] = {}
        """How many times the crowd's score the best pages had in a ranking by symbol strings."""

    def placements(self) -> list[Placement]:
        """The best fit first."""
        return sorted(self._placements.values(), key=lambda each: (-each.weight, each.id))

    def ranking(self, count: int) -> list[str]:
        """At least so many pages if the store lists them: those that were placed, then the rest by their votes."""
        voted = sorted(self._pages, key=lambda name: (-self._pages[name].votes, name))
        names = [*(each.id for each in self.placements()), *voted]
        if count > max(len(voted), LISTED) and self._asked:
            names += retrieve(self._store, [self._asked[0].asks[:1]], count, self._scope)[0]
        return list(dict.fromkeys(names))

    def ask(self, questions: list[Question], afresh: bool = False) -> None:
        """Rank pages for each question, and place the picture on the best. `afresh` is for another part of it."""
        asks = [question.asks for question in questions]
        rankings = retrieve(self._store, asks, SUMMED if sum(map(len, asks)) > len(asks) else LISTED, self._scope)
        favourites = sorted(self._pages, key=lambda name: -self._pages[name].votes)[:FAVOURITES]
        favourites += [name for name in self._first_by_lines if name not in favourites]
        favourites, self._elsewhere = ([], set(self._placements)) if afresh else (favourites, self._elsewhere)
        self._asked += [question for question in questions if question.asks]
        for question, scores in zip(questions, rankings, strict=True):
            ranked = list(scores)[:LISTED]
            best = max(scores.values(), default=0)
            crowd = scores[ranked[CROWD]] if len(ranked) > CROWD else CHANCE * best
            for name in ranked:
                self._pages[name].votes += min(scores[name] / crowd, CLEAR_LEAD) ** 3 + scores[name] / best
                self._pages[name].voters[question.matcher] = question
            if ranked and question.asks[0].field == "lines":
                self.line_leads[ranked[0]] = max(best / crowd, self.line_leads.get(ranked[0], 0))
            if question.slide:
                self._slide(ranked[:SLID])
                continue
            contenders = [name for name in ranked if scores[name] >= CONTENDER * min(best, CLEAR_LEAD * crowd)]
            self._place(favourites, contenders, question)
            if ranked and question.asks[0].field == "lines" and len(self._first_by_lines) < 2:
                self._first_by_lines += ranked[:1]

    def place_runners_up(self, count: int) -> None:
        """Rank fusion: try the pages with most votes, of those that were too far down in every single ranking."""
        left = [
            (name, question)
            for name, each in sorted(self._pages.items(), key=lambda item: -item[1].votes)
            for matcher, question in each.voters.items()
            if matcher not in each.tried
        ][:count]
        self._read(list(dict(left)))
        for name, question in left:
            self._try(name, question)

    def _place(self, always: list[str], ranked: list[str], question: Question) -> None:
        """Go down a ranking for as long as its pages fit about as well as any, as those of one form do."""
        in_vain, contenders = 0, list(dict.fromkeys(always + ranked))
        for at, name in enumerate(contenders):
            if self._pages[name].keypoints is None:
                self._read(contenders[at : at + BATCH])
            self._try(name, question)
            best = max(map(self._weight, self._placements.keys() - self._elsewhere), default=0)
            own = self._placements.get(name)
            in_vain = 0 if own and not own.by_chance and own.weight >= RIVAL * best else in_vain + (name not in always)
            if in_vain >= PATIENCE:
                break

    def _read(self, names: list[str]) -> None:
        for page in self._store.fetch([name for name in names if self._pages[name].keypoints is None], ["spots"]):
            self._pages[page.id].keypoints = unpack(page.spots) if page.spots else None

    def _try(self, name: str, question: Question) -> None:
        candidate = self._pages[name]
        if candidate.keypoints and question.matcher not in candidate.tried:
            candidate.tried.append(question.matcher)
            fit = self._fit(question, candidate.keypoints)
            if fit and fit.weight >= max(self._weight(name), LEAST_WEIGHT):
                expected = _expected(fit, question.repeatability)
                self._placements[name] = Placement(name, fit.weight, fit.anchors(), fit, expected)

    def _fit(self, question: Question, page: Keypoints) -> Fit | None:
        """Pages of one form lie alike, so the best fit so far guides the next. Only a better one is grown further."""
        matcher = question.matcher
        alike, guide = matcher.pairs(page), self._guides.get(matcher)
        guided = guide.inliers(alike) if guide else None
        if guide and guided and RIVAL * guide.weight < guided.weight <= SETTLED * guide.weight:
            matcher.expect_form(page)
            return guided
        group = matcher.group(alike)
        fit = grow(alike, group) if group.weight >= LEAST_GROUP else None
        better = fit and fit.weight > (guide.weight if guide else LEAST_GUIDE)
        if fit and better and _expected(fit, question.repeatability) > ALONE * np.exp(question.repeatability).sum():
            self._guides[matcher] = Guide(fit)
        return fit

    def _slide(self, names: list[str]) -> None:
        for page in self._store.fetch(names, ["preview"]):
            if anchors := slid_anchors(decode_preview(page.preview), self._picture.full):
                self._placements[page.id] = Placement(
                    page.id, max(self._weight(page.id), 4 * LEAST_WEIGHT), anchors, None
                )

    def _weight(self, name: str) -> float:
        return self._placements[name].weight if name in self._placements else 0.0


def _expected(fit: Fit, repeatability: Array) -> float:
    """How many of the picture's keypoints the page should have too, of those that the fit lays on it."""
    places = transform(fit.picture.xy, homography(fit.picture_xy, fit.page_xy)) / fit.page.frame
    return float(np.exp(repeatability[((places > 0) & (places < 1)).all(axis=1)]).sum())
