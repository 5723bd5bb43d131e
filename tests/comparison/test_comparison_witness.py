"""What the recogniser says of one place, and what is made of it."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from esdocimg.comparison import witness
from esdocimg.comparison.inking import has_strokes
from esdocimg.comparison.judgement import SUBSTITUTED
from esdocimg.comparison.wording import _punctuated


def printed(text):
    sheet = Image.new("L", (400, 160), 255)
    ImageDraw.Draw(sheet).text((120, 66), text, 0, font_size=22)
    return np.array(sheet)


def heard(page, picture):
    return witness.testify(printed(page), cv2.GaussianBlur(printed(picture), (0, 0), 0.9), (0.3, 0.42, 0.34, 0.58))


def test_one_other_digit_in_a_number_is_a_substitution():
    assert heard("740.73", "240.73").substitution > SUBSTITUTED


@pytest.mark.parametrize(("page", "picture"), [("740.73", "740.73"), ("740.73", "218.50"), ("Rivas", "Rives")])
def test_the_same_number_another_row_and_a_letter_are_none(page, picture):
    assert heard(page, picture).substitution == 0


def test_rules_and_the_corner_of_a_band_are_no_glyphs():
    sheet, place = np.full((160, 400), 255, np.uint8), (np.s_[9:12, 15:17], np.ones((3, 2), bool))
    sheet[84:, 128:], sheet[74] = 40, 90
    assert not has_strokes(sheet, *place)
    assert has_strokes(printed("7"), *place)
    assert has_strokes(255 - printed("7"), *place)


@pytest.mark.parametrize(("read", "told"), [("429", "4.29"), ("4 29", "4.29"), ("929", "929"), ("1250", "1250")])
def test_a_point_is_put_back_only_beside_one_other_digit(read, told):
    assert _punctuated(read, "9.29") == told
