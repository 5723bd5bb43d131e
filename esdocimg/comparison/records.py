"""The words in which a comparison is told. It imports nothing heavy, since every result names these."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, get_args

from esdocimg.jsonable import as_json

Kind = Literal["changed", "added", "unclear"]
PrintVerdict = Literal["same", "marked", "unsure", "changed", "different"]
Box = tuple[float, ...]
Corners = tuple[tuple[float, float], ...]

SEVERITY: tuple[PrintVerdict, ...] = get_args(PrintVerdict)
"""The one order of the verdicts on a page's print, from the mildest."""
AGREEING: tuple[PrintVerdict, ...] = ("same", "marked")
"""The verdicts which promise that every glyph was seen to be the same."""

DiffVerdict = Literal[PrintVerdict, "missing", "extra"]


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

BLURRED = "the copy is too blurred, coarse or creased to show a changed digit"
PARTIAL = "the copy does not show all of the page"
LARGER = "the copy has print beyond the edges of the original"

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
        return as_json(self)
