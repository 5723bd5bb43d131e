"""What a run reports."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, Literal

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

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Progress:
    """How far a run has come. Only files that need work are counted."""

    files_done: int
    files_total: int | None
    """None while the folders are being listed."""
    pages_done: int
    path: str


Report = Callable[[Progress], None]
