"""Keypoints, visual words and previews, each against a known answer."""

import cv2
import numpy as np
import pytest

from esdocimg.features import patches, strips
from esdocimg.features.keypoints import PAGE_BASE, Detection, pack, unpack
from esdocimg.features.multiprobe import likely_words
from esdocimg.features.preview import decode_preview, encode_preview, encode_thumbnail, page_picture
from esdocimg.features.record import KEYPOINT_BYTES, Description
from esdocimg.features.scalespace import ScaleSpace
from esdocimg.features.sizes import at_area
from esdocimg.features.spots import page_keypoints
from tests.search import scenes

PAGE = cv2.cvtColor(scenes.prose(1), cv2.COLOR_RGB2GRAY)


def words(page):
    return set(Description((), "", "", (), page_keypoints(np.ascontiguousarray(page)), b"", b"").words)


def read(picture):
    detection = Detection(at_area(picture, PAGE_BASE), 1200)
    return detection.keypoints(detection.turn_towards(np.zeros(1)))


@pytest.mark.parametrize("sigma", [2.5, 4.0, 9.0])
def test_a_gaussian_blob_is_found_at_its_place_and_size(sigma):
    y, x = np.indices((160, 200))
    image = 255 - 200 * np.exp(-((x - 90.3) ** 2 + (y - 70.6) ** 2) / (2 * sigma**2))
    blobs = ScaleSpace(image.round().astype(np.uint8)).blobs()
    best = blobs.strength.argmax()
    assert blobs.xy[best] == pytest.approx((90.3, 70.6), abs=0.06 * sigma)
    assert blobs.sigma[best] == pytest.approx(sigma, rel=0.08)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_reordering_a_patch_turns_it(quarters):
    space = ScaleSpace(PAGE[100:400, 100:400])
    blobs = space.blobs()[:50]
    straight, turned = (patches.cut(space, blobs, np.full(50, q * np.pi / 2, np.float32)) for q in (0, quarters))
    assert np.abs(straight[:, patches.turn_order(quarters)] - turned).mean() < 0.01


@pytest.mark.parametrize(
    "change", [lambda page: 255 - page, lambda page: page // 4 + 150, np.rot90], ids=["negative", "faded", "sideways"]
)
def test_words_outlast_polarity_contrast_and_turns(change):
    assert len(words(PAGE) & words(change(PAGE))) > 0.25 * len(words(PAGE))
    assert len(words(change(PAGE)) & words(scenes.prose(2)[..., 0])) < 0.02 * len(words(PAGE))


def test_packing_keeps_codes_and_places():
    spots = read(PAGE)
    packed = pack(spots)
    back = unpack(packed)
    assert len(packed) // KEYPOINT_BYTES == len(spots)
    assert back.frame == spots.frame
    assert ((back.codes > 0) == (spots.codes > 0)).all()
    assert np.abs(back.xy - spots.xy).max() < 0.2
    assert np.abs(np.log(back.sigma / np.minimum(spots.sigma, 73.5))).max() < 0.07
    assert np.cos(back.angle - spots.angle).min() > 0.99


def test_the_least_sure_bit_is_flipped_first():
    codes = np.full((1, 48), -2.0)
    codes[0, [0, 23, 19]] = 2.0, 0.1, -0.3
    assert likely_words(codes, np.zeros(1), 4) == ["800001", "800000", "800011", "800010"]


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("bits", [2, 4])
def test_strips_are_lossless(seed, bits):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(1, 60, 2)
    tones = rng.integers(0, 1 << bits, (height, width), np.uint8)[np.sort(rng.integers(0, height, height))]
    back, depth = strips.decode(strips.encode(tones, bits))
    assert depth == bits
    assert (back == tones).all()


@pytest.mark.parametrize("page", [scenes.prose(1), scenes.slide(1), scenes.artwork(1), scenes.scan(scenes.prose(1))])
def test_a_preview_looks_like_its_page(page):
    grey = cv2.cvtColor(page, cv2.COLOR_RGB2GRAY)
    preview = encode_preview(grey)
    assert np.corrcoef(cv2.resize(decode_preview(preview), grey.shape[::-1]).ravel(), grey.ravel())[0, 1] > 0.95
    assert page_picture(preview, encode_thumbnail(page)).shape == (*decode_preview(preview).shape, 3)


@pytest.mark.parametrize(("ink", "ground"), [(0, 50), (255, 205), (215, 245), (90, 130), (255, 0)])
def test_a_preview_keeps_print_on_any_ground(ink, ground):
    page = PAGE.copy()
    page[600:700] = ground + (ink - ground) * (1 - page[600:700] / 255)
    kept = decode_preview(encode_preview(page))
    assert np.corrcoef(kept[610:690].ravel(), page[610:690].ravel())[0, 1] > 0.9
