"""What a run reports."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from esdocimg.errors import EsdocimgError
from esdocimg.stores.protocol import FileRecord

Status = Literal["added", "updated", "unchanged", "moved", "removed", "skipped", "failed"]


@dataclass(frozen=True)
class Outcome:
    """What became of a file, or of a folder that was left out or whose pages were held back from removal."""

    path: str
    status: Status
    pages: int = 0
    error: str | None = None
    """Why it failed or was skipped."""
    blank: int = 0
    """How many of the pages written in this run are blank."""
    document: str | None = None
    """The user's own id for it."""
    exception: EsdocimgError | None = field(default=None, compare=False, repr=False)
    """What `error` is the message of, where one file failed."""

    @classmethod
    def of(cls, file: FileRecord, status: Status, blank: int = 0) -> Outcome:
        return cls(file.path, status, file.pages, blank=blank, document=file.document)

    @classmethod
    def failure(cls, file: FileRecord, error: EsdocimgError, status: Status = "failed") -> Outcome:
        return cls(file.path, status, error=str(error), document=file.document, exception=error)

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "exception"}


@dataclass(frozen=True)
class Progress:
    """How far a run has come. Only files that need work are counted."""

    files_done: int
    files_total: int | None
    """None while the files are being listed."""
    pages_done: int
    path: str


Report = Callable[[Progress], None]


@dataclass
class Summary:
    """What `index`, `remove` or `copy` did, or in a dry run would do."""

    files: Counter[str] = field(default_factory=Counter)
    pages: Counter[str] = field(default_factory=Counter)
    """Both by status: added, updated, unchanged, moved, removed, skipped or failed."""
    blank_pages: int = 0
    """Among those that were written."""
    failures: list[Outcome] = field(default_factory=list)

    def add(self, outcome: Outcome) -> None:
        self.files[outcome.status] += 1
        self.pages[outcome.status] += outcome.pages
        self.blank_pages += outcome.blank
        if outcome.status == "failed":
            self.failures.append(outcome)
