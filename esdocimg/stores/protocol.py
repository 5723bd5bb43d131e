"""What every store does. Failures raise StoreError."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal, Protocol

from esdocimg.features.record import Description

Field = Literal["lines", "profiles", "words"]
"""`lines` and `profiles` (rows and columns) are searched by n-grams of symbols, `words` by visual words."""

Part = Literal["spots", "preview", "thumbnail"]

MAX_TERMS = 1000
"""The most terms in one Ask: every server accepts that many, with the filters."""


@dataclass(frozen=True)
class FileRecord:
    """A stored file. `source` names the machine that fed it; with `path` it is the file's identity."""

    source: str
    path: str
    stamp: str
    """Changes whenever the file may have changed. Opaque to the store."""
    digest: str
    """A hash of the content."""
    pages: int
    tags: tuple[str, ...] = ()
    complete: bool = True
    """False where a write was cut short, so that pages are missing, left over or of mixed versions."""


@dataclass(frozen=True)
class ColorFilter:
    key: tuple[float, ...]
    threshold: float = 0.75
    features: str = "F7"


@dataclass(frozen=True)
class Scope:
    """Filters applied inside the store. A page must have every tag, and be the file `under` or lie below it."""

    tags: tuple[str, ...] = ()
    under: str | None = None
    color: ColorFilter | None = None


@dataclass(frozen=True)
class Ask:
    """One BM25 query: distinct terms, each a visual word or exactly `Store.ngram` symbols."""

    field: Field
    terms: Sequence[str]


@dataclass(frozen=True)
class Scored:
    id: str
    score: float


@dataclass(frozen=True)
class StoredPage:
    """A page's particulars. The Parts that were not asked for are empty."""

    id: str
    source: str
    path: str
    page: int
    tags: tuple[str, ...]
    color: tuple[float, ...]
    spots: bytes = b""
    preview: bytes = b""
    thumbnail: bytes = b""


@dataclass(frozen=True)
class Totals:
    files: int
    pages: int
    blank_pages: int
    bytes: int | None
    tags: dict[str, int]
    sources: dict[str, int]
    """Like `tags`, it counts pages."""


class Writer(Protocol):
    """Leaving its context commits, also on an exception; a `put` that did not finish never counts as complete."""

    def put(self, file: FileRecord, pages: Iterable[Description]) -> None:
        """Replace the file's pages by these `file.pages`, streaming them. If `pages` raises, the old ones stay."""

    def remove(self, file: FileRecord) -> None: ...

    def commit(self) -> None:
        """Make all that was written durable and searchable."""


class Store(Protocol):
    """Reading is safe from several threads, and sees what other processes commit."""

    @property
    def place(self) -> str:
        """Names the store in messages. It holds no secret."""

    @property
    def ngram(self) -> int: ...

    def rank(self, asks: Sequence[Ask], top: int, scope: Scope) -> list[list[Scored]]:
        """Each ask's best pages, in one round trip, in the same order from run to run."""

    def fetch(self, ids: Sequence[str], parts: Sequence[Part] = ()) -> list[StoredPage]:
        """The pages in the order of `ids`, leaving out any that are gone."""

    def by_color(self, scope: Scope, top: int | None) -> Iterator[Scored]:
        """Pages that pass `scope.color`, most similar first, scored by Tanimoto similarity; all if `top` is None."""

    def browse(self, scope: Scope, after: str | None, count: int) -> list[str]:
        """Page ids in order of path and page, from the one after the id `after`; none if that page is gone."""

    def files(self, source: str | None = None, under: str | None = None) -> Iterator[FileRecord]: ...

    def descriptions(self, file: FileRecord) -> Iterator[Description]:
        """A file's pages in order, as they were put."""

    def totals(self) -> Totals: ...

    def writer(self) -> AbstractContextManager[Writer]: ...

    def close(self) -> None: ...
