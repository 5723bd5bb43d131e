import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from esdocimg import Library
from esdocimg.features.blank import is_blank
from esdocimg.features.page import describe
from tests.reading.samples import text_lines

WIDTH, HEIGHT = 1240, 1754  # A4 at 150 dpi


def front(pen):
    for row, line in enumerate(text_lines(1, 40)):
        pen.text((130, 150 + 36 * row), f"{line} {line}", 0, font_size=24)


def two_holes(pen):
    for y in (640, 1110):
        pen.circle((70, y), 18, 30)


def four_shadows(pen):
    for y in (170, 640, 1110, 1580):
        pen.arc((1150, y, 1190, y + 40), 160, 340, 120, 3)


def edges(pen):
    pen.polygon([(0, 0), (WIDTH, 0), (WIDTH, 8), (0, 60)], 20)
    pen.line([(1200, 0), (1185, HEIGHT)], 140, 3)
    pen.polygon([(0, HEIGHT), (0, HEIGHT - 50), (50, HEIGHT)], 20)


def dust(pen):
    for x, y in np.random.default_rng(0).integers(100, 1100, (15, 2)):
        pen.circle((x, y), 1.5, 40)


def drawn(*marks):
    sheet = Image.new("L", (WIDTH, HEIGHT), 255)
    for mark in marks:
        mark(ImageDraw.Draw(sheet))
    return np.array(sheet)


def scanned(sheet, show_through=0.0, noise=3):
    behind = cv2.GaussianBlur(255 - drawn(front)[:, ::-1], (0, 0), 1.5) / 255
    paper = cv2.GaussianBlur(sheet, (0, 0), 0.6) * 0.95 * (1 - show_through * behind)
    return (paper + np.random.default_rng(0).normal(0, noise, sheet.shape)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("show_through", [0, 0.15])
@pytest.mark.parametrize("marks", [(), (two_holes,), (four_shadows, dust), (edges,), (two_holes, edges, dust)])
def test_an_empty_back_is_blank(marks, show_through):
    assert is_blank(scanned(drawn(*marks), show_through))


def test_heavy_noise_is_blank():
    assert is_blank(np.random.default_rng(0).normal(128, 40, (900, 700)).clip(0, 255).astype(np.uint8))


CONTENT = {
    "one short line": lambda pen: pen.text((500, 800), "Annex B", 0, font_size=22),
    "a footer": lambda pen: pen.text((100, 1690), "Page 4 of 12", 0, font_size=18),
    "pale print": lambda pen: pen.text((300, 800), "DRAFT COPY", 225, font_size=60),
    "a round logo in the corner": lambda pen: pen.circle((90, 90), 25, 60),
    "a solid logo": lambda pen: pen.rectangle((500, 700, 700, 900), 90),
    "a signature": lambda pen: pen.line([(700, 1400), (740, 1350), (760, 1410), (900, 1380)], 110, 2),
}


@pytest.mark.parametrize("name", CONTENT)
def test_a_little_content_is_not_blank(name):
    assert not is_blank(drawn(CONTENT[name]))
    assert not is_blank(255 - drawn(CONTENT[name]))
    assert not is_blank(scanned(drawn(CONTENT[name], two_holes, edges), show_through=0.1))


def test_dim_faded_and_tight_pictures_of_print_are_not_blank():
    page = drawn(front)
    assert not is_blank(page // 8 + 20)
    assert not is_blank(scanned(page // 7 + 219))
    assert not is_blank(scanned(page // 14 + 237))
    assert not is_blank(page[150:180, 125:500])


def test_indexing_searching_and_diff_agree(tmp_path):
    back = Image.fromarray(scanned(drawn(two_holes, edges), 0.15))
    assert describe(np.array(back.convert("RGB"))).blank
    with Library(tmp_path / "store") as library:
        library.setup()
        assert "blank" in library.search(back).reason
    assert [(page.verdict, page.blank) for page in Library.diff(drawn(), back)] == [("same", True)]
