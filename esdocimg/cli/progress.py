"""A progress bar on stderr, where that is a terminal."""

from __future__ import annotations

import os
import stat
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


class Bar:
    """Lines printed while it shows appear above it, and it leaves nothing behind."""

    def __init__(self, label: str, *, shown: bool = True, streaming: bool = True) -> None:
        """A command that is `streaming` its results into a pipe gets no bar, which the reader would print over."""
        self._progress: Progress | None = None
        if not (shown and sys.stderr.isatty()) or (streaming and stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)):
            return
        from rich import progress
        from rich.console import Console

        self._progress = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TextColumn("{task.fields[detail]}", markup=False),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True, soft_wrap=True),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
        )
        self._task = self._progress.add_task(label, total=None, detail="")

    def update(self, done: float, total: float | None, detail: str) -> None:
        if self._progress:
            self._progress.update(self._task, completed=done, total=total, detail=detail)

    def __enter__(self) -> Bar:
        if self._progress:
            self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._progress:
            self._progress.stop()
