"""What `inspect`, `status` and `check` return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from esdocimg.jsonable import as_json
from esdocimg.stores.protocol import Fault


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
        return as_json(self)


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
        return as_json(self)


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
