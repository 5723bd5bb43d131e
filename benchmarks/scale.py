"""Ask libraries of several sizes for the yardstick's pictures, in turns, so that their times can be compared.

python -m benchmarks.scale YARDSTICK STORE... [--index NAME...] [--where half=1] [--clients 8] [--containing 5]

`python -m benchmarks.synthetic` fills them. Postings are the pages listed under each term that a search asked for.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import asdict
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import urllib3

from benchmarks import scoring, shelves
from benchmarks.scoring import Outcome
from benchmarks.shelves import Query
from esdocimg import Library
from esdocimg.stores import DEFAULT_INDEX, Connection, is_server
from esdocimg.stores.embedded.terms import open_searcher
from esdocimg.stores.protocol import Ask
from esdocimg.stores.server.client import Client

WARM_UP = 3
"""Pictures of each set, for a server's compiler and the file cache."""
COUNTED = 5
"""Postings are counted for one picture in so many, since that takes as long as its search."""
COLUMNS = ("R@1", "match", "false")


def postings_counter(store: str, index: str, ngram: int, stack: ExitStack) -> Callable[[Ask], int]:
    """A server's index must have one shard."""
    if not is_server(store):
        searcher = open_searcher(Path(store, index), ngram)
        return lambda ask: sum(searcher.doc_freq(ask.field, term) for term in ask.terms)
    client = stack.enter_context(closing(Client(store, Connection())))

    def count(ask: Ask) -> int:
        body = {"doc": {ask.field: " ".join(ask.terms)}, "per_field_analyzer": {ask.field: "whitespace"}}
        wanted = {"term_statistics": True, "field_statistics": False, "positions": False, "offsets": False}
        terms = client.send("POST", f"/{index}/_termvectors", body | wanted)["term_vectors"][ask.field]["terms"]
        return sum(term.get("doc_freq", 0) for term in terms.values())

    return count


def searched(library: Library, counter: Callable[[Ask], int] | None, query: Query, where: Sequence[str]) -> Outcome:
    with patch.object(library.store, "rank", wraps=library.store.rank) as rank:
        start = time.perf_counter()
        hits = library.search(query.picture, where=where).hits
        seconds = time.perf_counter() - start
    postings = counter and sum(counter(ask) for call in rank.call_args_list for ask in call.args[0])
    marks = scoring.marked([*map(asdict, hits)], query.answers)
    return Outcome(query.set, query.picture.name, marks, {"seconds": seconds, "postings": postings})


def report(title: str, outcomes: list[Outcome]) -> str:
    sets = {name: [each for each in outcomes if each.set == name] for name in scoring.by_set(outcomes)}
    sets["All stored"] = [each for each in outcomes if "R@1" in each.marks]
    sets["All absent"] = [each for each in outcomes if "R@1" not in each.marks]
    rows = []
    for name, chosen in filter(lambda item: item[1], sets.items()):
        figures = scoring.figures(chosen)
        times = np.percentile([1000 * each.answer["seconds"] for each in chosen], (50, 95))
        postings = statistics.median(each.answer["postings"] for each in chosen if each.answer["postings"] is not None)
        rows.append([name, *(scoring.cell(figures, c) for c in COLUMNS), *(f"{x:,.0f}" for x in (*times, postings))])
    return scoring.table([title, *COLUMNS, "Median, ms", "95%, ms", "Postings, median"], rows)


def containing(library: Library, asked: list[Query]) -> str:
    seconds, found = [], 0
    for query in asked:
        start = time.perf_counter()
        found += any(
            (Path(each.path).name, each.page) in query.answers for each in [*library.containing(query.picture)]
        )
        seconds.append(time.perf_counter() - start)
    return f"`containing` lists the page of {found} of {len(asked)} snippets, in {statistics.median(seconds):.1f} s"


def served(store: str, index: str, asked: list[Query], clients: int) -> str:
    command = [sys.executable, "-m", "esdocimg", "serve", "--port", "0", "--store", store, "--index", index]
    os.environ.pop("ESDOCIMG_TOKEN", None)
    with ExitStack() as stack:
        server = stack.enter_context(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        )
        stack.callback(server.terminate)
        [(url, token)] = re.findall(r"(http://\S+/)#token=(\S+)", server.stdout.readline())
        login = {"authorization": f"Bearer {token}"}
        http = stack.enter_context(urllib3.PoolManager(headers=login, maxsize=clients, retries=False))

        def visit(query: Query) -> tuple[float, bool, bool]:
            start, picture = time.perf_counter(), (query.picture.name, query.picture.read_bytes())
            reply = http.request("POST", f"{url}api/search", fields={"picture": picture})
            right = scoring.marked(reply.json().get("hits", []), query.answers)["R@1"]
            return time.perf_counter() - start, bool(right), reply.status != 200

        pool = stack.enter_context(ThreadPoolExecutor(clients))
        list(pool.map(visit, asked[:clients]))
        start = time.perf_counter()
        seconds, right, errors = zip(*pool.map(visit, asked), strict=True)
        rate, (median, slow) = len(asked) / (time.perf_counter() - start), np.percentile(seconds, (50, 95))
    return (
        f"{clients} clients on `serve`: {sum(right)} of {len(asked)} right, {sum(errors)} errors, "
        f"{rate:.1f} a second, median {median:.1f} s, 95% {slow:.1f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("stores", nargs="+")
    parser.add_argument("--index", nargs="+", default=[DEFAULT_INDEX])
    parser.add_argument("--count", type=int, default=50, help="queries a set")
    parser.add_argument("--sets", nargs="+", help="default: all")
    parser.add_argument("--where", nargs="+", default=[])
    parser.add_argument("--clients", type=int, help="also send the stored pages' pictures to `serve`")
    parser.add_argument("--containing", type=int, metavar="COUNT", help="also list the pages with so many snippets")
    parser.add_argument("--outcomes", type=Path, help="a folder to keep them in, for `python -m benchmarks.moved`")
    options = parser.parse_args()
    every = shelves.queries(options.yardstick, options.count, absent=True)
    sets, places = [every[name] for name in options.sets or every], list(product(options.stores, options.index))
    asked = [query for chosen in sets for query in chosen]
    with ExitStack() as stack:
        libraries = [stack.enter_context(Library(store, index=index)) for store, index in places]
        for library, query in product(libraries, (query for chosen in sets for query in chosen[-WARM_UP:])):
            library.search(query.picture, where=options.where)
        counted = [
            (library, postings_counter(*place, library.store.ngram, stack))
            for place, library in zip(places, libraries, strict=True)
        ]
        rounds = [
            [searched(library, None if at % COUNTED else counter, query, options.where) for library, counter in counted]
            for chosen in sets
            for at, query in enumerate(chosen)
        ]
        for place, library, outcomes in zip(places, libraries, zip(*rounds, strict=True), strict=True):
            status = library.status()
            print(report(f"{status.pages:,} pages, {status.bytes / 1e9:.1f} GB", list(outcomes)), flush=True)
            if options.outcomes:
                scoring.save(outcomes, options.outcomes / f"{status.pages}.outcomes.jsonl")
            if options.containing:
                print(containing(library, every["snippet"][: options.containing]), end="\n\n", flush=True)
            if options.clients:
                print(served(*place, [query for query in asked if query.answers], options.clients), end="\n\n")


if __name__ == "__main__":
    main()
