"""Bulk requests that survive a busy server and a proxy's size limit, and overwrite nothing unseen."""

from __future__ import annotations

from dataclasses import dataclass

from esdocimg.stores.server.client import Client, Json, encode
from esdocimg.stores.server.pinning import PinnedIndex
from esdocimg.stores.server.refusals import RefusedError

BATCH_BYTES = 4_000_000

_UNMAPPABLE = ("mapper_parsing_exception", "document_parsing_exception", "illegal_argument_exception")


@dataclass(frozen=True)
class Seen:
    """A document as a search showed it."""

    id: str
    seq_no: int
    primary_term: int

    @property
    def condition(self) -> Json:
        return {"_id": self.id, "if_seq_no": self.seq_no, "if_primary_term": self.primary_term}


class Bulk:
    """Every action is conditional, and one that another writer got ahead of does nothing: the caller looks again.

    The batch size halves for good at each HTTP 413, and for a time at 429.
    """

    def __init__(self, client: Client, index: PinnedIndex) -> None:
        self._client, self._index = client, index
        self._waiting: dict[str, bytes] = {}
        self._bytes = 0
        self._limit = BATCH_BYTES
        self.rejected: dict[str, str] = {}
        """Why documents did not fit the mappings, by id. The caller empties it."""
        self.actions = 0
        """How many have been queued so far."""

    def index(self, page_id: str, document: bytes, over: Seen | None) -> None:
        action = {"index": over.condition} if over else {"create": {"_id": page_id}}
        self._add(page_id, encode(action) + b"\n" + document)

    def delete(self, page: Seen) -> None:
        self._add(page.id, encode({"delete": page.condition}))

    def _forget(self, page_id: str) -> None:
        self._bytes -= len(self._waiting.pop(page_id, b""))

    def _add(self, page_id: str, action: bytes) -> None:
        self._forget(page_id)
        self._waiting[page_id] = action
        self.actions += 1
        self._bytes += len(action)
        if self._bytes >= self._limit:
            self.flush()

    def flush(self) -> None:
        size = self._limit

        def attempt() -> None:
            """Returns once some action is through, so that a slow server gets its waits afresh."""
            nonlocal size
            count = len(self._waiting)
            batch = self._batch(size)
            try:
                self._send(batch)
            except RefusedError as error:
                half = sum(map(len, batch.values())) // 2
                if error.status == 413 and len(batch) > 1:
                    size = self._limit = half
                    return
                if error.status == 429:
                    size = half
                if not error.passing or len(self._waiting) == count:
                    raise
                self._client.pause()

        while self._waiting:
            self._client.persist(attempt)

    def _batch(self, size: int) -> dict[str, bytes]:
        batch: dict[str, bytes] = {}
        for page_id, action in self._waiting.items():
            size -= len(action)
            if size < 0 and batch:
                break
            batch[page_id] = action
        return batch

    def _send(self, batch: dict[str, bytes]) -> None:
        with self._index.guarding(list(batch)):
            reply = self._client.send("POST", f"/{self._index.name}/_bulk", list(batch.values()))
        errors: list[RefusedError] = []
        for page_id, item in zip(batch, reply["items"], strict=True):
            (result,) = item.values()
            if "error" in result and result["status"] != 409:
                error = self._client.refusal(result["status"], result["error"])
                if error.kind not in _UNMAPPABLE:
                    errors.append(error)
                    continue
                self.rejected[page_id] = " ".join(str(result["error"].get("reason")).split())
            self._forget(page_id)
        if errors:
            raise min(errors, key=lambda error: error.passing)
