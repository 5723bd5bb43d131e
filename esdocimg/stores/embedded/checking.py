"""Check an index's three parts, and make a damaged one anew from the others."""

from __future__ import annotations

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from esdocimg.errors import DamagedError
from esdocimg.features.symbols import DEFAULT_NGRAM
from esdocimg.stores import records
from esdocimg.stores.embedded import catalog, rebuilding, terms
from esdocimg.stores.embedded.folder import LOCK, SETTINGS, failures, find_folder, lock, read_settings, write_settings
from esdocimg.stores.protocol import Fault, FileRecord

LONGEST_GAP = 100_000
"""Past a damaged spot, so many file numbers are tried one by one."""


def check_folder(root: Path, index: str, repair: bool) -> list[Fault]:
    folder = find_folder(root, index)
    with ExitStack() as held, failures(folder):
        if repair or _writable(folder):  # A writer's merges would look like damage.
            held.enter_context(closing(_lock(folder)))
        faults: list[Fault] = []
        try:
            ngram, settled = read_settings(folder).ngram, True
        except DamagedError:
            ngram, settled = _catalog_ngram(folder), False
        if not _catalog_sound(folder):
            faults += _salvage(folder, ngram) if repair else [Fault(f"{catalog.FILE} is missing or damaged")]
            if not repair:
                return faults
        with closing(catalog.connect(folder) if repair else catalog.connect_to_read(folder)[0]) as database:
            if not (settled and _terms_sound(folder, database, ngram)):
                what = "The term index is damaged, or lacks pages" if settled else f"{SETTINGS} is missing or damaged"
                if repair:
                    rebuilding.rebuild_terms(folder, database, ngram)
                    catalog.upgrade(database, ngram)
                    write_settings(folder, ngram)
                faults.append(Fault(what, repaired=repair, note=f"made anew from {catalog.FILE}" if repair else None))
    return faults


def _writable(folder: Path) -> bool:
    try:
        (folder / LOCK).touch()
    except OSError:
        return False
    return True


def _lock(folder: Path) -> sqlite3.Connection:
    """The lock's file is empty, unless something has spoilt that too."""
    try:
        return lock(folder)
    except DamagedError:
        (folder / LOCK).write_bytes(b"")
        return lock(folder)


def _catalog_ngram(folder: Path) -> int:
    """Any length will do, since the term index is then made anew with it."""
    with suppress(sqlite3.Error, ValueError), closing(catalog.connect_to_read(folder)[0]) as database:
        ((ngram,),) = database.execute("SELECT value FROM settings WHERE name = 'ngram'")
        return int(ngram)
    return DEFAULT_NGRAM


def _catalog_sound(folder: Path) -> bool:
    try:
        with failures(folder), closing(catalog.connect_to_read(folder)[0]) as database:
            for (record,) in database.execute("SELECT record FROM files"):
                records.load_record(record)
            return database.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
    except DamagedError:
        return False


def _terms_sound(folder: Path, database: sqlite3.Connection, ngram: int) -> bool:
    try:
        with failures(folder):
            terms.verify_checksums(folder)
            searcher, rows = terms.open_searcher(folder, ngram), database.execute("SELECT row FROM pages")
            while some := [row for (row,) in rows.fetchmany(10_000)]:
                if terms.count_rows(searcher, some) != len(some):
                    return False
    except DamagedError:
        return False
    return True


def _salvage(folder: Path, ngram: int) -> list[Fault]:
    """Put all that can be read into a new catalog. Pages that cannot are left missing, for the check of the files."""
    draft, aside = folder / ".new-catalog", folder / f"damaged-{int(time.time())}.sqlite"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    catalog.create(draft, ngram)
    lost: list[Fault] = []
    with closing(catalog.connect(draft)) as new:
        new.execute("BEGIN")
        # writable_schema lets SQLite read a file that is shorter than its header says.
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(f"{(folder / catalog.FILE).as_uri()}?mode=ro", uri=True)) as old,
        ):
            old.execute("PRAGMA writable_schema = ON")
            catalog.read_as_current(old, 1)  # Checksums are optional, and their table may be among the damaged.
            with suppress(sqlite3.Error):
                old.execute("INSERT INTO temp.checksums SELECT * FROM main.checksums")
            with suppress(sqlite3.Error):
                new.executemany("INSERT INTO kinds VALUES (?, ?)", old.execute("SELECT * FROM main.kinds").fetchall())
            for file in _readable_files(old, lost):
                number = catalog.replace_file(new, file)
                for page in range(1, file.pages + 1):
                    try:
                        description = catalog.read_page(old, file, page)
                    except (sqlite3.Error, DamagedError):
                        continue
                    catalog.insert_page(new, file, number, page, description)
        new.execute("COMMIT")
        ((saved,),) = new.execute("SELECT count(*) FROM digests")
    note = f"{saved:,} of its files were saved; index the folders again for any others"
    if (folder / catalog.FILE).exists():
        shutil.copyfile(folder / catalog.FILE, aside)
        note += f", and delete {aside}, which is the damaged file"
    shutil.rmtree(folder / terms.FOLDER, ignore_errors=True)  # Its rows are numbered as in the old catalog.
    for suffix in ("-wal", "-shm"):
        with suppress(FileNotFoundError):
            (folder / f"{catalog.FILE}{suffix}").replace(f"{aside}{suffix}")
    (draft / catalog.FILE).replace(folder / catalog.FILE)
    shutil.rmtree(draft)
    return [Fault(f"{catalog.FILE} is missing or damaged", repaired=True, note=note), *lost]


def _readable_files(database: sqlite3.Connection, lost: list[Fault]) -> Iterator[FileRecord]:
    last = 0
    while row := _next_file(database, last):
        last, path, record = row
        try:
            yield records.load_record(record)
        except DamagedError:
            name = path.decode(errors="replace") if isinstance(path, bytes) else None
            lost.append(Fault("Its record is damaged", name, note="it is lost; index or add it again"))


def _next_file(database: sqlite3.Connection, after: int) -> tuple[int, object, bytes] | None:
    for start in range(after + 1, after + LONGEST_GAP):
        with suppress(sqlite3.DatabaseError):
            query = "SELECT file, path, record FROM files WHERE file = (SELECT min(file) FROM files WHERE file >= ?)"
            rows = database.execute(query, (start,)).fetchall()
            return rows[0] if rows and rows[0][0] > after else None
    return None
