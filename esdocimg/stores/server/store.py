"""Read the store on a server."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import reduce
from itertools import groupby

from esdocimg.errors import StoreError, UsageError
from esdocimg.features.record import Description
from esdocimg.stores import keys, records
from esdocimg.stores.conditions import criterion
from esdocimg.stores.fields import Kinds
from esdocimg.stores.listing import ids_after
from esdocimg.stores.options import Layout
from esdocimg.stores.protocol import Ask, FileRecord, Part, Position, Scope, Scored, StoredPage, Totals, Writer
from esdocimg.stores.server import documents, queries
from esdocimg.stores.server.children import children
from esdocimg.stores.server.client import Client, Json
from esdocimg.stores.server.indices import Index, open_index
from esdocimg.stores.server.paging import buckets, scan_hits
from esdocimg.stores.server.refusals import RefusedError
from esdocimg.stores.server.writer import writing
from esdocimg.stores.versions import merged

KNOWN_SECONDS = 5.0
"""How long what is known of the index is trusted."""

_PAGES_A_REQUEST = 100
_LOOKS = 5
_RECORD_ONLY = {"stored_fields": "_none_", "docvalue_fields": ["record"]}


class ServerStore:
    shared = True

    def __init__(self, client: Client, name: str, *, create: bool, layout: Layout) -> None:
        self._client, self._name = client, name
        self._known = open_index(client, name, create=create, layout=layout)
        self._known_at = time.monotonic()
        self._sound_filter: str | None = None
        self.place = f"index '{name}' at {client.url}"

    @property
    def _index(self) -> Index:
        """An alias may have moved, or the index been made anew, with another n-gram length and other fields."""
        return self._look() if time.monotonic() - self._known_at >= KNOWN_SECONDS else self._known

    def _look(self) -> Index:
        self._known = open_index(self._client, self._name, create=False, layout=Layout())
        self._known_at = time.monotonic()
        return self._known

    @property
    def identity(self) -> str:
        return keys.key(*self._index.identity)

    @property
    def ngram(self) -> int:
        return self._index.ngram

    def kinds(self) -> Kinds:
        return self._look().kinds

    def _scoped(self, scope: Scope) -> Json:
        kinds = self._index.kinds if scope.where else {}
        if any(condition.name not in kinds for condition in scope.where):
            kinds = self.kinds()
        if scope.filter is not None and scope.filter != self._sound_filter:
            try:
                self._client.search(self._name, {"query": queries.scoped(Scope(filter=scope.filter)), "size": 0})
            except RefusedError as error:
                if error.status == 400:
                    raise UsageError(f"The filter cannot be used. {error}") from error
                raise
            self._sound_filter = scope.filter
        return queries.scoped(scope, [criterion(condition, kinds, self._texts) for condition in scope.where])

    def _texts(self, name: str, no_bare_digits: bool) -> list[str] | None:
        found = self._client.search(self._name, queries.distinct_texts(name, no_bare_digits))["aggregations"]["texts"]
        return None if found["sum_other_doc_count"] else [bucket["key"] for bucket in found["buckets"]]

    def rank(self, asks: Sequence[Ask], top: int, scope: Scope) -> list[list[Scored]]:
        if not asks:
            return []
        within, scripted = None if scope == Scope() else self._scoped(scope), self._index.layout.beta is not None
        searches = [(self._routing(ask), queries.ranking(ask, top, within, scripted)) for ask in asks]
        replies = self._client.search_many(self._name, searches)
        return [[Scored(hit["sort"][1], hit["sort"][0]) for hit in reply["hits"]["hits"]] for reply in replies]

    def _routing(self, ask: Ask) -> Json:
        """Rank alike on any number of shards, and on the same copies each time, since their statistics can differ."""
        layout, header = self._index.layout, {}
        if layout.shards != 1:
            header["search_type"] = "dfs_query_then_fetch"
        if layout.replicas:
            header["preference"] = keys.key(*ask.terms[:8])
        return header

    def _sources(self, ids: Sequence[str], fields: list[str]) -> Iterator[tuple[str, Json | None]]:
        for start in range(0, len(ids), _PAGES_A_REQUEST):
            batch = list(ids[start : start + _PAGES_A_REQUEST])
            body = {"query": {"ids": {"values": batch}}, "size": len(batch), "_source": fields}
            found = {hit["_id"]: hit["_source"] for hit in self._client.hits(self._name, body)}
            yield from ((page_id, found.get(page_id)) for page_id in batch)

    def fetch(self, ids: Sequence[str], parts: Sequence[Part] = ()) -> list[StoredPage]:
        sources = self._sources(ids, [*documents.PAGE_FIELDS, *parts])
        return [documents.stored_page(id, source, parts) for id, source in sources if source and "page" in source]

    def by_color(self, scope: Scope, top: int | None) -> Iterator[Scored]:
        if scope.color is None:
            raise UsageError("Listing pages by colour needs a colour key.")
        hits = scan_hits(self._client, self._name, self._scoped(scope), {"_score": "desc", "id": "asc"}, top)
        return (Scored(hit["sort"][1], round(hit["sort"][0] - queries.COLOR_OFFSET, 6)) for hit in hits)

    def browse(self, scope: Scope, after: str | None, count: int) -> list[str]:
        return ids_after(self, scope, after, count)

    def positions(
        self, scope: Scope, after: Position, count: int, *, first_pages: bool = False, named: str = ""
    ) -> list[Position]:
        query = queries.listing(self._scoped(scope), first_pages, named)
        start = None if after == Position() else [documents.readable(after.path), after.id]
        hits = scan_hits(self._client, self._name, query, queries.BY_PATH, count, start)
        return [Position(*hit["sort"]) for hit in hits]

    def children(self, scope: Scope, most: int) -> list[Position] | None:
        return children(self._client, self._name, queries.listing(self._scoped(scope), True, ""), scope.under, most)

    def files(self, source: str | None = None, under: str | None = None, traces: bool = False) -> Iterator[FileRecord]:
        return (file for file in self._files(queries.files(source, under)) if file.pages or traces)

    def document(self, id: str, traces: bool = False) -> FileRecord | None:
        files = self._files({"term": {"file": keys.document_key(id)}})
        return next((file for file in files if file.pages or traces), None)

    def with_content(self, digest: str) -> FileRecord | None:
        query = {"bool": {"filter": [{"term": {"filters": documents.digest_key(digest)}}, {"term": {"page": 1}}]}}
        hits = self._client.hits(self._name, {"query": query, "size": 1, **_RECORD_ONLY})
        return documents.record(hits[0]["fields"]["record"][0]) if hits else None

    def _files(self, query: Json) -> Iterator[FileRecord]:
        for _, group in groupby(self._versions(query), key=keys.file_key):
            first, *others = sorted(group, key=lambda file: not file.pages)
            file = reduce(merged, others, first)
            # Pages that are left beside a trace must still be seen, to be removed.
            yield replace(file, pages=file.pages or first.pages, complete=False) if others else file

    def _versions(self, query: Json, looks: int = _LOOKS) -> Iterator[FileRecord]:
        """Count each version's pages, then read the record of one of them from doc values, not from `_source`.

        A file whose page went between the two requests may have been replaced, and so is counted again.
        """
        if not looks:
            raise StoreError(f"Other runs keep rewriting a file in the {self.place}. Run this again.")
        for page in buckets(
            self._client, self._name, query, ["file", "version"], {"first": {"min": {"field": "page"}}}
        ):
            ids = [documents.version_page(each["key"]["version"], int(each["first"]["value"] or 0)) for each in page]
            body = {"query": {"ids": {"values": ids}}, "size": len(ids), "sort": [{"id": "asc"}], **_RECORD_ONLY}
            found = {hit["sort"][0]: hit["fields"]["record"][0] for hit in self._client.hits(self._name, body)}
            for file, group in groupby(zip(ids, page, strict=True), key=lambda each: each[1]["key"]["file"]):
                versions = [(found.get(page_id), bucket["doc_count"]) for page_id, bucket in group]
                if all(encoded for encoded, _ in versions):
                    yield from (_counted(documents.record(encoded or ""), count) for encoded, count in versions)
                else:
                    yield from self._versions({"bool": {"filter": [query, {"term": {"file": file}}]}}, looks - 1)

    def descriptions(self, file: FileRecord) -> Iterator[Description]:
        content = keys.content_key(file)
        ids = [keys.page_id(content, page) for page in range(1, file.pages + 1)]
        for page, (_, source) in enumerate(self._sources(ids, documents.DESCRIPTION_FIELDS), 1):
            if source is None:
                raise records.missing(file, page)
            yield documents.description(file, page, source)

    def totals(self) -> Totals:
        measures = {
            "files": {"filter": {"term": {"page": 1}}},
            "blank": {"filter": {"term": {"blank": True}}},
            "sample": {"top_hits": {"size": 1, "_source": False, "docvalue_fields": ["record"]}},
        }
        files = blank = 0
        tags: Counter[str] = Counter()
        sources: Counter[str] = Counter()
        for page in buckets(self._client, self._name, queries.PAGES, ["group"], measures):
            for group in page:
                record = documents.record(group["sample"]["hits"]["hits"][0]["fields"]["record"][0])
                files += group["files"]["doc_count"]
                blank += group["blank"]["doc_count"]
                tags.update(dict.fromkeys(record.tags, group["doc_count"]))
                sources[record.source] += group["doc_count"]
        return Totals(files, sources.total(), blank, self._bytes(), dict(tags), dict(sources))

    def revision(self) -> str:
        """A file that is written again gets a higher `revision`, and one that takes another's place a later date."""
        measures = {"revisions": {"sum": {"field": "revision"}}, "latest": {"max": {"field": "indexed"}}}
        body = {"query": queries.PAGES, "size": 0, "track_total_hits": True, "aggs": measures}
        reply = self._client.search(self._name, body)
        return keys.key(reply["hits"]["total"]["value"], *(reply["aggregations"][name]["value"] for name in measures))

    def _bytes(self) -> int | None:
        """None on Serverless, which has no statistics, and without the `monitor` privilege."""
        if self._index.layout.shards is None:
            return None
        try:
            reply = self._client.request("GET", f"/{self._name}/_stats/store")
        except RefusedError as error:
            if error.passing:
                raise
            return None
        size: int | None = reply["_all"]["primaries"].get("store", {}).get("size_in_bytes")
        return size

    def writer(self, wait: float = 0) -> AbstractContextManager[Writer]:
        return writing(self._client, self._name, self.descriptions)

    def close(self) -> None:
        self._client.close()


def _counted(file: FileRecord, documents: int) -> FileRecord:
    """A version's record, marked as incomplete unless the server has a document for each page."""
    return file if documents == max(file.pages, 1) else replace(file, complete=False)
