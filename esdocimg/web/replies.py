"""The API's JSON."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from starlette.responses import JSONResponse


class Json(JSONResponse):
    """ASCII, as on the command line, because a file name need not be valid Unicode."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, default=vars).encode()


@dataclass(frozen=True)
class Failure:
    error: str


@dataclass(frozen=True)
class Overview:
    """`tags` gives the number of pages with each tag, and `upload_limit` is in bytes."""

    files: int
    pages: int
    tags: dict[str, int]
    upload_limit: int


@dataclass(frozen=True)
class Page:
    """`original` is the file's address relative to the search page, or null if it is in no allowed folder."""

    id: str
    source: str
    path: str
    page: int
    tags: tuple[str, ...]
    original: str | None


@dataclass(frozen=True)
class Shelf:
    """`next` is the `after` that gives the following pages, or null at the end."""

    pages: list[Page]
    next: str | None


@dataclass(frozen=True)
class ColorPage(Page):
    """`color` is the Tanimoto similarity of the colour keys."""

    color: float


@dataclass(frozen=True)
class ColorShelf:
    pages: list[ColorPage]
