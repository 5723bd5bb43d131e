"""The pages that have a picture's text in other lines."""

from __future__ import annotations

from typing import Any

from esdocimg.arrays import Grey
from esdocimg.features.preview import decode_preview
from esdocimg.registration.outlines import as_corners
from esdocimg.registration.passages import Passage
from esdocimg.search.decision import Decision
from esdocimg.stores.protocol import Store

LEAST_LEAD, PER_WORD = 1.4, 1 / 70
"""A page is tried if it leads the crowd by this factor in the ranking by symbol strings, and by more for each word of
the picture's clarity: the page that had a long passage would share many of its grams."""
MOST_TRIED = 2


def rewrapped(
    store: Store, picture: Grey, leads: dict[str, float], decision: Decision, clarity: float
) -> dict[str, dict[str, Any]]:
    """What to say of each such page, unless the picture is registered on some page as it is."""
    least = LEAST_LEAD + PER_WORD * clarity
    names = [name for name in sorted(leads, key=lambda name: -leads[name])[:MOST_TRIED] if leads[name] >= least]
    if not names or any(each.page.comparison.registered for each in decision.pages):
        return {}
    passage = Passage(picture)
    pages = store.fetch(names, ["preview"]) if passage.is_text else []
    return {
        page.id: {
            "verdict": "similar",
            "score": round(place.score / 2, 4),
            "corners": as_corners(place.corners),
            "rewrapped": True,
        }
        for page in pages
        if (place := passage.find(decode_preview(page.preview))) and place.rewrapped
    }
