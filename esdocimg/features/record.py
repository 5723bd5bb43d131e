"""What is kept of a page."""

from __future__ import annotations

from dataclasses import dataclass

FORMAT_VERSION = 3
"""Covers the stores' layouts, every feature below and the trained descriptor."""

PAGE_PIXELS = 1_600_000
"""A page is read at this area for describing."""
MOST_PAGE_PIXELS = 16 * PAGE_PIXELS
"""And at up to this area if its print would be too small: A0 with as many pixels to the inch as A4."""

QUERY_PIXELS = 2_500_000
"""A picture is read at no more than this area for searching."""

KEYPOINT_BYTES = 10
WORD_BYTES = 3


@dataclass(frozen=True)
class Description:
    """One page's features. A blank page has no strings and no spots."""

    lines: tuple[str, ...]
    """A symbol string (ASCII 48 to 63) for each text line."""
    rows: str
    columns: str
    """The pictorial pair: the symbol strings of the whole page's row and column profiles."""
    color: tuple[float, ...]
    """The 15-number colour key."""
    spots: bytes
    """KEYPOINT_BYTES for each spot, of which the first WORD_BYTES are its word; then the size of their frame."""
    preview: bytes
    """A readable grey picture of the page, which the pixel check compares with."""
    thumbnail: bytes
    """A small colour WebP."""

    @property
    def blank(self) -> bool:
        return not self.spots

    @property
    def words(self) -> list[str]:
        return sorted(words_of(self.spots))


def words_of(spots: bytes) -> list[str]:
    """The distinct visual words as lower-case hexadecimal, the most prominent first."""
    count = len(spots) // KEYPOINT_BYTES
    words = bytearray(count * WORD_BYTES)
    for at in range(WORD_BYTES):
        words[at::WORD_BYTES] = spots[at : count * KEYPOINT_BYTES : KEYPOINT_BYTES]
    return list(dict.fromkeys(words.hex(" ", WORD_BYTES).split()))
