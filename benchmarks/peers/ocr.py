"""Tesseract, then BM25 on character 4-grams.

It is favoured throughout. The library's text is the PDFs' own, free of OCR errors. Each picture comes with its
language. A camera picture is cut from its desk, levelled, and given a local threshold. The time to start Tesseract and
load its models is taken off.
"""

import os
import subprocess
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import cv2
import numpy as np
import tantivy
from PIL import Image

from benchmarks.peers import Peer, cpu, folder_bytes
from benchmarks.shelves import Page, Query, render, sheets
from esdocimg.features.pictorial import skew
from esdocimg.features.ridges import find_ridges
from esdocimg.features.strings import straightened

SIDE = 11 * 300
"""An 11-inch sheet at 300 dpi."""
GRAM = 4
LANGUAGES = {
    ".ja.": "jpn+eng",
    "developers-reference": "jpn+eng",
    ".zh-cn.": "chi_sim+eng",
    "msai-": "chi_sim+eng",
    ".zh-tw.": "chi_tra+eng",
    ".de.": "deu",
    ".fr.": "fra",
    ".es.": "spa",
    ".ru.": "rus+eng",
    ".vi.": "vie",
    "lshort": "fas+eng",
    "_slides0": "ces+eng",
}
"""By a part of the file's name. The rest is English."""
CLOSE_UPS = ("patch", "rough")
CAMERA = ("photo", "real", "lectures", *CLOSE_UPS)
WITH_ORIENTATION, SAUVOLA = ("--psm", "1"), ("-c", "thresholding_method=2")


@contextmanager
def tesseract(library: list[Page], timed: list[Page]) -> Iterator[Peer]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        Image.new("L", (32, 32), 255).save(folder / "blank.pgm")

        @cache
        def start_up(*options: str) -> tuple[float, float]:
            """In seconds of CPU, and on the clock."""
            start, began = cpu(), perf_counter()
            _read(folder / "blank.pgm", options)
            return cpu() - start, perf_counter() - began

        spared = sum(start_up(*_language(page.file.name))[0] for page in timed)
        start = cpu()
        for page, sheet in zip(timed, sheets(timed), strict=True):
            Image.fromarray(render(sheet, SIDE)).convert("L").save(folder / "page.pgm")
            _read(folder / "page.pgm", (*_language(page.file.name), "--dpi", "300"))
        seconds = (cpu() - start - spared) / len(timed)

        index = _text_index(library, folder / "index")
        searcher = index.searcher()

        def search(query: Query) -> tuple[str, int] | None:
            terms = sorted(set(_grams(text_of(query, folder))))
            clauses = [(tantivy.Occur.Should, tantivy.Query.term_query(index.schema, "text", t, "freq")) for t in terms]
            hits = searcher.search(tantivy.Query.boolean_query(clauses), 1, count=False).hits
            return library[searcher.doc(hits[0][1])["page"][0]].name if hits else None

        size = folder_bytes(folder / "index") / len(library)
        yield Peer(search, len(library), seconds, size, lambda query: start_up(*_options(query))[1])


def text_of(query: Query, folder: Path) -> str:
    return _read(_levelled(query, folder / "level.pgm") if _by_camera(query) else query.picture, _options(query))


def _language(file: str) -> tuple[str, str]:
    return "-l", next((language for part, language in LANGUAGES.items() if part in file), "eng")


def _by_camera(query: Query) -> bool:
    return any(kind in query.set for kind in CAMERA)


def _options(query: Query) -> tuple[str, ...]:
    return (*_language(query.answers[0][0]), *WITH_ORIENTATION, *(SAUVOLA if _by_camera(query) else ()))


def _levelled(query: Query, target: Path) -> Path:
    grey = cv2.imread(str(query.picture), cv2.IMREAD_GRAYSCALE)
    front = grey if query.set in CLOSE_UPS else straightened(grey)
    degrees, paper = skew(find_ridges(front)), int(np.median(front))
    Image.fromarray(front).rotate(degrees, Image.Resampling.BILINEAR, expand=True, fillcolor=paper).save(target)
    return target


def _read(picture: Path, options: tuple[str, ...]) -> str:
    one_thread = os.environ | {"OMP_THREAD_LIMIT": "1"}
    command = ["tesseract", str(picture), "stdout", *options]
    return subprocess.run(command, env=one_thread, capture_output=True, check=True, encoding="utf-8").stdout


def _grams(text: str) -> list[str]:
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).lower()))
    return [letters[start : start + GRAM] for start in range(len(letters) - GRAM + 1)]


def _text_index(library: list[Page], folder: Path) -> tantivy.Index:
    folder.mkdir()
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("text", tokenizer_name="whitespace", index_option="freq")
    schema.add_integer_field("page", stored=True)
    index = tantivy.Index(schema.build(), str(folder))
    writer = index.writer(num_threads=1)
    for number, sheet in enumerate(sheets(library)):
        writer.add_document(tantivy.Document(page=number, text=" ".join(_grams(sheet.get_textpage().get_text_range()))))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    return index
