"""Accuracy where the library itself is scans and photographs.

python -m benchmarks.captured YARDSTICK [--scans FOLDER]

It indexes the yardstick's `scan` pictures, a quarter of them sideways or upside down, and one `bright` photograph of
each real invoice, taking the ways of bending in turn. It asks with new simulated captures of the scanned pages, with
the photographs in other light, and with scans of absent pages. --scans adds a folder of real scans, asked for with
simulated close-ups of themselves.
"""

import argparse
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import scoring, yardstick
from esdocimg import Library
from esdocimg.reading import read_page

VIEWS = {"whole page": (yardstick.PHOTO, yardstick.WHOLE), "close-up": (yardstick.PATCH, (0.2, 0.35, 0.8, 0.6))}
"""The camera of a simulated capture, and the part of the page that it is aimed at."""
PIXELS = 5_000_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("--scans", type=Path)
    parser.add_argument("--count", type=int, default=100, help="scanned pages to index and ask for")
    parser.add_argument("--invoices", type=int, default=10)
    options = parser.parse_args()
    queries, rng = options.yardstick.resolve() / "queries", np.random.default_rng(1)
    truth = scoring.json_lines(options.yardstick / "truth.jsonl")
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
            (camera, region), page = VIEWS[view], read_page(source, number, PIXELS)
            path = Path(scratch) / f"{len(asked)}.jpg"
            camera(lambda _: page, region, rng).save(path, quality=85)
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
        outcomes = []
        for (kind, path, answer), result in zip(asked, library.search_all([each[1] for each in asked]), strict=True):
            right = [(file.name, 1) for file, shown in stored.items() if shown == answer]
            outcomes.append(scoring.Outcome(kind, path.name, scoring.marked([*map(asdict, result.hits)], right)))
    print(scoring.sets_table("Library and picture", scoring.by_set(outcomes), ("R@1", "match", "false")))


if __name__ == "__main__":
    main()
