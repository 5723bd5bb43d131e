"""A scan of a later version is held against the images of the original's words, and only the rest is read."""

import io
from pathlib import Path

import cv2
import numpy as np
import pikepdf
import pytest
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from benchmarks.revisions import clauses, scan_of, typeset
from esdocimg import Library
from esdocimg.structure import overlap
from tests.redline.test_redline_digital import figure, table

TEXT = clauses(3)
OLD = [TEXT[0], f"The fee is 240.73 a month, and {TEXT[1]}", TEXT[2]]
NEW = [f"Unless agreed otherwise {TEXT[0]}", f"The fee is 740.73 a month, and {TEXT[1]}", TEXT[2]]
EDITS = [("", "Unless agreed otherwise"), ("240.73", "740.73")]


def changes(original, copy):
    [page] = Library.diff(original, copy)
    return [each for each in page.differences if each.kind == "changed"]


def words(differences):
    return [(each.was, each.now) for each in differences]


def test_the_edits_are_named_and_placed_on_a_sheet_that_lies_sideways():
    scan = scan_of(typeset(NEW), on_paper=lambda page, _: np.ascontiguousarray(np.rot90(page)))
    [page] = Library.diff(typeset(OLD), scan, draw=True)
    found = [each for each in page.differences if each.kind == "changed"]
    assert words(found) == EDITS
    assert found[0].copy_page == 1
    shown = page.panes[1]
    assert shown.image.shape[0] > shown.image.shape[1]
    assert overlap(shown.boxes[page.differences.index(found[0])], (0.1, 0.06, 0.4, 0.2)) > 0.9


def test_the_original_may_be_the_scan():
    assert words(changes(scan_of(typeset(NEW)), typeset(OLD))) == [each[::-1] for each in EDITS]


def test_a_scans_hidden_text_proves_nothing():
    with pikepdf.open(io.BytesIO(scan_of(typeset(NEW)))) as pdf, pikepdf.open(io.BytesIO(typeset(OLD))) as hidden:
        pdf.pages[0].add_underlay(hidden.pages[0])
        pdf.save(scan := io.BytesIO())
    assert words(changes(typeset(OLD), scan.getvalue())) == EDITS


@pytest.mark.parametrize(("seed", "differs"), [(1, False), (2, True)])
def test_pictures_and_rules_move_with_the_words_and_are_compared(seed, differs):
    old = typeset([TEXT[0], figure(1), TEXT[1], table("Oak", "12"), TEXT[2]])
    new = typeset([TEXT[0], figure(seed), TEXT[1], table("Oak", "12"), TEXT[2]], margin=100)
    [page] = Library.diff(old, scan_of(new))
    assert page.verdict in (("changed",) if differs else ("reflowed", "unsure"))


def test_a_word_that_a_pen_struck_out_on_moved_text_is_changed():
    def strike(page, _):
        return cv2.line(page, (290, 258), (520, 256), (20, 20, 90), 3)

    assert changes(typeset(TEXT), scan_of(typeset(TEXT, margin=100), on_paper=strike))


def test_a_script_that_cannot_be_read_is_aligned_by_its_images():
    if not (font := next(Path("/usr/share/fonts").rglob("DejaVuSerif.ttf"), None)):
        pytest.skip("needs a Cyrillic font")
    pdfmetrics.registerFont(TTFont("Cyrillic", font))
    russian = "договор сторона оплата срок товар поставка цена право условия месяц и в по не для каждый обязан вернуть"
    text = clauses(3, words=russian.split())
    old, new = (
        typeset([f"{text[0]} {word} {text[1]}", text[2]], "Cyrillic") for word in ("ежегодно", "ежемесячно без скидки")
    )
    [(was, now)] = words(changes(old, scan_of(new)))
    assert "ежегодно" in was.split() and len(was.split()) <= 2 and now is None
