"""Make a new catalog of all that a damaged one still holds, and name what it has lost.

A file's record is in `files` and in its first page's spare, and a page's id and colour are in `pages` and in its spare.
So damage to one place loses at most the pages whose features lie there. Where both copies of a record are lost, the
index of paths still names the file; where that is lost too, the term index still counts its pages.
"""

from __future__ import annotations

import json
import re
import shutil
import sqlite3
import time
from collections import Counter, defaultdict
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from esdocimg.errors import DamagedError
from esdocimg.features.record import Description
from esdocimg.stores import keys, records
from esdocimg.stores.embedded import catalog, terms
from esdocimg.stores.embedded.carving import CarvedRow, Carver, CellAddress
from esdocimg.stores.embedded.folder import failures
from esdocimg.stores.fields import Kind, Kinds, kind_of, listed
from esdocimg.stores.protocol import Fault, FileRecord

DAMAGED = f"{catalog.FILE} is missing or damaged"
AGAIN = "`index`, `add` or `copy` from a backup can store {} again"

_SUMS = re.compile(r"\w{8} \w{8} \w{8}")
_KINDS: tuple[Kind, ...] = ("boolean", "number", "text", "date")
"""Where the `kinds` table is lost, a field has the first of these that any of its values has."""


def salvage(folder: Path, ngram: int) -> list[Fault]:
    """For the holder of the lock. Pages that cannot be read are left missing, for the check of the files."""
    draft, aside = folder / ".new-catalog", folder / f"damaged-{time.time_ns()}.sqlite"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    catalog.create(draft, ngram)
    _set_aside(folder, aside)
    with aside.open("rb") as damaged, closing(catalog.connect(draft)) as new:
        remains = _Remains(Carver(damaged))
        new.execute("BEGIN")
        new.executemany("INSERT INTO kinds VALUES (?, ?)", remains.kinds().items())
        for file in remains.files.values():
            owner = catalog.replace_file(new, file)
            for number in range(1, file.pages + 1):
                if page := remains.page(file, number):
                    catalog.insert_page(new, file, owner, number, page)
        new.execute("COMMIT")
    lost = remains.losses(_pages_in_terms(folder, ngram, remains))
    if lost:  # Nothing else would tell of them if this run were cut short.
        aside.with_suffix(".lost.jsonl").write_text("".join(f"{json.dumps(fault.to_json())}\n" for fault in lost))
    note = f"the records of {sum(bool(file.pages) for file in remains.files.values()):,} of its files were saved"
    if aside.stat().st_size:
        note += f", and the damaged file is kept as {aside}"
    else:
        aside.unlink()
    shutil.rmtree(folder / terms.FOLDER, ignore_errors=True)  # Its rows are numbered as in the old catalog.
    for suffix in ("-wal", "-shm"):
        (folder / f"{catalog.FILE}{suffix}").unlink(missing_ok=True)
    (draft / catalog.FILE).replace(folder / catalog.FILE)
    shutil.rmtree(draft)
    return [Fault(DAMAGED, repaired=True, note=note), *lost]


def _set_aside(folder: Path, aside: Path) -> None:
    """Copy the catalog, with the commits that are still in its log. SQLite moves those in as it closes the copy."""
    aside.touch()
    for suffix in ("", "-wal"):
        with suppress(FileNotFoundError):
            shutil.copyfile(folder / f"{catalog.FILE}{suffix}", f"{aside}{suffix}")
    with suppress(sqlite3.Error, ValueError), closing(sqlite3.connect(aside)) as copy:
        copy.execute("PRAGMA wal_checkpoint")


def _pages_in_terms(folder: Path, ngram: int, remains: _Remains) -> int | None:
    """How many pages the catalog had, as the term index tells, or None if that is damaged too."""
    try:
        with failures(folder):
            searcher = terms.open_searcher(folder, ngram)
            uncommitted = 0 if remains.last_row is None else terms.count_after(searcher, remains.last_row)
            return searcher.num_docs - uncommitted - terms.count_rows(searcher, remains.dropped)
    except DamagedError:
        return None


class _Remains:
    """What is left of a catalog's tables. A row's table is told by the types of its columns."""

    def __init__(self, carver: Carver) -> None:
        self._carver = carver
        self.files: dict[str, FileRecord] = {}
        """By file key, the records that were saved."""
        self.dropped: list[int] = []
        self.last_row: int | None = None
        self._paths: dict[str, bytes] = {}
        """By content key."""
        self._pages: dict[int, tuple[str, bytes]] = {}
        """The id and colour of each row. A spare, which has a checksum, takes the place of what `pages` says."""
        self._features: dict[int, CellAddress] = {}
        self._sums: dict[int, str] = {}
        self._kinds: Kinds = {}
        self._vouched: set[str] = set()
        """The contents whose records come from spares."""
        for row in carver.rows():
            self._take(row)
        self._rows = {page_id: row for row, (page_id, _) in self._pages.items()}

    def _take(self, found: CarvedRow) -> None:
        match found.rowid, *found.columns:
            case None, bytes(path), str(content), int():  # files_by_path
                self._paths.setdefault(content, path)
            case int(), None, str(), str(content), bytes(path), bytes(record):  # files
                self._paths.setdefault(content, path)
                if content not in self._vouched and (file := _loaded(record)) and keys.content_key(file) == content:
                    self.files[keys.file_key(file)] = file
            case int(row), None, str(page_id), int(), int(), int(), bytes(color):  # pages
                self._pages.setdefault(row, (page_id, color))
            case int(row), None, bytes(), bytes(), bytes(), bytes(), *added:  # features
                self._features[row] = found.address
                if added and (spare := catalog.unpack_spare(added[0])):
                    self._pages[row] = spare.id, spare.color
                    if file := _loaded(spare.record):
                        self.files[keys.file_key(file)] = file
                        self._vouched.add(keys.content_key(file))
            case int(row), None, str(sums) if _SUMS.fullmatch(sums):  # checksums
                self._sums[row] = sums
            case int(), str(name), "boolean" | "number" | "text" | "date" as kind:  # kinds
                self._kinds[name] = kind
            case int(), "pages", int(last):  # sqlite_sequence
                self.last_row = last
            case int(row), None:  # dropped
                self.dropped.append(row)

    def kinds(self) -> Kinds:
        seen: dict[str, set[Kind]] = defaultdict(set)
        for file in self.files.values():
            for name, value in file.fields.items():
                seen[name].update(map(kind_of, listed(value)))
        return {name: min(kinds, key=_KINDS.index) for name, kinds in seen.items()} | self._kinds

    def page(self, file: FileRecord, number: int) -> Description | None:
        """A file's page, if it is as it was written."""
        with suppress(DamagedError), records.unpacking(file, number):
            row = self._rows[keys.page_id(keys.content_key(file), number)]
            columns: Any = self._carver.row(self._features[row]).columns
            strings, thumbnail, spots, preview = columns[1:5]
            page = catalog.unpack_description(strings, self._pages[row][1], spots, preview, thumbnail)
            records.verify(page, self._sums.get(row))
            return page
        return None

    def losses(self, counted: int | None) -> list[Fault]:
        """The files that have no record any more. `counted` is the number of pages by another witness, if any."""
        saved = {keys.content_key(file) for file in self.files.values()}
        known = {keys.path_order(file.path) for file in self.files.values()}
        pages = Counter(keys.content_of(page_id) for page_id, _ in self._pages.values())
        # A path that a saved file has too, and that no page belongs to, is only a spoilt entry for that file.
        named = {
            key: path for key, path in self._paths.items() if key not in saved and (pages[key] or path not in known)
        }
        note = f"it is lost with its pages, tags and fields; {AGAIN.format('it')}"
        lost = [
            Fault("Its record is damaged", path.decode(errors="replace"), note=note) for path in sorted(named.values())
        ]
        rows = max(counted or 0, len(self._pages.keys() | self._features.keys()))
        unnamed = rows - sum(file.pages for file in self.files.values()) - sum(pages[key] for key in named)
        if unnamed > 0:
            what = "1 page is lost whose file" if unnamed == 1 else f"{unnamed:,} pages are lost whose files"
            lost.append(Fault(f"{what} cannot be named", note=AGAIN.format("them" if unnamed > 1 else "it")))
        elif counted is None and not rows:
            lost.append(Fault("Whatever the store held is lost", note=AGAIN.format("it")))
        return lost


def _loaded(record: bytes) -> FileRecord | None:
    try:
        return records.load_record(record)
    except DamagedError:
        return None
