"""Two digital pages have no noise to excuse, and what is added by a service or a printer is no change."""

import io
import json
import random

import numpy as np
import pikepdf
import pytest
from PIL import Image
from reportlab.lib.pagesizes import A0, A4
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from benchmarks import paperwork
from esdocimg import Library, UsageError, samples
from esdocimg.cli import main
from esdocimg.diffing.order import out_of_order
from esdocimg.reading import read_page
from simulation.marks import photograph

TEXTS = paperwork.contract(random.Random(1), "Helvetica", 11).texts[:20]


def document(*draws, size=A4, shift=0):
    """A page of text for each function, which draws the rest."""
    canvas = Canvas(content := io.BytesIO(), pagesize=size)
    for draw in draws:
        canvas.setFont("Helvetica", 11)
        for text in TEXTS:
            canvas.drawString(text.x + shift, text.y + shift, text.words)
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return content.getvalue()


def nothing(canvas):
    pass


def typed(words, x=65, y=400, size=11, colour=(0, 0, 0), alpha=1, turn=0):
    def draw(canvas):
        canvas.setFont("Helvetica", size)
        canvas.setFillColorRGB(*colour, alpha)
        canvas.translate(x, y)
        canvas.rotate(turn)
        canvas.drawString(0, 0, words)

    return draw


def bar(left, bottom, width, height, *colour):
    def draw(canvas):
        canvas.setFillColorRGB(*colour)
        canvas.rect(left, bottom, width, height, stroke=0, fill=1)

    return draw


def photo(seed):
    picture = ImageReader(Image.fromarray(photograph((200, 300), np.random.default_rng(seed))))
    return lambda canvas: canvas.drawImage(picture, 100, 150, 300, 200)


def signature(canvas):
    canvas.setStrokeColorRGB(0.1, 0.15, 0.55)
    for step in range(6):
        x = 300 + 18 * step
        canvas.bezier(x, 200, x + 40, 250 - 5 * step, x - 20, 170 + 3 * step, x + 18, 200)


CASES = {
    "a comma for a point": (typed("Pay 1,250 now"), typed("Pay 1.250 now"), "changed", ("1,250", "1.250")),
    "a minus": (typed("310.00", 100), typed("-310.00", 96.337), "changed", ("310.00", "-310.00")),
    "a clause in blue": (nothing, typed("No refund is due.", colour=(0, 0, 0.8)), "changed", ("", "No refund is due.")),
    "a clause in pale grey": (nothing, typed("No refund.", colour=(0.85,) * 3), "changed", ("", "No refund.")),
    "a white-out": (nothing, bar(60, 766, 480, 14, 1, 1, 1), "changed", (TEXTS[0].words, "")),
    "a redaction": (nothing, bar(60, 766, 480, 14, 0, 0, 0), "changed", None),
    "a longer bar": (bar(65, 300, 200, 20, 0.7, 0.8, 0.9), bar(65, 300, 230, 20, 0.7, 0.8, 0.9), "changed", None),
    "another photograph": (photo(1), photo(2), "changed", None),
    "a watermark": (nothing, typed("DRAFT", 150, 450, 110, alpha=0.12, turn=40), "marked", None),
    "a highlight": (nothing, bar(60, 766, 200, 14, 1, 1, 0, 0.4), "marked", None),
    "a signature": (nothing, signature, "marked", None),
    "a line at the edge": (nothing, typed("Envelope ID: 4F1C-77", 20, 822, 8), "marked", ("", "Envelope ID: 4F1C-77")),
    "invisible text": (nothing, typed("No refund is due.", colour=(1, 1, 1)), "same", None),
}


@pytest.mark.parametrize("name", CASES)
def test_whatever_differs_is_changed_or_added(name):
    before, after, verdict, words = CASES[name]
    [page] = Library.diff(document(before), document(after))
    assert page.verdict == verdict
    assert "unclear" not in {each.kind for each in page.differences}
    if words:
        assert [(each.was, each.now) for each in page.differences] == [words]


def test_a_small_digit_on_a_large_sheet_counts():
    [page] = Library.diff(*(document(typed(f"Wall {n}0 mm", 900, 2000, 6), size=A0) for n in (3, 8)))
    assert [(each.kind, each.was, each.now) for each in page.differences] == [("changed", "30", "80")]


@pytest.mark.parametrize("shift", [0.13, 7.3])
def test_print_that_another_program_has_placed_anew_is_the_same(shift):
    assert [page.verdict for page in Library.diff(document(nothing), document(nothing, shift=shift))] == ["same"]


@pytest.mark.parametrize("flags", [0, 4 | 32], ids=["only on the screen", "only on paper"])
def test_what_a_printer_leaves_out_or_adds_is_no_difference(flags):
    with pikepdf.open(io.BytesIO(document(nothing))) as pdf:
        font = pikepdf.Dictionary(Type=pikepdf.Name.Font, Subtype=pikepdf.Name.Type1, BaseFont=pikepdf.Name.Helvetica)
        look = pdf.make_stream(
            b"1 1 118 28 re S BT /F 14 Tf 10 10 Td (Send form) Tj ET",
            BBox=[0, 0, 120, 30],
            Resources={"/Font": {"/F": font}},
        )
        note = pikepdf.Dictionary(Subtype=pikepdf.Name.Stamp, Rect=[300, 200, 420, 230], F=flags, AP={"/N": look})
        pdf.pages[0].Annots = [note]
        pdf.save(original := io.BytesIO())
        note.F = 4 if flags else 2
        pdf.pages[0].Annots = [note]
        pdf.save(printed := io.BytesIO())
    scan = paperwork.scanned(read_page(printed.getvalue(), 1, 3_800_000), np.random.default_rng(0))
    assert [page.verdict for page in Library.diff(original.getvalue(), scan)] == ["same"]


def test_a_fax_that_shrinks_the_page_for_its_header_is_marked():
    page = Image.fromarray(read_page(document(nothing), 1, 3_800_000))
    sheet = Image.fromarray(
        read_page(
            paperwork.pdf(
                paperwork.Sheet("Courier", 10, (paperwork.Text(30, 826, "12/31/2026 09:14 FAX 555 0100 P.001"),))
            ),
            1,
            3_800_000,
        )
    )
    sheet.paste(page.resize((page.width * 95 // 100, page.height * 95 // 100)), (40, 100))
    [found] = Library.diff(document(nothing), np.asarray(sheet.convert("L").point(lambda grey: 255 * (grey > 170))))
    assert (found.verdict, [each.kind for each in found.differences]) == ("marked", ["added"])


def test_ignored_boxes_and_extra_pages_leave_the_exit_code_alone(tmp_path, capsys):
    (sent := tmp_path / "sent.pdf").write_bytes(document(typed("Date: ")))
    with pikepdf.open(io.BytesIO(document(typed("Date: 31 December")))) as pdf:
        samples.page(1).save(certificate := io.BytesIO(), "PDF")
        with pikepdf.open(certificate) as extra:
            pdf.pages.extend(extra.pages)
            pdf.save(back := tmp_path / "back.pdf")
    ignore, codes = ("--ignore", "all:0.1,0.5,0.5,0.54"), []
    for options in ((), ignore, ("--allow-extra",), (*ignore, "--allow-extra")):
        codes.append(main(["diff", str(sent), str(back), "--json", *options]))
    assert codes == [1, 1, 1, 0]
    assert [json.loads(line)["verdict"] for line in capsys.readouterr().out.splitlines()[-2:]] == ["same", "extra"]


@pytest.mark.parametrize(
    "place", ["0.1,0.1,0.2,0.2", "0:0,0,1,1", "1:0,0,1", "1:0.5,0,0.4,1", "all:0,0,9,9", "2:0,0,1,1", "1:0,0,nan,1"]
)
def test_a_wrong_box_is_refused(place):
    with pytest.raises(UsageError, match="Cannot ignore"):
        list(Library.diff(document(nothing), document(nothing), ignore=place))


def test_a_booklets_pages_are_not_out_of_order():
    assert not out_of_order({1: 1, 2: 2, 7: 2, 3: 3, 6: 3, 4: 4, 5: 4}, 7)
    assert out_of_order({1: 2, 2: 3, 3: 4, 4: 1}, 4) == {4}


def test_faded_pages_are_compared_like_any_other():
    pages = [np.asarray(samples.page(seed).convert("L")) // 10 + 220 for seed in (1, 2)]
    scans = [paperwork.scanned(np.dstack([page] * 3), np.random.default_rng(0)) for page in pages]
    assert [(page.agrees, page.blank) for page in Library.diff(*scans)] == [(False, False)]
    assert [page.verdict for page in Library.diff(*pages)] == ["different"]
