"""Search: ask in rounds, place the picture on the candidates, verify the best, and stop when the decision is sure."""

from __future__ import annotations

from typing import Any

import cv2

from esdocimg.arrays import Grey, Rgb
from esdocimg.features.blank import is_blank
from esdocimg.features.colors import color_key, tanimoto
from esdocimg.search.cascade import LEAST_SIDE, TURNING_ROUNDS, View, first_view, rounds
from esdocimg.search.decision import Decision, Judged, decide
from esdocimg.search.records import Hit, SearchResult, Signal
from esdocimg.search.relations import Relation, relation
from esdocimg.search.remainder import search_beside
from esdocimg.search.rewrapped import rewrapped
from esdocimg.search.shortlist import Shortlist
from esdocimg.search.verification import Verified, Verifier
from esdocimg.stores.protocol import Scope, Store
from esdocimg.timing import stage

SURE = 0.9
"""With this probability, no further round is asked."""
WELL_READ = 0.7
"""With this share of a similar page checked, the picture was read well, and only the turning rounds are finished."""
RUNNERS_UP, UNCLEAR = 120, 4
"""The most pages that are tried when all rounds were in vain, and the clarity at which half as many are. The page of a
clear picture would have led some ranking."""
UNVERIFIED = 0.05
"""The score of the best page that was not verified. The next ones get a half of it, a third, and so on."""
EVERYWHERE = Scope()
BLANK = SearchResult(None, reason="the picture is blank or only noise")


def search(
    store: Store, picture: Rgb, *, top: int = 5, scope: Scope = EVERYWHERE, by: Signal | None = None
) -> SearchResult:
    """The pages that a picture may show, best first. With `by`, one signal alone proposes them."""
    if min(picture.shape[:2]) < LEAST_SIDE:
        return SearchResult(None, reason="the picture is too small")
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    with stage("features"):
        first = first_view(grey)
    if first is None:
        return BLANK
    shortlist = Shortlist(store, grey, scope)
    decision = run_cascade(store, grey, first, shortlist, by)
    if not any(each.page.comparison.consistent for each in decision.pages) and is_blank(
        grey
    ):  # Faded print is as pale as show-through.
        return BLANK

    judged = {each.page.placement.id: each for each in decision.pages}
    scores = {name: UNVERIFIED / rank for rank, name in enumerate(shortlist.ranking(top), 1)}
    scores = {name: max(each.score, scores[name]) for name, each in judged.items()} | {
        name: score for name, score in scores.items() if name not in judged
    }
    passages = rewrapped(store, grey, shortlist.line_leads, decision, first.clarity)
    scores |= {name: each["score"] for name, each in passages.items()}
    key, hits = color_key(picture), []
    for page in store.fetch(sorted(scores, key=lambda name: -scores[name])[:top]):
        color = round(tanimoto(key, page.color), 4)
        seen = passages.get(page.id) or _seen(judged.get(page.id)) | {"score": round(scores[page.id], 4)}
        hits.append(Hit.of(page, color=color, **seen))
    return SearchResult(None, tuple(hits), decision.ambiguous)


def _seen(judged: Judged | None) -> dict[str, Any]:
    """A page that shares too little with the picture has no place to show, and nothing on it was checked."""
    if judged is None or not (judged.verdict != "unconfirmed" or judged.page.comparison.consistent):
        return {"verdict": "unconfirmed", "corners": None}
    comparison = judged.page.comparison
    return {"verdict": judged.verdict} | {
        name: getattr(comparison, name) for name in ("corners", "differences", "checked")
    }


def _is_enough(best: Judged, rounds_asked: int) -> bool:
    well_read = best.verdict == "match" or (
        best.page.comparison.near_duplicate and best.page.comparison.checked > WELL_READ
    )
    return best.score > SURE or (well_read and rounds_asked >= TURNING_ROUNDS)


def run_cascade(store: Store, picture: Grey, first: View, shortlist: Shortlist, by: Signal | None) -> Decision:
    verifier = Verifier(store, picture)
    relations: dict[tuple[str, str], Relation] = {}

    def related(page: Verified, leader: Verified) -> Relation:
        if (pair := (page.placement.id, leader.placement.id)) not in relations:
            relations[pair] = relation(page, leader)
        return relations[pair]

    def decided() -> Decision:
        with stage("verification"):
            verifier.run(shortlist.placements())
        return decide(list(verifier.verified.values()), first, related)

    for number, questions in enumerate(rounds(picture, first, store.ngram, by, verifier.registered), 1):
        with stage("candidates"):
            shortlist.ask(questions)
        decision = decided()
        if decision.pages and _is_enough(decision.pages[0], number):
            break
    else:
        with stage("candidates"):
            shortlist.place_runners_up(round(RUNNERS_UP / (1 + first.clarity / UNCLEAR)))
        decision = decided()
    if by in (None, "spots") and search_beside(picture, first, shortlist, verifier):
        return decide(list(verifier.verified.values()), first, related)
    return decision
