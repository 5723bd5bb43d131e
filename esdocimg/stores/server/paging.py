"""Go through results of any length, past the 10,000 that one search gives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from esdocimg.stores.server.client import Client, Json

PAGE_SIZE = 5000


def scan_hits(
    client: Client,
    index: str,
    query: Json,
    sort: Sequence[Json],
    limit: int | None = None,
    after: list[Any] | None = None,
    **more: object,
) -> Iterator[Json]:
    """The last sort value must be unique. No stored field is read."""
    while limit is None or limit > 0:
        size = PAGE_SIZE if limit is None else min(PAGE_SIZE, limit)
        body = {"query": query, "sort": sort, "size": size, "stored_fields": "_none_", **more}
        hits = client.search(index, body | ({"search_after": after} if after else {}))["hits"]["hits"]
        yield from hits
        if len(hits) < size:
            return
        after, limit = hits[-1]["sort"], None if limit is None else limit - size


def buckets(client: Client, index: str, query: Json, fields: Sequence[str], measures: Json) -> Iterator[list[Json]]:
    """A bucket for each combination of the fields' values, in their order, a page of them at a time."""
    composite: Json = {"size": PAGE_SIZE, "sources": [{field: {"terms": {"field": field}}} for field in fields]}
    while True:
        body = {"query": query, "size": 0, "aggs": {"all": {"composite": composite, "aggs": measures}}}
        page = client.search(index, body)["aggregations"]["all"]
        if page["buckets"]:
            yield page["buckets"]
        if len(page["buckets"]) < PAGE_SIZE:
            return
        composite["after"] = page["after_key"]
