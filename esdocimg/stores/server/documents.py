"""A page as a JSON document, and back.

`record` holds the file's particulars exactly. Path, name, folder, source, tags and fields are repeated as readable
keywords for Kibana, which cannot hold invalid UTF-8 or more than 32,766 bytes.
"""

from __future__ import annotations

import colorsys
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from esdocimg.errors import FieldError
from esdocimg.features.record import Description
from esdocimg.stores import keys, records
from esdocimg.stores.fields import Kind, Kinds, Scalar, Value, comparable, index_entries, kind_of
from esdocimg.stores.protocol import PARTS, FileRecord, Part, StoredPage
from esdocimg.stores.spellings import moment

Json = dict[str, Any]

PAGE_FIELDS = ["record", "page", "color", "checksums"]
DESCRIPTION_FIELDS = ["lines", "profiles", "color", "spots", "preview", "thumbnail", "checksums"]

_SAMPLES: dict[Kind, Scalar] = {"text": "text", "number": 0, "boolean": True, "date": "2000-01-01"}
_KEYWORD_LENGTH = 8191
_SPELLINGS = {"jpg": "jpeg", "jpe": "jpeg", "tif": "tiff", "heif": "heic"}
_LEAST_CHROMA = 8
"""The spread of the mean's channels, out of 255, below which a page counts as having no hue."""
_HUES = {15: "red", 40: "orange", 70: "yellow", 165: "green", 195: "cyan", 255: "blue", 295: "purple", 345: "pink"}
"""By the angle at which each ends."""


def readable(text: str) -> str:
    return re.sub("[\ud800-\udfff]", "\ufffd", text[:_KEYWORD_LENGTH])


def color_name(key: tuple[float, ...]) -> str:
    """A plain name for the page's mean colour."""
    mean = [channel + 128 for channel in key[12:15]]
    if max(mean) - min(mean) < _LEAST_CHROMA or max(mean) <= 0:
        return "white" if max(mean) > 215 else "grey" if max(mean) > 60 else "black"
    hue = 360 * colorsys.rgb_to_hsv(*mean)[0]
    return next((name for end, name in _HUES.items() if hue < end), "red")


def version(file: FileRecord) -> str:
    """Differs between records that are not equal. It begins as the ids of the file's pages do."""
    particulars = file.source, file.path, file.stamp, file.pages, file.tags, sorted(file.fields.items())
    return f"{keys.content_key(file)}-{keys.key(*particulars, file.format, file.place)}"


def version_page(version: str, page: int) -> str:
    return keys.page_id(version.partition("-")[0], page)


def ids_of(file: FileRecord) -> set[str]:
    """The ids of the documents that `of_file` makes."""
    content = keys.content_key(file)
    return {keys.page_id(content, page) for page in range(1, file.pages + 1) or [0]}


def digest_key(digest: str) -> str:
    return keys.key("digest", digest)


def mark_key(field: str, mark: str) -> str:
    return keys.key("mark", field, mark)


def of_file(file: FileRecord, pages: Iterable[Description], revision: int, kinds: Kinds) -> Iterator[Json]:
    """A document for each page. A trace is one document without a `page`, whose colour is like no other."""
    content = keys.content_key(file)
    if not file.pages:
        color = {f"f{at}": 0 for at in range(15)}
        yield _bookkeeping(file) | {"id": keys.page_id(content, 0), "revision": revision, "color": color}
        return
    shared = file_fields(file, kinds) | {"revision": revision}
    for number, page in enumerate(pages, 1):
        yield shared | page_fields(keys.page_id(content, number), number, page)


def _bookkeeping(file: FileRecord) -> Json:
    return {
        "format": file.format,
        "file": keys.file_key(file),
        "version": version(file),
        "filters": [*keys.file_filters(file), digest_key(file.digest)],
        "record": b64encode(records.dump_record(file)).decode(),
    }


def file_fields(file: FileRecord, kinds: Kinds) -> Json:
    """What all of a file's pages share."""
    name = keys.path_parts(file.path)[-1]
    folder = file.path[: file.path.rindex(name)]
    extension = name.rpartition(".")[2].lower() if "." in name else "none"
    fields, bookkeeping = {}, _bookkeeping(file)
    for field, value in file.fields.items():
        fields[field], marks = _mappable(field, value, kinds.get(field) or kind_of(value))
        bookkeeping["filters"] += [mark_key(field, mark) for mark in marks]
    own = {"document": file.document, "fields": fields}
    return {
        "path": readable(file.path),
        "name": readable(name),
        "folder": readable(folder[:-1] or folder),
        "type": readable(_SPELLINGS.get(extension, extension)),
        "source": readable(file.source),
        "tags": [readable(tag) for tag in file.tags],
        "pages": file.pages,
        "indexed": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "group": keys.key(file.source, file.tags),
        **{name: value for name, value in own.items() if value},
        **bookkeeping,
    }


def samples(files: Iterable[FileRecord], kinds: Kinds) -> dict[str, Scalar]:
    """For each field that has no kind yet, a value that the template is sure to map as the kind of its first."""
    new: dict[str, Scalar] = {}
    for file in files:
        for name in file.fields.keys() - kinds.keys() - new.keys():
            new[name] = _SAMPLES[kind_of(file.fields[name])]
    return new


def _mappable(name: str, value: Value, kind: Kind) -> tuple[Value, list[str]]:
    """A field as its mapping takes it, and its marks."""
    try:
        values, marks = index_entries(name, value, kind)
    except FieldError:  # Another feeder has given the field its kind meanwhile, and the server will refuse this file.
        return value, []
    if kind == "number":
        values = [number for each in values if (number := comparable(each, kind)) is not None]
    values = [mappable(each, kind) for each in values]
    return values if isinstance(value, list) or not values else values[0], marks


def mappable(value: Scalar, kind: Kind) -> Scalar:
    """A date and time is given in a form that its mapping takes."""
    if not isinstance(value, str):
        return value
    when = moment(value) if kind == "date" and len(value) > len("2000-01-01") else None
    return when.isoformat(timespec="milliseconds").replace("+00:00", "Z") if when else readable(value)


def page_fields(page_id: str, number: int, page: Description) -> Json:
    return {
        "id": page_id,
        "page": number,
        "blank": page.blank,
        "color": {f"f{at}": value for at, value in enumerate(page.color)},
        "color_name": color_name(page.color),
        "lines": page.lines,
        "profiles": (page.rows, page.columns),
        "words": " ".join(page.words),
        "spots": b64encode(page.spots).decode(),
        "preview": b64encode(page.preview).decode(),
        "thumbnail": b64encode(page.thumbnail).decode(),
        "checksums": records.checksums(page),
    }


def record(encoded: str) -> FileRecord:
    return records.load_record(b64decode(encoded + "=="))  # doc values may come without padding


def _color(source: Json) -> tuple[float, ...]:
    return tuple(source["color"][f"f{at}"] for at in range(15))


def _parts(source: Json) -> list[bytes]:
    return [b64decode(source.get(part, "")) for part in PARTS]


def stored_page(page_id: str, source: Json, parts: Sequence[Part]) -> StoredPage:
    file = record(source["record"])
    with records.unpacking(file, source["page"]):
        page = records.stored_page(page_id, file, source["page"], _color(source), _parts(source))
        records.verify(page, source.get("checksums"), parts)
    return page


def description(file: FileRecord, number: int, source: Json) -> Description:
    with records.unpacking(file, number):
        rows, columns = source["profiles"]
        page = Description(tuple(source.get("lines", ())), rows, columns, _color(source), *_parts(source))
        records.verify(page, source.get("checksums"))
    return page
