"""Which pages of a copy are out of order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from esdocimg.redline.alignment import longest_rising


def out_of_order(sheets: Mapping[int, int], pages: int) -> set[int]:
    """The fewest pages without which the rest are in order. `sheets` gives the sheet of the copy that each lies on."""
    if _is_booklet(sheets, pages):
        return set()
    ranks = {page: rank for rank, page in enumerate(sorted(sheets, key=lambda page: (sheets[page], page)), 1)}
    in_order = longest_rising([ranks[page] for page in sorted(sheets)])
    return {page for page in sheets if ranks[page] not in in_order}


def _is_booklet(sheets: Mapping[int, int], pages: int) -> bool:
    """Whether the pages lie as they are printed for folding: the first beside the last, and so on inwards."""
    padded = pages + -pages % 4
    offsets = {sheet - min(page, padded + 1 - page) for page, sheet in sheets.items()}
    return len(offsets) == 1 and 2 in Counter(sheets.values()).values()
