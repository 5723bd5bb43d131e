"""What `containing` returns."""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from esdocimg.comparison.records import Corners
from esdocimg.stores.fields import Fields


@dataclass(frozen=True)
class Occurrence:
    """A stored page that holds what a picture shows."""

    path: str
    page: int
    corners: Corners
    """Where: the picture's corners, clockwise from its top left, as (x, y) fractions of the page."""
    score: float
    """The share of the picture's print that is there."""
    rewrapped: bool
    """It is a passage whose lines break elsewhere on the page. `corners` are then those of its lines."""
    id: str
    source: str
    tags: tuple[str, ...]
    document: str | None = None
    fields: Fields = field(default_factory=dict, hash=False)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"corners": [list(corner) for corner in self.corners], "tags": list(self.tags)}


class Occurrences:
    """An iterator that gives each as it is found. Closing it ends the work."""

    def __init__(self, start: Callable[[Occurrences], Generator[Occurrence, None, None]]) -> None:
        self.examined = 0
        """The pages that were looked at so far."""
        self.stopped_early = False
        """Once it has ended: whether pages were left, because so many in a row had held nothing."""
        self._found = start(self)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Occurrence:
        return next(self._found)

    def close(self) -> None:
        self._found.close()
