"""What verification says of a pair whose differences are known."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from esdocimg.comparison.comparing import compare, compare_sibling
from esdocimg.comparison.exact import differing_cells
from esdocimg.comparison.judgement import CREASED
from esdocimg.features.preview import decode_preview, encode_preview
from esdocimg.features.sizes import grey
from esdocimg.registration.outlines import corners_of
from esdocimg.registration.pair import register
from esdocimg.registration.placing import fitted, readings
from tests.search import scenes
from tests.search.scenes import invoice, photo, scan

PAGE = invoice(482913)
TOTAL = (600, 840)


def verified(page, picture):
    fit = next(filter(None, (fitted(next(readings(page)), each) for each in readings(picture))))
    return compare(register(decode_preview(encode_preview(grey(page))), grey(picture), fit))


def kinds_at(evidence, x, y):
    x, y = x / PAGE.shape[1], y / PAGE.shape[0]
    return {d.kind for d in evidence.differences if d.box[0] <= x <= d.box[2] and d.box[1] <= y <= d.box[3]}


def with_total(digit, size, ink, ground):
    sheet = Image.fromarray(PAGE).copy()
    sheet.paste(ground, (90, 780, 1010, 960))
    scenes.write(sheet, (TOTAL[0] - 0.3 * size, TOTAL[1] - 0.6 * size), f"{digit}90.45", size, ink)
    return np.asarray(sheet)


@pytest.mark.parametrize(
    ("size", "ink", "ground"),
    [
        (14, "black", "white"),
        (110, "black", "white"),
        (22, "white", "#203050"),
        (22, "black", "#8b2030"),
        (22, "#aaa", "white"),
    ],
    ids=["small", "large", "light on dark", "dark on dark", "pale"],
)
def test_another_digit_is_boxed_at_any_size_and_on_any_ground(size, ink, ground):
    page, other = (with_total(digit, size, ink, ground) for digit in (1, 8))
    assert not verified(page, scan(page)).shows("changed")
    changes = [each.box for each in verified(page, scan(other)).differences if each.kind == "changed"]
    assert changes
    assert np.abs(np.reshape(changes, (-1, 2)) * PAGE.shape[1::-1] - TOTAL).max() < size + 16


def test_folds_are_no_evidence_of_other_print():
    evidence = verified(PAGE, photo(scenes.folded(PAGE)[0]))
    assert not evidence.shows("changed")
    assert evidence.checked > 0.7


def test_a_paler_word_is_changed_print_unless_the_sheet_is_crumpled():
    page = scenes.prose(1)
    paled = page.copy()
    paled[500:580, 400:560] = 255 - (255 - page[500:580, 400:560]) // 3
    flat = verified(page, scan(paled))
    assert flat.shows("changed")
    assert not compare(replace(flat.pair, strain=CREASED)).shows("changed")


@pytest.mark.parametrize("trouble", ["finger", "blur", "glare"])
def test_print_that_cannot_be_read_is_unclear(trouble):
    picture = PAGE.copy()
    if trouble == "finger":
        cv2.ellipse(picture, (150, 1130), (220, 60), 15, 0, 360, (190, 140, 120), -1)
    elif trouble == "glare":
        y, x = np.indices(PAGE.shape[:2])[..., None]
        picture = 255 - ((255 - 0.75 * PAGE) * (np.hypot(x - 200, y - 1130) / 90 - 1.2).clip(0, 1)).astype(np.uint8)
    else:
        picture[1000:] = cv2.GaussianBlur(picture, (0, 0), 5)[1000:]
    evidence = verified(PAGE, scan(picture))
    assert not evidence.shows("changed")
    assert kinds_at(evidence, 200, 1135) == {"unclear"}
    assert 0.3 < evidence.checked < 0.95


def test_a_stamp_and_a_signature_are_added_ink():
    evidence = verified(PAGE, scan(scenes.signed(PAGE)))
    assert kinds_at(evidence, 700, 280) == kinds_at(evidence, 750, 880) == {"added"}
    assert not evidence.shows("changed")


def test_a_page_of_the_same_form_is_judged_as_if_it_were_registered_itself():
    known = verified(PAGE, scan(other := invoice(482967)))
    sibling = decode_preview(encode_preview(grey(other)))
    assert kinds_at(known, 390, 233) == {"changed"}
    assert compare_sibling(known, sibling, differing_cells(known.pair.page, sibling)).differences == ()
    assert differing_cells(sibling, grey(scenes.prose(1))) is None


def test_corners_stay_in_order_when_the_picture_shows_the_horizon():
    corners = np.array(corners_of(np.array([[1, 0, -0.5], [0, 2, -1.2], [0, 2, -0.4]])), np.float32)
    assert cv2.isContourConvex(corners)
    assert cv2.contourArea(corners, oriented=True) > 0
