"""Say what a server's error means, and whether waiting may cure it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from esdocimg.errors import StoreError

_REASON_LENGTH = 300
_EXPENSIVE = {
    "[script score]": "the colour filter",
    "[regexp]": "the filter by name",
    "[range]": "comparing a text field by < or >",
}
"""What makes each of our queries that a server counts as expensive, by the name that its refusal gives."""


class RefusedError(StoreError):
    """The server answered with an error. `status` is 0 where it did not answer."""

    def __init__(self, message: str, status: int = 0, kind: str = "", passing: bool = False) -> None:
        super().__init__(message)
        self.status, self.kind, self.passing = status, kind, passing


def _causes(error: Any) -> Iterator[dict[str, Any]]:
    """An error and those nested in it, outermost first."""
    if isinstance(error, dict):
        yield error
        for shard in error.get("failed_shards", ()):
            yield from _causes(shard.get("reason"))
        yield from _causes(error.get("caused_by"))


def error_in(reply: Any) -> Any:
    """What the body of a failed request says: the server's `error`, or the words of a gateway such as Amazon's.

    Of those, only the first line is kept, since the rest may quote the request with its credentials.
    """
    if isinstance(reply, dict):
        reply = reply.get("error") or reply.get("message") or reply.get("Message")
        if isinstance(reply, dict):
            return reply
    if isinstance(reply, str) and not reply.lstrip().startswith("<"):
        return reply.strip().partition("\n")[0]
    return None


def refusal(url: str, status: int, error: Any) -> RefusedError:
    """`error` is `error_in` a reply, or the `error` member of one of its items."""
    causes = list(_causes(error))
    kinds = [str(cause.get("type", "")) for cause in causes]
    reasons = [str(cause["reason"]) for cause in causes if cause.get("reason")]
    reason = " ".join((reasons[-1] if reasons else error if isinstance(error, str) else "").split())
    everything = " ".join(kinds + reasons)
    detail = f"HTTP {status}: {reason[:_REASON_LENGTH]}" if reason else f"HTTP {status}"
    if (
        status == 403 and not causes and "throttled" in reason
    ):  # as Amazon OpenSearch Service says that it is overloaded
        status = 429
    passing = False
    if "cluster_block_exception" in kinds and status != 503:
        meaning = "blocks the index, as a rule by making it read-only when a disk is nearly full. Lift the block"
    elif status == 401:
        meaning = "did not accept the credentials, or got none. Check the API key, or the user and password"
    elif status == 403:
        meaning = "denied permission. docs/cluster/setup.md gives the role that esdocimg needs"
    elif status == 406 or "media_type_header_exception" in kinds:
        meaning = "is not Elasticsearch 8 or 9. For OpenSearch, begin the URL with opensearch+"
    elif status == 413:
        meaning = "refuses a request of this size. Raise http.max_content_length, or the limit of the proxy before it"
    elif "allow_expensive_queries" in everything:
        feature = next((feature for query, feature in _EXPENSIVE.items() if query in everything), "this filter")
        meaning = f"has search.allow_expensive_queries off, which {feature} needs. Other searches work"
    elif "too_many_clauses" in everything or "too_many_nested_clauses" in everything:
        meaning = "allows fewer clauses in a query than this one has. Use fewer or smaller filters"
    elif "cannot execute [inline] scripts" in everything:
        meaning = "forbids inline scripts, which the colour filter and --beta are. All else works"
    elif status == 429:
        meaning, passing = "is overloaded. Try again later", True
    elif "search_phase_execution_exception" in kinds or "unavailable_shards_exception" in kinds:
        meaning, passing = "has a shard that failed, so the work would be incomplete", status >= 500
    elif status in (502, 503, 504) or "node_closed_exception" in kinds:
        meaning, passing = "is unavailable. Try again later", True
    elif 300 <= status < 400:
        meaning = "redirects elsewhere. Give the URL of the cluster itself"
    else:
        meaning = "refused the request"
    return RefusedError(f"The server at {url} {meaning} ({detail}).", status, kinds[0] if kinds else "", passing)


def shortfall(url: str, reply: dict[str, Any]) -> RefusedError | None:
    """The error in a search that came back with HTTP 200, but not from every shard."""
    shards = reply.get("_shards", {})
    if not (reply.get("timed_out") or shards.get("failed") or shards.get("successful") != shards.get("total")):
        return None
    error = {
        "type": "search_phase_execution_exception",
        "reason": "timed out" if reply.get("timed_out") else f"{shards['successful']} of {shards['total']} answered",
        "failed_shards": shards.get("failures", ()),
    }
    return refusal(url, 503, error)
