"""Decide which stored files are gone, and which of those it is safe to remove unasked."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator

from esdocimg.ingest.outcomes import Outcome
from esdocimg.ingest.places import Places, is_missing
from esdocimg.ingest.stamps import same_stamp
from esdocimg.ingest.walking import FoundFile, lineage
from esdocimg.stores.protocol import FileRecord

AWAY = "the disk or share that was here is not mounted, or is another one"
EMPTY = "the folder is empty, as an unmounted share would be"
MOST = "most of this folder's pages would go (if another machine stored them, use your own --source)"


def held_back(path: str, cause: str, pages: int) -> Outcome:
    kept = "1 stored page was kept; --prune removes it"
    if pages > 1:
        kept = f"{pages:,} stored pages were kept; --prune removes them"
    return Outcome(path, "failed", error=f"{cause}: {kept}")


class Survey:
    """What a walk showed of the folders. Its size grows with what was left out, not with the number of files."""

    def __init__(self, roots: list[str], places: Places, prune: bool) -> None:
        self._roots, self._places, self._prune = set(roots), places, prune
        self._stored_pages: Counter[str] = Counter()
        self._passed: dict[str, FoundFile] = {}
        """All that is neither a file nor a folder that was listed."""

    def count(self, records: Iterable[FileRecord]) -> Iterator[FileRecord]:
        """Pass the store's files through, noting how many pages each root has."""
        for file in records:
            if root := _outermost(file.path, self._roots):
                self._stored_pages[root] += file.pages
            yield file

    def note(self, entry: FoundFile) -> None:
        if entry.kind not in ("file", "folder"):
            self._passed[entry.path] = entry

    def is_gone(self, file: FileRecord, stamp: str | None = None) -> bool:
        """Whether a file that the walk did not find, here or elsewhere, was taken away.

        `stamp` is that of a file with its content. If that is its own, its disk is now mounted in another place.
        """
        if not ((self.covers(file) and self._unreachable(file) is None) or is_missing(file.path)):
            return False
        if stamp is not None and same_stamp(file.stamp, stamp):
            return True
        entry = self._unreachable(file)
        return self._places.away(file) is None and not (entry and entry.kind == "dangling")

    def covers(self, file: FileRecord) -> bool:
        """Whether it lies below a root, and not in what the walk leaves out."""
        for folder in lineage(file.path):
            if folder in self._roots:
                return True
            entry = self._passed.get(folder)
            if entry and (entry.kind == "hidden" or (entry.kind == "link" and self._came_by(file, entry))):
                return False
        return False

    def judge(self, unfound: Callable[[], Iterable[FileRecord]]) -> Iterator[FileRecord | Outcome]:
        """The files to remove, and then an Outcome for each path that was unreachable or had pages held back."""
        going: Counter[str | None] = Counter()
        for file in filter(self.covers, unfound()):
            if not self._doubt(file):
                going[_outermost(file.path, self._roots)] += file.pages
        losing = {root for root, pages in self._stored_pages.items() if going[root] > pages / 2}
        held: Counter[tuple[str, str]] = Counter()
        for file in filter(self.covers, unfound()):
            doubt = self._doubt(file)
            if not doubt and file.path not in self._passed and (root := _outermost(file.path, losing)):
                doubt = root, MOST
            if doubt:
                held[doubt] += file.pages
            if not doubt or self._prune:
                yield file
        for (path, cause), pages in [] if self._prune else sorted(held.items()):
            yield held_back(path, cause, pages)
        told = {path for path, _ in held}
        for path, entry in sorted(self._passed.items()):
            if entry.kind in ("dangling", "failed") and path not in told:
                yield Outcome(path, "skipped" if entry.kind == "dangling" else "failed", error=entry.detail)

    def _came_by(self, file: FileRecord, link: FoundFile) -> bool:
        """Whether it was stored by way of this link. If not, the link has taken its place."""
        return link.path in lineage(file.place.link) if file.place else not self._prune

    def _unreachable(self, file: FileRecord) -> FoundFile | None:
        for folder in reversed(list(lineage(file.path))):
            entry = self._passed.get(folder)
            if entry and (entry.kind == "failed" or (entry.kind == "dangling" and self._came_by(file, entry))):
                return entry
        return None

    def _doubt(self, file: FileRecord) -> tuple[str, str] | None:
        """Where and why it may be merely out of reach."""
        if entry := self._unreachable(file):
            return entry.path, entry.detail
        if folder := self._places.away(file):
            return folder, AWAY if file.place else EMPTY
        return None


def _outermost(path: str, folders: Container[str]) -> str | None:
    return next((folder for folder in reversed(list(lineage(path))) if folder in folders), None)
