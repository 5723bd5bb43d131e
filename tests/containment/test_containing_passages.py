import cv2
import pytest

from esdocimg.registration.passages import Passage
from simulation import alterations


def cut_out(text, dpi, margin):
    page = alterations.rendered(alterations.typeset(text.split(), 11, 70), dpi)[..., 0]
    left, top, width, height = cv2.boundingRect(255 - page)
    return page[top - margin : top + height + margin, left - margin : left + width + margin].copy()


@pytest.mark.parametrize("text", ["Open Source", "should have", "Total amount"])
def test_two_words_are_no_passage_however_large(text):
    assert not [dpi for dpi in (200, 300, 450) for margin in (4, 16) if Passage(cut_out(text, dpi, margin)).is_text]


def test_a_sentence_is_a_passage():
    assert Passage(
        cut_out("The supplier shall deliver the goods within thirty days of the written order", 150, 30)
    ).is_text
