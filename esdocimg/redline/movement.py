"""Which pages' words have moved, and so need a redline. The others are compared by their pixels, as they lie."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from esdocimg.arrays import Array
from esdocimg.comparison.result import RELATED
from esdocimg.redline.alignment import Match, align, grams, longest_rising
from esdocimg.redline.tokens import PageText, Token

PASSAGE = 24
"""The letters in a row that two pages must share. Fewer are shared by chance."""
JUMP, REEXPORTED = 0.3, 1.2
"""In millimetres: how far a word must move against the one before it, on an edited page and on any other."""
BEND = 0.012
"""And how much further on paper, for each millimetre between them."""
SHINGLE, MOST_HOLDERS = 4, 8

Body = Mapping[int, Sequence[Token]]
Pairs = Sequence[tuple[Token, Token]]


@dataclass
class Movement:
    still: dict[int, int] = field(default_factory=dict)
    """The sheet of each page that lies on one as it was."""
    pages: set[int] = field(default_factory=set)
    sheets: set[int] = field(default_factory=set)
    """The pages of the original and of the copy that need a redline."""


def movement(ours: Body, theirs: Body, originals: Mapping[int, PageText], copies: Mapping[int, PageText]) -> Movement:
    """The bodies should lack the words that the user ignores."""
    scanned = any(each.scanned for each in (*originals.values(), *copies.values()))
    found = Movement()
    aside = _set_aside(ours, theirs, originals, found.still, scanned)
    ours = {page: tokens for page, tokens in ours.items() if page not in aside}
    taken = set(aside.values())
    theirs = {sheet: tokens for sheet, tokens in theirs.items() if sheet not in taken}
    matches = align(_all(ours), _all(theirs))
    shared, linked = _shared(matches)
    edited = {token.page for each in matches if not each.kept for token in each.ours}
    inserted = {token.page for each in matches if not each.kept for token in each.theirs}
    by_page, by_sheet = Counter(page for page, _ in linked), Counter(sheet for _, sheet in linked)
    pages, sheets = Counter[int](), Counter[int]()
    for page, sheet in linked:
        pages[page] += len(shared[page, sheet])
        sheets[sheet] += len(shared[page, sheet])
    for page, sheet in linked:
        least = JUMP if page in edited or sheet in inserted else REEXPORTED
        if by_page[page] == by_sheet[sheet] == 1 and _rigid(shared[page, sheet], least, scanned) is not None:
            found.still[page] = sheet
        elif pages[page] > RELATED * len(ours[page]) or sheets[sheet] > RELATED * len(theirs[sheet]):
            found.pages.add(page)
            found.sheets.add(sheet)
    if found.pages:
        _spread(found, matches, linked, copies)
    return found


def _all(body: Body) -> list[Token]:
    return [token for tokens in body.values() for token in tokens]


def _shared(matches: Iterable[Match]) -> tuple[dict[tuple[int, int], list[tuple[Token, Token]]], set[tuple[int, int]]]:
    """The kept words by their page and sheet, and the pairs of those that share a piece of a passage."""
    shared, linked = defaultdict(list), set()
    for kept, run in groupby(matches, lambda each: each.kept):
        pairs = [(each.ours[0], each.theirs[0]) for each in run if kept]
        for a, b in pairs:
            shared[a.page, b.page].append((a, b))
        if sum(a.letters for a, _ in pairs) >= PASSAGE:
            linked |= {(a.page, b.page) for a, b in pairs}
    return shared, linked


def _rigid(pairs: Pairs, least: float, scanned: bool) -> Array | None:
    """The zoom and turn, and the shift, that move all the words as one, if there are such. Both are complex."""
    ours, theirs = np.array([(a.middle, b.middle) for a, b in pairs]).T
    steps, others = np.diff(ours), np.diff(theirs)
    usable = np.abs(steps) > 5
    ratios = others[usable] / steps[usable] if usable.any() else np.ones(1, complex)
    turn = complex(np.median(ratios.real), np.median(ratios.imag))
    slack = least + (BEND if scanned else BEND / 6) * np.abs(steps) + least * scanned
    if (np.abs(others - turn * steps) > slack).any():
        return None
    return np.array([turn, (theirs - turn * ours).mean()])


def _set_aside(
    ours: Body, theirs: Body, originals: Mapping[int, PageText], still: dict[int, int], scanned: bool
) -> dict[int, int]:
    """The pages that lie whole on a sheet out of order, or beside others as in a booklet, with their sheets.

    Those of the first kind are also put into `still`.
    """
    whole: dict[int, list[tuple[int, Array]]] = defaultdict(list)
    for page, sheet in _likeliest(ours, theirs).items():
        pairs = _shared(align(ours[page], theirs[sheet]))[0][page, sheet]
        if 2 * len(pairs) > len(ours[page]) and (motion := _rigid(pairs, REEXPORTED, scanned)) is not None:
            whole[sheet].append((page, motion))
    aside, alone = dict[int, int](), dict[int, int]()
    for sheet, own in whole.items():
        middles = np.array([motion @ (complex(*originals[page].size) / 2, 1) for page, motion in own])
        width = abs(own[0][1][0]) * min(originals[own[0][0]].size)
        if len(own) == 1:
            alone[own[0][0]] = sheet
        elif np.abs(middles[1:] - middles[0]).min() > 0.9 * width:
            aside |= {page: sheet for page, _ in own}
    in_order = longest_rising(alone[page] for page in sorted(alone))
    still |= {page: sheet for page, sheet in alone.items() if sheet not in in_order}
    return aside | still


def _likeliest(ours: Body, theirs: Body) -> dict[int, int]:
    """For each page, the sheet that has the most of its runs of words. Of equals, the next that no page has taken."""
    holders = defaultdict(list)
    for sheet, tokens in theirs.items():
        for gram in set(grams([each.key for each in tokens], SHINGLE)):
            holders[gram].append(sheet)
    found, taken, last = {}, set[int](), 0
    for page, tokens in ours.items():
        held = (holders.get(gram, ()) for gram in set(grams([each.key for each in tokens], SHINGLE)))
        if votes := Counter(sheet for sheets in held if len(sheets) <= MOST_HOLDERS for sheet in sheets):
            last = found[page] = max((count, n not in taken, -abs(n - last - 1), n) for n, count in votes.items())[-1]
            taken.add(last)
    return found


def _spread(
    found: Movement, matches: Sequence[Match], linked: set[tuple[int, int]], copies: Mapping[int, PageText]
) -> None:
    """Take in the pages that share words with one that needs a redline, or into which one of its edits runs on."""
    neighbours = defaultdict(set)
    groups = [{(0, page), (1, sheet)} for page, sheet in linked]
    settled = {(0, page) for page in found.still} | {(1, sheet) for sheet in found.still.values()}
    for at, each in enumerate(matches):
        if not each.kept:
            own = {(side, token.page) for side, tokens in enumerate((each.ours, each.theirs)) for token in tokens}
            beside = (other for other in matches[max(at - 1, 0) : at + 2] if other.kept)
            around = {place for other in beside for place in ((0, other.ours[0].page), (1, other.theirs[0].page))}
            groups.append(own | around - settled)
    for group in groups:
        first = min(group)
        for place in group:
            neighbours[first].add(place)
            neighbours[place].add(first)
    reached = {(0, page) for page in found.pages} | {(1, sheet) for sheet in found.sheets}
    waiting = list(reached)
    while waiting:
        new = neighbours[waiting.pop()] - reached
        reached |= new
        waiting += new
    found.pages, found.sheets = ({number for side, number in reached if side == wanted} for wanted in (0, 1))
    found.still = {page: sheet for page, sheet in found.still.items() if page not in found.pages}
