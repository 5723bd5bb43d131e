"""The pictures of a returned form, for a person or a handwriting reader, and the folders that they go in."""

from __future__ import annotations

import io
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

import numpy as np
from PIL import Image

from esdocimg.arrays import Rgb
from esdocimg.comparison.result import Comparison
from esdocimg.comparison.textlines import cut_out
from esdocimg.forms.ink import Dropout
from esdocimg.forms.records import Extraction, FormEntry
from esdocimg.outputs import file_stem, folder_anew, save_anew

SPILL = 0.006
"""A crop takes in this share of the page around its entry, since people write over the lines."""


def drawn(found: Comparison, dropout: Dropout, entries: Sequence[FormEntry]) -> dict[str, bytes]:
    """The straightened page, its ink alone, and each filled entry's ink, numbered as in `entries`."""
    pictures = {"page.png": found.colours[1] if found.colours else found.pair.picture, "ink.png": dropout.picture}
    for number, entry in enumerate(entries, 1):
        if entry.filled:
            around = np.add(entry.box, (-SPILL, -SPILL, SPILL, SPILL)).clip(0, 1)
            pictures[f"{number:03} {file_stem(entry.name)}.png"] = cut_out(dropout.picture, tuple(around))
    return {name: _png(picture) for name, picture in pictures.items()}


def _png(picture: Rgb) -> bytes:
    Image.fromarray(picture).save(content := io.BytesIO(), "PNG", compress_level=3)
    return content.getvalue()


def save_pictures(found: Extraction, folder: Path) -> Path:
    """Write a page's `pictures` into a new folder within this one, named after its picture. Gives that folder."""
    stem = file_stem(PureWindowsPath(found.query or "picture").stem) + (
        f" page {found.query_page}" if found.query_page else ""
    )
    own = folder_anew(folder, stem)
    for name, content in found.pictures.items():
        save_anew(content, own, name)
    return own
