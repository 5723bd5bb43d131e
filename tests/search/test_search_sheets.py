"""Sheets and screens in a scene."""

import cv2
import numpy as np
import pytest

from esdocimg.features.keypoints import unpack
from esdocimg.features.sheets import find_sheets, rectified
from esdocimg.features.spots import page_keypoints
from esdocimg.registration.correspondences import homography, transform
from esdocimg.search.cascade import first_view, rounds
from esdocimg.search.picture import QueryPicture
from tests.search import scenes

PAGE, SIZE = scenes.prose(1, size=17), (1800, 1350)
SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def grey(image):
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def far_off(lean):
    """The corners of PAGE, turned by this rotation vector, through a lens of 28 mm."""
    points = np.c_[(SQUARE - 0.5) * PAGE.shape[1::-1], np.zeros(4)] @ cv2.Rodrigues(np.array(lean, float))[0].T
    points += (700, -350, 4200)
    return points[:, :2] / points[:, 2:] * 1450 / SIZE + 0.5


def on_desk(corners):
    return grey(scenes.shot(scenes.laid(PAGE, corners, scenes.desk(SIZE))))


@pytest.mark.parametrize("lean", [(0.8, 0, 0.2), (0, -0.8, -0.3), (0.5, 0.5, 0)])
def test_a_tilted_sheet_among_clutter_is_seen_from_the_front(lean):
    picture = on_desk(corners := far_off(lean))
    sheet = min(find_sheets(picture), key=lambda sheet: np.abs(sheet.corners - corners).max())
    front, _ = rectified(picture, sheet)
    assert np.abs(sheet.corners - corners).max() < 0.02
    assert front.shape[1] / len(front) == pytest.approx(PAGE.shape[1] / len(PAGE), rel=0.1)


def test_the_second_round_places_such_a_sheet_far_better_than_the_first():
    picture, page = on_desk(corners := far_off((0.9, 0, 0.2))), unpack(page_keypoints(grey(PAGE)))
    asked = rounds(QueryPicture(picture), first_view(picture), 10, None)
    first, second = ([question.matcher.fit(page) for question in next(asked)] for _ in range(2))
    best = max(filter(None, second), key=lambda fit: fit.weight)
    assert best.weight > 3 * max([10, *(fit.weight for fit in first if fit)])
    assert np.abs(transform(SQUARE, homography(*best.anchors())) - corners).max() < 0.005


def test_two_screens_in_a_dark_room_are_two_sheets():
    room = np.full((576, 720, 3), 30, np.uint8)
    for seed, left in ((1, 0.04), (2, 0.53)):
        room = scenes.laid(scenes.prose(seed, 50, (1200, 900)) // 2, SQUARE * 0.42 + (left, 0.06), room)
    lefts = sorted(sheet.corners[0, 0] for sheet in find_sheets(grey(scenes.shot(room))))
    assert lefts == pytest.approx([0.04, 0.53], abs=0.02)


def test_light_that_fades_across_a_close_up_is_no_sheet():
    assert find_sheets(grey(scenes.shot(PAGE[200:900, 150:900]))) == []


@pytest.mark.parametrize("shape", [(1, 1), (20, 40_000), (64, 64), (700, 900)])
@pytest.mark.parametrize("greys", [1, 256])
def test_blank_and_noisy_pictures_have_no_sheets(shape, greys):
    assert find_sheets(np.random.default_rng(0).integers(0, greys, shape, np.uint8)) == []
