"""Read the embedded store."""

from __future__ import annotations

import json
import sqlite3
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import tantivy

from esdocimg.errors import DamagedError, UsageError
from esdocimg.features.record import Description
from esdocimg.stores import keys, records
from esdocimg.stores.conditions import Criterion, criterion
from esdocimg.stores.embedded import catalog, terms
from esdocimg.stores.embedded.folder import SETTINGS, failures, open_folder
from esdocimg.stores.embedded.writer import writing
from esdocimg.stores.fields import Kinds
from esdocimg.stores.listing import ids_after
from esdocimg.stores.options import Layout
from esdocimg.stores.protocol import PARTS, Ask, FileRecord, Part, Position, Scope, Scored, StoredPage, Totals, Writer

_LISTED = "(SELECT value FROM json_each(?))"
_FILTERED = f"(SELECT count(*) FROM filters WHERE filters.file = files.file AND filters.key IN {_LISTED}) = ?"


class EmbeddedStore:
    """It follows its folder: what is deleted, made anew, upgraded or mended there is opened again."""

    shared = False
    identity = ""

    def __init__(self, root: Path, index: str, *, create: bool, layout: Layout) -> None:
        self._root, self._folder = root, root / index
        self.place = f"index '{index}' in {root}"
        self._lock = threading.Lock()
        self._terms: tuple[bytes, tantivy.Searcher] | None = None
        self._totals: tuple[object, Totals] | None = None
        self._connect(create, layout)

    def _connect(self, create: bool, layout: Layout) -> None:
        settings = open_folder(self._root, self._folder.name, create=create, layout=layout)
        with failures(self._folder):
            marks = {snapshot: self._marks(snapshot) for snapshot in (False, True)}
            self._database, self._snapshot = catalog.connect_to_read(self._folder)
            self._database.create_function("name_holds", 2, _name_holds, deterministic=True)
            self._database.create_function("subfolder", 2, _subfolder, deterministic=True)
            catalog.read_as_current(self._database, settings.format)
        self._ngram, self._opened = settings.ngram, marks[self._snapshot]

    def _marks(self, snapshot: bool) -> list[object]:
        """They change when the connection no longer shows what is in the folder."""
        marks: list[object] = []
        for name in (SETTINGS, catalog.FILE, catalog.LOG) if snapshot else (SETTINGS, catalog.FILE):
            with suppress(FileNotFoundError):
                status = (self._folder / name).stat()
                marks.append((status.st_ino, status.st_mtime_ns, status.st_size) if snapshot else status.st_ino)
        return marks

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        with self._lock, failures(self._folder):
            if self._marks(self._snapshot) != self._opened:
                self._database.close()
                self._terms, self._opened = None, [None]
                self._connect(False, Layout())
            yield self._database

    @property
    def ngram(self) -> int:
        with self._reading():
            return self._ngram

    def _select(self, query: str, *arguments: object) -> list[Any]:
        with self._reading() as database:
            return database.execute(query, arguments).fetchall()

    def _searcher(self) -> tantivy.Searcher:
        """Opened on first use, so that only searching needs the term index."""
        with self._reading() as database:
            state = terms.state(self._folder)
            if self._terms is None or self._terms[0] != state:
                extent = catalog.extent(database)
                searcher = terms.open_searcher(self._folder, self._ngram)
                if not terms.covers(searcher, *extent) and extent == catalog.extent(database):
                    raise DamagedError(f"The term index at {self._folder}", "lacks some of the pages")
                self._terms = state, searcher
            return self._terms[1]

    def _admitted(self, scope: Scope, source: str | None = None) -> tuple[str, list[object]]:
        """The SQL condition on `files` for all of a scope but its colour, and its arguments."""
        if scope.filter is not None:
            raise UsageError("--filter is a query for a server. The embedded store takes --where, --id and --tag.")
        filters = keys.scope_filters(scope, source)
        conditions, arguments = [_FILTERED], [json.dumps(filters), len(filters)]
        if scope.ids is not None:
            conditions.append(f"files.key IN {_LISTED}")
            arguments.append(json.dumps(list(map(keys.document_key, scope.ids))))
        kinds = self.kinds() if scope.where else {}
        for condition in scope.where:
            for test, values in _tests(criterion(condition, kinds, self._texts)):
                conditions.append(test)
                arguments += values
        return " AND ".join(conditions), arguments

    def _texts(self, name: str, no_bare_digits: bool) -> list[str]:
        query = (
            "SELECT DISTINCT value FROM fields WHERE name = ? AND (NOT ? OR CAST(value AS TEXT) GLOB '*[^0-9]*') "
            "AND EXISTS (SELECT 1 FROM pages WHERE pages.file = fields.file)"
        )
        return [text.decode(errors="surrogatepass") for (text,) in self._select(query, name, no_bare_digits)]

    def rank(self, asks: Sequence[Ask], top: int, scope: Scope) -> list[list[Scored]]:
        rows = None
        if scope.color is not None:
            rows = [row for row, _ in self._colored(scope)]
        elif scope != Scope(scope.tags, scope.under):  # The term index knows only these two.
            admitted, arguments = self._admitted(scope)
            query = f"SELECT row FROM files CROSS JOIN pages USING (file) WHERE {admitted}"
            rows = [row for (row,) in self._select(query, *arguments)]
        restriction = terms.restriction(keys.scope_filters(scope), rows)
        with failures(self._folder):
            searcher = self._searcher()
            return [self._rank(searcher, ask, restriction, top) for ask in asks]

    def _rank(self, searcher: tantivy.Searcher, ask: Ask, restriction: list[Any], top: int) -> list[Scored]:
        query = terms.ranking(searcher, ask)
        if restriction:
            query = tantivy.Query.boolean_query([(tantivy.Occur.Must, query), *restriction])
        wanted = top
        while True:
            scores = terms.best_rows(searcher, query, wanted)
            live = self._select(f"SELECT row, id FROM pages WHERE row IN {_LISTED}", json.dumps(list(scores)))
            if len(live) >= top or len(scores) < wanted:
                break
            wanted *= 4  # the terms of a commit under way, or cut short, lead to no page
        hits = [Scored(page_id, scores[row]) for row, page_id in live]
        return sorted(hits, key=lambda hit: (-hit.score, hit.id))[:top]

    def fetch(self, ids: Sequence[str], parts: Sequence[Part] = ()) -> list[StoredPage]:
        columns = ", ".join(part if part in parts else "x''" for part in PARTS)
        rows = self._select(
            f"SELECT id, record, page, color, sums, {columns} FROM pages JOIN files USING (file) "
            f"JOIN features USING (row) LEFT JOIN checksums USING (row) WHERE id IN {_LISTED}",
            json.dumps(list(ids)),
        )
        pages = {}
        for page_id, record, page, color, sums, *blobs in rows:
            file = records.load_record(record)
            with records.unpacking(file, page):
                pages[page_id] = records.stored_page(page_id, file, page, catalog.unpack_color(color), blobs)
                records.verify(pages[page_id], sums, parts)
        return [pages[page_id] for page_id in ids if page_id in pages]

    def _colored(self, scope: Scope) -> list[tuple[int, Scored]]:
        """The rows in the scope, with their similarity to its colour key."""
        import numpy as np

        from esdocimg.features.colors import FEATURE_SETS

        if scope.color is None:
            raise UsageError("Listing pages by colour needs a colour key.")
        admitted, arguments = self._admitted(scope)
        query = f"SELECT row, id, color FROM files CROSS JOIN pages USING (file) WHERE {admitted}"
        rows = self._select(query, *arguments)
        features = list(FEATURE_SETS[scope.color.features])
        colors = np.frombuffer(b"".join(color for _, _, color in rows), "<f8").reshape(-1, 15)[:, features]
        key = np.array(scope.color.key)[features]
        shared = colors @ key
        union = (colors * colors).sum(axis=1) + key @ key - shared
        similarity = np.divide(shared, union, out=np.ones(len(rows)), where=union > 0).round(6)
        passing = np.flatnonzero(similarity >= scope.color.threshold)
        return [(rows[at][0], Scored(rows[at][1], float(similarity[at]))) for at in passing]

    def by_color(self, scope: Scope, top: int | None) -> Iterator[Scored]:
        return iter(sorted((hit for _, hit in self._colored(scope)), key=lambda hit: (-hit.score, hit.id))[:top])

    def browse(self, scope: Scope, after: str | None, count: int) -> list[str]:
        return ids_after(self, scope, after, count)

    def positions(
        self, scope: Scope, after: Position, count: int, *, first_pages: bool = False, named: str = ""
    ) -> list[Position]:
        colored = None if scope.color is None else json.dumps([row for row, _ in self._colored(scope)])
        admitted, arguments = self._admitted(scope)
        path = keys.path_order(after.path)
        rows = self._select(
            "SELECT path, id FROM files CROSS JOIN pages USING (file) "
            f"WHERE (? = '' OR name_holds(path, ?)) AND {admitted} AND (? IS NULL OR +row IN {_LISTED}) "
            f"AND path >= ? AND (path, id) > (?, ?) {'AND page = 1' * first_pages} "
            "ORDER BY path, content, page LIMIT ?",
            *(named, _folded(named), *arguments, colored, colored, path, path, after.id, count),
        )
        return [Position(path.decode(errors="surrogatepass"), page_id) for path, page_id in rows]

    def children(self, scope: Scope, most: int) -> list[Position] | None:
        admitted, arguments = self._admitted(scope)
        under = keys.path_order(scope.under or "")
        rows = self._select(
            "SELECT min(path), id FROM files CROSS JOIN pages USING (file) "
            f"WHERE {admitted} AND page = 1 GROUP BY coalesce(subfolder(path, ?), id) LIMIT ?",
            *(*arguments, under, most + 1),
        )
        found = [Position(path.decode(errors="surrogatepass"), page_id) for path, page_id in rows]
        return found if len(found) <= most else None

    def files(self, source: str | None = None, under: str | None = None, traces: bool = False) -> Iterator[FileRecord]:
        admitted, arguments = self._admitted(Scope(under=under), source)
        files = self._records(admitted, *arguments)
        return (file for file in files if file.pages or traces)

    def _records(self, condition: str, *arguments: object) -> Iterator[FileRecord]:
        rows = self._select(f"SELECT record FROM files WHERE {condition}", *arguments)
        return (records.load_record(record) for (record,) in rows)

    def document(self, id: str, traces: bool = False) -> FileRecord | None:
        return next((file for file in self._records("key = ?", keys.document_key(id)) if file.pages or traces), None)

    def with_content(self, digest: str) -> FileRecord | None:
        return next(self._records("file = (SELECT file FROM digests WHERE digest = ?)", digest), None)

    def kinds(self) -> Kinds:
        return dict(self._select("SELECT name, kind FROM kinds"))

    def descriptions(self, file: FileRecord) -> Iterator[Description]:
        for number in range(1, file.pages + 1):
            with self._reading() as database:
                page = catalog.read_page(database, file, number)
            yield page

    def totals(self) -> Totals:
        """Counted again only after a commit, since an open search page asks every few seconds."""
        with self._reading() as database:
            state = database, database.execute("PRAGMA data_version").fetchall()
        if self._totals is None or self._totals[0] != state:
            self._totals = state, self._count()
        totals = self._totals[1]
        return replace(totals, bytes=self._bytes(), tags=dict(totals.tags), sources=dict(totals.sources))

    def revision(self) -> str:
        """Every change writes its file's pages anew, and their rows only grow."""
        with self._reading() as database:
            return keys.key(*catalog.extent(database))

    def _count(self) -> Totals:
        rows = self._select("SELECT record, count(*), sum(blank) FROM files JOIN pages USING (file) GROUP BY file")
        tags: Counter[str] = Counter()
        sources: Counter[str] = Counter()
        for record, pages, _ in rows:
            file = records.load_record(record)
            tags.update(dict.fromkeys(file.tags, pages))
            sources[file.source] += pages
        return Totals(len(rows), sources.total(), sum(row[2] for row in rows), None, tags, sources)

    def _bytes(self) -> int:
        total = 0
        for path in self._folder.rglob("*"):
            with suppress(FileNotFoundError):  # a writer may have merged it away
                total += path.stat().st_size
        return total

    def writer(self, wait: float = 0) -> AbstractContextManager[Writer]:
        with self._reading():
            return writing(self._folder, wait)

    def close(self) -> None:
        with self._lock:
            self._database.close()
            self._terms = None


def _tests(wanted: Criterion) -> Iterator[tuple[str, list[object]]]:
    """The SQL conditions on `files` that a criterion comes to, each with its arguments."""
    having = "IN (SELECT file FROM fields WHERE name = ? AND {})".format
    if wanted.limits is not None:
        passes = " AND ".join(f"value {operator} ?" for operator, _ in wanted.limits)
        yield f"files.file {having(passes)}", [wanted.name, *(catalog.field_value(each) for _, each in wanted.limits)]
    if wanted.among is not None:
        texts = [text.encode(errors="surrogatepass").hex().upper() for text in wanted.among]
        yield f"files.file {having(f'hex(value) IN {_LISTED}')}", [wanted.name, json.dumps(texts)]
    for negation, mark in (("", wanted.mark), ("NOT", wanted.lacks_mark)):
        if mark is not None:
            yield f"files.file {negation} {having('value = ?')}", [catalog.marks_of(wanted.name), mark.encode()]


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()


def _name_holds(path: bytes, folded: str) -> bool:
    text = _folded(path.decode(errors="surrogatepass"))
    return all(word in text and word in keys.path_parts(text)[-1] for word in folded.split())


def _subfolder(path: bytes, under: bytes) -> bytes | None:
    return _subfolder_of_stem(path[: max(path.rfind(b"/"), path.rfind(b"\\")) + 1], under)


@lru_cache(1024)
def _subfolder_of_stem(stem: bytes, under: bytes) -> bytes | None:
    """`keys.subfolder`, once for all the paths that begin alike and differ only in their last part."""
    found = keys.subfolder(f"{stem.decode(errors='surrogatepass')}name", under.decode(errors="surrogatepass"))
    return None if found is None else keys.path_order(found)
