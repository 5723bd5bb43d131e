"""Ask the store which pages may hold a picture. Every command gets its candidates from `retrieve`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from esdocimg.stores.protocol import MAX_TERMS, Ask, Field, Scope, Store

Ranking = dict[str, float]
"""The BM25 score of each page's id, the best first."""


def asks_for(field: Field, terms: Sequence[str]) -> list[Ask]:
    """Any number of terms, cut into parts that every store accepts."""
    return [Ask(field, terms[start : start + MAX_TERMS]) for start in range(0, len(terms), MAX_TERMS)]


def retrieve(store: Store, questions: Sequence[Sequence[Ask]], depth: int, scope: Scope) -> list[Ranking]:
    """A ranking for each question, in one round trip. Each of its asks lists `depth` pages, and their scores add up."""
    asks = [ask for question in questions for ask in question]
    answers, rankings = iter(store.rank(asks, depth, scope) if asks else ()), []
    for question in questions:
        scores: Ranking = defaultdict(float)
        for scored in (scored for _ in question for scored in next(answers)):
            scores[scored.id] += scored.score
        rankings.append(dict(sorted(scores.items(), key=lambda item: -item[1])))
    return rankings
