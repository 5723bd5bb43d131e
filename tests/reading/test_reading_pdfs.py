from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from reportlab.lib.pdfencrypt import StandardEncryption

from esdocimg.errors import UnreadableError
from esdocimg.reading import limits, pdf, read_page
from esdocimg.reading.documents import open_document
from tests.reading.samples import drawn_pdf, endless_pdf, raw_pdf, read_pictures, text_pdf

AREA = 300 * 400
RED_CORNER = b"1 0 0 rg 0 300 100 100 re f"
RED, WHITE = [255, 0, 0], [255, 255, 255]


def test_a_page_is_rendered_at_the_area_in_rgb():
    page = read_page(raw_pdf(content=RED_CORNER), 1, 4 * AREA)
    assert page.shape == (800, 600, 3)
    assert [page[10, 10].tolist(), page[10, 590].tolist()] == [RED, WHITE]


def test_rotation_and_cropping():
    page = read_page(raw_pdf(b"/Rotate 90 /CropBox [0 200 100 400]", RED_CORNER), 1, 200 * 100)
    assert page.shape == (100, 200, 3)
    assert [page[50, 150].tolist(), page[50, 50].tolist()] == [RED, WHITE]


def test_a_page_metres_wide_costs_no_more():
    page = read_page(text_pdf(1, pagesize=(14400, 3600)), 1, 40_000)
    assert page.shape == (100, 400, 3)


def test_annotations_are_drawn():
    square = b"/Annots [<< /Type /Annot /Subtype /Square /Rect [0 300 100 400] /IC [1 0 0] /F 4 >>]"
    assert read_page(raw_pdf(square), 1, AREA)[50, 50].tolist() == RED


def test_a_filled_field_is_drawn_even_without_an_appearance():
    field = (
        b"<< /Type /Annot /Subtype /Widget /FT /Tx /T (a) /V (1234.50) /Rect [0 350 200 400] /DA (/Helv 20 Tf 0 g) >>"
    )
    form = b"/AcroForm << /Fields [5 0 R] /NeedAppearances true >>"
    page = read_page(raw_pdf(b"/Annots [5 0 R]", catalog=form, more=[field]), 1, AREA)
    assert (page[:50] < 100).sum() > 200
    assert page[5, 190].tolist() == WHITE


def test_an_owner_password_is_no_obstacle():
    content = text_pdf(1, encrypt=StandardEncryption("", "owner", canCopy=0))
    for password in (None, "meant for another file"):
        with open_document(content, password) as document:
            assert not document.locked
            assert np.array_equal(document.read(1, AREA), read_page(text_pdf(1), 1, AREA))


def test_a_locked_file_needs_its_password():
    content = text_pdf(1, encrypt="sesame")
    with pytest.raises(UnreadableError, match="needs a password"):
        read_page(content, 1, AREA)
    with pytest.raises(UnreadableError, match="password is wrong"):
        read_page(content, 1, AREA, password="barley")
    assert np.array_equal(read_page(content, 1, AREA, password="sesame"), read_page(text_pdf(1), 1, AREA))


@pytest.mark.parametrize(
    ("before", "after"),
    [(b"\xef\xbb\xbf", b""), (b"Content-Type: pdf\r\n\r\n", b"<html>"), (b"", bytes(200_000))],
    ids=len,
)
def test_stray_bytes_around_the_file(before, after):
    assert np.array_equal(read_page(before + text_pdf(1) + after, 1, AREA), read_page(text_pdf(1), 1, AREA))


@pytest.mark.parametrize("padding", [0, 200_000])
@pytest.mark.parametrize("share", [0.01, 0.5, 0.7])
def test_a_truncated_file_is_not_repaired_into_blank_pages(share, padding):
    content = text_pdf(1, 2, 3, 4)
    with pytest.raises(UnreadableError, match="truncated PDF"):
        read_page(content[: int(share * len(content))] + bytes(padding), 1, AREA)


def test_a_damaged_file():
    with pytest.raises(UnreadableError, match="damaged PDF"):
        read_page(b"%PDF-1.4\nnothing\n%%EOF\n", 1, AREA)


@pytest.mark.parametrize("number", [0, 3])
def test_a_page_that_is_not_there(number):
    with pytest.raises(UnreadableError, match=f"no page {number}"):
        read_page(text_pdf(1, 2), number, AREA)


def test_reopening_a_long_file_goes_unnoticed(monkeypatch):
    monkeypatch.setattr(pdf, "PAGES_PER_OPENING", 2)
    content = text_pdf(*range(5), encrypt="sesame")
    with open_document(content, "sesame") as document:
        pages = [document.read(number, AREA) for number in range(1, 6)]
    assert np.array_equal(pages, list(read_pictures(content, AREA, password="sesame")))


def test_too_many_pages(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAGES", 2)
    blank = drawn_pdf(lambda canvas: [canvas.showPage() for _ in range(3)])
    with pytest.raises(UnreadableError, match="limit of 2 pages"), open_document(blank):
        pass


def test_a_query_that_hangs_is_given_up_and_the_next_works(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("esdocimg.workers.limits.PAGE_SECONDS", 0.5)
        with pytest.raises(UnreadableError, match="longer than the limit"):
            read_page(endless_pdf(), 1, 1_000_000)
    assert read_page(raw_pdf(content=RED_CORNER), 1, AREA)[10, 10].tolist() == RED


def test_threads_get_their_own_pages():
    content = text_pdf(*range(6))
    with ThreadPoolExecutor(3) as threads:
        pages = list(threads.map(lambda number: read_page(content, number, AREA), range(1, 7)))
    assert np.array_equal(pages, list(read_pictures(content, AREA)))
