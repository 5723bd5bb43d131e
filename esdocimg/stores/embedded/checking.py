"""Check an index's three parts, and make a damaged one anew from the others."""

from __future__ import annotations

import sqlite3
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from esdocimg.errors import DamagedError
from esdocimg.features.symbols import DEFAULT_NGRAM
from esdocimg.stores import keys, records
from esdocimg.stores.embedded import catalog, rebuilding, salvaging, terms
from esdocimg.stores.embedded.folder import LOCK, SETTINGS, failures, find_folder, lock, read_settings, write_settings
from esdocimg.stores.mounts import is_on_share
from esdocimg.stores.protocol import Fault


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
            faults += salvaging.salvage(folder, ngram) if repair else [Fault(salvaging.DAMAGED)]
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
    if is_on_share(folder):
        return False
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
            for number, record in database.execute("SELECT file, record FROM files"):
                filters = database.execute("SELECT CAST(key AS BLOB) FROM filters WHERE file = ?", (number,))
                if set(filters) != {(key.encode(),) for key in keys.file_filters(records.load_record(record))}:
                    return False
            return database.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)] and _spares_agree(database)
    except DamagedError:
        return False


def _spares_agree(database: sqlite3.Connection) -> bool:
    """SQLite has no checksums, so only a page's spare shows that its id, colour or file record has changed."""
    if not catalog.has_spares(database):
        return True
    rows = database.execute(
        "SELECT spare, id, color, CASE page WHEN 1 THEN record ELSE x'' END "
        "FROM features JOIN pages USING (row) JOIN files USING (file) WHERE spare IS NOT NULL"
    )
    return all(catalog.unpack_spare(spare) == tuple(first) for spare, *first in rows)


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
