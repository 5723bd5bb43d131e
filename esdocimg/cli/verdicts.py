"""A search's answer in plain words."""

from __future__ import annotations

from collections.abc import Sequence

from esdocimg.cli.output import Piece, say, say_table, with_id
from esdocimg.comparison.records import (
    HEADLINES,
    KINDS,
    SEVERITY,
    Corners,
    Difference,
    DiffVerdict,
    in_a_sentence,
    percent,
)
from esdocimg.search.records import Hit, SearchResult

KIND_COLORS = {"changed": "red", "added": "blue", "unclear": "yellow"}
MOST_LISTED = 12
COLORS = {"same": "green", "marked": "green", "unsure": "yellow"}
"""By comparison. Any other is red."""
MOST_LETTERS = 60
WHOLE = 0.8
"""An outline that spans this much of a page's width or height counts as spanning all of it."""


def name_of(result: SearchResult) -> str:
    return f"{result.query}, page {result.query_page}" if result.query_page else str(result.query)


def headline(result: SearchResult) -> tuple[Piece, ...]:
    if result.reason:
        return ("Nothing to go on: ", "yellow"), f"{result.reason.rstrip('.')}."
    if result.ambiguous:
        return ("Ambiguous: ", "yellow"), "the picture fits several pages that differ from each other."
    if not result.hits or result.hits[0].verdict == "unconfirmed":
        return ("Not found: ", "red"), "no stored page could be confirmed."
    best = result.hits[0]
    if best.rewrapped:
        return ("Similar only: ", "bold"), f"{_page(best)} has this passage in other lines ({place(best.corners)})."
    if best.verdict == "similar":
        lead = "Another document on this form: like" if best.reason else "Found, but it differs:"
        return (f"{lead} ", "red"), (_page(best), "bold")
    if places := _side_by_side(result):
        worst = max(places, key=lambda hit: SEVERITY.index(hit.comparison or "same"))
        return ("Found: ", _color(worst)), f"{len(set(places.values()))} pages side by side."
    lead = "Found, but not all of it could be checked: " if best.comparison == "unsure" else "Found: "
    return (lead, _color(best)), (_page(best), "bold"), f" ({place(best.corners)})" if best.corners else ""


def _color(hit: Hit) -> str:
    return COLORS.get(hit.comparison, "red") if hit.comparison else "dim" if hit.verdict == "unconfirmed" else "bold"


def explained(verdict: DiffVerdict, *remarks: str | None, dim: bool = False) -> tuple[Piece, ...]:
    """A verdict on a page's print in words and in its colour, with any remarks."""
    said = "; ".join(filter(None, remarks))
    return (HEADLINES[verdict], "dim" if dim else COLORS.get(verdict, "red")), f" ({said})" if said else ""


def _page(hit: Hit) -> str:
    return f"{with_id(hit.path, hit.document)}, page {hit.page}"


def place(corners: Corners | None) -> str:
    """Which part of the page an outline covers."""
    if corners is None:
        return ""
    words = []
    for axis, names in ((1, ("top", "middle", "bottom")), (0, ("left", "centre", "right"))):
        values = [min(1, max(0, corner[axis])) for corner in corners]
        if max(values) - min(values) < WHOLE:
            centre = (max(values) + min(values)) / 2
            words.append(names[(centre > 0.4) + (centre > 0.6)])
    return " ".join(words).replace("middle centre", "centre") or "whole page"


def _side_by_side(result: SearchResult) -> dict[Hit, Corners]:
    """Where in the picture each match lies, if they lie in several places."""
    from esdocimg.registration.outlines import as_corners, common_share, outline_from

    outlines = {hit: outline_from(hit.corners) for hit in result.hits if hit.verdict == "match" and hit.corners}
    places = {
        hit: as_corners(next(other for other in outlines.values() if other is own or common_share(own, other) > 0.5))
        for hit, own in outlines.items()
    }
    return places if len(set(places.values())) > 1 else {}


def say_result(result: SearchResult) -> None:
    say((name_of(result), "bold"))
    say("  ", *headline(result))
    if places := _side_by_side(result):
        columns = "Verdict", "Print", "Score", "Checked", "In the picture", "Page", "File"
        say_table(columns, (_row(hit, places.get(hit)) for hit in result.hits), (-11, -7, 5, 7, -14, 5))
        return
    if result.hits and (best := result.hits[0]).comparison:
        say("  ", in_a_sentence(best.comparison, best.reason, best.checked))
        say_differences(best.differences)
        if best.advice:
            say("  ", best.advice)
    if result.hits and result.hits[0].text:
        say("  ", ("It says: ", "dim"), result.hits[0].text)
    if len(result.hits) > (result.match is not None):
        columns = "Verdict", "Print", "Score", "Checked", "Where", "Page", "File"
        say_table(columns, (_row(hit, hit.corners) for hit in result.hits), (-11, -7, 5, 7, -13, 5))


def _row(hit: Hit, corners: Corners | None) -> tuple[Piece, ...]:
    verdicts = (hit.verdict, _color(hit)), (hit.comparison or "", _color(hit))
    seen = percent(hit.checked) if hit.comparison else "", place(corners) * (hit.verdict != "unconfirmed")
    return *verdicts, f"{hit.score:.2f}", *seen, str(hit.page), with_id(hit.path, hit.document)


def say_differences(differences: Sequence[Difference], indent: int = 0) -> None:
    """Numbered as they are in a drawing. Changed print is the last to be left out."""
    listed = sorted(enumerate(differences, 1), key=lambda each: each[1].kind != "changed")[:MOST_LISTED]
    for number, difference in sorted(listed):
        left, top, right, bottom = difference.box
        kind = f"{KINDS[difference.kind]:<15}", KIND_COLORS[difference.kind]
        where = (
            f"{(top + bottom) / 2:>4.0%} down, {(left + right) / 2:>3.0%} across  {difference.wording(MOST_LETTERS)}"
        )
        say(f"{number:>{4 + indent}}  ", kind, where.rstrip())
    if len(differences) > MOST_LISTED:
        say(" " * indent, f"      and {len(differences) - MOST_LISTED:,} more")
