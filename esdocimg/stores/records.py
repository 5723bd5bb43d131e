"""A file's record as bytes and back, and the checksums of its pages."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from esdocimg.errors import DamagedError
from esdocimg.features.record import Description
from esdocimg.stores.keys import key
from esdocimg.stores.protocol import PARTS, FileRecord, Part, Place, StoredPage


def dump_record(file: FileRecord) -> bytes:
    particulars = [file.source, file.path, file.stamp, file.digest, file.pages, file.tags]
    return json.dumps(
        [*particulars, file.document, file.fields, file.format, file.place, file.read, file.edited, file.copied_from]
    ).encode()


def load_record(record: bytes) -> FileRecord:
    try:
        source, path, stamp, digest, pages, tags, *more = json.loads(record)
        document, fields, version, place, *history = more or _of_format_1(stamp, tags)
        place = place and Place(*place)
        return FileRecord(
            source, path, stamp, digest, pages, tuple(tags), True, document, fields, version, place, *history
        )
    except (ValueError, TypeError) as error:
        raise DamagedError("A file's record") from error


def _of_format_1(stamp: str, tags: list[str]) -> list[Any]:
    """It kept no times. The change time in the stamp orders contents, and any later edit of a tag is later than 1."""
    changed = stamp.partition(" ")[0].rpartition(":")[2]
    return [None, {}, 1, None, int(changed) if changed.isdecimal() else 0, {key("tag", tag): 1 for tag in tags}]


def checksums(page: Description) -> str:
    """The CRC-32 of each of the PARTS."""
    return " ".join(_checksum(getattr(page, part)) for part in PARTS)


def _checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"


def verify(page: Description | StoredPage, sums: str | None, parts: Sequence[Part] = PARTS) -> None:
    """Raise a ValueError for `unpacking` to explain."""
    for part, expected in zip(PARTS, sums.split() if sums else [None] * len(PARTS), strict=True):
        if part in parts and expected is None:
            _decode(part, getattr(page, part))
        elif part in parts and _checksum(getattr(page, part)) != expected:
            raise ValueError(f"the checksum of the {part} differs")


def _decode(part: Part, content: bytes) -> None:
    """Format 1 wrote no checksums, so its parts are sound if they can be read."""
    from esdocimg.features.keypoints import unpack
    from esdocimg.features.preview import decode_preview

    try:
        if part != "spots":
            decode_preview(content)
        elif content and not all(unpack(content).frame):
            raise ValueError("the spots have no frame")
    except Exception as error:  # Decoders raise all sorts.
        raise ValueError(f"the {part} cannot be decoded") from error


def stored_page(page_id: str, file: FileRecord, page: int, color: tuple[float, ...], parts: list[bytes]) -> StoredPage:
    spots, preview, thumbnail = parts
    own = page_id, file.source, file.path, page, file.tags, color, spots, preview, thumbnail, file.pages, file.format
    return StoredPage(*own, document=file.document, fields=file.fields)


@contextmanager
def unpacking(file: FileRecord, page: int) -> Iterator[None]:
    """Name the page whose stored bytes make no sense."""
    try:
        yield
    except (ValueError, TypeError, KeyError, zlib.error) as error:
        raise DamagedError(f"Page {page} of {file.path!r}") from error


def missing(file: FileRecord, page: int) -> DamagedError:
    return DamagedError(f"Page {page} of {file.path!r}", "is no longer in the store")
