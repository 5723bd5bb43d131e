"""What `diff` returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from esdocimg.comparison.records import ADVICE, AGREEING, Difference, DiffVerdict
from esdocimg.jsonable import as_json

if TYPE_CHECKING:
    from PIL.Image import Image

    from esdocimg.arrays import Rgb
    from esdocimg.drawing.comparisons import Pane

RESTYLED = "some words are in other type"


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
    allowed: bool = field(default=False, repr=False)
    """It is an extra page, and those were allowed."""
    panes: tuple[Pane, ...] = field(default=(), repr=False, compare=False)
    """With `draw`: the original's page, and each page of the copy that shows something of it."""
    aligned: tuple[Rgb, Rgb] | None = field(default=None, repr=False, compare=False)
    """With `draw`: the original and the copy in one frame, if they are the same page and its text has not moved."""

    @cached_property
    def drawing(self) -> Image | None:
        """With `draw`: the panes side by side, if both files have the page."""
        from esdocimg.drawing.comparisons import draw_panes

        return (
            draw_panes(self.panes, self.verdict, self.differences) if len(self.panes) > 1 and not self.blank else None
        )

    @property
    def agrees(self) -> bool:
        """Whether the print is surely the same and in its place. Blank pages, as from a duplex scan, do not count."""
        return self.blank or self.allowed or (self.verdict in AGREEING and not self.moved)

    @property
    def advice(self) -> str | None:
        """What to do about an `unsure` page."""
        return ADVICE.get(self.reason or "")

    def to_json(self) -> dict[str, Any]:
        return as_json(self) | {"advice": self.advice}
