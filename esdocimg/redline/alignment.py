"""Align two sequences of words. Nothing here looks at pixels.

Long sequences are cut at the runs of words that both have equally often, as in patience diff, so that time grows in
step with their length. What lies between is matched by its longest common runs.
"""

from __future__ import annotations

import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from esdocimg.redline.tokens import Token

RUNS = (12, 10_000), (4, 1_000_000)
"""The length of the runs at which sequences are cut, if the product of their lengths is more than so much."""
LONGEST_BROKEN = 12
"""The pieces in which the ends of lines or the recogniser may have left a few words."""
_HYPHENS = "-\u2010"
_LOOKALIKES = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014\u30fc\u00b7\u30fb", "''\"\"---\u2022\u2022")


class Match(NamedTuple):
    """Words that went, came or were replaced; or one word that was kept, which a line's end may have broken."""

    ours: Sequence[Token]
    theirs: Sequence[Token]
    kept: bool

    @property
    def sides(self) -> tuple[Sequence[Token], Sequence[Token]]:
        return self.ours, self.theirs


def align(ours: Sequence[Token], theirs: Sequence[Token]) -> list[Match]:
    """All the words of both, in order."""
    matches: list[Match] = []
    a = b = 0
    for i, j in (*common([each.key for each in ours], [each.key for each in theirs]), (len(ours), len(theirs))):
        if i > a or j > b:
            matches += _rejoined(ours[a:i], theirs[b:j])
        if i < len(ours):
            matches.append(Match(ours[i : i + 1], theirs[j : j + 1], True))
        a, b = i + 1, j + 1
    return _with_footnotes(matches)


def common(ours: list[str], theirs: list[str]) -> list[tuple[int, int]]:
    """The places of a long common subsequence."""
    found, tasks = list[tuple[int, int]](), [(0, len(ours), 0, len(theirs))]
    while tasks:
        a, end_a, b, end_b = tasks.pop()
        first, second = ours[a:end_a], theirs[b:end_b]
        if first == second:
            found += zip(range(a, end_a), range(b, end_b), strict=True)
            continue
        pairs = len(first) * len(second)
        anchors = next(filter(None, (_anchors(first, second, run) for run, most in RUNS if pairs > most)), [])
        if not anchors and pairs <= RUNS[-1][1]:
            blocks = SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks()
            found += [(a + i + step, b + j + step) for i, j, size in blocks for step in range(size)]
        else:
            cuts = [(a + i, b + j) for i, j in anchors] or [((a + end_a) // 2, (b + end_b) // 2)]
            found += cuts * bool(anchors)
            for i, j in (*cuts, (end_a, end_b)):
                if i > a and j > b:
                    tasks.append((a, i, b, j))
                a, b = i + bool(anchors), j + bool(anchors)
    return sorted(found)


def _anchors(ours: list[str], theirs: list[str], run: int) -> list[tuple[int, int]]:
    """The middles of the runs that both have equally often, as many as stand in the same order."""
    places: tuple[dict[int, list[int]], ...] = defaultdict(list), defaultdict(list)
    for keys, own in zip((ours, theirs), places, strict=True):
        for at, gram in enumerate(grams(keys, run)):
            own[gram].append(at + run // 2)
    pairs = sorted(
        pair
        for gram, own in places[0].items()
        if len(other := places[1].get(gram, ())) == len(own)
        for pair in zip(own, other, strict=True)
    )
    rising = longest_rising([j for _, j in pairs])
    return [pair for pair in pairs if pair[1] in rising]


def grams(keys: Sequence[str], run: int) -> Iterator[int]:
    """A hash of each run of so many words."""
    return map(hash, zip(*(keys[at:] for at in range(run)), strict=False))


def longest_rising(numbers: Iterable[int]) -> set[int]:
    """The most of some distinct positive numbers that stand in rising order."""
    ends: list[int] = []
    before: dict[int, int] = {}
    for number in numbers:
        place = bisect_left(ends, number)
        before[number] = ends[place - 1] if place else 0
        ends[place : place + 1] = [number]
    kept, last = set(), ends[-1] if ends else 0
    while last:
        kept.add(last)
        last = before[last]
    return kept


def _rejoined(ours: Sequence[Token], theirs: Sequence[Token]) -> list[Match]:
    """An edit, less the words at its ends that are only broken otherwise."""
    head: list[Match] = []
    tail: list[Match] = []
    while sizes := _same_start(ours[:LONGEST_BROKEN], theirs[:LONGEST_BROKEN], 1):
        head.append(Match(ours[: sizes[0]], theirs[: sizes[1]], True))
        ours, theirs = ours[sizes[0] :], theirs[sizes[1] :]
    while sizes := _same_start(ours[-LONGEST_BROKEN:], theirs[-LONGEST_BROKEN:], -1):
        tail.append(Match(ours[-sizes[0] :], theirs[-sizes[1] :], True))
        ours, theirs = ours[: -sizes[0]], theirs[: -sizes[1]]
    return head + [Match(ours, theirs, False)] * bool(ours or theirs) + tail[::-1]


def _same_start(ours: Sequence[Token], theirs: Sequence[Token], sense: int) -> tuple[int, int] | None:
    """How many of each, from the start or from the end, spell the same."""
    loose = any(each.recognised for each in (*ours, *theirs))
    spelt = {text: size for size, text in _spellings(ours, sense, loose)}
    return next(((spelt[text], size) for size, text in _spellings(theirs, sense, loose) if text in spelt), None)


def _spellings(tokens: Sequence[Token], sense: int, loose: bool) -> Iterator[tuple[int, str]]:
    """What the first one, two or more may spell. The end of a line may be a space or none, and its hyphen too."""
    texts = {""}
    for size, token in enumerate(tokens[::sense], 1):
        key = unicodedata.normalize("NFKC", token.key).translate(_LOOKALIKES) if loose else token.key
        if size == 1:
            texts = {key}
        else:
            pairs = [(text, key)[::sense] for text in texts]
            breaks = tokens[size - 2 if sense > 0 else -size]
            hyphenated = breaks.ends_line and breaks.key[-1] in _HYPHENS
            if breaks.spaced and not hyphenated and not _may_join(pairs[0][0], pairs[0][1], breaks.ends_line, loose):
                return
            texts = {a + b for a, b in pairs} | {a[:-1] + b for a, b in pairs if hyphenated and a[-2:-1].isalpha()}
        yield from ((size, text) for text in sorted(texts))


def _may_join(before: str, after: str, line_ends: bool, loose: bool) -> bool:
    """Without a hyphen, lines break only at punctuation, as in an address, or in a script that has no spaces."""
    if before[-1].isdigit() and after[0].isdigit():
        return False
    return loose or (line_ends and not (before[-1] + after[0]).isalpha()) or (line_ends and after[0] >= "\u0e00")


def _with_footnotes(matches: list[Match]) -> list[Match]:
    """Keep the words that seem to have moved only because a footnote stays at the foot of its page."""
    runs = [list(run) for _, run in groupby(matches, lambda each: each.kept)]

    def ends_page(at: int, side: int) -> bool:
        after = next((each.sides[side] for run in runs[at + 1 : at + 3] for each in run if each.sides[side]), None)
        return not after or after[0].page != runs[at][-1].sides[side][-1].page

    for at in range(len(runs) - 2):
        if not runs[at] or runs[at][0].kept:
            continue
        first, last = runs[at][0], runs[at + 2][0]
        (went, came), places = ((first, last), (at, at + 2)) if first.ours else ((last, first), (at + 2, at))
        if went.theirs or came.ours or [each.key for each in went.ours] != [each.key for each in came.theirs]:
            continue
        if all(ends_page(at + 1, side) for side in (0, 1)) or all(map(ends_page, places, (0, 1))):
            runs[at], runs[at + 2] = [Match([a], [b], True) for a, b in zip(went.ours, came.theirs, strict=True)], []
    return [each for run in runs for each in run]
