"""Pair the pages of an original with those of its copy, and compare each pair."""

from __future__ import annotations

import os
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from esdocimg.arrays import Rgb
from esdocimg.documents.drawings import draw_comparison, draw_strangers
from esdocimg.documents.pages import FULL_PIXELS, compare_pages
from esdocimg.documents.placing import fitted, grey, readings, words_of
from esdocimg.documents.records import PageDiff
from esdocimg.errors import UnreadableError
from esdocimg.features.blank import is_blank
from esdocimg.features.keypoints import Keypoints, pack, unpack
from esdocimg.features.record import PAGE_PIXELS
from esdocimg.reading import Picture, read_page
from esdocimg.reading.guarded import open_guarded
from esdocimg.registration.correspondences import Fit

RIVALS = 3
"""How many of the original's pages a page of the copy is tried on, besides the one in its own place."""
IN_PLACE = 1.3
"""A page in its own place wins unless another fits this many times better."""
SURE_WEIGHT = 50.0
"""With a fit of this weight, a page is read in no further way."""
COMMON = 50
"""A word on more pages than this belongs to the form, and is not counted."""


class _Pages:
    """An open picture, whose errors say which of the two it is."""

    def __init__(self, picture: Picture, role: str, password: str | None, opened: ExitStack) -> None:
        self._picture, self._document = picture, None
        self._name = os.fspath(picture) if isinstance(picture, str | os.PathLike) else role
        if isinstance(picture, str | bytes | os.PathLike):
            with self._named():
                self._document = opened.enter_context(open_guarded(os.fspath(picture), password))
        self.numbers = range(1, self._document.pages + 1 if self._document else 2)

    def read(self, number: int, pixels: int) -> Rgb:
        with self._named():
            return self._document.read(number, pixels) if self._document else read_page(self._picture, number, pixels)

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except UnreadableError as error:
            raise UnreadableError(f"{self._name}: {error}") from error


@dataclass
class _Pairing:
    partners: dict[int, tuple[int, Fit | None]]
    """For a page of the original, its page in the copy."""
    blank_pages: set[int]
    blank_copy_pages: set[int]


def diff(original: Picture, copy: Picture, password: str | None, draw: bool) -> Generator[PageDiff, None, None]:
    """A record for each page of the original, then one for each page that only the copy has."""
    with ExitStack() as opened:
        first, second = _Pages(original, "the original", password, opened), _Pages(copy, "the copy", password, opened)
        pairing = _paired(first, second)
        in_order = _longest_rising([pairing.partners[number][0] for number in sorted(pairing.partners)])
        for number in first.numbers:
            blank = number in pairing.blank_pages
            partner, fit = pairing.partners.get(number, (None, None))
            if partner is None:
                yield PageDiff(number, None, "missing", blank=blank)
            elif blank and partner in pairing.blank_copy_pages:
                yield PageDiff(number, partner, "same", blank=True)
            else:
                pages = first.read(number, FULL_PIXELS), second.read(partner, FULL_PIXELS)
                yield _compared(number, partner, *pages, fit, partner not in in_order, draw)
        for number in sorted(set(second.numbers) - {partner for partner, _ in pairing.partners.values()}):
            yield PageDiff(None, number, "extra", blank=number in pairing.blank_copy_pages)


def _compared(
    number: int, partner: int, original: Rgb, copy: Rgb, fit: Fit | None, moved: bool, draw: bool
) -> PageDiff:
    found = compare_pages(original, copy, fit) if fit else None
    if found is None:
        return PageDiff(number, partner, "different", drawing=draw_strangers(original, copy) if draw else None)
    drawing = draw_comparison(found) if draw else None
    return PageDiff(number, partner, found.verdict, found.differences, found.reason, moved, drawing=drawing)


def _paired(first: _Pages, second: _Pages) -> _Pairing:
    pairing = _Pairing({}, set(), set())
    packed: dict[int, bytes] = {}
    holders: dict[str, list[int]] = defaultdict(list)
    for number in first.numbers:
        page = first.read(number, PAGE_PIXELS)
        if is_blank(grey(page)):
            pairing.blank_pages.add(number)
        elif spots := next(readings(page), None):
            packed[number] = pack(spots)
            for word in words_of(packed[number]):
                holders[word].append(number)
    offers = []
    for number in second.numbers:
        page = second.read(number, PAGE_PIXELS)
        if is_blank(grey(page)):
            pairing.blank_copy_pages.add(number)
            continue
        own_places = {number, number + len(first.numbers) - len(second.numbers)}
        for spots in readings(page):
            tried = {*own_places, *_likeliest(spots, holders)} & packed.keys()
            found = {each: fit for each in tried if (fit := fitted(unpack(packed[each]), spots))}
            for each, fit in found.items():
                offers.append((fit.weight * (IN_PLACE if each in own_places else 1), each, number, fit))
            if any(fit.weight >= SURE_WEIGHT for fit in found.values()):
                break
    free = set(second.numbers)
    for _, number, partner, fit in sorted(offers, key=lambda offer: -offer[0]):
        if number not in pairing.partners and partner in free:
            pairing.partners[number] = partner, fit
            free.remove(partner)
    before = 0  # A page that is left over is set against a left-over page in the same place.
    for number in first.numbers:
        if number not in pairing.partners and before + 1 in free:
            pairing.partners[number] = before + 1, None
            free.remove(before + 1)
        before = pairing.partners.get(number, (before,))[0]
    return pairing


def _likeliest(spots: Keypoints, holders: dict[str, list[int]]) -> list[int]:
    votes: Counter[int] = Counter()
    for word in words_of(pack(spots)):
        if len(numbers := holders.get(word, ())) <= COMMON:
            votes.update(dict.fromkeys(numbers, COMMON // max(len(numbers), 1)))
    return [number for number, _ in votes.most_common(RIVALS)]


def _longest_rising(numbers: list[int]) -> set[int]:
    """The most numbers that stand in rising order; the others are the ones that moved."""
    ends: list[int] = []
    before: dict[int, int] = {}
    for number in numbers:
        place = bisect_left(ends, number)
        before[number] = ends[place - 1] if place else 0
        ends[place : place + 1] = [number]
    kept, last = set(), ends[-1] if ends else 0
    while last:
        kept.add(last)
        last = before[last]
    return kept
