"""The pages that the store proposes for a picture, and where the picture's keypoints lie on each."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from esdocimg.arrays import Grey
from esdocimg.features.keypoints import Keypoints, unpack
from esdocimg.features.preview import decode_preview
from esdocimg.registration.correspondences import Anchors, Fit, Matcher, grow
from esdocimg.registration.sliding import slid_anchors
from esdocimg.search.cascade import Question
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
PATIENCE = 10
"""After a round that found nothing, so many pages are tried in vain: in a large library more lead by chance."""
SLID = 8
"""The pages that a strip is slid over."""
FAVOURITES = 2
"""The pages that stood out most in earlier rounds, on which every new view of the picture is tried."""
LEAST_GROUP, LEAST_WEIGHT = 2.2, 2.8
"""The inlier weight from which a group of matches is grown, and from which a page is placed. Chance reaches about 3."""
RIVAL = 0.7
"""Placing goes on down a ranking while pages have this share of the best weight."""


@dataclass(frozen=True)
class Placement:
    """Where the picture lies on a page."""

    id: str
    weight: float
    anchors: Anchors
    fit: Fit | None
    """None for a strip that was placed by sliding."""


@dataclass
class _Candidate:
    votes: float = 0.0
    """How far it stands out from the rankings' crowds, summed."""
    keypoints: Keypoints | None = None
    tried: list[Matcher] = field(default_factory=list)


class Candidates:
    def __init__(self, store: Store, picture: Grey, scope: Scope) -> None:
        self._store, self._picture, self._scope = store, picture, scope
        self._pages: dict[str, _Candidate] = defaultdict(_Candidate)
        self._placements: dict[str, Placement] = {}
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
            names += [hit.id for hit in self._store.rank(self._asked[0].asks[:1], count, self._scope)[0]]
        return list(dict.fromkeys(names))

    def ask(self, questions: list[Question], patient: bool, afresh: bool = False) -> None:
        """Rank pages for each question, and place the picture on the best. `afresh` is for another part of it."""
        asks = [ask for question in questions for ask in question.asks]
        depth = SUMMED if len(asks) > len(questions) else LISTED
        answers = iter(self._store.rank(asks, depth, self._scope) if asks else ())
        favourites = sorted(self._pages, key=lambda name: -self._pages[name].votes)[:FAVOURITES]
        favourites += [name for name in self._first_by_lines if name not in favourites]
        favourites, self._elsewhere = ([], set(self._placements)) if afresh else (favourites, self._elsewhere)
        self._asked += [question for question in questions if question.asks]
        for question in questions:
            scores: dict[str, float] = defaultdict(float)
            for _ in question.asks:
                for scored in next(answers):
                    scores[scored.id] += scored.score
            ranked = sorted(scores, key=scores.__getitem__, reverse=True)[:LISTED]
            best = max(scores.values(), default=0)
            crowd = scores[ranked[CROWD]] if len(ranked) > CROWD else CHANCE * best
            for name in ranked:
                self._pages[name].votes += min(scores[name] / crowd, CLEAR_LEAD) ** 3 + scores[name] / best
            if ranked and question.asks[0].field == "lines":
                self.line_leads[ranked[0]] = max(best / crowd, self.line_leads.get(ranked[0], 0))
            if question.slide:
                self._slide(ranked[:SLID])
                continue
            contenders = [name for name in ranked if scores[name] >= CONTENDER * min(best, CLEAR_LEAD * crowd)]
            self._place(list(dict.fromkeys(favourites + contenders)), question.matcher, PATIENCE if patient else BATCH)
            if ranked and question.asks[0].field == "lines" and len(self._first_by_lines) < 2:
                self._first_by_lines += ranked[:1]

    def _place(self, contenders: list[str], matcher: Matcher, patience: int) -> None:
        """Go down a ranking for as long as its pages fit about as well as any, as those of one form do."""
        for start in range(0, len(contenders), BATCH):
            batch = contenders[start : start + BATCH]
            for page in self._store.fetch([name for name in batch if self._pages[name].keypoints is None], ["spots"]):
                self._pages[page.id].keypoints = unpack(page.spots) if page.spots else None
            for name in batch:
                candidate = self._pages[name]
                if candidate.keypoints and matcher not in candidate.tried:
                    candidate.tried.append(matcher)
                    alike, group = matcher.propose(candidate.keypoints)
                    fit = grow(alike, group) if group.weight >= LEAST_GROUP else None
                    if fit and fit.weight >= max(self._weight(name), LEAST_WEIGHT):
                        self._placements[name] = Placement(name, fit.weight, fit.anchors(), fit)
            best = max(map(self._weight, self._placements.keys() - self._elsewhere), default=LEAST_WEIGHT)
            if start + BATCH >= patience and max(map(self._weight, batch)) < max(RIVAL * best, LEAST_WEIGHT):
                break

    def _slide(self, names: list[str]) -> None:
        for page in self._store.fetch(names, ["preview"]):
            if anchors := slid_anchors(decode_preview(page.preview), self._picture):
                self._placements[page.id] = Placement(
                    page.id, max(self._weight(page.id), 4 * LEAST_WEIGHT), anchors, None
                )

    def _weight(self, name: str) -> float:
        return self._placements[name].weight if name in self._placements else 0.0
