"""A search's answer in plain words."""

from __future__ import annotations

from esdocimg.cli.output import Piece, say, say_table
from esdocimg.results import SearchResult
from esdocimg.search.records import Corners, Hit

COLORS = {"match": "green", "similar": "yellow", "unconfirmed": "dim"}
WHOLE = 0.8
"""An outline that spans this much of a page's width or height counts as spanning all of it."""


def name_of(result: SearchResult) -> str:
    return f"{result.query}, page {result.query_page}" if result.query_page else str(result.query)


def headline(result: SearchResult) -> tuple[Piece, ...]:
    if result.reason:
        return ("Nothing to go on: ", "yellow"), f"{result.reason.rstrip('.')}."
    if result.ambiguous:
        return ("Ambiguous: ", "yellow"), "the picture shows only what several pages share."
    if not result.hits or result.hits[0].verdict == "unconfirmed":
        return ("Not found: ", "red"), "no stored page could be confirmed."
    best = result.hits[0]
    if best.verdict == "similar":
        return ("Similar only: ", "yellow"), f"like {_page(best)}, but with other printed content."
    return ("Found: ", "green"), (_page(best), "bold"), f" ({place(best.corners)})" if best.corners else ""


def _page(hit: Hit) -> str:
    return f"{hit.path}, page {hit.page}"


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


def say_result(result: SearchResult) -> None:
    say((name_of(result), "bold"))
    say("  ", *headline(result))
    if len(result.hits) > (result.match is not None):
        say_table(("Verdict", "Score", "Where", "Page", "File"), map(_row, result.hits), (-11, 5, -13, 5))


def _row(hit: Hit) -> tuple[Piece, ...]:
    where = "" if hit.verdict == "unconfirmed" else place(hit.corners)
    return (hit.verdict, COLORS[hit.verdict]), f"{hit.score:.2f}", where, str(hit.page), hit.path
