"""The pages that the index proposes for a picture, the likeliest first, for as long as they go on holding it.

At first the picture is asked for at every angle. Each hit then tells a size and an angle at which it is printed, and
more words are asked for there: query expansion.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice

from esdocimg.containment.motif import Look, Motif
from esdocimg.containment.renderings import Cell, cells_around
from esdocimg.features.keypoints import unpack
from esdocimg.runs import Run
from esdocimg.search.retrieval import Ranking, retrieve
from esdocimg.stores.listing import BATCH, page_batches
from esdocimg.stores.protocol import MAX_RANKED

FIRST_ROUND, ROUND = 200, 500
"""The pages whose keypoints are matched before any of them is verified."""
PATIENCE = 1000
"""The ranking is left after so many pages in a row with nothing like the picture."""
FIRST_DEPTH = 300
LEAD = 4
"""The rankings for the printings that were seen give so many pages for each one of that for any printing."""


class Candidates:
    def __init__(self, run: Run, motif: Motif, settled: set[str]) -> None:
        """The `settled` pages are never proposed."""
        self._run, self._motif = run, motif
        self.screened = set(settled)
        self._cells: set[Cell] = set()
        self._alike = 0
        self._depth = 0
        self._at_any_angle: Ranking = {}
        self._by_cell: dict[Cell, Ranking] = {}

    @property
    def overflowed(self) -> bool:
        """Whether so many pages are like the picture that a ranking cannot list them all."""
        return self._alike >= MAX_RANKED // 2

    def learn(self, look: Look) -> None:
        self._alike += bool(look.place or look.is_alike)
        if look.printing:
            self._cells |= cells_around(look.printing)

    def ranking(self) -> list[str]:
        """The pages that the index has listed so far. A page's words should be those of one cell, so squares add up."""
        scores: Ranking = defaultdict(float)
        for name, score in chain.from_iterable(ranking.items() for ranking in self._by_cell.values()):
            scores[name] += score**2
        ranks = {name: rank * LEAD for rank, name in enumerate(self._at_any_angle)}
        for rank, name in enumerate(sorted(scores, key=lambda name: -scores[name])):
            ranks[name] = min(rank, ranks.get(name, rank))
        return sorted(ranks, key=lambda name: ranks[name])

    def rounds(self) -> Iterator[list[str]]:
        """Lists of pages whose keypoints propose a place, the best supported first. It learns between them."""
        count, barren = FIRST_ROUND, 0
        unlisted = chain.from_iterable(page_batches(self._run.store, self._run.scope))
        while barren < PATIENCE and not self.overflowed:
            self._ask()
            if not (names := list(islice(self._unscreened(chain(self.ranking(), unlisted)), count))):
                return
            before = self._alike
            yield self._by_support(names)
            barren = 0 if self._alike > before else barren + count
            count = max(ROUND, self._alike)

    def _ask(self) -> None:
        """For the cells that are new; and for all again, further down, if the hits have filled half the lists."""
        renderings, store, scope = self._motif.renderings, self._run.store, self._run.scope
        if 2 * self._alike >= self._depth:
            self._depth, self._by_cell = min(max(8 * self._alike, FIRST_DEPTH), MAX_RANKED), {}
            (self._at_any_angle,) = retrieve(store, [renderings.first_asks()], self._depth, scope)
        cells = sorted(self._cells - self._by_cell.keys())
        rankings = retrieve(store, [*map(renderings.asks, cells)], min(2 * self._depth, MAX_RANKED), scope)
        self._by_cell.update(zip(cells, rankings, strict=True))

    def _unscreened(self, names: Iterator[str]) -> Iterator[str]:
        for name in names:
            if name not in self.screened:
                self.screened.add(name)
                yield name

    def _by_support(self, names: list[str]) -> list[str]:
        support = {
            page.id: poses[0].support
            for start in range(0, len(names), BATCH)
            for page in self._run.store.fetch(names[start : start + BATCH], ["spots"])
            if page.spots and (poses := self._motif.poses(unpack(page.spots)))
        }
        return sorted(support, key=lambda name: -support[name])
