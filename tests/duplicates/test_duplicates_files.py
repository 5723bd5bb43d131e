import random
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import paperwork
from benchmarks.paperwork import pdf, rendered
from esdocimg import Library
from esdocimg.duplicates.shingles import Shingles
from esdocimg.duplicates.versions import FORM, ShingledPage, versions

ANN, BOB, TERMS, DRAFT = (paperwork.contract(random.Random(seed), "Helvetica", 12) for seed in range(4))


def test_files_are_grouped_by_how_they_stand_to_each_other(tmp_path):
    (files := tmp_path / "files").mkdir()
    redesigned = replace(DRAFT, font="Times-Roman", texts=DRAFT.texts[:-5])
    made = {"ann": (ANN, TERMS), "ann-front": (ANN,), "bob": (BOB, TERMS), "v9": (DRAFT,), "v10": (redesigned,)}
    made["ann2"] = ANN, paperwork.edited(TERMS, random.Random(1), "digit")[0]
    for name, sheets in made.items():
        (files / f"{name}.pdf").write_bytes(pdf(*sheets))
    shutil.copy(files / "ann.pdf", files / "ann (copy).pdf")
    pages = rendered(ANN, 150), paperwork.signed(rendered(TERMS, 150), np.random.default_rng(0))
    first, second = map(Image.fromarray, pages)
    first.save(files / "a-signed.tif", save_all=True, append_images=[second])
    with Library(tmp_path / "store") as library:
        library.index(files, workers=1)
        found = library.duplicates(files=True, workers=1)
    assert [
        [(Path(file.path).stem, file.relation, file.pages_differing, file.pages_marked) for file in group.files]
        for group in found.file_groups
    ] == [
        [
            ("ann", "original", (), ()),
            ("ann (copy)", "copy", (), ()),
            ("a-signed", "marked", (), (2,)),
            ("ann-front", "part", (), ()),
            ("ann2", "version", (2,), ()),
        ],
        [("v9", "original", (), ()), ("v10", "version", (1,), ())],
    ]
    assert (found.files, found.failures) == (8, ())


def test_equal_files_are_looked_at_once(tmp_path):
    (files := tmp_path / "files").mkdir()
    content, steps = pdf(ANN, TERMS), []
    for number in range(20):
        (files / f"{number}.pdf").write_bytes(content)
    Image.fromarray(rendered(ANN, 150)).save(files / "export.png", compress_level=1)
    with Library(tmp_path / "store") as library:
        library.index(files, workers=1)
        found = library.duplicates(workers=1, on_progress=lambda *step: steps.append(step))
    assert ([len(group.pages) for group in found.groups], steps[-1]) in (([21, 20], (3, 3)), ([20, 21], (3, 3)))


def page(sheet, *texts):
    """Each text is a number, which stands for a hundred shingles."""
    hashes = np.concatenate([np.arange(100 * text, 100 * text + 100, dtype=np.uint32) for text in sorted(texts)])
    return ShingledPage(sheet, frozenset(), Shingles(hashes[:0], hashes))


def test_shared_pages_and_forms_make_no_versions():
    terms = [[page(f"{who}{n}", 10 + n) for n in range(5)] for who in "ab"]
    assert list(versions([[page("a", 1, 2), *terms[0]], [page("b", 3, 4), *terms[1]]])) == []
    assert list(versions([[page("a", 1, 2), *terms[0]], [page("b", 1, 4), *terms[1]]])) == [(0, 1)]
    assert list(versions([[page(str(n), 1, 2, 3, 4, 5, 10 + n)] for n in range(FORM + 1)])) == []


def test_a_short_last_page_of_their_own_does_not_part_two_versions():
    assert list(versions([[page("first", 1, 2, 3, 4), page(f"last {n}", 10 + n)] for n in range(2)])) == [(0, 1)]
