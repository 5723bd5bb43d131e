"""The ESDOCIMG_* variables. Secrets come only from here, since a command's arguments show in the process list."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from typing import Any

from esdocimg.stores import Connection, Location, is_server

PREFIX = "ESDOCIMG_"
SOURCE_PREFIX = "ESDOCIMG_FROM_"
"""For the server that `copy` reads, where it is another than the one it writes."""

_SETTINGS = ("api_key", "user", "password", "ca_file", "fingerprint")


def variable(name: str, prefix: str = PREFIX) -> str | None:
    """An empty variable counts as unset."""
    return os.environ.get(prefix + name.upper()) or None


def host_of(location: Location) -> str | None:
    """A server's host and port, or None for a folder."""
    if not is_server(location):
        return None
    return re.split("[/?#]", str(location).partition("://")[2])[0].rpartition("@")[2].lower()


def is_other_server(location: Location, given: Connection) -> bool:
    """Whether the environment names one server, to which its credentials belong, and this is another."""
    home = host_of(variable("store")) or variable("cloud_id")
    return home is not None and is_server(location, given) and home != (given.cloud_id or host_of(location))


def completed(given: Connection, prefix: str = PREFIX) -> Connection:
    """Fill in what `given` leaves open. One that names a user takes no API key, and the other way round."""
    taken: tuple[str, ...] = ("api_key",) if given.user else ("user", "password") if given.api_key else ()
    taken += ("ca_file", "fingerprint") if given.ca_file or given.fingerprint else ()
    missing = [name for name in _SETTINGS if getattr(given, name) is None and name not in taken]
    settings: dict[str, Any] = {name: variable(name, prefix) for name in missing}
    return replace(given, **settings)


def resolve(location: Location, given: Connection) -> tuple[Location, Connection]:
    """The store to use and how to reach it. Arguments come before the environment."""
    if not location and given.cloud_id is None:
        location, given = variable("store"), replace(given, cloud_id=variable("cloud_id"))
    if not is_server(location, given) or is_other_server(location, given):
        return location, given
    return location, completed(given)
