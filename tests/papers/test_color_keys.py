import math

import numpy as np
import pytest

from esdocimg.features.colors import FEATURE_SETS, THRESHOLD, color_key, tanimoto

ROOT2, ROOT3, ROOT6 = math.sqrt(2), math.sqrt(3), math.sqrt(6)
GREY_AXES = [*[1 / ROOT3] * 3, 1 / ROOT2, 0, -1 / ROOT2, -1 / ROOT6, 2 / ROOT6, -1 / ROOT6]


def picture(*colors):
    return np.array([colors], np.uint8)


def mixed(seed, shape=(40, 30)):
    rng = np.random.default_rng(seed)
    pixels = rng.normal(size=(*shape, 3)) @ rng.normal(0, 20, (3, 3)) + rng.uniform(80, 170, 3)
    return pixels.clip(0, 255).astype(np.uint8)


def test_worked_example():
    # Six pixels at (100, 110, 120) ± 30·(1, 2, 2), ± 20·(2, 1, -2) and ± 10·(2, -2, 1): three perpendicular
    # directions of length 3, so the variances are 90²/3, 60²/3 and 30²/3.
    centre = np.array([100, 110, 120])
    arms = [30 * np.array([1, 2, 2]), 20 * np.array([2, 1, -2]), 10 * np.array([2, -2, 1])]
    key = color_key(picture(*(centre + sign * arm for arm in arms for sign in (1, -1))))
    vectors = [value / 3 for value in (1, 2, 2, 2, 1, -2, -2, 2, -1)]
    assert key == pytest.approx([*vectors, 2.7, 1.2, 0.3, -28, -18, -8])


def test_a_grey_page_has_fixed_second_and_third_vectors():
    # A quarter black: each channel's variance is 255²·3/16, and all three lie along the grey axis.
    key = color_key(picture((0, 0, 0), *[(255, 255, 255)] * 3))
    assert key == pytest.approx([*GREY_AXES, 3 * 255**2 * 3 / 16 / 1000, 0, 0, *[63.25] * 3], abs=1e-9)


def test_a_plain_picture_has_a_key():
    assert color_key(picture((200, 128, 0))) == pytest.approx([*GREY_AXES, 0, 0, 0, 72, 0, -128], abs=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_the_key_rebuilds_the_covariance_and_ignores_the_layout(seed):
    rgb = mixed(seed)
    key = np.array(color_key(rgb))
    vectors, values = key[:9].reshape(3, 3), key[9:12] * 1000
    assert vectors @ vectors.T == pytest.approx(np.eye(3), abs=1e-9)
    assert vectors.T * values @ vectors == pytest.approx(np.cov(rgb.reshape(-1, 3).T, bias=True))
    assert values[0] >= values[1] >= values[2]
    assert color_key(np.rot90(rgb)) == pytest.approx(key)


def test_sampling_a_large_picture_keeps_its_variance():
    rgb = mixed(0, (700, 900))
    exact = np.linalg.eigvalsh(np.cov(rgb.reshape(-1, 3).T, bias=True))[::-1] / 1000
    assert color_key(rgb)[9:12] == pytest.approx(exact, rel=0.03)


def test_tanimoto_worked_examples():
    a = [1, 0, 0, 0, 1, 0, 0, 0, 1, 3, 2, 1, 2, 0, 0]
    b = [0, 1, 0, 0, 1, 0, 0, 0, 1, 1, 1, 1, 1, 1, 0]
    expected = {"F1": 0 / 2, "F2": 1 / 3, "F3": 2 / 4, "F4": 2 / 6, "F5": 3 / 7, "F6": 4 / 8, "F7": 10 / 19}
    assert {name: tanimoto(a, b, name) for name in FEATURE_SETS} == pytest.approx(expected)
    assert tanimoto(a, [-value for value in a]) == pytest.approx(-1 / 3)
    assert tanimoto([0] * 15, [0] * 15) == 1


@pytest.mark.parametrize("features", FEATURE_SETS)
def test_tanimoto_is_symmetric_and_bounded(features):
    for a, b in np.random.default_rng(0).normal(size=(50, 2, 15)):
        assert -1 / 3 <= tanimoto(a, b, features) == tanimoto(b, a, features) < 1
        assert tanimoto(a, a, features) == pytest.approx(1)


def test_the_threshold_parts_a_faded_copy_from_another_colour():
    red = picture(*[(220, 40, 40)] * 3, (255, 255, 255))
    assert tanimoto(color_key(red), color_key((red * 0.95).astype(np.uint8))) > THRESHOLD
    assert tanimoto(color_key(red), color_key(red[..., ::-1])) < THRESHOLD
