"""Record labelled searches for the decision, in a library that is full of near misses.

python -m training.searches CORPUS WORK --pages 300

Pages are stored whole, left out, or stored as build steps, a series, a logo alone, other tones, or with a rescan.
"""

import argparse
import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from esdocimg import Library
from esdocimg.arrays import Array, Grey
from esdocimg.comparison.cells import cell_max
from esdocimg.features.record import QUERY_PIXELS
from esdocimg.features.sizes import resized, scaled
from esdocimg.reading import read_page
from esdocimg.search.cascade import first_view
from esdocimg.search.picture import QueryPicture
from esdocimg.search.pipeline import EVERYWHERE, run_cascade
from esdocimg.search.shortlist import Shortlist
from esdocimg.search.verification import Verified
from simulation import marks, pens, views
from simulation.captures import Rng
from simulation.handwriting import Hands
from training import edits
from training.corpus import random_sheets, rendered, stored_scale
from training.examples import inked

FATES = {"alone": 0.45, "steps": 0.17, "series": 0.15, "logo": 0.1, "tones": 0.05, "rescan": 0.08}
STORED = 0.72


class Sheet(NamedTuple):
    name: str
    page: Grey
    stored: bool
    asked: bool = True


def family(name: str, page: Grey, glyphs: Array, rng: Rng) -> Iterator[Sheet]:
    fate, variants = rng.choice(list(FATES), p=list(FATES.values())), [page]
    if fate == "steps":
        variants.append(_shortened(page, glyphs, rng) if rng.random() < 0.7 else edits.drawn_on(page, 1, rng))
    elif fate == "series":
        changing = glyphs[(start := rng.integers(len(glyphs))) : start + 60]
        variants = [edits.edited(page, changing, rng.integers(3, 8), rng) for _ in range(rng.integers(2, 7))]
    elif fate == "tones":
        variants += [_greyed(page, rng) for _ in range(2)]
    elif fate == "logo":
        (left, top), (width, height) = glyphs[rng.integers(20), 1:3] - 30, rng.uniform(0.12, 0.35, 2) * page.shape[::-1]
        logo = page[max(top, 0) : int(top + height / 2 + 60), max(left, 0) : int(left + width)]
        yield from (Sheet(f"{name}-logo", scaled(logo, 2), True), Sheet(name, page, rng.random() < 0.3))
        return
    elif fate == "rescan":
        yield Sheet(f"{name}-0.rescan", views.capture(page, page.shape[::-1], 0.97, 0.05, rng)[0], True, False)
    for number, variant in enumerate(variants):
        yield Sheet(f"{name}-{number}", variant, fate == "rescan" or rng.random() < STORED, number < 3)


def _shortened(page: Grey, glyphs: Array, rng: Rng) -> Grey:
    earlier = page.copy()
    for _, left, top, right, bottom in glyphs[int(len(glyphs) * rng.uniform(0.5, 0.93)) :]:
        earlier[top:bottom, left:right] = page[top - 2, left]
    return earlier


def _greyed(page: Grey, rng: Rng) -> Grey:
    rows, paper = np.abs(np.arange(len(page)) / len(page) - rng.uniform(0.3, 0.7)) < 0.1, np.median(page)
    return np.where(rows[:, None], paper + (page - paper) * 0.4, page).astype(np.uint8)


def picture_of(page: Grey, neighbour: Grey, hands: Hands, rng: Rng) -> Grey:
    """A screenshot of a few lines, a close-up, the whole sheet, an open book, or a screen in a room beside another."""
    kind, size = rng.choice(5, p=(0.12, 0.22, 0.32, 0.22, 0.12)), np.array(page.shape[::-1])
    if kind == 0:
        left, top = (rng.uniform(0.1, (0.4, 0.8)) * size).astype(int)
        return scaled(page[top : top + rng.integers(40, 150), left : left + size[0] // 2], rng.uniform(0.8, 1.3))
    if rng.random() < 0.3:
        page = inked(page, pens.written(page, rng.integers(3, 40), hands, 1, rng))
    if rng.random() < 0.1:
        page = inked(page, marks.stamp(page.shape, [marks.lettering("RECEIVED", 40)], 1, rng))
    if rng.random() < 0.15:
        page = marks.covered(page, 1.5, rng)[0]
    if kind == 1:
        zoom = rng.uniform(1, 1.8)
        frame = size * zoom * rng.uniform((0.45, 0.2), (0.7, 0.4))
    elif kind == 2:
        zoom = rng.uniform(0.45, 1.2)
        frame = size * zoom * rng.uniform(1, 1.25)
    elif kind == 4:
        spread = [resized(255 - neighbour[::-1], *size), page][:: rng.choice([-1, 1])]
        margin = rng.integers(12) * size[0] // 80
        page = np.hstack([np.pad(each, margin, "edge") for each in spread])
        zoom = rng.uniform(0.4, 0.8)
        frame = np.array(page.shape[::-1]) * zoom * rng.uniform(1, 1.25)
    else:
        room = (60 + 25 * views.waves((size[1] * 2, int(size[0] * 2.5)), 25, rng)).clip(0, 255).astype(np.uint8)
        top, left = size[1] // 4, size[0] // 6
        room[top : top + size[1], left : left + size[0]] = page
        room[top : top + size[1], -left - size[0] : -left] = resized(neighbour, *size)
        zoom = rng.uniform(0.2, 0.4)
        page, zoom, frame = scaled(room, 2 * zoom), 0.5, np.array(room.shape[::-1]) * zoom
    hardship = rng.choice([0.02, rng.uniform(0.1, 0.9)]) * (0.6 if kind == 3 else 1)
    return views.capture(page, tuple(frame.astype(int).tolist()), zoom, hardship, rng)[0]


def shows(page: Verified, path: str, source: Sheet) -> bool:
    """Whether it is the page that was captured, its rescan, or one with the same print where the picture lies."""
    if Path(path).name.split(".")[0] == source.name:
        return True
    other = cv2.imread(path, cv2.IMREAD_GRAYSCALE) if path.endswith(".png") else None
    if other is None or other.shape != source.page.shape:
        return False
    differing = cell_max(cv2.absdiff(other, source.page)) > 60
    shown = cv2.resize(
        page.comparison.maps.shown.view(np.uint8), differing.shape[::-1], interpolation=cv2.INTER_NEAREST
    )
    return not (differing & (shown > 0)).any()


def recorded(library: Library, picture: Grey, source: Sheet) -> list[dict]:
    """For each hypothesis its pages' features, its competitors, and whether it is right."""
    query, first, store = QueryPicture(picture), first_view(picture), library.store
    if first is None:
        return []
    found = run_cascade(store, query, first, Shortlist(store, query, EVERYWHERE), None).hypotheses
    paths = {page.id: page.path for page in store.fetch([page.placement.id for each in found for page in each.pages])}
    return [
        {
            "source": source.name,
            "page": Path(paths[each.pages[0].placement.id]).name,
            "features": [list(map(float, features)) for features in each.features],
            "competitors": [number for number, other in enumerate(found) if any(other is c for c in each.competitors)],
            "accused": each.pages[0].comparison.shows("changed"),
            "right": any(shows(page, paths[page.placement.id], source) for page in each.pages),
        }
        for each in found
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path, help="gets the library, its store and searches.jsonl")
    parser.add_argument("--pages", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    photographs, hands = options.corpus / "photographs", Hands(options.corpus / "hands")
    rng, sheets, seen = np.random.default_rng(options.seed), [], set()
    for sheet in islice(random_sheets(options.corpus / "pages", rng), 3 * options.pages):
        page = rendered(sheet, stored_scale(sheet))
        glyphs = edits.in_pixels(edits.glyphs_of(sheet), np.zeros(2), stored_scale(sheet), page)
        if len(glyphs) > 25 and (content := hash(page.tobytes())) not in seen and len(seen) < options.pages:
            seen.add(content)
            sheets += family(f"page{len(seen)}", page, glyphs, rng)
    (options.work / "library").mkdir(parents=True, exist_ok=True)
    for each in sheets:
        if each.stored and not (path := options.work / "library" / f"{each.name}.png").exists():
            cv2.imwrite(str(path), each.page)
    truth = [json.loads(line) for line in (photographs / "truth.jsonl").read_text().splitlines()]
    names = sorted({row["answers"][0][0] for row in truth})
    strangers = [each.page for each in sheets if not each.stored and each.name.endswith("-0")]

    def queries() -> Iterator[tuple[Grey, Sheet]]:
        for each in sheets:
            if each.asked:
                yield picture_of(each.page, 255 - strangers[rng.integers(len(strangers))][::-1], hands, rng), each
        for row in truth[::2]:
            grey = cv2.cvtColor(read_page(photographs / "queries" / row["query"], 1, QUERY_PIXELS), cv2.COLOR_RGB2GRAY)
            yield grey, Sheet(Path(row["answers"][0][0]).stem, grey[:0], True)

    with Library(options.work / "store") as library, (options.work / "searches.jsonl").open("w", buffering=1) as out:
        library.index([options.work / "library", *(photographs / "library" / name for name in names)])
        for picture, source in queries():
            print(json.dumps(recorded(library, picture, source)), file=out)


if __name__ == "__main__":
    main()
