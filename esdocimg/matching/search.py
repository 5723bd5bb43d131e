"""Search: ask in rounds, place the picture on the candidates, compare the best, and stop at a confirmed page."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

import cv2
import numpy as np

from esdocimg.arrays import Grey, Rgb
from esdocimg.describing.colors import color_key, tanimoto
from esdocimg.describing.preview import decode_preview
from esdocimg.describing.spots import Spots, unpack
from esdocimg.matching.geometry import Fit, Matcher, grow
from esdocimg.matching.pixels import Comparison, compare, corners_of
from esdocimg.matching.records import Finding, Hit, Signal, Verdict
from esdocimg.matching.rounds import Question, Views, rounds
from esdocimg.stores.protocol import Scope, Store, StoredPage

LEAST_SIDE = 16
LEAST_SPOTS = 6
LISTED = 40
CONTENDER = 0.55
MOST_PLACED = 30
MOST_STRANGERS = 8
LEAST_WEIGHT = 3.5
RIVAL = 0.8
MOST_COMPARED = 4
MANY = 4
WHOLE = 0.7


@dataclass
class Candidate:
    id: str
    votes: float = 0.0
    page: StoredPage | None = None
    spots: Spots | None = None
    fit: Fit | None = None
    compared_at: float = 0.0
    comparison: Comparison | None = None
    via: str = ""

    @property
    def weight(self) -> float:
        return self.fit.weight if self.fit else 0.0

    @property
    def verdict(self) -> Verdict:
        return self.comparison.verdict if self.comparison else "unconfirmed"


class Inquiry:
    def __init__(self, store: Store, picture: Grey, top: int, scope: Scope) -> None:
        self.store, self.picture, self.top, self.scope = store, picture, top, scope
        self.candidates: dict[str, Candidate] = {}
        self._tried: set[tuple[str, Matcher]] = set()

    def ask(self, questions: list[Question]) -> None:
        asks = [ask for question in questions for ask in question.asks]
        answers = iter(self.store.rank(asks, max(self.top, LISTED), self.scope) if asks else ())
        for question in questions:
            scores: dict[str, float] = {}
            for _ in question.asks:
                for scored in next(answers):
                    scores[scored.id] = scores.get(scored.id, 0) + scored.score
            ranked = sorted(scores, key=scores.__getitem__, reverse=True)
            for rank, name in enumerate(ranked):
                self.candidates.setdefault(name, Candidate(name)).votes += scores[name] / scores[ranked[0]] / (rank + 1)
            contenders = [name for name in ranked[:MOST_PLACED] if scores[name] >= CONTENDER * scores[ranked[0]]]
            self._place([self.candidates[name] for name in contenders], question)

    def _place(self, contenders: list[Candidate], question: Question) -> None:
        strangers = 0
        for start in range(0, len(contenders), MOST_STRANGERS):
            batch = contenders[start : start + MOST_STRANGERS]
            for page in self.store.fetch([each.id for each in batch if not each.spots], ["spots"]):
                self.candidates[page.id].page, self.candidates[page.id].spots = page, unpack(page.spots)
            for candidate in batch:
                for matcher in question.matchers:
                    if candidate.spots and (candidate.id, matcher) not in self._tried:
                        self._tried.add((candidate.id, matcher))
                        fit = grow(*matcher.propose(candidate.spots))
                        if fit and fit.weight > candidate.weight:
                            candidate.fit, candidate.via = fit, question.name
            best = max(each.weight for each in self.candidates.values())
            if all(each.weight < max(LEAST_WEIGHT, RIVAL * best) for each in batch[-MOST_STRANGERS // 2 :]):
                break

    def compare(self) -> None:
        placed = sorted(self.candidates.values(), key=lambda each: -each.weight)[:MOST_COMPARED]
        for rank, candidate in enumerate(placed):
            if not candidate.fit or candidate.weight < max(LEAST_WEIGHT, (RIVAL if self.matches() else 0.5) * placed[0].weight):
                break
            if candidate.weight > 1.3 * candidate.compared_at:
                candidate.compared_at = candidate.weight
                for page in self.store.fetch([candidate.id], ["preview"]):
                    candidate.comparison = compare(decode_preview(page.preview), self.picture, candidate.fit, rank == 0)

    def matches(self) -> list[Candidate]:
        return [each for each in self.candidates.values() if each.verdict == "match"]

    def scores(self) -> dict[str, float]:
        best = max((each.weight for each in self.candidates.values()), default=0)
        scores = {}
        for each in self.candidates.values():
            if each.comparison and each.verdict != "unconfirmed":
                quality = each.weight / best * each.comparison.share / (1 + 0.02 * each.comparison.evidence)
                scores[each.id] = (0.75 if each.verdict == "match" else 0.5) + 0.25 * quality
            elif each.weight >= LEAST_WEIGHT:
                scores[each.id] = 0.25 + 0.25 * each.weight / (each.weight + 50)
            else:
                scores[each.id] = 0.25 * each.votes / (each.votes + 2)
        return scores


def search(store: Store, picture: Rgb, *, top: int = 5, scope: Scope = Scope(), by: Signal | None = None, debug=None) -> Finding:
    """The pages that a picture may show, best first. `by` lets one signal alone propose them."""
    if min(picture.shape[:2]) < LEAST_SIDE:
        return Finding((), reason="the picture is too small")
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    views = Views(grey)
    if len(views.first.blobs) < LEAST_SPOTS:
        return Finding((), reason="the picture is blank")
    inquiry = Inquiry(store, grey, top, scope)
    for number, questions in enumerate(rounds(views, store.ngram, by)):
        inquiry.ask(questions)
        inquiry.compare()
        if inquiry.matches():
            break
    if debug is not None:
        debug.update(inquiry=inquiry, rounds=number)
    scores = inquiry.scores()
    best = [inquiry.candidates[name] for name in sorted(scores, key=lambda name: (-scores[name], name))[:top]]
    pages = {page.id: page for page in store.fetch([each.id for each in best if not each.page])}
    key = color_key(picture)
    hits = []
    for each in best:
        if page := each.page or pages.get(each.id):
            corners = each.comparison.corners if each.comparison else None
            color = round(tanimoto(key, page.color), 4)
            hits.append(Hit(page.path, page.page, round(scores[each.id], 4), each.verdict, corners, color, page.id, page.source, page.tags))
    return Finding(tuple(hits), ambiguous=len(inquiry.matches()) > 1)
