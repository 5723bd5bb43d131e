"""Name the machine that feeds a store."""

from __future__ import annotations

import hashlib
import os
import secrets
import sys
from pathlib import Path

from esdocimg.errors import UsageError

CONTAINER_MARKS = (Path("/.dockerenv"), Path("/run/.containerenv"))
MACHINE_ID = Path("/etc/machine-id")


def default_source() -> str:
    """A name that outlasts a new host name, and a container being made anew."""
    if sys.platform != "linux":
        return _remembered_name()
    contained = "KUBERNETES_SERVICE_HOST" in os.environ or any(mark.exists() for mark in CONTAINER_MARKS)
    if contained or not MACHINE_ID.is_file() or not (machine := MACHINE_ID.read_bytes().strip()):
        return "container"
    # machine-id(5) asks that the id be shown only through a keyed hash.
    return "machine-" + hashlib.blake2b(machine, key=b"esdocimg", digest_size=5).hexdigest()


def chosen_source(source: str | None) -> str:
    if source is not None and not source.strip():
        raise UsageError("The source cannot be empty.")
    return source or default_source()


def _remembered_name() -> str:
    import platformdirs

    file = platformdirs.user_config_path("esdocimg-source", appauthor=False)
    try:
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"machine-{secrets.token_hex(5)}\n")
        return file.read_text().strip()
    except OSError as error:
        raise UsageError(f"Cannot keep this machine's name in {file}: {error.strerror}. Give --source.") from error
