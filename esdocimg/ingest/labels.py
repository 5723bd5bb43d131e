"""The tags and fields that a run gives to a file."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from esdocimg.errors import FieldError, UsageError
from esdocimg.stores.fields import MAX_DEPTH, Fields, Kinds, typed
from esdocimg.stores.protocol import FileRecord


@dataclass(frozen=True)
class Labels:
    """They change only on request, so that runs over nested folders do not undo each other."""

    tags: tuple[str, ...] = ()
    untag: tuple[str, ...] = ()
    fields: Mapping[str, object] = field(default_factory=dict)
    """None takes a field away."""
    whole: bool = False
    """They take the place of all that the file had."""

    @classmethod
    def checked(cls, tags: object = (), untag: object = (), fields: object = None, whole: bool = False) -> Labels:
        added, taken = _tags(tags), _tags(untag)
        if both := set(added) & set(taken):
            raise UsageError(f"The tag {min(both)!r} cannot be both added and removed.")
        if not isinstance(fields, Mapping | None):
            raise UsageError(f"The fields must be a mapping of names to values, not a {type(fields).__name__}.")
        return cls(added, taken, dict(flattened(fields or {})), whole)

    def after(self, before: Iterable[FileRecord], kinds: Kinds) -> tuple[tuple[str, ...], Fields]:
        """What a file has that takes over from these records. New fields are added to `kinds`."""
        kept = [] if self.whole else list(before)
        tags = dict.fromkeys([*(tag for file in kept for tag in file.tags), *self.tags])
        fields = {name: value for file in kept for name, value in file.fields.items()}
        return tuple(tag for tag in tags if tag not in self.untag), typed({**fields, **self.fields}, kinds)

    def change(self, file: FileRecord, kinds: Kinds) -> bool:
        if not (self.tags or self.untag or self.fields or self.whole):
            return False
        try:
            return self.after([file], kinds) != (file.tags, file.fields)
        except FieldError:
            return True

    def require_fit(self, kinds: Kinds) -> None:
        """For labels that every file of a run gets."""
        try:
            self.after([], dict(kinds))
        except FieldError as error:
            raise UsageError(f"No file can be stored so: {error}.") from None


def flattened(fields: Mapping[str, object], prefix: str = "") -> Iterable[tuple[str, object]]:
    """Name what is in an object by dots, as a server does."""
    for name, value in fields.items():
        path = f"{prefix}{name}" if prefix else name
        if isinstance(value, Mapping) and isinstance(name, str) and prefix.count(".") < MAX_DEPTH:
            yield from flattened(value, f"{path}.")
        else:
            yield path, value


def _tags(given: object) -> tuple[str, ...]:
    tags = []
    for tag in given if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]:
        if not isinstance(tag, str):
            raise UsageError(f"A tag must be text, not {tag!r}.")
        if not tag.strip():
            raise UsageError("A tag cannot be empty.")
        tags.append(tag)
    return tuple(tags)
