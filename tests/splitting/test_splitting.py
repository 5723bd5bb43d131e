import numpy as np
import pypdfium2 as pdfium
from PIL import Image

from benchmarks import paperwork
from esdocimg import Library
from tests.documents.test_documents_sort import BLANK, one_page, streams


def test_no_stored_name_leads_out_of_the_folder_and_pictures_keep_their_pixels(tmp_path):
    names = ["../../x", "C:\\dir\\..\\X.pdf", "/..", "-rf\n.pdf", "NUL.pdf", "é" * 300]
    pixels = np.random.default_rng(0).integers(0, 256, (40, 30), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    (exif := Image.Exif())[274] = 6
    Image.fromarray(pixels).save(tmp_path / "b.jpg", exif=exif)
    stack = [tmp_path / "a.png", tmp_path / "b.jpg", *[pixels] * 5]
    documents = [one_page(name, number) for number, name in enumerate(names, 1)] + [one_page(n, 7) for n in "yz"]
    written = Library.split(stack, documents, tmp_path / "out")
    assert [path.stem for path in written] == ["x", "X (2)", "document", "rf_n", "_NUL", "é" * 90, "unsorted"]
    assert (set(written), list(written.values())) == (set((tmp_path / "out").iterdir()), [[n] for n in range(1, 8)])
    assert streams(tmp_path / "out/X (2).pdf") == [(tmp_path / "b.jpg").read_bytes()]
    with pdfium.PdfDocument(tmp_path / "out/X (2).pdf") as turned, pdfium.PdfDocument(tmp_path / "out/x.pdf") as plain:
        assert turned[0].get_rotation() == 90
        [image] = plain[0].get_objects()
        assert np.array_equal(image.get_bitmap().to_pil().convert("L"), pixels)


def test_a_part_holds_no_scan_of_another_where_the_pages_share_their_resources(tmp_path):
    scans = [paperwork.scanned(BLANK, np.random.default_rng(seed)) for seed in (1, 2)]
    page = b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]/Resources<</XObject<</A 7 0 R/B 8 0 R>>>>/Contents %d 0 R>>"
    image = b"/Subtype/Image/Width 600/Height 800/BitsPerComponent 8/ColorSpace/DeviceRGB/Filter/DCTDecode"
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b"<</Type/Pages/Kids[3 0 R 4 0 R]/Count 2>>", page % 5, page % 6]
    for keys, data in [(b"", b"9 0 0 9 0 0 cm /%c Do" % name) for name in b"AB"] + [(image, each) for each in scans]:
        objects.append(b"<<%s/Length %d>>stream\n%s\nendstream" % (keys, len(data), data))
    body = b"".join(b"%d 0 obj %s endobj\n" % each for each in enumerate(objects, 1))
    written = Library.split(b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF", [one_page("a", 1)], tmp_path)
    assert [[scan in path.read_bytes() for scan in scans] for path in written] == [[True, False], [False, True]]
    assert [streams(path) for path in written] == [scans[:1], scans[1:]]
