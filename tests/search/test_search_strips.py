"""Screenshots of a line or two: proposed by their grams, and placed by sliding."""

import cv2
import numpy as np
import pytest

from esdocimg.features.bands import find_bands
from esdocimg.features.preview import decode_preview, encode_preview
from esdocimg.features.strings import page_strings, strip_grams
from esdocimg.features.symbols import grams
from esdocimg.registration.sliding import slid_anchors
from esdocimg.search.cascade import first_view, rounds
from esdocimg.search.picture import QueryPicture
from tests.search import scenes

PAGE, OTHER = (np.ascontiguousarray(scenes.prose(seed)[..., 0]) for seed in (1, 2))
PREVIEW = decode_preview(encode_preview(PAGE))
LINE, TWO_LINES = (150, 252, 600, 280), (150, 252, 600, 310)


def screenshot(box, zoom=1.3):
    left, top, right, bottom = box
    return cv2.resize(PAGE[top:bottom, left:right], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)


def on_page(anchors, box):
    return box[:2] + anchors.picture_xy * np.subtract(box[2:], box[:2])


def test_each_line_of_a_strip_is_a_band():
    assert len(find_bands(screenshot(LINE))) == 1
    upper, lower = sorted(band.middle for band in find_bands(screenshot(TWO_LINES, 1)))
    assert lower - upper == pytest.approx(30, abs=1)


@pytest.mark.parametrize("zoom", [0.8, 1.3, 2.5])
def test_a_strip_gives_the_grams_that_its_page_gave(zoom):
    own, other = ({gram for line in page_strings(page).lines for gram in grams(line, 10)} for page in (PAGE, OTHER))
    asked = strip_grams(screenshot(LINE, zoom), 10)
    assert sum(len(own.intersection(each)) for each in asked) > 2 * sum(len(other.intersection(each)) for each in asked)


@pytest.mark.parametrize("box", [LINE, TWO_LINES])
@pytest.mark.parametrize("zoom", [0.8, 1.3, 2.5])
@pytest.mark.parametrize("negative", [False, True])
def test_a_strip_is_placed_to_a_pixel(box, zoom, negative):
    anchors = slid_anchors(PREVIEW, screenshot(box, zoom) ^ np.uint8(255 * negative))
    assert np.abs(anchors.page_xy * PAGE.shape[::-1] - on_page(anchors, box)).max() < 1


@pytest.mark.parametrize("degrees", [2, 91, 180])
def test_a_strip_is_placed_on_a_page_that_was_stored_askew(degrees):
    motion = cv2.getRotationMatrix2D((725, 725), degrees, 1)
    anchors = slid_anchors(cv2.warpAffine(PAGE, motion, (1450, 1450), borderValue=255), screenshot(LINE))
    expected = cv2.transform(on_page(anchors, LINE)[None] - 0.5, motion)[0] + 0.5
    assert np.abs(anchors.page_xy * 1450 - expected).max() < 1


@pytest.mark.parametrize("page", [OTHER, scenes.artwork(1)[..., 0], np.full((900, 700), 255, np.uint8), PAGE[:9, :9]])
def test_a_strip_has_no_place_on_another_page(page):
    assert slid_anchors(np.ascontiguousarray(page), screenshot(LINE)) is None


@pytest.mark.parametrize("shape", [(1, 900), (12, 90), (20, 40_000)])
@pytest.mark.parametrize("greys", [1, 256])
def test_blank_and_noisy_strips_have_no_place(shape, greys):
    strip = np.random.default_rng(0).integers(0, greys, shape, np.uint8)
    assert slid_anchors(PREVIEW, strip) is None
    assert all(len(each) <= 1000 for each in strip_grams(strip, 10))


def test_a_strip_is_slid_before_anything_else_is_asked():
    for picture, slid in ((screenshot(LINE), True), (PAGE, False)):
        assert {question.slide for question in next(rounds(QueryPicture(picture), first_view(picture), 10, None))} == {
            slid
        }
