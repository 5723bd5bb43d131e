"""Read one of the user's own indices. No request here changes it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote

from esdocimg.errors import StoreError, UsageError
from esdocimg.stores.fields import Untyped
from esdocimg.stores.keys import key
from esdocimg.stores.server.client import Client, Json
from esdocimg.stores.server.dates import as_iso, asked_dates
from esdocimg.stores.server.indices import APPLICATION, identity
from esdocimg.stores.server.refusals import RefusedError

PAGE_SIZE = 1000
KEEP_ALIVE = "5m"

_NUMBERS = {"long", "integer", "short", "byte", "double", "float", "half_float", "scaled_float", "unsigned_long"}
_TEXTS = {"keyword", "constant_keyword", "wildcard", "text", "match_only_text"}


class Listed(NamedTuple):
    id: str
    home: str
    """The index itself, behind any alias."""
    version: str
    """Changes whenever the document is written."""
    values: dict[str, Any]
    """By dotted name."""


class ForeignIndex:
    """An index, an alias or a pattern."""

    def __init__(self, client: Client, name: str) -> None:
        if not name.strip() or name.startswith("_") or name in (".", ".."):
            raise UsageError(f"{name!r} cannot name an index to read.")
        self._client, self.name, self._path = client, name, quote(name, safe="*,", errors="replace")
        found = self._indices("open")
        self._closed = self._indices("open,closed").keys() - found.keys()
        if self._closed and not found:
            raise StoreError(f"The index {min(self._closed)!r} at {client.url} is closed. Nothing was removed.")
        if not found:
            raise StoreError(f"There is no index {name!r} at {client.url} to read. Nothing was removed.")
        self._identities = {index: identity(body) for index, body in found.items()}
        self._mappings = [_mappings(body["mappings"]) for body in found.values()]
        self.mapped: dict[str, Json] = {}
        for index, body in found.items():
            if body["mappings"].get("_meta", {}).get("application") == APPLICATION:
                raise UsageError(f"'{index}' is an index of esdocimg's. Name only your own, or use `esdocimg copy`.")
            self.mapped |= _mappings(body["mappings"])

    def _indices(self, states: str) -> Json:
        return self._client.find(f"/{self._path}", expand_wildcards=states) or {}

    def closed(self) -> set[str]:
        """The indices of a pattern that are closed, or were at first. A listing leaves them out without a word."""
        opened = self._indices("open")
        return self._closed | (self._indices("open,closed").keys() - opened.keys())

    def listing(self, query: Json | None, fields: Sequence[str]) -> Iterator[Listed]:
        """Every document, as of one moment. It raises rather than leave one out, which would pass for its deletion.

        A scroll is the one way through an index that both servers have, and that needs no field to sort by.
        """
        body = {"query": query or {"match_all": {}}, "size": PAGE_SIZE, "sort": ["_doc"], "track_total_hits": True}
        body |= {"_source": list(fields) or False, "seq_no_primary_term": True}
        if dates := asked_dates(self._mappings, fields):
            body["fields"] = dates
        try:
            reply = self._send(f"/{self._path}/_search", body, scroll=KEEP_ALIVE)
        except RefusedError as error:
            if error.kind == "index_closed_exception":
                raise StoreError(f"{self.name!r} is a closed index, or has one. Nothing was removed.") from error
            if error.status == 400 and query:
                raise UsageError(f"The query cannot be used. {error}") from error
            raise
        left = reply["hits"]["total"]["value"]
        try:
            while hits := reply["hits"]["hits"]:
                left -= len(hits)
                yield from map(self._listed, hits)
                reply = self._send("/_search/scroll", {"scroll": KEEP_ALIVE, "scroll_id": reply["_scroll_id"]})
        finally:
            with suppress(StoreError, KeyError):  # It expires by itself.
                self._client.send("DELETE", "/_search/scroll", {"scroll_id": reply["_scroll_id"]})
        if left:
            raise StoreError(f"Part of the listing of {self.name!r} was lost on the way. Run this again.")

    def again(self, document: Listed, field: str) -> Listed | None:
        """The document as it is now, with a field that is too large to list."""
        query = {"bool": {"filter": [{"ids": {"values": [document.id]}}, {"term": {"_index": document.home}}]}}
        body = {"query": query, "size": 1, "_source": [field], "seq_no_primary_term": True}
        return next(map(self._listed, self._client.hits(self._path, body)), None)

    def present(self, ids: Sequence[str]) -> set[str]:
        found: set[str] = set()
        for start in range(0, len(ids), PAGE_SIZE):
            found.update(each.id for each in self.listing({"ids": {"values": ids[start : start + PAGE_SIZE]}}, ()))
        return found

    def _send(self, path: str, body: Json, **params: str) -> Json:
        return self._client.persist(lambda: self._client.whole(self._client.send("POST", path, body, **params)))

    def _listed(self, hit: Json) -> Listed:
        values: dict[str, list[Any]] = {}
        for name, value in _leaves(hit.get("_source", {})):
            values.setdefault(name, []).append(value)
        typed = {name: self._as_mapped(name, each[0] if len(each) == 1 else each) for name, each in values.items()}
        parsed: dict[str, list[str]] = {}
        for name, days in _leaves(hit.get("fields", {})):
            parsed.setdefault(name, []).extend(days)
        typed |= {name: as_iso(typed[name], days) for name, days in parsed.items() if name in typed}
        version = key(self._identities.get(hit["_index"]), hit["_index"], hit["_seq_no"], hit["_primary_term"])
        return Listed(hit["_id"], hit["_index"], version, typed)

    def _as_mapped(self, name: str, value: Any) -> Any:
        """A server takes "5" for a number and 5 for text, and keeps the source as it came."""
        if isinstance(value, list):
            return [self._as_mapped(name, each) for each in value]
        kind = self.mapped.get(name, {}).get("type")
        if isinstance(value, str):
            return Untyped(value) if kind in _NUMBERS or kind == "boolean" else value
        if isinstance(value, int | float) and kind in _TEXTS:
            return str(value).lower()
        return value


def _mappings(mapping: Json, prefix: str = "") -> dict[str, Json]:
    fields: dict[str, Json] = {}
    for name, field in mapping.get("properties", {}).items():
        fields |= {prefix + name: field} | _mappings(field, f"{prefix}{name}.")
    return fields


def _leaves(source: Json, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A list of objects gives each of their names several times."""
    for name, value in source.items():
        several = isinstance(value, list) and any(isinstance(each, dict) for each in value)
        for each in value if several else [value]:
            yield from _leaves(each, f"{prefix}{name}.") if isinstance(each, dict) else [(prefix + name, each)]
