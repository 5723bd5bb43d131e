"""Where pages are kept: a folder, Elasticsearch or OpenSearch, behind one protocol."""

from __future__ import annotations

import os
import re
from pathlib import Path

from esdocimg.errors import UsageError
from esdocimg.stores.options import Connection, Layout
from esdocimg.stores.protocol import Store

__all__ = ["DEFAULT_INDEX", "Connection", "Layout", "Store", "default_folder", "is_server", "open_store"]

DEFAULT_INDEX = "esdocimg"

Location = str | os.PathLike[str] | None


def default_folder() -> Path:
    import platformdirs

    return platformdirs.user_data_path("esdocimg", appauthor=False)


def is_server(location: Location, connection: Connection | None = None) -> bool:
    """Whether `location` names a server. Anything with a scheme does, so that a mistyped URL never becomes a folder."""
    if connection is not None and connection.cloud_id is not None:
        return True
    return isinstance(location, str) and re.match(r"[A-Za-z][A-Za-z0-9+.-]+:/", location) is not None


def open_store(
    location: Location = None,
    *,
    index: str = DEFAULT_INDEX,
    create: bool = False,
    connection: Connection | None = None,
    layout: Layout | None = None,
) -> Store:
    """Open an index in a folder (None for the default one), at `http(s)://…` or at `opensearch+http(s)://…`.

    A missing index is a StoreError unless `create` is set; it is then made with `layout`.
    """
    _check_name(index)
    from esdocimg.stores.embedded import EmbeddedStore

    return EmbeddedStore(_folder(location), index, create=create, layout=layout or Layout())


def _folder(location: Location) -> Path:
    return Path(location).expanduser().absolute() if location else default_folder()


def _check_name(name: str) -> None:
    """A wildcard or a comma would reach other people's indices, and a slash other folders."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,199}", name):
        raise UsageError(
            f"{name!r} cannot name an index. Use up to 200 lower-case letters, digits, '.', '_' and '-', "
            "starting with a letter or digit."
        )
