"""The parts of an original that the user asks not to compare."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from esdocimg.errors import UsageError
from esdocimg.structure import Box


@dataclass(frozen=True)
class Ignored:
    """Boxes, each with the number of its page or None for all."""

    places: tuple[tuple[int | None, Box], ...] = ()

    @staticmethod
    def parse(given: str | Iterable[str]) -> Ignored:
        """From `PAGE:BOX`, as in `2:0.1,0.8,0.5,0.9` or `all:0,0.95,1,1`."""
        return Ignored(tuple(map(_place, [given] if isinstance(given, str) else given)))

    def on(self, page: int) -> list[Box]:
        return [box for number, box in self.places if number in (None, page)]

    def check(self, pages: int) -> None:
        """Refuse a page that the original does not have."""
        if beyond := [number for number, _ in self.places if number and number > pages]:
            raise UsageError(f"Cannot ignore page {beyond[0]}: the original's last page is {pages}.")


def parse_box(sides: Iterable[object]) -> Box:
    """Left, top, right and bottom as fractions of a page. Anything else raises a ValueError that says so."""
    try:
        left, top, right, bottom = (float(str(side)) for side in sides)
        if 0 <= left < right <= 1 and 0 <= top < bottom <= 1:
            return left, top, right, bottom
    except (ValueError, TypeError):
        pass
    raise ValueError("a box is left, top, right and bottom from 0 to 1, with left < right and top < bottom")


def _place(text: str) -> tuple[int | None, Box]:
    page, _, box = (part.strip() for part in str(text).partition(":"))
    if page.lower() != "all" and not (page.isdecimal() and int(page)):
        raise UsageError(f"Cannot ignore {text!r}: begin with a page's number or `all`, as in 2:0,0.8,0.5,1.")
    try:
        return int(page) if page.isdecimal() else None, parse_box(box.strip("[]").split(","))
    except ValueError as error:
        raise UsageError(f"Cannot ignore {text!r}: {error}.") from error
