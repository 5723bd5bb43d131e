"""esdocimg against itself: cores, stores, hard cases, start-up and memory. Linux only; run it on an idle machine.

python -m benchmarks.speed YARDSTICK --store STORE --server opensearch+http://127.0.0.1:9200
"""

import argparse
import compileall
import re
import shutil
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

import esdocimg
from benchmarks import scoring, shelves
from benchmarks.shelves import TIMED_SETS, Query
from esdocimg import Library

COMMAND = (sys.executable, "-m", "esdocimg")
HARD_AND_EASY = (("absent-scan", "scan"), ("absent-patch", "patch"), ("absent-form", "scan"), ("recurring", "photo"))
FIELDS, WHERE = {"year": 2026, "shelf": "yardstick"}, ["year>=2020", "shelf=yardstick"]
COLD_RUNS = 7
COPIES = 1000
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


def searches(what: str, first: Library, second: Library, pictures: list[Path], **filters: object) -> tuple[str, str]:
    """The two take turns, after a first pass that warms up a server's compiler."""
    for library in (first, second):
        for picture in pictures if library.on_server else pictures[:1]:
            library.search(picture, **filters)
    pairs = [[seconds(partial(each.search, picture, **filters)) for each in (first, second)] for picture in pictures]
    return f"Median search, {what}", ratio(*map(statistics.median, zip(*pairs, strict=True)))


def hard_cases(library: Library, asked: dict[str, list[Query]]) -> list[tuple[str, str]]:
    """The sets take turns."""
    names = list(dict.fromkeys(name for pair in HARD_AND_EASY for name in pair))
    library.search(asked[names[0]][0].picture)
    rounds = zip(*(asked[name] for name in names), strict=False)
    times = [[seconds(partial(library.search, query.picture)) for query in queries] for queries in rounds]
    medians = {name: statistics.median(each) for name, each in zip(names, zip(*times, strict=True), strict=True)}
    return [(f"Median search, `{a}` against `{b}`", ratio(medians[a], medians[b])) for a, b in HARD_AND_EASY]


def copies(picture: Path, folder: Path) -> tuple[str, str]:
    (folder / "copies").mkdir()
    for number in range(COPIES):
        shutil.copyfile(picture, folder / "copies" / f"{number}{picture.suffix}")
    store = ("--store", folder / "copies-store", "--json")
    run(*COMMAND, "index", folder / "copies", *store)
    grouping, listing = ("duplicates",), ("index", folder / "copies")
    pairs = [[seconds(partial(run, *COMMAND, *verb, *store)) for verb in (grouping, listing)] for _ in range(COLD_RUNS)]
    title = f"`duplicates` on {COPIES:,} copies of a file, against an `index` that finds them unchanged"
    return title, ratio(*map(statistics.median, zip(*pairs, strict=True)))


def ratio(one: float, other: float) -> str:
    return f"{one / other:.2f}× ({1000 * one:.0f} ms, {1000 * other:.0f} ms)"


def start_up(store: Path, picture: Path) -> list[tuple[str, str]]:
    compileall.compile_dir(Path(esdocimg.__file__).parent, quiet=1)  # As pip does, and a checkout may not have.
    commands = ((*COMMAND, "search", picture, "--store", store), (sys.executable, "-c", "import numpy, cv2"))
    pairs = [[seconds(partial(run, *command)) for command in commands] for _ in range(COLD_RUNS)]
    cold, bare = map(statistics.median, zip(*pairs, strict=True))
    imports = run(sys.executable, "-X", "importtime", *COMMAND[1:], "--help")
    heavy = re.findall(r"\| +(numpy|cv2)$", imports, re.MULTILINE)
    return [
        ("A cold search against importing NumPy and OpenCV", ratio(cold, bare)),
        ("Of those two, `esdocimg --help` imports", " and ".join(heavy) or "neither"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("--store", type=Path, help="where to keep the embedded store of the library")
    parser.add_argument("--server", help="a server to compare with, in a scratch index")
    parser.add_argument("--files", type=Path, nargs="+", help="what to index on one and two cores (default: slides)")
    parser.add_argument("--count", type=int, default=20, help="queries a set")
    options = parser.parse_args()
    asked = shelves.queries(options.yardstick, options.count, absent=True)
    pictures = [query.picture for name in TIMED_SETS for query in asked[name]]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        store = options.store or folder / "all"
        embedded = stack.enter_context(Library(store))
        embedded.index(options.yardstick / "library", fields=FIELDS)
        rows = cores(options.files or [options.yardstick / "library/slides"], folder) + start_up(store, pictures[0])
        rows += [*hard_cases(embedded, asked), copies(pictures[0], folder)]
        if options.server:
            server = stack.enter_context(Library(options.server, index=f"esdocimg-benchmark-{uuid.uuid4().hex[:12]}"))
            server.setup()
            stack.callback(server.tear_down)
            embedded.copy(server)
            rows.append(searches("on the server against embedded", server, embedded, pictures))
            rows.append(searches("the same with two `--where` conditions", server, embedded, pictures, where=WHERE))
        status = embedded.status()
        rows.append(
            (f"The embedded store of {status.pages:,} pages", f"{status.bytes / status.pages / 1e3:.1f} KB a page")
        )
    print(scoring.table(["Measure", "Result"], rows))


if __name__ == "__main__":
    main()
