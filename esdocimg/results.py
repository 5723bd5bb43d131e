"""What a Library returns. `to_json` gives a record as the command line's `--json` prints it."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from esdocimg.search.records import Hit
from esdocimg.stores.fields import Fields
from esdocimg.stores.protocol import Fault

if TYPE_CHECKING:
    from esdocimg.ingest import Outcome

DIGITS = 5


@dataclass(frozen=True)
class SearchResult:
    """The answer for one picture, or for one page of a picture that has several."""

    query: str | None
    """The picture's path as it was given, or None for bytes, an image or an array."""
    hits: tuple[Hit, ...] = ()
    """Best first."""
    ambiguous: bool = False
    """The picture shows only what several pages share."""
    reason: str | None = None
    """Why there was nothing to go on, as in a blank picture."""
    error: str | None = None
    """Why the picture could not be read."""
    query_page: int | None = None
    """Counted from 1. None for a picture of one page."""

    @property
    def confirmed(self) -> bool:
        """Whether the library holds what the picture shows, on one page or on several."""
        return bool(self.hits) and self.hits[0].verdict == "match"

    @property
    def match(self) -> Hit | None:
        """The one page that the picture shows, if there is one."""
        return self.hits[0] if self.confirmed and not self.ambiguous else None

    def to_json(self) -> dict[str, Any]:
        notes = {name: getattr(self, name) for name in ("query_page", "ambiguous", "reason", "error")}
        hits = [_hit_json(hit) for hit in self.hits]
        return {"query": self.query, "hits": hits} | {name: note for name, note in notes.items() if note}


def _hit_json(hit: Hit) -> dict[str, Any]:
    return asdict(hit) | {
        "score": _rounded(hit.score),
        "corners": hit.corners and [[_rounded(x), _rounded(y)] for x, y in hit.corners],
        "color": _rounded(hit.color),
        "differences": [each.to_json() for each in hit.differences],
        "tags": list(hit.tags),
    }


def _rounded(value: float) -> float:
    return round(float(value), DIGITS)


@dataclass(frozen=True)
class ColorHit:
    """A stored page in colours like a picture's."""

    path: str
    page: int
    color: float
    """The Tanimoto similarity, over the feature set that was asked for."""
    id: str
    source: str
    tags: tuple[str, ...]
    document: str | None = None
    fields: Fields = field(default_factory=dict, hash=False)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"color": _rounded(self.color), "tags": list(self.tags)}


@dataclass(frozen=True)
class Inspection:
    """A picture's symbol strings and colour key."""

    lines: tuple[str, ...]
    rows: str
    columns: str
    color: tuple[float, ...]
    words: tuple[str, ...] = ()
    """The visual words that its page most likely has."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"lines": list(self.lines), "color": list(self.color), "words": list(self.words)}


@dataclass(frozen=True)
class Status:
    """What a library holds."""

    files: int
    pages: int
    blank_pages: int
    bytes: int | None
    """None where the server does not tell."""
    tags: dict[str, int]
    sources: dict[str, int]
    """The number of pages with each tag, and from each source."""
    place: str
    """The index and where it is, in words."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Checkup:
    """What `check` read, and what it found."""

    files: int
    pages: int
    faults: tuple[Fault, ...]

    @property
    def sound(self) -> bool:
        """Whether nothing is wrong, or nothing any more."""
        return all(fault.repaired for fault in self.faults)


@dataclass
class Summary:
    """What `index`, `remove` or `copy` did, or in a dry run would do."""

    files: Counter[str] = field(default_factory=Counter)
    pages: Counter[str] = field(default_factory=Counter)
    """Both by status: added, updated, unchanged, moved, removed, skipped or failed."""
    blank_pages: int = 0
    """Among those that were written."""
    failures: list[Outcome] = field(default_factory=list)

    def add(self, outcome: Outcome) -> None:
        self.files[outcome.status] += 1
        self.pages[outcome.status] += outcome.pages
        self.blank_pages += outcome.blank
        if outcome.status == "failed":
            self.failures.append(outcome)
