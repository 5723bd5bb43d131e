"""Groups of duplicates as one HTML file, with their pages side by side. It has no script and loads nothing."""

from __future__ import annotations

import base64
import io
import os
from collections.abc import Iterator
from html import escape
from pathlib import Path, PureWindowsPath

from PIL import Image

from esdocimg.documents.records import Duplicates, Group, Twin
from esdocimg.features.preview import page_picture
from esdocimg.features.sizes import at_area
from esdocimg.outputs import MARK, open_output
from esdocimg.stores.protocol import Store
from esdocimg.text import plain

PICTURE_PIXELS = 600_000
MOST_PICTURES = 6
"""A group's further pages are only named."""

_HEAD = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="{MARK}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Duplicates</title>
"""
_STYLE = """<style>
:root { color-scheme: light dark; font: 16px/1.45 system-ui, sans-serif; }
body { max-width: 90rem; margin: 2rem auto; padding: 0 1rem; }
section { margin: 2rem 0; border-top: 1px solid #8886; content-visibility: auto; contain-intrinsic-size: auto 50rem; }
h2 { font-size: 1.1rem; }
.pages { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(24rem, 100%), 1fr)); gap: 1.25rem; }
figure { margin: 0; }
img { max-width: 100%; max-height: 40rem; border: 1px solid #8886; box-sizing: border-box; }
figcaption, li { overflow-wrap: anywhere; }
small { display: block; opacity: 0.75; }
</style>
"""


def write_report(store: Store, found: Duplicates, path: str | os.PathLike[str]) -> None:
    with open_output(Path(path)) as file:
        file.writelines(part.encode() for part in _report(store, found))


def _report(store: Store, found: Duplicates) -> Iterator[str]:
    yield _HEAD + _STYLE
    yield f"<h1>Duplicates</h1>\n<p>{found.summary} The sharpest page of each group comes first.</p>\n"
    for number, group in enumerate(found.groups, 1):
        yield f"<section>\n<h2>Group {number:,}: {len(group.pages):,} pages</h2>\n"
        yield from _pages(store, group)
        yield "</section>\n"
    yield "</html>\n"


def _pages(store: Store, group: Group) -> Iterator[str]:
    stored = store.fetch([twin.id for twin in group.pages[:MOST_PICTURES]], ("preview", "thumbnail"))
    pictures = {page.id: _data_url(page.preview, page.thumbnail) for page in stored}
    yield '<div class="pages">\n'
    for twin in group.pages:
        if twin.id in pictures:
            yield f'<figure><img alt="" src="{pictures[twin.id]}"><figcaption>{_caption(twin)}</figcaption></figure>\n'
    yield "</div>\n"
    if rest := [f"<li>{_caption(twin)}</li>\n" for twin in group.pages if twin.id not in pictures]:
        yield f"<ul>\n{''.join(rest)}</ul>\n"


def _caption(twin: Twin) -> str:
    name = _text(PureWindowsPath(twin.path).name)  # It splits at both kinds of slash.
    return f"<b>{name}</b>, page {twin.page}: {twin.evidence}<small>{_text(twin.path)}</small>"


def _text(text: str) -> str:
    return f"<bdi>{escape(plain(text))}</bdi>"


def _data_url(preview: bytes, thumbnail: bytes) -> str:
    picture = at_area(page_picture(preview, thumbnail), PICTURE_PIXELS, most=1)
    Image.fromarray(picture).save(content := io.BytesIO(), "JPEG", quality=60, optimize=True)
    return "data:image/jpeg;base64," + base64.b64encode(content.getvalue()).decode()
