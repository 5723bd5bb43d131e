"""Send requests, wait out passing failures, and never hand back part of an answer."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from urllib.parse import urlencode

import elastic_transport

from esdocimg.errors import StoreError
from esdocimg.stores.options import Connection
from esdocimg.stores.server.address import resolve
from esdocimg.stores.server.refusals import RefusedError, error_in, refusal, shortfall
from esdocimg.stores.server.signing import signing_node

Json = dict[str, Any]
T = TypeVar("T")

READ_WAITS = 3
"""Someone is waiting for a search, so outside a writer only this many of the connection's waits are made."""


def encode(body: Json) -> bytes:
    return json.dumps(body, separators=(",", ":")).encode()


class Client:
    """Elasticsearch is reached by its official client, and OpenSearch by the bare transport under that."""

    def __init__(self, location: str | None, connection: Connection) -> None:
        self._address = address = resolve(location, connection)
        self._connection = connection
        self.url = address.url
        self.patient = False
        self.failing = False
        """Whether the last request was given up."""
        # Client 9 would ask for version 9 of the API, which server 8 refuses. Both servers speak version 8.
        self._media = "application/{}" if address.opensearch else "application/vnd.elasticsearch+{}; compatible-with=8"
        self._headers = {"accept": self._media.format("json")}
        if address.authorization:
            self._headers["authorization"] = address.authorization
        nodes = [node.replace(request_timeout=connection.timeout) for node in address.nodes]
        # The transport only moves on to the next node: it would not wait between tries.
        options: Json = {"max_retries": len(nodes) - 1, "retry_on_status": (), "default_mimetype": "text/*"}
        if connection.aws_region:
            options["node_class"] = signing_node(connection.aws_region)
        if address.opensearch:
            self._transport = elastic_transport.Transport(nodes, meta_header=False, **options)
        else:
            from elasticsearch import Elasticsearch

            self._official = Elasticsearch(nodes, request_timeout=connection.timeout, **options)
            self._transport = self._official.transport

    def _exchange(self, method: str, path: str, params: Json, headers: Json, body: bytes | None) -> tuple[int, Any]:
        if self._address.opensearch:
            target = f"{path}?{urlencode(params)}" if params else path
            meta, reply = self._transport.perform_request(method, target, headers=headers, body=body)
            return meta.status, reply
        from elasticsearch import ApiError, UnsupportedProductError

        try:
            return 200, self._official.perform_request(method, path, params=params, headers=headers, body=body).body
        except UnsupportedProductError:
            raise StoreError(
                f"The server at {self.url} is not Elasticsearch. For OpenSearch, begin the URL with opensearch+."
            ) from None
        except ApiError as error:
            return error.meta.status, error.body

    def send(self, method: str, path: str, body: Json | Sequence[bytes] | None = None, **params: str) -> Json:
        """One try. A sequence is sent as lines of NDJSON."""
        headers, data = dict(self._headers), None
        if isinstance(body, dict):
            headers["content-type"], data = self._media.format("json"), encode(body)
        elif body is not None:
            headers["content-type"], data = self._media.format("x-ndjson"), b"\n".join([*body, b""])
        try:
            status, reply = self._exchange(method, path, params, headers, data)
        except elastic_transport.SerializationError:
            status, reply = 200, None
        except elastic_transport.TransportError as error:
            raise self._unreachable(error) from None
        if not 200 <= status < 300:
            raise self.refusal(status, error_in(reply))
        if not isinstance(reply, dict):
            raise StoreError(f"What answers at {self.url} is not Elasticsearch or OpenSearch. Check the URL.")
        return reply

    def _unreachable(self, error: elastic_transport.TransportError) -> RefusedError:
        if isinstance(error, elastic_transport.ConnectionTimeout):
            seconds = self._connection.timeout
            return RefusedError(f"The server at {self.url} timed out: no answer in {seconds:g} s.", passing=True)
        if isinstance(error, elastic_transport.TlsError) and "EOF" not in error.message:  # EOF: the line dropped
            return RefusedError(
                f"No trusted TLS connection to {self.url} could be made ({error.message}). "
                "If the server has its own certificate authority, give that CA's file or the fingerprint."
            )
        cause = error.message.rpartition(">: ")[2]
        return RefusedError(f"The connection to {self.url} failed or was dropped ({cause}).", passing=True)

    def refusal(self, status: int, error: Any) -> RefusedError:
        """A gateway may quote the credentials that it turned down."""
        return refusal(self.url, status, self._without_secrets(error))

    def _without_secrets(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: part if name == "type" else self._without_secrets(part) for name, part in value.items()}
        if isinstance(value, str):
            for secret in self._address.secrets:
                value = value.replace(secret, "***")
        return value

    def persist(self, attempt: Callable[[], T]) -> T:
        """Try until it works, fails for good, or the waits run out. Every request made here is safe to repeat."""
        waits = iter(self._connection.waits[: None if self.patient else READ_WAITS])
        self.failing = False
        while True:
            try:
                return attempt()
            except RefusedError as error:
                wait = next(waits, None)
                if wait is None or not error.passing:
                    self.failing = True
                    raise
            time.sleep(wait)

    def pause(self) -> None:
        """Make the shortest wait."""
        time.sleep(min(self._connection.waits, default=0))

    def request(self, method: str, path: str, body: Json | None = None, **params: str) -> Json:
        return self.persist(lambda: self.send(method, path, body, **params))

    def find(self, path: str, **params: str) -> Json | None:
        """GET, with None for what is not there."""
        try:
            return self.request("GET", path, None, **params)
        except RefusedError as error:
            if error.status == 404:
                return None
            raise

    def whole(self, reply: Json) -> Json:
        if "error" in reply:
            raise self.refusal(reply.get("status", 500), reply["error"])
        if error := shortfall(self.url, reply):
            raise error
        return reply

    def search(self, index: str, body: Json, is_cut: Callable[[Json], bool] = lambda _: False) -> Json:
        """A search's reply. One that `is_cut` finds to lack results is a passing failure."""

        def attempt() -> Json:
            reply = self.whole(self.send("POST", f"/{index}/_search", {"track_total_hits": False} | body))
            if is_cut(reply):
                raise RefusedError(f"The server at {self.url} leaves results out of its answers.", passing=True)
            return reply

        return self.persist(attempt)

    def hits(self, index: str, body: Json) -> list[Json]:
        """The hits of a search without a cursor: as many as its `size`, or all that the server counts."""

        def is_cut(reply: Json) -> bool:
            return bool(len(reply["hits"]["hits"]) < min(body["size"], reply["hits"]["total"]["value"]))

        return list(self.search(index, body | {"track_total_hits": body["size"]}, is_cut)["hits"]["hits"])

    def search_many(self, index: str, searches: Sequence[tuple[Json, Json]]) -> list[Json]:
        """Each search is a header and a body."""
        lines = [encode(line) for search in searches for line in search]
        return self.persist(
            lambda: [self.whole(reply) for reply in self.send("POST", f"/{index}/_msearch", lines)["responses"]]
        )

    def refresh(self, index: str) -> None:
        def attempt() -> None:
            shards = self.send("POST", f"/{index}/_refresh")["_shards"]
            if shards["failed"]:  # replicas that are not assigned count in the total, but not as failed
                self.whole({"_shards": shards})

        self.persist(attempt)

    def close(self) -> None:
        self._transport.close()
