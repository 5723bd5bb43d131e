"""The redline of two files: for each page whose words have moved, what went and what came."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from esdocimg.comparison.allowances import in_margin
from esdocimg.comparison.exact import PALE, TALL
from esdocimg.comparison.records import Difference
from esdocimg.redline.alignment import Match, align
from esdocimg.redline.anchoring import opposite
from esdocimg.redline.artwork import Artwork, lost_artwork, new_artwork
from esdocimg.redline.edits import Edit, Spot, edits_of
from esdocimg.redline.furniture import TextFlow, flows
from esdocimg.redline.lettering import lettering
from esdocimg.redline.movement import movement
from esdocimg.redline.tokens import Line, Token, box_around, text_of
from esdocimg.redline.transcription import Transcriber
from esdocimg.redline.versions import Version, window_of
from esdocimg.structure import Box, overlap

Ignoring = Callable[[int], Sequence[Box]]
"""Gives the boxes of a page of the original that are not to be compared."""


@dataclass
class RedlinedPage:
    sheets: list[int] = field(default_factory=list)
    """The pages of the copy that have its words, first the one with the most."""
    differences: list[Difference] = field(default_factory=list)
    restyled: bool = False
    """Whether some of its words are in other type."""
    doubt: str | None = None
    """Why some of its words could not be checked."""


@dataclass
class Redline:
    still: dict[int, int]
    """The sheet of each page whose words lie as they did. It is for `compare` to say whether it is the same."""
    pages: dict[int, RedlinedPage] = field(default_factory=dict)
    sheets: set[int] = field(default_factory=set)
    """The pages of the copy that are accounted for."""
    extra: dict[int, list[Difference]] = field(default_factory=dict)
    """Those of them that are wholly new, with their words."""


def redline(original: Version, copy: Version, ignoring: Ignoring, unmoved: Callable[[int, int], bool]) -> Redline:
    """A page that it says nothing of shares no passage with the other file, or lies beside others on one sheet.

    `unmoved` says by their pixels whether a page and a sheet, of which one is a scan, have their print in one place.
    """
    transcribers = Transcriber(original, copy), Transcriber(copy, original)
    still = {page: sheet for sheet, page in transcribers[0].follow(lambda sheet, page: unmoved(page, sheet)).items()}
    still |= transcribers[1].follow(unmoved)
    ours, theirs = flows(original.texts, copy.texts)
    heeded = {
        page: _heeded(original, tokens, ignoring(page)) for page, tokens in ours.body.items() if page not in still
    }
    taken = set(still.values())
    moved = movement(heeded, {n: own for n, own in theirs.body.items() if n not in taken}, original.texts, copy.texts)
    moved.still |= still
    if not moved.pages:
        return Redline(moved.still)
    before, after = transcribers[0].complete(moved.pages), transcribers[1].complete(moved.sheets)
    ours, theirs = flows(original.texts, copy.texts)
    stamps = [line for sheet in sorted(moved.sheets) for line in _stamps(copy, sheet, theirs, ours)]
    matches = align(*(_words(flow, own) for flow, own in ((ours, moved.pages), (theirs, moved.sheets))))
    related = _related(matches)
    furniture = list(_furniture(ours, theirs, related))
    for each in (each for own in (matches, *furniture) for each in own if each.kept):
        original.partners |= dict.fromkeys(each.ours, each.theirs[0])
        copy.partners |= dict.fromkeys(each.theirs, each.ours[0])
    found = Redline(moved.still, {page: RedlinedPage() for page in sorted(moved.pages)}, moved.sheets)
    for (page, sheet), _ in related.most_common():
        found.pages[page].sheets.append(sheet)
        found.pages[page].doubt = found.pages[page].doubt or before.doubts.get(page) or after.doubts.get(sheet)
    doubts: dict[Token, str | None] = dict.fromkeys(before.doubted + after.doubted)
    seen = list(_seen(found, original, copy, ours, theirs, matches, doubts))
    seen += (Edit("unclear" if e.kind == "unclear" else "changed", e.theirs, e.ours) for e in before.edits)
    seen += after.edits
    seen += (Edit("added", None, Spot(line[0].page, box_around(line)), "", text_of(line)) for line in stamps)
    edits = [edit for own in (matches, *furniture) for edit in edits_of(_sifted(own, doubts, original, ignoring))]
    _file(found, [*edits, *seen], original, copy, ignoring)
    return found


def _words(flow: TextFlow, numbers: Iterable[int]) -> list[Token]:
    return [token for number in sorted(numbers) for token in flow.body[number]]


def _heeded(original: Version, tokens: Sequence[Token], ignored: Sequence[Box]) -> list[Token]:
    """The words of one page that lie in none of these boxes."""
    if not (ignored and tokens):
        return list(tokens)
    page = original.texts[tokens[0].page]
    return [each for each in tokens if not _within(page.in_file(each.box), ignored)]


def _within(box: Box, ignored: Sequence[Box]) -> bool:
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    return any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in ignored)


def _stamps(copy: Version, sheet: int, theirs: TextFlow, ours: TextFlow) -> list[Line]:
    """Take out of a sheet's words the new lines that are added ink: a watermark, or one line along its edge."""
    page = copy.texts[sheet]

    def tall_and_pale(line: Line) -> bool:
        if page.scanned or line[0].height < 2 * TALL:
            return False
        pixels = copy.layers(sheet).text[window_of(box_around(line))]
        return bool(((pixels > 255 * PALE) & (pixels < 250)).sum() > (pixels <= 255 * PALE).sum())

    lines = [each for each in page.lines if in_margin(np.array(box_around(each)), np.array(page.size), 0)]
    lines = lines * (len(lines) <= 2) + [each for each in page.lines if tall_and_pale(each)]
    if not lines:
        return []
    known = {each.key for own in ours.furniture.values() for line in own for each in line}
    known |= {each.key for near in range(sheet - 2, sheet + 3) for each in ours.body.get(near, ())}
    lines = [line for line in lines if 2 * sum(each.key in known for each in line) < len(line)]
    taken = {token for line in lines for token in line}
    theirs.body[sheet] = [each for each in theirs.body[sheet] if each not in taken]
    theirs.furniture[sheet] = [each for each in theirs.furniture[sheet] if each[0] not in taken]
    return lines


def _related(matches: Iterable[Match]) -> Counter[tuple[int, int]]:
    """How many words each page shares with each sheet."""
    return Counter((each.ours[0].page, each.theirs[0].page) for each in matches if each.kept)


def _furniture(ours: TextFlow, theirs: TextFlow, related: Counter[tuple[int, int]]) -> Iterator[list[Match]]:
    """The headers and footers of each page against those of its sheets, and of each sheet that is left.

    A line that a nearby page of the other version has is no change: it may name a chapter, or skip the first page.
    """
    pages, sheets = set[int](), set[int]()
    for (page, sheet), _ in related.most_common():
        if page in pages and sheet in sheets:
            continue
        sides = [[t for line in flow.furniture[n] for t in line] for flow, n in ((ours, page), (theirs, sheet))]
        matches = align(*sides)
        usual = {
            token
            for own, other, at, there in ((ours, theirs, page, sheet), (theirs, ours, sheet, page))
            for line in own.furniture[at]
            if any(
                _keys(line) == _keys(each) for n in range(there - 2, there + 3) for each in other.furniture.get(n, ())
            )
            for token in line
        }
        usual.update(sides[0] * (page in pages), sides[1] * (sheet in sheets))
        yield [each for each in matches if each.kept or not usual.issuperset((*each.ours, *each.theirs))]
        pages.add(page)
        sheets.add(sheet)


def _keys(line: Line) -> list[str]:
    return [each.key for each in line]


def _seen(
    found: Redline,
    original: Version,
    copy: Version,
    ours: TextFlow,
    theirs: TextFlow,
    matches: Sequence[Match],
    doubts: dict[Token, str | None],
) -> Iterator[Edit]:
    """Look at the digital pages, once each and in order. Words that are not what they say go into `doubts`."""
    first, second = Artwork(original, ours.body), Artwork(copy, theirs.body)
    broken = {token for each in matches if each.kept and len(each.ours) + len(each.theirs) > 2 for token in each.theirs}
    done: set[int] = set()
    for number, page in found.pages.items():
        if original.texts[number].scanned or any(copy.texts[each].scanned for each in page.sheets) or not page.sheets:
            continue
        for sheet in sorted(set(page.sheets) - done):
            done.add(sheet)
            kept = [each for each in copy.texts[sheet].tokens if each in copy.partners and each not in broken]
            kept = [each for each in kept if each.text == copy.partners[each].text]
            if any(original.texts[copy.partners[each].page].scanned for each in kept):
                continue
            looks = lettering(original, copy, sheet, kept)
            doubts |= looks.belied
            for token in looks.restyled:
                found.pages[copy.partners[token].page].restyled = True
            yield from new_artwork(first, second, sheet)
        yield from lost_artwork(first, second, number)


def _sifted(
    matches: Sequence[Match], doubts: Mapping[Token, str | None], original: Version, ignoring: Ignoring
) -> list[Match]:
    """The matches, with the words that were not seen to be the same as edits, and without the ignored ones."""
    sifted: list[Match] = []
    for each in matches:
        if each.kept and any(token in doubts for token in (*each.ours, *each.theirs)):
            for token in (*each.ours, *each.theirs):
                token.text = doubts.get(token, token.text)
            each = each._replace(kept=False)
        if not each.kept:
            heeded = [token for token in each.ours if _heeded(original, [token], ignoring(token.page))]
            if each.ours and not heeded:
                continue
            each = each._replace(ours=heeded)
        sifted.append(each)
    return sifted


def _file(found: Redline, edits: Sequence[Edit], original: Version, copy: Version, ignoring: Ignoring) -> None:
    """Put each edit with its page, in fractions of the files' own pages and from the top."""
    shared = {sheet for page in found.pages.values() for sheet in page.sheets}
    shared |= {each.theirs.page for each in edits if each.theirs and each.was and each.now != ""}
    found.extra = {sheet: [] for sheet in sorted(found.sheets - shared)}
    placed = defaultdict(list)
    for edit in edits:
        if (edit.ours and edit.ours.page not in found.pages) or (edit.theirs and edit.theirs.page not in found.sheets):
            continue
        ours = edit.ours or (edit.theirs and opposite(copy, edit.theirs))
        theirs = edit.theirs or (edit.ours and opposite(original, edit.ours))
        copy_box = theirs and copy.texts[theirs.page].in_file(theirs.box)
        told = Difference(edit.kind, copy_box or (), edit.was, edit.now, theirs and theirs.page, copy_box)
        if theirs and theirs.page in found.extra and not edit.was:
            found.extra[theirs.page].append(told)
        elif ours and not _within(box := original.texts[ours.page].in_file(ours.box), ignoring(ours.page)):
            placed[ours.page].append((edit, ours.box, replace(told, box=box)))
    for number, own in placed.items():
        wordless = [box for edit, box, _ in own if edit.kind == "changed" and edit.was is edit.now is None]
        for at, (edit, box, told) in enumerate(own):
            earlier = (other for e, other, _ in own[:at] if other in wordless)
            if edit.was or edit.now or not any(overlap(box, other) > 0.5 for other in earlier):
                found.pages[number].differences.append(told)
