"""Where pages are kept: a folder, Elasticsearch or OpenSearch, behind one protocol."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from esdocimg.errors import UsageError
from esdocimg.features.record import FORMAT_VERSION
from esdocimg.stores.options import AliasMove, Connection, Layout
from esdocimg.stores.protocol import Fault, Store

if TYPE_CHECKING:
    from esdocimg.stores.server.client import Client
    from esdocimg.stores.server.foreign import ForeignIndex

__all__ = [
    "DEFAULT_INDEX",
    "Connection",
    "Layout",
    "Store",
    "check_structure",
    "default_folder",
    "is_server",
    "open_foreign",
    "open_store",
    "set_up",
    "tear_down",
    "upgrade",
]

DEFAULT_INDEX = "esdocimg"

_ADDRESS = re.compile(
    r"""\s*(?![A-Za-z]:[/\\]|[.~]*[/\\](?!/))(  # Not what begins as a path does.
        .*:/                                    # A scheme in the wrong place, or mangled by pathlib.
        | [^:]*:.*@                             # user:password@
        | (//)?[^/\\]*:\d+\s*($|[/,?\#])           # host:port
    )""",
    re.VERBOSE | re.DOTALL,
)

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
    if not is_server(location, connection):
        from esdocimg.stores.embedded import EmbeddedStore

        return EmbeddedStore(_folder(location), index, create=create, layout=layout or Layout())
    from esdocimg.stores.server.store import ServerStore

    with ExitStack() as on_failure:
        client = on_failure.enter_context(_client(location, connection))
        store = ServerStore(client, index, create=create, layout=layout or Layout())
        on_failure.pop_all()
    return store


def set_up(
    location: Location = None,
    *,
    index: str = DEFAULT_INDEX,
    connection: Connection | None = None,
    layout: Layout | None = None,
    alias: str | None = None,
    moving: AliasMove | None = None,
) -> list[str]:
    """Make the index if it is missing, and on a server its template; move `alias` to it. Tells what was done."""
    _check_name(index)
    if not is_server(location, connection):
        if alias is not None:
            raise UsageError("The embedded store has no aliases: they need a server.")
        with closing(open_store(location, index=index, create=True, layout=layout)) as store:
            return [f"The {store.place} is ready."]
    from esdocimg.stores.server import indices

    if alias is not None:
        _check_name(alias)
    with _client(location, connection) as client:
        return indices.set_up(client, index, layout or Layout(), alias, moving)


def upgrade(
    location: Location = None, *, index: str = DEFAULT_INDEX, connection: Connection | None = None
) -> list[str]:
    """Bring an index of an earlier format to this one, as a folder is also by being written to. Tells what was done."""
    _check_name(index)
    if not is_server(location, connection):
        with closing(open_store(location, index=index)) as store, store.writer():
            return [f"The {store.place} has format version {FORMAT_VERSION}."]
    from esdocimg.stores.server import indices

    with _client(location, connection) as client:
        return indices.upgrade(client, index)


def check_structure(
    location: Location = None, *, index: str = DEFAULT_INDEX, connection: Connection | None = None, repair: bool = False
) -> list[Fault]:
    """Find, and if asked mend, what would keep the index from being opened, listed or searched."""
    _check_name(index)
    if not is_server(location, connection):
        from esdocimg.stores.embedded.checking import check_folder

        return check_folder(_folder(location), index, repair)
    from esdocimg.stores.server.checking import check_records

    with _client(location, connection) as client:
        return check_records(client, index, repair)


@contextmanager
def open_foreign(location: Location, connection: Connection, name: str) -> Iterator[ForeignIndex]:
    """One of the user's own indices, on the store's server."""
    if not is_server(location, connection):
        raise UsageError("--from-index reads an index on the store's server. Add --store URL.")
    from esdocimg.stores.server.foreign import ForeignIndex

    with _client(location, connection) as client:
        yield ForeignIndex(client, name)


def tear_down(
    location: Location = None, *, index: str = DEFAULT_INDEX, connection: Connection | None = None
) -> list[str]:
    """Delete the index with all its pages, and on a server its template and aliases. Tells what was done."""
    _check_name(index)
    if not is_server(location, connection):
        from esdocimg.stores.embedded.folder import remove_folder

        remove_folder(_folder(location), index)
        return [f"Removed the index '{index}' in {_folder(location)}."]
    from esdocimg.stores.server import indices

    with _client(location, connection) as client:
        return indices.tear_down(client, index)


def _client(location: Location, connection: Connection | None) -> closing[Client]:
    from esdocimg.stores.server.client import Client

    return closing(Client(os.fspath(location) if location else None, connection or Connection()))


def _folder(location: Location) -> Path:
    if location and _ADDRESS.match(os.fspath(location)):  # It may hold a password, and so is not repeated.
        raise UsageError(
            "The store looks like a server's address. Begin it with https://, http:// or opensearch+https://, "
            "or with ./ if it is a folder."
        )
    return Path(location).expanduser().absolute() if location else default_folder()


def _check_name(name: str) -> None:
    """A wildcard or a comma would reach other people's indices, and a slash other folders."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,199}", name):
        raise UsageError(
            f"{name!r} cannot name an index. Use up to 200 lower-case letters, digits, '.', '_' and '-', "
            "starting with a letter or digit."
        )
