"""esdocimg against itself: cores, stores, start-up, bytes and memory. Linux only; run it on an idle machine.

python -m benchmarks.speed YARDSTICK --store STORE --server opensearch+http://127.0.0.1:9200
"""

import argparse
import re
import statistics
import subprocess
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import scoring, shelves
from esdocimg import Library

COMMAND = (sys.executable, "-m", "esdocimg")
TIMED_SETS = ("scan", "photo", "patch")
COLD_RUNS = 7
WATCH_SECONDS = 0.25


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def run(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stderr


def descendants(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in lists for child in path.read_text().split()]
    return children + [below for child in children for below in descendants(child)]


def index(paths: list[Path], store: Path, workers: int) -> tuple[float, int]:
    """The seconds that `esdocimg index` takes, and the most bytes that one of its workers held."""
    start, peak = time.perf_counter(), 0
    command = [*COMMAND, "index", *paths, "--store", store, "--workers", str(workers), "--json"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(FileNotFoundError, ProcessLookupError):
                for pid in descendants(process.pid):
                    held = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
                    peak = max([peak, *(1024 * int(kilobytes) for kilobytes in held)])
            with suppress(subprocess.TimeoutExpired):
                process.wait(WATCH_SECONDS)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak


def cores(paths: list[Path], folder: Path) -> list[tuple[str, str]]:
    (one, peak), (two, _) = (index(paths, folder / f"cores-{workers}", workers) for workers in (1, 2))
    with Library(folder / "cores-1") as library:
        pages = library.status().pages
    return [
        (f"Indexing {pages:,} pages, two workers against one", f"{one / two:.2f}× ({two:.1f} s, {one:.1f} s)"),
        ("Peak memory of a worker on those pages", f"{peak / 1e6:.0f} MB"),
    ]


def searches(what: str, first: Library, second: Library, pictures: list[Path]) -> tuple[str, str]:
    """The two take turns, after a first pass that warms up a server's compiler."""
    for library in (first, second):
        for picture in pictures if library.on_server else pictures[:1]:
            library.search(picture)
    pairs = [[seconds(partial(library.search, picture)) for library in (first, second)] for picture in pictures]
    ours, theirs = (1000 * statistics.median(times) for times in zip(*pairs, strict=True))
    return f"Median search, {what}", f"{ours / theirs:.2f}× ({ours:.0f} ms, {theirs:.0f} ms)"


def start_up(store: Path, picture: Path) -> list[tuple[str, str]]:
    commands = ((*COMMAND, "search", picture, "--store", store), (sys.executable, "-c", "import numpy, cv2"))
    pairs = [[seconds(partial(run, *command)) for command in commands] for _ in range(COLD_RUNS)]
    cold, bare = (1000 * statistics.median(times) for times in zip(*pairs, strict=True))
    imports = run(sys.executable, "-X", "importtime", *COMMAND[1:], "--help")
    heavy = re.findall(r"\| +(numpy|cv2)$", imports, re.MULTILINE)
    return [
        ("A cold search against importing NumPy and OpenCV", f"{cold / bare:.2f}× ({cold:.0f} ms, {bare:.0f} ms)"),
        ("Of those two, `esdocimg --help` imports", " and ".join(heavy) or "neither"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("--store", type=Path, help="an embedded store of the library; without it, one is made")
    parser.add_argument("--server", help="a server to compare with")
    parser.add_argument("--index", help="its index of the library; without it, the store is copied to a scratch one")
    parser.add_argument("--larger-store", type=Path, help="a store of the library and more, to compare with --store")
    parser.add_argument("--larger-index", help="the same on the server")
    parser.add_argument("--files", type=Path, nargs="+", help="what to index on one and two cores (default: slides)")
    parser.add_argument("--count", type=int, default=20, help="queries a set")
    options = parser.parse_args()
    asked = shelves.queries(options.yardstick, options.count)
    pictures = [query.picture for name in TIMED_SETS for query in asked[name]]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        store = options.store or folder / "all"
        embedded = stack.enter_context(Library(store))
        if options.store is None:
            embedded.index(options.yardstick / "library")
        rows = cores(options.files or [options.yardstick / "library/slides"], folder) + start_up(store, pictures[0])
        if options.server:
            name = options.index or f"esdocimg-benchmark-{uuid.uuid4().hex[:12]}"
            server = stack.enter_context(Library(options.server, index=name))
            if options.index is None:
                server.setup()
                stack.callback(server.tear_down)
                embedded.copy(server)
            rows.append(searches("on the server against embedded", server, embedded, pictures))
            if options.larger_index:
                larger = stack.enter_context(Library(options.server, index=options.larger_index))
                rows.append(searches(f"{larger.status().pages:,} pages on the server", larger, server, pictures))
        if options.larger_store:
            larger = stack.enter_context(Library(options.larger_store))
            rows.append(searches(f"{larger.status().pages:,} pages embedded", larger, embedded, pictures))
        status = embedded.status()
        rows.append(
            (f"The embedded store of {status.pages:,} pages", f"{status.bytes / status.pages / 1e3:.1f} KB a page")
        )
    print(scoring.table(["Measure", "Result"], rows))


if __name__ == "__main__":
    main()
