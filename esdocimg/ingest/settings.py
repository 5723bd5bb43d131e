"""The choices of one indexing run."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from esdocimg.errors import UsageError
from esdocimg.ingest.labels import Labels
from esdocimg.ingest.outcomes import Report
from esdocimg.workers import usable_cores


@dataclass(frozen=True)
class Settings:
    labels: Labels
    source: str | None
    """None leaves it to `source.chosen_source`."""
    dry_run: bool
    prune: bool
    password: str | None = field(repr=False)
    store_locked: bool
    follow_links: bool
    workers: int
    progress: Report

    @classmethod
    def checked(
        cls,
        tags: Iterable[str] = (),
        untag: Iterable[str] = (),
        fields: Mapping[str, object] | None = None,
        source: str | None = None,
        dry_run: bool = False,
        prune: bool = False,
        password: str | None = None,
        store_locked: bool = False,
        follow_links: bool = False,
        workers: int | None = None,
        progress: Report | None = None,
    ) -> Settings:
        if workers is not None and workers < 1:
            raise UsageError("There must be at least one worker.")
        if source is not None and not source.strip():
            raise UsageError("The source cannot be empty.")
        return cls(
            Labels.checked(tags, untag, fields),
            source,
            dry_run,
            prune,
            password,
            store_locked,
            follow_links,
            workers or usable_cores(),
            progress or (lambda _: None),
        )
