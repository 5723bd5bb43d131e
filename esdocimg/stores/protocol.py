"""What every store does. Failures raise StoreError."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, Self

from esdocimg.errors import FieldError
from esdocimg.features.record import FORMAT_VERSION, Description
from esdocimg.jsonable import as_json
from esdocimg.stores.fields import Condition, Fields, Kinds

Field = Literal["lines", "profiles", "words"]
"""`lines` and `profiles` (rows and columns) are searched by n-grams of symbols, `words` by visual words."""

Part = Literal["spots", "preview", "thumbnail"]
PARTS: tuple[Part, ...] = ("spots", "preview", "thumbnail")

MAX_TERMS = 1000
"""The most terms in one Ask: every server accepts that many, with a dozen filters."""
MAX_RANKED = 10_000
"""The most pages in one ranking: a server's `index.max_result_window`."""


class Place(NamedTuple):
    """Where a file lay. Once it is not found, this tells whether it was taken away or is merely out of reach."""

    mount: str
    """The topmost folder above it that was on the same device; for a followed document, the index that held it."""
    device: int
    link: str
    """The last symbolic link in its path, if there was one."""
    inode: int = 0
    """Its folder's."""
    feeder: str = ""
    """The default source of the run that stored it, if that went on under an earlier one."""


class Position(NamedTuple):
    """A place in the order of pages. It stays valid when its page is gone; with no id, it lies before the path."""

    path: str = ""
    id: str = ""


@dataclass(frozen=True)
class FileRecord:
    """A stored file. Its identity is its `document` if it has one, or else its `path` and the `source` that fed it.

    One of no pages is a trace: it keeps the tags and fields of a file that is gone, in case that comes back.
    """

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
    document: str | None = None
    """The user's own id. `path` is then only a name to show."""
    fields: Fields = field(default_factory=dict, hash=False)
    format: int = FORMAT_VERSION
    """The version in which its pages were described."""
    place: Place | None = None
    read: int = field(default_factory=time.time_ns, compare=False)
    """When its content was read, in nanoseconds since 1970."""
    edited: dict[str, int] = field(default_factory=dict, compare=False)
    """When each tag and field was last set or taken away: see versions.py."""
    copied_from: str = field(default="", compare=False)
    """The `Store.identity` of the index that its content was copied from."""


@dataclass(frozen=True)
class ColorFilter:
    key: tuple[float, ...]
    threshold: float = 0.75
    features: str = "F7"


@dataclass(frozen=True)
class Scope:
    """Filters applied inside the store. A page must pass them all."""

    tags: tuple[str, ...] = ()
    under: str | None = None
    """The file, or a folder above it."""
    color: ColorFilter | None = None
    where: tuple[Condition, ...] = ()
    ids: tuple[str, ...] | None = None
    """The page's document must be one of these."""
    filter: str | None = None
    """A query in the server's own language, as JSON."""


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
class PageRef:
    """Names a stored page. Every result that is a page begins with these."""

    id: str
    source: str
    path: str
    page: int
    """Counted from 1."""
    tags: tuple[str, ...]
    document: str | None = field(default=None, kw_only=True)
    """The user's own id for the file, if it was added with one."""
    fields: Fields = field(default_factory=dict, hash=False, kw_only=True)

    @classmethod
    def of(cls, ref: PageRef, **findings: Any) -> Self:
        """A record of this class for a page, with what was found of it."""
        return cls(**{name: getattr(ref, name) for name in PageRef.__annotations__}, **findings)

    def to_json(self) -> dict[str, Any]:
        return as_json(self)


@dataclass(frozen=True)
class StoredPage(PageRef):
    """A page's particulars. The Parts that were not asked for are empty."""

    color: tuple[float, ...]
    spots: bytes = b""
    preview: bytes = b""
    thumbnail: bytes = b""
    pages: int = 1
    """How many its file has."""
    format: int = FORMAT_VERSION
    """The version in which it was described."""

    @property
    def lossy(self) -> bool:
        """Whether its preview may have lost faint print, as those of format 1 did."""
        return self.format == 1


@dataclass(frozen=True)
class Totals:
    files: int
    pages: int
    blank_pages: int
    bytes: int | None
    tags: dict[str, int]
    sources: dict[str, int]
    """Like `tags`, it counts pages."""


@dataclass(frozen=True)
class Fault:
    """Something that `check` found."""

    problem: str
    path: str | None = None
    """The file that it concerns, or None for a part of the store."""
    document: str | None = None
    repaired: bool = False
    note: str | None = None
    """How it was repaired, or why it could not be."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


class Writer(Protocol):
    """Leaving its context commits, also on an exception; a `put` that did not finish never counts as complete."""

    def put(self, file: FileRecord, pages: Iterable[Description], amends: FileRecord | None = None) -> None:
        """Replace the file's pages by these `file.pages`, streaming them. If `pages` raises, the old ones stay.

        Where writers may overlap, what is stored is `versions.merged` of this record and theirs. A change to a
        stored file names that as `amends`, and is refused if another writer removes the file meanwhile.
        """

    def remove(self, file: FileRecord, spare_later: bool = False) -> None:
        """Remove the file. With `spare_later`, content that another writer has read since this record's stays."""

    def commit(self) -> dict[str, FieldError]:
        """Make all that was written durable and searchable. Gives why any file was refused, by its `file_key`."""


class Store(Protocol):
    """Reading is safe from several threads, and sees what other processes commit."""

    @property
    def place(self) -> str:
        """Names the store in messages. It holds no secret."""

    @property
    def shared(self) -> bool:
        """Whether other machines can reach it."""

    @property
    def identity(self) -> str:
        """Tells a server's index from any other, whatever its name or alias. It is empty for a folder."""

    @property
    def ngram(self) -> int: ...

    def rank(self, asks: Sequence[Ask], top: int, scope: Scope) -> list[list[Scored]]:
        """Each ask's best pages, in one round trip, in the same order from run to run."""

    def fetch(self, ids: Sequence[str], parts: Sequence[Part] = ()) -> list[StoredPage]:
        """The pages in the order of `ids`, leaving out any that are gone."""

    def by_color(self, scope: Scope, top: int | None) -> Iterator[Scored]:
        """Pages that pass `scope.color`, most similar first, scored by Tanimoto similarity; all if `top` is None."""

    def browse(self, scope: Scope, after: str | None, count: int) -> list[str]:
        """Page ids in order of path and page, from the one after the id `after`, which must still be stored."""

    def positions(
        self, scope: Scope, after: Position, count: int, *, first_pages: bool = False, named: str = ""
    ) -> list[Position]:
        """The same order from any place in it: of the files whose name holds each word of `named`, in either case.

        There are fewer than `count` only at the end.
        """

    def children(self, scope: Scope, most: int) -> list[Position] | None:
        """The first page of each file directly in `scope.under`, and of one file in each of its subfolders.

        They come in no order. None if there are more than `most`, which may be up to MAX_RANKED.
        """

    def files(self, source: str | None = None, under: str | None = None, traces: bool = False) -> Iterator[FileRecord]:
        """Traces are among them only on request."""

    def document(self, id: str, traces: bool = False) -> FileRecord | None: ...

    def with_content(self, digest: str) -> FileRecord | None:
        """Some file with this content. One that was last written in format 1 is not looked at."""

    def kinds(self) -> Kinds:
        """Of every field that a file has ever had."""

    def descriptions(self, file: FileRecord) -> Iterator[Description]:
        """A file's pages in order, as they were put. One that is missing or spoilt raises DamagedError."""

    def totals(self) -> Totals: ...

    def revision(self) -> str:
        """A mark that changes whenever a file is added, replaced, relabelled or removed."""

    def writer(self, wait: float = 0) -> AbstractContextManager[Writer]:
        """A store that takes one writer at a time waits so many seconds for its turn."""

    def close(self) -> None: ...
