"""A few pages held in memory, which a search can ask as it asks a store."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import cast

from esdocimg.features.record import words_of
from esdocimg.features.symbols import DEFAULT_NGRAM
from esdocimg.stores.protocol import Ask, Part, Scope, Scored, Store, StoredPage


def in_memory(pages: Iterable[StoredPage]) -> Store:
    """It has only what searching uses, knows only visual words, and takes no filters."""
    return cast(Store, _Memory(pages))


class _Memory:
    ngram = DEFAULT_NGRAM

    def __init__(self, pages: Iterable[StoredPage]) -> None:
        self._pages = {page.id: page for page in pages}
        self._holders: dict[str, list[str]] = defaultdict(list)
        for page in self._pages.values():
            for word in words_of(page.spots):
                self._holders[word].append(page.id)

    def rank(self, asks: Sequence[Ask], top: int, scope: Scope) -> list[list[Scored]]:
        return [self._ranked(ask.terms if ask.field == "words" else ())[:top] for ask in asks]

    def _ranked(self, words: Sequence[str]) -> list[Scored]:
        scores: dict[str, float] = defaultdict(float)
        for holders in filter(None, map(self._holders.get, words)):
            idf = math.log((len(self._pages) + 1) / (len(holders) + 0.5))
            for name in holders:
                scores[name] += idf
        return [Scored(name, scores[name]) for name in sorted(scores, key=lambda name: (-scores[name], name))]

    def fetch(self, ids: Sequence[str], parts: Sequence[Part] = ()) -> list[StoredPage]:
        return [self._pages[name] for name in ids if name in self._pages]
