"""Write to the catalog and the term index so that a crash at any moment leaves them fit to use.

A commit has three steps: new terms, the catalog, then the deletion of old terms. Readers trust only rows that the
catalog has, so the middle step is the one that counts, and the next writer finishes whatever was cut short.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import tantivy

from esdocimg.errors import StoreError
from esdocimg.features.record import Description
from esdocimg.stores import keys
from esdocimg.stores.embedded import catalog, terms
from esdocimg.stores.embedded.folder import failures
from esdocimg.stores.embedded.merging import merge
from esdocimg.stores.protocol import FileRecord

DEAD_SHARE = 0.2
"""The term index is rebuilt once this share of its documents are deleted ones."""


@contextmanager
def writing(folder: Path, ngram: int) -> Iterator[EmbeddedWriter]:
    with closing(EmbeddedWriter(folder, ngram)) as writer:
        try:
            yield writer
        except BaseException:
            writer.salvage()
            raise
        writer.commit()
        writer.tidy()


class EmbeddedWriter:
    def __init__(self, folder: Path, ngram: int) -> None:
        self._folder = folder
        self._failure: StoreError | None = None
        self._added = 0
        with failures(folder):
            self._index = terms.open_index(folder, ngram)
            self._terms = terms.lock(self._index, folder)
            self._database = catalog.connect(folder)
            self._indexed: int = self._database.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence").fetchone()[
                0
            ]
            self._terms.delete_documents_by_query(terms.rows_after(self._indexed))

    @contextmanager
    def _step(self) -> Iterator[sqlite3.Connection]:
        """After one failure the two files may disagree about what is pending, so nothing more is committed."""
        if self._failure is not None:
            raise self._failure
        try:
            with failures(self._folder):
                if not self._database.in_transaction:
                    self._database.execute("BEGIN IMMEDIATE")
                yield self._database
        except StoreError as error:
            self._failure = error
            raise

    def put(self, file: FileRecord, pages: Iterable[Description]) -> None:
        content = keys.content_key(file)
        with self._step() as database:
            database.execute("SAVEPOINT put")
            database.execute("DELETE FROM files WHERE key = ?", (keys.file_key(file),))
            number = database.execute(
                "INSERT INTO files VALUES (NULL, ?, ?, ?, ?)",
                (keys.file_key(file), content, keys.path_order(file.path), keys.dump_record(file)),
            ).lastrowid
            database.executemany(
                "INSERT INTO filters VALUES (?, ?)", [(key, number) for key in keys.file_filters(file)]
            )
        try:
            for page, description in zip(range(1, file.pages + 1), pages, strict=True):
                self._insert(keys.page_id(content, page), number, page, description)
        except BaseException:
            self._undo_put()
            raise
        with self._step() as database:
            database.execute("RELEASE put")
            self._index_new_rows()

    def _insert(self, page_id: str, file: int | None, page: int, description: Description) -> None:
        with self._step() as database:
            row = database.execute(
                "INSERT INTO pages VALUES (NULL, ?, ?, ?, ?, ?)",
                (page_id, file, page, description.blank, catalog.pack_color(description.color)),
            ).lastrowid
            database.execute(
                "INSERT INTO features VALUES (?, ?, ?, ?, ?)",
                (row, catalog.pack_strings(description), description.thumbnail, description.spots, description.preview),
            )

    def _undo_put(self) -> None:
        """Go back to before the `put` under way, if there is one."""
        with self._step() as database:
            try:
                database.execute("ROLLBACK TO put")
                database.execute("RELEASE put")
            except sqlite3.OperationalError as error:
                if "no such savepoint" not in str(error):
                    raise

    def _index_new_rows(self) -> None:
        rows = self._database.execute(
            "SELECT row, record, strings, color, spots FROM pages JOIN features USING (row) JOIN files USING (file) "
            "WHERE row > ? ORDER BY row",
            (self._indexed,),
        )
        last, filters = None, []
        for row, record, strings, color, spots in rows:
            if record != last:
                last, filters = record, keys.file_filters(keys.load_record(record))
            page = catalog.unpack_description(strings, color, spots, b"", b"")
            self._terms.add_document(terms.document(row, filters, page))
            self._indexed = row
            self._added += 1

    def remove(self, file: FileRecord) -> None:
        with self._step() as database:
            database.execute("DELETE FROM files WHERE key = ?", (keys.file_key(file),))

    def commit(self) -> None:
        with self._step() as database:
            self._terms.commit()
            database.execute("COMMIT")
            dropped = database.execute("SELECT row FROM dropped").fetchall()
            if dropped:
                for (row,) in dropped:
                    self._terms.delete_documents_by_term("row", row)
                self._terms.commit()
                database.execute("DELETE FROM dropped")

    def salvage(self) -> None:
        """Commit the whole files after an exception, which as Ctrl-C may have come between any two statements."""
        if self._failure is not None:
            return
        self._undo_put()
        with self._step():
            self._terms.delete_documents_by_query(terms.rows_after(self._indexed))
            self._index_new_rows()
        self.commit()

    def tidy(self) -> None:
        """Give back the space of deleted pages, and merge segments."""
        with failures(self._folder):
            sizes = terms.segment_sizes(self._folder)
            if sum(dead for _, dead in sizes) > DEAD_SHARE * sum(size for size, _ in sizes):
                self._terms.delete_documents_by_query(tantivy.Query.all_query())
                self._indexed = 0
                self._index_new_rows()
                self._terms.commit()
            self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            self._terms.garbage_collect_files()
            self._terms.wait_merging_threads()
            merge(self._index, self._folder, self._added)

    def close(self) -> None:
        self._database.close()
        del self._terms  # dropping it frees the lock
