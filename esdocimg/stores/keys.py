"""Short, plain keys for users' text, which may be of any length and hold any code point."""

from __future__ import annotations

import hashlib
import json
import os
import re

from esdocimg.errors import UsageError
from esdocimg.stores.protocol import FileRecord, Scope

_SEPARATOR = re.compile(r"/")
_WINDOWS_SEPARATOR = re.compile(r"[/\\]")
_WINDOWS_PATH = re.compile(r"[A-Za-z]:[/\\]|\\\\")
_ABSOLUTE = re.compile(r"/|[A-Za-z]:([/\\]|$)|\\\\")
_PART, _WINDOWS_PART = re.compile(r"[^/]+"), re.compile(r"[^/\\]+")


def key(*parts: object) -> str:
    """96 bits in hexadecimal."""
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=12).hexdigest()


def document_key(document: str) -> str:
    return key(None, document)


def file_key(file: FileRecord) -> str:
    return key(file.source, file.path) if file.document is None else document_key(file.document)


def content_key(file: FileRecord) -> str:
    return key(file.source, file.path, file.digest) if file.document is None else key(None, file.document, file.digest)


def page_id(content: str, page: int) -> str:
    """The same in every store. A changed file gets new ids, so its old pages can stay until the new ones are whole."""
    return f"{content}{page:06d}"


def content_of(page_id: str) -> str:
    return page_id[:-6]


def path_parts(path: str) -> list[str]:
    """Split by the rules of the machine that the path is from, since a cluster may be fed by several kinds."""
    parts = (_WINDOWS_SEPARATOR if _WINDOWS_PATH.match(path) else _SEPARATOR).split(path)
    return parts[:1] + [part for part in parts[1:] if part]


def is_absolute(path: str) -> bool:
    """Whether a path is absolute on any system. The name of a document that was added by id may not be."""
    return bool(_ABSOLUTE.match(path))


def subfolder(path: str, under: str | None) -> str | None:
    """The folder directly in `under` that a path lies below, or None if it lies in `under` itself."""
    if not is_absolute(path):
        return None
    part = _PART if path.startswith("/") else _WINDOWS_PART
    ends = [found.end() for found in part.finditer(path)]
    depth = len(part.findall(under)) if under else int(path.startswith("\\\\"))  # A host without its share is no path.
    return path[: ends[depth]] if depth + 1 < len(ends) else None


def _folder_keys(path: str) -> list[str]:
    keys = [""]
    for part in path_parts(path):
        keys.append(key(keys[-1], part))
    return keys[1:]


def source_key(source: str) -> str:
    return key("source", source)


def file_filters(file: FileRecord) -> list[str]:
    """What a file's pages can be filtered by: its source, its tags, its path and every folder above it."""
    return [source_key(file.source), *(key("tag", tag) for tag in dict.fromkeys(file.tags)), *_folder_keys(file.path)]


def scope_filters(scope: Scope, source: str | None = None) -> list[str]:
    """The `file_filters` that a page in the scope has."""
    filters = [key("tag", tag) for tag in dict.fromkeys(scope.tags)]
    if scope.under is not None:
        filters.append(_folder_keys(scope.under)[-1])
    if source is not None:
        filters.append(source_key(source))
    return filters


def path_order(path: str) -> bytes:
    """Sorts as the path's code points do."""
    return path.encode(errors="surrogatepass")


def stored_path(path: str | os.PathLike[str]) -> str:
    """The form in which a path is stored: absolute, with links left as they were spelled."""
    if not (isinstance(path, str | os.PathLike) and isinstance(os.fspath(path), str)):
        raise UsageError(f"A path is needed, not {type(path).__name__}. `add` takes a file's content, with an id.")
    if not os.fspath(path) or "\0" in os.fspath(path):
        raise UsageError(f"{os.fspath(path)!r} is not a path.")
    return os.path.abspath(path)  # noqa: PTH100 (resolve would follow links)
