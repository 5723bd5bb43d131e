import csv
import io
import json
import random
import shutil
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
import pytest
from PIL import Image

from benchmarks import paperwork
from benchmarks.paperwork import pdf, rendered
from esdocimg import Library, SortedDocument, SortedPage, UnreadableError, UsageError
from esdocimg.cli import main
from esdocimg.diffing.pairing import look, pair
from esdocimg.reports.spreadsheet import to_csv
from esdocimg.stores.protocol import Scope
from tests.search import scenes

ANN, BOB, CAT = (paperwork.invoice(random.Random(seed), size=12) for seed in (3, 4, 5))
TERMS, FOREIGN = (paperwork.contract(random.Random(seed), "Helvetica", 12) for seed in (1, 2))
BLANK = np.full((800, 600, 3), 250, np.uint8)


def bound(path, *pages):
    images = [Image.fromarray(page) for page in pages]
    images[0].save(path, save_all=True, append_images=images[1:], resolution=150, quality=90)
    return path


def told(documents):
    return [
        (each.path and Path(each.path).stem, each.status, each.marked, [page.stack_page for page in each.pages])
        for each in documents
    ]


def streams(path):
    with pdfium.PdfDocument(path) as document:
        return [bytes(image.get_data()) for page in document for image in page.get_objects()]


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")
    (folder / "sent").mkdir()
    for name, sheet in (("ann", ANN), ("bob", BOB), ("cat", CAT)):
        (folder / f"sent/{name}.pdf").write_bytes(pdf(sheet, TERMS))
    with Library(folder / "store", index="esdocimg") as library:
        library.index(folder / "sent", workers=1)
        yield library, folder


def test_a_stack_is_sorted_checked_and_split(office, tmp_path, capsys):
    forged, box = paperwork.edited(ANN, random.Random(1), "amount")
    terms, cat, foreign = (rendered(each, 150) for each in (TERMS, CAT, FOREIGN))
    signed = paperwork.signed(rendered(BOB, 150), np.random.default_rng(0))
    stack = bound(tmp_path / "post.pdf", terms, signed, BLANK, foreign, rendered(forged, 150), terms, cat)
    (out := tmp_path / "out").mkdir()
    (out / "bob.pdf").write_text("mine")
    outputs = "--split", out, "--csv", tmp_path / "post.csv", "--html", tmp_path / "post.html"
    assert main(["sort", "--json", *map(str, (stack, *outputs, "--store", office[1] / "store"))]) == 1

    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    pages = [[(page["page"], page["stack_page"], page["verdict"]) for page in line["pages"]] for line in lines]
    assert [(line["path"] and Path(line["path"]).stem, line["status"], line["marked"]) for line in lines] == [
        ("bob", "complete", True),
        ("ann", "changed", False),
        ("cat", "incomplete", False),
        (None, "unknown", False),
        (None, "blank", False),
    ]
    assert pages == [
        [(1, 2, "marked"), (2, 1, "same")],
        [(1, 5, "changed"), (2, 6, "same")],
        [(1, 7, "same"), (2, None, "missing")],
        [(None, 4, "extra")],
        [(None, 3, "extra")],
    ]
    assert [paperwork.overlap(each["box"], box) for each in lines[1]["pages"][0]["differences"]] == [True]

    scans, wanted = streams(stack), {"bob (2)": (2, 1), "ann": (5, 6), "cat": (7,), "unsorted": (3, 4)}
    assert (out / "bob.pdf").read_text() == "mine"
    assert {path.stem for path in out.iterdir()} == {"bob", *wanted}
    for name, numbers in wanted.items():
        assert streams(out / f"{name}.pdf") == [scans[number - 1] for number in numbers]
    rows = list(csv.DictReader(io.StringIO((tmp_path / "post.csv").read_text("utf-8-sig"))))
    assert [row["stack_page"] for row in rows] == ["2", "1", "5", "6", "7", "", "4", "3"]
    report = (tmp_path / "post.html").read_text("utf-8")
    assert report.index("ann.pdf") < report.index("cat.pdf") < report.index("bob.pdf")
    assert report.count("<img") == 3


@pytest.mark.parametrize("location", ["opensearch"], indirect=True)
def test_the_preview_stands_in_for_an_original_that_is_gone(office, location, index_name, tmp_path):
    shutil.copy(office[1] / "sent/ann.pdf", tmp_path)
    with Library(location, index=index_name) as library:
        library.index(tmp_path / "ann.pdf", workers=1)
        shutil.copy(office[1] / "sent/bob.pdf", tmp_path / "ann.pdf")
        [document] = library.sort(pdf(ANN), workers=1)
    assert [(page.verdict, page.checked) for page in document.pages] == [("same", "preview"), ("missing", None)]


def test_a_page_that_no_search_lists_is_tried_because_its_neighbour_lacks_it(tmp_path):
    pages = [scenes.small(scenes.prose(seed), 900) for seed in range(3)]
    with Library(tmp_path / "store") as library:
        library.index(bound(tmp_path / "three.pdf", *pages), workers=1)

        def look_at(looks):
            for sheet, among in looks:
                yield look(library.store, Scope(), pages[sheet - 1], among) if among or sheet == 1 else []

        [copy] = pair(library.store, 3, look_at).copies
    assert {page: partner.sheet for page, partner in copy.partners.items()} == {1: 1, 2: 2, 3: 3}


def test_diff_does_not_pair_a_clean_page_with_another_customers():
    others = [paperwork.edited(ANN, random.Random(seed), "amount")[0] for seed in (1, 2)]
    found = Library.diff(pdf(ANN, *others), paperwork.scanned(rendered(others[0]), np.random.default_rng(1)))
    assert [(page.copy_page, page.verdict) for page in found] == [(None, "missing"), (1, "same"), (None, "missing")]


def one_page(path, number, **more):
    return SortedDocument(path, (SortedPage(1, number, "same"),), **more)


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    documents = [one_page('=HYPERLINK("x")', 1, document="007"), one_page("a,b\n.pdf", 2, document="A7")]
    rows = list(csv.DictReader(io.StringIO(to_csv(documents).decode("utf-8-sig"))))
    assert [(row["path"], row["document"]) for row in rows] == [('\'=HYPERLINK("x")', "'007"), ("a,b\\n.pdf", "A7")]
    for _ in range(2):
        Library.write_csv(documents, tmp_path / "ours.csv")
    (tmp_path / "theirs.csv").write_text("a,b")
    with pytest.raises(UsageError, match="already there"):
        Library.write_csv(documents, tmp_path / "theirs.csv")


def test_an_unreadable_file_is_named(office):
    with pytest.raises(UnreadableError, match=r"^file 2 of the stack: "):
        list(office[0].sort([BLANK, b"not a picture"]))
