"""Name the machine that feeds a store."""

from __future__ import annotations

import hashlib
import os
import secrets
import socket
import sys
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from esdocimg.errors import UnreadableError, UsageError
from esdocimg.ingest.places import Places, is_missing
from esdocimg.ingest.stamps import same_stamp, size_in, stamp_of
from esdocimg.ingest.walking import lineage
from esdocimg.reading.formats import digest_of, explained, open_file
from esdocimg.reading.paths import stat_path
from esdocimg.stores.mounts import Mount, mounts
from esdocimg.stores.protocol import FileRecord, Store

CONTAINER_MARKS = (Path("/.dockerenv"), Path("/run/.containerenv"))
MACHINE_ID = Path("/etc/machine-id")
HOSTS = "/etc/hosts"
CONTAINER = "container"
_DEFAULTS = (CONTAINER, "machine-")

WITNESSES = 40
"""So many of a source's files are looked for here."""


class Source(NamedTuple):
    name: str
    feeder: str = ""
    """This machine's own name, if `name` is an earlier one."""


def chosen_source(store: Store | None, roots: list[str], given: str | None) -> Source:
    """The source that was given, or this machine's, or the one under which the store already has these very files.

    A server is asked only for a container, whose name may not outlast it: two machines that mount one share stay apart.
    """
    if given is not None:
        return Source(given)
    name = default_source(roots[0] if roots else os.curdir)
    if store is None or (store.shared and not name.startswith(CONTAINER)):
        return Source(name)
    earlier = earlier_source(store, roots, name, by_folder=not store.shared)
    return Source(earlier, name) if earlier else Source(name)


def earlier_source(store: Store, roots: list[str], name: str, by_folder: bool = False) -> str | None:
    """Another source whose files are the ones that lie here, unless `name` has some below the roots itself.

    With `by_folder` it is enough that they lay in these very folders, which numbers tell only within one machine.
    """
    if _witnesses(store, name, roots):
        return None
    sources, places = store.totals().sources, Places()
    others = [other for other in sources if other != name and (not store.shared or other.startswith(CONTAINER))]
    below = {other: files for other in others if (files := _witnesses(store, other, roots))}

    def ours(file: FileRecord) -> bool:
        if file.place is None:  # Format 1 took all containers for one.
            return by_folder and file.source.startswith(CONTAINER) and name.startswith(CONTAINER)
        now = places.of_file(file.path)
        same_folder = (now.device, now.inode) == (file.place.device, file.place.inode)
        return file.place.feeder == name or (by_folder and same_folder and file.source.startswith(_DEFAULTS))

    candidates = {other: below.get(other) or _witnesses(store, other, None) for other in below or others}
    ranked = sorted(candidates, key=lambda other: (-sources[other], other))
    by_files = (other for other in ranked if _lie_here(candidates[other], places))
    by_place = (other for other in ranked if any(map(ours, candidates[other])))
    # Where all below the roots are deleted, only the source's other files can tell.
    deleted = (other for other in ranked if other in below and all(is_missing(file.path) for file in below[other]))
    by_others = (other for other in deleted if _lie_here(_witnesses(store, other, None), places))
    return next(chain(by_files, by_place, by_others), None)


def _witnesses(store: Store, source: str, roots: list[str] | None) -> list[FileRecord]:
    """Its first files below the roots, or anywhere."""
    given = set(roots or ())
    common = next((folder for folder in lineage(roots[0]) if folder in lineage(roots[-1])), None) if roots else None
    common = common if common and all(common in lineage(root) for root in given) else None
    files = (file for file in store.files(source, common) if file.document is None)
    return list(
        islice((file for file in files if roots is None or not given.isdisjoint(lineage(file.path))), WITNESSES)
    )


def _lie_here(files: list[FileRecord], places: Places) -> bool:
    """Most must be here with their content. One that has not been touched since vouches for all on its volume."""
    volumes = [places.of_file(file.path).mount for file in files]
    vouched, alike = set(), set()
    for file, volume in zip(files, volumes, strict=True):
        with suppress(UnreadableError), explained():
            stamp = stamp_of(stat_path(file.path))
            if same_stamp(file.stamp, stamp):
                vouched.add(volume)
            elif volume not in vouched and size_in(stamp) == size_in(file.stamp):
                with open_file(file.path) as content:
                    if digest_of(content) == file.digest:
                        alike.add(file)
    here = sum(volume in vouched or file in alike for file, volume in zip(files, volumes, strict=True))
    return here > len(files) / 2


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
