"""The candidates of one search, and what is known of each."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from esdocimg.arrays import Grey
from esdocimg.features.keypoints import Keypoints, unpack
from esdocimg.features.preview import decode_preview
from esdocimg.registration.correspondences import Fit, Matcher, grow
from esdocimg.registration.rectification import straightened_anchors
from esdocimg.registration.sliding import slid_anchors
from esdocimg.search.cascade import Question
from esdocimg.search.siblings import promises, singles_out
from esdocimg.stores.protocol import Scope, Store, StoredPage
from esdocimg.verification.pixels import CLOSE_SHARE, Comparison, compare

LISTED = 40
"""The pages taken from each ranking."""
SUMMED = 150
"""And from each part of a ranking that is asked in parts, so that a page gets all of its score."""
CONTENDER = 0.55
"""A page is placed only if it scores this share of its ranking's best."""
CROWD, CHANCE = 9, 0.5
"""The rank whose score is put down to chance; in a shorter ranking, that share of the best score."""
BATCH = 5
PATIENCE = 10
"""After a round that found nothing, so many pages are tried in vain: in a large library more lead by chance."""
SLID = 8
"""The pages that a strip is slid over, which takes as long as comparing each."""
FAVOURITES = 2
"""The pages that stood out most in earlier rounds, on which every new reading of the picture is tried."""
LEAST_GROUP, LEAST_WEIGHT = 2.2, 2.8
"""The weight from which a group of pairs is grown, and from which its page is compared. Chance reaches about 3."""
RIVAL = 0.7
"""A page with this share of the best weight may be the same page."""
SIBLING = 0.85
"""And with this share, another of the same series."""
SIBLINGS_ASKED = 2
MANY = 6
"""So many matching pages show that the picture holds only what a whole series shares."""
MOST_MISSES = 3
"""After so many pages that do not match, only two more siblings are compared."""
WORTH_CARE = 0.12
"""Below this share of agreement, a better alignment does not save a page."""
OTHER_PRINT = 60
"""Nor does it where a sheet lies flat and still leaves this much suspicion."""


@dataclass
class Candidate:
    id: str
    votes: float = 0.0
    """How far it stands out from the rankings' crowds, summed."""
    page: StoredPage | None = None
    spots: Keypoints | None = None
    tried: list[Matcher] = field(default_factory=list)
    fit: Fit | None = None
    weight: float = 0.0
    comparison: Comparison | None = None
    compared_weight: float = 0.0
    promise: float = 0.0
    """As siblings.promises gives it, where that was asked."""
    singled_out: bool = True
    """False where the picture does not show this page's own print at the places where its siblings differ."""

    @property
    def matches(self) -> bool:
        return self.comparison is not None and self.comparison.verdict == "match"


class Inquiry:
    def __init__(self, store: Store, picture: Grey, top: int, scope: Scope) -> None:
        self._store, self._picture, self._top, self._scope = store, picture, top, scope
        self.candidates: dict[str, Candidate] = {}
        self._first_by_lines: list[str] = []
        """The best page each way up. Lines outlast a tilt that spots do not, so these are favourites too."""

    def leaders(self) -> list[Candidate]:
        """The pages that the picture could be placed on, the best fit first."""
        placed = (each for each in self.candidates.values() if each.weight >= LEAST_WEIGHT)
        return sorted(placed, key=lambda each: -each.weight)

    def ask(self, questions: list[Question]) -> None:
        """Rank pages for each question, and place the picture on the best of them."""
        asks = [ask for question in questions for ask in question.asks]
        depth = SUMMED if len(asks) > len(questions) else LISTED
        laid = any(each.comparison and each.comparison.corners for each in self.candidates.values())
        patience = PATIENCE if self.candidates and not laid else BATCH
        answers = iter(self._store.rank(asks, max(self._top, depth), self._scope) if asks else ())
        favourites = sorted(self.candidates, key=lambda name: -self.candidates[name].votes)[:FAVOURITES]
        favourites += [name for name in self._first_by_lines if name not in favourites]
        for question in questions:
            scores: dict[str, float] = defaultdict(float)
            for _ in question.asks:
                for scored in next(answers):
                    scores[scored.id] += scored.score
            ranked = sorted(scores, key=scores.__getitem__, reverse=True)[: max(self._top, LISTED)]
            crowd = scores[ranked[CROWD]] if len(ranked) > CROWD else CHANCE * max(scores.values(), default=0)
            for name in ranked:
                self.candidates.setdefault(name, Candidate(name)).votes += (scores[name] / crowd) ** 3 / LISTED
            contenders = [name for name in ranked[:LISTED] if scores[name] >= CONTENDER * scores[ranked[0]]]
            contenders = [*favourites, *(name for name in contenders if name not in favourites)]
            self._place([self.candidates[name] for name in contenders], question.matcher, patience)
            if ranked and question.asks[0].field == "lines" and len(self._first_by_lines) < 2:
                self._first_by_lines += ranked[:1]
            if question.slide:
                self._slide(ranked[:SLID])

    def _place(self, contenders: list[Candidate], matcher: Matcher, patience: int) -> None:
        """Go down a ranking for as long as its pages fit about as well as any, as those of one form do."""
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
                        candidate.fit, candidate.weight = fit, fit.weight
            best = max(each.weight for each in self.candidates.values())
            fitting = any(each.weight >= max(LEAST_WEIGHT, RIVAL * best) for each in contenders[start : start + BATCH])
            if not fitting and start + BATCH >= patience:
                break

    def _slide(self, names: list[str]) -> None:
        """No spots back such a place up, so it counts only where nearly all the print agrees."""
        for page in self._store.fetch(names, ["preview"]):
            candidate, preview = self.candidates[page.id], decode_preview(page.preview)
            if candidate.matches or (anchors := slid_anchors(preview, self._picture)) is None:
                continue
            seen = compare(preview, self._picture, anchors, careful=False)
            if seen.corners and seen.share > CLOSE_SHARE:
                candidate.comparison = seen
                candidate.weight = candidate.compared_weight = max(candidate.weight, LEAST_WEIGHT)

    def compare(self) -> None:
        """Compare the leaders' pixels, up to the first that does not match after one that does beyond doubt."""
        leaders, found, misses = self.leaders(), False, 0
        queue = leaders[::-1]
        for _ in range(min(len(leaders), max(self._top, MANY))):
            candidate = queue.pop()
            least = SIBLING if misses >= MOST_MISSES else RIVAL if found else RIVAL**2
            if not candidate.fit or candidate.weight < least * leaders[0].weight or misses >= MOST_MISSES + 2:
                break
            if not candidate.matches and candidate.weight > candidate.compared_weight / RIVAL:
                candidate.compared_weight = candidate.weight
                for page in self._store.fetch([candidate.id], ["preview"]):
                    careful = not found and misses < MOST_MISSES
                    candidate.comparison = self._compare(decode_preview(page.preview), candidate.fit, careful)
                    candidate.singled_out = not candidate.matches or self._singled_out(candidate, leaders)
            if found and not candidate.matches:
                break
            found = found or bool(candidate.singled_out and candidate.comparison and candidate.comparison.beyond_doubt)
            misses += not found
            if not found and misses == 1:
                self._rate_siblings(candidate, queue)
                queue.sort(key=lambda each: (each.promise, each.weight))

    def _rate_siblings(self, candidate: Candidate, others: list[Candidate]) -> None:
        """In a series the spots hardly differ, so the pixels must say which page to try next."""
        seen = candidate.comparison
        if not (candidate.fit and seen and seen.overlay) or seen.doubts is None:
            return
        fits = {e.id: e.fit for e in others if e.fit and not e.promise and e.weight > SIBLING * candidate.weight}
        if len(fits) < 2:
            return
        pages = self._store.fetch(list(fits), ["preview"])
        siblings = ((decode_preview(page.preview), fits[page.id]) for page in pages)
        for page, rating in zip(pages, promises(seen.overlay, seen.doubts, candidate.fit, siblings), strict=True):
            self.candidates[page.id].promise = rating

    def _singled_out(self, candidate: Candidate, leaders: list[Candidate]) -> bool:
        seen, spots, stored = candidate.comparison, candidate.spots, candidate.page
        if not (seen and seen.overlay and spots and stored):
            return True
        siblings = {
            each.id: each.spots
            for each in leaders
            if each.weight > SIBLING * candidate.weight and each.spots and each.page and each.page.spots != stored.spots
        }
        return all(
            singles_out(seen.overlay, spots, decode_preview(page.preview), siblings[page.id])
            for page in self._store.fetch(list(siblings)[:SIBLINGS_ASKED], ["preview"])
        )

    def _compare(self, page: Grey, fit: Fit, careful: bool) -> Comparison:
        """Take the sheet as flat, then as bent, then as folded, for as long as that may save the page."""
        if flat := fit.on_plane():
            plain = compare(page, self._picture, flat.anchors(), careful=False)
            if not careful or plain.verdict == "match" or plain.suspicion > OTHER_PRINT:
                return plain
        quick = compare(page, self._picture, fit.anchors(), careful=False)
        if not careful or quick.settled or quick.share < WORTH_CARE:
            return quick
        thorough = compare(page, self._picture, straightened_anchors(self._picture, fit), careful=True)
        return thorough if thorough.share > quick.share - 0.01 else quick
