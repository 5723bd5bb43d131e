"""Three real nodes with three shards and a replica: do they agree with one node, and does a killed node lose anything?

    python -m benchmarks.nodes YARDSTICK STORE

STORE is an embedded store that holds the yardstick's library, or a part of it. Exit code 1 means that a check failed.
"""

import argparse
import json
import random
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import urllib3

from esdocimg.arrays import Rgb
from esdocimg.features.record import QUERY_PIXELS, Description
from esdocimg.reading import read_page
from esdocimg.search.pipeline import search
from esdocimg.stores import DEFAULT_INDEX, Layout, Store, open_store
from esdocimg.stores.protocol import FileRecord
from tests.servers.cluster import Cluster, Node

Answer = list[tuple[str, int, str]]


def choose_files(source: Store, pages: int) -> list[FileRecord]:
    chosen = []
    for file in sorted(source.files(), key=lambda file: (file.pages, file.path)):
        chosen.append(file)
        pages -= file.pages
        if pages <= 0:
            break
    return chosen


def choose_queries(yardstick: Path, files: list[FileRecord], count: int) -> list[tuple[Rgb, list[list]]]:
    names = {Path(file.path).name for file in files}
    truth = [json.loads(line) for line in (yardstick / "truth.jsonl").read_text().splitlines()]
    truth = [entry for entry in truth if any(name in names for name, _ in entry["answers"])]
    sample = random.Random(1).sample(truth, min(count, len(truth)))
    return [(read_page(yardstick / "queries" / entry["query"], 1, QUERY_PIXELS), entry["answers"]) for entry in sample]


def copy(source: Store, target: Store, files: list[FileRecord], halfway: Callable[[], None] = lambda: None) -> None:
    left = sum(file.pages for file in files) // 2

    def pages(file: FileRecord) -> Iterator[Description]:
        nonlocal left
        for page in source.descriptions(file):
            left -= 1
            if left == 0:
                halfway()
            yield page

    with target.writer() as writer:
        for file in files:
            writer.put(file, pages(file))
            writer.commit()


def intact_pages(source: Store, target: Store, files: list[FileRecord]) -> int:
    """Those that read back the same, byte for byte; 0 if the target lists any other file or page."""
    if set(target.files()) != set(files) or target.totals().pages != sum(file.pages for file in files):
        return 0
    return sum(
        a == b for file in files for a, b in zip(source.descriptions(file), target.descriptions(file), strict=True)
    )


def answer(store: Store, picture: Rgb) -> Answer:
    return [(Path(hit.path).name, hit.page, hit.verdict) for hit in search(store, picture).hits]


def kill_soon(node: Node) -> None:
    """From another thread, so that it falls in the midst of the work."""
    threading.Timer(0.05, node.kill).start()


def leader(cluster: Cluster) -> Node:
    name = urllib3.request("GET", f"{cluster.url}/_cat/cluster_manager?format=json").json()[0]["node"]
    return cluster.nodes[int(name.removeprefix("node-"))]


def primary_holder(cluster: Cluster) -> Node:
    shards = urllib3.request("GET", f"{cluster.url}/_cat/shards/{DEFAULT_INDEX}?format=json").json()
    name = next(shard["node"] for shard in shards if shard["prirep"] == "p")
    return cluster.nodes[int(name.removeprefix("node-"))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("store", type=Path)
    parser.add_argument("--pages", type=int, default=400)
    parser.add_argument("--queries", type=int, default=60)
    options = parser.parse_args()
    source = open_store(options.store)
    files = choose_files(source, options.pages)
    queries = choose_queries(options.yardstick, files, options.queries)
    pages, passed = sum(file.pages for file in files), []

    def check(what: str, count: int, total: int) -> None:
        passed.append(count == total)
        print(f"{what}: {count} of {total}", flush=True)

    def compare(what: str, answers: list[Answer]) -> None:
        pairs = list(zip(answers, expected, strict=True))
        check(f"{what}, same first hit and verdict as one node", sum(a[:1] == b[:1] for a, b in pairs), len(pairs))
        print(f"{what}, same whole list: {sum(a == b for a, b in pairs)} of {len(pairs)}", flush=True)

    single = Layout(source.ngram, shards=1, replicas=0)
    with Cluster(quick=True) as one, closing(open_store(one.location, create=True, layout=single)) as store:
        copy(source, store, files)
        expected = [answer(store, picture) for picture, _ in queries]
    right = sum(bool(hits) and list(hits[0][:2]) in truth for hits, (_, truth) in zip(expected, queries, strict=True))
    print(f"One node, {pages} pages in {len(files)} files, right page first: {right} of {len(queries)}", flush=True)

    spread = Layout(source.ngram, shards=3, replicas=1)
    with Cluster(3, quick=True) as three, closing(open_store(three.location, create=True, layout=spread)) as store:
        three.wait("green")
        first = leader(three)
        copy(source, store, files, halfway=lambda: kill_soon(first))
        check("Elected node killed while indexing, pages intact", intact_pages(source, store, files), pages)
        first.start()
        three.wait("green")
        compare("Three nodes", [answer(store, picture) for picture, _ in queries])

        second, answers, slowest = primary_holder(three), [], 0.0
        for number, (picture, _) in enumerate(queries):
            if number == len(queries) // 3:
                kill_soon(second)
            start = time.monotonic()
            answers.append(answer(store, picture))
            slowest = max(slowest, time.monotonic() - start)
        compare("Node with a primary shard killed while searching", answers)
        print(f"Slowest of those searches: {slowest:.1f} s")
        check("Pages intact on the two nodes left", intact_pages(source, store, files), pages)
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
