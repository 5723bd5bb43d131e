import io
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from benchmarks import paperwork
from benchmarks.paperwork import Text, overlap, pdf, rendered
from esdocimg import Library, UnreadableError, samples
from esdocimg.reading import read_page
from tests.diffing.forms import form
from tests.search import scenes


def scan(page, **options):
    return paperwork.scanned(page, np.random.default_rng(1), **options)


def only_page(original, copy):
    [page] = Library.diff(original, copy)
    return page


def kinds(page):
    return [difference.kind for difference in page.differences]


def test_ink_that_only_turns_a_three_into_an_eight_is_changed_print(invoice):
    original, forged = (replace(invoice, texts=(*invoice.texts, Text(60, 360, f"Pay {n}00"))) for n in (3, 8))
    assert kinds(only_page(pdf(original), scan(rendered(forged)))) == ["changed"]


def test_signatures_in_blue_and_black_are_added_ink_also_across_print(invoice):
    rng = np.random.default_rng(0)
    page = paperwork.signed(rendered(invoice), rng, place=(0.2, 0.68))
    page = only_page(pdf(invoice), scan(paperwork.signed(page, rng, ink=(30, 30, 30))))
    assert (page.verdict, kinds(page).count("added"), page.agrees) == ("marked", 2, True)


def test_a_stamp_is_added_ink_in_a_scan_that_comes_as_a_pdf(invoice):
    page = rendered(invoice)
    ink = cv2.putText(
        np.zeros(page.shape[:2], np.uint8), "RECEIVED", (300, 1400), cv2.FONT_HERSHEY_SIMPLEX, 2.2, 255, 6
    )
    ink = cv2.rectangle(ink, (280, 1320), (670, 1430), 255, 5)
    page[cv2.warpAffine(ink, cv2.getRotationMatrix2D((475, 1375), 6, 1), ink.shape[::-1]) > 127] = 200, 40, 40
    Image.open(io.BytesIO(scan(page))).save(wrapped := io.BytesIO(), "PDF", resolution=200)
    assert kinds(only_page(pdf(invoice), wrapped.getvalue())) == ["added"]


@pytest.mark.parametrize(
    ("printed", "verdict"), [(("Oslo", "", ""), "same"), (("Oslo", None, None), "same"), ((None, "", ""), "changed")]
)
def test_a_form_may_be_printed_with_or_without_its_empty_fields_but_not_without_a_filled_one(printed, verdict):
    assert only_page(form("Oslo", "", ""), scan(read_page(form(*printed), 1, 3_800_000))).verdict == verdict


def test_a_longer_bar_is_not_taken_for_a_shadow():
    pages = [samples.page(1), samples.page(1)]
    for page, right in zip(pages, (500, 700), strict=True):
        ImageDraw.Draw(page).rectangle((200, 1620, right, 1690), "#909090")
    assert only_page(*pages).verdict == "changed"


def test_an_added_decimal_point_is_changed_print(invoice):
    original = replace(invoice, texts=(*invoice.texts, Text(60, 360, "Pay 31 00")))
    forged = replace(invoice, texts=(*invoice.texts, Text(60, 360, "Pay 31.00")))
    assert kinds(only_page(pdf(original), scan(rendered(forged)))) == ["changed"]


def test_recoloured_print_is_changed_print():
    page = scenes.invoice(482913)
    other = page.copy()
    other[300:345, 320:480] = np.maximum(other[300:345, 320:480], (200, 20, 20))
    assert kinds(only_page(page, scenes.scan(other))) == ["changed"]


def test_a_folded_photograph_is_not_accused():
    page = scenes.invoice(482913)
    assert only_page(page, scenes.photo(scenes.folded(page)[0], side=2400)).verdict in ("same", "unsure")


def test_a_page_that_is_mostly_rewritten_is_changed_and_not_blurred():
    page = scenes.prose(1)
    other = np.vstack([page[:548], scenes.prose(2)[548:]])
    found = only_page(page, other)
    assert found.verdict == "changed"
    assert min(each.box[1] for each in found.differences) > 0.36


def test_part_of_a_page_is_never_the_same(invoice):
    whole = rendered(invoice, 130)
    part = whole[: len(whole) * 6 // 10]
    assert only_page(whole, part).reason == "the copy does not show all of the page"
    assert only_page(part, whole).reason == "the copy has print beyond the edges of the original"


def test_a_photograph_on_a_desk_is_laid_on_its_page():
    original, forged = samples.page(2), samples.page(2)
    ImageDraw.Draw(forged).rectangle((400, 232, 470, 260), "white")
    [change] = [each for each in only_page(original, samples.photograph(forged)).differences if each.kind == "changed"]
    assert overlap(change.box, np.array((400, 232, 470, 260)) / (samples.SIZE * 2))


def test_pages_are_paired_whatever_their_order(tmp_path):
    pages = [samples.page(seed).reduce(2) for seed in range(4)]
    blank = Image.new("RGB", pages[0].size, "white")
    for name, sheets in (("sent", pages), ("back", [pages[1], blank, pages[2], pages[0]])):
        sheets[0].save(tmp_path / f"{name}.tif", save_all=True, append_images=sheets[1:])
    found = Library.diff(tmp_path / "sent.tif", tmp_path / "back.tif")
    assert [(page.page, page.copy_page, page.verdict, page.agrees) for page in found] == [
        (1, 4, "same", False),
        (2, 1, "same", True),
        (3, 3, "same", True),
        (4, None, "missing", False),
        (None, 2, "extra", True),
    ]


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (40, 40), (300, 300)])
def test_specks_and_noise_do_not_pass_for_a_page(shape):
    noise = cv2.blur(np.random.default_rng(0).integers(0, 256, shape, np.uint8), (2, 2))
    page = samples.page(1).reduce(2)
    assert {only_page(page, noise).verdict, only_page(noise, page).verdict} == {"different"}


def test_an_unreadable_picture_is_named(invoice):
    with pytest.raises(UnreadableError, match=r"^the copy: "):
        only_page(pdf(invoice), b"not a picture")


def test_a_word_struck_out_on_a_dark_band_is_never_cleared():
    sheet = Image.fromarray(scenes.invoice(482913)).copy()
    sheet.paste("#202020", (90, 780, 1010, 900))
    scenes.write(sheet, (400, 820), "TOTAL DUE", 30, "white")
    struck = cv2.line(np.array(sheet), (395, 838), (570, 837), (20, 20, 40), 2)
    assert only_page(np.array(sheet), scenes.scan(struck)).verdict in ("changed", "unsure")
