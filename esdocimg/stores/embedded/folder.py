"""Find, make and remove an index's folder, without touching one that is not ours."""

from __future__ import annotations

import json
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from esdocimg.errors import MissingIndexError, StoreError, UsageError
from esdocimg.features.record import FORMAT_VERSION
from esdocimg.stores.embedded import catalog, terms
from esdocimg.stores.options import Layout, require_format

MARKER = ".esdocimg-store"
SETTINGS = "index.json"
_LEFT_BY_THE_SYSTEM = {"lost+found", ".DS_Store", "desktop.ini", "Thumbs.db"}


@contextmanager
def failures(folder: Path) -> Iterator[None]:
    """Report what the disk, SQLite and tantivy (always by ValueError) raise as a StoreError."""
    try:
        yield
    except (OSError, sqlite3.Error, ValueError) as error:
        raise StoreError(f"The store at {folder} failed: {error}{_advice(folder, error)}") from error


def _advice(folder: Path, error: Exception) -> str:
    if "No space left" in str(error) or "disk is full" in str(error) or _nearly_full(folder):
        return ". The disk is full: free some space and run the command again."
    return ""


def _nearly_full(folder: Path) -> bool:
    try:
        return shutil.disk_usage(folder).free < 1 << 20
    except OSError:
        return False


def open_folder(root: Path, index: str, *, create: bool, layout: Layout) -> int:
    """Check, and if asked make, the index in `root`. Gives its n-gram length."""
    if any(value is not None for value in (layout.alpha, layout.beta, layout.gamma)):
        raise UsageError("The embedded store's BM25 constants are fixed: alpha, beta and gamma need a server.")
    if layout.shards is not None or layout.replicas is not None:
        raise UsageError("The embedded store has no shards or replicas: they need a server.")
    folder = root / index
    with failures(root):
        _refuse_foreign(root)
        if not folder.exists():
            if not create:
                raise MissingIndexError(f"There is no index '{index}' in {root}. `esdocimg index PATH` makes one.")
            _create(root, folder, layout)
        if not (folder / SETTINGS).is_file():
            raise StoreError(f"{folder} is not an esdocimg index. Choose another index name.")
        settings = json.loads((folder / SETTINGS).read_bytes())
    require_format(settings.get("format"), f"The index at {folder}")
    layout.require({"ngram": settings["ngram"]}, f"The index at {folder}")
    return int(settings["ngram"])


def _refuse_foreign(root: Path) -> None:
    if not root.exists():
        return
    if root.is_dir():
        names = {entry.name for entry in root.iterdir()}
        if MARKER in names or names <= _LEFT_BY_THE_SYSTEM:
            return
    raise StoreError(f"{root} is not an esdocimg store, and was left as it is. Choose a new or empty folder.")


def _create(root: Path, folder: Path, layout: Layout) -> None:
    """Build the index aside and rename it, so that it is there whole or not at all."""
    from esdocimg.features.symbols import DEFAULT_NGRAM

    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    (root / MARKER).touch()
    draft = Path(tempfile.mkdtemp(prefix=".new-", dir=root))  # readable by its owner alone
    try:
        (draft / SETTINGS).write_text(json.dumps({"format": FORMAT_VERSION, "ngram": layout.ngram or DEFAULT_NGRAM}))
        with closing(sqlite3.connect(draft / catalog.FILE)) as database:
            database.executescript(catalog.SCHEMA)
        terms.create(draft)
        draft.rename(folder)
    except OSError:
        if not (folder / SETTINGS).exists():  # otherwise another process made it first
            raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def remove_folder(root: Path, index: str) -> None:
    """Delete an index that is ours and has no writer."""
    ngram = open_folder(root, index, create=False, layout=Layout())
    with failures(root):
        terms.lock(terms.open_index(root / index, ngram), root / index).wait_merging_threads()
        bin_ = Path(tempfile.mkdtemp(prefix=".old-", dir=root))
        (root / index).rename(bin_ / index)
        shutil.rmtree(bin_)
