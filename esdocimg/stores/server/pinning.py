"""Keep a run to the index that it began with.

A bulk request makes its index if that is missing, and only an alias, which takes more privileges, could forbid it. So
the index is looked at before and after each one, and one that the request itself made is removed again.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from esdocimg.errors import MissingIndexError, StoreError
from esdocimg.stores.options import Layout
from esdocimg.stores.server.client import Client, Json
from esdocimg.stores.server.indices import field_kinds, identity, open_index, require_current
from esdocimg.stores.server.refusals import RefusedError


class PinnedIndex:
    def __init__(self, client: Client, name: str) -> None:
        self._client, self._asked = client, name
        index = open_index(client, name, create=False, layout=Layout())
        require_current(client, index)
        self.name, self._identity = index.name, index.identity
        self.kinds = index.kinds
        self.serverless = index.layout.shards is None
        self._unconfirmed: list[str] = []
        """The ids sent since the index was last seen."""

    @contextmanager
    def guarding(self, ids: list[str]) -> Iterator[None]:
        self.confirm()
        self._unconfirmed = ids
        yield
        self.confirm()

    def confirm(self) -> None:
        found = self._client.find(f"/{self._asked}") or {}
        if list(found) == [self.name] and identity(found[self.name]) == self._identity:
            self._unconfirmed = []
            self.kinds |= field_kinds(found[self.name])
            return
        if self._unconfirmed:
            with suppress(RefusedError):  # The role may not allow it.
                self._remove_accident((self._client.find(f"/{self.name}") or {}).get(self.name))
        if not (found := self._client.find(f"/{self._asked}") or {}):
            raise MissingIndexError(
                f"There is no index '{self._asked}' at {self._client.url}: it was deleted meanwhile."
            )
        if self._asked not in found and self.name not in found:
            raise StoreError(f"The alias '{self._asked}' at {self._client.url} moved during this run. Run this again.")
        raise StoreError(
            f"The index '{self._asked}' at {self._client.url} was deleted or replaced during this run. "
            "If it is not one that you made, delete it; then run this again."
        )

    def _remove_accident(self, body: Json | None) -> None:
        """Only an index that esdocimg did not make on purpose, and that holds nothing but the last request."""
        if body is None or identity(body) == self._identity or "made" in body["mappings"].get("_meta", {}):
            return
        self._client.refresh(self.name)
        others = {"bool": {"must_not": {"ids": {"values": self._unconfirmed}}}}
        if not self._client.hits(self.name, {"query": others, "size": 1, "_source": False}):
            self._client.request("DELETE", f"/{self.name}")
