"""Pair the pages of an original with those of its copy, and compare each pair, or align their words."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from esdocimg.comparison.allowances import without_margin
from esdocimg.comparison.pages import comparing_area
from esdocimg.comparison.result import LINE
from esdocimg.diffing.checking import check
from esdocimg.diffing.ignoring import Ignored
from esdocimg.diffing.order import out_of_order
from esdocimg.diffing.pairing import Pairing, Partner, look, pair
from esdocimg.diffing.panes import with_panes
from esdocimg.diffing.records import RESTYLED, PageDiff
from esdocimg.features.blank import is_blank
from esdocimg.features.preview import encode_preview
from esdocimg.features.record import PAGE_PIXELS, QUERY_PIXELS
from esdocimg.features.sizes import grey
from esdocimg.reading import OpenPicture, Picture, PicturePage, open_picture
from esdocimg.redline.redlining import Redline, RedlinedPage, redline
from esdocimg.redline.versions import Version
from esdocimg.stores.keys import page_id
from esdocimg.stores.memory import in_memory
from esdocimg.stores.protocol import Scope, StoredPage
from esdocimg.structure import Box

NOTHING = Ignored()
KEPT_DRAWN = 8
"""The comparisons that are kept with their pictures. Others are made again."""


class _Compared(NamedTuple):
    told: PageDiff
    more: bool
    """Whether the sheet holds more than was found on it."""
    in_place: bool
    """Whether less than a line has changed, so that no words have moved."""


def diff(
    original: Picture, copy: Picture, password: str | None, draw: bool, ignored: Ignored, allow_extra: bool
) -> Generator[PageDiff, None, None]:
    """A record for each page of the original, then one for each page that only the copy has."""
    with open_picture(original, password, "the original") as first, open_picture(copy, password, "the copy") as second:
        yield from diff_files(first, second, draw, ignored, allow_extra)


def diff_files(
    first: OpenPicture, second: OpenPicture, draw: bool = False, ignored: Ignored = NOTHING, allow_extra: bool = False
) -> Generator[PageDiff, None, None]:
    """As `diff`, of an original and a copy that are open."""
    ignored.check(len(first.numbers))
    original, copy = Version(first), Version(second)
    scanned = any(len(each.digital) < len(each.picture.numbers) for each in (original, copy))

    @lru_cache(KEPT_DRAWN if draw else None)
    def alone(number: int, sheet: int) -> _Compared:
        pages = PicturePage(first, number), PicturePage(second, sheet)
        return _compared(*pages, original.spots(number), Partner(sheet), ignored.on(number), draw)

    def unmoved(number: int, sheet: int) -> bool:
        if alone(number, sheet).in_place:
            settled.add((number, sheet))
        return (number, sheet) in settled

    settled: set[tuple[int, int]] = set()
    marked = redline(original, copy, ignored.on, unmoved)
    known = {page: Partner(sheet) for page, sheet in marked.still.items() if marked.pages or not scanned}
    partners, blank_pages, blank_sheets = _partners(original, second, marked, known)
    sheets = {number: page.sheets[0] for number, page in marked.pages.items() if page.sheets}
    sheets |= {number: partner.sheet for number, partner in partners.items()}
    moved = out_of_order(sheets, len(first.numbers))
    extra = set(second.numbers) - marked.sheets - set(sheets.values()) | marked.extra.keys()
    for number in first.numbers:
        partner = partners.get(number)
        if number in marked.pages:
            told = _redlined(number, marked.pages[number])
        elif partner is None:
            told = PageDiff(number, None, "missing", blank=number in blank_pages)
        elif number in blank_pages and partner.sheet in blank_sheets:
            told = PageDiff(number, partner.sheet, "same", blank=True)
        else:
            if (number, partner.sheet) in settled:
                told, more, _ = alone(number, partner.sheet)
            else:
                spots = None if number in known and not scanned else original.spots(number)
                pages = PicturePage(first, number), PicturePage(second, partner.sheet)
                told, more, _ = _compared(*pages, spots, partner, ignored.on(number), draw)
            told = replace(told, moved=number in moved and told.verdict != "different")
            extra |= {partner.sheet} if more else set()
        related = marked.pages[number].sheets if number in marked.pages else []
        yield with_panes(told, original, copy, related) if draw else told
    for number in sorted(extra):
        words = tuple(marked.extra.get(number, ()))
        told = PageDiff(None, number, "extra", words, blank=number in blank_sheets, allowed=allow_extra)
        yield with_panes(told, original, copy, []) if draw else told


def _redlined(number: int, page: RedlinedPage) -> PageDiff:
    """A page whose words have moved is never `same` or `marked`, since the layout can matter too."""
    differences, kinds = tuple(page.differences), {each.kind for each in page.differences}
    if not page.sheets:
        replaced = next((each.copy_page for each in differences if each.now != ""), None)
        return PageDiff(number, replaced, "different" if replaced else "missing", differences)
    if "changed" in kinds:
        return PageDiff(number, page.sheets[0], "changed", differences)
    if "unclear" in kinds:
        return PageDiff(number, page.sheets[0], "unsure", differences, page.doubt)
    return PageDiff(number, page.sheets[0], "reflowed", differences, RESTYLED if page.restyled else None)


def _compared(
    ours: PicturePage, theirs: PicturePage, spots: bytes | None, partner: Partner, ignored: Sequence[Box], draw: bool
) -> _Compared:
    """A page against its sheet, by their pixels."""
    told, area = PageDiff(ours.number, theirs.number, "same"), comparing_area(ours, theirs)
    if spots is None and np.array_equal(image := ours.read(area), theirs.read(area)):
        return _Compared(replace(told, aligned=(image, image) if draw else None), False, True)
    if (checked := check(ours, spots, theirs, partner, ignored)) is None:
        return _Compared(replace(told, verdict="different"), False, False)
    found = checked.comparison
    told = replace(told, verdict=found.verdict, differences=found.differences, reason=found.reason)
    in_place = found.registered and not checked.more and not (found.shows("changed") and found.changed > LINE)
    return _Compared(replace(told, aligned=found.colours if draw else None), checked.more, in_place)


def _partners(
    original: Version, copy: OpenPicture, marked: Redline, known: dict[int, Partner]
) -> tuple[dict[int, Partner], set[int], set[int]]:
    """The sheet of each page that has no redline, and the blank pages and sheets.

    The fullest copy goes first. A page that is left over is set against a left-over sheet in the same place.
    """
    pages = [number for number in original.picture.numbers if number not in known and number not in marked.pages]
    taken = marked.sheets | {partner.sheet for partner in known.values()}
    sheets = [number for number in copy.numbers if number not in taken]
    pairing, partners = _paired(original, pages, copy, sheets), dict(known)
    for paired in sorted(pairing.copies, key=lambda each: -len(each.partners)):
        for at, partner in (*paired.partners.items(), *paired.repeats):
            number = pages[at - 1]
            if number not in partners or (_consistent(partner) and not _consistent(partners[number])):
                partners[number] = partner._replace(sheet=sheets[partner.sheet - 1])
    free = set(sheets) - {partner.sheet for partner in partners.values()}
    before = 0
    for number in original.picture.numbers:
        if number in marked.pages:
            before = max(marked.pages[number].sheets, default=before)
        elif number not in partners and before + 1 in free:
            partners[number] = Partner(before + 1)
            free.remove(before + 1)
        before = partners.get(number, (before,))[0]
    blank = {number for number in pages if not original.spots(number)}
    return partners, blank, {sheets[at - 1] for at in pairing.blank}


def _paired(original: Version, pages: list[int], copy: OpenPicture, sheets: list[int]) -> Pairing:
    """Some pages with some sheets, by what they show. The result counts each from 1."""
    if not (pages and sheets) or len(original.picture.numbers) == len(copy.numbers) == 1:  # Nothing to choose.
        margins = (without_margin(grey(copy.read(sheet, PAGE_PIXELS))) for sheet in sheets)
        return Pairing([], {at for at, each in enumerate(margins, 1) if is_blank(each)})
    previews = (encode_preview(grey(original.picture.read(number, PAGE_PIXELS))) for number in pages)
    store = in_memory(
        StoredPage(page_id("", at), "", "", at, (), (), original.spots(number), preview, pages=len(pages))
        for at, (number, preview) in enumerate(zip(pages, previews, strict=True), 1)
    )
    return pair(
        store,
        len(sheets),
        lambda looks: (look(store, Scope(), copy.read(sheets[at - 1], QUERY_PIXELS), among) for at, among in looks),
    )


def _consistent(partner: Partner) -> bool:
    return bool(partner.candidate and partner.candidate.consistent)
