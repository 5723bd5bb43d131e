"""Find the stored pages whose colours look most like one page's."""

from __future__ import annotations

from dataclasses import dataclass, replace

from esdocimg.features.palette import Palette
from esdocimg.stores.protocol import ColorFilter, Scope, Store, StoredPage

CANDIDATES = 500
"""So many pages are taken by Tanimoto similarity, and then put in order."""


@dataclass(frozen=True)
class Alike:
    page: StoredPage
    color: float
    """The Tanimoto similarity of the colour keys."""
    likeness: float


def most_alike(store: Store, model: StoredPage, scope: Scope) -> list[Alike]:
    """The paper's filter says which pages pass, and their palettes in which order. `model` needs its thumbnail."""
    passing = store.by_color(replace(scope, color=ColorFilter(model.color)), CANDIDATES + 1)
    scores, palette = {hit.id: hit.score for hit in passing if hit.id != model.id}, Palette.of(model.thumbnail)
    pages = store.fetch(list(scores), ["thumbnail"])
    found = [Alike(page, scores[page.id], round(palette.likeness(Palette.of(page.thumbnail)), 4)) for page in pages]
    return sorted(found, key=lambda each: -each.likeness)
