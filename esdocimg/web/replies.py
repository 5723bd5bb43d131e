"""The API's JSON."""

from __future__ import annotations

import json
from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from esdocimg.stores.fields import Fields, Kinds
from esdocimg.text import plain

Line = dict[str, Any]
Stream = AsyncGenerator[Line, None]

_NOTICE = """<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>esdocimg</title>
<link rel="stylesheet" href="{root}static/base.css">
<main class="card notice"><h1>This cannot be opened</h1><p>{words}</p><a href="{root}">To the search page</a></main>
</html>
"""


def encoded(content: Any) -> bytes:
    """ASCII, as on the command line, because a file name need not be valid Unicode."""
    return json.dumps(content, default=lambda each: getattr(each, "to_json", each.__dict__.copy)()).encode()


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        return encoded(content)


def gives(*media_types: str) -> dict[str, Any]:
    """Describes a route whose answer is not one JSON object."""
    return {"response_class": Response, "responses": {200: {"content": {name: {} for name in media_types}}}}


@dataclass(frozen=True)
class Failure:
    """`locked` is there if a PDF's password is missing or wrong."""

    error: str
    locked: bool = False

    def to_json(self) -> Line:
        return {"error": self.error} | ({"locked": True} if self.locked else {})


BUG = Failure("The server met a bug in esdocimg. Its log has the traceback.")


def refusal(request: Request, failure: Failure, status: int, headers: Mapping[str, str] | None = None) -> Response:
    """JSON, but a page in words for a person who followed a link, as to an original."""
    request.state.failure = failure.error
    if not request.headers.get("accept", "").startswith("text/html"):
        return Json(failure, status, headers)
    root = "../" * (request.scope["path"].count("/") - 1) or "./"
    return HTMLResponse(_NOTICE.format(root=root, words=escape(plain(failure.error))), status, headers)


@dataclass(frozen=True)
class Overview:
    """`tags` gives the pages with each tag, and `fields` each field's kind. `revision` changes with any file."""

    files: int
    pages: int
    tags: dict[str, int]
    fields: Kinds
    upload_limit: int
    revision: str


@dataclass(frozen=True)
class Page:
    """`original` is the file's address relative to the search page, or null if it is in no allowed folder."""

    id: str
    source: str
    path: str
    page: int
    pages: int
    tags: tuple[str, ...]
    document: str | None
    fields: Fields
    original: str | None


@dataclass(frozen=True)
class Particulars(Page):
    """`no_original` says in words why the original cannot be opened."""

    no_original: str | None


@dataclass(frozen=True)
class Pages:
    """`next` is the `after` that gives the following pages, or null at the end."""

    pages: list[Page]
    next: str | None


@dataclass(frozen=True)
class File(Page):
    """A file, by its first page. With a `folder`, it stands for all the files in that."""

    folder: str | None


@dataclass(frozen=True)
class Files:
    """With `folders`, `folder` is the one that is listed, and `top` the one that holds the whole library."""

    files: list[File]
    next: str | None
    folder: str | None
    top: str | None


@dataclass(frozen=True)
class ColorPage(Page):
    """`color` is the Tanimoto similarity of the colour keys, and `likeness`, from 0 to 1, how alike the pages look."""

    color: float
    likeness: float


@dataclass(frozen=True)
class ColorPages:
    pages: list[ColorPage]
