"""Name the machine that feeds a store."""

from __future__ import annotations

import hashlib
import os
import secrets
import socket
import sys
from itertools import islice
from pathlib import Path

from esdocimg.errors import UnreadableError, UsageError
from esdocimg.ingest.places import Mount, mounts
from esdocimg.ingest.stamps import digest_of, same_stamp, size_in, stamp_of
from esdocimg.ingest.walking import lineage
from esdocimg.reading.formats import explained, open_file
from esdocimg.reading.paths import stat_path
from esdocimg.stores.protocol import FileRecord, Store

CONTAINER_MARKS = (Path("/.dockerenv"), Path("/run/.containerenv"))
MACHINE_ID = Path("/etc/machine-id")
HOSTS = "/etc/hosts"
CONTAINER = "container"

WITNESSES = 40
"""So many of a source's files are looked for here."""


def chosen_source(store: Store | None, roots: list[str], given: str | None) -> str:
    """The source that was given, or this machine's, or the one under which the store already has these very files.

    A server is asked only for a container, whose name may not outlast it: two machines that mount one share stay apart.
    """
    if given is not None:
        return given
    name = default_source(roots[0] if roots else os.curdir)
    if store is None or (store.shared and not name.startswith(CONTAINER)):
        return name
    return earlier_source(store, roots, name) or name


def earlier_source(store: Store, roots: list[str], name: str) -> str | None:
    """Another source whose files are the ones that lie here, unless `name` has some below the roots itself."""
    if _witnesses(store, name, roots):
        return None
    sources = store.totals().sources
    others = [other for other in sources if other != name and (not store.shared or other.startswith(CONTAINER))]
    below = {other: files for other in others if (files := _witnesses(store, other, roots))}
    for other in sorted(below or others, key=lambda other: (-sources[other], other)):
        # Where all below the roots are deleted, only the source's other files can tell.
        here = [file for file in below.get(other, ()) if os.path.lexists(file.path)]
        if _lie_here(below[other] if here else _witnesses(store, other, None)):
            return other
    return None


def _witnesses(store: Store, source: str, roots: list[str] | None) -> list[FileRecord]:
    """Its first files below the roots, or anywhere."""
    given = set(roots or ())
    common = next((folder for folder in lineage(roots[0]) if folder in lineage(roots[-1])), None) if roots else None
    common = common if common and all(common in lineage(root) for root in given) else None
    files = (file for file in store.files(source, common) if file.document is None)
    return list(
        islice((file for file in files if roots is None or not given.isdisjoint(lineage(file.path))), WITNESSES)
    )


def _lie_here(files: list[FileRecord]) -> bool:
    """Most must be here with their content. Half will do if one has not been touched since."""
    alike = untouched = 0
    for file in files:
        try:
            with explained():
                stamp = stamp_of(stat_path(file.path))
                if same_stamp(file.stamp, stamp):
                    alike, untouched = alike + 1, 1
                elif size_in(stamp) == size_in(file.stamp):
                    with open_file(file.path) as content:
                        alike += digest_of(content) == file.digest
        except UnreadableError:
            continue
    return 2 * alike + untouched > len(files)


def default_source(root: str) -> str:
    """A name that outlasts a new host name, and that no other feeder has."""
    if sys.platform != "linux":
        return _remembered_name()
    contained = "KUBERNETES_SERVICE_HOST" in os.environ or any(mark.exists() for mark in CONTAINER_MARKS)
    if contained or not MACHINE_ID.is_file() or not (machine := MACHINE_ID.read_bytes().strip()):
        return _container_name(root)
    return _hashed("machine", machine)


def _container_name(root: str) -> str:
    """From the host and the volume that `root` is on, or where the host cannot be told, from this one container.

    Docker mounts /etc/hosts from the host's disk. Where that disk's id comes from its UUID, it names the host.
    """
    table = mounts()
    point = next((folder for folder in lineage(os.path.realpath(root)) if folder in table), "/")
    hosts = table.get(HOSTS, Mount("", "", ""))
    if hosts.kind in ("ext4", "btrfs") and point != "/":
        host: object = os.statvfs(HOSTS).f_fsid
    else:
        host = socket.gethostname(), hosts.root
    return _hashed(CONTAINER, ascii((host, point, table.get(point))).encode())


def _hashed(kind: str, identity: bytes) -> str:
    """machine-id(5) asks that such an id be shown only through a keyed hash."""
    return f"{kind}-{hashlib.blake2b(identity, key=b'esdocimg', digest_size=5).hexdigest()}"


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
