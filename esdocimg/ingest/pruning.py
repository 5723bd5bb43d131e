"""Decide which stored files are gone, and which of those it is safe to remove unasked."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import PurePath

from esdocimg.ingest.outcomes import Outcome
from esdocimg.ingest.walking import Entry, lineage
from esdocimg.stores.protocol import FileRecord

LITTER = {"Thumbs.db", "desktop.ini"}


class Survey:
    """What a walk showed of the folders. Its size grows with their number, not with that of the files."""

    def __init__(self, roots: list[str]) -> None:
        self._roots = set(roots)
        self._stored_pages: Counter[str] = Counter()
        self._empty: set[str] = set()
        self._left_out: set[str] = set()
        self._unreachable: dict[str, Entry] = {}

    def count(self, records: Iterable[FileRecord]) -> Iterator[FileRecord]:
        """Pass the store's files through, noting how many pages each root has."""
        for file in records:
            if root := _outermost(file.path, self._roots):
                self._stored_pages[root] += file.pages
            yield file

    def note(self, entry: Entry) -> None:
        if entry.kind == "folder":
            self._empty.add(entry.path)
        elif entry.kind == "skipped":
            self._left_out.add(entry.path)
        elif entry.kind != "file":
            self._unreachable[entry.path] = entry
        elif self._empty and (name := PurePath(entry.path).name) not in LITTER and not name.startswith("."):
            self._empty.difference_update(islice(lineage(entry.path), 1, None))

    def is_gone(self, path: str) -> bool:
        """Whether a file that the walk did not find would have been found."""
        return self._covers(path) and _outermost(path, self._unreachable) is None

    def judge(self, unfound: Callable[[], Iterable[FileRecord]], prune: bool) -> Iterator[FileRecord | Outcome]:
        """The files to remove, and then an Outcome for each path that was unreachable or had pages held back."""
        going: Counter[str | None] = Counter()
        for file in unfound():
            if self._covers(file.path) and not self._doubted(file.path):
                going[_outermost(file.path, self._roots)] += file.pages
        losing = {root for root, pages in self._stored_pages.items() if going[root] > pages / 2}
        held: Counter[str] = Counter()
        pruned: set[str | None] = set()
        for file in unfound():
            if self._covers(file.path):
                folder = self._doubted(file.path) or _outermost(file.path, losing)
                if folder and not prune:
                    held[folder] += file.pages
                else:
                    pruned.add(folder)
                    yield file
        for path in sorted((self._unreachable.keys() | held.keys()) - pruned):
            yield self._outcome(path, held[path])

    def _outcome(self, path: str, held: int) -> Outcome:
        if entry := self._unreachable.get(path):
            if not held:
                return Outcome(path, "skipped" if entry.kind == "dangling" else "failed", error=entry.detail)
            cause = entry.detail
        elif path in self._empty:
            cause = "the folder is empty, as an unmounted share would be"
        else:
            cause = "most of this folder's pages would go (if another machine stored them, use your own --source)"
        kept = "1 stored page was kept; --prune removes it"
        if held > 1:
            kept = f"{held:,} stored pages were kept; --prune removes them"
        return Outcome(path, "failed", error=f"{cause}: {kept}")

    def _covers(self, path: str) -> bool:
        """Whether the nearest of the roots and the left-out folders above the path is a root."""
        for folder in lineage(path):
            if folder in self._left_out:
                return False
            if folder in self._roots:
                return True
        return False

    def _doubted(self, path: str) -> str | None:
        return _outermost(path, self._unreachable) or _outermost(path, self._empty)


def _outermost(path: str, folders: set[str] | dict[str, Entry]) -> str | None:
    return next((folder for folder in reversed(list(lineage(path))) if folder in folders), None)
