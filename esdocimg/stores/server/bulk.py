"""Bulk requests that survive a busy server and a proxy's size limit."""

from __future__ import annotations

from esdocimg.stores.server.client import Client, encode
from esdocimg.stores.server.refusals import RefusedError

BATCH_BYTES = 4_000_000


class Bulk:
    """Actions go out in the order given. The batch size halves for good at each HTTP 413, and for a time at 429."""

    def __init__(self, client: Client, index: str) -> None:
        self._client, self._index = client, index
        self._waiting: dict[str, bytes] = {}
        self._bytes = 0
        self._limit = BATCH_BYTES
        self.created: set[str] = set()
        """The ids that were not in the index before. The caller empties it."""

    def index(self, page_id: str, document: bytes) -> None:
        self._add(page_id, encode({"index": {"_id": page_id}}) + b"\n" + document)

    def delete(self, page_id: str) -> None:
        self._add(page_id, encode({"delete": {"_id": page_id}}))

    def take_back(self, ids: list[str]) -> None:
        """Drop these pages if they are still waiting, and delete them with the next batch if they were created."""
        for page_id in ids:
            self._forget(page_id)
            if page_id in self.created:
                self._queue(page_id, encode({"delete": {"_id": page_id}}))

    def _forget(self, page_id: str) -> None:
        self._bytes -= len(self._waiting.pop(page_id, b""))

    def _queue(self, page_id: str, action: bytes) -> None:
        self._forget(page_id)
        self._waiting[page_id] = action
        self._bytes += len(action)

    def _add(self, page_id: str, action: bytes) -> None:
        self._queue(page_id, action)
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
        reply = self._client.send("POST", f"/{self._index}/_bulk", list(batch.values()))
        errors: list[RefusedError] = []
        for page_id, item in zip(batch, reply["items"], strict=True):
            (result,) = item.values()
            if "error" in result:
                errors.append(self._client.refusal(result["status"], result["error"]))
                continue
            self._forget(page_id)
            if result.get("result") == "created":
                self.created.add(page_id)
        if errors:
            raise min(errors, key=lambda error: error.passing)
