"""Both papers' experiments as published, built from the product's functions and run on a server.

python -m benchmarks.papers YARDSTICK opensearch+http://127.0.0.1:9200
"""

import argparse
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from benchmarks import shelves
from benchmarks.scoring import table
from benchmarks.shelves import Page, Query
from esdocimg.features.colors import FEATURE_SETS, THRESHOLD, color_key, tanimoto
from esdocimg.features.lines import read_lines
from esdocimg.features.pictorial import binarize, evenly_lit, skew
from esdocimg.features.record import PAGE_PIXELS, QUERY_PIXELS
from esdocimg.features.ridges import find_ridges
from esdocimg.features.strings import LINE_WIDTH, page_strings
from esdocimg.features.symbols import symbolize, symbolize_runs
from esdocimg.reading import read_page
from esdocimg.stores import Connection, Layout, open_store
from esdocimg.stores.server.client import Client, encode
from esdocimg.stores.server.indices import template

PARTS = ("lines", "slides", "colors")
PAPER = Layout(ngram=4, alpha=1.0, beta=0.2, gamma=0.9)
POOLED = 100
RANKS = (1, 2, 5, 10, 30)
PAGE_WINDOW, QUERY_WINDOW = 7, 18
SCAN_SIDE = 2200
"""The long side of a scan at the paper's 200 dpi. Slides are rendered smaller in the ratio of the two windows."""
SLIDE_SIDE = SCAN_SIDE * PAGE_WINDOW / QUERY_WINDOW


def main(
    yardstick: Path, server_url: str, count: int = 100, parts: Sequence[str] = PARTS, store: Path | None = None
) -> dict[str, dict]:
    """Print the tables, and return their figures in % by row."""
    cv2.setNumThreads(1)
    asked, figures = shelves.queries(yardstick, count), {}
    with closing(Client(server_url, Connection(timeout=600))) as client:
        if "lines" in parts:
            figures |= text_lines(client, shelves.pages(yardstick, "text"), asked["patch"], store)
        if "slides" in parts:
            for kind in ("color", "binary"):
                figures |= pictorial(client, shelves.pages(yardstick, "slides"), asked[f"slide-{kind}"], kind)
    if figures:
        print(shown("The paper as published", figures), flush=True)
    if "colors" in parts:
        colors = efficiency(shelves.pages(yardstick, "slides"), asked["slide-color"])
        print(shown("Feature set", colors))
        figures |= colors
    return figures


def shown(title: str, figures: dict[str, dict]) -> str:
    rows = ([name, *(f"{value:.0f}" for value in row.values())] for name, row in figures.items())
    return table([title, *next(iter(figures.values()))], rows)


def text_lines(client: Client, library: list[Page], asked: list[Query], store: Path | None) -> dict[str, dict]:
    """Section 3-1: a document a line, and each query line's top 100 pooled by page. It is asked both ways up."""

    def strings(grey: np.ndarray) -> list[list[str]]:
        lines = read_lines(grey, find_ridges(grey))
        ends = len(lines.profile) - np.append(lines.starts, len(lines.profile))[:0:-1]
        ways = ((lines.profile, lines.starts), (lines.profile[::-1], ends))
        return [[text for text in symbolize_runs(*way, LINE_WIDTH) if len(text) >= PAPER.ngram] for way in ways]

    pages = enumerate(page_lines(library, store))
    documents = ({"page": at, "lines": text} for at, lines in pages for text in lines if len(text) >= PAPER.ngram)
    with shelves.scratch_index(client, template("any", PAPER)["template"], documents) as index:
        pictures = (evenly_lit(grey_of(read_page(query.picture, 1, QUERY_PIXELS))) for query in asked)
        rankings = [best_way(pool(client, index, "lines", way) for way in strings(grey)) for grey in pictures]
    return {"patch": recalls(library, asked, rankings)}


def page_lines(library: list[Page], store: Path | None) -> list[tuple[str, ...]]:
    """Each page's line strings. A store of the library has them already."""
    if store is None:
        renders = (shelves.render(sheet, side_for(sheet.get_size(), PAGE_PIXELS)) for sheet in shelves.sheets(library))
        return [page_strings(grey_of(rgb)).lines for rgb in renders]
    with closing(open_store(store)) as kept:
        files = {Path(file.path).name: [page.lines for page in kept.descriptions(file)] for file in kept.files()}
    return [files[page.file.name][page.number - 1] for page in library]


def pictorial(client: Client, library: list[Page], asked: list[Query], kind: str) -> dict[str, dict]:
    """Section 3-2: the row and column profiles of whole slides, as scanned and with skew and turn undone."""

    def ink_of(grey: np.ndarray) -> np.ndarray:
        return (
            binarize(grey)
            if kind == "color"
            else cv2.threshold(grey, 0, 255, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
        )

    def pair(ink: np.ndarray, window: int, senses: tuple[int, int] = (1, 1)) -> str:
        width = window / 12**0.5  # The Gaussian with the spread of a moving average over this window.
        return " ".join(symbolize(ink.sum(axis, np.int32)[::sense], width) for axis, sense in enumerate(senses))

    documents = (
        {"page": number, "profiles": pair(ink_of(grey_of(shelves.render(sheet, SLIDE_SIDE))), PAGE_WINDOW)}
        for number, sheet in enumerate(shelves.sheets(library))
    )
    bare, straightened = [], []
    with shelves.scratch_index(client, template("any", PAPER)["template"], documents) as index:
        for query in asked:
            grey = grey_of(read_page(query.picture, 1, SCAN_SIDE**2))
            ink, (height, width) = ink_of(grey), grey.shape
            bare.append(best_way([pool(client, index, "profiles", [pair(ink, QUERY_WINDOW)])]))
            turn = cv2.getRotationMatrix2D((width / 2, height / 2), skew(find_ridges(grey)), 1)
            ink = cv2.warpAffine(ink, turn, (width, height))
            turns = [pair(ink, QUERY_WINDOW, (a, b)) for a in (1, -1) for b in (1, -1)]
            straightened.append(best_way(pool(client, index, "profiles", [text]) for text in turns))
    return {
        f"slide-{kind}, as scanned": recalls(library, asked, bare),
        f"slide-{kind}, straightened": recalls(library, asked, straightened),
    }


def efficiency(library: list[Page], asked: list[Query]) -> dict[str, dict]:
    """Equation 23, E = n / N: the share of a scan's right slides that reach the threshold."""
    keys = [color_key(shelves.render(sheet, SLIDE_SIDE)) for sheet in shelves.sheets(library)]
    scans = [color_key(read_page(query.picture, 1, QUERY_PIXELS)) for query in asked]
    right = np.array([[page.name in query.answers for page in library] for query in asked])
    figures = {}
    for features in FEATURE_SETS:
        passed = np.array([[tanimoto(scan, key, features) >= THRESHOLD for key in keys] for scan in scans])
        shares = (passed & right).sum(axis=1) / right.sum(axis=1)
        figures[features] = {"E": 100 * float(shares.mean()), "Slides let through": 100 * float(passed.mean())}
    return figures


def pool(client: Client, index: str, field: str, texts: list[str]) -> Counter:
    """Each page's sum, over the texts, of its best score among a text's top documents."""
    options = {"size": POOLED, "stored_fields": "_none_", "docvalue_fields": ["page"], "track_total_hits": False}
    lines = [line for text in texts for line in (b"{}", encode({"query": {"match": {field: text[:1000]}}, **options}))]
    scores = Counter()
    for reply in client.send("POST", f"/{index}/_msearch", lines)["responses"] if lines else []:
        scores.update({hit["fields"]["page"][0]: hit["_score"] for hit in reversed(reply["hits"]["hits"])})
    return scores


def best_way(pools: Iterable[Counter]) -> list[int]:
    """The pages, each ranked by the way up in which it scores most."""
    best = Counter()
    for scores in pools:
        best |= scores
    return [page for page, _ in best.most_common(RANKS[-1])]


def recalls(library: list[Page], asked: list[Query], rankings: list[list[int]]) -> dict[str, float]:
    right = [[library[at].name in query.answers for at in found] for query, found in zip(asked, rankings, strict=True)]
    return {f"R@{rank}": 100 * sum(any(hits[:rank]) for hits in right) / len(right) for rank in RANKS}


def grey_of(rgb: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)


def side_for(size: tuple[float, float], pixels: int) -> float:
    return (pixels * max(size) / min(size)) ** 0.5


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("server_url", help="http(s)://… or opensearch+http(s)://…")
    parser.add_argument("--count", type=int, default=100, help="queries a set")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--store", type=Path, help="an embedded store of the library, which spares rendering the text")
    main(**vars(parser.parse_args()))
