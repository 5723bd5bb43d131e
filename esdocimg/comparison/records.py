"""The words in which a comparison is told. It imports nothing heavy, since every result names these."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, get_args

from esdocimg.jsonable import as_json
from esdocimg.structure import Box

Kind = Literal["changed", "added", "unclear"]
PrintVerdict = Literal["same", "marked", "unsure", "changed", "different"]
Corners = tuple[tuple[float, float], ...]

SEVERITY: tuple[PrintVerdict, ...] = get_args(PrintVerdict)
"""The one order of the verdicts on a page's print, from the mildest."""
AGREEING: tuple[PrintVerdict, ...] = ("same", "marked")
"""The verdicts which promise that every glyph was seen to be the same."""

DiffVerdict = Literal[PrintVerdict, "reflowed", "missing", "extra"]


Basis = Literal["content", "original", "preview"]


HEADLINES: dict[DiffVerdict, str] = {
    "same": "The same",
    "marked": "The same print, with added ink",
    "changed": "The print differs",
    "unsure": "Cannot tell",
    "different": "Not the same page",
    "reflowed": "The same words, in other places",
    "missing": "Not in the copy",
    "extra": "Not in the original",
}


BLURRED = "the copy is too blurred, coarse or creased to show a changed digit"
CREASED = "folds or creases hide some of the print"
HIDDEN = "something covers some of the print"
PARTIAL = "the copy does not show all of the page"
LARGER = "the copy has print beyond the edges of the original"
OUTDATED = "the page was stored by an earlier version, which lost its faint print"
OTHER_DOCUMENT = "so much differs that it is most likely another document on the same form"
ADVICE = {
    BLURRED: "Take it again from closer, in focus and in even light, or scan it in grey at 300 dpi.",
    CREASED: "Flatten the paper and take it again.",
    HIDDEN: "Move what covers it and take it again. If that is ink, read those places by eye.",
    PARTIAL: "Take it again with the whole page in view.",
    LARGER: "Read what lies beyond the original's edges, or take it again with only this page in view.",
    OUTDATED: "Run `esdocimg index` on its file again.",
}
"""What to do, for each reason why a page is `unsure`."""

KINDS: dict[Kind, str] = {"changed": "changed print", "added": "added ink", "unclear": "not checked"}


def percent(checked: float) -> str:
    """Rounded down, so that 100% means all."""
    return f"{int(100 * checked + 1e-6)}%"


def in_a_sentence(verdict: PrintVerdict, reason: str | None, checked: float) -> str:
    """What a search says of a hit's print."""
    if verdict == "unsure":
        return f"{percent(checked)} of the print was checked, but {reason}."
    return "The print is the same." if verdict == "same" else f"{(reason or HEADLINES[verdict]).capitalize()}."


@dataclass(frozen=True)
class Difference:
    kind: Kind
    """Changed print, ink added by a pen or stamp, or print that the picture does not show well enough."""
    box: Box
    """Left, top, right and bottom, as fractions of the stored or original page."""
    was: str | None = None
    now: str | None = None
    """The words there on the original and on the copy: "" where there are none, None where they were not read."""
    copy_page: int | None = None
    copy_box: Box | None = None
    """Where text has moved: its place in the copy, as fractions of that page."""

    def wording(self, most: int = 200) -> str:
        """As in `240.73 → 740.73`, with at most so many letters a side; nothing where no words are known."""
        was, now = (each and (each if len(each) <= most else f"{each[: most - 1]}…") for each in (self.was, self.now))
        if self.kind != "changed" or not (was or now):
            return was or now or ""
        return " → ".join("(not read)" if each is None else each or "(nothing)" for each in (was, now))

    def to_json(self) -> dict[str, Any]:
        return as_json(self)
