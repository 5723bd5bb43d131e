"""The long jobs. They run in a child process, and tell their lines to a Report."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from queue import Empty, SimpleQueue
from typing import Any

from esdocimg.errors import UnreadableError
from esdocimg.features.record import PAGE_PIXELS
from esdocimg.filters import Filters
from esdocimg.library import Library
from esdocimg.reading.documents import Document
from esdocimg.reading.guarded import RemoteDocument, open_guarded
from esdocimg.web.pictures import inline
from esdocimg.web.replies import Line

Job = Callable[..., None]
"""It takes a Report, the Library and its own arguments."""

BEAT_SECONDS = 5.0
"""The progress is repeated this often, so that no proxy gives up."""
NICENESS = 10


class Report:
    def __init__(self) -> None:
        self.lines: SimpleQueue[Line | None] = SimpleQueue()
        self.latest: Line = {"progress": {"done": 0, "total": None}}

    def line(self, line: Line) -> None:
        self.lines.put(line)

    def progress(self, done: int, total: int | None) -> None:
        self.latest = {"progress": {"done": done, "total": total}}
        self.lines.put(self.latest)


def perform(job: Job, library: Library, *arguments: Any) -> Iterator[Line]:
    if sys.platform != "win32":
        os.nice(NICENESS)
    report = Report()
    with library, ThreadPoolExecutor(1) as thread:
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


def diff(report: Report, library: Library, original: bytes, copy: bytes, password: str | None, pictures: bool) -> None:
    with (
        _opened(original, "the original", password) as first,
        _opened(copy, "the copy", password) as second,
        closing(library.diff(original, copy, draw=pictures, password=password)) as pages,
    ):
        report.progress(0, first.pages)
        for page in pages:
            line = page.to_json()
            if pictures:
                places = {"original": (first, page.page), "copy": (second, page.copy_page)}
                shown = {role: file.read(number, PAGE_PIXELS) for role, (file, number) in places.items() if number}
                line["pictures"] = {role: inline(picture) for role, picture in shown.items()}
            report.line(line)
            report.progress(page.page or first.pages, first.pages)


def duplicates(report: Report, library: Library, loose: bool, password: str | None, filters: Filters) -> None:
    found = library.duplicates(loose=loose, password=password, on_progress=report.progress, **filters)
    for group in found.groups:
        report.line(group.to_json())
    for path, cause in found.failures:
        report.line({"path": path, "failure": cause})


@contextmanager
def _opened(content: bytes, name: str, password: str | None) -> Iterator[Document | RemoteDocument]:
    with ExitStack() as stack:
        try:
            document = stack.enter_context(open_guarded(content, password))
        except UnreadableError as error:
            raise type(error)(f"{name}: {error}") from error
        yield document
