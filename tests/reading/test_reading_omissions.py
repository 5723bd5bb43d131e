"""What a viewer shows is drawn, or else the file fails with the cause."""

import subprocess
import sys

import numpy as np
import pytest
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont

from esdocimg.errors import UnreadableError
from esdocimg.reading import read_page
from esdocimg.reading.documents import open_document
from tests.reading.samples import drawn_pdf, encoded, page_image, raw_pdf, read_pictures, stream, text_pdf

AREA = 300 * 400


def annotated(entries, catalog=b"", more=()):
    annotation = b"<< /Type /Annot /F 4 /Rect [10 300 200 350] %s >>" % entries
    return raw_pdf(b"/Annots [5 0 R]", catalog=catalog, more=[annotation, *more])


def portfolio(*members, collection=b"/Collection << /View /D >>"):
    names = b" ".join(b"(%d) << /F (member-%d) /EF << /F %d 0 R >> >>" % (n, n, 5 + n) for n in range(len(members)))
    catalog = b"%s /Names << /EmbeddedFiles << /Names [%s] >> >>" % (collection, names)
    return raw_pdf(content=b"0 0 50 50 re f", catalog=catalog, more=map(stream, members))


def test_a_form_that_lost_its_acroform_in_a_merge_looks_as_before():
    field = b"/Subtype /Widget /FT /Tx /T (sum) /V (1,280.00) /AP << /N 6 0 R >>"
    look = [stream(b"BT /Helv 20 Tf 2 9 Td (1,280.00) Tj ET", b"/Subtype /Form /BBox [0 0 190 50]")]
    merged = read_page(annotated(field, more=look), 1, AREA)
    assert (merged < 100).sum() > 300
    assert np.array_equal(merged, read_page(annotated(field, b"/AcroForm << /Fields [5 0 R] >>", look), 1, AREA))


@pytest.mark.parametrize(
    ("entries", "one", "other"),
    [
        (b"/Widget /FT /Tx /T (a) /DA (/Helv 20 Tf 0 g) /V (%s)", b"12.50", b"72.50"),
        (b"/Widget /FT /Btn /T (a) /AS /%s", b"Yes", b"Off"),
        (b"/FreeText /DA (/Helv 20 Tf 0 g) /Contents (Paid %s)", b"\\) in full", b"in part"),
        (b"/Stamp /Name /%s", b"Approved", b"Expired"),
        (b"/Line /C [1 0 0] /L [10 300 200 %s]", b"350", b"320"),
        (b"/Polygon /C [0 0 1] /Vertices [10 300 200 350 %s 350]", b"100", b"20"),
    ],
)
def test_annotations_saved_without_an_appearance_are_drawn(entries, one, other):
    form = b"/AcroForm << /Fields [] >>"
    first, second = (read_page(annotated(b"/Subtype " + entries % value, form), 1, AREA) for value in (one, other))
    assert (first != second).any(axis=2).sum() > 20


def test_a_portfolios_members_follow_its_cover():
    members = text_pdf(1, 2), encoded(page_image()), portfolio(text_pdf(3))
    cover, *rest = read_pictures(portfolio(*members), AREA)
    expected = [page for member in members for page in read_pictures(member, AREA)]
    assert (cover[-5, 5].tolist(), len(rest)) == ([0, 0, 0], 5)
    assert all(map(np.array_equal, rest, expected))


def test_an_ordinary_attachment_is_no_page():
    assert len(list(read_pictures(portfolio(text_pdf(1), collection=b""), AREA))) == 1


def test_a_locked_member_locks_the_portfolio():
    content = portfolio(text_pdf(1, encrypt="sesame"))
    with pytest.raises(UnreadableError, match="member-0 in the portfolio: the PDF is locked"):
        read_page(content, 1, AREA)
    with open_document(content, "sesame") as document:
        assert (document.locked, document.pages) == (True, 2)


SCAN = b"/Subtype /Image /Width 320 /Height 400 /BitsPerComponent 8 /ColorSpace /DeviceRGB /Filter /DCTDecode"


def scan(content):
    return raw_pdf(
        b"/Resources << /XObject << /I 5 0 R >> >>", b"300 0 0 400 0 0 cm /I Do", more=[stream(content, SCAN)]
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (portfolio(b"words"), "member-0 in the portfolio: not a PDF"),
        (portfolio(portfolio(portfolio(portfolio(text_pdf(1))))), "limit of 3 portfolios"),
        (raw_pdf(catalog=b"/NeedsRendering true /AcroForm << /XFA 5 0 R >>", more=[stream(b"<xdp/>")]), "dynamic XFA"),
        (scan(bytes(500)), "cannot be decoded"),
        (annotated(b"/Subtype /FreeText /Contents <FEFFD55C>", b"/AcroForm << >>"), "saved undrawn"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_drawn_fails_with_its_cause(content, cause):
    with pytest.raises(UnreadableError, match=cause):
        read_page(content, 1, AREA)


def test_a_static_xfa_form_and_a_white_scan_are_read():
    static = raw_pdf(content=b"0 0 50 50 re f", catalog=b"/AcroForm << /XFA 5 0 R >>", more=[stream(b"<xdp/>")])
    assert read_page(static, 1, AREA).min() == 0
    assert read_page(scan(encoded(page_image().point(lambda _: 255), "JPEG")), 1, AREA).min() == 255


WITHOUT_FONTS = """
import ctypes, sys
from pypdfium2 import raw
from esdocimg.errors import UnreadableError
from esdocimg.reading.documents import open_document

folders = (ctypes.POINTER(ctypes.c_char) * 2)(ctypes.create_string_buffer(sys.argv[1].encode()), None)
raw.FPDF_DestroyLibrary()
raw.FPDF_InitLibraryWithConfig(raw.FPDF_LIBRARY_CONFIG(version=2, m_pUserFontPaths=folders))
for path in sys.argv[2:]:
    try:
        with open_document(path) as document:
            print(document.read(1, 10_000).ndim)
    except UnreadableError as error:
        print(ascii(str(error)))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only there can PDFium be kept from the machine's fonts")
def test_letters_that_no_font_can_draw_fail_the_file_unless_they_are_invisible(tmp_path):
    def write(canvas, mode):
        text = canvas.beginText(30, 300)
        text.setFont("HYSMyeongJo-Medium", 14)
        text.setTextRenderMode(mode)
        text.textLine("청구 금액")
        canvas.drawText(text)

    pdfmetrics.registerFont(UnicodeCIDFont("HYSMyeongJo-Medium"))
    (tmp_path / "shown").write_bytes(drawn_pdf(lambda canvas: write(canvas, 0)))
    (tmp_path / "hidden").write_bytes(drawn_pdf(lambda canvas: write(canvas, 3)))
    (tmp_path / "symbols").write_bytes(drawn_pdf(lambda canvas: canvas.drawString(30, 300, "Œuvre š “α ≤ Ω” ﬁ € ✓")))
    paths = [tmp_path / name for name in ("no-fonts", "shown", "hidden", "symbols")]
    run = subprocess.run([sys.executable, "-c", WITHOUT_FONTS, *paths], capture_output=True, text=True, check=True)
    shown, *others = run.stdout.splitlines()
    assert "the font HYSMyeongJo-Medium is not embedded" in shown
    assert others == ["3", "3"]
