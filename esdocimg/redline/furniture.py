"""Tell running headers, footers and page numbers from the text that flows between them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import count, pairwise
from statistics import median
from typing import NamedTuple

from esdocimg.redline.tokens import Line, PageText, Token

EDGE = 0.16
"""The share of a page's height, at the top and at the bottom, in which they lie."""
_NUMBER = re.compile(r"\d{1,9}")


class TextFlow(NamedTuple):
    """A document's words."""

    body: dict[int, list[Token]]
    furniture: dict[int, list[Line]]
    """By page. The key of a word that counts pages has `#` for the number."""


def flows(*documents: Mapping[int, PageText]) -> list[TextFlow]:
    """A line is furniture in all the documents if it recurs on nearby pages of one."""
    edges = [{number: list(_at_edges(page)) for number, page in pages.items()} for pages in documents]
    known: dict[str, set[int]] = {}
    for lines in edges:
        for pattern, counting in _recurring(lines):
            known.setdefault(pattern, set()).update(counting)
    found = []
    for pages, lines in zip(documents, edges, strict=True):
        furniture = {number: [line for line in own if _pattern(line) in known] for number, own in lines.items()}
        for own in furniture.values():
            for line in own:
                _mask(line, known[_pattern(line)], max(pages))
        body = {
            number: [token for line in page.lines if line not in furniture[number] for token in line]
            for number, page in pages.items()
        }
        found.append(TextFlow(body, furniture))
    return found


def _at_edges(page: PageText) -> Iterator[Line]:
    """The lines near the top or the bottom that a wider gap than usual parts from the rest."""
    for sense, edge in ((1, 0), (-1, -page.size[1])):
        spans = sorted((sorted(sense * each for each in line[0].band), at) for at, line in enumerate(page.lines))
        gaps = [after[0][0] - before[0][1] for before, after in pairwise(spans)]
        usual = median([gap for gap in gaps if gap > 0] or [0]) if len(gaps) > 4 else 0
        apart = 0
        for at, (((start, end), _), gap) in enumerate(zip(spans, [*gaps, page.size[1]], strict=False), 1):
            if end - edge > EDGE * page.size[1]:
                break
            apart = at if gap > usual + 0.4 * (end - start) else apart
        yield from (page.lines[at] for _, at in spans[:apart])


def _recurring(lines: Mapping[int, list[Line]]) -> Iterator[tuple[str, set[int]]]:
    """Each pattern that the next page or two repeat, and which of its numbers count the pages."""
    numbers = {page: {_pattern(line): _numbers(line) for line in own} for page, own in lines.items()}
    for page, own in numbers.items():
        for step in (1, 2):
            for pattern in own.keys() & numbers.get(page + step, {}).keys():
                rises = [b - a for a, b in zip(own[pattern], numbers[page + step][pattern], strict=False)]
                if set(rises) <= {0, step}:
                    yield pattern, {at for at, rise in enumerate(rises) if rise}


def _pattern(line: Line) -> str:
    return "".join(_NUMBER.sub("#", token.text or token.key) for token in line)


def _numbers(line: Line) -> list[int]:
    return [int(each) for token in line for each in _NUMBER.findall(token.text or "")]


def _mask(line: Line, counting: set[int], pages: int) -> None:
    """Hide the page's number, and the number of pages after it."""
    places = count()

    def masked(number: re.Match[str]) -> str:
        at = next(places)
        return "#" if at in counting or (at - 1 in counting and int(number[0]) == pages) else number[0]

    for token in line:
        if token.text and counting:
            token.key = _NUMBER.sub(masked, token.text)
