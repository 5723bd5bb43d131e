"""The symbol strings that are kept of a page, and the grams that are asked of a picture."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.bands import USUAL_SPREAD, find_bands, read_band
from esdocimg.features.lines import read_lines
from esdocimg.features.pictorial import dark_on_light, evenly_lit, profiles, shrunk, skew
from esdocimg.features.ridges import Ridges, find_ridges
from esdocimg.features.sheets import find_sheets, rectified
from esdocimg.features.symbols import grams, symbolize, symbolize_runs

LINE_WIDTH = 2.6
"""The low-pass filter's width on a line, in samples: it leaves a hill for most letters."""
PICTORIAL_WIDTH = 1.7
"""Its width on the pictorial pair."""

_ROUND = 1000
"""The most grams in one round: every store accepts that many terms."""
_ROUNDS_EACH_WAY = 2
_LADDER = np.linspace(-0.48, 0.48, 13)
"""The logarithms of the factors by which a picture's filter is varied, as blur and tilt falsify its lines' sizes."""
_RADIX = 17
"""Of the number that stands for a gram while votes are counted. It is odd, so that it may overflow."""
_DOUBT = 0.3
"""How far off, as such a logarithm, a measured size typically is."""
_STRIP_SPREADS = USUAL_SPREAD * np.geomspace(0.59, 1.45, 13)
"""The sizes at which a strip is read. Its string depends on the size that its line has on the page."""
_STRIP_LADDER = (0.9, 1, 1.1)
_PICTORIAL_LADDER = (1, 0.9, 0.8, 1.12)
_MAIN_SHEET = 1 / 3
"""A sheet with this share of a picture's print is what the picture is of."""
_TOLERANCE = 1.5
"""A picture keeps ridges that a page would drop for a stronger one, since a wrong gram costs only its place."""
_PIECE = 50
"""A picture's lines are measured in overlapping pieces of this many points, as perspective changes their size."""


class Strings(NamedTuple):
    lines: tuple[str, ...]
    rows: str
    columns: str


def page_strings(page: Grey) -> Strings:
    """A string for each text line, whichever way it runs, and the pictorial pair."""
    ridges = find_ridges(page)
    lines = read_lines(page, ridges)
    rows, columns = (symbolize(profile, PICTORIAL_WIDTH) for profile in profiles(shrunk(page), skew(ridges)))
    return Strings(tuple(filter(None, symbolize_runs(lines.profile, lines.starts, LINE_WIDTH))), rows, columns)


def picture_strings(picture: Grey) -> Strings:
    """The strings of a picture, taken from the sheet alone where it shows one on a desk."""
    return page_strings(straightened(picture))


def straightened(picture: Grey) -> Grey:
    sheets = find_sheets(picture)
    return rectified(picture, sheets[0])[0] if sheets and sheets[0].print_share > _MAIN_SHEET else picture


def line_grams(picture: Grey, n: int) -> Iterator[list[str]]:
    """Up to four rounds of distinct grams to ask for, the likeliest first, by turns as seen and upside down.

    A gram is as likely as the filter widths that give it are together, so one that survives many widths leads.
    """
    picture = evenly_lit(dark_on_light(picture))
    lines = read_lines(picture, _pieces(find_ridges(picture, _TOLERANCE)))
    ends = np.append(lines.starts, len(lines.profile))[1:]
    ways = []
    for profile, starts in ((lines.profile, lines.starts), (lines.profile[::-1], len(lines.profile) - ends[::-1])):
        ways.append(_ranked(profile, starts, n))
        if ways[-1]:
            yield ways[-1][:_ROUND]
    for first in range(_ROUND, _ROUNDS_EACH_WAY * _ROUND, _ROUND):
        yield from (way[first : first + _ROUND] for way in ways if len(way) > first)


def strip_grams(strip: Grey, n: int) -> list[list[str]]:
    """The distinct grams of an upright strip, for each of several overlapping ranges of size.

    Asked apart and summed, they favour a page whose grams all come from about one size, and grams that outlast it.
    """
    bands = find_bands(strip)
    readings = [[read_band(strip, band, spread).profile for band in bands] for spread in _STRIP_SPREADS]
    strings = [
        [symbolize(line, factor * LINE_WIDTH) for line in lines for factor in _STRIP_LADDER] for lines in readings
    ]
    return [_distinct(chain(*strings[first : first + 3]), n)[:_ROUND] for first in range(0, len(strings) - 2, 2)]


def profile_grams(picture: Grey, n: int) -> list[str]:
    """The distinct grams of the straightened picture's pictorial pair, read from both ends so that any turn will do."""
    front = straightened(picture)
    pair = profiles(shrunk(front), skew(find_ridges(front)))
    strings = (
        symbolize(profile[::sense], factor * PICTORIAL_WIDTH)
        for factor in _PICTORIAL_LADDER
        for sense in (1, -1)
        for profile in pair
    )
    return _distinct(strings, n)[:_ROUND]


def _distinct(strings: Iterable[str], n: int) -> list[str]:
    return list(dict.fromkeys(gram for string in strings for gram in grams(string, n)))


def _ranked(profile: Array, starts: Array, n: int) -> list[str]:
    texts = [" ".join(symbolize_runs(profile, starts, LINE_WIDTH * float(np.exp(rung)))) + " " for rung in _LADDER]
    text = "".join(texts)
    codes = np.frombuffer(text.encode().ljust(len(text) + n), np.uint8)
    keys, whole = np.zeros(len(text), np.uint64), np.ones(len(text), bool)
    for symbols in (codes[start : start + len(text)] for start in range(n)):
        keys = keys * np.uint64(_RADIX) + symbols
        whole &= symbols != ord(" ")
    places = np.flatnonzero(whole)
    _, first, which = np.unique(keys[places], return_index=True, return_inverse=True)
    given = np.zeros((len(first), len(_LADDER)), bool)
    given[which, np.repeat(np.arange(len(_LADDER)), list(map(len, texts)))[places]] = True
    votes = (given @ np.exp(-0.5 * (_LADDER / _DOUBT) ** 2)).round(6)
    best = places[first[np.lexsort((first, -votes))[: _ROUNDS_EACH_WAY * _ROUND]]]
    return [text[start : start + n] for start in best.tolist()]


def _pieces(ridges: Ridges) -> Ridges:
    """Cut each long ridge into pieces that overlap by about half."""
    lengths = np.where(ridges.counts < 1.3 * _PIECE, ridges.counts, _PIECE)
    numbers = 1 + (2 * (ridges.counts - lengths) / _PIECE).round().astype(np.intp)
    owner = np.repeat(np.arange(len(numbers)), numbers)
    rank = np.arange(len(owner)) - (np.cumsum(numbers) - numbers)[owner]
    offsets = rank * (ridges.counts - lengths)[owner] // np.maximum(numbers - 1, 1)[owner]
    firsts, counts = (np.cumsum(ridges.counts) - ridges.counts)[owner] + offsets, lengths[owner]
    index = np.arange(counts.sum()) + np.repeat(firsts - np.cumsum(counts) + counts, counts)
    return Ridges(ridges.points[index], counts, ridges.sizes[owner], ridges.strengths[owner])
