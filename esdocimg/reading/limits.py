"""The most that one file may ask for. Each lies above real use."""

from esdocimg.errors import UnreadableError

MAX_PIXELS = 300_000_000
"""In one raster page: more than A3 at 1,200 dpi."""

MAX_RASTER_SIDE = 1_000_000
"""Decoders spend time and memory on each row, however short it is."""

QUERY_BYTES = 650 * 10**6
"""To decode a picture that is searched with, so that the whole query stays under 1 GB."""

MAX_SIDE = 16_000
"""A longer page is shrunk to this, which WebP and all of OpenCV can hold."""

MAX_PAGES = 20_000

MAX_NESTING = 3
"""Portfolios within portfolios."""

MAX_BYTES = 32 * 10**9

CONVERSION_SECONDS = 600.0
"""For LibreOffice to make a PDF of one file."""

FILE_SECONDS = 7200.0
"""For indexing all the pages of one file."""


def check_pixels(width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise UnreadableError("the picture has no pixels")
    if width * height > MAX_PIXELS:
        raise UnreadableError(f"{width} x {height} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels")
    if max(width, height) > MAX_RASTER_SIDE:
        raise UnreadableError(f"{width} x {height} pixels is over the limit of {MAX_RASTER_SIDE:,} a side")


def check_bytes(count: int) -> None:
    if count > MAX_BYTES:
        raise UnreadableError(f"over the limit of {MAX_BYTES // 10**9} GB; split the file")


def check_pages(count: int) -> None:
    if count > MAX_PAGES:
        raise UnreadableError(f"over the limit of {MAX_PAGES:,} pages; split the file")
