"""Pages to train on."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import pypdfium2

from esdocimg.arrays import Grey

LEAST_INK = 0.01


def random_pages(folder: Path, pixels: int, rng: np.random.Generator) -> Iterator[tuple[Grey, pypdfium2.PdfPage]]:
    """Endless pages from the PDFs below a folder: each subfolder equally often, and long PDFs more than short."""
    shelves = [files for shelf in sorted(folder.iterdir()) if (files := sorted(shelf.rglob("*.pdf")))]
    while True:
        files = shelves[rng.integers(len(shelves))]
        try:
            document = pypdfium2.PdfDocument(files[rng.integers(len(files))])
        except (pypdfium2.PdfiumError, FileNotFoundError):
            continue
        with document:
            for number in rng.permutation(len(document))[: 1 + min(len(document) // 12, 4)]:
                sheet = document[int(number)]
                bitmap = sheet.render(scale=(pixels / np.prod(sheet.get_size())) ** 0.5, rev_byteorder=True)
                page = cv2.cvtColor(bitmap.to_numpy(), cv2.COLOR_RGB2GRAY)
                if (page < 200).mean() > LEAST_INK:
                    yield page, sheet
