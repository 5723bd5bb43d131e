"""What changed between two files as HTML: their pages side by side, and a list of the changes to step through."""

from __future__ import annotations

import base64
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from esdocimg.comparison.records import HEADLINES, KINDS, Difference
from esdocimg.diffing.records import PageDiff
from esdocimg.drawing.comparisons import Pane, jpeg
from esdocimg.features.sizes import at_area
from esdocimg.outputs import open_output
from esdocimg.reports import markup
from esdocimg.structure import Box
from esdocimg.text import ranges

PICTURE_PIXELS = 1_600_000
FILLS = {"original": "#d1242f", "copy": "#12914b", "added": "#1565d8", "unclear": "#b76e00"}
"""The colour of changed print on each side, and of the other kinds."""

_STYLE = """<style>
.spread { display: grid; grid-template-columns: 2fr 2fr minmax(14rem, 1fr); gap: 1rem; align-items: start; }
.spread figure { position: sticky; top: 0; }
.spread svg { display: block; width: 100%; max-height: 94vh; }
.spread rect { fill: none; }
.spread ol { margin: 0; padding: 0 0 0 2.5rem; }
.spread li { padding: 0.3rem; scroll-margin: 40vh 0; }
.spread li:target { outline: 2px solid; }
.redline { content-visibility: visible; }
.redline del { background: #d1242f30; }
.redline ins { background: #12914b30; }
@media (max-width: 50rem) {
  .spread { grid-template-columns: 1fr 1fr; }
  .spread ol { grid-column: span 2; }
}
@media (max-width: 50rem), print { .spread figure { position: static; } }
</style>
"""


@dataclass
class _Picture:
    """A pane with the marks of all the changes on it. It is embedded once, however many spreads show it."""

    name: str
    label: str
    size: tuple[int, int]
    content: bytes
    marks: list[str] = field(default_factory=list)

    def rectangle(self, box: Box, attributes: str, rim: int) -> str:
        left, top, right, bottom = (round(side * self.size[at % 2]) for at, side in enumerate(box))
        extent = f'width="{right - left + 2 * rim}" height="{bottom - top + 2 * rim}"'
        return f'<rect x="{left - rim}" y="{top - rim}" {extent} {attributes}/>'

    def definition(self) -> str:
        source = "data:image/jpeg;base64," + base64.b64encode(self.content).decode()
        extent = f'width="{self.size[0]}" height="{self.size[1]}"'
        edge = f'<rect {extent} style="fill:none;stroke:#888"/>'
        return f'<g id="{self.name}"><image {extent} href="{source}"/>{edge}{"".join(self.marks)}</g>\n'


class _Change(NamedTuple):
    number: int
    difference: Difference
    boxes: dict[str, Box]
    """By the name of the picture."""


class _Spread(NamedTuple):
    heading: str
    original: _Picture | None
    copy: _Picture | None
    changes: list[_Change]


def write_redline(pages: Iterable[PageDiff], path: str | os.PathLike[str], names: tuple[str, str] | None) -> None:
    with open_output(Path(path)) as file:
        file.writelines(part.encode() for part in report(pages, names))


def report(pages: Iterable[PageDiff], names: tuple[str, str] | None = None) -> Iterator[str]:
    """A whole HTML file. Of the `names` of the original and the copy it shows no folder, since it is sent to others."""
    yield markup.head("What changed")
    if names:
        yield f"<p>From <b>{markup.file_name(names[0])}</b> to <b>{markup.file_name(names[1])}</b></p>\n"
    yield from section(pages)
    yield "</html>\n"


def section(pages: Iterable[PageDiff], name: str = "r") -> Iterator[str]:
    """The HTML for what `diff` gave with `draw`. Its ids begin with `name`, which no other section may share."""
    pictures: dict[tuple[str, int | None], _Picture] = {}
    spreads, same, count = list[_Spread](), list[int](), 0
    for page in pages:
        if page.agrees and not page.differences:
            same += [page.page] if page.page else []
            continue
        spreads += _spreads(page, pictures, name, count)
        count += len(page.differences)
    yield f'<section class="redline">\n{_STYLE}<p>'
    if count:
        yield f"{count:,} change{'s' * (count != 1)}. What went is <del>red</del>, and what came is <ins>green</ins>. "
        yield f'<a href="#{name}-1">Go to the first</a>. '
    yield f"The print is the same on page{'s' * (len(same) > 1)} {ranges(same)}.</p>\n" if same else "</p>\n"
    yield '<svg width="0" height="0" aria-hidden="true"><defs>\n'
    yield from (picture.definition() for picture in pictures.values())
    yield "</defs></svg>\n<style>\n"
    for at in range(1, count + 1):
        yield f".spread:has(#{name}-{at}:target) .{name}-{at} {{ stroke: #000; stroke-width: 4; }}\n"
    yield "</style>\n"
    for spread in spreads:
        yield f'{spread.heading}<div class="spread">\n'
        yield from (_figure(picture, spread.changes, name) for picture in (spread.original, spread.copy))
        yield f"<ol>\n{''.join(_item(change, name, count) for change in spread.changes)}</ol>\n</div>\n"
    yield "</section>\n"


def _spreads(
    page: PageDiff, pictures: dict[tuple[str, int | None], _Picture], name: str, before: int
) -> Iterator[_Spread]:
    """One for each page of the copy that shows something of this page."""
    changes = [_Change(before + at, each, {}) for at, each in enumerate(page.differences, 1)]
    shown: dict[str, list[_Picture]] = defaultdict(list)
    for pane in page.panes:
        key = pane.role, page.page if page.aligned else -(pane.page or 0)  # An aligned copy is this page's alone.
        picture = pictures[key] = pictures.get(key) or _picture(pane, f"{name}-page-{len(pictures)}")
        shown[pane.role].append(picture)
        for change, box in zip(changes, pane.boxes, strict=False):
            if box:
                change.boxes[picture.name] = box
                colour = FILLS.get(change.difference.kind, FILLS[pane.role])
                picture.marks.append(picture.rectangle(box, f'style="fill:{colour}38;stroke:{colour}"', 2))
    heading, original = _heading(page), next(iter(shown["original"]), None)
    for copy in shown["copy"]:
        others = {each.name for each in shown["copy"][shown["copy"].index(copy) + 1 :]}
        own = [each for each in changes if others.isdisjoint(each.boxes)]
        yield _Spread(heading, original, copy, own)
        heading, changes = "", [each for each in changes if not others.isdisjoint(each.boxes)]
    if heading:
        yield _Spread(heading, original, None, changes)


def _picture(pane: Pane, name: str) -> _Picture:
    image = Image.fromarray(at_area(pane.image, PICTURE_PIXELS, most=1))
    return _Picture(name, pane.label, image.size, jpeg(image))


def _heading(page: PageDiff) -> str:
    place = f"Page {page.page}" if page.page else f"Page {page.copy_page} of the copy"
    remarks = "; ".join(filter(None, (page.reason, "out of order" * page.moved)))
    small = " ".join(filter(None, (remarks and f"{remarks[0].upper()}{remarks[1:]}.", page.advice)))
    return f"<h3>{place}: {HEADLINES[page.verdict]}<small>{markup.text(small)}</small></h3>\n"


def _figure(picture: _Picture | None, changes: list[_Change], name: str) -> str:
    if picture is None:
        return "<div></div>\n"
    outlines = (
        picture.rectangle(change.boxes[picture.name], f'class="{name}-{change.number}"', 7)
        for change in changes
        if picture.name in change.boxes
    )
    return (
        f'<figure><figcaption>{picture.label}</figcaption><svg role="img" aria-label="{picture.label}" '
        f'viewBox="0 0 {picture.size[0]} {picture.size[1]}"><use href="#{picture.name}"/>{"".join(outlines)}</svg>'
        "</figure>\n"
    )


def _item(change: _Change, name: str, count: int) -> str:
    """`Next` is its first link, so that Tab and Enter step through the changes."""
    number, difference = change.number, change.difference
    steps = (("Next", number + 1), ("Previous", number - 1), ("Show", number))
    links = " · ".join(f'<a href="#{name}-{to}">{label}</a>' for label, to in steps if 1 <= to <= count)
    return f'<li id="{name}-{number}" value="{number}">{_words(difference)}<small>{links}</small></li>\n'


def _words(difference: Difference) -> str:
    kind, was, now = difference.kind, difference.was, difference.now
    if kind != "changed" or not (was or now):
        return f'<span class="{kind}">{KINDS[kind].capitalize()}</span> {markup.text(was or now or "")}'
    sides = ((tag, words) for tag, words in (("del", was), ("ins", now)) if words != "")
    return " → ".join(f"<{tag}>{markup.text(words)}</{tag}>" if words else "<i>not read</i>" for tag, words in sides)
