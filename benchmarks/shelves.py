"""The built yardstick's pages and queries, and a scratch index, for the benchmarks of other methods."""

import json
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium

from esdocimg.stores.server.client import Client, encode

TIMED_SETS = ("scan", "photo", "patch")


class Page(NamedTuple):
    file: Path
    number: int

    @property
    def name(self) -> tuple[str, int]:
        """As the yardstick's answers give it."""
        return self.file.name, self.number


class Query(NamedTuple):
    set: str
    picture: Path
    answers: list[tuple[str, int]]


def pages(yardstick: Path, shelf: str = "") -> list[Page]:
    """Of the yardstick, or of a real set that is laid out like it."""
    files = sorted((yardstick / "library" / shelf).rglob("*.pdf"))
    return [Page(file, number + 1) for file in files for number in range(len(pdfium.PdfDocument(file)))]


def queries(yardstick: Path, count: int, absent: bool = False) -> dict[str, list[Query]]:
    """Up to `count` of each set, spread evenly. The real photographs are one set, and so is a folder without sets."""
    sets = defaultdict(list)
    for truth in map(json.loads, (yardstick / "truth.jsonl").read_text().splitlines()):
        name = Path(truth["query"]).parent.name or yardstick.name
        name = "real" if name.startswith("real-") else name
        if truth["answers"] or absent:
            sets[name].append(Query(name, yardstick / "queries" / truth["query"], [*map(tuple, truth["answers"])]))
    return {name: spread(every, count) for name, every in sets.items()}


def spread(items: list, count: int) -> list:
    """Up to so many, at even steps from the first to the last."""
    return [items[at] for at in np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int)]


def sampled(library: list[Page], count: int, asked: Iterable[Query] = ()) -> list[Page]:
    """About `count` pages spread evenly over the library, among them a right answer to every query."""
    needed = {query.answers[0] for query in asked}
    others = [page for page in library if page.name not in needed]
    return sorted([page for page in library if page.name in needed] + spread(others, max(count - len(needed), 0)))


def sheets(chosen: Iterable[Page]) -> Iterator[pdfium.PdfPage]:
    file = None
    for page in chosen:
        if page.file != file:
            file, document = page.file, pdfium.PdfDocument(page.file)
        yield document[page.number - 1]


def render(sheet: pdfium.PdfPage, side: float) -> np.ndarray:
    """RGB, with a long side of this many pixels."""
    return sheet.render(scale=side / max(sheet.get_size()), rev_byteorder=True).to_numpy()[..., :3].copy()


@contextmanager
def scratch_index(client: Client, body: dict, documents: Iterable[dict]) -> Iterator[str]:
    """An index under a new name, filled and merged. It is deleted afterwards."""
    name = f"esdocimg-benchmark-{uuid.uuid4().hex[:12]}"
    settings = body.get("settings", {}) | {"number_of_shards": 1, "number_of_replicas": 0}
    client.send("PUT", f"/{name}", body | {"settings": settings})
    try:
        lines = (line for document in documents for line in (b'{"index":{}}', encode(document)))
        while batch := list(islice(lines, 1000)):
            if client.send("POST", f"/{name}/_bulk", batch)["errors"]:
                raise RuntimeError("The server refused some documents.")
        client.send("POST", f"/{name}/_forcemerge", max_num_segments="1")
        client.send("POST", f"/{name}/_refresh")
        yield name
    finally:
        client.send("DELETE", f"/{name}")
