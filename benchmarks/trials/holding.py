"""Trials of listing the pages that hold a thing."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
from PIL import Image

from benchmarks.trials.bench import (
    Bench,
    Outcomes,
    family,
    page_of,
)
from simulation import alterations

LOGOS = {
    "aldi_0203": (0.3, 0, 0.7, 0.17),
    "lidl_0203": (0.37, 0.01, 0.66, 0.15),
    "marktkauf_0804": (0.18, 0.25, 0.92, 0.73),
    "mediamarkt_1405": (0.65, 0.04, 0.97, 0.14),
    "real_2303": (0.01, 0.11, 0.43, 0.35),
    "rossmann_2702": (0, 0.06, 1, 0.38),
    "saturn_1102": (0.67, 0.07, 0.98, 0.19),
    "toom_0604": (0, 0.24, 1, 0.58),
}
"""Where a receipt has its shop's logo, in units of its width."""


def listed(bench: Bench, store: tuple[str, Path], wanted: dict[Path, set[str]]) -> Outcomes:
    for picture, names in wanted.items():
        got = {Path(row["path"]).name for row in bench.run("containing", picture, *store)}
        for name in sorted(names):
            yield bench.outcome(f"{picture.name} in {name}", "", {"recall": name in got})
        yield bench.outcome(f"{picture.name} elsewhere", "", {"false": len(got - names)}, sorted(got - names))


def stamps(size: float, bench: Bench) -> Outcomes:
    inks, pages = [alterations.stamp(("RECEIVED", "Accounts")), alterations.stamp(("REJECTED", "Legal 42"))], []
    for number, path in enumerate(bench.originals() * 3):
        page = page_of(path)(200)
        page = alterations.stamped(page, inks[number % 3], size, bench.rng) if number % 3 < 2 else page
        pages.append(bench.scan(str(number), lambda _, page=page: page))
    pictures = [bench.save(f"stamp-{kind}.png", (255 - 200 * ink).astype(np.uint8)) for kind, ink in enumerate(inks)]
    return listed(
        bench, bench.store(pages), {picture: {p.name for p in pages[kind::3]} for kind, picture in enumerate(pictures)}
    )


def passages(bench: Bench) -> Outcomes:
    """Sixty words of a stored page, in the same typeface at another size and line length."""
    documents = map(pdfium.PdfDocument, bench.files("editions/*.pdf"))
    vocabulary = [
        word
        for pdf in documents
        for page in pdf
        for word in re.findall(r"[A-Za-z]{2,}", page.get_textpage().get_text_bounded())
    ]
    texts = [bench.rng.choice(vocabulary, 450).tolist() for _ in range(60)]
    pages = [
        bench.save(f"{number}.png", alterations.rendered(alterations.typeset(text, 11, 70), 200))
        for number, text in enumerate(texts)
    ]
    wanted = {}
    for number in range(0, len(texts), 2):
        sheet = alterations.typeset(texts[number][150:210], bench.rng.uniform(10, 13), bench.rng.uniform(90, 150))
        wanted[bench.save(f"passage-{number}.png", alterations.rendered(sheet, 144)[120:520])] = {pages[number].name}
    return listed(bench, bench.store(pages), wanted)


def logos(bench: Bench) -> Outcomes:
    """The head of one real receipt of each shop is cut out. The receipt that it is from does not count."""
    receipts, wanted = bench.files("receipts/*"), {}
    for name, box in LOGOS.items():
        with Image.open(source := next(path for path in receipts if path.name.startswith(name))) as receipt:
            picture = bench.save(f"{family(name)}.png", receipt.crop(tuple(np.array(box) * receipt.width)))
        wanted[picture] = {path.name for path in receipts if family(path.name) == family(name) and path != source}
    return listed(bench, bench.store([path for path in receipts if not path.name.startswith(tuple(LOGOS))]), wanted)


def blanks(bench: Bench) -> Outcomes:
    """The filled ballots are stored, and each blank one is asked for."""
    pictures, answers = bench.truth("filled")
    wanted = {
        blank: {picture.name for picture, right in zip(pictures, answers, strict=True) if [blank.name, 1] in right}
        for blank in bench.files("filled/library/*")
    }
    return listed(bench, bench.store(pictures), wanted)
