import stat
import sys

import pytest
from PIL import Image

from esdocimg.duplicates.records import Duplicates, Group, Twin
from esdocimg.errors import UsageError
from esdocimg.library import Library
from esdocimg.outputs import MARK, open_output, save_drawing

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")


def test_a_drawing_is_private_even_in_place_of_an_open_one(tmp_path):
    path = tmp_path / "drawing.png"
    path.write_text(MARK)
    path.chmod(0o644)
    save_drawing(Image.new("RGB", (9, 9)), path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert path.read_bytes().startswith(b"\x89PNG")


def test_a_failed_write_leaves_the_earlier_output(tmp_path):
    path = tmp_path / "report.html"
    path.write_text(MARK)
    with pytest.raises(UsageError, match="No space left"), open_output(path) as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert [each.read_text() for each in tmp_path.iterdir()] == [MARK]


def test_a_report_is_private_and_spells_out_control_characters(tmp_path):
    twins = tuple(Twin(name, "here", f"/in/{name}.pdf", 1, ()) for name in ("a\x1b[2J", "b\u202e<i>\udcff"))
    with Library(tmp_path / "store") as library:
        library.setup()
        library.write_report(Duplicates((Group(twins),), 2, 0, ()), path := tmp_path / "report.html")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert r"a\x1b[2J.pdf" in path.read_text()
    assert r"b\u202e&lt;i&gt;\xff.pdf" in path.read_text()
