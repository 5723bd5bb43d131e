"""Accuracy where the library itself is scans and photographs.

python -m benchmarks.captured YARDSTICK [--scans FOLDER]

It indexes the yardstick's `scan` pictures, a quarter of them sideways or upside down, and one `bright` photograph of
each real invoice, taking the ways of bending in turn. It asks with new simulated captures of the scanned pages, with
the photographs in other light, and with scans of absent pages. --scans adds a folder of real scans, asked for with
simulated close-ups of themselves.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.shelves import table
from esdocimg import Library
from esdocimg.reading import read_page
from training.captures import capture

VIEWS = {"whole page": ((1300, 1700), 0.75), "close-up": ((1300, 800), 1.4)}
"""The frame and the zoom of a simulated capture of a page of PIXELS."""
PIXELS = 3_500_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("--scans", type=Path)
    parser.add_argument("--count", type=int, default=100, help="scanned pages to index and ask for")
    parser.add_argument("--invoices", type=int, default=10)
    options = parser.parse_args()
    queries, rng = options.yardstick.resolve() / "queries", np.random.default_rng(1)
    truth = [json.loads(line) for line in (options.yardstick / "truth.jsonl").read_text().splitlines()]
    pdfs = {path.name: path for path in (options.yardstick / "library").glob("*/*.pdf")}
    scans = [line for line in truth if line["query"].startswith("scan/")][: options.count]
    bends = sorted(queries.glob("real-*"))
    invoices = sorted({path.name.split("_")[0] for path in bends[0].iterdir()})[: options.invoices]
    stored = {queries / line["query"]: tuple(line["answers"][0]) for line in scans}
    stored |= {bends[at % len(bends)] / f"{name}_bright.jpg": name for at, name in enumerate(invoices)}
    real_scans = sorted(options.scans.resolve().glob("*.jpg")) if options.scans else []
    stored |= {path: path.name for path in real_scans}

    with TemporaryDirectory() as scratch, Library(Path(scratch) / "store") as library:
        asked = []

        def photograph(kind: str, source: Path, number: int, view: str, answer: object) -> None:
            page = cv2.cvtColor(read_page(source, number, PIXELS), cv2.COLOR_RGB2GRAY)
            path = Path(scratch) / f"{len(asked)}.png"
            cv2.imwrite(str(path), capture(page, *VIEWS[view], rng.uniform(0.2, 0.7), rng)[0])
            asked.append((f"{kind}, {view}", path, answer))

        for view in VIEWS:
            for name, number in (line["answers"][0] for line in scans):
                photograph("scans", pdfs[name], number, view, (name, number))
        for path in real_scans * 2:
            photograph("real scans", path, 1, "close-up", path.name)
        for name in invoices:
            others = sorted(set(queries.glob(f"real-*/{name}_*")) - set(queries.glob("real-*/*_bright.jpg")))
            asked += [("real photographs", path, name) for path in others]
        asked += [("absent", path, None) for path in sorted(queries.glob("absent-scan/*"))[: options.count // 2]]

        library.index(list(stored))
        sets: dict[str, Counter] = defaultdict(Counter)
        for (kind, _, answer), result in zip(asked, library.search_all([path for _, path, _ in asked]), strict=True):
            right = bool(result.hits) and stored[Path(result.hits[0].path)] == answer
            claimed = bool(result.hits) and result.hits[0].verdict == "match"
            sets[kind].update({"queries": 1, "R@1": right, "confirmed": right and claimed, "false": claimed > right})
    columns = ("R@1", "confirmed", "false")
    rows = ([kind, n["queries"], *(f"{100 * n[c] / n['queries']:.1f}" for c in columns)] for kind, n in sets.items())
    print(table(["Library and picture", "queries", *columns], rows))


if __name__ == "__main__":
    main()
