"""Write to the catalog and the term index so that a crash at any moment leaves them fit to use.

A commit has three steps: new terms, the catalog, then the deletion of old terms. Readers trust only rows that the
catalog has, so the middle step is the one that counts, and the next writer finishes whatever was cut short.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from esdocimg.errors import FieldError, StoreError
from esdocimg.features.record import Description
from esdocimg.stores import keys
from esdocimg.stores.embedded import catalog, rebuilding, terms
from esdocimg.stores.embedded.folder import failures, identity, lock, upgrade
from esdocimg.stores.embedded.merging import merge
from esdocimg.stores.protocol import FileRecord

DEAD_SHARE = 0.2
"""The term index is rebuilt once this share of its documents are deleted ones."""


@contextmanager
def writing(folder: Path, wait: float) -> Iterator[EmbeddedWriter]:
    with closing(lock(folder, wait)), closing(EmbeddedWriter(folder, upgrade(folder).ngram)) as writer:
        try:
            yield writer
        except BaseException:
            writer.salvage()
            raise
        writer.commit()
        writer.tidy()


class EmbeddedWriter:
    """For the holder of the folder's lock. No other writer can come between, so no change needs a condition."""

    def __init__(self, folder: Path, ngram: int) -> None:
        self._folder = folder
        self._failure: StoreError | None = None
        self._added = 0
        with failures(folder), ExitStack() as on_failure:
            self._database = on_failure.enter_context(closing(catalog.connect(folder)))
            self._identity = identity(folder)
            if not rebuilding.terms_serve(folder, self._database, ngram):
                rebuilding.rebuild_terms(folder, self._database, ngram)
            self._index = terms.open_index(folder / terms.FOLDER, ngram)
            self._terms = terms.lock(self._index, folder)
            ((self._indexed,),) = self._database.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence")
            self._terms.delete_documents_by_query(terms.rows_after(self._indexed))
            on_failure.pop_all()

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

    def put(self, file: FileRecord, pages: Iterable[Description], amends: FileRecord | None = None) -> None:
        with self._step() as database:
            database.execute("SAVEPOINT put")
            self._require_folder()
            number = catalog.replace_file(database, file)
        try:
            for page, description in zip(range(1, file.pages + 1), pages, strict=True):
                with self._step() as database:
                    catalog.insert_page(database, file, number, page, description)
        except BaseException:
            self._undo_put()
            raise
        with self._step() as database:
            database.execute("RELEASE put")
            self._index_new_rows()

    def _undo_put(self) -> None:
        """Go back to before the `put` under way, if there is one."""
        with self._step() as database:
            try:
                database.execute("ROLLBACK TO put")
                database.execute("RELEASE put")
            except sqlite3.OperationalError as error:
                if "no such savepoint" not in str(error):
                    raise

    def _require_folder(self) -> None:
        """tantivy writes by path, and would put its terms into whatever index lies there now."""
        if identity(self._folder) != self._identity:
            raise StoreError(f"The index at {self._folder} was deleted during this run. Run it again.")

    def _index_new_rows(self) -> None:
        for row, document in rebuilding.term_documents(self._database, self._indexed):
            self._terms.add_document(document)
            self._indexed = row
            self._added += 1

    def _commit_terms(self) -> None:
        """A commit may start a merge. On Windows the next write fails if it meets that: quickwit-oss/tantivy#2847."""
        self._terms.commit()
        self._terms.wait_merging_threads()
        self._terms = terms.lock(self._index, self._folder)

    def remove(self, file: FileRecord, spare_later: bool = False) -> None:
        with self._step() as database:
            database.execute("DELETE FROM files WHERE key = ?", (keys.file_key(file),))

    def commit(self) -> dict[str, FieldError]:
        with self._step() as database:
            self._require_folder()
            self._commit_terms()
            database.execute("COMMIT")
            dropped = database.execute("SELECT row FROM dropped").fetchall()
            if dropped:
                for (row,) in dropped:
                    self._terms.delete_documents_by_term("row", row)
                self._commit_terms()
                database.execute("DELETE FROM dropped")
        return {}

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
                self._terms.delete_documents_by_query(terms.rows_after(-1))
                self._indexed = 0
                self._index_new_rows()
                self._commit_terms()
            self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            self._terms.garbage_collect_files()
            self._terms.wait_merging_threads()
            merge(self._index, self._folder, self._added)

    def close(self) -> None:
        self._database.close()
        del self._terms  # dropping it frees the lock
