"""esdocimg beside what people would otherwise use."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.shelves import Query


class Peer(NamedTuple):
    """A method with its library indexed."""

    search: Callable[[Query], tuple[str, int] | None]
    """From a picture's file to the best page."""
    pages: int
    cpu_seconds: float
    """For indexing one page, from the PDF on."""
    bytes: float
    """Stored for one page."""
    overhead: Callable[[Query], float] = lambda _: 0.0
    """The seconds of a search that a long-running service would not spend."""


def cpu() -> float:
    """Seconds of CPU that this process and its finished children have used."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
