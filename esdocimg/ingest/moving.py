"""Know a file that has moved by its content, and a folder that has moved by its files."""

# ruff: noqa: PTH118, PTH119, PTH120

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from esdocimg.ingest.ledger import Ledger
from esdocimg.ingest.places import is_missing
from esdocimg.ingest.pruning import Survey
from esdocimg.ingest.walking import lineage
from esdocimg.stores.protocol import FileRecord


class Straggler(NamedTuple):
    """A file of a folder that moved, which did not arrive as it was."""

    file: FileRecord
    successor: FileRecord | None
    """What is stored in its place in the new folder."""


class Moves:
    def __init__(self, ledger: Ledger, survey: Survey) -> None:
        self._ledger, self._survey = ledger, survey
        self._renamed: Counter[tuple[str, str]] = Counter()
        """How many files went from one folder to another, keeping their paths within it."""

    def origin(self, file: FileRecord) -> FileRecord | None:
        return self._ledger.origin(file, lambda other: self._survey.is_gone(other, file.stamp))

    def note(self, origin: FileRecord, file: FileRecord) -> None:
        old, new = origin.path, file.path
        while os.path.basename(old) == os.path.basename(new) != "" and is_missing(os.path.dirname(old)):
            old, new = os.path.dirname(old), os.path.dirname(new)
        if old != origin.path:
            self._renamed[old, new] += 1

    def stragglers(self) -> Iterator[Straggler]:
        """Of each folder that is gone, and at least half of whose files have arrived in one other."""
        moves = {old: (new, count) for (old, new), count in reversed(self._renamed.most_common())}
        balance = Counter({old: count for old, (_, count) in moves.items()})

        def left() -> Iterator[tuple[str, Straggler]]:
            for file in self._ledger.unfound() if moves else ():
                old = next((folder for folder in lineage(file.path) if folder in moves), None)
                if old and self._survey.is_gone(file):
                    path = os.path.join(moves[old][0], os.path.relpath(file.path, old))
                    successor = self._ledger.stored(path) if self._ledger.is_found(path) else None
                    yield old, Straggler(file, successor if successor and successor.pages else None)

        for old, straggler in left():
            balance[old] += 1 if straggler.successor else -1
        return (straggler for old, straggler in left() if balance[old] >= 0)
