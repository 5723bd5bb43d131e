"""Read the objects of a PDF, any of which may be missing or of the wrong type."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import Any

from pikepdf import Array, Dictionary, Pdf, Stream


def entry(holder: Any, *keys: str) -> Any:
    """The value at a path of keys through dictionaries and streams, or None."""
    for key in keys:
        holder = holder.get(key) if isinstance(holder, Dictionary | Stream) else None
    return holder


def listed(value: Any) -> list[Any]:
    """The items of an array. Most entries that take an array also take its only item."""
    return list(value) if isinstance(value, Array) else [] if value is None else [value]


def dictionaries(value: Any) -> list[Any]:
    return [each for each in listed(value) if isinstance(each, Dictionary)]


def identity(value: Any) -> tuple[int, int] | None:
    """What tells an indirect object from all others in its file. A direct one has none."""
    return value.objgen if getattr(value, "is_indirect", False) else None


def reachable(*roots: Any) -> Iterator[Any]:
    """Each array, dictionary and stream that the roots lead to, once. What the caller takes out is not followed."""
    pending, seen = list(roots), set()
    while pending:
        value = pending.pop()
        if isinstance(value, Array | Dictionary | Stream) and identity(value) not in seen:
            if value.is_indirect:
                seen.add(value.objgen)
            yield value
            pending += list(value) if isinstance(value, Array) else [each for _, each in value.items()]


def imported(value: Any, source: Pdf, target: Pdf) -> Any:
    """A container of `source` as an object of `target`. What has been copied before is not copied again."""
    return target.copy_foreign(value if value.is_indirect else source.make_indirect(value))


def saved(pdf: Pdf, **options: Any) -> bytes:
    pdf.save(content := io.BytesIO(), fix_metadata_version=False, **options)
    return content.getvalue()
