"""Find, make, upgrade, lock and remove an index's folder, without touching one that is not ours."""

from __future__ import annotations

import json
import os
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from esdocimg.errors import DamagedError, MissingIndexError, StoreError, UsageError
from esdocimg.features.record import FORMAT_VERSION
from esdocimg.stores.embedded import catalog, terms
from esdocimg.stores.mounts import is_on_share
from esdocimg.stores.options import Layout, known_format

MARKER = ".esdocimg-store"
SETTINGS = "index.json"
LOCK = "writer.lock"
_LEFT_BY_THE_SYSTEM = {"lost+found", ".DS_Store", "desktop.ini", "Thumbs.db"}


@contextmanager
def failures(folder: Path) -> Iterator[None]:
    """Report what the disk, SQLite and tantivy (by ValueError, or a panic) raise as a StoreError."""
    try:
        yield
    except BaseException as error:
        if not (isinstance(error, OSError | sqlite3.Error) or terms.is_failure(error)):
            raise
        failed = f"failed: {error}"
        if "No space left" in failed or "disk is full" in failed or _nearly_full(folder):
            failed += ". The disk is full: free some space and run the command again."
        elif _shows_damage(error):
            raise DamagedError(f"The store at {folder}", failed.rstrip(".")) from error
        raise StoreError(f"The store at {folder} {failed}") from error


def _shows_damage(error: BaseException) -> bool:
    if isinstance(error, sqlite3.Error):
        return "no such table" in str(error) or getattr(error, "sqlite_errorcode", 0) & 0xFF in (
            sqlite3.SQLITE_CORRUPT,
            sqlite3.SQLITE_NOTADB,
        )
    if isinstance(error, OSError):
        return isinstance(error, FileNotFoundError)
    return not re.search(r"PermissionDenied|ReadOnly|FileTooLarge|File too large|os error (5|13|30)\b", str(error))


def _nearly_full(folder: Path) -> bool:
    try:
        return shutil.disk_usage(folder).free < 1 << 20
    except OSError:
        return False


class IndexSettings(NamedTuple):
    format: int
    ngram: int


def find_folder(root: Path, index: str) -> Path:
    """The folder of an index that is ours, whatever its state."""
    folder = root / index
    with failures(root):
        _refuse_foreign(root)
        if not _exists(folder):
            raise MissingIndexError(f"There is no index '{index}' in {root}. `esdocimg index PATH` makes one.")
        if not (_exists(folder / SETTINGS) or _exists(folder / catalog.FILE)):
            raise StoreError(f"{folder} is not an esdocimg index. Choose another index name.")
    return folder


def open_folder(root: Path, index: str, *, create: bool, layout: Layout) -> IndexSettings:
    """Check, and if asked make, the index in `root`. One of an earlier format is left so: its writer upgrades it."""
    if any(value is not None for value in (layout.alpha, layout.beta, layout.gamma)):
        raise UsageError("The embedded store's BM25 constants are fixed: alpha, beta and gamma need a server.")
    if layout.shards is not None or layout.replicas is not None:
        raise UsageError("The embedded store has no shards or replicas: they need a server.")
    with failures(root):
        _refuse_foreign(root)
        if create and not (root / index).exists():
            _create(root, root / index, layout)
    folder = find_folder(root, index)
    settings = read_settings(folder)
    layout.require({"ngram": settings.ngram}, f"The index at {folder}")
    return settings


def read_settings(folder: Path) -> IndexSettings:
    with failures(folder):
        settings = json.loads((folder / SETTINGS).read_bytes())
        if not (isinstance(settings, dict) and "format" in settings):
            raise ValueError(f"{SETTINGS} has no format version")
        return IndexSettings(known_format(settings["format"], f"The index at {folder}"), int(settings.get("ngram", "")))


def write_settings(folder: Path, ngram: int) -> None:
    draft = folder / f".{SETTINGS}"
    with draft.open("w") as file:
        json.dump({"format": FORMAT_VERSION, "ngram": ngram}, file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(folder / SETTINGS)


def upgrade(folder: Path) -> IndexSettings:
    """For the holder of the lock. The version is raised last, so after a kill the next writer finishes the work."""
    settings = read_settings(folder)
    if settings.format < FORMAT_VERSION:
        with failures(folder), closing(catalog.connect(folder)) as database:
            catalog.upgrade(database, settings.ngram)
            write_settings(folder, settings.ngram)
    return IndexSettings(FORMAT_VERSION, settings.ngram)


def lock(folder: Path, wait: float = 0) -> sqlite3.Connection:
    """The right to write, until the result is closed. The system frees SQLite's lock when its process dies."""
    _refuse_share(folder)
    with failures(folder), ExitStack() as on_failure:
        held = on_failure.enter_context(closing(sqlite3.connect(folder / LOCK, timeout=wait, check_same_thread=False)))
        try:
            held.executescript("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE;")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise terms.busy(folder) from None
            raise
        on_failure.pop_all()
    return held


def identity(folder: Path) -> int | None:
    """Differs once the index is deleted or made anew, for as long as the old catalog is open."""
    try:
        return (folder / catalog.FILE).stat().st_ino
    except FileNotFoundError:
        return None


def _exists(path: Path) -> bool:
    """Raises where the path cannot be looked at. From Python 3.14, `Path.exists` calls that missing."""
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def _refuse_share(folder: Path) -> None:
    """SQLite's write-ahead log needs memory that all its users share, as two machines cannot: sqlite.org/wal.html."""
    if is_on_share(folder):
        raise StoreError(
            f"{folder} is on a network share, where writing would damage the store. Give a --store on a local disk, "
            "or a server. A store that is there already can be searched, and moved with `esdocimg copy`."
        )


def _refuse_foreign(root: Path) -> None:
    if not _exists(root):
        return
    if root.is_dir():
        names = {entry.name for entry in root.iterdir()}
        if MARKER in names or names <= _LEFT_BY_THE_SYSTEM:
            return
    raise StoreError(f"{root} is not an esdocimg store, and was left as it is. Choose a new or empty folder.")


def _create(root: Path, folder: Path, layout: Layout) -> None:
    """Build the index aside and rename it, so that it is there whole or not at all."""
    from esdocimg.features.symbols import DEFAULT_NGRAM

    _refuse_share(root)
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    (root / MARKER).touch()
    draft = Path(tempfile.mkdtemp(prefix=".new-", dir=root))  # readable by its owner alone
    try:
        write_settings(draft, layout.ngram or DEFAULT_NGRAM)
        catalog.create(draft, layout.ngram or DEFAULT_NGRAM)
        terms.create(draft / terms.FOLDER)
        draft.rename(folder)
    except OSError:
        if not (folder / SETTINGS).exists():  # otherwise another process made it first
            raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def remove_folder(root: Path, index: str) -> None:
    """Delete an index that is ours and has no writer."""
    folder = find_folder(root, index)
    with suppress(DamagedError):  # A damaged index can be deleted, but not a newer one.
        read_settings(folder)
    lock(folder).close()
    with failures(root):
        bin_ = Path(tempfile.mkdtemp(prefix=".old-", dir=root))
        (root / index).rename(bin_ / index)
        shutil.rmtree(bin_)
