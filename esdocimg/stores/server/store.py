"""Read the store on a server."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import groupby

from esdocimg.errors import StoreError, UsageError
from esdocimg.features.record import Description
from esdocimg.stores import keys
from esdocimg.stores.options import Layout
from esdocimg.stores.protocol import Ask, FileRecord, Part, Scope, Scored, StoredPage, Totals, Writer
from esdocimg.stores.server import documents, queries
from esdocimg.stores.server.client import Client, Json
from esdocimg.stores.server.indices import Index, open_index
from esdocimg.stores.server.paging import buckets, scan
from esdocimg.stores.server.refusals import RefusedError
from esdocimg.stores.server.writer import writing

ALIAS_SECONDS = 5.0
"""How long what is known of the index behind an alias is trusted."""

_PAGES_A_REQUEST = 100
_RECORD_ONLY = {"stored_fields": "_none_", "docvalue_fields": ["record"]}


class ServerStore:
    def __init__(self, client: Client, name: str, *, create: bool, layout: Layout) -> None:
        self._client, self._name = client, name
        self._known = open_index(client, name, create=create, layout=layout)
        self._known_at = time.monotonic()
        self.place = f"index '{name}' at {client.url}"

    @property
    def _index(self) -> Index:
        """An alias may have moved to an index with another n-gram length."""
        if self._known.name != self._name and time.monotonic() - self._known_at >= ALIAS_SECONDS:
            self._known = open_index(self._client, self._name, create=False, layout=Layout())
            self._known_at = time.monotonic()
        return self._known

    @property
    def ngram(self) -> int:
        return self._index.ngram

    def rank(self, asks: Sequence[Ask], top: int, scope: Scope) -> list[list[Scored]]:
        if not asks:
            return []
        searches = [(self._routing(ask), queries.ranking(ask, top, scope)) for ask in asks]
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
            found = {hit["_id"]: hit["_source"] for hit in self._client.search(self._name, body)["hits"]["hits"]}
            yield from ((page_id, found.get(page_id)) for page_id in batch)

    def fetch(self, ids: Sequence[str], parts: Sequence[Part] = ()) -> list[StoredPage]:
        sources = self._sources(ids, [*documents.PAGE_FIELDS, *parts])
        return [documents.stored_page(page_id, source) for page_id, source in sources if source is not None]

    def by_color(self, scope: Scope, top: int | None) -> Iterator[Scored]:
        if scope.color is None:
            raise UsageError("Listing pages by colour needs a colour key.")
        hits = scan(self._client, self._name, queries.scoped(scope), queries.BEST_FIRST, top)
        return (Scored(page_id, round(score - queries.COLOR_OFFSET, 6)) for score, page_id in hits)

    def browse(self, scope: Scope, after: str | None, count: int) -> list[str]:
        start = None
        if after is not None:
            ((_, source),) = self._sources([after], ["path"])
            if source is None:
                return []
            start = [source["path"], after]
        hits = scan(self._client, self._name, queries.scoped(scope), [{"path": "asc"}, {"id": "asc"}], count, start)
        return [page_id for _, page_id in hits]

    def files(self, source: str | None = None, under: str | None = None) -> Iterator[FileRecord]:
        for _, group in groupby(self._versions(source, under), key=lambda version: version[0]):
            records = [record for _, record in group]
            yield records[0] if len(records) == 1 else replace(records[0], complete=False)

    def _versions(self, source: str | None, under: str | None) -> Iterator[tuple[str, FileRecord]]:
        """Count each version's pages, then read the record of one of them from doc values, not from `_source`."""
        query = queries.scoped(Scope(under=under), source)
        for page in buckets(
            self._client, self._name, query, ["file", "version"], {"first": {"min": {"field": "page"}}}
        ):
            ids = [documents.version_page(bucket["key"]["version"], int(bucket["first"]["value"])) for bucket in page]
            body = {"query": {"ids": {"values": ids}}, "size": len(ids), "sort": [{"id": "asc"}], **_RECORD_ONLY}
            hits = self._client.search(self._name, body)["hits"]["hits"]
            records = {hit["sort"][0]: hit["fields"]["record"][0] for hit in hits}
            for page_id, bucket in zip(ids, page, strict=True):
                if page_id in records:  # or else it was removed meanwhile
                    record = documents.record(records[page_id])
                    whole = bucket["doc_count"] == record.pages
                    yield bucket["key"]["file"], record if whole else replace(record, complete=False)

    def descriptions(self, file: FileRecord) -> Iterator[Description]:
        content = keys.content_key(file)
        ids = [keys.page_id(content, page) for page in range(1, file.pages + 1)]
        for page, (_, source) in enumerate(self._sources(ids, documents.DESCRIPTION_FIELDS), 1):
            if source is None:
                raise StoreError(f"Page {page} of {file.path!r} is no longer in the store.")
            yield documents.description(source)

    def totals(self) -> Totals:
        measures = {
            "files": {"filter": {"term": {"page": 1}}},
            "blank": {"filter": {"term": {"blank": True}}},
            "sample": {"top_hits": {"size": 1, "_source": False, "docvalue_fields": ["record"]}},
        }
        files = blank = 0
        tags: Counter[str] = Counter()
        sources: Counter[str] = Counter()
        for page in buckets(self._client, self._name, {"match_all": {}}, ["group"], measures):
            for group in page:
                record = documents.record(group["sample"]["hits"]["hits"][0]["fields"]["record"][0])
                files += group["files"]["doc_count"]
                blank += group["blank"]["doc_count"]
                tags.update(dict.fromkeys(record.tags, group["doc_count"]))
                sources[record.source] += group["doc_count"]
        return Totals(files, sources.total(), blank, self._bytes(), dict(tags), dict(sources))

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

    def writer(self) -> AbstractContextManager[Writer]:
        return writing(self._client, self._name)

    def close(self) -> None:
        self._client.close()
