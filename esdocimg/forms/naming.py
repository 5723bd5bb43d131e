"""Which entries a page has: the boxes that the user has named, or else its own form fields."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple, TypeAlias

from esdocimg.arrays import Rgb
from esdocimg.comparison.pages import PageSource
from esdocimg.diffing.ignoring import parse_box
from esdocimg.errors import UsageError
from esdocimg.structure import FormField, Structure, Word

Entries: TypeAlias = str | os.PathLike[str] | bytes | Iterable[Mapping[str, Any]] | None
"""A JSON file's path or content, or what it holds: a list of objects with `name` and `box`."""

MOST_ENTRIES, MOST_BYTES = 10_000, 10_000_000
EXAMPLE = '[{"name": "Signature", "page": 2, "box": [0.1, 0.8, 0.5, 0.86]}]'
_KEYS = {"name", "box", "page", "signature", "file", "filled", "text"}
"""The last two are of `extract`'s own output, which may be given back."""


class _Named(NamedTuple):
    field: FormField
    page: int
    file: str | None
    """The name of the one blank that it is for."""

    def is_for(self, path: str) -> bool:
        return self.file in (None, path, PureWindowsPath(path).name)  # It splits at both kinds of slash.


@dataclass(frozen=True)
class NamedEntries:
    named: tuple[_Named, ...] = ()

    @staticmethod
    def parse(given: Entries) -> NamedEntries:
        if given is None:
            return NamedEntries()
        listed = _loaded(given) if isinstance(given, str | os.PathLike | bytes) else given
        listed = listed.get("entries") if isinstance(listed, Mapping) else listed
        if not isinstance(listed, Iterable) or isinstance(listed, str) or not (listed := list(listed)):
            raise UsageError(f"The entries must be a list such as {EXAMPLE}.")
        if len(listed) > MOST_ENTRIES:
            raise UsageError(f"The entries are over the limit of {MOST_ENTRIES:,}.")
        return NamedEntries(tuple(_entry(number, each) for number, each in enumerate(listed, 1)))

    def check(self, blanks: Mapping[str, int]) -> None:
        """Refuse an entry on a page that none of its blanks has, given the number of pages of each."""
        for each in self.named:
            lengths = {path: pages for path, pages in blanks.items() if each.is_for(path)}
            if lengths and each.page > lengths[path := max(lengths, key=lengths.__getitem__)]:
                raise UsageError(
                    f"The entry {each.field.name!r} is on page {each.page}, but the last of {path} is {lengths[path]}."
                )

    def name_any(self, path: str) -> bool:
        return any(each.is_for(path) for each in self.named)

    def blank(self, original: PageSource, path: str, page: int) -> Blank:
        """A page with its entries."""
        named = [each.field for each in self.named if each.page == page and each.is_for(path)]
        own = [
            each._replace(kind="signature") if _says_signature(each.name) else each
            for each in original.structure.fields
        ]
        return Blank(original, tuple(_distinct(named if self.name_any(path) else own)))


@dataclass(frozen=True)
class Blank:
    """A page to compare with, on which type in any entry is added and not a change."""

    _original: PageSource
    entries: tuple[FormField, ...]

    @property
    def coloured(self) -> bool:
        return self._original.coloured

    @property
    def lossy(self) -> bool:
        return self._original.lossy

    @property
    def digital(self) -> bool:
        return self._original.digital

    @property
    def structure(self) -> Structure:
        return replace(self._original.structure, fields=self._original.structure.fields + self.entries)

    @property
    def words(self) -> list[Word]:
        return self._original.words

    def read(self, pixels: int, printed: bool = False) -> Rgb:
        return self._original.read(pixels, printed)


def _loaded(given: str | os.PathLike[str] | bytes) -> Any:
    name = "The entries" if isinstance(given, bytes) else os.fspath(given)
    try:
        if not isinstance(given, bytes):
            with Path(given).open("rb") as file:
                given = file.read(MOST_BYTES + 1)
        if len(given) > MOST_BYTES:
            raise UsageError(f"{name}: over the limit of {MOST_BYTES // 10**6} MB.")
        return json.loads(given)
    except OSError as error:
        raise UsageError(f"Cannot read {name}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{name}: not JSON ({error}). A list such as {EXAMPLE} is needed.") from error


def _entry(number: int, given: object) -> _Named:
    try:
        if not (isinstance(given, Mapping) and isinstance(name := given.get("name"), str) and name):
            raise ValueError(f"it needs a name and a box, as in {EXAMPLE}")
        if unknown := given.keys() - _KEYS:
            raise ValueError(f"{min(map(str, unknown))!r} is none of name, box, page, signature and file")
        page, signature, file = given.get("page", 1), given.get("signature", _says_signature(name)), given.get("file")
        if type(page) is not int or page < 1:
            raise ValueError("its page is a number from 1")
        if not isinstance(signature, bool) or not isinstance(file, str | None):
            raise ValueError("signature is true or false, and file is a name")
        box = parse_box(given.get("box") or ())
    except ValueError as error:
        raise UsageError(f"Entry {number}: {error}.") from error
    return _Named(FormField(name, "signature" if signature else "text", box, True), page, file)


def _says_signature(name: str) -> bool:
    """Whether a name ends in that word, as `Tenant's signature` does and `Signature date` does not."""
    return name.lower().rstrip("0123456789 _-[]").endswith("signature")


def _distinct(fields: list[FormField]) -> Iterable[FormField]:
    """The buttons of a radio group share a name, and a stored preview keeps none."""
    seen: Counter[str] = Counter()
    for each in fields:
        seen[name := each.name or "field"] += 1
        yield each._replace(name=f"{name} ({seen[name]})" if seen[name] > 1 else name)
