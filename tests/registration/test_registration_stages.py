"""Correspondences, and the warp that follows bends and folds, each against a known answer."""

from unittest.mock import patch

import cv2
import numpy as np
import pytest

from esdocimg.features.keypoints import PAGE_BASE, Detection, pack, unpack
from esdocimg.features.sizes import at_area
from esdocimg.registration import pair as pairs
from esdocimg.registration.correspondences import Guide, Matcher, homography, transform
from esdocimg.registration.pair import RIGID, register
from tests.search import scenes

PAGE = scenes.prose(1)[..., 0].copy()


def read(picture):
    detection = Detection(at_area(picture, PAGE_BASE), 1200)
    return detection.keypoints(detection.turn_towards(np.zeros(1)))


def placed(picture):
    return Matcher(read(picture)).fit(read(PAGE))


@pytest.mark.parametrize("seed", range(10))
def test_a_homography_is_recovered(seed):
    rng = np.random.default_rng(seed)
    matrix = np.eye(3) + rng.normal(0, 1, (3, 3)) * [[0.2, 0.2, 50], [0.2, 0.2, 50], [2e-4, 2e-4, 0]]
    source = rng.uniform(0, 600, (200, 2))
    target = transform(source, matrix)
    assert np.abs(transform(source, homography(source, target)) - target).max() < 0.3


def test_a_mirrored_page_does_not_fit():
    assert placed(PAGE).weight > 500
    mirrored = placed(PAGE[:, ::-1])
    assert mirrored is None or mirrored.weight < 10


def test_a_fit_guides_to_another_page_of_its_form_and_to_no_stranger():
    first, second = (read(scenes.invoice(number)[..., 0].copy()) for number in (482913, 175006))
    matcher = Matcher(read(scenes.wavy(scenes.invoice(482913)[..., 0].copy())[0]))
    guide = Guide(matcher.fit(first))
    assert guide.inliers(matcher.pairs(second)).weight > 0.9 * matcher.fit(second).weight > 100
    assert guide.inliers(matcher.pairs(read(PAGE))).weight < 5


def test_expecting_a_form_changes_no_pair_on_it_or_on_a_stranger():
    known, *others = (unpack(pack(read(scenes.invoice(number)[..., 0].copy()))) for number in (482913, 175006, 482913))
    picture = read(scenes.wavy(scenes.invoice(175006)[..., 0].copy())[0])
    plain, expecting = Matcher(picture), Matcher(picture)
    expecting.expect_form(known)
    for page in (*others, unpack(pack(read(PAGE)))):
        wanted, found = (matcher.pairs(page) for matcher in (plain, expecting))
        assert np.array_equal(found.picture_rows, wanted.picture_rows)
        assert np.array_equal(found.page_rows, wanted.page_rows)


def off_plane(anchors):
    page_xy, picture_xy = anchors
    return np.abs(transform(picture_xy, homography(picture_xy, page_xy)) - page_xy).max() * len(PAGE)


def test_a_flat_sheet_starts_from_its_plane_and_a_bent_one_from_its_keypoints():
    tilt = np.array([[0.95, 0.05, 10], [-0.03, 0.97, 30], [4e-5, 6e-5, 1]])
    tilted = cv2.warpPerspective(PAGE, tilt, PAGE.shape[::-1], borderValue=255)
    assert off_plane(placed(tilted).smooth_anchors()) < 0.1 < 1 < off_plane(placed(tilted).anchors())
    assert off_plane(placed(scenes.wavy(PAGE)[0]).smooth_anchors()) > 5


@pytest.mark.parametrize("bend", [scenes.wavy, scenes.folded])
def test_the_warp_follows_the_paper_to_a_pixel(bend):
    picture, seen = bend(PAGE)
    pair = register(PAGE, picture, placed(picture))
    found = cv2.remap(seen, pair.warp.picture_points().astype(np.float32), None, cv2.INTER_LINEAR)
    inked = cv2.remap(cv2.blur(PAGE, (16, 16)), pair.warp.grid, None, cv2.INTER_LINEAR) < 220
    errors = np.linalg.norm(found - pair.warp.grid, axis=2)[inked & pair.warp.visible()]
    assert np.percentile(errors, 95) < 1
    assert pair.strain > RIGID


@pytest.mark.parametrize(("part", "sought"), [(np.s_[500:800, 250:550], False), (np.s_[1000:, 250:], True)])
def test_other_print_on_a_flat_sheet_is_sought_as_a_fold_only_beyond_the_keypoints(part, sought):
    picture = PAGE.copy()
    picture[part] = scenes.prose(2)[..., 0][part]
    with patch.object(pairs, "RIGID", 0), patch.object(pairs, "align", wraps=pairs.align) as align:
        assert register(PAGE, picture, placed(picture)).lost > 20
    assert align.call_count == 1 + sought


def test_a_negative_close_up_is_laid_where_it_belongs():
    picture = 255 - cv2.resize(PAGE[300:700, 200:900], None, fx=1.3, fy=1.3)
    pair = register(PAGE, picture, placed(picture))
    assert cv2.boundingRect(pair.visible) == pytest.approx((200, 300, 700, 400), abs=4)
    assert np.corrcoef(pair.picture[310:690, 210:890].ravel(), PAGE[310:690, 210:890].ravel())[0, 1] > 0.95
    assert pair.strain < RIGID
