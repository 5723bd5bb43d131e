"""Make the term index from the catalog, which has everything that goes into it."""

from __future__ import annotations

import shutil
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import tantivy

from esdocimg.errors import DamagedError
from esdocimg.features.record import Description
from esdocimg.stores import keys, records
from esdocimg.stores.embedded import catalog, terms
from esdocimg.stores.embedded.folder import failures

_NO_TERMS = Description((), "", "", (), b"", b"", b"")


def term_documents(database: sqlite3.Connection, after: int) -> Iterator[tuple[int, tantivy.Document]]:
    """Each later row, with its terms. A spoilt page gets none, and is left for `check` to name."""
    rows = database.execute(
        "SELECT row, record, strings, color, spots FROM pages LEFT JOIN features USING (row) JOIN files USING (file) "
        "WHERE row > ? ORDER BY row",
        (after,),
    )
    last, filters = None, []
    for row, record, strings, color, spots in rows:
        page = _NO_TERMS
        with suppress(DamagedError, ValueError, TypeError, zlib.error):
            if record != last:
                last, filters = record, keys.file_filters(records.load_record(record))
            page = catalog.unpack_description(strings, color, bytes(spots), b"", b"")
        yield row, terms.document(row, filters, page)


def terms_serve(folder: Path, database: sqlite3.Connection, ngram: int) -> bool:
    """A quick look: whether the term index opens, and is not older than the catalog."""
    extent = catalog.extent(database)
    try:
        with failures(folder):
            return terms.covers(terms.open_searcher(folder, ngram), *extent)
    except DamagedError:
        return False


def rebuild_terms(folder: Path, database: sqlite3.Connection, ngram: int) -> None:
    """For the holder of the lock. A kill leaves the old terms, the new ones, or none, which the next writer makes."""
    place, draft, old = folder / terms.FOLDER, folder / ".new-terms", folder / ".old-terms"
    for leftover in (draft, old):
        shutil.rmtree(leftover, ignore_errors=True)
    terms.create(draft)
    writer = terms.lock(terms.open_index(draft, ngram), folder)
    for _, document in term_documents(database, 0):
        writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()
    with suppress(FileNotFoundError):
        place.rename(old)
    draft.rename(place)
    shutil.rmtree(old, ignore_errors=True)
