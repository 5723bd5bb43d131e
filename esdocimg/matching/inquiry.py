"""The candidates of one search, and what is known of each."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from esdocimg.arrays import Grey
from esdocimg.describing.preview import decode_preview
from esdocimg.describing.spots import Spots, unpack
from esdocimg.matching.geometry import Fit, Matcher, grow
from esdocimg.matching.pixels import Comparison, compare
from esdocimg.matching.rounds import Question
from esdocimg.matching.straighten import straightened_anchors
from esdocimg.stores.protocol import Scope, Store, StoredPage

LISTED = 40
"""The pages taken from each ranking."""
CONTENDER = 0.55
"""A page is placed only if it scores this share of its ranking's best."""
BATCH = 6
LEAST_GROUP, LEAST_WEIGHT = 2.2, 2.8
"""The weight from which a group of pairs is grown, and from which its page is compared. Chance reaches about 3."""
RIVAL = 0.7
"""A page with this share of the best weight may be the same page."""
SIBLING = 0.85
"""And with this share, another of the same series."""
MANY = 6
MOST_MISSES = 3
"""After so many pages that do not match, only siblings are still compared."""
WORTH_CARE = 0.12
"""Below this share of agreement, a better alignment does not save a page."""


@dataclass
class Candidate:
    id: str
    votes: float = 0.0
    """Its standing in the rankings, summed."""
    page: StoredPage | None = None
    spots: Spots | None = None
    tried: list[Matcher] = field(default_factory=list)
    fit: Fit | None = None
    weight: float = 0.0
    comparison: Comparison | None = None
    compared_weight: float = 0.0
    via: str = ""

    @property
    def matches(self) -> bool:
        return self.comparison is not None and self.comparison.verdict == "match"


class Inquiry:
    def __init__(self, store: Store, picture: Grey, top: int, scope: Scope) -> None:
        self._store, self._picture, self._top, self._scope = store, picture, top, scope
        self.candidates: dict[str, Candidate] = {}

    def leaders(self) -> list[Candidate]:
        """The pages that the picture could be placed on, the best fit first."""
        placed = (each for each in self.candidates.values() if each.weight >= LEAST_WEIGHT)
        return sorted(placed, key=lambda each: -each.weight)

    def ask(self, questions: list[Question]) -> None:
        """Rank pages for each question, and place the picture on the best of them."""
        asks = [ask for question in questions for ask in question.asks]
        answers = iter(self._store.rank(asks, max(self._top, LISTED), self._scope) if asks else ())
        favourite = sorted(self.candidates, key=lambda name: -self.candidates[name].votes)[:2]
        for question in questions:
            scores: dict[str, float] = Counter()
            for _ in question.asks:
                for scored in next(answers):
                    scores[scored.id] += scored.score
            ranked = sorted(scores, key=scores.__getitem__, reverse=True)
            for rank, name in enumerate(ranked, 1):
                self.candidates.setdefault(name, Candidate(name)).votes += scores[name] / scores[ranked[0]] / rank
            contenders = [name for name in ranked[:LISTED] if scores[name] >= CONTENDER * scores[ranked[0]]]
            contenders = [*favourite, *(name for name in contenders if name not in favourite)]
            self._place([self.candidates[name] for name in contenders], question)

    def _place(self, contenders: list[Candidate], question: Question) -> None:
        """Go down a ranking for as long as its pages fit about as well as any, as those of one form do."""
        matcher = question.matcher
        for start in range(0, len(contenders), BATCH):
            batch = [each for each in contenders[start : start + BATCH] if matcher not in each.tried]
            for page in self._store.fetch([each.id for each in batch if each.page is None], ["spots"]):
                self.candidates[page.id].page, self.candidates[page.id].spots = page, unpack(page.spots)
            for candidate in batch:
                candidate.tried.append(matcher)
                if candidate.spots:
                    alike, group = matcher.propose(candidate.spots)
                    fit = grow(alike, group) if group.weight >= LEAST_GROUP else None
                    if fit and fit.weight > candidate.weight:
                        candidate.fit, candidate.weight, candidate.via = fit, fit.weight, question.name
            best = max(each.weight for each in self.candidates.values())
            if all(each.weight < max(LEAST_WEIGHT, RIVAL * best) for each in contenders[start : start + BATCH]):
                break

    def compare(self) -> None:
        """Compare the leaders' pixels, up to the first that does not match after one that does beyond doubt."""
        leaders, found, misses = self.leaders()[: max(self._top, MANY)], False, 0
        for candidate in leaders:
            least = SIBLING if misses >= MOST_MISSES else RIVAL if found else RIVAL**2
            if not candidate.fit or candidate.weight < least * leaders[0].weight or misses >= MANY:
                break
            if not candidate.matches and candidate.weight > candidate.compared_weight / RIVAL:
                candidate.compared_weight = candidate.weight
                for page in self._store.fetch([candidate.id], ["preview"]):
                    careful = not found and misses < MOST_MISSES
                    candidate.comparison = self._compare(decode_preview(page.preview), candidate.fit, careful)
            if found and not candidate.matches:
                break
            found = found or bool(candidate.comparison and candidate.comparison.beyond_doubt)
            misses += not found

    def _compare(self, page: Grey, fit: Fit, careful: bool) -> Comparison:
        quick = compare(page, self._picture, fit.anchors(), careful=False)
        if not careful or quick.settled or quick.verdict == "match" or quick.share < WORTH_CARE:
            return quick
        thorough = compare(page, self._picture, straightened_anchors(self._picture, fit), careful=True)
        return thorough if thorough.share > quick.share - 0.01 else quick
