"""Go through results of any length, past the 10,000 that one search gives.

A reply with fewer results than were asked for ends a listing, so each such reply is checked. The first is held against
the server's count of what matches. That count ignores a cursor, so a later one must reach the very last document.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from esdocimg.stores.server.client import Client, Json

PAGE_SIZE = 5000

Order = dict[str, str]
"""The fields to sort by, each with "asc" or "desc"."""


def scan_hits(
    client: Client,
    index: str,
    query: Json,
    order: Order,
    limit: int | None = None,
    after: list[Any] | None = None,
    **more: object,
) -> Iterator[Json]:
    """The hits of a query, in an order whose last field is unique. No stored field is read."""

    def is_cut(size: int, after: list[Any], reply: Json) -> bool:
        hits = reply["hits"]["hits"]
        return len(hits) < size and _goes_on(client, index, query, order, hits[-1]["sort"] if hits else after)

    while limit is None or limit > 0:
        size = PAGE_SIZE if limit is None else min(PAGE_SIZE, limit)
        body = {"query": query, "sort": _sort(order), "size": size, "stored_fields": "_none_", **more}
        if after:
            hits = client.search(index, body | {"search_after": after}, partial(is_cut, size, after))["hits"]["hits"]
        else:
            hits = client.hits(index, body)
        yield from hits
        if len(hits) < size:
            return
        after, limit = hits[-1]["sort"], None if limit is None else limit - size


def buckets(
    client: Client, index: str, query: Json, fields: Sequence[str], measures: Json, after: Json | None = None
) -> Iterator[list[Json]]:
    """A bucket for each combination of the fields' values, in their order, a page of them at a time."""
    query = {"bool": {"filter": [query, *({"exists": {"field": field}} for field in fields)]}}
    composite: Json = {"size": PAGE_SIZE, "sources": [{field: {"terms": {"field": field}}} for field in fields]}
    if after:
        composite["after"] = after

    def is_cut(reply: Json) -> bool:
        found = reply["aggregations"]["all"]["buckets"]
        if len(found) == PAGE_SIZE:
            return False
        if "after" not in composite:
            return bool(sum(bucket["doc_count"] for bucket in found) < reply["hits"]["total"]["value"])
        last = found[-1]["key"] if found else composite["after"]
        return _goes_on(client, index, query, dict.fromkeys(fields, "asc"), [last[field] for field in fields])

    while True:
        body = {"query": query, "size": 0, "aggs": {"all": {"composite": composite, "aggs": measures}}}
        page = client.search(index, body | {"track_total_hits": "after" not in composite}, is_cut)["aggregations"][
            "all"
        ]
        if page["buckets"]:
            yield page["buckets"]
        if len(page["buckets"]) < PAGE_SIZE:
            return
        composite["after"] = page["after_key"]


def _sort(order: Order) -> list[Json]:
    return [{field: {"order": direction}} for field, direction in order.items()]


def _goes_on(client: Client, index: str, query: Json, order: Order, cursor: list[Any]) -> bool:
    """Whether the query has a hit that comes after these sort values."""
    backwards = {field: "desc" if direction == "asc" else "asc" for field, direction in order.items()}
    for last in client.hits(index, {"query": query, "sort": _sort(backwards), "size": 1, "stored_fields": "_none_"}):
        for direction, value, passed in zip(order.values(), last["sort"], cursor, strict=True):
            if value != passed:
                return bool(value > passed) == (direction == "asc")
    return False
