"""Grow a server's index of real pages with synthetic ones, and search it along the way.

python -m benchmarks.synthetic YARDSTICK STORE opensearch+http://127.0.0.1:9200 --index NAME --sizes 100000 1000000

STORE is an embedded store with the yardstick's library in it, and NAME a copy of it to spare. A synthetic page takes an
eighth of the spots and lines of each of eight real pages, and scatters the spots. So every term keeps its real share
of the pages, and terms that come together still do, but no picture can be laid on it. Its preview is blank.
"""

import argparse
import statistics
import time
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from benchmarks import scoring, shelves
from esdocimg import Library
from esdocimg.features.preview import encode_preview
from esdocimg.features.record import KEYPOINT_BYTES, Description
from esdocimg.stores import open_store
from esdocimg.stores.protocol import FileRecord, Store

DONORS = 8
FILE_PAGES = 500
PLACE = np.s_[-4:]
"""The bytes of a spot that say where it is."""
WARM_UP = 5


def real_pages(store: Store) -> list[Description]:
    blank = encode_preview(np.full((64, 64), 255, np.uint8))
    pages = (page for file in list(store.files()) for page in store.descriptions(file))
    return [replace(page, preview=blank, thumbnail=b"") for page in pages if not page.blank]


def synthetic_page(real: list[Description], rng: np.random.Generator) -> Description:
    donors = [real[at] for at in rng.integers(len(real), size=DONORS)]
    shares, lines = [], []
    for donor, start in zip(donors, rng.integers(DONORS, size=DONORS), strict=True):
        whole = len(donor.spots) // KEYPOINT_BYTES * KEYPOINT_BYTES
        shares.append(np.frombuffer(donor.spots, np.uint8, whole).reshape(-1, KEYPOINT_BYTES)[start::DONORS])
        lines += donor.lines[start::DONORS]
    spots = np.vstack(shares)
    spots[:, PLACE] = spots[rng.permutation(len(spots)), PLACE]
    return replace(donor, spots=spots.tobytes() + donor.spots[whole:], lines=tuple(lines))


def grow(server: Store, real: list[Description], size: int) -> str:
    """Add pages up to that size, and give their number a second."""
    start, before = time.perf_counter(), server.totals().pages
    with server.writer() as writer:
        for first in range(before, size, FILE_PAGES):
            rng, count = np.random.default_rng(first), min(FILE_PAGES, size - first)
            file = FileRecord("synthetic", f"/synthetic/{first}.pdf", "", str(first), count)
            writer.put(file, (synthetic_page(real, rng) for _ in range(count)))
    return f"{(size - before) / (time.perf_counter() - start):.0f}" if size > before else ""


def search(library: Library, asked: list[shelves.Query]) -> list[str]:
    """R@1 and match in %, the false matches, and the median time in ms."""
    for query in asked[:WARM_UP]:
        library.search(query.picture)
    outcomes, seconds = [], []
    for query in asked:
        start = time.perf_counter()
        hits = library.search(query.picture).hits
        seconds.append(time.perf_counter() - start)
        outcomes.append(scoring.Outcome("", query.picture.name, scoring.marked([*map(asdict, hits)], query.answers)))
    row, median = scoring.figures(outcomes), 1000 * statistics.median(seconds)
    return [*(scoring.cell(row, column) for column in ("R@1", "match", "false")), f"{median:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("store", type=Path)
    parser.add_argument("server")
    parser.add_argument("--index", required=True)
    parser.add_argument("--sizes", type=int, nargs="+", default=[0, 100_000, 300_000, 1_000_000])
    parser.add_argument("--count", type=int, default=20, help="queries a set")
    options = parser.parse_args()
    asked = [query for chosen in shelves.queries(options.yardstick, options.count).values() for query in chosen]
    with closing(open_store(options.store)) as store:
        real = real_pages(store)
    head = ["Pages", "Added a second", "GB", "R@1", "match", "false", "Median search, ms"]
    print(f"{len(asked)} queries\n\n" + scoring.table(head, []), end="")
    with Library(options.server, index=options.index) as library:
        for size in options.sizes:
            rate = grow(library.store, real, size)
            found, totals = search(library, asked), library.status()
            print("|", " | ".join([f"{totals.pages:,}", rate, f"{totals.bytes / 1e9:.1f}", *found]), "|", flush=True)


if __name__ == "__main__":
    main()
