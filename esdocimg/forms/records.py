"""What `extract` returns."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from esdocimg.comparison.records import PrintVerdict
from esdocimg.jsonable import as_json
from esdocimg.search.records import Verdict
from esdocimg.structure import Box


@dataclass(frozen=True)
class FormEntry:
    """One place on a form that is to be filled in."""

    name: str
    box: Box
    filled: bool | None
    """None where it cannot be seen."""
    text: str | None = None
    """What was typed in it. Handwriting is never read."""
    signature: bool = False
    """Whether it is the place for a signature."""


@dataclass(frozen=True)
class Extraction:
    """The entries of one page of a picture. Without a `path`, its blank was not found."""

    query: str | None
    path: str | None = None
    page: int | None = None
    verdict: Verdict = "unconfirmed"
    entries: tuple[FormEntry, ...] = ()
    comparison: PrintVerdict | None = None
    """Whether the form's own print is the same."""
    query_page: int | None = None
    """Counted from 1. None for a picture of one page."""
    document: str | None = None
    error: str | None = None
    """Why the picture or its blank could not be read."""
    pictures: dict[str, bytes] = field(default_factory=dict, repr=False, compare=False)
    """On request, PNG files by name: the straightened page, its ink alone, and a crop of each filled entry."""

    def to_json(self) -> dict[str, Any]:
        return as_json(self)


def signed(entries: Iterable[FormEntry], complete: bool) -> bool | None:
    """True if every signature entry has ink, False if one has none, and None if that is not known.

    Unless the entries are `complete`, a page that was not seen may have another.
    """
    inked = [each.filled for each in entries if each.signature]
    return False if False in inked else True if inked and all(inked) and complete else None
