"""Related files and duplicate pages as one HTML file, side by side."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from PIL import Image

from esdocimg.diffing.documents import diff_files
from esdocimg.drawing.comparisons import jpeg
from esdocimg.duplicates.records import Duplicates, FileGroup, Group, RelatedFile, Twin
from esdocimg.errors import UnreadableError
from esdocimg.features.preview import page_picture
from esdocimg.features.sizes import at_area
from esdocimg.outputs import open_output
from esdocimg.reports import markup, redlines, stacks
from esdocimg.stacks.records import SortedDocument
from esdocimg.stores import keys
from esdocimg.stores.originals import Originals
from esdocimg.stores.protocol import Store

PICTURE_PIXELS = 600_000
MOST_PICTURES = 6
"""A group's further pages are only named."""
ALIKE = "original", "copy", "link"


def write_report(
    store: Store, found: Duplicates | Sequence[SortedDocument], path: str | os.PathLike[str], password: str | None
) -> None:
    parts = _report(store, found, password) if isinstance(found, Duplicates) else stacks.report(found)
    with open_output(Path(path)) as file:
        file.writelines(part.encode() for part in parts)


def _report(store: Store, found: Duplicates, password: str | None) -> Iterator[str]:
    yield markup.head("Duplicates")
    yield from _extent(found)
    if found.file_groups is not None:
        yield f"<h2>Files</h2>\n<p>{found.file_summary}</p>\n"
        with closing(Originals(store, password)) as originals:
            for related in found.file_groups:
                yield from _files(store, originals, related)
    yield f"<h2>Pages</h2>\n<p>{found.summary} The sharpest page of each group comes first.</p>\n"
    homes = {(file.source, file.path): at for at, each in enumerate(found.file_groups or ()) for file in each.files}
    listed = [(number, group) for number, group in enumerate(found.groups, 1) if not _within_one(group, homes)]
    if spared := len(found.groups) - len(listed):
        yield f"<p>Those of the groups that lie within related files, {spared:,} in all, are not shown again.</p>\n"
    for number, group in listed:
        yield f"<section>\n<h3>Group {number:,}: {len(group.pages):,} pages</h3>\n"
        yield from _pages(store, group)
        yield "</section>\n"
    yield "</html>\n"


def _extent(found: Duplicates) -> Iterator[str]:
    left_out = [f"blank pages: {found.blank:,}"] * bool(found.blank)
    left_out += [f"pages that only --loose joins, for added ink or blur: {found.near:,}"] * bool(found.near)
    previews = sum(twin.checked == "preview" for group in found.groups for twin in group.pages)
    left_out += [f"originals that are gone, changed or locked, whose previews stood in: {previews:,}"] * bool(previews)
    failures = [f"{markup.text(path)}: {markup.text(cause)}" for path, cause in found.failures]
    searched = f"{markup.text(found.searched)}<br>files: {found.files:,}; pages: {found.pages:,}"
    yield markup.table(
        ("Searched", "Left out", "Failed"),
        [(searched, "<br>".join(left_out) or "nothing", "<br>".join(failures) or "nothing")],
    )


def _within_one(group: Group, homes: dict[tuple[str, str], int]) -> bool:
    files = [(twin.source, twin.path) for twin in group.pages]
    return len(set(files)) == len(files) and files[0] in homes and len({homes.get(file) for file in files}) == 1


def _files(store: Store, originals: Originals, group: FileGroup) -> Iterator[str]:
    yield f"<section>\n<h3>{markup.file_name(group.files[0].path)}: {len(group.files):,} files</h3>\n"
    rows = (
        (
            f"<b>{markup.file_name(file.path)}</b><small>{markup.text(file.path)}</small>",
            file.relation + (f" of {markup.file_name(file.of)}" if file.of else ""),
            f"{file.pages:,}",
            file.particulars,
            file.remarks,
            f"<b>{'Keep' if file.keep else 'Spare'}</b><small>{markup.text(file.reason)}</small>",
        )
        for file in group.files
    )
    yield markup.table(("File", "Relation", "Pages", "Date and size", "Remarks", "Advice"), rows)
    shown, by_path = dict[str, str](), {file.path: file for file in reversed(group.files)}
    for file in [file for file in group.files if file.relation not in ALIKE][:MOST_PICTURES]:
        other = by_path[file.of or ""]
        if file.relation in ("version", "marked") and (redline := _redline(store, originals, other, file)):
            yield f"<h4>From {markup.file_name(other.path)} to {markup.file_name(file.path)}</h4>\n{redline}"
            continue
        number = (*file.pages_differing, *file.pages_marked, *file.pages_unsure, 1)[0]
        shown |= dict(_figure(each, at) for each, at in ((other, file.counterparts[number - 1]), (file, number)) if at)
    shown = shown or dict([_figure(group.files[0], 1)] * all(file.relation in ALIKE for file in group.files))
    yield '<div class="pages">\n'
    yield from (markup.figure(picture, shown[name]) for name, picture in _pictures(store, list(shown)).items())
    yield "</div>\n</section>\n"


def _figure(file: RelatedFile, number: int) -> tuple[str, str]:
    """The id of one of its pages, and a caption."""
    return keys.page_id(keys.content_of(file.id), number), f"<b>{markup.file_name(file.path)}</b>, page {number}"


def _redline(store: Store, originals: Originals, earlier: RelatedFile, later: RelatedFile) -> str | None:
    """What changed between two files, if both can still be read."""
    opened = [originals.file(page) for page in store.fetch([earlier.id, later.id])]
    if len(opened) < 2 or not (opened[0] and opened[1]):
        return None
    with suppress(UnreadableError):
        return "".join(redlines.section(diff_files(opened[0], opened[1], draw=True), f"r{keys.content_of(later.id)}"))
    return None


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
