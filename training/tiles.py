"""Make labelled tiles for the change detector, by registering captures on pages whose print was edited.

python -m training.tiles simulated PDF_FOLDER OUT.npz --count 4000
python -m training.tiles real INVOICES OUT.npz --count 4 --documents 5

Real photographs need no labelling: the stored side is edited, so all else is the same, with real folds and light.
"""

import argparse
import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pypdfium2

from esdocimg.arrays import Array, Grey
from esdocimg.comparison.cells import CELL, cell_max
from esdocimg.comparison.channels import exposed
from esdocimg.comparison.detector import ADDED, CHANGED, COVERED, SAME
from esdocimg.features.keypoints import page_keypoints, unpack
from esdocimg.features.preview import decode_preview, encode_preview
from esdocimg.features.record import QUERY_PIXELS
from esdocimg.features.sizes import resized
from esdocimg.reading import read_page
from esdocimg.registration.correspondences import Anchors
from esdocimg.registration.pair import QUICK, THOROUGH, Pair, align, register
from esdocimg.search.cascade import first_view
from simulation import marks, views
from simulation.captures import Rng
from training import edits
from training.corpus import random_sheets, rendered, stored_scale

IGNORED = 255
TILE = np.array((144, 112))
"""Width and height. Training crops them a little."""
PART = np.array((576, 448))
Tiles = Iterator[tuple[Array, Array]]


def cut(pair: Pair, strengths: dict[int, Grey], rng: Rng, most: int) -> Tiles:
    """Tiles where there is print or something to find, with a class for each cell. Later classes overrule earlier."""
    labels = np.full(cell_max(pair.page).shape, SAME, np.uint8)
    cells = {kind: cell_max(resized(strength, *pair.page.shape[::-1])) for kind, strength in strengths.items()}
    for strength in cells.values():
        labels[cv2.dilate(strength, np.ones((3, 3), np.uint8)) > 20] = IGNORED
    for kind, strength in cells.items():
        labels[strength > 64] = kind
    labels[cell_max(1 - pair.visible) > 0] = IGNORED
    planes = np.stack([pair.page, exposed(pair.picture, pair.visible), pair.visible])
    edges = cell_max(cv2.morphologyEx(pair.page, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))) > 20
    interest = (edges | (labels != SAME)) & (labels != IGNORED)
    (width, height), found = TILE // CELL, []
    for y in range(0, len(pair.page) // CELL - height + 1, height - 2):
        for x in range(0, pair.page.shape[1] // CELL - width + 1, width - 2):
            window = np.s_[y : y + height, x : x + width]
            if rng.random() < 6 * interest[window].mean() + 0.06 * (labels[window] == SAME).mean():
                found.append(
                    (planes[:, y * CELL : (y + height) * CELL, x * CELL : (x + width) * CELL].copy(), labels[window])
                )
    return (found[index] for index in rng.permutation(len(found))[:most])


def simulated(sheet: pypdfium2.PdfPage, glyphs: Array, rng: Rng) -> Tiles:
    scale = stored_scale(sheet) * (rng.uniform(1.1, 1.6) if rng.random() < 0.3 else 1)
    screenshot = rng.random() < 0.14
    unit = rng.uniform(0.7, 1.5) if screenshot else 2.0
    room = np.array(sheet.get_size()) * scale - PART
    if room.min() < 2:
        return
    aim = glyphs[rng.integers(len(glyphs)), 1:3] * scale - PART * rng.uniform(0.2, 0.8, 2)
    (left, top), (right, bottom) = (corner := aim.clip(0, room).astype(int) / scale), room / scale - corner
    page, paper = (rendered(sheet, scale * k, (left - 1e-4, bottom, right, top - 1e-4)) for k in (1, unit))
    ours, theirs = (edits.in_pixels(glyphs, corner, scale * k, each) for k, each in ((1, page), (unit, paper)))

    count = 0 if rng.random() < 0.15 else int(min(len(theirs) * rng.uniform(0.02, 0.09), 36)) + 2
    stored, shown = edits.erased(page, ours, count // 6, rng), edits.edited(paper, theirs, count, rng)
    if rng.random() < 0.08:
        rows = np.s_[int(rng.integers(len(shown))) :]
        shown[rows] = np.roll(shown, rng.integers(30, 300, 2), (0, 1))[rows]
    if rng.random() < 0.08:
        stored = edits.drawn_on(stored, 1, rng)
    if rng.random() < 0.1:
        shown = edits.drawn_on(shown, unit, rng)
    if rng.random() < 0.08:
        stored = _inked(stored, marks.pen(stored.shape, 5, 1, rng, ours[:, 1:3]))
    changed = np.maximum(edits.change(page, stored, 1), resized(edits.change(paper, shown, unit), *page.shape[::-1]))
    if rng.random() < 0.1:
        ink = marks.pen(shown.shape, 6, unit, rng, theirs[:, 1:3])
        stored, shown = _inked(stored, resized(ink, *page.shape[::-1])), _inked(shown, ink)

    clean, hidden = shown, np.zeros_like(page)
    if rng.random() < 0.3:
        shown = _inked(shown, marks.pen(shown.shape, rng.integers(2, 10), unit, rng, theirs[:, 1:3]))
    for mark, chance in ((marks.stamp, 0.13), (marks.feeder_marks, 0.07)):
        if rng.random() < chance:
            shown = _inked(shown, mark(shown.shape, unit, rng))
    added = cv2.multiply(cv2.subtract(clean, shown), 1.5)
    if not screenshot:
        shown = marks.soiled(shown, unit, rng)
    if rng.random() < 0.16:
        shown, hidden = marks.covered(shown, unit, rng)
    if rng.random() < 0.22:
        stored = _scanned(marks.soiled(stored, 1, rng), rng)

    hardship = 0 if screenshot or rng.random() < 0.3 else rng.uniform(0.1, 1)
    if screenshot:
        picture, seen = shown, np.dstack(np.indices(shown.shape, np.float32)[::-1])
    else:
        zoom = np.exp(rng.uniform(np.log(0.6), np.log(1.7)) if rng.random() < 0.8 else rng.uniform(-1.5, -0.5))
        frame = tuple((PART * zoom * rng.uniform(0.9, 1.15)).astype(int).tolist())
        picture, seen = views.capture(shown, frame, zoom / unit, hardship, rng)
    anchors = _anchors(picture, seen, shown, rng)
    schedule = THOROUGH if rng.random() < 0.4 * hardship else QUICK
    stored = stored if rng.random() < 0.25 else decode_preview(encode_preview(stored))
    if anchors and (pair := align(stored, picture, anchors, schedule)):
        yield from cut(pair, {ADDED: added, CHANGED: changed, COVERED: 255 * hidden}, rng, 10)


def _inked(page: Grey, ink: Array) -> Grey:
    return (page * (1 - ink.clip(0, 1))).astype(np.uint8)


def _scanned(page: Grey, rng: Rng) -> Grey:
    zoom = rng.uniform(0.8, 1.7)
    light = resized(views.printed(page, rng), page.shape[1] * zoom, len(page) * zoom)
    return resized(views.developed(light, rng.choice([0, rng.uniform(0, 0.7)]), rng), *page.shape[::-1])


def _anchors(picture: Grey, seen: Array, paper: Grey, rng: Rng) -> Anchors | None:
    """As few and as inexact as keypoints give them."""
    points = (rng.random((2000, 2)) * picture.shape[::-1]).astype(int)
    places = seen[points[:, 1], points[:, 0]]
    edges = cv2.morphologyEx(paper, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8))
    inked = np.flatnonzero(cv2.remap(edges, places[None], None, cv2.INTER_NEAREST)[0] > 40)[: rng.integers(25, 100)]
    on_page = (places[inked] + 0.5) / paper.shape[::-1] + rng.normal(0, 0.8, (len(inked), 2)) / PART
    return Anchors(on_page, (points[inked] + 0.5) / picture.shape[::-1]) if len(inked) >= 15 else None


def all_simulated(folder: Path, rng: Rng) -> Iterator[Tiles]:
    for sheet in random_sheets(folder, rng):
        if len(glyphs := edits.glyphs_of(sheet)) > 20:
            yield from (simulated(sheet, glyphs, rng) for _ in range(3))


def real(folder: Path, documents: int, versions: int, rng: Rng) -> Tiles:
    truth = [json.loads(line) for line in (folder / "truth.jsonl").read_text().splitlines()]
    for name in sorted({row["answers"][0][0] for row in truth})[:documents]:
        sheet = pypdfium2.PdfDocument(folder / "library" / name)[0]
        glyphs, scale = edits.glyphs_of(sheet), stored_scale(sheet)
        pages = {unit: rendered(sheet, scale * unit) for unit in (1, 2)}
        keypoints, size = unpack(page_keypoints(pages[1])), pages[1].shape[::-1]
        for row in (row for row in truth if row["answers"][0][0] == name):
            picture = cv2.cvtColor(read_page(folder / "queries" / row["query"], 1, QUERY_PIXELS), cv2.COLOR_RGB2GRAY)
            view = first_view(picture)
            fits = filter(None, (view.matcher(turn).fit(keypoints) for turn in range(2)))
            fit = max(fits, key=lambda each: each.weight, default=None)
            for version in range(versions if fit else 0):
                page = pages[unit := 1 + version % 2]
                other = edits.edited(page, edits.in_pixels(glyphs, np.zeros(2), scale * unit, page), 70, rng)
                if pair := register(decode_preview(encode_preview(resized(other, *size))), picture, fit):
                    yield from cut(pair, {CHANGED: edits.change(page, other, unit)}, rng, 45)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["simulated", "real"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--count", type=int, required=True, help="parts of pages, or edited pages for a photograph")
    parser.add_argument("--documents", type=int, default=5, help="the real documents after these are held back")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    rng = np.random.default_rng(options.seed)
    if options.kind == "real":
        found = real(options.folder, options.documents, options.count, rng)
    else:
        found = (tile for part in islice(all_simulated(options.folder, rng), options.count) for tile in part)
    tiles, labels = zip(*found, strict=True)
    np.savez(options.out, tiles=np.stack(tiles), labels=np.stack(labels))


if __name__ == "__main__":
    main()
