"""A store of every format, as that version wrote it, opens whole. See make.py."""

import json
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from esdocimg import DamagedError, Library, StoreError
from esdocimg.features.record import FORMAT_VERSION
from esdocimg.ingest.stamps import stamp_of
from esdocimg.stores.keys import path_parts

EARLIER = range(1, FORMAT_VERSION)
PAGES = {"report.pdf": 3, "locked.pdf": 1, "photo é.jpg": 1}

# It dies as by `kill -9` at the Nth statement or rename of the upgrade.
DYING = """
import os, sqlite3, sys
from esdocimg.stores import upgrade

left, connect = int(sys.argv[2]), sqlite3.connect

def step(*_):
    global left
    if (left := left - 1) < 0:
        os._exit(9)

def traced(*arguments, **options):
    database = connect(*arguments, **options)
    database.set_trace_callback(step)
    return database

sqlite3.connect = traced
sys.addaudithook(lambda event, _: event == "os.rename" and step())
upgrade(sys.argv[1])
"""


def unpacked(version, folder):
    with zipfile.ZipFile(Path(__file__).with_name(f"{version}.zip")) as archive:
        archive.extractall(folder)
    return folder


def load(server, index, folder):
    kept = json.loads((folder / "server.json").read_bytes())
    assert server.json("PUT", f"/{index}", kept["index"])["acknowledged"]
    for page_id, document in kept["documents"].items():
        server.json("PUT", f"/{index}/_doc/{page_id}?refresh=true", document)


def by_name(library):
    return {path_parts(file.path)[-1]: file for file in library.store.files()}


def assert_whole(library):
    checked, held = library.check(), library.status()
    assert (checked.faults, checked.pages, held.tags, held.sources) == ((), 5, {"tax": 4}, {"laptop": 5})
    assert {name: file.pages for name, file in by_name(library).items()} == PAGES


@pytest.fixture(params=["embedded", "opensearch"])
def opened(request, tmp_path, index_name):
    """Gives the Library of a format's store, upgraded where that takes a command."""

    def open_(version):
        folder = unpacked(version, tmp_path / "kept")
        if request.param == "embedded":
            library = Library(folder / "store", index="esdocimg")
        else:
            load(request.getfixturevalue("server"), index_name, folder)
            library = Library("opensearch+" + request.getfixturevalue("server_url"), index=index_name)
            with pytest.raises(StoreError, match="setup --upgrade"):
                library.remove(ids="any")
            assert "Upgraded" in library.upgrade()[0]
            assert "already" in library.upgrade()[0]
        request.addfinalizer(library.close)
        return library

    return open_


@pytest.mark.parametrize("version", EARLIER)
def test_it_opens_whole_without_its_originals(opened, version, tmp_path):
    library = opened(version)
    assert_whole(library)
    report = tmp_path / "kept/originals/tax/report.pdf"
    hit = library.search(report, page=2, tags="tax").match
    assert (path_parts(hit.path)[-1], hit.page, hit.document, hit.fields) == ("report.pdf", 2, None, {})
    with Library(tmp_path / "copy") as copy:
        library.copy(copy)
        assert_whole(copy)
    library.add(report, id="new", fields={"year": 2024})
    assert library.search(report, page=2, where="year>2000").match.document == "new"


def test_the_kept_store_of_this_format_needs_no_upgrade(tmp_path):
    with Library(unpacked(FORMAT_VERSION, tmp_path) / "store", index="esdocimg") as library:
        assert_whole(library)
        assert library.search(tmp_path / "originals/tax/report.pdf", page=2).match.comparison == "same"


def read_in_every_way(library, folder):
    assert_whole(library)
    assert library.search(folder / "originals/tax/report.pdf", page=2, tags="tax").match.page == 2
    assert not library.holds(ids=["absent"])
    planned = library.index(folder / "originals", source="laptop", dry_run=True, workers=1)
    assert (sum(planned.files.values()) >= 3, library.remove(ids="absent", dry_run=True).files) == (True, {"failed": 1})
    with Library(folder / "copy") as copy:
        library.copy(copy)
        assert_whole(copy)
        assert copy.copy(library, dry_run=True).files == {"unchanged": 3}


@pytest.mark.parametrize("version", EARLIER)
def test_reading_leaves_a_folder_as_its_old_feeders_know_it(version, tmp_path):
    def contents():
        return {path: path.read_bytes() for path in store.rglob("*") if path.is_file() and path.suffix != ".lock"}

    store = unpacked(version, tmp_path) / "store"
    before = contents()
    with Library(store, index="esdocimg") as library:
        read_in_every_way(library, tmp_path)
    assert contents() == before


@pytest.mark.parametrize("version", EARLIER)
def test_reading_leaves_a_server_as_its_old_feeders_know_it(version, tmp_path, server, proxy, index_name):
    load(server, index_name, unpacked(version, tmp_path))
    with Library(proxy.url, index=index_name) as library:
        read_in_every_way(library, tmp_path)
    changing = {each.path.rpartition("/")[2] for each in proxy.requests if each.method != "GET"}
    assert changing == {"_search", "_msearch"}


@pytest.mark.parametrize("version", EARLIER)
def test_the_next_run_renews_the_pages_that_it_can_read(opened, version, tmp_path):
    library, folder = opened(version), tmp_path / "kept/originals"
    with library.store.writer() as writer:  # As if they had been stored from here, and not touched since.
        for name, file in by_name(library).items():
            (path,) = folder.rglob(name)
            writer.put(replace(file, path=str(path), stamp=stamp_of(path.stat())), library.store.descriptions(file))
            writer.remove(file)

    def index(**options):
        statuses = library.index(folder, source="laptop", workers=1, **options).files
        return statuses, {name for name, file in by_name(library).items() if file.format == version}

    assert index() == ({"updated": 2, "unchanged": 1}, {"locked.pdf"})
    assert index() == ({"unchanged": 3}, {"locked.pdf"})
    assert index(password="sesame") == ({"updated": 1, "unchanged": 2}, set())
    assert_whole(library)


@pytest.mark.skipif(sys.platform == "win32", reason="the kept paths are POSIX")
def test_originals_that_have_moved_since_are_renewed_with_their_tags(opened, tmp_path):
    library = opened(1)
    assert library.index(tmp_path / "kept/originals", source="laptop", workers=1).files == {"moved": 3}
    assert [name for name, file in by_name(library).items() if file.format == 1] == ["locked.pdf"]
    assert_whole(library)


@pytest.mark.parametrize("version", EARLIER)
def test_a_kill_at_any_step_of_the_upgrade_loses_nothing(version, tmp_path):
    kept, versions = unpacked(version, tmp_path / "kept") / "store", set()
    for step in range(100):
        store = shutil.copytree(kept, tmp_path / str(step))
        code = subprocess.run([sys.executable, "-c", DYING, store, str(step)]).returncode
        assert code in (0, 9)
        versions.add(json.loads((store / "esdocimg/index.json").read_bytes())["format"])
        with Library(store, index="esdocimg") as library:
            assert_whole(library)
            library.upgrade()
            assert_whole(library)
        if FORMAT_VERSION in versions:
            break
    assert (versions, step > 10) == ({version, FORMAT_VERSION}, True)


def test_a_store_that_cannot_be_written_is_read_as_it_is(tmp_path, in_namespace):
    unpacked(1, tmp_path)
    told = in_namespace("""
        mount --bind store store; mount -o remount,ro,bind store
        esdocimg search originals/tax/report.pdf --json | head -1; esdocimg check; esdocimg copy store copied
    """)
    assert all(words in told for words in ('"verdict": "match"', "All is sound", "3 files added (5 pages)"))
    assert json.loads((tmp_path / "store/esdocimg/index.json").read_bytes())["format"] == 1


@pytest.mark.parametrize("part", ["preview", "thumbnail", "spots"])
def test_a_spoilt_page_is_named_though_it_has_no_checksum(tmp_path, part):
    store = unpacked(1, tmp_path) / "store"
    with closing(sqlite3.connect(store / "esdocimg/pages.sqlite")) as database, database:
        database.execute(f"UPDATE features SET {part} = substr({part}, 1, 41) WHERE length({part})")
    with Library(store, index="esdocimg") as library:
        assert len(library.check().faults) == 3
        with pytest.raises(DamagedError, match="Page 1 of"):
            library.store.fetch([next(library.colors(tmp_path / "originals/photo é.jpg")).id], [part])
