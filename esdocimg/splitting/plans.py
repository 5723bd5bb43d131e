"""Decide which sheets of a stack go into which part, and how each is turned or cut. Nothing here opens a file."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from esdocimg.errors import UsageError
from esdocimg.registration.outlines import ALONE, Corners, common_share, picture_share
from esdocimg.stacks.records import SortedDocument, SortedPage
from esdocimg.stacks.sheets import Sheet

MARGIN = 0.03
"""Outlines that share no more of a page than this meet only in its margin, which is 6 mm along one side of A4."""


class Piece(NamedTuple):
    """What becomes one page of a part: a whole sheet, or some of it."""

    sheet: Sheet
    turn: int = 0
    """The degrees clockwise that set a whole sheet upright."""
    outline: Corners | None = None
    """The page to cut out of the sheet."""
    erased: tuple[Corners, ...] = ()
    """The pages on the sheet that go into other parts."""

    @property
    def cut(self) -> bool:
        return bool(self.outline or self.erased)


class PartPlan(NamedTuple):
    """The pages of one part, in order."""

    path: str | None
    """The stored document's. The rest of the stack has none."""
    stack_pages: list[int]
    pieces: list[Piece]
    shared: frozenset[Sheet]
    """The sheets of which another part has some."""
    blank: frozenset[Sheet]
    """The blank sheets of the files that the pieces come from."""


class _Shown(NamedTuple):
    """A page that a sheet shows."""

    part: int
    page: SortedPage


def plan_parts(sheets: Sequence[Sheet], documents: Sequence[SortedDocument]) -> list[PartPlan]:
    """A plan for each document, and a last one for the rest. Whatever a sheet shows is in exactly one of them."""
    stored = [each for each in documents if each.path]
    shown: dict[int, list[_Shown]] = defaultdict(list)
    unknown = [page for each in documents if not each.path for page in each.pages]
    for part, pages in enumerate([*(each.pages for each in stored), unknown]):
        for page in pages:
            if page.stack_page:
                shown[page.stack_page].append(_Shown(part, page))
    if max(shown, default=0) > len(sheets):
        raise UsageError("These documents were not sorted from this stack, which has fewer pages.")

    to_cut = {number: _separable(pages) for number, pages in shown.items() if len(pages) > 1}
    parts = [_pieces(part, each, sheets, shown, to_cut) for part, each in enumerate(stored)]
    taken = {number for part in parts for number, _ in part}
    rest = []
    for number, sheet in enumerate(sheets, 1):
        cut_out = tuple(each.page.outline for each in to_cut.get(number, ()) if each.page.outline)
        if number not in taken or 0 < len(cut_out) < len(shown[number]):
            rest.append((number, Piece(sheet, erased=cut_out)))

    blank: dict[str, set[Sheet]] = defaultdict(set)
    for sheet in (sheets[page.stack_page - 1] for page in unknown if page.blank and page.stack_page):
        blank[sheet.path].add(sheet)
    holders = Counter(number for part in [*parts, rest] for number in dict(part))
    plans = []
    for path, numbered in zip([*(each.path for each in stored), None], [*parts, rest], strict=True):
        if numbered:
            numbers, pieces = zip(*numbered, strict=True)
            blanks = frozenset().union(*(blank[file] for file in {piece.sheet.path for piece in pieces}))
            shared = frozenset(sheets[number - 1] for number in numbers if holders[number] > 1)
            plans.append(PartPlan(path, list(dict.fromkeys(numbers)), list(pieces), shared, blanks))
    return plans


def _separable(pages: list[_Shown]) -> list[_Shown]:
    """Of the pages on one sheet, those that can be cut out without some of another document."""
    located = [(each, np.array(each.page.outline, np.float32)) for each in pages if each.page.outline]
    if len(located) < len(pages) and len({each.part for each in pages}) == 1:
        return []  # The document is better off with the whole sheet than without a page.
    return [
        each
        for each, outline in located
        if all(other.part == each.part or common_share(outline, theirs) <= MARGIN for other, theirs in located)
    ]


def _pieces(
    part: int,
    document: SortedDocument,
    sheets: Sequence[Sheet],
    shown: dict[int, list[_Shown]],
    to_cut: dict[int, list[_Shown]],
) -> list[tuple[int, Piece]]:
    """The pieces of a document, each with its page in the stack."""
    in_spreads = any(sum(each.part == part for each in to_cut.get(n, ())) > 1 for n in document.stack_pages)
    pieces = []
    for page in document.pages:
        if not (number := page.stack_page):
            continue
        sheet, beside = sheets[number - 1], shown[number]
        faces_nothing = len(beside) == 1 and page.outline and picture_share(np.array(page.outline, np.float32)) <= ALONE
        if _Shown(part, page) in to_cut.get(number, ()) or (in_spreads and faces_nothing):
            others = tuple(each.page.outline for each in beside if each.part != part and each.page.outline)
            pieces.append((number, Piece(sheet, outline=page.outline, erased=others)))
        elif page is beside[0].page and all(each.part == part for each in beside):
            outline = next((each.page.outline for each in beside if each.page.outline), None)
            pieces.append((number, Piece(sheet, _turn(outline) if outline else 0)))
    return pieces


def _turn(outline: Corners) -> int:
    """The quarter turn, in degrees clockwise, after which the page's lines run from left to right."""
    top_left, top_right, bottom_right, bottom_left = np.array(outline)
    x, y = top_right - top_left + bottom_right - bottom_left
    return 90 * (-round(math.atan2(y, x) / (math.pi / 2)) % 4)
