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
MOUNTS = Path("/proc/self/mounts")
HOSTS = Path("/etc/hosts")


def default_source() -> str:
    """A name that outlasts a new host name, and a container being made anew."""
    if sys.platform != "linux":
        return _remembered_name()
    if "KUBERNETES_SERVICE_HOST" in os.environ:  # A pod comes back on any node.
        return "container"
    contained = any(mark.exists() for mark in CONTAINER_MARKS)
    if contained or not MACHINE_ID.is_file() or not (machine := MACHINE_ID.read_bytes().strip()):
        return _container_name()
    return _hashed("machine", machine)


def _container_name() -> str:
    """Docker mounts /etc/hosts from the host's disk. Where that disk's id comes from its UUID, it names the host."""
    mounts = [line.split() for line in MOUNTS.read_bytes().splitlines()] if MOUNTS.exists() else []
    if any(point == os.fsencode(HOSTS) and kind in (b"ext4", b"btrfs") for _, point, kind, *_ in mounts):
        return _hashed("container", str(os.statvfs(HOSTS).f_fsid).encode())
    return "container"


def _hashed(kind: str, identity: bytes) -> str:
    """machine-id(5) asks that such an id be shown only through a keyed hash."""
    return f"{kind}-{hashlib.blake2b(identity, key=b'esdocimg', digest_size=5).hexdigest()}"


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
