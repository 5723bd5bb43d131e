"""Measure `containing`: its time in large libraries, and its recall for small logos and loose boxes.

python -m benchmarks.containing scale REAL YARDSTICK STORE WORK --pages 100000 1000000
python -m benchmarks.containing logos REAL YARDSTICK STORE WORK
python -m benchmarks.containing boxes REAL YARDSTICK STORE WORK

STORE is an embedded store of the yardstick's library. WORK gets a copy of it with the trial's scans, and is kept, so
that a second run only measures. Times are CPU time in this process, with no workers.

scale  100 scans have one stamp and 20 have its like, askew and across print. Synthetic pages fill the library up to
       each size. They have no preview, so a real one is read instead. A search is the median of 30 pictures.
logos  Real logos, cropped tightly, are printed 8 to 30 mm large (the root of their area) on scanned letters.
boxes  The pictures are loose boxes around the stamp, cut from the scans of `scale`.
"""

import argparse
import shutil
import statistics
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import pypdfium2 as pdfium
from PIL import Image

from benchmarks import scoring, shelves, synthetic
from benchmarks.yardstick import WHOLE
from esdocimg import Library
from esdocimg.features.page import describe
from esdocimg.features.record import PAGE_PIXELS
from esdocimg.features.sizes import at_area
from esdocimg.stores import open_store
from esdocimg.stores.protocol import FileRecord, Scope
from simulation import alterations, captures
from simulation.captures import Region, Rng

INKS = {"received": ("RECEIVED", "Accounts"), "rejected": ("REJECTED", "Legal 42")}
TUNED_LOGOS = {
    "invoices/library/04345": (0.7, 0.02, 0.97, 0.125),
    "invoices/library/12916": (0.7, 0.02, 0.97, 0.1),
    "slides/msai-systemforai-14": (0.03, 0.05, 0.2, 0.16),
    "slides/oneapi-data-parallel": (0.82, 0.05, 0.98, 0.32),
    "receipts/real_2303": (0.01, 0.11, 0.43, 0.35),
}
HELD_BACK_LOGOS = {
    "invoices/library/10388": (0.75, 0.02, 0.97, 0.11),
    "invoices/library/13564": (0.7, 0.02, 0.97, 0.12),
    "slides/oneapi-2022-10-26": (0.115, 0.87, 0.22, 0.96),
    "slides/oneapi-23ww11": (0.82, 0.04, 0.98, 0.14),
    "receipts/lidl_0203": (0.37, 0.01, 0.66, 0.105),
    "receipts/rossmann_2702": (0, 0.06, 1, 0.38),
    "receipts/toom_0604": (0, 0.24, 1, 0.58),
    "editions/f1040sb_2025": (0.8, 0.063, 0.94, 0.085),
}
"""The start of a file's name, and where its first page has a logo: in fractions, and on a receipt in its widths."""
MILLIMETRES = np.geomspace(8, 30, 8)
DPI = 200


def stored(source: Path, target: Path, scans: Iterable[tuple[str, Image.Image]]) -> Library:
    """A copy of a store with these scans, which are also saved beside it."""
    if not target.exists():
        shutil.copytree(source, partial := target.with_suffix(".partial"))
        with closing(open_store(partial)) as store, store.writer() as writer:
            for name, scan in scans:
                scan.save(path := target.parent / f"{name}.jpg", quality=85)
                with Image.open(path) as saved:
                    page = describe(at_area(np.asarray(saved), PAGE_PIXELS))
                writer.put(FileRecord("trial", f"/trial/{name}", "", name, 1), [page])
        partial.rename(target)
    return Library(target)


def stamped_scans(real: Path, rng: Rng) -> Iterator[tuple[str, Image.Image]]:
    originals = [*sorted(real.glob("invoices/library/*.pdf")), *sorted(real.glob("editions/*.pdf"))[1::2]]
    for number, path in enumerate(islice(cycle(originals), 120)):
        kind = "received" if number % 6 else "rejected"
        blank = alterations.rendered(pdfium.PdfDocument(path)[0], DPI)
        page = alterations.stamped(blank, alterations.stamp(INKS[kind]), 1, rng)
        yield f"{kind}-{number}", captures.scan(lambda _, page=page: page, WHOLE, rng)


def clean_stamp() -> np.ndarray:
    return (255 - 200 * alterations.stamp(INKS["received"])).astype(np.uint8)


def scale(options: argparse.Namespace, rng: Rng) -> str:
    queries = shelves.queries(options.yardstick, 10, absent=False)
    pictures, rows = [query.picture for name in ("scan", "photo", "patch") for query in queries[name]], []
    with (
        closing(open_store(options.store)) as real,
        stored(options.store, options.work / "scale", stamped_scans(options.real, rng)) as library,
    ):
        donors = synthetic.donors(real)
        previews = cycle([page.preview for page in real.fetch(real.browse(Scope(), None, 4000)[::40], ["preview"])])
        fetch = library.store.fetch

        def with_previews(ids, parts=()):
            pages = fetch(ids, parts)
            return [replace(p, preview=next(previews)) if p.preview and p.source == "synthetic" else p for p in pages]

        for size in options.pages:
            synthetic.grow(library.store, donors, size)
            for _ in range(2):  # The first time fills the file cache.
                search = statistics.median(seconds(library.search, picture) for picture in pictures)
                with patch.object(library.store, "fetch", with_previews):
                    start = time.process_time()
                    found = library.containing(clean_stamp(), workers=1)
                    names = [each.path for each in found]
                    spent = time.process_time() - start
            right = sum(name.startswith("/trial/received") for name in names)
            counts = library.status().pages, right, len(names) - right, found.examined
            times = f"{spent:.1f}", f"{search:.3f}", f"{spent / search:.0f}"
            rows.append([*(f"{count:,}" for count in counts), "yes" if found.total else "no", *times])
    titles = ["Pages", "Found of 100", "False", "Examined", "Swept", "Seconds", "A search, s", "Searches"]
    return scoring.table(titles, rows)


def seconds(function, *arguments) -> float:
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def logo(real: Path, name: str, box: Region) -> np.ndarray:
    """Cut to its ink, on white."""
    path = min(real.glob(f"{name}*"))
    if path.suffix == ".pdf":
        page = alterations.rendered(pdfium.PdfDocument(path)[0], 400)
        units = page.shape[1::-1] * 2
    else:
        page = cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)
        units = (page.shape[1],) * 4
    left, top, right, bottom = np.multiply(box, units).astype(int)
    cut = page[top:bottom, left:right]
    cut = 255 - cut if np.median(cut[0]) < 100 else cut
    cut = cv2.convertScaleAbs(cut, alpha=255 / np.percentile(cut, 90))
    left, top, width, height = cv2.boundingRect((cv2.medianBlur(cut, 5).min(axis=2) < 170).view(np.uint8))
    return cut[top : top + height, left : left + width]


def letters(yardstick: Path, marks: dict[str, np.ndarray], rng: Rng) -> Iterator[tuple[str, Image.Image]]:
    texts = [pdfium.PdfDocument(path) for path in sorted(yardstick.glob("library/text/*.pdf"))]
    for name, mark in marks.items():
        for size in MILLIMETRES:
            text = texts[rng.integers(len(texts))]
            page = alterations.rendered(text[int(rng.integers(len(text)))], DPI)
            small = at_area(mark, (size * DPI / 25.4) ** 2, most=9)
            page[: len(small) + 130] = 255
            left = int(rng.integers(90, page.shape[1] - 90 - small.shape[1]))
            page[100 : 100 + len(small), left : left + small.shape[1]] = small
            yield f"{name}@{size:.0f}", captures.scan(lambda _, page=page: page, WHOLE, rng)


def logos(options: argparse.Namespace, rng: Rng) -> str:
    boxes = {False: TUNED_LOGOS, True: HELD_BACK_LOGOS}
    marks = {Path(name).name: logo(options.real, name, box) for each in boxes.values() for name, box in each.items()}
    rows = []
    with stored(options.store, options.work / "logos", letters(options.yardstick, marks, rng)) as library:
        for name, mark in ((Path(each).name, marks[Path(each).name]) for each in boxes[options.held_back]):
            start, picture = time.process_time(), at_area(mark, 40_000, most=1)
            found = library.containing(picture, workers=1, under=None if options.among else "/trial")
            pages = [(each.path, found.total) for each in found]
            own = [total for path, total in pages if path.startswith(f"/trial/{name}@")]
            trial = sum(path.startswith("/trial/") for path, _ in pages)
            counts = len(own), own.count(None), trial - len(own), len(pages) - trial
            rows.append([name, *map(str, counts), "yes" if found.total else "no", f"{time.process_time() - start:.0f}"])
    titles = ["Logo", f"Found of {len(MILLIMETRES)}", "By the index", "False", "In the yardstick", "Swept", "Seconds"]
    return scoring.table(titles, rows)


def boxes(options: argparse.Namespace, rng: Rng) -> str:
    rows = []
    with stored(options.store, options.work / "boxes", stamped_scans(options.real, rng)) as library:
        for hit in sorted(library.containing(clean_stamp(), workers=1), key=lambda hit: hit.path)[::5]:
            with Image.open(options.work / f"{Path(hit.path).name}.jpg") as scan:
                corners, slack = (
                    np.multiply(hit.corners, scan.size),
                    np.random.default_rng(len(rows)).uniform(20, 100, 4),
                )
                box = np.r_[corners.min(axis=0) - slack[:2], corners.max(axis=0) + slack[2:]].clip(0, scan.size * 2)
                found = library.containing(np.asarray(scan.crop(tuple(box))), workers=1)
            names = [each.path for each in found]
            right = sum(name.startswith("/trial/received") for name in names)
            rows.append([Path(hit.path).name, str(right), str(len(names) - right), "yes" if found.part else "no"])
    return scoring.table(["Cut from", "Found of 100", "False", "A part was sought"], rows)


def main() -> None:
    trials = {"scale": scale, "logos": logos, "boxes": boxes}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trial", choices=trials)
    for name in ("real", "yardstick", "store", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--pages", type=int, nargs="+", default=[100_000])
    parser.add_argument("--held-back", action="store_true", help="the logos that nothing was tuned on")
    parser.add_argument("--among", action="store_true", help="seek the logos in the yardstick's pages too")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    print(trials[options.trial](options, np.random.default_rng(options.seed)))


if __name__ == "__main__":
    main()
