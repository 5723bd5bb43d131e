"""esdocimg beside Tesseract, SIFT, DINOv2, image-match and pHash, in one run on one core.

python -m benchmarks.peers YARDSTICK REAL opensearch+http://127.0.0.1:9200 --chart docs/images/peers.svg

The library is the yardstick's and the slides of REAL/lectures. esdocimg and Tesseract search all of it, and their
indexing is timed on the same sample of pages. The others search a part of it that holds a right answer to every query,
which favours them.
"""

import argparse
import json
import statistics
import sys
from collections import defaultdict
from pathlib import Path
from time import perf_counter

import cv2
from threadpoolctl import threadpool_limits

from benchmarks import shelves
from benchmarks.peers import Peer, ocr, own, pictures, sift
from benchmarks.peers.chart import chart
from benchmarks.scoring import table
from benchmarks.shelves import TIMED_SETS, Query

NAMES = (
    "esdocimg",
    "esdocimg --no-compare",
    "Tesseract + BM25",
    "SIFT + RANSAC",
    "DINOv2-small",
    "image-match",
    "pHash",
)


def measure(peer: Peer, asked: dict[str, list[Query]]) -> dict:
    """Search time is the median over TIMED_SETS."""
    peer.search(asked["snippet"][0])
    recalls, seconds = {}, defaultdict(list)
    for name, queries in asked.items():
        right = 0
        for query in queries:
            start = perf_counter()
            right += peer.search(query) in query.answers
            if name in (*TIMED_SETS, "real"):
                seconds[name].append(perf_counter() - start - peer.overhead(query))
        recalls[name] = 100 * right / len(queries)
    return {
        "r_at_1": statistics.mean(recalls.values()),
        "sets": recalls,
        "queries": sum(map(len, asked.values())),
        "pages": peer.pages,
        "index_cpu_ms": 1000 * peer.cpu_seconds,
        "search_ms": 1000 * statistics.median(each for name in TIMED_SETS for each in seconds[name]),
        **{f"{name}_ms": 1000 * statistics.median(seconds[name]) for name in ("scan", "real")},
        "bytes": peer.bytes,
    }


def report(results: dict[str, dict]) -> str:
    columns = results.values()
    rows = [[f"R@1, {name}", *(f"{r['sets'][name]:.0f}" for r in columns)] for name in next(iter(columns))["sets"]]
    for key, label in (
        ("r_at_1", "R@1, mean"),
        ("index_cpu_ms", "Indexing, CPU ms a page"),
        ("search_ms", "Search, ms"),
        ("scan_ms", "Search for a `scan`, ms"),
        ("real_ms", "Search for a `real` photograph, ms"),
        ("bytes", "Bytes a page"),
        ("pages", "Pages searched"),
        ("queries", "Queries"),
    ):
        rows.append([label, *(f"{result[key]:,.0f}" for result in columns)])
    text = table(["", *results], rows)
    for name in NAMES[:2]:
        if name in results and NAMES[2] in results:
            ratios = (
                f"{key} {results[NAMES[2]][key] / results[name][key]:.1f}×" for key in results[name] if "_ms" in key
            )
            text += f"\nTesseract against {name}: {', '.join(ratios)}\n"
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("real", type=Path)
    parser.add_argument("server_url", help="for image-match: http(s)://… or opensearch+http(s)://…")
    parser.add_argument("--store", type=Path, help="where to keep the embedded store of the library")
    parser.add_argument("--count", type=int, default=50, help="queries a set")
    parser.add_argument("--timed-pages", type=int, default=40, help="pages that time Tesseract and esdocimg")
    parser.add_argument("--pages", type=int, default=1000, help="library size for the others")
    parser.add_argument("--sets", nargs="+", help="query sets beside the timed ones and snippet (default: all)")
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--json", type=Path, help="write the figures here")
    parser.add_argument("--chart", type=Path, help="write an SVG chart here")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)

    folders = (options.yardstick, options.real / "lectures")
    sets = {name: each for folder in folders for name, each in shelves.queries(folder, options.count).items()}
    asked = {name: sets[name] for name in sets if name in (*TIMED_SETS, "snippet", "real", *(options.sets or sets))}
    library = [page for folder in folders for page in shelves.pages(folder)]
    timed = shelves.sampled(library, options.timed_pages)
    part = shelves.sampled(library, options.pages, (query for chosen in asked.values() for query in chosen))
    methods = (
        *(own.esdocimg(sorted({page.file for page in library}), options.store, timed, each) for each in (True, False)),
        ocr.tesseract(library, timed),
        sift.sift(part),
        pictures.embedding(part),
        pictures.image_match(part, options.server_url),
        pictures.phash(part),
    )
    results = {}
    for name, method in zip(NAMES, methods, strict=True):
        if name in options.only:
            with method as peer:
                results[name] = measure(peer, asked)
            print(name, json.dumps(results[name]), file=sys.stderr)
    print(report(results))
    if options.json:
        options.json.write_text(json.dumps(results, indent=2) + "\n")
    if options.chart:
        options.chart.write_text(chart(results), encoding="utf-8")


if __name__ == "__main__":
    main()
