import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from benchmarks import paperwork
from benchmarks.paperwork import pdf, rendered
from esdocimg import Library, samples
from esdocimg.duplicates.grouping import families
from esdocimg.duplicates.links import Link


def named(found):
    return [[(Path(twin.path).name, twin.page, twin.checked) for twin in group.pages] for group in found.groups]


def test_rescans_join_their_own_invoice_and_not_one_with_another_amount(invoice, tmp_path):
    rng, files = np.random.default_rng(0), tmp_path / "files"
    twin, stranger = (paperwork.edited(invoice, random.Random(seed), "amount")[0] for seed in (1, 2))
    other = paperwork.invoice(random.Random(4), size=12)
    files.mkdir()
    (files / "invoices.pdf").write_bytes(pdf(invoice, twin, other))
    pages = {"rescan": rendered(twin), "stranger": rendered(stranger), "signed": paperwork.signed(rendered(other), rng)}
    for name, page in pages.items():
        (files / f"{name}.jpg").write_bytes(paperwork.scanned(page, rng))
    with Library(tmp_path / "store") as library:
        library.index(files, workers=1)
        strict = library.duplicates()
        assert named(strict) == [[("invoices.pdf", 2, None), ("rescan.jpg", 1, "original")]]
        assert (strict.pages, strict.near, strict.failures) == (6, 1, ())

        library.remove(files / "stranger.jpg")
        (files / "rescan.jpg").write_bytes((files / "stranger.jpg").read_bytes())  # No longer what was indexed.
        loose = library.duplicates(loose=True)
    assert named(loose) == [
        [("invoices.pdf", 2, None), ("rescan.jpg", 1, "preview")],
        [("invoices.pdf", 3, None), ("signed.jpg", 1, "original")],
    ]
    assert loose.groups[1].pages[1].verdict == "marked"


@pytest.mark.parametrize("location", ["embedded", "opensearch"], indirect=True)
def test_copies_of_a_file_make_one_group_and_blank_pages_none(location, index_name, tmp_path):
    (files := tmp_path / "files").mkdir()
    samples.page(1).save(files / "a.png", compress_level=1)
    Image.new("L", (600, 800), 255).save(files / "blank.png")
    for source, target in (("a", "b"), ("a", "c"), ("blank", "empty")):
        shutil.copy(files / f"{source}.png", files / f"{target}.png")
    with Library(location, index=index_name) as library:
        library.index(files, workers=1)
        shutil.rmtree(files)
        [group] = named(library.duplicates(workers=1))
    assert sorted(name for name, *_ in group) == ["a.png", "b.png", "c.png"]
    assert [checked for *_, checked in group] == [None, "content", "content"]


def test_no_link_leads_on_through_a_doubtful_page():
    links = {"blurry": Link("sharp", "unsure"), "blurrier": Link("blurry", "unsure"), "scan": Link("sharp", "same")}
    assert families(links, loose=True) == [["sharp", "blurry", "scan"]]
    assert families(links, loose=False) == [["sharp", "scan"]]


def test_a_page_stays_out_of_a_group_with_one_that_it_differs_from():
    links = {"b": Link("a", "same"), "c": Link("b", "same", unlike=["a"]), "d": Link("c", "same")}
    assert families(links, loose=False) == [["a", "b"], ["c", "d"]]
