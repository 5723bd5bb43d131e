"""What a file says, as sets of shingles: short runs of signs that outlast rewrapping, as in Broder's resemblance.

Symbol strings give shingles for any page, but only in one typeface. Where the original has a text layer, its letters
give shingles too, which also outlast a new design.
"""

from __future__ import annotations

import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from esdocimg.arrays import Array
from esdocimg.reading import questions
from esdocimg.runs import Run
from esdocimg.stores.originals import Originals, record_of
from esdocimg.stores.protocol import StoredPage

SYMBOLS, TEXT_BYTES = 14, 24
"""A shingle's length. In UTF-8 that is 24 Latin letters or 8 Japanese ones, which say about as much."""
SAMPLED = 8
"""One shingle in so many is kept, chosen by its hash so that all files keep the same ones."""


class Shingles(NamedTuple):
    """One page's hashes, distinct and in order."""

    symbols: Array
    text: Array


class Shingler:
    """Reads the shingles of stored files."""

    def __init__(self, run: Run) -> None:
        self._store, self._originals = run.store, Originals(run.store, run.password)

    def pages(self, first: StoredPage) -> Iterator[Shingles]:
        """Those of each page of this page's file."""
        record, file = record_of(self._store, first), self._originals.file(first)
        for number, page in enumerate(self._store.descriptions(record) if record else (), 1):
            text = file and file.inspect(number, questions.text)
            letters = filter(str.isalnum, unicodedata.normalize("NFKC", text or "").casefold())
            yield Shingles(_hashes(page.lines, SYMBOLS), _hashes(["".join(letters)], TEXT_BYTES))


def _hashes(strings: Iterable[str], length: int) -> Array:
    encoded = [string.encode() for string in strings]
    hashes = (zlib.crc32(each[start : start + length]) for each in encoded for start in range(len(each) - length + 1))
    distinct = np.unique(np.fromiter(hashes, np.uint32))
    return distinct[distinct % SAMPLED == 0]
