"""What verification finds. It imports nothing heavy, since every result names these."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal["changed", "added", "unclear"]
Box = tuple[float, ...]
Corners = tuple[tuple[float, float], ...]

AKIN = 0.2
"""With a smaller share of agreeing print, a page is another one, and not this one changed."""
KINDS: dict[Kind, str] = {"changed": "changed print", "added": "added ink", "unclear": "not checked"}


def percent(checked: float) -> str:
    """Rounded down, so that 100% means all."""
    return f"{int(100 * checked + 1e-6)}%"


def checked_in_words(checked: float) -> str:
    if checked == 1:
        return "All the print in the picture was clear enough to show a changed digit."
    return f"{percent(checked)} of the print in the picture was clear enough to show a changed digit."


@dataclass(frozen=True)
class Difference:
    kind: Kind
    """Changed print, ink added by a pen or stamp, or print that the picture does not show well enough."""
    box: Box
    """Left, top, right and bottom, as fractions of the stored or original page."""

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "box": list(self.box)}


@dataclass(frozen=True)
class Evidence:
    """All that comparing one picture with one page has shown. Amounts are in cells, of which a letter has about two."""

    differences: tuple[Difference, ...]
    checked: float
    """The share of the page's print within the picture where a changed digit would have been seen."""
    printed: int
    """The page's print within the picture."""
    agreement: float
    """The share of it that correlates with the picture, however blurred that is, and is not suspected of a change."""
    changed: float
    added: float
    """How much the detector expects of each."""
    residual: float
    """The share of the picture's coarse contrast that the page does not explain. Tones and highlights count in it."""
    corners: Corners
    """The picture's corners on the page."""

    @property
    def agreeing(self) -> float:
        """The amount of print that agrees."""
        return self.printed * self.agreement

    def shows(self, kind: Kind) -> bool:
        return any(each.kind == kind for each in self.differences)
