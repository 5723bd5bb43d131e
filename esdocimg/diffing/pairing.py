"""Pair the pages of a stack with stored pages. `sort` and `diff` both go by this.

A search lists only so many pages, so the right one may not be among a page's candidates where hundreds are alike. The
pages that the documents around it still lack are therefore tried on it by name, and all is assigned again.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from esdocimg.arrays import Array, Rgb
from esdocimg.diffing.assignment import Copy, Label, assign
from esdocimg.diffing.candidates import Candidate, by_place, candidates_of, content_of, costs, page_id
from esdocimg.stores.memory import in_memory
from esdocimg.stores.protocol import Scope, Store

MOST_TRIED = 3
"""Of the pages that one neighbouring copy lacks: those that would best continue it."""
ROUNDS = 3
BATCH = 100


class Request(NamedTuple):
    sheet: int
    """A page of the stack, counted from 1."""
    among: tuple[str, ...] = ()
    """The ids of the stored pages to try; all if there are none."""


class Partner(NamedTuple):
    sheet: int
    candidate: Candidate | None = None
    """None for a page that was paired by its position alone."""
    beside: tuple[Array, ...] = ()
    """The outlines of the other pages on that sheet."""


@dataclass
class Paired:
    """One copy of a stored file."""

    file: str
    pages: int
    partners: dict[int, Partner]
    repeats: list[tuple[int, Partner]]
    blank: set[int]
    """The file's blank pages."""


class Pairing(NamedTuple):
    copies: list[Paired]
    blank: set[int]
    """The stack's blank pages."""


def look(store: Store, scope: Scope, picture: Rgb, among: tuple[str, ...]) -> list[Candidate] | None:
    return candidates_of(in_memory(store.fetch(among, ["spots", "preview"])) if among else store, scope, picture)


def pair(store: Store, sheets: int, look_at: Callable[[list[Request]], Iterable[list[Candidate] | None]]) -> Pairing:
    """`look_at` gives what `look` gives, for each of many."""
    stack, looks = _Stack(store), [Request(sheet) for sheet in range(1, sheets + 1)]
    for _ in range(ROUNDS):
        for asked, candidates in zip(looks, look_at(looks), strict=True):
            stack.add(asked, candidates)
        stack.assign()
        stack.add_equals()
        stack.assign()
        if not (looks := stack.next_looks()):
            break
    return stack.pairing(set(range(1, sheets + 1)))


class _Stack:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._candidates: dict[int, dict[Label, Candidate]] = {}
        self._tried: dict[int, set[str]] = defaultdict(set)
        self._contents: dict[Label, bytes | None] = {}
        """Of the pages that some copy has lacked; None for a blank one."""
        self._slots: list[tuple[int, dict[Label, Candidate]]] = []
        self._copies: list[Copy] = []

    def add(self, asked: Request, candidates: list[Candidate] | None) -> None:
        if candidates is not None:
            known = self._candidates.setdefault(asked.sheet, {})
            known |= {each.label: each for each in candidates}
            self._tried[asked.sheet] |= {*asked.among, *map(page_id, known)}

    def assign(self) -> None:
        sheets = self._candidates.items()
        self._slots = [(sheet, place) for sheet, seen in sheets for place in by_place([*seen.values()]) or [{}]]
        self._copies = assign([costs(place) for _, place in self._slots])
        unknown = {
            page_id(each): each for copy in self._copies for each in copy.lacking() if each not in self._contents
        }
        names = list(unknown)
        for start in range(0, len(names), BATCH):
            for page in self._store.fetch(names[start : start + BATCH], ["spots", "preview"]):
                self._contents[unknown[page.id]] = content_of(page.preview) if page.spots else None

    def add_equals(self) -> None:
        """What was seen of one stored page holds for any that equals it."""
        equals = defaultdict(list)
        for label, content in self._contents.items():
            equals[content].append(label)
        for sheet, seen in self._candidates.items():
            for content, candidate in {each.content: each for each in seen.values()}.items():
                seen |= {label: replace(candidate, label=label) for label in equals[content]}
            self._tried[sheet].update(map(page_id, seen))

    def next_looks(self) -> list[Request]:
        owners = {slot: (copy, page) for copy in self._copies for page, slot in copy.slots.items()}
        lacking = {copy: [each for each in copy.lacking() if self._contents.get(each)] for copy in self._copies}
        wanted: dict[int, dict[str, None]] = defaultdict(dict)
        for order in (range(len(self._slots)), range(len(self._slots))[::-1]):
            ends: list[int] = []  # The last slot of each run of one copy so far.
            for owner, run in groupby(order, lambda slot: owners.get(slot, (None,))[0]):
                for at, slot in enumerate(run):
                    sheet, place = self._slots[slot]
                    fits = any(each.consistent for each in place.values())
                    for near in ends[-2:]:
                        copy, page = owners[near]
                        if copy is not owner or not fits:
                            likeliest = _continuing(lacking[copy], page, abs(slot - near))
                            wanted[sheet] |= dict.fromkeys({*map(page_id, likeliest)} - self._tried[sheet])
                    if owner:
                        ends[len(ends) - bool(at) :] = [slot]
        return [Request(sheet, tuple(sorted(names))) for sheet, names in sorted(wanted.items()) if names]

    def pairing(self, sheets: set[int]) -> Pairing:
        chosen = {
            slot: self._slots[slot][1][Label(copy.file, page, copy.pages)]
            for copy in self._copies
            for page, slot in (*copy.slots.items(), *copy.repeats)
        }
        sharing = defaultdict(list)
        for slot in chosen:
            sharing[self._slots[slot][0]].append(slot)

        def partner(slot: int) -> Partner:
            sheet = self._slots[slot][0]
            return Partner(sheet, chosen[slot], tuple(chosen[each].outline for each in sharing[sheet] if each != slot))

        blank, copies = sheets - self._candidates.keys(), []
        free = set(blank)
        for copy in self._copies:
            partners = {page: partner(slot) for page, slot in copy.slots.items()}
            empty = {each.page for each in copy.lacking() if self._contents.get(each, b"") is None}
            _pair_blanks(partners, empty, free)
            repeats = [(page, partner(slot)) for page, slot in copy.repeats]
            copies.append(Paired(copy.file, copy.pages, partners, repeats, empty))
        return Pairing(copies, blank)


def _continuing(lacking: list[Label], page: int, distance: int) -> list[Label]:
    return sorted(lacking, key=lambda each: abs(abs(each.page - page) - distance))[:MOST_TRIED]


def _pair_blanks(partners: dict[int, Partner], pages: set[int], free: set[int]) -> None:
    """A blank page takes the blank sheet that lies where it would, beside the page before or after it."""
    sense = 1 if partners[min(partners)].sheet <= partners[max(partners)].sheet else -1
    for step in (1, -1):
        for page in sorted(pages - partners.keys())[::step]:
            if page - step in partners and (sheet := partners[page - step].sheet + step * sense) in free:
                partners[page] = Partner(sheet)
                free.remove(sheet)
