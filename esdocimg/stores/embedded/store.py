"""Read the embedded store."""

from __future__ import annotations

import json
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

import tantivy

from esdocimg.errors import StoreError, UsageError
from esdocimg.features.record import Description
from esdocimg.stores import keys
from esdocimg.stores.embedded import catalog, terms
from esdocimg.stores.embedded.folder import failures, open_folder
from esdocimg.stores.embedded.writer import writing
from esdocimg.stores.options import Layout
from esdocimg.stores.protocol import Ask, FileRecord, Part, Scope, Scored, StoredPage, Totals, Writer

_LISTED = "(SELECT value FROM json_each(?))"
_FILTERED = f"(SELECT count(*) FROM filters WHERE filters.file = files.file AND filters.key IN {_LISTED}) = ?"
_PARTS: tuple[Part, ...] = ("spots", "preview", "thumbnail")


def _filtered(scope: Scope, source: str | None = None) -> tuple[str, int]:
    """The arguments of _FILTERED."""
    filters = keys.scope_filters(scope, source)
    return json.dumps(filters), len(filters)


class EmbeddedStore:
    def __init__(self, root: Path, index: str, *, create: bool, layout: Layout) -> None:
        self.ngram = open_folder(root, index, create=create, layout=layout)
        self._folder = root / index
        self.place = f"index '{index}' in {root}"
        self._lock = threading.Lock()
        with failures(self._folder):
            self._state = terms.state(self._folder)
            self._index = terms.open_index(self._folder, self.ngram)
            self._database = catalog.connect(self._folder)

    def _select(self, query: str, *arguments: object) -> list[Any]:
        with self._lock, failures(self._folder):
            return self._database.execute(query, arguments).fetchall()

    def _searcher(self) -> tantivy.Searcher:
        with self._lock:
            state = terms.state(self._folder)
            if state != self._state:
                self._index.reload()
                self._state = state
            return self._index.searcher()

    def rank(self, asks: Sequence[Ask], top: int, scope: Scope) -> list[list[Scored]]:
        rows = None if scope.color is None else [row for row, _ in self._colored(scope)]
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
        columns = ", ".join(part if part in parts else "x''" for part in _PARTS)
        rows = self._select(
            f"SELECT id, record, page, color, {columns} FROM pages JOIN files USING (file) JOIN features USING (row) "
            f"WHERE id IN {_LISTED}",
            json.dumps(list(ids)),
        )
        pages = {}
        for page_id, record, page, color, *blobs in rows:
            file = keys.load_record(record)
            pages[page_id] = StoredPage(
                page_id, file.source, file.path, page, file.tags, catalog.unpack_color(color), *blobs
            )
        return [pages[page_id] for page_id in ids if page_id in pages]

    def _colored(self, scope: Scope) -> list[tuple[int, Scored]]:
        """The rows in the scope, with their similarity to its colour key."""
        import numpy as np

        from esdocimg.features.colors import FEATURE_SETS

        if scope.color is None:
            raise UsageError("Listing pages by colour needs a colour key.")
        rows = self._select(
            f"SELECT row, id, color FROM files CROSS JOIN pages USING (file) WHERE {_FILTERED}", *_filtered(scope)
        )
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
        start = [(b"", "", 0)]
        if after is not None:
            start = self._select("SELECT path, content, page FROM pages JOIN files USING (file) WHERE id = ?", after)
            if not start:
                return []
        path, content, page = start[0]
        colored = None if scope.color is None else json.dumps([row for row, _ in self._colored(scope)])
        rows = self._select(
            f"SELECT id FROM files CROSS JOIN pages USING (file) WHERE {_FILTERED} "
            f"AND (? IS NULL OR +row IN {_LISTED}) "
            "AND path >= ? AND (path, content, page) > (?, ?, ?) ORDER BY path, content, page LIMIT ?",
            *(*_filtered(scope), colored, colored, path, path, content, page, count),
        )
        return [page_id for (page_id,) in rows]

    def files(self, source: str | None = None, under: str | None = None) -> Iterator[FileRecord]:
        rows = self._select(f"SELECT record FROM files WHERE {_FILTERED}", *_filtered(Scope(under=under), source))
        return (keys.load_record(record) for (record,) in rows)

    def descriptions(self, file: FileRecord) -> Iterator[Description]:
        content = keys.content_key(file)
        for page in range(1, file.pages + 1):
            rows = self._select(
                f"SELECT {catalog.DESCRIPTION} FROM pages JOIN features USING (row) WHERE id = ?",
                keys.page_id(content, page),
            )
            if not rows:
                raise StoreError(f"Page {page} of {file.path!r} is no longer in the store.")
            yield catalog.unpack_description(*rows[0])

    def totals(self) -> Totals:
        rows = self._select("SELECT record, count(*), sum(blank) FROM files JOIN pages USING (file) GROUP BY file")
        tags: Counter[str] = Counter()
        sources: Counter[str] = Counter()
        for record, pages, _ in rows:
            file = keys.load_record(record)
            tags.update(dict.fromkeys(file.tags, pages))
            sources[file.source] += pages
        return Totals(len(rows), sources.total(), sum(row[2] for row in rows), self._bytes(), dict(tags), dict(sources))

    def _bytes(self) -> int:
        total = 0
        for path in self._folder.rglob("*"):
            with suppress(FileNotFoundError):  # a writer may have merged it away
                total += path.stat().st_size
        return total

    def writer(self) -> AbstractContextManager[Writer]:
        return writing(self._folder, self.ngram)

    def close(self) -> None:
        with self._lock:
            self._database.close()
