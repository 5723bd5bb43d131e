"""Searching without a comparison, for the words, with a folder, and among pages that nearly agree."""

import io
import random
from contextlib import closing

import cv2
import numpy as np
import pytest
from PIL import Image

from benchmarks import paperwork
from esdocimg import Library, UsageError
from esdocimg.features.page import describe
from esdocimg.search.pipeline import search
from esdocimg.stores import open_store
from esdocimg.stores.protocol import FileRecord
from tests.search import scenes

CONTRACT = paperwork.contract(random.Random(1), "Times-Roman", 12)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("asking")
    (folder / "contract.pdf").write_bytes(paperwork.pdf(CONTRACT))
    for number in (482913, 482967):
        Image.fromarray(scenes.invoice(number)).save(folder / f"{number}.png")
    with Library(folder / "store") as library:
        library.index(folder, workers=1)
        yield library


def test_without_a_comparison_the_page_is_the_same_and_nothing_is_said_of_its_print(library):
    for picture in (scenes.photo(paperwork.rendered(CONTRACT, 130)), scenes.scan(scenes.invoice(482967))):
        full, quick = (library.search(picture, compare=compare).match for compare in (True, False))
        assert (quick.id, quick.comparison, quick.differences, full.comparison) == (full.id, None, (), "same")
        assert np.abs(np.subtract(quick.corners, full.corners)).max() < 0.02
    assert not library.search(scenes.scan(scenes.prose(5)), compare=False).confirmed


def test_a_snippet_is_quoted_from_the_text_layer(library):
    snippet = paperwork.rendered(CONTRACT, 144)[122:215]
    assert library.search(snippet, text=True).match.text == " ".join(text.words for text in CONTRACT.texts[:3])
    assert library.search(snippet).match.text is None
    assert library.search(scenes.invoice(482913), text=True).match.text is None


def test_a_folder_stands_for_its_pictures(library, tmp_path):
    (tmp_path / "below").mkdir()
    (tmp_path / "Thumbs.db").write_bytes(b"no picture")
    with pytest.raises(UsageError, match="no picture"):
        list(library.search_all(tmp_path))
    Image.fromarray(scenes.invoice(482913)).save(tmp_path / "below/a.png")
    assert [(each.query, each.confirmed) for each in library.search_all(tmp_path)] == [
        (str(tmp_path / "below/a.png"), True)
    ]


def test_a_picture_that_hides_what_tells_two_pages_apart_is_ambiguous(library):
    picture = scenes.invoice(482967).copy()
    picture[205:255, 310:440] = cv2.GaussianBlur(picture, (0, 0), 6)[205:255, 310:440]
    result = library.search(scenes.scan(picture))
    assert (result.ambiguous, result.match) == (True, None)


def test_a_speck_does_not_part_two_copies(tmp_path):
    pages = {"clean": scenes.prose(1), "dusty": scenes.prose(1).copy()}
    pages["dusty"][40:42, 500:502] = 0
    with scenes.stored(tmp_path / "store", pages) as store:
        result = search(store, scenes.scan(pages["clean"]))
    assert ([hit.verdict for hit in result.hits], result.ambiguous) == (["match", "match"], False)


def test_a_heading_that_two_pages_share_is_ambiguous(tmp_path):
    pages = {}
    for seed, top in ((1, 60), (2, 700)):
        sheet = Image.fromarray(scenes.prose(seed)).copy()
        sheet.paste("white", (0, top - 20, 1100, top + 130))
        scenes.write(sheet, (120, top), "Terms of delivery and payment", 40)
        scenes.write(sheet, (120, top + 55), "Section 4: liability of the carrier", 30)
        pages[str(seed)] = np.asarray(sheet)
    with scenes.stored(tmp_path / "store", pages | {"other": scenes.prose(3)}) as store:
        assert search(store, scenes.shot(cv2.resize(pages["2"][685:805, 100:720], None, fx=1.5, fy=1.5))).ambiguous


def test_a_page_of_an_open_book_with_wider_margins_is_a_match(tmp_path):
    spread = np.hstack([np.pad(scenes.prose(seed), ((120, 120), (90, 90), (0, 0)), "edge") for seed in (7, 1)])
    with scenes.stored(tmp_path / "store", {"page": scenes.prose(1), "other": scenes.prose(2)}) as store:
        assert search(store, scenes.photo(spread, 2400)).match.path == "/page"


def test_a_clean_page_is_confirmed_from_a_fax(library):
    page = cv2.cvtColor(paperwork.rendered(CONTRACT, 204), cv2.COLOR_RGB2GRAY)
    Image.fromarray(cv2.resize(page, None, fx=1, fy=98 / 204, interpolation=cv2.INTER_AREA) > 160).save(
        fax := io.BytesIO(), "TIFF", dpi=(204, 98)
    )
    assert library.search(fax.getvalue()).match.path.endswith("contract.pdf")


def test_print_that_an_old_preview_has_lost_is_not_a_change(tmp_path):
    stored, shown = (Image.fromarray(scenes.invoice(482913)).copy() for _ in range(2))
    for sheet in (stored, shown):
        sheet.paste("#552025", (90, 820, 1010, 900))
    scenes.write(shown, (600, 840), "Total 1,284.50", 30)
    hits = {}
    for version in (1, 3):
        with closing(open_store(tmp_path / str(version), create=True)) as store:
            with store.writer() as writer:
                writer.put(FileRecord("test", "/a", "stamp", "a", 1, format=version), [describe(np.asarray(stored))])
            hits[version] = search(store, scenes.scan(np.asarray(shown))).hits[0]
    assert (hits[1].verdict, hits[1].comparison, hits[3].comparison) == ("match", "unsure", "changed")
    assert "esdocimg index" in hits[1].advice
