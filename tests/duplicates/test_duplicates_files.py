import io
import random
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pikepdf
import pytest
from PIL import Image

from benchmarks import paperwork
from benchmarks.paperwork import pdf, rendered
from benchmarks.revisions import clauses, typeset
from benchmarks.yardstick import WHOLE
from esdocimg import Library
from esdocimg.duplicates.shingles import Shingles
from esdocimg.duplicates.versions import FORM, ShingledPage, versions
from simulation import captures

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


def enriched(content, attachment=None, signature=None):
    with pikepdf.open(io.BytesIO(content)) as document:
        if attachment:
            document.attachments["invoice.xml"] = attachment
        if signature:
            value = {"/Type": pikepdf.Name.Sig, "/ByteRange": [0, 1, 2, 3], "/Contents": pikepdf.String(signature)}
            document.Root.AcroForm = {"/Fields": [{"/FT": pikepdf.Name.Sig, "/T": "Signer", "/V": value}]}
        document.save(result := io.BytesIO())
    return result.getvalue()


@pytest.fixture(scope="module")
def kinds_of_file():
    """Each with what deleting it could lose."""
    plain, other = pdf(ANN), pdf(paperwork.edited(ANN, random.Random(1), "digit")[0])
    files = {"plain": (plain, {"ann"}), "saved again": (enriched(plain), {"ann"}), "revised": (other, {"revised"})}
    for name in ("a", "b"):
        files[f"xml {name}"] = enriched(plain, attachment=name.encode()), {"ann", f"xml {name}"}
        files[f"sealed {name}"] = enriched(plain, signature=name), {"ann", f"seal {name}"}
    files["both"] = enriched(plain, b"a", "a"), {"ann", "xml a", "seal a"}
    for seed in (0, 1):
        page = paperwork.signed(rendered(ANN, 150), np.random.default_rng(seed), place=(0.2 + 0.35 * seed, 0.85))
        files[f"signed {seed}"] = paperwork.scanned(page, np.random.default_rng(seed)), {"ann", f"ink {seed}"}
    return files


@pytest.mark.parametrize("seed", range(3))
def test_following_all_the_advice_loses_nothing(kinds_of_file, tmp_path, seed):
    chance, folder, holds = random.Random(seed), tmp_path / "files", {}
    folder.mkdir()
    names = ["plain", "signed 0", "signed 1"] * (seed == 0) + chance.choices([*kinds_of_file][:-2], k=10)
    for number, name in enumerate(names):
        content, holds[folder / f"{number} {name}"] = kinds_of_file[name]
        (folder / f"{number} {name}").write_bytes(content)
    (folder / "a link").symlink_to(chance.choice([*holds]))
    with Library(tmp_path / "store") as library:
        library.index([*holds, folder / "a link"], workers=1)
        gone, rewritten = chance.sample([*holds][3:], 2)
        gone.unlink()
        rewritten.write_bytes(pdf(BOB))
        del holds[gone]
        holds[rewritten] = {"bob"}
        [group] = library.duplicates(files=True, workers=1).file_groups
    advice = {Path(file.path): file for file in group.files}
    assert advice.keys() >= holds.keys()
    assert Path(group.files[0].path) in holds.keys() - {rewritten}
    assert (advice[gone].keep, advice[gone].bytes, advice[rewritten].keep) == (False, None, True)
    assert all(file.reason and not (file.keep and file.relation == "copy") for file in group.files)
    assert all(advice[path].bytes == path.stat().st_size and advice[path].modified for path in holds)
    spare = [path for path in holds if not advice[path].keep]
    assert spare
    assert set().union(*(holds[path] for path in holds if path not in spare)) == set().union(*holds.values())


def test_the_file_with_an_attachment_is_the_one_to_keep(kinds_of_file, tmp_path):
    for name in ("plain", "xml a"):
        (tmp_path / name).write_bytes(kinds_of_file[name][0])
    with Library(tmp_path / "store") as library:
        library.index(tmp_path, workers=1)
        [group] = library.duplicates(files=True, workers=1).file_groups
    assert [(file.relation, file.keep) for file in group.files] == [("original", False), ("enriched", True)]
    assert group.files[1].reason == "it has an attachment of its own"


def test_photocopies_are_probably_copies_of_the_clean_sheet_and_no_versions(tmp_path):
    (files := tmp_path / "files").mkdir()
    Image.fromarray(rendered(ANN, 150)).save(files / "z clean.png")
    for seed in range(4):
        captures.binary_scan(partial(rendered, ANN), WHOLE, np.random.default_rng(seed)).save(files / f"{seed}.png")
    with Library(tmp_path / "store") as library:
        library.index(files, workers=1)
        [group] = library.duplicates(files=True, workers=1).file_groups
    assert (len(group.files), Path(group.files[0].path).name) == (5, "z clean.png")
    assert {file.relation for file in group.files[1:]} <= {"copy", "unsure"}


def test_the_report_shows_the_redline_of_a_version(tmp_path):
    text = clauses(5)
    (tmp_path / "a.pdf").write_bytes(typeset(text))
    (tmp_path / "b.pdf").write_bytes(typeset([f"Unless waived, {text[0]}", *text[1:]]))
    with Library(tmp_path / "store") as library:
        library.index([tmp_path / "a.pdf", tmp_path / "b.pdf"], workers=1)
        library.write_report(library.duplicates(files=True, workers=1), tmp_path / "report.html")
    assert "<ins><bdi>Unless waived,</bdi></ins>" in (tmp_path / "report.html").read_text("utf-8")
