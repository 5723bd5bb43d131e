"""Search: ask in rounds, place the picture on the candidates, verify the best, and stop when the decision is sure."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from esdocimg.arrays import Rgb
from esdocimg.comparison.records import ADVICE, OTHER_DOCUMENT
from esdocimg.comparison.wording import worded
from esdocimg.features.blank import LEAST_SIDE, is_blank
from esdocimg.features.colors import color_key, tanimoto
from esdocimg.registration.outlines import corners_of
from esdocimg.search.cascade import TURNING_ROUNDS, View, first_view, rounds
from esdocimg.search.decision import Decision, Judged, decide
from esdocimg.search.picture import QueryPicture
from esdocimg.search.records import Hit, SearchResult, Signal
from esdocimg.search.relations import Relations
from esdocimg.search.remainder import search_beside
from esdocimg.search.rewrapped import rewrapped
from esdocimg.search.shortlist import Shortlist
from esdocimg.search.verification import UNDISPUTED, Verifier, undisputed
from esdocimg.stores.protocol import PageRef, Scope, Store
from esdocimg.structure import Word
from esdocimg.timing import stage

SURE = 0.85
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

HitFields = dict[str, Any]
"""Fields of a Hit."""


def search(
    store: Store,
    picture: Rgb | QueryPicture,
    *,
    top: int = 5,
    scope: Scope = EVERYWHERE,
    by: Signal | None = None,
    compare: bool = True,
    text_layer: Callable[[PageRef], Sequence[Word]] = lambda _: (),
) -> SearchResult:
    """The pages that a picture may show, best first.

    With `by`, one signal alone proposes them. Without `compare`, print is looked at only to tell them apart.
    `text_layer` gives a page's words, if it can, and is asked only where its print has changed.
    """
    picture = picture if isinstance(picture, QueryPicture) else QueryPicture(picture)
    if min(picture.small.shape) < LEAST_SIDE:
        return SearchResult(None, reason="the picture is too small")
    with stage("features"):
        first = first_view(picture.small)
    if first is None:
        return BLANK
    shortlist = Shortlist(store, picture, scope)
    decision = run_cascade(store, picture, first, shortlist, by, compare)
    found: dict[str, HitFields] = {}
    if decision.undisputed:
        best = decision.undisputed
        score = best.weight / (best.weight + UNDISPUTED / 10)
        found[best.id] = {"verdict": "match", "score": score, "corners": corners_of(best.to_page)}
    elif not any(each.page.comparison.consistent for each in decision.pages) and is_blank(picture.small):
        return BLANK
    else:
        found = rewrapped(store, picture.full, shortlist.line_leads, decision, first.clarity)

    judged = {each.page.placement.id: each for each in decision.pages}
    scores = {name: UNVERIFIED / rank for rank, name in enumerate(shortlist.ranking(top), 1)}
    scores |= {name: max(each.score, scores[name]) for name, each in judged.items()}
    scores |= {name: each["score"] for name, each in found.items()}
    key, hits = color_key(picture.pixels), list[Hit]()
    for page in store.fetch(sorted(scores, key=lambda name: (-scores[name], name not in judged))[:top]):
        seen = found.get(page.id) or _placed(judged.get(page.id))
        if compare and page.id not in found and seen["corners"]:
            seen |= _compared(judged[page.id], not hits, partial(text_layer, page))
        seen |= {"score": round(scores[page.id], 4), "color": round(tanimoto(key, page.color), 4)}
        hits.append(Hit.of(page, **seen))
    return SearchResult(None, tuple(hits), decision.ambiguous)


def _placed(judged: Judged | None) -> HitFields:
    """A hit's verdict and corners. A page that shares too little with the picture has no place to show."""
    if judged is None or not (judged.verdict != "unconfirmed" or judged.page.comparison.consistent):
        return {"verdict": "unconfirmed", "corners": None}
    return {"verdict": judged.verdict, "corners": judged.page.comparison.corners}


def _compared(judged: Judged, first: bool, text_layer: Callable[[], Sequence[Word]]) -> HitFields:
    """What a hit says of its print. Of similar pages only the first is read, unless it is another document."""
    found = judged.page.comparison
    seen: HitFields = {"differences": found.differences, "checked": found.checked}
    if judged.verdict == "unconfirmed":
        return seen
    if judged.verdict == "match" or (first and found.reason != OTHER_DOCUMENT):
        seen["differences"] = worded(found, text_layer() if found.shows("changed") else ())
    return seen | {"comparison": found.verdict, "reason": found.reason, "advice": ADVICE.get(found.reason or "")}


def _is_enough(best: Judged, rounds_asked: int) -> bool:
    found = best.page.comparison
    well_read = best.verdict == "match" or (found.registered and found.near_duplicate and found.checked > WELL_READ)
    return best.score > SURE or (well_read and rounds_asked >= TURNING_ROUNDS)


def run_cascade(
    store: Store, picture: QueryPicture, first: View, shortlist: Shortlist, by: Signal | None, compare: bool = True
) -> Decision:
    """Ask round after round until the decision is sure, and then look for more pages beside those that were found."""
    verifier, relations = Verifier(store, picture), Relations()

    def decided() -> Decision:
        with stage("verification"):
            verifier.run(shortlist.placements())
        return decide(list(verifier.verified.values()), first, relations)

    for number, questions in enumerate(rounds(picture, first, store.ngram, by, verifier.registered), 1):
        with stage("candidates"):
            shortlist.ask(questions)
        if not (compare or verifier.verified) and (
            best := undisputed(shortlist.placements(), np.exp(first.detection.repeatability).sum())
        ):
            return Decision([], False, [], best)
        decision = decided()
        if decision.pages and _is_enough(decision.pages[0], number):
            break
    else:
        with stage("candidates"):
            shortlist.place_runners_up(round(RUNNERS_UP / (1 + first.clarity / UNCLEAR)))
        decision = decided()
    if by in (None, "spots") and search_beside(picture.full, first, shortlist, verifier):
        return decide(list(verifier.verified.values()), first, relations)
    return decision
