"""Each part is a new file in the folder, whatever its document is called."""

import numpy as np
import pytest
from PIL import Image

from esdocimg import Library, UsageError
from tests.splitting.stacks import document, opened


def test_no_stored_name_leads_out_of_the_folder(tmp_path):
    names = ["../../x", "C:\\dir\\..\\X.pdf", "/..", "-rf\n.pdf", "NUL.pdf", "é" * 300]
    pixels = np.random.default_rng(0).integers(0, 256, (40, 30), np.uint8)
    (exif := Image.Exif())[274] = 6
    Image.fromarray(pixels).save(tmp_path / "a.jpg", exif=exif)
    documents = [document(name, number) for number, name in enumerate(names, 1)] + [document(n, 7) for n in "yz"]
    written = Library.split([tmp_path / "a.jpg", *[pixels] * 6], documents, tmp_path / "out")
    assert [path.stem for path in written] == ["x", "X (2)", "document", "rf_n", "_NUL", "é" * 90, "unsorted"]
    assert (set(written), list(written.values())) == (set((tmp_path / "out").iterdir()), [[n] for n in range(1, 8)])
    with opened((tmp_path / "out/x.pdf").read_bytes()) as turned:
        assert turned.pages[0].Rotate == 90


def test_documents_of_another_stack_are_refused(tmp_path):
    with pytest.raises(UsageError, match="not sorted from this stack"):
        Library.split(np.zeros((9, 9), np.uint8), [document("ann", 2)], tmp_path)
