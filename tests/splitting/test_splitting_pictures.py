"""Pages come out upright, one to a sheet, on paper of their size, and without a camera's notes."""

import io
import random

import cv2
import numpy as np
import pikepdf
import pytest
from PIL import ExifTags, Image

from benchmarks import paperwork
from esdocimg import Library, SortedDocument, SortedPage
from esdocimg.splitting.images import bare_jpeg
from tests.reading.samples import encoded, page_image
from tests.splitting.stacks import UPRIGHT, bound, document, drawn, opened, with_position

LEFT, RIGHT = ((0, 0), (0.5, 0), (0.5, 1), (0, 1)), ((0.5, 0), (1, 0), (1, 1), (0.5, 1))
COLORS = {"red": (255, 0, 0), "blue": (0, 0, 255)}


def millimetres(content):
    with opened(content) as pdf:
        return [tuple(round(float(side) * 25.4 / 72) for side in list(page.MediaBox)[2:]) for page in pdf.pages]


def pictures(content):
    """All the pixels that each page holds, seen or not."""
    with opened(content) as pdf:
        images = [image for page in pdf.pages for image in page.Resources.XObject.as_dict().values()]
        return [np.asarray(pikepdf.PdfImage(image).as_pil_image()) for image in images]


def colors(content):
    return [
        [name for name, color in COLORS.items() if (np.abs(each - np.array(color)).max(axis=2) < 60).any()]
        for each in pictures(content)
    ]


def spread(kind="PDF", left="red", right="blue"):
    picture = Image.new("RGB", (420, 297), left)
    picture.paste(right, (210, 0, 420, 297))
    picture.paste("white", (200, 0, 220, 297))
    return encoded(picture, kind, resolution=254)


def likeness(first, second):
    small = (cv2.resize(each, (60, 80), interpolation=cv2.INTER_AREA).ravel() for each in (first, second))
    return np.corrcoef(*small)[0, 1]


def test_turned_pages_and_spreads_come_out_as_the_stored_pages(tmp_path):
    sheets = [paperwork.invoice(random.Random(seed), size=12) for seed in (3, 4)]
    sheets += [paperwork.contract(random.Random(seed), "Helvetica", 12) for seed in (1, 2)]
    ann, bob, cat, terms = (paperwork.rendered(each, 130) for each in sheets)
    (sent := tmp_path / "sent").mkdir()
    for name, own in (("ann", sheets[::3]), ("bob", sheets[1:2]), ("cat", sheets[2:3])):
        (sent / f"{name}.pdf").write_bytes(paperwork.pdf(*own))
    scans = [Image.fromarray(each) for each in (np.rot90(ann, 2), np.rot90(terms), np.rot90(np.hstack([bob, cat])))]
    stack = encoded(scans[0], "PDF", save_all=True, append_images=scans[1:], resolution=130)
    with Library(tmp_path / "store") as library:
        library.index(sent, workers=1)
        written = library.split(stack, list(library.sort(stack, workers=1)), tmp_path / "out")
    assert {path.stem: numbers for path, numbers in written.items()} == {"ann": [1, 2], "bob": [3], "cat": [3]}
    for name, pages in (("ann", [ann, terms]), ("bob", [bob]), ("cat", [cat])):
        part = (tmp_path / f"out/{name}.pdf").read_bytes()
        assert min(map(likeness, drawn(part, pixels=500_000), pages)) > 0.95
    assert np.allclose(millimetres(part), (210, 297), atol=2)


@pytest.mark.parametrize("kind", ["PDF", "JPEG", "PNG"])
@pytest.mark.parametrize("quarters", range(4))
def test_a_file_that_was_fed_sideways_comes_out_upright(tmp_path, kind, quarters):
    stack = encoded(page_image().rotate(-90 * quarters, expand=True), kind)
    part = bound(tmp_path, [stack], [document("ann", (1, UPRIGHT[quarters:] + UPRIGHT[:quarters]))])["ann"]
    assert likeness(drawn(part)[0], np.asarray(page_image())) > 0.95


def test_each_half_of_a_spread_holds_no_pixel_of_the_other(tmp_path):
    parts = bound(tmp_path, [spread()], [document("ann", (1, LEFT)), document("bob", (1, RIGHT))])
    assert {path: colors(part) for path, part in parts.items()} == {"ann": [["red"]], "bob": [["blue"]]}
    assert millimetres(parts["ann"]) == [(21, 30)]


def test_a_booklet_is_cut_into_its_pages_in_order(tmp_path):
    parts = bound(tmp_path, [spread(), spread(right="white")], [document("ann", (1, RIGHT), (1, LEFT), (2, LEFT))])
    assert (list(parts), colors(parts["ann"])) == (["ann"], [["blue"], ["red"], ["red"]])
    assert len(set(millimetres(parts["ann"]))) == 1


def test_unknown_print_beside_a_page_goes_with_the_rest_alone(tmp_path):
    unknown = SortedDocument(None, (SortedPage(None, 1, "extra"),))
    parts = bound(tmp_path, [spread("JPEG")], [document("ann", (1, LEFT)), unknown])
    assert {path: colors(part) for path, part in parts.items()} == {"ann": [["red"]], None: [["blue"]]}


def test_a_sheet_that_cannot_be_cut_cleanly_stays_whole(tmp_path):
    over = ((0.3, 0), (0.8, 0), (0.8, 1), (0.3, 1))
    documents = [document("ann", (1, LEFT)), document("bob", (1, over)), document("cat", (2, LEFT), 2)]
    parts = bound(tmp_path, [spread("PNG")] * 2, documents)
    assert {path: colors(part) for path, part in parts.items()} == {"cat": [[*COLORS]], None: [[*COLORS]]}


def test_a_photograph_loses_its_position_and_no_pixel(tmp_path):
    photo = with_position(page_image())
    part = bound(tmp_path, [photo + with_position(page_image(1))], [document("ann", 1)])["ann"]
    assert b"secret" in photo
    assert b"secret" not in part
    assert np.array_equal(pictures(part)[0], Image.open(io.BytesIO(photo)))


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"keep_rgb": True}])
def test_a_jpeg_without_metadata_stays_as_it_is(options):
    plain = encoded(page_image(), "JPEG", **options)
    assert bare_jpeg(encoded(page_image(), "JPEG", comment="a \xff\xd9", **options) + b"more") == plain


@pytest.mark.parametrize("mode", ["1", "L", "RGB"])
def test_other_pictures_keep_their_pixels(tmp_path, mode):
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (40, 30, 3), np.uint8)).convert(mode)
    assert np.array_equal(pictures(bound(tmp_path, [encoded(image)], [])[None])[0], image)


def camera():
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FNumber] = 1.8
    return exif


@pytest.mark.parametrize(
    ("kind", "size", "options", "paper"),
    [
        ("PNG", (874, 1240), {"dpi": (150, 150)}, (148, 210)),
        ("JPEG", (825, 1275), {"dpi": (75, 75)}, (279, 432)),
        ("PNG", (630, 1600), {"dpi": (200, 200)}, (80, 203)),
        ("TIFF", (1728, 1143), {"dpi": (204, 98)}, (215, 296)),
        ("JPEG", (1728, 1143), {"dpi": (204, 98)}, (215, 296)),
        ("JPEG", (1240, 1754), {"dpi": (72, 72)}, (210, 297)),
        ("PNG", (1240, 1754), {"dpi": (600, 600)}, (210, 297)),
        ("PNG", (850, 1100), {}, (216, 279)),
        ("PNG", (900, 1200), {"dpi": (144, 144)}, (216, 288)),
        ("JPEG", (1800, 2400), {"dpi": (180, 180)}, (216, 288)),
        ("JPEG", (900, 1200), {"dpi": (350, 350), "exif": camera()}, (216, 288)),
    ],
)
def test_the_dpi_gives_the_paper_only_where_a_scanner_wrote_it(tmp_path, kind, size, options, paper):
    assert millimetres(bound(tmp_path, [encoded(Image.new("L", size), kind, **options)], [])[None]) == [paper]


def test_each_page_of_a_tiff_has_its_own_dpi(tmp_path):
    second = Image.new("L", (874, 1240))
    second.encoderinfo = {"dpi": (75, 75)}
    tiff = encoded(second.copy(), "TIFF", dpi=(150, 150), save_all=True, append_images=[second])
    assert millimetres(bound(tmp_path, [tiff], [])[None]) == [(148, 210), (296, 420)]
