import io
import struct
import tracemalloc
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, ImageOps

from esdocimg import Library
from esdocimg.errors import UnreadableError
from esdocimg.reading import read_page
from tests.reading.samples import difference, encoded, page_image, read_pictures

AREA = 1_000_000
PAGE = page_image()
GREY = np.asarray(PAGE.convert("L"))
KINDS = ["JPEG", "PNG", "TIFF", "WEBP", "HEIF", "AVIF", "GIF", "BMP", "JPEG2000"]
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}

pillow_heif.register_heif_opener()


def saved(image, kind, **options):
    quick = {"HEIF": {"enc_params": {"preset": "ultrafast"}}, "AVIF": {"speed": 10}}
    return encoded(image, kind, **quick.get(kind, {}), **options)


def read(picture, pixels=AREA):
    (page,) = read_pictures(picture, pixels)
    assert page.flags.c_contiguous
    assert page.flags.writeable
    return page


@pytest.mark.parametrize("kind", KINDS)
def test_a_format_is_told_by_content(kind, tmp_path):
    (tmp_path / "scan.PDF").write_bytes(saved(PAGE, kind))
    assert difference(read(tmp_path / "scan.PDF"), PAGE) < 3


@pytest.mark.parametrize("kind", KINDS)
def test_a_truncated_file_is_refused(kind):
    content = saved(PAGE, kind)
    with pytest.raises(UnreadableError, match="truncated"):
        read(content[: len(content) * 2 // 3])


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        *[(mode, "PNG") for mode in ("1", "L", "P", "LA", "RGBA")],
        *[(mode, "TIFF") for mode in ("1", "P", "CMYK", "YCbCr", "LAB", "I", "F")],
        ("CMYK", "JPEG"),
        ("L", "JPEG"),
    ],
)
@pytest.mark.parametrize("pixels", [AREA, 10_000])
def test_modes(mode, kind, pixels):
    image = PAGE.convert(mode, dither=Image.Dither.NONE)
    assert difference(read(encoded(image, kind), pixels), read(encoded(PAGE, kind), pixels)) < 6


@pytest.mark.parametrize(("low", "high"), [(0, 65535), (0, 4095), (0, 255), (20000, 30000), (60000, 65535)])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channels", [1, 3])
def test_16_bits_with_part_of_the_range(low, high, suffix, channels):
    deep = (low + GREY / 255 * (high - low)).round().astype(np.uint16)
    assert difference(read(cv2.imencode(suffix, np.dstack([deep] * channels))[1].tobytes()), PAGE) < 1


def test_16_bits_where_zero_is_white():
    inverted = Image.fromarray((255 - GREY).astype(np.uint16) * 257)
    assert difference(read(encoded(inverted, "TIFF", tiffinfo={262: 0})), PAGE) == 0


def test_a_blank_16_bit_scan_stays_blank():
    noise = np.random.default_rng(0).integers(60000, 60100, (100, 100)).astype(np.uint16)
    assert read(encoded(Image.fromarray(noise))).min() > 240


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF"])
def test_black_ink_on_transparency(kind):
    ink = Image.new("RGBA", PAGE.size, "black")
    ink.putalpha(ImageOps.invert(PAGE.convert("L")))
    assert difference(read(encoded(ink, kind)), PAGE) < 1


def test_a_transparent_palette_entry():
    ink = Image.fromarray((GREY > 127).astype(np.uint8)).convert("P")
    ink.putpalette([0, 0, 0, 1, 1, 1])
    assert difference(read(encoded(ink, transparency=1)), PAGE) < 6


def test_white_ink_on_transparency():
    ink = Image.new("RGBA", PAGE.size, "white")
    ink.putalpha(ImageOps.invert(PAGE.convert("L")))
    assert difference(read(encoded(ink)), ImageOps.invert(PAGE)) < 1


@pytest.mark.parametrize(("mode", "kind"), [("RGB", "PNG"), ("RGB", "JPEG"), ("CMYK", "JPEG"), ("CMYK", "TIFF")])
@pytest.mark.parametrize("profile", [b"broken" * 40, ImageCms.ImageCmsProfile(ImageCms.createProfile("LAB")).tobytes()])
def test_a_broken_or_unfitting_profile_is_ignored(mode, kind, profile):
    assert difference(read(encoded(PAGE.convert(mode), kind, icc_profile=profile)), PAGE) < 3


def test_a_png_profile_with_a_wrong_checksum_is_ignored():
    content = bytearray(encoded(PAGE, icc_profile=bytes(range(256))))
    content[content.index(b"iCCP") + 30] ^= 255
    assert difference(read(bytes(content)), PAGE) == 0


@pytest.mark.parametrize("pixels", [AREA, 30_000, 2_000])
def test_bytes_after_a_jpeg_change_nothing(pixels):
    content = encoded(ImageOps.colorize(PAGE.convert("L"), "blue", "yellow"), "JPEG")
    assert difference(read(content + b"a phone's trailer", pixels), read(content, pixels)) < 1


def test_colours_are_true():
    assert read(encoded(Image.new("CMYK", (9, 9), (0, 255, 255, 0)), "TIFF"))[0, 0].tolist() == [255, 0, 0]
    red = np.full((9, 9, 3), (0, 0, 4095), np.uint16)
    assert read(cv2.imencode(".png", red)[1].tobytes())[0, 0].tolist() == [255, 0, 0]


@pytest.mark.parametrize(
    ("kind", "orientation"),
    [(kind, turn) for kind in ("JPEG", "TIFF") for turn in range(10)]
    + [(kind, 6) for kind in ("PNG", "WEBP", "HEIF", "AVIF")],
)
def test_orientations(kind, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    stored = PAGE.transpose(STORED_AS[orientation]) if orientation in STORED_AS else PAGE
    assert difference(read(saved(stored, kind, exif=exif.tobytes())), PAGE) < 3


def test_broken_exif_is_ignored():
    assert difference(read(encoded(PAGE, "JPEG", exif=b"Exif\0\0nonsense", dpi=(300, 300))), PAGE) < 3


@pytest.mark.parametrize(("kind", "options"), [("TIFF", {"compression": "group4"}), ("PNG", {})])
def test_a_fax_gets_square_pixels(kind, options):
    fax = PAGE.resize((320, 192)).convert("1", dither=Image.Dither.NONE)
    page = read(encoded(fax, kind, dpi=(204, 98), **options))
    assert page.shape == (399, 320, 3)
    assert difference(page, PAGE.resize((320, 399))) < 10


def test_a_nonsense_resolution_is_ignored():
    assert read(encoded(PAGE, "JPEG", dpi=(300, 1))).shape == (400, 320, 3)


def tiff_of(*frames, **options):
    return encoded(frames[0], "TIFF", save_all=True, append_images=frames[1:], **options)


def test_a_big_tiff():
    assert difference(read(encoded(PAGE, "TIFF", big_tiff=True)), PAGE) == 0


def test_tiff_pages_may_differ_in_size_and_mode():
    frames = [PAGE.convert("P"), page_image(1).resize((100, 150)).convert("L"), page_image(2)]
    pages = list(read_pictures(tiff_of(*frames), AREA))
    assert [difference(page, frame.convert("RGB")) for page, frame in zip(pages, frames, strict=True)] == [0, 0, 0]
    assert difference(read_page(tiff_of(*frames), 3, AREA), frames[2]) == 0


def test_a_tiff_thumbnail_is_no_page():
    page = PAGE.copy()
    page.encoderinfo = {"tiffinfo": {254: 0}}
    PAGE.resize((32, 40)).save(content := io.BytesIO(), "TIFF", tiffinfo={254: 1}, save_all=True, append_images=[page])
    assert difference(read(content.getvalue()), PAGE) == 0


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "group4"])
def test_a_tiff_cut_anywhere_never_passes_for_a_shorter_one(compression):
    content = tiff_of(*(page_image(seed).resize((64, 80)).convert("1") for seed in range(3)), compression=compression)
    whole = list(read_pictures(content, AREA))
    for end in range(16, len(content), 23):
        try:
            pages = list(read_pictures(content[:end], AREA))
        except UnreadableError:
            continue
        assert np.array_equal(pages, whole), end


@pytest.mark.parametrize("kind", ["GIF", "MPO", "WEBP", "PNG"])
def test_further_frames_are_no_pages(kind):
    assert difference(read(encoded(PAGE, kind, save_all=True, append_images=[page_image(1)])), PAGE) < 3


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "JPEG2000"])
@pytest.mark.parametrize("pixels", [1_500, 5_000, 30_000, 50_000, 100_000])
def test_a_large_picture_is_shrunk_to_about_the_area(kind, pixels):
    page = read(encoded(PAGE.crop((0, 0, 317, 397)), kind), pixels)
    assert 0.55 * pixels <= page.shape[0] * page.shape[1] <= 1.2 * pixels
    assert page.shape[0] / page.shape[1] == pytest.approx(397 / 317, rel=0.03)
    assert page.mean() == pytest.approx(np.mean(PAGE), abs=4)


def test_a_receipt_keeps_its_shape():
    assert read(encoded(Image.new("L", (200, 8000))), 400_000).shape == (4000, 100, 3)


def test_too_many_pixels_are_refused_from_the_header():
    header = b"IHDR" + struct.pack(">IIBBBBB", 50_000, 50_000, 8, 2, 0, 0, 0)
    content = encoded(PAGE)
    with pytest.raises(UnreadableError, match="over the limit of 300 megapixels"):
        read(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])


@pytest.mark.parametrize(
    "picture",
    [PAGE, GREY, GREY[..., None], GREY / 255, GREY.astype(int), np.asarray(PAGE), np.asarray(PAGE.convert("RGBA"))],
)
def test_images_and_arrays(picture):
    assert difference(read(picture), PAGE) == 0


@pytest.mark.parametrize("array", [np.zeros(5), np.zeros((0, 5)), np.zeros((3, 9, 9)), np.array([["a"]])])
def test_an_array_that_is_no_picture(array):
    with pytest.raises(UnreadableError, match="picture"):
        read(array)


def png_header(width, height, depth=8):
    """A PNG in RGBA that has no pixels, so that only a refusal from its header can name a limit."""
    chunk = b"IHDR" + struct.pack(">IIBBBBB", width, height, depth, 6, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\x0d" + chunk + struct.pack(">I", zlib.crc32(chunk)) + b"\0\0\0\x09IDAT"


@pytest.mark.parametrize(("size", "limit"), [((1, 64_000_000), "1,000,000 a side"), ((15_000, 15_000), "650 MB")])
def test_a_query_that_would_take_a_gigabyte_is_refused_from_its_header(size, limit):
    with pytest.raises(UnreadableError, match=f"over the limit of {limit}"):
        read_page(png_header(*size), 1, 100_000)


def test_deep_colour_is_shrunk_before_it_is_scaled():
    deep = np.array(page_image().resize((2000, 2000))).astype(np.uint16) * 16
    content = cv2.imencode(".png", deep)[1].tobytes()
    tracemalloc.start()
    page = read_page(content, 1, 100_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.ptp(page) > 200
    assert peak < 1.5 * deep.nbytes


def test_a_long_strip_is_searched_in_little_memory(tmp_path):
    strip = np.hstack([np.array(page_image(seed))[65:105] for seed in range(50)])
    with Library(tmp_path / "store") as library:
        library.setup()
        tracemalloc.start()
        result = library.search(strip)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert (strip.shape, result.hits, result.reason) == ((40, 16_000, 3), (), None)
    assert peak < 200e6
