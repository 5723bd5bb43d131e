"""How to reach a store, and how to make one."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from esdocimg.errors import StoreError, UsageError
from esdocimg.features.record import FORMAT_VERSION

MAX_NGRAM = 32

AliasMove = Callable[[str, str], AbstractContextManager[list[str]]]
"""Surrounds the move of an alias, given the old and the new index. Its list is filled with sentences for the user."""


@dataclass(frozen=True)
class Connection:
    """Credentials and trust for a server. Give an API key or a user and password; a CA file or a fingerprint."""

    api_key: str | None = field(default=None, repr=False)
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    cloud_id: str | None = None
    ca_file: str | None = None
    fingerprint: str | None = None
    """The SHA-256 fingerprint of the server's certificate, or of one in its chain."""
    timeout: float = 60.0
    """Seconds to wait for one reply."""
    waits: tuple[float, ...] = (0.5, 1, 2, 4, 8, 15, 30, 30, 30)
    """Seconds to pause before each new try of a write. Reads make only the first three."""
    aws_region: str | None = None
    """Sign each request with the AWS credentials at hand, for Amazon OpenSearch Service in this region."""


@dataclass(frozen=True)
class Layout:
    """Choices that are fixed when an index is made. None takes the default; only `ngram` applies to a folder."""

    ngram: int | None = None
    alpha: float | None = None
    """BM25's k1."""
    beta: float | None = None
    """Giving it selects the paper's exact weight, a scripted similarity, in place of the server's BM25."""
    gamma: float | None = None
    """BM25's b."""
    shards: int | None = None
    replicas: int | None = None

    def __post_init__(self) -> None:
        for name, valid, rule in (
            ("ngram", lambda value: 1 <= value <= MAX_NGRAM, f"from 1 to {MAX_NGRAM}"),
            ("alpha", lambda value: 0 <= value <= 100, "from 0 to 100"),
            ("beta", lambda value: 0 < value <= 100, "above 0 and at most 100"),
            ("gamma", lambda value: 0 <= value <= 1, "from 0 to 1"),
            ("shards", lambda value: value >= 1, "1 or more"),
            ("replicas", lambda value: value >= 0, "0 or more"),
        ):
            value = getattr(self, name)
            if value is not None and not valid(value):
                raise UsageError(f"{name} must be {rule}, not {value}.")

    def require(self, made_with: dict[str, object], place: str) -> None:
        """Refuse choices that differ from those of an index that is already there."""
        for name, actual in made_with.items():
            asked = getattr(self, name)
            if asked is not None and asked != actual:
                raise UsageError(
                    f"{place} was made with {name} {'unset' if actual is None else actual}, which cannot be changed. "
                    f"Set up another index with {name} {asked} and fill it with `esdocimg copy`."
                )


def known_format(version: object, place: str) -> int:
    """This format, or an earlier one, which can be upgraded."""
    if isinstance(version, int) and 1 <= version <= FORMAT_VERSION:
        return version
    raise StoreError(
        f"{place} has format version {version}, and this esdocimg reads up to {FORMAT_VERSION}. "
        "Upgrade esdocimg to use it."
    )
