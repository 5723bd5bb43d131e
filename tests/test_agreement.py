"""One table of pairs of pages, through every command. They all go by one comparison, and so must agree."""

import random
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from benchmarks import paperwork
from benchmarks.paperwork import Text, overlap, pdf, rendered
from esdocimg import Library, UsageError
from esdocimg.reading import read_page
from tests.diffing.forms import form

INVOICE = paperwork.invoice(random.Random(3), size=12)
FORGED, DIGIT = paperwork.edited(INVOICE, random.Random(1), "amount")
INK = (25, 40, 150)


def scan(page, **options):
    return paperwork.scanned(page, np.random.default_rng(1), **options)


def with_text(*text):
    return replace(INVOICE, texts=(*INVOICE.texts, Text(*text)))


def penned(*ends):
    return scan(cv2.line(rendered(INVOICE), *ends, INK, 2, cv2.LINE_AA))


COPIES = {
    "rescanned": ("same", lambda: scan(rendered(INVOICE))),
    "signed": ("marked", lambda: scan(paperwork.signed(rendered(INVOICE), np.random.default_rng(0)))),
    "underlined": ("marked", lambda: penned((1095, 1236), (1180, 1237))),
    "numbered in the margin": ("marked", lambda: scan(rendered(with_text(400, 16, "ACME-000417")))),
    "blurred": ("unsure", lambda: scan(rendered(INVOICE), blur=3.5)),
    "one digit changed": ("changed", lambda: scan(rendered(FORGED))),
    "one digit changed, at 1 bit": ("changed", lambda: scan(rendered(FORGED), one_bit=True)),
    "one digit changed, in the file": ("changed", lambda: pdf(FORGED)),
    "a word struck out": ("changed", lambda: penned((1092, 1219), (1180, 1217))),
    "a line typed in": ("changed", lambda: scan(rendered(with_text(60, 150, "The buyer also pays for carriage")))),
    "another on the form": ("changed", lambda: scan(rendered(paperwork.invoice(random.Random(5), size=12)))),
    "another page": ("different", lambda: scan(rendered(paperwork.contract(random.Random(1), "Times-Roman", 11)))),
    "blank": ("different", lambda: scan(np.full((2339, 1654, 3), 255, np.uint8))),
    "a form printed without its fields": ("same", lambda: scan(read_page(form("Oslo", None), 1, 3_800_000))),
    "a form with a field typed in": ("marked", lambda: scan(read_page(form("Oslo", "Bergen 5003"), 1, 3_800_000))),
}
SEARCH = {"same": "match", "marked": "match", "unsure": "match", "changed": "similar", "different": "unconfirmed"}
SORT = {"same": "complete", "marked": "complete", "unsure": "unsure", "changed": "changed"}


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """Every file is stored. The originals have a tag of their own, and each case's pair another."""
    folder = tmp_path_factory.mktemp("agreement")
    (folder / "invoice.pdf").write_bytes(pdf(INVOICE))
    (folder / "form.pdf").write_bytes(form("Oslo", ""))
    with Library(folder / "store") as library:
        library.index(folder.glob("*.pdf"), tags=["original", *COPIES], workers=1)
        for name, (_, make) in COPIES.items():
            (folder / name).write_bytes(make())
        items = ({"file": folder / name, "id": name, "tags": name} for name in COPIES)
        assert {each.status for each in library.add_all(items, workers=1)} == {"added"}
        documents = library.sort([folder / name for name in COPIES], tags="original", workers=1)
        yield folder, library, {number: each for each in documents for number in each.stack_pages}


@pytest.mark.parametrize("name", COPIES)
def test_every_command_says_the_same(archive, name):
    (folder, library, sorted_pages), (verdict, _) = archive, COPIES[name]
    original, copy = folder / ("form.pdf" if name.startswith("a form") else "invoice.pdf"), folder / name

    [page] = Library.diff(original, copy)
    assert (page.verdict, page.agrees) == (verdict, verdict in ("same", "marked"))
    assert bool(page.advice) == (verdict == "unsure")

    hit = next(iter(library.search(copy, tags="original").hits), None)
    if verdict == "different":
        assert hit is None or (hit.verdict, hit.comparison) == ("unconfirmed", None)
    else:
        assert (Path(hit.path), hit.verdict, hit.comparison) == (original, SEARCH[verdict], verdict)
        assert bool(hit.reason) == bool(page.reason) == (verdict == "unsure" or name == "another on the form")
        if name.startswith("one digit"):
            [found], [told] = (
                [each for each in answer.differences if each.kind == "changed"] for answer in (hit, page)
            )
            [(was, now)] = [(a.words, b.words) for a, b in zip(INVOICE.texts, FORGED.texts, strict=True) if a != b]
            assert overlap(found.box, DIGIT) and overlap(told.box, DIGIT)
            assert (found.was, found.now) == (told.was, told.now) == (was, now)

    document = sorted_pages[list(COPIES).index(name) + 1]
    if verdict == "different":
        assert document.status == ("blank" if name == "blank" else "unknown")
    else:
        assert (Path(document.path), document.status, document.pages[0].verdict) == (original, SORT[verdict], verdict)

    joined = [
        twin.verdict
        for group in library.duplicates(loose=True, tags=name, workers=1).groups
        for twin in group.pages[1:]
    ]
    assert joined == [verdict] * (SEARCH[verdict] == "match")

    if name == "blank":
        with pytest.raises(UsageError, match="blank"):
            library.containing(copy)
    elif verdict in ("same", "marked", "different") and "form" not in name:  # Whatever else it holds, as a stamp would.
        holders = {each.document for each in library.containing(original, ids=[name], workers=1)}
        assert holders == ({name} if verdict != "different" else set())
