"""Pair the pages of an original with those of its copy, and compare each pair."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import replace

from esdocimg.comparison.allowances import without_margin
from esdocimg.diffing.checking import check
from esdocimg.diffing.ignoring import Ignored
from esdocimg.diffing.order import out_of_order
from esdocimg.diffing.pairing import Pairing, Partner, look, pair
from esdocimg.diffing.records import PageDiff
from esdocimg.drawing.comparisons import Pane, panes_of
from esdocimg.features.blank import is_blank
from esdocimg.features.keypoints import page_keypoints
from esdocimg.features.preview import encode_preview
from esdocimg.features.record import PAGE_PIXELS, QUERY_PIXELS
from esdocimg.features.sizes import grey
from esdocimg.reading import OpenPicture, Picture, PicturePage, open_picture
from esdocimg.stores.keys import page_id
from esdocimg.stores.memory import in_memory
from esdocimg.stores.protocol import Scope, StoredPage

NOTHING = Ignored()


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
    stored, blank = _described(first)
    pairing = _paired(stored, second)
    partners = _partners(pairing, first.numbers, second.numbers)
    moved = out_of_order({number: partner.sheet for number, partner in partners.items()}, len(stored))
    extra = set(second.numbers) - {partner.sheet for partner in partners.values()}

    def shown(told: PageDiff) -> PageDiff:
        if not draw or told.panes:
            return told
        ours = [Pane("original", told.page, first.read(told.page, PAGE_PIXELS))] if told.page else []
        theirs = [Pane("copy", told.copy_page, second.read(told.copy_page, PAGE_PIXELS))] if told.copy_page else []
        return replace(told, panes=(*ours, *theirs))

    for page in stored:
        number, partner = page.page, partners.get(page.page)
        if partner is None:
            yield shown(PageDiff(number, None, "missing", blank=number in blank))
            continue
        if number in blank and partner.sheet in pairing.blank:
            yield shown(PageDiff(number, partner.sheet, "same", blank=True))
            continue
        theirs = PicturePage(second, partner.sheet)
        checked = check(PicturePage(first, number), page.spots, theirs, partner, ignored.on(number))
        if checked is None:
            yield shown(PageDiff(number, partner.sheet, "different"))
            continue
        if checked.more:
            extra.add(partner.sheet)
        found = checked.comparison
        told = PageDiff(number, partner.sheet, found.verdict, found.differences, found.reason, number in moved)
        yield replace(told, panes=panes_of(found, number, partner.sheet), aligned=found.colours) if draw else told
    for number in sorted(extra):
        yield shown(PageDiff(None, number, "extra", blank=number in pairing.blank, allowed=allow_extra))


def _described(original: OpenPicture) -> tuple[list[StoredPage], set[int]]:
    """Its pages as a store would hold them, and the numbers of the blank ones."""
    pages, blank = [], set()
    for number in original.numbers:
        page = grey(original.read(number, PAGE_PIXELS))
        spots, preview = page_keypoints(page), encode_preview(page)
        pages.append(
            StoredPage(page_id("", number), "", "", number, (), (), spots, preview, pages=len(original.numbers))
        )
        if not spots:
            blank.add(number)
    return pages, blank


def _paired(stored: list[StoredPage], copy: OpenPicture) -> Pairing:
    if len(stored) == len(copy.numbers) == 1:  # There is nothing to choose.
        return Pairing([], {1} if is_blank(without_margin(grey(copy.read(1, PAGE_PIXELS)))) else set())
    store = in_memory(stored)
    return pair(
        store,
        len(copy.numbers),
        lambda looks: (look(store, Scope(), copy.read(sheet, QUERY_PIXELS), among) for sheet, among in looks),
    )


def _partners(pairing: Pairing, numbers: range, sheets: range) -> dict[int, Partner]:
    """The fullest copy goes first. A page that is left over is set against a left-over sheet in the same place."""
    partners: dict[int, Partner] = {}
    for copy in sorted(pairing.copies, key=lambda each: -len(each.partners)):
        for number, partner in (*copy.partners.items(), *copy.repeats):
            if number not in partners or (_consistent(partner) and not _consistent(partners[number])):
                partners[number] = partner
    free = set(sheets) - {partner.sheet for partner in partners.values()}
    before = 0
    for number in numbers:
        if number not in partners and before + 1 in free:
            partners[number] = Partner(before + 1)
            free.remove(before + 1)
        before = partners.get(number, (before,))[0]
    return partners


def _consistent(partner: Partner) -> bool:
    return bool(partner.candidate and partner.candidate.consistent)
