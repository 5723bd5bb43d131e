"""Pages to train on."""

import argparse
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pypdfium2

from esdocimg.arrays import Grey
from esdocimg.features.record import PAGE_PIXELS

LEAST_INK = 0.01


Pages = Iterator[tuple[Grey, pypdfium2.PdfPage]]


def from_command_line(description: str | None) -> tuple[Pages, Path, np.random.Generator]:
    """For a script that makes examples: its pages, the file to write, and its random numbers."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--pages", type=int, default=1600)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    return islice(random_pages(options.folder, rng), options.pages), options.out, rng


def random_sheets(folder: Path, rng: np.random.Generator) -> Iterator[pypdfium2.PdfPage]:
    """Endless pages of the PDFs in a folder's subfolders: each equally often, and long PDFs more than short."""
    shelves = [files for shelf in sorted(folder.iterdir()) if (files := sorted(shelf.glob("*.pdf")))]
    while True:
        files = shelves[rng.integers(len(shelves))]
        try:
            document = pypdfium2.PdfDocument(files[rng.integers(len(files))])
        except pypdfium2.PdfiumError:
            continue
        with document:
            for number in rng.permutation(len(document))[: 1 + min(len(document) // 12, 4)]:
                yield document[int(number)]


def stored_scale(sheet: pypdfium2.PdfPage) -> float:
    """Pixels to a point, as the page is read for describing."""
    return float(PAGE_PIXELS / np.prod(sheet.get_size())) ** 0.5


def rendered(sheet: pypdfium2.PdfPage, scale: float, crop: tuple[float, ...] = (0, 0, 0, 0)) -> Grey:
    return cv2.cvtColor(sheet.render(scale=scale, crop=crop, rev_byteorder=True).to_numpy(), cv2.COLOR_RGB2GRAY)


def random_pages(folder: Path, rng: np.random.Generator) -> Pages:
    for sheet in random_sheets(folder, rng):
        page = rendered(sheet, stored_scale(sheet))
        if (page < 200).mean() > LEAST_INK:
            yield page, sheet
