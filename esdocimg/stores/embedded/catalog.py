"""The SQLite file that holds everything known about the pages. The term index can be rebuilt from it."""

from __future__ import annotations

import sqlite3
import struct
import zlib
from pathlib import Path

from esdocimg.features.record import Description

FILE = "pages.sqlite"

# A page's `row` is its number in the term index too. Rows only grow, so that one number tells which terms were
# committed ahead of a catalog that then was not; `dropped` lists rows whose terms have yet to be deleted.
SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE files (
    file INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    content TEXT NOT NULL,
    path BLOB NOT NULL,
    record BLOB NOT NULL
);
CREATE INDEX files_by_path ON files (path, content);
CREATE TABLE filters (
    key TEXT NOT NULL,
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    PRIMARY KEY (file, key)
) WITHOUT ROWID;
CREATE TABLE pages (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    page INTEGER NOT NULL,
    blank INTEGER NOT NULL,
    color BLOB NOT NULL
);
CREATE INDEX pages_by_file ON pages (file, page);
CREATE TABLE features (
    row INTEGER PRIMARY KEY REFERENCES pages ON DELETE CASCADE,
    strings BLOB NOT NULL,
    thumbnail BLOB NOT NULL,
    spots BLOB NOT NULL,
    preview BLOB NOT NULL
);
CREATE TABLE dropped (row INTEGER PRIMARY KEY);
CREATE TRIGGER drop_terms AFTER DELETE ON pages BEGIN INSERT INTO dropped VALUES (old.row); END;
COMMIT;
"""

DESCRIPTION = "strings, color, spots, preview, thumbnail"
"""The columns that `unpack_description` takes."""


def connect(folder: Path) -> sqlite3.Connection:
    database = sqlite3.connect(
        f"{(folder / FILE).as_uri()}?mode=rw", uri=True, timeout=30, isolation_level=None, check_same_thread=False
    )
    try:
        # secure_delete overwrites a removed page's preview.
        database.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 0;"
            "PRAGMA synchronous = FULL;"
        )
    except sqlite3.Error:
        database.close()
        raise
    return database


def pack_strings(page: Description) -> bytes:
    return zlib.compress(" ".join((page.rows, page.columns, *page.lines)).encode("ascii"))


def pack_color(color: tuple[float, ...]) -> bytes:
    return struct.pack("<15d", *color)


def unpack_color(color: bytes) -> tuple[float, ...]:
    return struct.unpack("<15d", color)


def unpack_description(strings: bytes, color: bytes, spots: bytes, preview: bytes, thumbnail: bytes) -> Description:
    rows, columns, *lines = zlib.decompress(strings).decode("ascii").split(" ")
    return Description(tuple(lines), rows, columns, unpack_color(color), spots, preview, thumbnail)
