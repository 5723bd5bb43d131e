"""From aligned words to the differences that a reader is shown."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from esdocimg.comparison.records import Kind
from esdocimg.redline.alignment import Match
from esdocimg.redline.tokens import APART, Token, box_around, text_of
from esdocimg.structure import Box, unspaced

GAP = 0.15, 0.75
"""In millimetres from a word: where the gap is marked in which the other side has words."""


class Spot(NamedTuple):
    page: int
    box: Box
    """In millimetres."""


class Edit(NamedTuple):
    """A difference with its places in the original and in the copy."""

    kind: Kind
    ours: Spot | None
    theirs: Spot | None
    was: str | None = None
    now: str | None = None


def edits_of(matches: Sequence[Match]) -> Iterator[Edit]:
    """An edit of several lines is cut as a selection is, so that no box covers a word that was kept."""
    matches = _coalesced(matches)
    for at, each in enumerate(matches):
        if each.kept:
            continue
        before, after = (matches[near] if 0 <= near < len(matches) else None for near in (at - 1, at + 1))
        before, after = (near if near and near.kept else None for near in (before, after))
        ours, theirs = _blocks(each.ours), _blocks(each.theirs)
        if ours and theirs:
            ours, theirs = _cut(ours, theirs), _cut(theirs, ours)
        for step in range(max(len(ours), len(theirs))):
            was, now = (blocks[step] if step < len(blocks) else [] for blocks in (ours, theirs))
            spots = (
                Spot(own[0].page, box_around(own))
                if own
                else _after(blocks[-1][-1])
                if blocks
                else _gap(other, before, after, side)
                for side, (own, other, blocks) in enumerate(((was, now, ours), (now, was, theirs)))
            )
            yield Edit("changed", next(spots), next(spots), text_of(was), text_of(now))


def _coalesced(matches: Sequence[Match]) -> list[Match]:
    """Edits that touch, or that only a sign or a Chinese or Japanese character parts, are one."""
    found: list[Match] = []
    for each in matches:
        between = len(found) > 1 and not found[-2].kept and found[-1].kept and _is_slight(found[-1].ours[0].key)
        if each.kept or not found or (found[-1].kept and not between):
            found.append(each)
            continue
        parts = [*found[-1 - between :], each]
        ours, theirs = ([token for part in parts for token in part.sides[side]] for side in (0, 1))
        found[-1 - between :] = [Match(ours, theirs, False)]
    return found


def _is_slight(key: str) -> bool:
    return len(key) == 1 and (unspaced(key) or not key.isalnum())


def _blocks(tokens: Sequence[Token]) -> list[list[Token]]:
    """The rest of the first line, the whole lines that lie below each other, and the start of the last."""
    lines: list[list[Token]] = []
    for token in tokens:
        if lines and not lines[-1][-1].ends_line and (lines[-1][-1].text is None) == (token.text is None):
            lines[-1].append(token)
        else:
            lines.append([token])
    blocks: list[list[Token]] = []
    last: list[Token] = []
    for line in lines:
        if last and _continues(last, line):
            blocks[-1] += line
        else:
            blocks.append([*line])
        last = line
    return blocks


def _continues(line: list[Token], then: list[Token]) -> bool:
    """Whether the box around two lines holds no other word."""
    (left, _, right, bottom), (start, top, _, _), height = box_around(line), box_around(then), line[0].height
    if line[0].page != then[0].page or (line[0].text is None) != (then[0].text is None) or not line[-1].ends_line:
        return False
    beside = abs(line[0].band[1] - then[0].band[1]) < height / 2 and 0 < start - right < APART * height
    below = -height / 2 < top - bottom < height and abs(start - left) < height / 2
    return beside or (below and then[-1].ends_line)


def _cut(blocks: list[list[Token]], others: list[list[Token]]) -> list[list[Token]]:
    """The blocks, cut to be as many as the others and in like proportions, as far as their words allow."""
    ends, wanted = (np.cumsum([len(block) for block in each]) for each in (blocks, others))
    cuts, shares = set(ends.tolist()), np.rint(wanted[:-1] * ends[-1] / wanted[-1]).clip(1, ends[-1]).astype(int)
    for cut in sorted(shares.tolist(), key=lambda cut: -np.abs(ends - cut).min()):
        if len(cuts) < len(others):
            cuts.add(cut)
    tokens, stops = [token for block in blocks for token in block], sorted(cuts)
    return [tokens[start:stop] for start, stop in zip([0, *stops], stops, strict=False)]


def _gap(words: list[Token], before: Match | None, after: Match | None, side: int) -> Spot | None:
    """Where one side would have these words of the other: beside the kept word that is nearest to them."""
    near = []
    if before:
        own, other = (before.ours[-1], before.theirs[-1])[:: 1 - 2 * side]
        near.append(((other.page != words[0].page, other.ends_line), _after(own)))
    if after:
        own, other = (after.ours[0], after.theirs[0])[:: 1 - 2 * side]
        box = own.box[0] - GAP[1], own.band[0], own.box[0] - GAP[0], own.band[1]
        near.append(((other.page != words[-1].page, words[-1].ends_line), Spot(own.page, box)))
    return min(near, key=lambda each: each[0])[1] if near else None


def _after(token: Token) -> Spot:
    return Spot(token.page, (token.box[2] + GAP[0], token.band[0], token.box[2] + GAP[1], token.band[1]))
