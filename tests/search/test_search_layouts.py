"""Several pages in one picture, and pages much larger than a picture."""

import io
import random
from functools import partial

import numpy as np
import pytest
from PIL import Image
from reportlab.lib.pagesizes import A0, A2, A4
from reportlab.pdfgen.canvas import Canvas

from benchmarks import paperwork
from esdocimg import Library
from esdocimg.cli import main
from esdocimg.features.legibility import read_legibly
from esdocimg.features.record import MOST_PAGE_PIXELS, PAGE_PIXELS
from esdocimg.reading import read_page
from esdocimg.reading.documents import open_document
from esdocimg.registration.outlines import SQUARE, common_share, outline_from
from tests.search import scenes

PAGES = [scenes.prose(seed, size=30, lines=lines) for seed, lines in enumerate((99, 99, 12, 4))]
HANDOUT = scenes.scan(scenes.small(np.vstack([np.hstack(PAGES[:2]), np.hstack(PAGES[2:])]), 1900))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("layouts")
    images = [Image.fromarray(page) for page in PAGES]
    images[0].save(folder / "four.tif", save_all=True, append_images=images[1:])
    with Library(folder / "store", index="esdocimg") as library:
        library.index(folder / "four.tif", workers=1)
    return folder


def test_each_page_of_a_handout_is_a_match_in_its_own_place(folder, tmp_path, capsys):
    with Library(folder / "store", index="esdocimg") as library:
        result = library.search(HANDOUT)
    quarters = {hit.page: tuple(outline_from(hit.corners).mean(axis=0) > 0.5) for hit in result.hits}
    assert ([hit.verdict for hit in result.hits], result.ambiguous) == (["match"] * 4, False)
    assert quarters == {1: (0, 0), 2: (1, 0), 3: (0, 1), 4: (1, 1)}
    Image.fromarray(HANDOUT).save(tmp_path / "handout.jpg", quality=90)
    main(["search", str(tmp_path / "handout.jpg"), "--store", str(folder / "store"), "--index", "esdocimg"])
    out = capsys.readouterr().out
    assert ("4 pages side by side" in out, "bottom right" in out) == (True, True)


def test_pages_that_touch_do_not_overlap():
    upper = np.float32([(0.493, 0), (0.993, -0.004), (1.001, 0.497), (0.5, 0.5)])
    lower = np.float32([(0.5, 0.5), (1.001, 0.496), (1.008, 0.997), (0.507, 1)])
    assert (common_share(upper, lower) < 0.05, common_share(SQUARE, upper) > 0.95) == (True, True)


def test_diff_and_sort_take_each_page_of_a_handout(folder):
    found = [(page.page, page.copy_page, page.agrees) for page in Library.diff(folder / "four.tif", HANDOUT)]
    assert found == [(page, 1, True) for page in (1, 2, 3, 4)]
    with Library(folder / "store", index="esdocimg") as library:
        [document] = library.sort(HANDOUT, workers=1)
    assert (document.status, document.stack_pages) == ("complete", [1])


def test_what_lies_beside_the_original_is_an_extra_page():
    found = Library.diff(PAGES[0], scenes.scan(np.hstack(PAGES[:2])))
    assert [(page.page, page.copy_page, page.verdict) for page in found] == [(1, 1, "same"), (None, 1, "extra")]


def sheet(size, points, lines, body=False):
    """Lines of type in columns, from the bottom left."""
    canvas, chance = Canvas(content := io.BytesIO(), pagesize=size), random.Random(0)
    rows = int((size[1] - 80) / (1.3 * points))
    canvas.setFont("Times-Roman", points)
    for line in range(lines):
        place = 40 + 500 * (line // rows), 40 + 1.3 * points * (line % rows)
        canvas.drawString(*place, paperwork.sentence(chance, "Times-Roman", points, 480))
    canvas.setFont("Times-Roman", 11)
    for line in range(40 * body):
        canvas.drawString(40, 780 - 15 * line, paperwork.sentence(chance, "Times-Roman", 11, 480))
    canvas.save()
    return content.getvalue()


def test_a_large_sheet_is_found_from_a_close_up(tmp_path):
    (tmp_path / "poster.pdf").write_bytes(sheet(A2, 6, 400))
    close_up = scenes.shot(read_page(tmp_path / "poster.pdf", 1, 20_000_000)[3000:3600, 500:1300])
    with Library(tmp_path / "store") as library:
        library.index(tmp_path / "poster.pdf", workers=1)
        assert library.search(close_up).match.page == 1


@pytest.mark.parametrize(
    ("content", "least", "most"),
    [
        (partial(sheet, A4, 8, 60), 1, 1),
        (partial(sheet, A4, 3.5, 4, body=True), 3, 10),
        (partial(sheet, A0, 8, 60), 8, MOST_PAGE_PIXELS / PAGE_PIXELS),
    ],
    ids=["ordinary", "tiny footer", "large sheet"],
)
def test_only_print_that_would_be_too_small_gets_more_pixels(content, least, most):
    with open_document(content()) as document:
        page, times = read_legibly(partial(document.read, 1))
    assert least <= times <= most
    assert page[..., 0].size == pytest.approx(times * PAGE_PIXELS, rel=0.01)


def test_grain_is_not_small_print():
    grain = np.where(np.random.default_rng(0).random((3000, 2200)) < 0.25, 0, 255).astype(np.uint8)
    assert read_legibly(partial(read_page, grain, 1))[1] == 1
