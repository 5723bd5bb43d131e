"""List what lies directly in a folder, in a few requests however much lies below it."""

from __future__ import annotations

from collections.abc import Iterator

from esdocimg.stores import keys
from esdocimg.stores.protocol import Position
from esdocimg.stores.server import paging, queries
from esdocimg.stores.server.client import Client, Json


def children(client: Client, index: str, first_pages: Json, under: str | None, most: int) -> list[Position] | None:
    """`Store.children`, among the pages that the query `first_pages` finds."""
    own: list[str] = []
    samples: dict[str, str] = {}  # For each subfolder, a folder in it that holds a file.
    files = 0
    for folder, count in _folders(client, index, first_pages, under):
        if subfolder := _subfolder(folder, under):
            samples.setdefault(subfolder, folder)
        else:
            own.append(folder)
            files += count
        if files + len(samples) > most:
            return None
    hits = list(paging.scan_hits(client, index, queries.in_folders(first_pages, own), queries.BY_PATH)) if own else []
    if samples:
        body = {
            "query": queries.in_folders(first_pages, list(samples.values())),
            "collapse": {"field": "folder"},
            "sort": [{field: direction} for field, direction in queries.BY_PATH.items()],
            "size": len(samples),
            "stored_fields": "_none_",
        }
        hits += client.search(index, body)["hits"]["hits"]
    return [Position(*hit["sort"]) for hit in hits]


def _folders(client: Client, index: str, query: Json, under: str | None) -> Iterator[tuple[str, int]]:
    """Folders with their numbers of files. Each request steps over the rest of the subfolder that the last ended in."""
    after = None
    while page := next(paging.buckets(client, index, query, ["folder"], {}, after), None):
        yield from ((bucket["key"]["folder"], bucket["doc_count"]) for bucket in page)
        if len(page) < paging.PAGE_SIZE:
            return
        last = page[-1]["key"]["folder"]
        subfolder = _subfolder(last, under) or last
        after = {"folder": last if subfolder == last else max(last, last[: len(subfolder) + 1] + "\uffff")}


def _subfolder(folder: str, under: str | None) -> str | None:
    return keys.subfolder(f"{folder}/name", under) if folder else None
