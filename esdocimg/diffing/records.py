"""What `diff` returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from esdocimg.comparison.records import Difference

if TYPE_CHECKING:
    from PIL.Image import Image

    from esdocimg.arrays import Rgb

DiffVerdict = Literal["same", "marked", "changed", "unsure", "different", "missing", "extra"]


Basis = Literal["content", "original", "preview"]


HEADLINES: dict[DiffVerdict, str] = {
    "same": "The same",
    "marked": "The same print, with added ink",
    "changed": "The print differs",
    "unsure": "Cannot tell",
    "different": "Not the same page",
    "missing": "Not in the copy",
    "extra": "Not in the original",
}


@dataclass(frozen=True)
class PageDiff:
    """A page of the original and its page in the copy. A `missing` one has no `copy_page`, an `extra` one no `page`."""

    page: int | None
    copy_page: int | None
    verdict: DiffVerdict
    differences: tuple[Difference, ...] = ()
    reason: str | None = None
    moved: bool = False
    """The copy has it out of order."""
    blank: bool = False
    drawing: Image | None = field(default=None, repr=False, compare=False)
    aligned: tuple[Rgb, Rgb] | None = field(default=None, repr=False, compare=False)
    """With the drawing: the original and the copy in one frame, if they are the same page."""

    @property
    def agrees(self) -> bool:
        """Whether the print is surely the same and in its place. Blank pages, as from a duplex scan, do not count."""
        return self.blank or (self.verdict in ("same", "marked") and not self.moved)

    def to_json(self) -> dict[str, Any]:
        record = {name: getattr(self, name) for name in ("page", "copy_page", "verdict", "reason", "moved", "blank")}
        return record | {"differences": [each.to_json() for each in self.differences]}
