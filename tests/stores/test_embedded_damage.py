"""Whatever part of a catalog is damaged, `check --repair` saves each document as it was or names it."""

import random
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from esdocimg import Library
from esdocimg.features.page import describe
from esdocimg.stores import check_structure, keys, open_store
from esdocimg.stores.embedded.carving import PAGE_BYTES, Carver
from esdocimg.stores.protocol import FileRecord
from tests.formats.test_formats import unpacked
from tests.stores.made_pages import found, make_page

BLANK = describe(np.full((64, 64, 3), 255, np.uint8))
CATALOG = "esdocimg/pages.sqlite"


def page(seed):
    """Its pictures can be decoded, and every tenth has spots that fill several of the catalog's pages."""
    made = make_page(seed, spots=900 if seed % 10 == 0 else 5, lines=1)
    return replace(made, spots=made.spots + bytes([1, 1, 1, 1]), preview=BLANK.preview, thumbnail=BLANK.thumbnail)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """A store of 40 documents that have no originals, and what it holds."""
    root = tmp_path_factory.mktemp("sound")
    with closing(open_store(root, create=True)) as store:
        with store.writer() as writer:
            for number in range(41):
                name, fields = f"d{number}", {"number": number, "due": "2024-01-02" if number else "soon"}
                file = FileRecord("add", f"{name}.pdf", "", name, 1 + number % 2, (name,), True, name, fields)
                writer.put(file, [page(2 * number + at) for at in range(file.pages)])
            writer.remove(file)
        return root, held(store), store.kinds()


def held(store, but=()):
    return {file: list(store.descriptions(file)) for file in store.files() if file.path not in but}


def overwrite(path, number, content):
    with path.open("r+b") as file:
        file.seek((number - 1) * PAGE_BYTES)
        file.write(content)


def pages_of(path, table):
    """The numbers of a table's root and of its first leaf."""
    with closing(sqlite3.connect(path)) as database:
        ((root,),) = database.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", (table,))
    content = path.read_bytes()[(root - 1) * PAGE_BYTES :]
    first_cell = int.from_bytes(content[12:14])
    return root, int.from_bytes(content[first_cell : first_cell + 4]) if content[0] in (2, 5) else root


def repaired(root, sound):
    """The names of the documents that the repair could not save. All the others are as they were."""
    with Library(root, index="esdocimg") as library:
        left = [fault for fault in library.check(repair=True, workers=1).faults if not fault.repaired]
        named = {fault.path for fault in left}
        assert held(library.store, named) == {file: pages for file, pages in sound[1].items() if file.path not in named}
        assert library.store.kinds() == sound[2]
        file, pages = next(iter(held(library.store, named).items()))
        assert found(library.store, pages[0], 1, tags=file.tags) == [(file.path, 1)]
    return named


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    """The documents have no originals, which it would take a process to find out."""
    monkeypatch.setattr(
        "esdocimg.ingest.checking._from_originals", lambda files, *_: dict.fromkeys(files, (False, "no original"))
    )


@pytest.mark.parametrize("damage", ["zeros", "noise"])
def test_damage_to_each_page_in_turn_loses_only_the_features_that_lie_there(sound, tmp_path, damage):
    with (sound[0] / CATALOG).open("rb") as file:
        rows = [row for row in Carver(file).rows() if row.rowid and len(row.columns) == 6]
    features = [row.address.page for row in rows if isinstance(row.columns[1], bytes)]
    chance, count = random.Random(1), (sound[0] / CATALOG).stat().st_size // PAGE_BYTES
    content = (sound[0] / CATALOG).read_bytes()
    for number in range(1, count + 1, 1 if damage == "zeros" else 2):
        root = shutil.copytree(sound[0], tmp_path / str(number))
        overwrite(root / CATALOG, number, bytes(PAGE_BYTES) if damage == "zeros" else chance.randbytes(PAGE_BYTES))
        is_overflow = number > 2 and content[(number - 1) * PAGE_BYTES] == 0
        assert len(repaired(root, sound)) <= features.count(number) + is_overflow, number
    assert (len(features), count > 40) == (60, True)


@pytest.mark.parametrize("text", ['"number": 17', keys.key("tag", "d0")], ids=["record", "filter"])
def test_a_change_that_sqlite_cannot_see_is_found_and_mended(sound, tmp_path, text):
    root = shutil.copytree(sound[0], tmp_path / "store")
    (root / CATALOG).write_bytes(
        (root / CATALOG).read_bytes().replace(text.encode(), f"{text[:-1]}{int(text[-1] == '0')}".encode())
    )
    assert (len(check_structure(root)), repaired(root, sound), check_structure(root)) == (1, set(), [])


def test_commits_that_are_still_in_the_log_are_saved(sound, tmp_path):
    first = shutil.copytree(sound[0], tmp_path / "first")
    with closing(open_store(first)) as store, store.writer() as writer:
        writer.remove(gone := store.document("d1"))
        writer.put(late := replace(gone, document="late"), sound[1][gone])
        writer.commit()
        root = shutil.copytree(first, tmp_path / "killed")
    overwrite(root / CATALOG, pages_of(sound[0] / CATALOG, "settings")[0], bytes(PAGE_BYTES))
    expected = {late if file == gone else file: pages for file, pages in sound[1].items()}
    assert repaired(root, (None, expected, sound[2])) == set()


@pytest.mark.parametrize("kept", [0, 0.3, 0.7])
def test_what_is_cut_off_is_named_or_counted(sound, tmp_path, kept):
    root = shutil.copytree(sound[0], tmp_path / "store")
    content = (root / CATALOG).read_bytes()
    (root / CATALOG).write_bytes(content[: int(kept * len(content))])
    with Library(root, index="esdocimg") as library:
        left = [fault for fault in library.check(repair=True).faults if not fault.repaired]
        named = {fault.path for fault in left}
        saved = held(library.store, named)
    (unnamed,) = [int(fault.problem.split()[0]) for fault in left if not fault.path] or [0]
    missing = [file for file in sound[1] if file not in saved and file.path not in named]
    assert (saved.items() <= sound[1].items(), bool(left)) == (True, True)
    assert unnamed >= sum(file.pages for file in missing)


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_format_has_no_spares_until_it_is_upgraded(version, tmp_path):
    for upgraded in (False, True):
        root = unpacked(version, tmp_path / str(upgraded)) / "store"
        with Library(root, index="esdocimg") as library:
            paths = {file.path for file in library.store.files()}
            if upgraded:
                library.upgrade()
        overwrite(root / CATALOG, pages_of(root / CATALOG, "files")[1], bytes(PAGE_BYTES))
        with Library(root, index="esdocimg") as library:
            checked = library.check(repair=True)
        lost = {fault.path for fault in checked.faults if not fault.repaired}
        assert (lost, checked.pages) == ((set(), 5) if upgraded else (paths, 0))
        assert len(list(root.glob("*/damaged-*.lost.jsonl"))) == (not upgraded)


def test_rows_of_every_length_are_carved_as_sqlite_wrote_them(tmp_path):
    chance = random.Random(1)
    sizes = [*range(985, 1010), *range(4040, 4070), *range(4560, 4590), *range(8130, 8160), 30_000]
    rows = {(chance.randbytes(size), f"é{size}", -(size**4), size / 7, size % 2, None) for size in sizes}
    with closing(sqlite3.connect(tmp_path / "file")) as database, database:
        database.executescript(
            "PRAGMA secure_delete = ON; CREATE TABLE t (a, b, c, d, e, f); CREATE INDEX i ON t (a, b, c, d, e, f)"
        )
        database.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)", sorted(rows))
    with (tmp_path / "file").open("rb") as file:
        carved = list(Carver(file).rows())
    assert {row.columns for row in carved if row.rowid} == {row.columns[:6] for row in carved if not row.rowid} == rows
