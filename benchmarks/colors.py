"""How often the pages that are nearest in colour to a slide are from its own deck, and so share its theme.

python -m benchmarks.colors STORE

STORE holds slide decks and nothing else.
"""

from __future__ import annotations

import argparse
from statistics import mean

from esdocimg import Library
from esdocimg.search.alike import most_alike
from esdocimg.stores.protocol import Scope

TOPS = (1, 5, 10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("--every", type=int, default=1, help="ask about only one slide in so many")
    options = parser.parse_args()
    own_deck: dict[str, list[list[bool]]] = {"color": [], "likeness": []}
    with Library(options.store) as library:
        ids = library.store.browse(Scope(), None, 10**6)
        for model in library.store.fetch(ids[:: options.every], ["thumbnail"]):
            found = most_alike(library.store, model, Scope())
            for measure, rows in own_deck.items():
                ranked = sorted(found, key=lambda each: (-getattr(each, measure), each.page.id))
                rows.append([each.page.path == model.path for each in ranked])
    print(f"{len(own_deck['color'])} of {len(ids)} slides")
    for measure, rows in own_deck.items():
        print(f"{measure:9}", *(f"P@{top} {mean(sum(row[:top]) / top for row in rows):.0%}" for top in TOPS))


if __name__ == "__main__":
    main()
