"""The ESDOCIMG_* variables. Secrets come only from here, since a command's arguments show in the process list."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from typing import Any

from esdocimg.stores import Connection, Location, is_server

_SETTINGS = ("api_key", "user", "password", "aws_region", "ca_file", "fingerprint")
_LOGINS = (("user", "password"), ("api_key",), ("aws_region",))


def variable(name: str) -> str | None:
    """An empty variable counts as unset."""
    return os.environ.get(f"ESDOCIMG_{name.upper()}") or None


def located(location: Location, given: Connection) -> tuple[Location, Connection]:
    """The store that was named, or else the environment's."""
    if location or given.cloud_id:
        return location, given
    return variable("store"), replace(given, cloud_id=variable("cloud_id"))


def server_of(location: Location, given: Connection) -> str | None:
    """What tells one server from another: its Cloud ID, or its scheme, host and port. None for a folder."""
    if given.cloud_id or not is_server(location):
        return given.cloud_id
    scheme, _, rest = str(location).lower().removeprefix("opensearch+").partition("://")
    return f"{scheme}://{re.split('[/?#]', rest)[0].rpartition('@')[2]}"


def home_server() -> str | None:
    return server_of(*located(None, Connection()))


def may_log_in(server: str | None) -> bool:
    """Where the environment names a server, its credentials are for that one alone."""
    return server is not None and home_server() in (None, server)


def completed(given: Connection, prefix: str = "") -> Connection:
    """Fill in what `given` leaves open. One that has one way to log in takes no other."""
    own = next((login for login in _LOGINS if getattr(given, login[0])), None)
    taken = tuple(name for login in _LOGINS if own not in (None, login) for name in login)
    taken += ("ca_file", "fingerprint") if given.ca_file or given.fingerprint else ()
    missing = [name for name in _SETTINGS if getattr(given, name) is None and name not in taken]
    settings: dict[str, Any] = {name: variable(prefix + name) for name in missing}
    return replace(given, **settings)


def resolve(location: Location, given: Connection) -> tuple[Location, Connection]:
    """The store to use and how to reach it. Arguments come before the environment."""
    location, given = located(location, given)
    return location, completed(given) if may_log_in(server_of(location, given)) else given
