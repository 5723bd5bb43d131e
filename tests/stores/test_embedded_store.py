import json
import os
import shutil
import signal
import sqlite3
import stat
import sys
from contextlib import closing, contextmanager

import pytest

from esdocimg.errors import StoreError, UsageError
from esdocimg.stores import Layout, check_structure, default_folder, open_store, set_up, tear_down
from esdocimg.stores.embedded import terms
from esdocimg.stores.protocol import Scope
from tests.stores.made_pages import found, make_page, make_pages, put, record

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and limits")


@pytest.fixture
def root(tmp_path):
    return tmp_path / "a store?#%"


@pytest.fixture
def store(root):
    with closing(open_store(root, create=True)) as opened:
        yield opened


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_looking_for_a_missing_store_makes_nothing(root):
    with pytest.raises(StoreError, match="There is no index"):
        open_store(root)
    assert not root.exists()


@pytest.mark.skipif(sys.platform != "linux", reason="moves the data folder by XDG_DATA_HOME")
def test_the_default_is_a_folder_whatever_the_environment_names(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("ELASTICSEARCH_URL", "not a server")
    open_store(create=True).close()
    assert default_folder() == tmp_path / "esdocimg"
    assert (default_folder() / "esdocimg/index.json").exists()


@pytest.mark.parametrize("name", ["", "*", "a,b", "_all", "../up", "Upper", ".hidden", "a b", "a\n", "x" * 201])
def test_bad_index_names_are_refused(root, name):
    with pytest.raises(UsageError, match="cannot name an index"):
        open_store(root, index=name, create=True)


@pytest.mark.parametrize("choice", [{"alpha": 1.0}, {"beta": 0.2}, {"gamma": 0.9}, {"shards": 2}, {"replicas": 0}])
def test_server_choices_are_refused(root, choice):
    with pytest.raises(UsageError, match="need a server"):
        set_up(root, layout=Layout(**choice))
    assert not root.exists()


@pytest.mark.parametrize("choice", [{"ngram": 0}, {"alpha": float("nan")}, {"beta": 0}, {"gamma": 2}, {"shards": 0}])
def test_impossible_choices_are_refused(choice):
    with pytest.raises(UsageError, match="must be"):
        Layout(**choice)


def test_a_folder_or_file_that_is_not_ours_is_left_alone(tmp_path):
    (tmp_path / "esdocimg").mkdir()
    (tmp_path / "thesis.pdf").write_text("mine")
    before = contents(tmp_path)
    for place in (tmp_path, tmp_path / "thesis.pdf"):
        for action in (set_up, tear_down):
            with pytest.raises(StoreError, match="not an esdocimg store"):
                action(place)
    assert contents(tmp_path) == before


def test_a_newer_format_is_left_alone(root):
    set_up(root)
    (root / "esdocimg/index.json").write_text(json.dumps({"format": 99}))
    before = contents(root)
    for action in (open_store, set_up, tear_down):
        with pytest.raises(StoreError, match=r"format version 99.*Upgrade"):
            action(root)
    assert contents(root) == before


@posix
def test_a_store_is_private_even_in_a_public_folder(root, store, tmp_path):
    public = tmp_path / "public"
    public.mkdir(0o755)
    set_up(public)
    modes = [stat.S_IMODE(folder.stat().st_mode) for folder in (root, root / "esdocimg", public / "esdocimg")]
    assert modes == [0o700] * 3


@pytest.mark.skipif(sys.platform != "linux", reason="stands in for Linux's table of mounts")
def test_a_store_on_a_network_share_is_read_but_never_written(tmp_path, monkeypatch):
    share = tmp_path.resolve() / "a share"
    with closing(open_store(share / "old", create=True)) as store:
        file = put(store, "/a", [make_page(1)])
    (tmp_path / "link").symlink_to(share)
    point = str(share).replace(" ", "\\040")
    (table := tmp_path / "mountinfo").write_text(
        f"1 0 8:1 / / rw - ext4 /dev/sda1 rw\n2 1 0:9 / {point} rw shared:1 - nfs4 nas:/home rw\n"
        f"3 2 8:2 / {point}/disk rw - ext4 /dev/sda2 rw\n"
    )
    monkeypatch.setattr("esdocimg.stores.mounts.MOUNTS", table)
    before = contents(share)
    with closing(open_store(tmp_path / "link/old")) as store:
        assert (list(store.files()), found(store, make_page(1)), check_structure(share / "old")) == (
            [file],
            [("/a", 1)],
            [],
        )
        for write in (lambda: put(store, "/b", []), lambda: set_up(share / "new"), lambda: tear_down(share / "old")):
            with pytest.raises(StoreError, match="on a network share"):
                write()
        assert contents(share) == before
    assert set_up(share / "disk/store")


def test_a_second_writer_is_told_to_wait(root, store):
    with closing(open_store(root)) as other:
        with store.writer() as writer:
            writer.put(record("/a"), [make_page(1)])
            with pytest.raises(StoreError, match="Another esdocimg is writing"), other.writer():
                pass
            with pytest.raises(StoreError, match="Another esdocimg is writing"):
                tear_down(root)
        put(other, "/b", [make_page(2)])
    assert store.totals().files == 2


def test_removed_pages_leave_neither_space_nor_traces(root, store):
    put(store, "/kept", [make_page(0)])
    small = store.totals().bytes
    pages = make_pages("secret", 30, spots=1000, lines=40, preview=20_000)
    file = put(store, "/secret", pages)
    assert store.totals().bytes > small + 900_000
    with store.writer() as writer:
        writer.remove(file)
    assert store.totals().bytes < small + 50_000
    everything = b"".join(data for data in contents(root).values() if data)
    assert b"/secret" not in everything
    assert not any(page.preview[5000:5030] in everything for page in pages)
    assert found(store, make_page(0)) == [("/kept", 1)]


def test_a_large_run_ends_in_one_segment(root, store):
    with store.writer() as writer:
        for name in "abc":
            writer.put(record(f"/{name}", 20), make_pages(name, 20))
            writer.commit()
    ((size, dead),) = terms.segment_sizes(root / "esdocimg")
    assert (size - dead, found(store, make_page("b 3"))) == (60, [("/b", 4)])


def test_terms_committed_without_their_pages_lead_nowhere(root, store):
    """The state after a crash between the first two steps of a commit."""
    page = make_page(1)
    weaker = make_page(1, spots=5)
    put(store, "/kept", [weaker])
    ghost = terms.lock(terms.open_index(root / "esdocimg/terms", store.ngram), root)
    for row in range(2, 9):
        ghost.add_document(terms.document(row, [], page))
    ghost.commit()
    ghost.wait_merging_threads()
    assert found(store, page, top=1) == [("/kept", 1)]
    put(store, "/later", make_pages("later", 40))
    assert found(store, page) == [("/kept", 1)]


def test_deletions_that_a_crash_left_undone_are_finished(root, store):
    """The state after a crash between the last two steps."""
    put(store, "/a", [make_page(1)])
    with closing(sqlite3.connect(root / "esdocimg/pages.sqlite")) as database:
        database.executescript("PRAGMA foreign_keys = ON; DELETE FROM files")
    assert found(store, make_page(1)) == []
    with store.writer():
        pass
    assert terms.segment_sizes(root / "esdocimg") == []


@contextmanager
def file_size_limit(size):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@posix
@pytest.mark.parametrize("sizes", [{"preview": 200_000}, {"preview": 20_000}, {"lines": 100}])
def test_running_out_of_space_keeps_what_was_committed(root, store, sizes):
    first = put(store, "/a", [make_page(1)])
    pages = make_pages("b", 30, **sizes)
    with file_size_limit(300_000), pytest.raises(StoreError, match="failed"):
        put(store, "/a", pages, digest="two")
    with closing(open_store(root)) as reopened:
        assert (list(reopened.files()), found(reopened, make_page(1))) == ([first], [("/a", 1)])
        put(reopened, "/a", pages, digest="two")
        assert (reopened.totals().pages, found(reopened, pages[9])) == (30, [("/a", 10)])


@pytest.mark.parametrize("name", ["pages.sqlite", "terms/meta.json", "index.json"])
def test_damage_is_reported(root, tmp_path, name):
    set_up(root)
    copy = shutil.copytree(root, tmp_path / "copy")
    (copy / "esdocimg" / name).write_bytes(b"rubbish" * 100)
    with pytest.raises(StoreError, match=r"The store at .* failed.*check --repair"), closing(open_store(copy)) as store:
        found(store, make_page(1))


@pytest.mark.skipif(sys.platform == "win32", reason="an open store cannot be deleted there")
def test_a_store_that_is_deleted_and_made_anew_shows_none_of_its_old_pages(root, store):
    put(store, "/old", [make_page(1)])
    (old,) = store.browse(Scope(), None, 9)
    assert found(store, make_page(1)) == [("/old", 1)]
    with pytest.raises(StoreError, match="deleted during this run"), store.writer() as writer:
        shutil.rmtree(root)
        with pytest.raises(StoreError, match="There is no index"):
            store.fetch([old])
        set_up(root)
        writer.put(record("/late"), [make_page(3)])
    put(store, "/new", [make_page(2)])
    assert (store.fetch([old]), found(store, make_page(1)), found(store, make_page(2))) == ([], [], [("/new", 1)])


@pytest.mark.parametrize("hidden", ["store", "store/esdocimg/"])
def test_a_store_that_may_not_be_read_is_not_called_missing_or_foreign(tmp_path, monkeypatch, hidden):
    def stat(path, real=os.stat, **options):
        if str(path).startswith(f"{tmp_path}/{hidden}"):
            raise PermissionError(13, "Permission denied")
        return real(path, **options)

    open_store(tmp_path / "store", create=True).close()
    with monkeypatch.context() as patch, pytest.raises(StoreError, match="Permission denied"):
        patch.setattr(os, "stat", stat)
        patch.setattr(type(tmp_path), "exists", lambda path: os.path.exists(path))  # noqa: PTH110, as from Python 3.14
        open_store(tmp_path / "store")
