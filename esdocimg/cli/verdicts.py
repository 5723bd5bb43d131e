"""A search's answer in plain words."""

from __future__ import annotations

from collections.abc import Sequence

from esdocimg.cli.output import Piece, say, say_table, with_id
from esdocimg.comparison.records import KINDS, Corners, Difference, checked_in_words, percent
from esdocimg.search.records import Hit, SearchResult

KIND_COLORS = {"changed": "red", "added": "blue", "unclear": "yellow"}
MOST_LISTED = 12
COLORS = {"match": "green", "similar": "yellow", "unconfirmed": "dim"}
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
    if _is_rewrapped(best):
        return ("Similar only: ", "yellow"), f"{_page(best)} has this passage in other lines ({place(best.corners)})."
    if best.verdict == "similar":
        return ("Similar only: ", "yellow"), f"like {_page(best)}, but the print differs."
    if places := _side_by_side(result):
        return ("Found: ", "green"), f"{len(set(places.values()))} pages side by side."
    return ("Found: ", "green"), (_page(best), "bold"), f" ({place(best.corners)})" if best.corners else ""


def _is_rewrapped(hit: Hit) -> bool:
    """Any other similar page has a box of changed print."""
    return hit.verdict == "similar" and not hit.differences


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
        columns = "Verdict", "Score", "Checked", "In the picture", "Page", "File"
        say_table(columns, (_row(hit, places.get(hit)) for hit in result.hits), (-11, 5, 7, -14, 5))
        return
    if result.hits and (best := result.hits[0]).verdict != "unconfirmed" and not _is_rewrapped(best):
        say("  ", checked_in_words(best.checked))
        say_differences(best.differences)
    if len(result.hits) > (result.match is not None):
        columns = "Verdict", "Score", "Checked", "Where", "Page", "File"
        say_table(columns, (_row(hit, hit.corners) for hit in result.hits), (-11, 5, 7, -13, 5))


def _row(hit: Hit, corners: Corners | None) -> tuple[Piece, ...]:
    seen = ("", "") if hit.verdict == "unconfirmed" else (percent(hit.checked), place(corners))
    return (hit.verdict, COLORS[hit.verdict]), f"{hit.score:.2f}", *seen, str(hit.page), with_id(hit.path, hit.document)


def say_differences(differences: Sequence[Difference]) -> None:
    """Numbered as they are in a drawing. Changed print is the last to be left out."""
    listed = sorted(enumerate(differences, 1), key=lambda each: each[1].kind != "changed")[:MOST_LISTED]
    for number, difference in sorted(listed):
        left, top, right, bottom = difference.box
        kind = f"{KINDS[difference.kind]:<15}", KIND_COLORS[difference.kind]
        say(f"{number:>4}  ", kind, f"{(top + bottom) / 2:.0%} down, {(left + right) / 2:.0%} across")
    if len(differences) > MOST_LISTED:
        say(f"      and {len(differences) - MOST_LISTED:,} more")
