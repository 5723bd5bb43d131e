"""The machine's mounts, and whether a folder lies on a network share."""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

MOUNTS = Path("/proc/self/mountinfo")

_NETWORK_KINDS = {
    *(
        "nfs",
        "nfs4",
        "cifs",
        "smb3",
        "smbfs",
        "afpfs",
        "webdav",
        "afs",
        "ceph",
        "lustre",
        "gpfs",
        "beegfs",
        "glusterfs",
    ),
    *("fuse.sshfs", "fuse.glusterfs", "fuse.ceph-fuse", "fuse.rclone", "fuse.s3fs", "fuse.gcsfuse", "fuse.gvfsd-fuse"),
}
"""A folder that a virtual machine has from its host, by 9p or virtiofs, is not among them: the disk is local."""


class Mount(NamedTuple):
    root: str
    """The folder of its file system that it shows."""
    kind: str
    source: str


def mounts() -> dict[str, Mount]:
    """By mount point, on Linux: see proc_pid_mountinfo(5). Only this shows a bind mount within one device."""
    table = {}
    for line in MOUNTS.read_bytes().splitlines() if MOUNTS.exists() else ():
        words = [
            os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), word))
            for word in line.split(b" ")
        ]
        table[words[4]] = Mount(words[3], *words[words.index("-", 6) + 1 :][:2])
    return table


def is_on_share(folder: Path) -> bool:
    """Whether a folder, which need not exist yet, is on a network file system once links are followed."""
    real = folder.resolve()
    if sys.platform == "win32":  # A mapped drive resolves to its UNC name.
        return real.drive.startswith("\\\\") and not real.drive.endswith(":")
    if sys.platform == "darwin":
        import psutil

        kinds = {partition.mountpoint: partition.fstype for partition in psutil.disk_partitions(all=True)}
    else:
        kinds = {point: mount.kind for point, mount in mounts().items()}
    return next((kinds[above] for above in map(str, (real, *real.parents)) if above in kinds), "") in _NETWORK_KINDS
