"""The command line. It parses, calls the Library and prints; each command imports what it needs as it runs."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from collections.abc import Sequence

BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and give its exit code."""
    for name in BLAS_THREADS:  # The matrices are small, and the cores are better spent on pictures.
        os.environ.setdefault(name, "1")
    gc.set_threshold(50_000)  # Imports make many objects and no garbage.
    atexit.register(gc.freeze)  # Python's last sweep of every loaded module would add a tenth to a search.
    from esdocimg.cli.app import run

    return run(sys.argv[1:] if arguments is None else arguments)
