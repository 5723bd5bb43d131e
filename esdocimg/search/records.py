"""What a search returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from esdocimg.comparison.records import Corners, Difference, PrintVerdict
from esdocimg.jsonable import as_json
from esdocimg.stores.protocol import PageRef

Verdict = Literal["match", "similar", "unconfirmed"]
Signal = Literal["spots", "lines", "profiles"]


@dataclass(frozen=True)
class Hit(PageRef):
    """A stored page that a picture may show."""

    score: float
    """From 0 to 1; hits come in falling order of it."""
    verdict: Verdict
    """Whether it is this page."""
    corners: Corners | None
    """The picture's four corners, clockwise from its top left, as (x, y) fractions of the page."""
    color: float
    """The Tanimoto similarity of the colour keys."""
    differences: tuple[Difference, ...] = ()
    """Where the print has changed, where ink was added, and what the picture does not show well enough."""
    checked: float = 0.0
    """The share of the page's print within the picture where a changed digit would have been seen."""
    comparison: PrintVerdict | None = None
    """Whether the print is the same: `same`, `marked` or `unsure` for a match, `changed` for a similar page."""
    reason: str | None = None
    """Why it is `unsure`; or, if it is `changed`, that so much differs that it seems another document on the form."""
    advice: str | None = None
    """What to do about an `unsure` one."""
    rewrapped: bool = False
    """It is a `similar` page that has the picture's passage in other lines."""
    text: str | None = None
    """On request, the words within its corners, from the original's text layer."""


@dataclass(frozen=True)
class ColorHit(PageRef):
    """A stored page in colours like a picture's."""

    color: float
    """The Tanimoto similarity, over the feature set that was asked for."""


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
        return {"query": self.query, "hits": as_json(self.hits)} | {name: note for name, note in notes.items() if note}
