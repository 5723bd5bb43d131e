"""Two digital versions: only the words that went or came are named, and nothing else that changed is hidden."""

import io

import numpy as np
import pikepdf
import pytest
from PIL import Image as Pillow
from reportlab.platypus import Image, PageBreak, Table

from benchmarks.revisions import clauses, typeset
from esdocimg import Library
from esdocimg.reading import PicturePage, open_picture
from esdocimg.structure import overlap
from simulation.marks import photograph

TEXT = clauses(10)
NEW = "Nothing in this clause limits the rights of a consumer under the law of the place where she lives, or a remedy."
LONGER = [f"{NEW} {TEXT[0]}", *TEXT[1:]]


def redline(old, new, **options):
    return list(Library.diff(*(each if isinstance(each, bytes) else typeset(each) for each in (old, new)), **options))


def said(pages):
    return [(each.kind, each.was, each.now) for page in pages for each in page.differences]


def beside_the_insertion(pages):
    assert " ".join(now for _, was, now in said(pages) if was == "" and now and now in NEW) == NEW
    return [each for each in said(pages) if not (each[2] and each[2] in NEW)]


def words_in(pdf, number, box):
    with open_picture(pdf) as opened:
        return " ".join(word.text for word in PicturePage(opened, number).words if overlap(word.box, box) > 0.5)


def test_only_the_edited_words_are_named_with_their_places_on_both_sides():
    old, new = (
        typeset([*first, *TEXT[1:6], f"{TEXT[6][:200]} The fee is {fee} a month.", *TEXT[7:]])
        for first, fee in (([TEXT[0]], "240.73"), ([TEXT[0], clauses(1, 5)[0]], "740.73"))
    )
    pages = redline(old, new)
    assert [page.verdict for page in pages] == ["changed", "reflowed"]
    *inserted, fee = pages[0].differences
    assert " ".join(each.now for each in inserted) == clauses(1, 5)[0]
    assert all(each.was == "" and each.box[2] - each.box[0] < 0.005 for each in inserted)
    assert (fee.was, fee.now, fee.copy_page) == ("240.73", "740.73", 2)
    assert (words_in(old, 1, fee.box), words_in(new, 2, fee.copy_box)) == ("240.73", "740.73")
    assert not pages[1].agrees and not pages[1].differences


def running(version):
    def draw(canvas, page):
        canvas.drawString(76, 800, f"Terms of sale, version {version}")
        canvas.line(76, 60, 520, 60)
        canvas.drawString(280, 42, f"Page {page}")

    return draw


@pytest.mark.parametrize("layout", [{"margin": 120}, {"columns": 2}, {"alignment": 4}])
def test_words_that_only_lie_elsewhere_are_reflowed_past_headers_and_page_numbers(layout):
    pages = redline(typeset(TEXT, on_page=running(1)), typeset(TEXT, on_page=running(1), **layout))
    assert [(page.verdict, page.differences, page.reason) for page in pages] == [("reflowed", (), None)] * 2


def test_a_changed_header_is_named_and_breaks_no_paragraph():
    pages = redline(typeset(TEXT, on_page=running(1)), typeset(LONGER, on_page=running(2)))
    assert beside_the_insertion(pages) == [("changed", "1", "2")] * 2


def test_another_typeface_is_said_and_boxes_no_word():
    pages = redline(TEXT[:3], typeset(TEXT[:3], "Times-Roman"))
    assert [(page.verdict, page.reason) for page in pages] == [("reflowed", "some words are in other type")]


def test_clauses_that_change_places_are_a_change():
    [page] = redline(TEXT[:3], [TEXT[0], TEXT[2], TEXT[1]])
    assert page.verdict == "changed"
    assert " ".join(each.was for each in page.differences).strip() in TEXT[1:3]


def test_a_font_that_draws_another_digit_than_it_names_is_found_out():
    fee = '<font name="Times-Roman">The fee is 240 a month.</font>'
    with pikepdf.open(io.BytesIO(typeset([*LONGER[:2], fee]))) as pdf:
        [font] = [each for each in pdf.pages[0].Resources.Font.values() if each.BaseFont == "/Times-Roman"]
        font.Encoding = pikepdf.Dictionary(
            BaseEncoding=pikepdf.Name.WinAnsiEncoding, Differences=[50, pikepdf.Name.seven]
        )
        font.ToUnicode = pdf.make_stream(b"begincmap 1 beginbfrange <20> <7e> <0020> endbfrange endcmap")
        pdf.save(forged := io.BytesIO())
    assert beside_the_insertion(redline([*TEXT[:2], fee], forged.getvalue())) == [("changed", "240", "740")]


def figure(seed):
    Pillow.fromarray(photograph((200, 300), np.random.default_rng(seed))).save(content := io.BytesIO(), "PNG")
    return Image(content, 240, 160)


def table(*cells):
    return Table([["Item", "Price"], cells], (200, 100), style=[("GRID", (0, 0), (-1, -1), 0.5, "black")])


def watermark(canvas, _):
    canvas.setFillAlpha(0.12)
    canvas.setFontSize(110)
    canvas.drawString(120, 600, "DRAFT")


CASES = {
    "the same picture": (lambda: figure(1), lambda: figure(1), set()),
    "another picture": (lambda: figure(1), lambda: figure(2), {"changed"}),
    "a picture less": (lambda: figure(1), lambda: "", {"changed"}),
    "the same table": (lambda: table("Oak", "12"), lambda: table("Oak", "12"), set()),
    "no rules": (
        lambda: table("Oak", "12"),
        lambda: Table([["Item", "Price"], ["Oak", "12"]], (200, 100)),
        {"changed"},
    ),
    "struck out": (lambda: "No refund is due.", lambda: "<strike>No refund</strike> is due.", {"changed"}),
    "white words": (lambda: "A refund is due.", lambda: 'A refund is <font color="white">not</font> due.', set()),
    "whitened words": (lambda: "It is not due.", lambda: 'It is <font color="white">not</font> due.', {"changed"}),
}


@pytest.mark.parametrize("name", CASES)
def test_what_moves_with_the_text_is_still_compared(name):
    before, after, kinds = CASES[name]
    pages = redline([TEXT[0], before(), TEXT[1]], [LONGER[0], after(), TEXT[1]])
    assert {kind for kind, _, _ in beside_the_insertion(pages)} == kinds


def test_an_underline_is_wrapped_with_its_words_and_a_picture_passes_to_the_next_page():
    parts = [f"<u>{TEXT[0]}</u>", *TEXT[1:6]]
    pages = redline([*parts, figure(1), *TEXT[6:]], typeset([*parts, figure(1), *TEXT[6:]], margin=110))
    assert [page.verdict for page in pages] == ["reflowed"] * 2


def test_a_watermark_on_moved_text_is_added_ink():
    pages = redline(TEXT[:3], typeset(TEXT[:3], margin=100, on_page=watermark))
    assert (pages[0].verdict, said(pages)) == ("reflowed", [("added", "", "DRAFT")])


def test_ignored_words_are_no_change_but_their_page_has_still_moved():
    old, new = ([f"Sold to {name} {TEXT[0]}", TEXT[1]] for name in ("...", "Harbour Timber Limited"))
    assert said(redline(old, new)) == [("changed", "...", "Harbour Timber Limited")]
    [page] = redline(old, new, ignore="1:0.18,0.09,0.22,0.12")
    assert (page.verdict, page.differences) == ("reflowed", ())


def test_pages_that_have_not_reflowed_are_paired_and_compared_as_they_lie(monkeypatch):
    monkeypatch.setattr("esdocimg.features.keypoints.Detection", None)
    first, second, third = ([each, PageBreak()] for each in TEXT[:3])
    pages = redline(first + second + third, [TEXT[2], PageBreak(), TEXT[0], PageBreak(), TEXT[1]])
    assert [(page.copy_page, page.verdict, page.moved) for page in pages] == [
        (2, "same", False),
        (3, "same", False),
        (1, "same", True),
    ]


def test_a_page_that_only_the_copy_has_is_extra_also_after_moved_text():
    pages = redline(TEXT[:2], [*LONGER[:2], PageBreak(), "Certificate of completion"], allow_extra=True)
    assert [(page.verdict, page.agrees) for page in pages] == [("changed", False), ("extra", True)]
    assert pages[1].differences[0].now == "Certificate of completion"
