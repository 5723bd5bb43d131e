"""What was written on a returned form."""

import csv
import json

import cv2
import numpy as np
import pytest
from PIL import Image

from esdocimg import Library, UsageError
from esdocimg.cli import main
from esdocimg.comparison.comparing import compare
from esdocimg.forms.ink import Dropout
from esdocimg.reading import read_page
from esdocimg.registration.pair import coinciding
from esdocimg.structure import FormField
from tests.forms.samples import at, blank, returned


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forms")
    (folder / "blank.pdf").write_bytes(blank())
    (folder / "post").mkdir()
    (folder / "post/a.jpg").write_bytes(returned())
    (folder / "post/b.jpg").write_bytes(returned(signed=False))
    with Library(folder / "store") as library:
        library.index(folder / "blank.pdf", workers=1)
        yield folder, library


def test_the_entries_are_told_cropped_and_tabled(office, tmp_path, capsys):
    options = "--store", office[0] / "store", "--out", tmp_path / "out", "--csv", tmp_path / "a.csv", "--workers", 1
    assert main(["extract", *map(str, (office[0] / "post", *options)), "--json"]) == 0
    first, second = map(json.loads, capsys.readouterr().out.splitlines())
    assert (first["verdict"], first["page"], first["path"]) == ("match", 1, str(office[0] / "blank.pdf"))
    assert [(each["name"], each["filled"], each["text"]) for each in first["entries"]] == [
        ("=town", True, "=Bergen 5003"),
        ("street", True, None),
        ("notes/more", False, None),
        ("Your signature", True, None),
        ("yes", True, None),
        ("no", False, None),
    ]
    assert not second["entries"][3]["filled"]
    header, row, _ = csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    assert (header[5:7], row[5:]) == (["'=town", "street"], ["'=Bergen 5003", "yes", "no", "yes", "yes", "no"])
    names = ["001 =town.png", "002 street.png", "004 Your signature.png", "005 yes.png", "ink.png", "page.png"]
    assert sorted(path.name for path in (tmp_path / "out/a").iterdir()) == names
    ink = np.asarray(Image.open(tmp_path / "out/a/ink.png").convert("L"))
    assert ink[: len(ink) * 4 // 10].min() > 250 > 120 > ink.min()


def test_a_coffee_ring_is_no_signature(office):
    folder, library = office
    documents = library.sort(sorted((folder / "post").iterdir()), workers=1)
    assert [(each.marked, each.signed) for each in documents] == [(True, True), (True, False)]


def test_named_boxes_take_the_place_of_the_fields_and_need_no_original(office, tmp_path):
    entries = [{"name": "street", "box": [0.1, 0.5, 0.62, 0.54]}, {"name": "margin", "box": [0.7, 0.8, 0.9, 0.9]}]
    with Library(tmp_path / "store") as library:
        library.add(blank(), id="blank", workers=1)
        [unnamed] = library.extract(office[0] / "post/a.jpg", workers=1)
        [named] = library.extract(office[0] / "post/a.jpg", entries=entries, workers=1)
    assert "cannot be read" in unnamed.error
    assert [(each.name, each.filled) for each in named.entries] == [("street", True), ("margin", False)]


def test_what_the_picture_does_not_show_is_neither_filled_nor_empty(office):
    page = read_page(blank(), 1, 3_866_000)
    [found] = office[1].extract(page[: at(0, 320)[1]], workers=1)
    assert [each.filled for each in found.entries] == [False, False, False, None, None, None]


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        (b"name,box", "not JSON"),
        (b"{}", "must be a list"),
        (b'[{"name": "a", "box": [10, 10, 200, 40]}]', "from 0 to 1"),
        (b'[{"name": "a", "box": [0, 0, 1, 1], "pgae": 2}]', "pgae"),
        (b'[{"box": [0, 0, 1, 1]}]', "needs a name"),
    ],
)
def test_wrong_entries_are_refused(office, entries, cause):
    with pytest.raises(UsageError, match=cause):
        office[1].extract(b"", entries=entries)


def test_an_entry_on_a_missing_page_leaves_nothing_written(office, tmp_path, capsys):
    (tmp_path / "entries.json").write_text('[{"name": "a", "page": 2, "box": [0, 0, 1, 1]}]', "utf-16")
    options = "--entries", tmp_path / "entries.json", "--out", tmp_path / "out", "--csv", tmp_path / "a.csv"
    assert main(["extract", *map(str, (office[0] / "post", "--store", office[0] / "store", *options))]) == 2
    assert "is on page 2" in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["entries.json", "out"]


def test_writing_in_close_rows_fills_each_of_them():
    page = np.full((1754, 1240), 255, np.uint8)
    page[400:600:26, 300:600] = 0
    written = page.copy()
    for top in range(400, 582, 26):
        cv2.putText(written, "Hauptweg", (310, top + 20), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 0.8, 40, 1, cv2.LINE_AA)
    written[400:582, 306:308] = 40  # A stroke down the side joins them.
    rows = [
        FormField("", "text", (0.24, top / 1754, 0.48, (top + 26) / 1754), True) for top in (*range(400, 582, 26), 700)
    ]
    entries = Dropout(compare(coinciding(page, written)), 297).entries(rows)
    assert [entry.filled for entry in entries] == 7 * [True] + [False]
