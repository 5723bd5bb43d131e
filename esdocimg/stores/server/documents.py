"""A page as a JSON document, and back.

`record` holds the file's particulars exactly. Path, name, folder, source and tags are repeated as readable
keywords for Kibana, which cannot hold invalid UTF-8 or more than 32,766 bytes.
"""

from __future__ import annotations

import colorsys
import re
from base64 import b64decode, b64encode
from datetime import UTC, datetime
from typing import Any

from esdocimg.features.record import FORMAT_VERSION, Description
from esdocimg.stores import keys
from esdocimg.stores.protocol import FileRecord, StoredPage

Json = dict[str, Any]

PAGE_FIELDS = ["record", "page", "color"]
DESCRIPTION_FIELDS = ["lines", "profiles", "color", "spots", "preview", "thumbnail"]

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
    """Differs between any two records. It begins as the ids of the file's pages do."""
    return f"{keys.content_key(file)}-{keys.key(file.stamp, file.pages, file.tags)}"


def version_page(version: str, page: int) -> str:
    return keys.page_id(version.partition("-")[0], page)


def file_fields(file: FileRecord) -> Json:
    """What all of a file's pages share."""
    name = keys.path_parts(file.path)[-1]
    folder = file.path[: file.path.rindex(name)]
    extension = name.rpartition(".")[2].lower() if "." in name else "none"
    return {
        "format": FORMAT_VERSION,
        "path": readable(file.path),
        "name": readable(name),
        "folder": readable(folder[:-1] or folder),
        "type": readable(_SPELLINGS.get(extension, extension)),
        "source": readable(file.source),
        "tags": [readable(tag) for tag in file.tags],
        "pages": file.pages,
        "indexed": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "file": keys.file_key(file),
        "version": version(file),
        "group": keys.key(file.source, file.tags),
        "filters": keys.file_filters(file),
        "record": b64encode(keys.dump_record(file)).decode(),
    }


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
    }


def record(encoded: str, *, complete: bool = True) -> FileRecord:
    return keys.load_record(b64decode(encoded + "=="), complete=complete)  # doc values may come without padding


def _color(source: Json) -> tuple[float, ...]:
    return tuple(source["color"][f"f{at}"] for at in range(15))


def _parts(source: Json) -> list[bytes]:
    return [b64decode(source.get(part, "")) for part in ("spots", "preview", "thumbnail")]


def stored_page(page_id: str, source: Json) -> StoredPage:
    file = record(source["record"])
    return StoredPage(page_id, file.source, file.path, source["page"], file.tags, _color(source), *_parts(source))


def description(source: Json) -> Description:
    rows, columns = source["profiles"]
    return Description(tuple(source.get("lines", ())), rows, columns, _color(source), *_parts(source))
