"""Fetch OpenSearch and Java from conda-forge, once."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

import platformdirs

VERSION = "3.5.0"
MODULES = {"analysis-common", "lang-painless", "reindex", "transport-netty4"}
"""The others only slow the start."""


class NoServerError(Exception):
    """No server can be had here."""


def is_root():
    return hasattr(os, "geteuid") and os.geteuid() == 0


def cache_folder():
    if "ESDOCIMG_TEST_CACHE" in os.environ:
        return Path(os.environ["ESDOCIMG_TEST_CACHE"]).absolute()
    # OpenSearch will not run as root, and no other user can enter root's home.
    return Path("/var/cache/esdocimg-tests") if is_root() else platformdirs.user_cache_path("esdocimg-tests")


def installed():
    """The conda prefix that holds the server."""
    if sys.platform == "win32":
        raise NoServerError("the test server does not run on Windows")
    import fcntl

    prefix = cache_folder() / f"opensearch-{VERSION}"
    done = prefix / "installed"
    umask = os.umask(0o022)
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with (prefix.parent / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not done.exists():
                shutil.rmtree(prefix, ignore_errors=True)
                asyncio.run(_install(prefix))
                done.touch()
    except Exception as error:  # rattler's errors share no base class
        raise NoServerError(f"OpenSearch {VERSION} could not be installed from conda-forge: {error}") from error
    finally:
        os.umask(umask)
    return prefix


async def _install(prefix):
    import rattler

    packages = await rattler.solve(
        ["conda-forge"], [f"opensearch=={VERSION}"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(packages, prefix, show_progress=False)
    home = prefix / "libexec/opensearch"
    (home / "plugins").mkdir(exist_ok=True)
    for module in (home / "modules").iterdir():
        if module.name not in MODULES:
            shutil.rmtree(module)
