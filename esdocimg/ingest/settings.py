"""The choices of one indexing run."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from esdocimg.errors import UsageError
from esdocimg.ingest.outcomes import Report
from esdocimg.ingest.source import chosen_source
from esdocimg.workers import usable_cores


@dataclass(frozen=True)
class Settings:
    tags: tuple[str, ...]
    untag: tuple[str, ...]
    source: str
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
        source: str | None = None,
        dry_run: bool = False,
        prune: bool = False,
        password: str | None = None,
        store_locked: bool = False,
        follow_links: bool = False,
        workers: int | None = None,
        progress: Report | None = None,
    ) -> Settings:
        tags, untag = _tags(tags), _tags(untag)
        if both := set(tags) & set(untag):
            raise UsageError(f"The tag {min(both)!r} cannot be both added and removed.")
        if workers is not None and workers < 1:
            raise UsageError("There must be at least one worker.")
        return cls(
            tags,
            untag,
            chosen_source(source),
            dry_run,
            prune,
            password,
            store_locked,
            follow_links,
            workers or usable_cores(),
            progress or (lambda _: None),
        )

    def tags_after(self, before: tuple[str, ...]) -> tuple[str, ...]:
        """Tags are only added and removed on request, so that runs over nested folders do not undo each other."""
        return tuple(tag for tag in dict.fromkeys(before + self.tags) if tag not in self.untag)


def _tags(tags: Iterable[str]) -> tuple[str, ...]:
    result = (tags,) if isinstance(tags, str) else tuple(tags)
    if not all(tag.strip() for tag in result):
        raise UsageError("A tag cannot be empty.")
    return result
