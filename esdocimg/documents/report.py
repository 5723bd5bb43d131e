"""Groups of duplicates as one HTML file, with their pages side by side."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from PIL import Image

from esdocimg.documents import markup, stack_report
from esdocimg.documents.drawings import jpeg
from esdocimg.documents.records import Duplicates, Group, SortedDocument, Twin
from esdocimg.features.preview import page_picture
from esdocimg.features.sizes import at_area
from esdocimg.outputs import open_output
from esdocimg.stores.protocol import Store

PICTURE_PIXELS = 600_000
MOST_PICTURES = 6
"""A group's further pages are only named."""


def write_report(store: Store, found: Duplicates | Sequence[SortedDocument], path: str | os.PathLike[str]) -> None:
    parts = _report(store, found) if isinstance(found, Duplicates) else stack_report.report(found)
    with open_output(Path(path)) as file:
        file.writelines(part.encode() for part in parts)


def _report(store: Store, found: Duplicates) -> Iterator[str]:
    yield markup.head("Duplicates")
    yield f"<p>{found.summary} The sharpest page of each group comes first.</p>\n"
    for number, group in enumerate(found.groups, 1):
        yield f"<section>\n<h3>Group {number:,}: {len(group.pages):,} pages</h3>\n"
        yield from _pages(store, group)
        yield "</section>\n"
    yield "</html>\n"


def _pages(store: Store, group: Group) -> Iterator[str]:
    pictures = _pictures(store, [twin.id for twin in group.pages[:MOST_PICTURES]])
    yield '<div class="pages">\n'
    yield from (markup.figure(pictures[twin.id], _caption(twin)) for twin in group.pages if twin.id in pictures)
    yield "</div>\n"
    if rest := [f"<li>{_caption(twin)}</li>\n" for twin in group.pages if twin.id not in pictures]:
        yield f"<ul>\n{''.join(rest)}</ul>\n"


def _caption(twin: Twin) -> str:
    name = markup.file_name(twin.path)
    return f"<b>{name}</b>, page {twin.page}: {twin.evidence}<small>{markup.text(twin.path)}</small>"


def _pictures(store: Store, ids: list[str]) -> dict[str, bytes]:
    pages = store.fetch(ids, ("preview", "thumbnail"))
    pictures = {page.id: at_area(page_picture(page.preview, page.thumbnail), PICTURE_PIXELS, most=1) for page in pages}
    return {name: jpeg(Image.fromarray(picture)) for name, picture in pictures.items()}
