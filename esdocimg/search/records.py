"""What a search returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, Self

from esdocimg.comparison.records import Corners, Difference
from esdocimg.stores.fields import Fields
from esdocimg.stores.protocol import StoredPage

Verdict = Literal["match", "similar", "unconfirmed"]
Signal = Literal["spots", "lines", "profiles"]


@dataclass(frozen=True)
class Hit:
    """A stored page that a picture may show."""

    path: str
    page: int
    """Counted from 1."""
    score: float
    """From 0 to 1; hits come in falling order of it."""
    verdict: Verdict
    corners: Corners | None
    """The picture's four corners, clockwise from its top left, as (x, y) fractions of the page."""
    color: float
    """The Tanimoto similarity of the colour keys."""
    id: str
    source: str
    tags: tuple[str, ...]
    differences: tuple[Difference, ...] = ()
    """Where the print has changed, where ink was added, and what the picture does not show well enough."""
    checked: float = 0.0
    """The share of the page's print within the picture where a changed digit would have been seen."""
    document: str | None = None
    """The user's own id for the file, if it was added with one."""
    fields: Fields = field(default_factory=dict, hash=False)

    @classmethod
    def of(cls, page: StoredPage, **findings: Any) -> Self:
        """The page's own particulars, and by name what the search found."""
        own = ("path", "page", "id", "source", "tags", "document", "fields")
        return cls(**{name: getattr(page, name) for name in own}, **findings)


@dataclass(frozen=True)
class Finding:
    hits: tuple[Hit, ...]
    ambiguous: bool = False
    """The picture shows only what several pages share."""
    reason: str | None = None
    """Why there was nothing to go on, for a picture that could not be searched."""
