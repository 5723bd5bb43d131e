"""How often the query that `inspect` prints for Discover's search bar puts the right page first.

python -m benchmarks.discover OUT http://localhost:9200 INDEX

OUT is a folder built by `benchmarks.yardstick`, whose library is in INDEX on that server.
"""

from __future__ import annotations

import argparse
import json
from collections import Counter
from pathlib import Path

import urllib3

from esdocimg import Library
from esdocimg.features.strings import Strings
from esdocimg.features.symbols import DEFAULT_NGRAM
from esdocimg.kibana import discover_query

SETS = ("scan", "photo", "patch")


def first_page(url: str, picture: Path) -> list[str | int] | None:
    found = Library.inspect(picture)
    text = discover_query(Strings(found.lines, found.rows, found.columns), found.words, DEFAULT_NGRAM)
    body = {"size": 1, "_source": ["name", "page"], "query": {"query_string": {"query": text}}}
    hits = urllib3.request("POST", url, json=body, timeout=60).json()["hits"]["hits"]
    return [hits[0]["_source"]["name"], hits[0]["_source"]["page"]] if hits else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("server")
    parser.add_argument("index")
    options = parser.parse_args()
    asked: Counter[str] = Counter()
    right: Counter[str] = Counter()
    for truth in map(json.loads, (options.out / "truth.jsonl").read_text().splitlines()):
        if (name := truth["query"].partition("/")[0]) in SETS:
            first = first_page(f"{options.server}/{options.index}/_search", options.out / "queries" / truth["query"])
            asked[name] += 1
            right[name] += first in truth["answers"]
    for name in SETS:
        print(f"{name:6} {right[name]} of {asked[name]}")


if __name__ == "__main__":
    main()
