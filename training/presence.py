"""Train the network that tells whether a page has a picture's print at a point, whatever else it has there.

A piece of some page, at any size and weight, stands for a stamp or a logo. It is printed across another page and
scanned: as it is, or with part of it replaced by print from further along the same lines.

python -m training.presence PDF_FOLDER --printings 16000
"""

import argparse
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import torch

from esdocimg.arrays import Array, Grey
from esdocimg.comparison.containing import PATCH, edge_sample
from esdocimg.features.sizes import resized
from simulation.captures import Rng, printed, sensed, smooth_field
from training.corpus import random_pages, rendered, stored_scale
from training.fitting import WEIGHTS, dense, export, fit

FINE = 2
"""Printing and scanning are simulated at so many times the preview's resolution."""
SHAPE = (64 * FINE, 112 * FINE)
PAGES, POINTS, BATCH = 150, 48, 512
SAME = 0.3
"""Print is the same at a point if the clean inks around it differ by less than this share of the picture's own."""
LEVELS = 40
"""Patches are kept as bytes, with this many levels to a unit."""


def piece(page: Grey, zoom: float, degrees: float, rng: Rng, wide: int = 1) -> Array:
    """The ink, from 0 to 1, around some point of the page's print."""
    rows, columns = np.nonzero(page[::8, ::8] < 128)
    at = rng.integers(len(rows))
    centre, size = 8.0 * np.array([columns[at], rows[at]]), (wide * SHAPE[1], SHAPE[0])
    motion = cv2.getRotationMatrix2D(centre, degrees, zoom)
    motion[:, 2] += np.divide(size, 2) - centre
    return 1 - cv2.warpAffine(page, motion, size, flags=cv2.INTER_CUBIC, borderValue=255) / np.float32(255)


def inks(page: Grey, rng: Rng) -> tuple[Array, Array]:
    """A thing as the picture shows it, and as it is printed."""
    zoom = float(np.exp(rng.uniform(np.log(0.6), np.log(4.5))))
    strip = piece(page, zoom, rng.normal(0, 1) if rng.random() < 0.7 else rng.uniform(0, 360), rng, 2)
    level = rng.uniform(0.15, 0.5)
    strip = np.clip((cv2.GaussianBlur(strip, (0, 0), 0.9 * zoom) - level) * 6 + 0.5, 0, 1) if zoom > 1 else strip
    shown = strip[:, SHAPE[1] // 2 :][:, : SHAPE[1]].copy()
    if rng.random() < 0.08:
        return 1 - shown, 1 - shown
    other = np.roll(strip, int(rng.integers(25, SHAPE[1] // 2)), axis=1)[:, SHAPE[1] // 2 :][:, : SHAPE[1]]
    replaced = smooth_field(SHAPE, 3, rng) > rng.choice([9, 0, -9], p=[0.45, 0.5, 0.05])
    return shown, np.where(replaced, other * (rng.random() < 0.9), shown)


def ground(page: Grey, rng: Rng) -> Array:
    """The brightness, from 0 to 1, of what a thing is printed on."""
    if rng.random() < 0.3:
        return np.ones(SHAPE, np.float32)
    light = 1 - piece(page, rng.uniform(0.8, 1.7), rng.uniform(-40, 40), rng) * rng.uniform(0.6, 1)
    if rng.random() < 0.25:
        band, ends = np.zeros(SHAPE, np.uint8), (rng.uniform(0, 1, (2, 2)) * SHAPE[::-1]).astype(int).tolist()
        cv2.line(band, *ends, 1, int(rng.integers(3, 90)))
        shade = rng.uniform(0.03, 0.8)
        light = np.where(band, light * shade if shade > 0.5 else 1 - light * (1 - shade), light)
    return light


def pressed(ink: Array, rng: Rng) -> Array:
    """Unevenly, and now and then thinner, bolder or grainy, as a worn stamp or a till prints."""
    if rng.random() < 0.3:
        ink = np.clip((cv2.GaussianBlur(ink, (0, 0), 1.2) - rng.uniform(0.25, 0.6)) * 3 + 0.5, 0, 1)
    if rng.random() < 0.25:
        ink = ink * np.clip(1.2 + smooth_field(SHAPE, int(rng.integers(25, 120)), rng), 0, 1)
    return ink * np.clip(rng.uniform(0.3, 1) * (1 + rng.uniform(0, 0.5) * smooth_field(SHAPE, 4, rng)), 0, 1)


def scanned(light: Array, rng: Rng) -> Grey:
    """As a preview keeps it."""
    image = cv2.cvtColor((255 * light).astype(np.uint8), cv2.COLOR_GRAY2RGB)
    if rng.random() < 0.85:
        image = sensed(printed(image, rng), rng.uniform(0.5, 1.6), 0.025, rng)
    image = image[..., 1]
    if rng.random() < 0.1:
        image = cv2.threshold(image, 0, 255, cv2.THRESH_OTSU)[1]
    small = resized(image, SHAPE[1] / FINE, SHAPE[0] / FINE)
    return cv2.imdecode(cv2.imencode(".webp", small, [cv2.IMWRITE_WEBP_QUALITY, int(rng.integers(12, 40))])[1], 0)


def examples(pages: list[Grey], rng: Rng) -> Iterator[tuple[Array, Array]]:
    """For each printing some patches, and whether the print is the same in each."""
    y, x = np.indices(SHAPE, np.float32)
    while True:
        source, under = (pages[at] for at in rng.integers(len(pages), size=2))
        shown, ink = inks(source, rng)
        if not 0.03 < shown.mean() < 0.97:
            continue
        off = [axis + rng.uniform(0, 0.8) * FINE * smooth_field(SHAPE, 3, rng) for axis in (x, y)]
        moved = cv2.remap(pressed(ink, rng).astype(np.float32), *off, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        page = scanned((1 - moved) * ground(under, rng), rng)
        shown_small, ink_small = (resized(each.astype(np.float32), *page.shape[::-1]) for each in (shown, ink))
        clean = cv2.convertScaleAbs(shown_small, alpha=-rng.uniform(120, 255), beta=255)
        picture = scanned(1 - pressed(shown, rng), rng) if rng.random() < 0.25 else clean
        if sample := edge_sample(picture, page, 4 * POINTS):
            gap, own = (cv2.blur(each**2, (PATCH - 2,) * 2) for each in (shown_small - ink_small, shown_small))
            kept = rng.permutation(4 * POINTS)[:POINTS]
            yield (
                np.rint(sample.patches[kept] * LEVELS).clip(-127, 127).astype(np.int8),
                (gap <= SAME**2 * own)[sample.at][kept],
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--printings", type=int, default=16_000)
    parser.add_argument("--steps", type=int, default=12_000)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    torch.manual_seed(1)
    rng = np.random.default_rng(1)
    pages = [
        rendered(sheet, FINE * stored_scale(sheet)) for _, sheet in islice(random_pages(options.folder, rng), PAGES)
    ]
    parts = zip(*islice(examples(pages, rng), options.printings), strict=True)
    rows, same = (torch.from_numpy(np.concatenate(part)) for part in parts)
    model = torch.nn.Sequential(*dense(rows.shape[1], 128, 48), torch.nn.ReLU(), torch.nn.Linear(48, 1))
    grid = np.arange(3 * PATCH**2).reshape(3, PATCH, PATCH)
    turned = [np.rot90(each, turn, (1, 2)).ravel() for each in (grid, grid[..., ::-1]) for turn in range(4)]
    orders = torch.from_numpy(np.array([np.r_[order, grid.size : rows.shape[1]] for order in turned]))

    def loss() -> torch.Tensor:
        chosen = torch.randint(len(rows), (BATCH,))
        batch = torch.cat([part[:, order] for part, order in zip(rows[chosen].chunk(8), orders, strict=True)])
        return torch.nn.functional.binary_cross_entropy_with_logits(model(batch / LEVELS)[:, 0], same[chosen].float())

    print(f"{len(rows)} points, {same.float().mean():.1%} the same")
    fit(model, loss, options.steps, rate=8e-3)
    export(model, WEIGHTS / "presence.npz")


if __name__ == "__main__":
    main()
