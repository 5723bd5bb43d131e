"""What `containing` returns."""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Self

from esdocimg.comparison.records import Box, Corners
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
        """The pages that were looked at so far. A sweep begins the count anew."""
        self.total: int | None = None
        """Once a sweep through all the pages has begun, their number."""
        self.too_poor = False
        """Whether that is because the picture, as it is printed, has too few features for the index."""
        self.stopped_early = False
        """Once it has ended: whether that sweep left pages, because so many in a row had held nothing."""
        self.part: Box | None = None
        """Where in a loose picture the thing lies that recurs, once only that is sought."""
        self.failures: list[tuple[PageRef, str]] = []
        """The pages that could not be looked at, each with the cause."""
        self._found = start(self)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Occurrence:
        return next(self._found)

    def close(self) -> None:
        self._found.close()
