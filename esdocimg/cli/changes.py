"""Report on a command that changes a store: `index`, `add`, `remove` or `copy`."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from esdocimg.cli.output import SOME_FAILED, counted, note, report_failure, say, say_json, with_id
from esdocimg.cli.progress import Bar
from esdocimg.ingest.outcomes import Summary

if TYPE_CHECKING:
    from esdocimg.ingest import Outcome, Progress

CHANGES = ("added", "updated", "moved", "removed")
STATUSES = (*CHANGES, "unchanged", "skipped", "failed")


class Reporter:
    """Failures always get a line, and so do the `listed` statuses, and skipped files that were `named` outright."""

    def __init__(
        self, label: str, *, as_json: bool, dry_run: bool, listed: Iterable[str], named: Iterable[str] = ()
    ) -> None:
        self.summary = Summary()
        self._unconverted = 0
        self._bar = Bar(label, streaming=as_json)
        self._as_json, self._dry_run = as_json, dry_run
        self._listed, self._named = set(listed), set(map(os.path.abspath, named))

    def progress(self, progress: Progress) -> None:
        if progress.files_total is None:
            self._bar.update(0, None, "listing the files")
        else:
            files = f"{progress.files_done:,} of {counted(progress.files_total, 'file')}"
            self._bar.update(
                progress.files_done, progress.files_total, f"{files}, {counted(progress.pages_done, 'page')}"
            )

    def outcome(self, outcome: Outcome) -> None:
        from esdocimg.reading.formats import NO_CONVERTER

        self.summary.add(outcome)
        self._unconverted += outcome.error == NO_CONVERTER
        if self._as_json:
            say_json(outcome.to_json())
        if outcome.status == "failed":
            report_failure(with_id(outcome.path, outcome.document), str(outcome.error))
        elif not self._as_json and (outcome.status in self._listed or (outcome.error and outcome.path in self._named)):
            detail = outcome.error or counted(outcome.pages, "page")
            say((f"{outcome.status:10}", "bold"), with_id(outcome.path, outcome.document), (f" ({detail})", "dim"))

    @contextmanager
    def running(self) -> Iterator[None]:
        """Show the bar, and end on the totals and the exit code."""
        try:
            with _terminated_gently(), self._bar:
                yield
        except KeyboardInterrupt:
            if not self._dry_run:
                note("Stopped. The finished files are stored, and the same command carries on from there.")
            raise
        say("Dry run, so nothing was changed: " if self._dry_run else "", totals(self.summary), err=self._as_json)
        if self._unconverted:
            note(f"Left out: {counted(self._unconverted, 'Office file')}. Install LibreOffice, and run again.")
        if self.summary.failures:
            raise typer.Exit(SOME_FAILED)


def totals(summary: Summary) -> str:
    """As in "2 files added (14 pages), 1 skipped."."""
    parts: list[str] = []
    for status in STATUSES:
        if files := summary.files[status]:
            pages = summary.pages[status] if status not in ("skipped", "failed") else 0
            count = f"{files:,}" if parts else counted(files, "file")
            parts.append(f"{count} {status}" + (f" ({counted(pages, 'page')})" if pages else ""))
    blank = f" Blank, and so never found: {counted(summary.blank_pages, 'page')}." if summary.blank_pages else ""
    return f"{', '.join(parts) or 'No files'}.{blank}"


@contextmanager
def _terminated_gently() -> Iterator[None]:
    """Take SIGTERM, as from a container or a service manager, for Ctrl-C."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
