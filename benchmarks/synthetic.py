"""Fill a store with real pages, and then with synthetic ones up to a size. Run it again to go on after an interruption.

python -m benchmarks.synthetic REAL_STORE TARGET --index NAME --pages 1000000

A synthetic page takes an eighth of the spots and lines of each of eight real pages, and scatters the spots. So every
term keeps its real share of the pages, and terms that come together still do, but no picture can be laid on it. Its
preview is blank. Real files and every other synthetic one get the field half=1, and the rest half=2.
"""

import argparse
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np

from esdocimg.features.preview import encode_preview
from esdocimg.features.record import KEYPOINT_BYTES, Description
from esdocimg.stores import DEFAULT_INDEX, open_store
from esdocimg.stores.protocol import FileRecord, Store

DONORS = 8
FILE_PAGES = 10_000
PLACE = np.s_[-4:]
"""The bytes of a spot that say where it is."""


def donors(store: Store) -> list[Description]:
    blank = encode_preview(np.full((64, 64), 255, np.uint8))
    pages = (page for file in list(store.files()) for page in store.descriptions(file))
    return [replace(page, preview=blank, thumbnail=b"") for page in pages if not page.blank]


def synthetic_pages(real: list[Description], count: int, rng: np.random.Generator) -> Iterator[Description]:
    for chosen, starts in zip(*(rng.integers(top, size=(count, DONORS)) for top in (len(real), DONORS)), strict=True):
        shares, lines = [], []
        for donor, start in zip((real[at] for at in chosen), starts, strict=True):
            whole = len(donor.spots) // KEYPOINT_BYTES * KEYPOINT_BYTES
            shares.append(np.frombuffer(donor.spots, np.uint8, whole).reshape(-1, KEYPOINT_BYTES)[start::DONORS])
            lines += donor.lines[start::DONORS]
        spots = np.vstack(shares)
        spots[:, PLACE] = spots[rng.permutation(len(spots)), PLACE]
        yield replace(donor, spots=spots.tobytes() + donor.spots[whole:], lines=tuple(lines))


def copy_real(real: Store, target: Store) -> None:
    held = {file.path for file in target.files() if file.complete}
    with target.writer() as writer:
        for file in [file for file in real.files() if file.path not in held]:
            writer.put(replace(file, fields={"half": 1}), real.descriptions(file))


def grow(target: Store, real: list[Description], size: int) -> None:
    first = sum(file.pages for file in target.files() if file.complete)
    with target.writer() as writer:
        for start in range(first, size, FILE_PAGES):
            began, count = time.perf_counter(), min(FILE_PAGES, size - start)
            fields = {"half": 1 + start // FILE_PAGES % 2}
            file = FileRecord("synthetic", f"/synthetic/{start}.pdf", "", str(start), count, fields=fields)
            writer.put(file, synthetic_pages(real, count, np.random.default_rng(start)))
            writer.commit()
            print(f"{start + count:,} pages, {count / (time.perf_counter() - began):.0f} a second", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("real")
    parser.add_argument("target")
    parser.add_argument("--index", default=DEFAULT_INDEX)
    parser.add_argument("--pages", type=int, default=0)
    options = parser.parse_args()
    with (
        closing(open_store(options.real)) as real,
        closing(open_store(options.target, index=options.index, create=True)) as target,
    ):
        copy_real(real, target)
        if options.pages:
            grow(target, donors(real), options.pages)


if __name__ == "__main__":
    main()
