"""Among files with the same print, how each stands to the best, and which can be deleted without any loss.

A file can go only if one that stays is on disk as it was indexed, and has all its pages with all their marks, as
sharp, and all that it holds besides.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from esdocimg.duplicates.holdings import EDITABLE, TEXT_LAYER, UNKNOWN, Holdings
from esdocimg.duplicates.records import FileRelation
from esdocimg.stores.protocol import StoredPage

AS_SHARP = 0.9
_NOT_INTACT = {
    "changed": "it has changed since it was indexed",
    "missing": "it is no longer there",
    "unseen": "its file cannot be read from here",
}


class PagePrint(NamedTuple):
    """What is known of one page that is not blank."""

    page: StoredPage
    sheet: str
    """The page at the end of its links, whatever their verdicts."""
    exact: str
    """And at the end of those that say `same`."""
    unsure: bool
    marked: bool
    sharpness: float


@dataclass(frozen=True, eq=False)
class HeldFile:
    page: StoredPage
    """Its first."""
    prints: list[PagePrint]
    """One list serves all files that are equal byte for byte."""
    holdings: Holdings

    @property
    def sharpness(self) -> float:
        return sum(each.sharpness for each in self.prints)

    def merit(self) -> tuple[object, ...]:
        """Least for the likeliest original: there, unmarked, digital, sharp, plain, no link, old and plainly named."""
        own, kinds, path = self.holdings, {kind for kind, _ in self.holdings.extras}, self.page.path
        marked, unsure = (sum(getattr(each, name) for each in self.prints) for name in ("marked", "unsure"))
        form = EDITABLE not in kinds, TEXT_LAYER not in kinds, -round(self.sharpness, 3), len(own.extras)
        linked = own.real_path is not None and own.real_path != os.path.abspath(path)  # noqa: PTH100
        return (
            own.state != "intact",
            own.state == "missing",
            marked,
            unsure,
            *form,
            linked,
            own.modified or 0,
            len(path),
            path,
        )

    def has_print_of(self, other: HeldFile) -> bool:
        return self.prints is other.prints or [each.exact for each in self.prints] == [
            each.exact for each in other.prints
        ]

    def replaces(self, other: HeldFile) -> bool:
        """Whether nothing is lost if the other is deleted and this one stays."""
        ours, theirs = self.holdings, other.holdings
        sharp = self.sharpness >= AS_SHARP * other.sharpness or (TEXT_LAYER, "") in ours.extras - theirs.extras
        intact = ours.state == theirs.state == "intact" and ours.real_path != theirs.real_path
        return intact and self.has_print_of(other) and sharp and ours.extras >= theirs.extras


class Advice(NamedTuple):
    file: HeldFile
    relation: FileRelation
    of: HeldFile | None
    keep: bool
    reason: str


def advise(files: Sequence[HeldFile], first: Advice) -> Iterator[Advice]:
    """For files of the same print in order of merit. `first` says how the best of them stands to other files."""
    (best, *rest), given = files, [first]
    kept = [best]
    for file in rest:
        given.append(_advice(file, best, kept))
        kept += [file] * given[-1].keep
    if best.holdings.state != "intact":
        given[0] = first._replace(keep=best.holdings.state != "missing", reason=_NOT_INTACT[best.holdings.state])
    elif richer := next((each for each in kept[1:] if each.replaces(best)), None):
        given[0] = first._replace(
            keep=False, reason=f"{richer.page.path} has all that it has, and {_more(richer, best)}"
        )
    yield from given


def _advice(file: HeldFile, best: HeldFile, kept: list[HeldFile]) -> Advice:
    own = file.holdings
    if other := next((each for each in kept if each.replaces(file)), None):
        alike = "is the same byte for byte" if other.prints is file.prints else "has all that it has"
        return Advice(file, "copy", other, False, f"{other.page.path} {alike}")
    if own.state == "missing":
        return Advice(
            file, "copy" if best.has_print_of(file) else _by_print(file, best), best, False, _NOT_INTACT[own.state]
        )
    if twin := next((each for each in kept if own.real_path and each.holdings.real_path == own.real_path), None):
        return Advice(
            file, "link", twin, True, f"it is {twin.page.path} under another name, and to delete one may delete both"
        )
    if not (other := next((each for each in kept if each.has_print_of(file)), None)):
        relation = _by_print(file, best)
        return Advice(file, relation, best, True, _DIFFERING[relation])
    if own.state != "intact":
        return Advice(file, "unsure", other, True, _NOT_INTACT[own.state])
    if UNKNOWN in {kind for kind, _ in own.extras - other.holdings.extras}:
        return Advice(file, "unsure", other, True, "it is probably a copy, but is locked or damaged, and may hold more")
    return Advice(file, "enriched", other, True, f"it has {_more(file, other)}")


_DIFFERING: dict[FileRelation, str] = {
    "unsure": "it is probably a copy, but is too poor to be checked",
    "marked": "it has ink of its own",
    "version": "its pages are in another order",
}


def _by_print(file: HeldFile, best: HeldFile) -> FileRelation:
    _, marked, unsure = differing_pages(file, best)
    return "marked" if marked else "unsure" if unsure else "version"


def _more(file: HeldFile, other: HeldFile) -> str:
    kinds = sorted({kind for kind, _ in file.holdings.extras - other.holdings.extras})
    return " and ".join(kinds) + " of its own" if kinds else "sharper pages"


def differing_pages(file: HeldFile, other: HeldFile) -> tuple[tuple[int, ...], ...]:
    """The numbers of a file's pages that the other lacks, has with other marks, and may or may not have."""
    exact, theirs = {each.exact for each in other.prints}, {each.sheet: each for each in other.prints}
    kinds: tuple[list[int], ...] = [], [], []
    lacked, marked, unsure = kinds
    for own in file.prints:
        if own.exact not in exact:
            twin = theirs.get(own.sheet)
            (lacked if twin is None else unsure if own.unsure or twin.unsure else marked).append(own.page.page)
    return tuple(map(tuple, kinds))
