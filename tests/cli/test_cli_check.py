"""Damage is named, never passes for "not found", and is mended where that can be done."""

import base64
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.reading.samples import text_pdf


@pytest.fixture
def folder(indexed, tmp_path, monkeypatch):
    monkeypatch.setenv("ESDOCIMG_STORE", str(shutil.copytree(indexed, tmp_path / "store")))
    monkeypatch.setenv("ESDOCIMG_SOURCE", "tests")
    return tmp_path / "store/esdocimg"


def largest(folder, suffix):
    return max((folder / "terms").glob(f"*{suffix}"), key=lambda path: path.stat().st_size)


def zero(path, start=0, end=None):
    content = bytearray(path.read_bytes())
    content[start:end] = bytes(len(content[start:end]))
    path.write_bytes(content)


def change(folder, statement):
    with closing(sqlite3.connect(folder / "pages.sqlite")) as database, database:
        database.execute(statement)


TERMS = {
    "missing": lambda folder: shutil.rmtree(folder / "terms"),
    "cut short": lambda folder: (path := largest(folder, ".term")).write_bytes(path.read_bytes()[:99]),
    "without a file": lambda folder: largest(folder, ".idx").unlink(),
    "with an empty list": lambda folder: (folder / "terms/meta.json").write_text(""),
    "zeroed": lambda folder: zero(largest(folder, ".term")),
    "zeroed but for its footer": lambda folder: zero(largest(folder, ".term"), 0, -200),
}
OTHERS = {
    "settings": lambda folder: (folder / "index.json").write_text("{"),
    "no settings": lambda folder: (folder / "index.json").unlink(),
    "preview": lambda folder: change(folder, "UPDATE features SET preview = substr(preview, 1, 99)"),
    "catalog cut short": lambda folder: (path := folder / "pages.sqlite").write_bytes(path.read_bytes()[:-9000]),
}


@pytest.mark.parametrize("damage", TERMS | OTHERS)
def test_damage_is_named_and_repaired(run, folder, files, damage):
    (TERMS | OTHERS)[damage](folder)
    searched = run("search", files / "photo.jpg")
    assert (searched.code, "check --repair" in searched.err) == (4, True)
    if damage in TERMS:
        assert run("copy", "default", "copied").out == "2 files added (3 pages).\n"
    found = run("check", "--json")
    assert (found.code, {line["repaired"] for line in found.lines}) == (3 if damage == "preview" else 4, {False})
    assert run("check", "--repair", "--workers", 1).code == 0
    assert run("check").out == "Read 2 files (3 pages). All is sound.\n"
    assert "harbour.pdf, page 2" in run("search", files / "photo.jpg", "--tag", "reports").out


def test_a_few_spoilt_bytes_among_the_terms_are_found(run, folder):
    zero(largest(folder, ".idx"), 100, 140)
    assert [run("check").code, run("check", "--repair").code, run("check").code] == [4, 0, 0]


@pytest.mark.parametrize("damage", ["older", "missing", "zeroed"])
def test_index_makes_the_terms_anew(run, folder, files, tmp_path, damage):
    shutil.copytree(folder / "terms", "before")
    assert run("index", files / "absent.jpg", "--workers", 1).code == 0
    if damage == "older":
        shutil.rmtree(folder / "terms")
        shutil.copytree("before", folder / "terms")
    else:
        TERMS[damage](folder)
    assert run("search", files / "absent.jpg").code == 4
    assert "unchanged" in run("index", files / "absent.jpg").out
    assert run("search", files / "absent.jpg").code == 0


@pytest.mark.parametrize("damage", ["record", "header"])
def test_a_damaged_catalog_is_made_anew_and_kept(run, folder, files, damage):
    if damage == "record":
        change(folder, "UPDATE files SET record = x'00' WHERE file = 1")
    else:
        zero(folder / "pages.sqlite", 0, 4096)
    assert (run("status").code, run("check").code) == (4, 4)
    repaired = run("check", "--repair")
    assert (repaired.code, repaired.out.splitlines()[-1]) == (0, "Read 2 files (3 pages). All is sound now.")
    (kept,) = folder.glob("damaged-*")
    assert f"2 of its files were saved, and the damaged file is kept as {kept}" in repaired.out
    assert "harbour.pdf, page 2" in run("search", files / "photo.jpg", "--tag", "reports").out


@pytest.mark.parametrize("lost", ["record", "catalog", "catalog and terms"])
def test_what_the_catalog_has_lost_is_told_and_comes_back_with_index(run, folder, files, lost):
    if lost == "record":
        change(folder, "UPDATE files SET record = x'00' WHERE file = 1")
        change(folder, "UPDATE features SET spare = x'00'")
    else:
        (folder / "pages.sqlite").unlink()
    if "terms" in lost:
        shutil.rmtree(folder / "terms")
    code, words = {
        "record": (3, "harbour.pdf: Its record is damaged: it is lost"),
        "catalog": (4, "3 pages are lost whose files cannot be named"),
        "catalog and terms": (4, "Whatever the store held is lost"),
    }[lost]
    repaired = run("check", "--repair")
    assert (repaired.code, words in repaired.out, "sound" in repaired.out) == (code, True, False)
    assert "1 file added" in run("index", files / "reports", "--workers", 1).out
    assert run("search", files / "photo.jpg").code == 0


@pytest.mark.parametrize("location", ["embedded", "opensearch"], indirect=True)
def test_pages_are_mended_from_a_twin_or_the_original_and_the_rest_is_named(
    run, request, location, index_name, tmp_path, monkeypatch
):
    monkeypatch.setenv("ESDOCIMG_STORE", location)
    monkeypatch.setenv("ESDOCIMG_INDEX", index_name)
    (tmp_path / "in").mkdir()
    for name, pages in {"there": 2, "gone": 3, "changed": 4, "twin": 1, "sound": 1}.items():
        (tmp_path / "in" / name).write_bytes(text_pdf(*[None] * pages))
    run("index", "in", "--tag", "kept", "--workers", 1)
    for name in ("gone", "twin"):
        (tmp_path / "in" / name).unlink()
    (tmp_path / "in/changed").write_bytes(text_pdf(1))
    if "://" in location:
        server = request.getfixturevalue("server")
        for hit in server.json("GET", f"/{index_name}/_search?q=page:1")["hits"]["hits"]:
            part = {"sound": None, "there": "record"}.get(hit["_source"]["name"], "preview")
            if part:
                spoilt = {"doc": {part: base64.b64encode(b"spoilt").decode()}}
                server.json("POST", f"/{index_name}/_update/{hit['_id']}?refresh=true", spoilt)
    else:
        rows = "SELECT row FROM pages JOIN files USING (file) WHERE page = 1 AND CAST(path AS TEXT) NOT LIKE '%sound'"
        change(tmp_path / "store" / index_name, f"UPDATE features SET preview = x'00' WHERE row IN ({rows})")
    assert run("check").code == 3
    repaired = run("check", "--repair", "--json", "--workers", 1)
    notes = {line["path"].replace("\\", "/").rpartition("/")[2]: line["note"] for line in repaired.lines}
    expected = {"there": "anew from its original", "twin": "sound", "gone": "no such file", "changed": "other content"}
    assert (repaired.code, notes.keys()) == (3, expected.keys())
    assert all(words in notes[name] for name, words in expected.items())
    copied = run("copy", "default", "saved")
    assert (copied.code, copied.out.split(".")[0]) == (3, "3 files added (4 pages), 2 failed")
    run("index", "in/changed", "--workers", 1)
    run("remove", "in/gone")
    assert (run("check").code, run("status", "--json").lines[0]["tags"]) == (0, {"kept": 5})


def test_a_store_on_a_read_only_mount_or_a_full_disk_is_searched_and_copied(indexed, files, tmp_path, in_namespace):
    shutil.copytree(indexed, "source")
    shutil.copy(files / "photo.jpg", tmp_path)
    told = in_namespace("""
        mkdir store; mount -t tmpfs -o size=2m none store; cp -a source/. store
        try() { esdocimg search photo.jpg; esdocimg copy store "$1"; esdocimg index photo.jpg 2>&1; }
        mount -o remount,ro store; try read-only
        mount -o remount,rw store; cat /dev/zero > store/filler 2> /dev/null; try full
        rm store/filler; esdocimg check
    """)
    assert [told.count(words) for words in ("harbour.pdf, page 2", "2 files added", "Error: ")] == [2, 2, 2]
    assert ("disk is full" in told, "--repair" in told, "All is sound" in told) == (True, False, True)
