"""Which files are versions of each other. Nothing here looks at pixels.

A page that two files share says little, since it may be the terms on the back of every contract. So they are versions
if the rest of their pages resemble each other, or if the shared pages have most of their print and the first is among
them. What many files hold is a form, and counts for nothing.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from esdocimg.arrays import Array
from esdocimg.duplicates.shingles import SAMPLED, Shingles

FORM = 6
"""Print that more files hold is their form."""
LETTERHEAD = 400 // SAMPLED
"""So many shingles, about four lines, are shared by files that merely come from one office."""
RESEMBLANCE = 0.08
"""The share of each file's shingles that the other must hold beyond those."""
MOSTLY = 2 / 3
"""The share of a file's print that must be on shared pages."""
SAME_PAGE = 0.8
"""A page is shared if the other file holds this share of its shingles."""


class ShingledPage(NamedTuple):
    sheet: str
    """The same for pages that have the same print."""
    near: frozenset[str]
    """The sheets that it was laid on, and differs from in a few places."""
    shingles: Shingles


File = Sequence[ShingledPage]
"""Without its blank pages."""


def versions(files: Sequence[File]) -> Iterator[tuple[int, int]]:
    """Pairs of indices into `files`, no two of which may have the same print throughout."""
    holders = defaultdict(set)
    for index, file in enumerate(files):
        for page in file:
            holders[page.sheet].add(index)
    pairs = {
        (min(index, other), max(index, other))
        for index, file in enumerate(files)
        for sheet in (file[0].sheet, *file[0].near)
        if len(holders[sheet]) <= FORM
        for other in holders[sheet] - {index}
    }
    forms = []
    for kind in range(len(Shingles._fields)):
        form, shared = _shared([_union(file, kind) for file in files])
        forms.append(form)
        pairs |= {pair for pair, count in shared.items() if count > LETTERHEAD}
    for first, second in sorted(pairs):
        ways = (files[first], files[second]), (files[second], files[first])
        if set.intersection(*(_grounds(ours, theirs, len(holders[ours[0].sheet]), forms) for ours, theirs in ways)):
            yield first, second


def _grounds(ours: File, theirs: File, holders: int, forms: list[Array]) -> set[str]:
    """What speaks for one file being a version of another, given how many files have its first page."""
    shared = _shared_pages(ours, theirs, forms)
    share = np.average(shared, weights=[1 + sum(map(len, page.shingles)) for page in ours])
    grounds = {"pages"} if holders <= FORM and shared[0] and share > MOSTLY else set()
    rest = [page for page, left_out in zip(ours, shared, strict=True) if not left_out]
    for kind, form in enumerate(forms):
        own = _union(rest, kind)
        if _within(own, _without(_union(theirs, kind), form)).sum() > LETTERHEAD + RESEMBLANCE * len(own):
            grounds.add(Shingles._fields[kind])
    return grounds


def _union(pages: File, kind: int) -> Array:
    return np.unique(np.concatenate([np.empty(0, np.uint32), *(page.shingles[kind] for page in pages)]))


def _shared(files: list[Array]) -> tuple[Array, Counter[tuple[int, int]]]:
    """The shingles of forms, in order; and how many of the others each pair of files has in common."""
    hashes = np.concatenate([np.empty(0, np.uint32), *files])
    order = np.argsort(hashes, kind="stable")
    owners = np.repeat(np.arange(len(files)), [len(each) for each in files])[order]
    distinct, starts, counts = np.unique(hashes[order], return_index=True, return_counts=True)
    shared: Counter[tuple[int, int]] = Counter()
    for count in range(2, FORM + 1):
        firsts = starts[counts == count]
        for one, other in combinations(range(count), 2):
            pairs, times = np.unique(owners[firsts + one] * len(files) + owners[firsts + other], return_counts=True)
            shared.update({divmod(pair, len(files)): n for pair, n in zip(pairs.tolist(), times.tolist(), strict=True)})
    return distinct[counts > FORM], shared


def _shared_pages(ours: File, theirs: File, forms: list[Array]) -> list[bool]:
    sheets, near = {page.sheet for page in theirs}, {sheet for page in theirs for sheet in page.near}
    held = [_without(_union(theirs, kind), form) for kind, form in enumerate(forms)]
    return [
        page.sheet in sheets
        or page.sheet in near
        or not sheets.isdisjoint(page.near)
        or any(
            len(own) > LETTERHEAD and _within(own, other).mean() >= SAME_PAGE
            for own, other in zip(page.shingles, held, strict=True)
        )
        for page in ours
    ]


def _within(hashes: Array, others: Array) -> Array:
    """As np.isin, but quick where the others, which are in order, are very many."""
    return np.searchsorted(others, hashes, "right") > np.searchsorted(others, hashes)


def _without(hashes: Array, others: Array) -> Array:
    return hashes[~_within(hashes, others)]
