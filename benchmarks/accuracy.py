"""The accuracy table: index the yardstick, search it through the command line, and score the results.

python -m benchmarks.accuracy YARDSTICK --server opensearch+http://127.0.0.1:9200 --signals 30 --papers

`python -m benchmarks.yardstick build` makes YARDSTICK. Stores, results and outcomes are kept in --work, and a second
run reuses them.
"""

import argparse
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import get_args

from benchmarks import papers, scoring
from benchmarks.scoring import Marks
from benchmarks.yardstick import outcomes
from esdocimg.search.records import Signal

COLUMNS = ("R@1", "R@10", "match", "false", "misplaced")


def esdocimg(*arguments: object, out: Path | None = None) -> None:
    """Run a command. Its output grows in a file beside `out`, which takes that name when it is whole."""
    partial = out.with_suffix(".partial") if out else Path(os.devnull)
    with partial.open("wb") as output:
        done = subprocess.run([sys.executable, "-m", "esdocimg", *map(str, arguments)], stdout=output)
    if done.returncode > 1:
        sys.exit(f"esdocimg {arguments[0]} ended with code {done.returncode}")
    if out:
        partial.replace(out)


def pictures(yardstick: Path, count: int | None) -> list[Path]:
    """Up to `count` of each simulated set, and as many of the real photographs together."""
    sets = defaultdict(list)
    for path in sorted((yardstick / "queries").glob("*/*")):
        sets[group(path.parent.name)].append(path)
    real = sets.pop("real", [])
    return [path for paths in sets.values() for path in paths[:count]] + real[:: -(-len(real) // count) if count else 1]


def group(name: str) -> str:
    return "real" if name.startswith("real-") else name


def measure(yardstick: Path, results: Path, asked: list[Path], *options: object) -> dict[str, Marks]:
    """The figures of each set, over the queries that were asked."""
    if not results.exists():
        esdocimg("search", *asked, "--top", 10, "--json", *options, out=results)
    answered = [outcome for outcome in outcomes(yardstick, results) if not outcome.marks["unanswered"]]
    scoring.save(answered, results.with_suffix(".outcomes.jsonl"))
    return scoring.by_set(answered, group)


def shown(title: str, sets: dict[str, Marks]) -> str:
    false, misplaced, queries = (sum(row[key] for row in sets.values()) for key in ("false", "misplaced", "queries"))
    return scoring.sets_table(title, sets, COLUMNS) + f"{false} false and {misplaced} misplaced of {queries}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("--work", type=Path, help="default: YARDSTICK/work")
    parser.add_argument("--count", type=int, help="queries a set (default: all)")
    parser.add_argument("--server", help="also copy the library to this server, and measure there")
    parser.add_argument("--server-count", type=int, help="queries a set on the server (default: as --count)")
    parser.add_argument("--index", default="esdocimg-yardstick")
    parser.add_argument("--signals", type=int, metavar="COUNT", help="also each signal alone, on so many queries a set")
    parser.add_argument("--papers", action="store_true", help="also the papers as published; needs --server")
    options = parser.parse_args()
    yardstick, work = options.yardstick, options.work or options.yardstick / "work"
    work.mkdir(parents=True, exist_ok=True)
    store = work / "store"

    def run(name: str, asked: list[Path], *arguments: object) -> dict[str, Marks]:
        return measure(yardstick, work / f"{name}.jsonl", asked, *arguments)

    esdocimg("index", yardstick / "library", "--store", store)
    print(shown("Embedded", run("embedded", pictures(yardstick, options.count), "--store", store)), flush=True)
    if options.server:
        esdocimg("copy", store, options.server, "--to-index", options.index)
        asked = pictures(yardstick, options.server_count or options.count)
        print(shown("Server", run("server", asked, "--store", options.server, "--index", options.index)))
        print(f"Another first hit or verdict than embedded: {disagreements(work)} of {len(asked)}\n", flush=True)
    if options.signals:
        asked = [path for path in pictures(yardstick, options.signals) if not path.parent.name.startswith("absent")]
        alone = {signal: run(signal, asked, "--store", store, "--by", signal) for signal in get_args(Signal)}
        rows = ([name, *(scoring.cell(sets[name], "R@1") for sets in alone.values())] for name in alone["spots"])
        print(scoring.table(["R@1 alone", *alone], rows), flush=True)
    if options.papers:
        papers.main(yardstick, options.server)


def disagreements(work: Path) -> int:
    embedded, server = (
        {
            line["query"]: [(hit["path"], hit["page"], hit["verdict"]) for hit in line["hits"][:1]]
            for line in scoring.json_lines(work / f"{name}.jsonl")
        }
        for name in ("embedded", "server")
    )
    unconfirmed = {query for query, hits in embedded.items() if not hits or hits[0][2] != "match"}
    return sum(
        hits != embedded[query]
        for query, hits in server.items()
        if query not in unconfirmed or (hits and hits[0][2] == "match")
    )


if __name__ == "__main__":
    main()
