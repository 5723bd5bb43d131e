"""What `containing` returns."""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Self

from esdocimg.comparison.records import Corners
from esdocimg.stores.protocol import PageRef


@dataclass(frozen=True)
class Occurrence(PageRef):
    """A stored page that holds what a picture shows."""

    corners: Corners
    """Where: the picture's corners, clockwise from its top left, as (x, y) fractions of the page."""
    score: float
    """The share of the picture's print that is there."""
    rewrapped: bool
    """It is a passage whose lines break elsewhere on the page. `corners` are then those of its lines."""


class Occurrences:
    """An iterator that gives each as it is found. Closing it ends the work."""

    def __init__(self, start: Callable[[Occurrences], Generator[Occurrence, None, None]]) -> None:
        self.examined = 0
        """The pages that were looked at so far."""
        self.stopped_early = False
        """Once it has ended: whether pages were left, because so many in a row had held nothing."""
        self.failures: list[tuple[PageRef, str]] = []
        """The pages that could not be looked at, each with the cause."""
        self._found = start(self)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Occurrence:
        return next(self._found)

    def close(self) -> None:
        self._found.close()
