"""The long jobs. They run in a child process, and tell their lines to a Report."""

from __future__ import annotations

import base64
import math
import os
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from queue import Empty, SimpleQueue
from typing import Any

from esdocimg.arrays import Rgb
from esdocimg.diffing.records import PageDiff
from esdocimg.drawing.comparisons import Pane
from esdocimg.errors import UnreadableError
from esdocimg.features.record import PAGE_PIXELS
from esdocimg.filters import Filters
from esdocimg.library import Library
from esdocimg.reading import open_picture
from esdocimg.reading.formats import LockedError
from esdocimg.reports import redlines
from esdocimg.reports.spreadsheet import forms_to_csv, to_csv
from esdocimg.splitting import split
from esdocimg.stacks.records import SortedPage
from esdocimg.stacks.sheets import Sheet, SheetReader, sheets_of
from esdocimg.stacks.sorting import UNREADABLE
from esdocimg.web.pictures import inline, inverse
from esdocimg.web.replies import Line
from esdocimg.workers.child import scratch_folder

Job = Callable[..., None]
"""It takes a Report, the Library and its own arguments."""

BEAT_SECONDS = 5.0
"""The progress is repeated this often, so that no proxy gives up."""
LEAST_PAUSE = 0.1
NICENESS = 10


@dataclass(frozen=True)
class Wanted:
    """What every job may be told."""

    password: str | None = field(default=None, repr=False)
    filters: Filters = field(default_factory=lambda: Filters())
    pictures: bool = False
    entries: bytes | None = None
    ignored: tuple[str, ...] = ()


class Report:
    def __init__(self) -> None:
        self.lines: SimpleQueue[Line | None] = SimpleQueue()
        self.latest: Line = {"progress": {"done": 0, "total": None}}
        self._told = -math.inf

    def line(self, line: Line) -> None:
        self.lines.put(line)

    def progress(self, done: int, total: int | None = None) -> None:
        self.latest = {"progress": {"done": done, "total": total}}
        if done == total or time.monotonic() - self._told > LEAST_PAUSE:
            self._told = time.monotonic()
            self.lines.put(self.latest)


def perform(job: Job, library: Library, *arguments: Any) -> Iterator[Line]:
    if sys.platform != "win32":
        os.nice(NICENESS)
    report = Report()
    with scratch_folder() as scratch, library, ThreadPoolExecutor(1) as thread:
        tempfile.tempdir = str(scratch)  # Copies of uploads go with this folder, even if the job is killed.
        work = thread.submit(job, report, library, *arguments)
        work.add_done_callback(lambda _: report.lines.put(None))
        while True:
            try:
                line = report.lines.get(timeout=BEAT_SECONDS)
            except Empty:
                line = report.latest
            if line is None:
                return work.result()
            yield line


def diff(
    report: Report,
    library: Library,
    uploads: list[tuple[str, bytes]],
    allow_extra: bool,
    downloads: bool,
    wanted: Wanted,
) -> None:
    (first, original), (second, copy) = uploads
    with open_picture(original, wanted.password, "the original") as opened:
        total = len(opened.numbers)

    def told(pages: Iterator[PageDiff]) -> Iterator[PageDiff]:
        for page in pages:
            report.line(page.to_json() | (_panes(page) if wanted.pictures else {}))
            report.progress(page.page or total, total)
            yield page

    draw, ignore = wanted.pictures or downloads, wanted.ignored
    with closing(
        library.diff(original, copy, ignore=ignore, allow_extra=allow_extra, draw=draw, password=wanted.password)
    ) as pages:
        if downloads:
            _download(report, "redline.html", "".join(redlines.report(told(pages), (first, second))).encode())
        else:
            deque(told(pages), maxlen=0)


def _panes(page: PageDiff) -> Line:
    """The pictures of a page of a diff, and where each has the differences. Its words may lie on several sheets."""
    main = sorted(page.panes, key=lambda pane: (pane.role != "original", pane.page != page.copy_page))
    named: dict[str, Pane] = {}
    for pane in main:
        named[f"{pane.role} {pane.page}" if pane.role in named else pane.role] = pane
    return {
        "aligned": page.aligned is not None,
        "pictures": {name: inline(pane.image) for name, pane in named.items()},
        "panes": {name: {"page": pane.page, "boxes": pane.boxes} for name, pane in named.items()},
    }


def _download(report: Report, name: str, content: bytes, **more: object) -> None:
    report.line({"download": name, **more, "content": base64.b64encode(content).decode()})


def sort(
    report: Report, library: Library, uploads: list[tuple[str, bytes]], downloads: bool, skip: bool, wanted: Wanted
) -> None:
    if not (stack := list(_openable(report, uploads, skip, wanted.password))):
        raise UnreadableError("none of the files can be read")
    with sheets_of(stack, wanted.password) as sheets, closing(SheetReader(wanted.password)) as reader:
        files, documents = list(dict.fromkeys(sheet.path for sheet in sheets)), []
        found = library.sort(
            files,
            entries=wanted.entries,
            ignore=wanted.ignored,
            password=wanted.password,
            on_progress=report.progress,
            **wanted.filters,
        )
        for document in found:
            documents.append(document)
            line = document.to_json()
            for page, told in zip(document.pages, line["pages"], strict=True):
                if wanted.pictures and page.stack_page:
                    told |= _shown(page, reader, sheets[page.stack_page - 1])
            report.line(line)
        if downloads:
            _download(report, "stack.csv", to_csv(documents))
            if any(page.entries for each in documents for page in each.pages):
                table = forms_to_csv(page for each in documents for page in each.extractions())
                _download(report, "entries.csv", table)
            for name, numbers, content in split(files, documents, wanted.password):
                _download(report, name, content, stack_pages=numbers)


def extract(
    report: Report, library: Library, uploads: list[tuple[str, bytes]], downloads: bool, wanted: Wanted
) -> None:
    names, pages, done = [name for name, _ in uploads], [], 0
    contents = (content for _, content in uploads)
    for page in library.extract(
        contents, entries=wanted.entries, draw=wanted.pictures, password=wanted.password, **wanted.filters
    ):
        done += (page.query_page or 1) == 1
        pages.append(replace(page, query=names[done - 1], pictures={}))
        pictures = {name: base64.b64encode(content).decode() for name, content in page.pictures.items()}
        report.line(pages[-1].to_json() | ({"pictures": pictures} if wanted.pictures else {}))
        report.progress(done, len(names))
    if downloads:
        _download(report, "entries.csv", forms_to_csv(pages))


def _openable(report: Report, uploads: list[tuple[str, bytes]], skip: bool, password: str | None) -> Iterator[bytes]:
    """The files that open. Another is reported by name; but a locked one is never skipped, since it can be unlocked."""
    for name, content in uploads:
        try:
            with open_picture(content, password):
                pass
        except UnreadableError as error:
            if isinstance(error, LockedError) or not skip:
                raise type(error)(f"{name}: {error}") from error
            report.line({"skipped": name, "reason": str(error)})
        else:
            yield content


def _shown(page: SortedPage, reader: SheetReader, sheet: Sheet) -> Line:
    """The stack's page, and its corners on the stored page as a hit has them."""
    if page.reason and page.reason.startswith(UNREADABLE):
        return {}
    return {"picture": inline(reader.read(sheet, PAGE_PIXELS)), "corners": page.outline and inverse(page.outline)}


def containing(report: Report, library: Library, picture: bytes | Rgb, every_page: bool, wanted: Wanted) -> None:
    def progress(done: int) -> None:
        report.progress(done, found.total)

    found = library.containing(
        picture, every_page=every_page, password=wanted.password, on_progress=progress, **wanted.filters
    )
    for occurrence in found:
        report.line(occurrence.to_json())
    for page, cause in found.failures:
        report.line({"path": page.path, "failure": f"page {page.page}: {cause}"})
    if found.stopped_early:
        report.line({"stopped_early": True, "examined": found.examined})


def duplicates(report: Report, library: Library, files: bool, loose: bool, wanted: Wanted) -> None:
    found = library.duplicates(
        files=files, loose=loose, password=wanted.password, on_progress=report.progress, **wanted.filters
    )
    for group in (found.file_groups or ()) if files else found.groups:
        report.line(group.to_json())
    for path, cause in found.failures:
        report.line({"path": path, "failure": cause})
