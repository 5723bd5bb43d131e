import os
import shutil
from dataclasses import replace

import pytest

from esdocimg.ingest import index_paths, walking
from esdocimg.stores.protocol import FileRecord, Scope
from tests.ingest.archive import PLANTED, SOURCE
from tests.reading.samples import text_pdf

FILES = {"a": 5, "x/share/b": 1, "x/share/deep/c": 1, "x/d": 1}


@pytest.fixture
def archive(archive):
    archive.plant(FILES)
    return archive


def assert_held_until_pruned(archive, name, cause, left):
    assert archive.index()[name] == "failed"
    assert cause in archive.outcomes[name].error
    assert "--prune" in archive.outcomes[name].error
    assert archive.pages() == FILES
    assert "failed" not in archive.index(prune=True).values()
    assert set(archive.pages()) == left


def test_a_deleted_folder_goes(archive):
    shutil.rmtree(archive.folder / "x/share")
    assert archive.index() == {
        "a": "unchanged",
        "x/d": "unchanged",
        "x/share/b": "removed",
        "x/share/deep/c": "removed",
    }
    assert set(archive.pages()) == {"a", "x/d"}


@pytest.mark.parametrize("left", [None, "", "NOT_MOUNTED"])
def test_an_unmounted_share_is_held_and_its_tags_outlive_its_pages(archive, tmp_path, mounted, left):
    share = archive.folder / "x/share"
    mounted.add(share)
    archive.plant({"x/share/b": 1, "x/share/deep/c": 1}, tags=("tax",))
    archive.index("x/share", fields={"year": 2024})
    shutil.copy(share / "b", archive.folder / "copy")
    mounted.remove(share)
    share.rename(tmp_path / "away")
    if left is not None:
        share.mkdir()
    if left:
        (share / left).write_text("marker")
    assert archive.index()["copy"] == "added"
    assert "not mounted" in archive.outcomes["x/share"].error
    assert archive.pages() == FILES | {"copy": 1}

    assert "failed" not in archive.index(prune=True).values()
    assert archive.store.totals().tags == {}
    assert archive.store.browse(Scope(under=str(share)), None, 9) == []
    shutil.rmtree(share, ignore_errors=True)
    (tmp_path / "away").rename(share)
    mounted.add(share)
    archive.write("x/share/deep/c", text_pdf(None))
    archive.index()
    labels = {name: (file.tags, file.fields) for name, file in archive.files().items() if file.tags}
    assert labels == dict.fromkeys(["x/share/b", "x/share/deep/c"], (("tax",), {"year": 2024}))


def test_a_share_whose_device_has_a_new_number_is_still_the_share(archive):
    with archive.store.writer() as writer:
        for file in archive.files().values():
            writer.put(replace(file, place=file.place._replace(device=-2)), [PLANTED] * file.pages)
    shutil.rmtree(archive.folder / "x/share/deep")
    assert "failed" in archive.index("x/share/deep").values()
    assert archive.index()["x/share/deep/c"] == "removed"


def test_real_mounts(tmp_path, in_namespace):
    for name in ("docs/disk", "docs/bound", "elsewhere"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "docs/a").write_bytes(text_pdf(*[None] * 5))
    told = in_namespace("""
        mount -t tmpfs none docs/disk; mount --bind elsewhere docs/bound
        cp docs/a docs/disk/b; cp docs/a docs/bound/c; mkdir docs/disk/sub; cp docs/a docs/disk/sub/d
        esdocimg index docs --workers 1
        rm docs/disk/sub/d; esdocimg index docs
        umount docs/disk docs/bound; esdocimg index docs 2>&1
    """)
    assert "1 file removed (5 pages), 3 unchanged" in told
    assert told.count("not mounted, or is another one: 5 stored pages were kept") == 2


def test_the_last_file_of_a_folder_goes(archive):
    (archive.folder / "x/share/deep/c").unlink()
    assert archive.index()["x/share/deep/c"] == "removed"
    assert set(archive.index().values()) == {"unchanged"}


@pytest.mark.parametrize("successor", ["link", "dangling link", "pipe", "folder"])
def test_a_file_whose_place_was_taken_goes(archive, successor):
    (path := archive.folder / "x/d").unlink()
    {
        "link": lambda: path.symlink_to("../a"),
        "dangling link": lambda: path.symlink_to("nowhere"),
        "pipe": lambda: os.mkfifo(path),
        "folder": path.mkdir,
    }[successor]()
    outcomes = list(index_paths(archive.store, archive.folder, source=SOURCE))
    assert [archive.name(each.path) for each in outcomes if each.status in ("removed", "failed")] == ["x/d"]
    assert "x/d" not in archive.pages()


def test_a_file_that_was_locked_since_goes_and_keeps_its_tags(archive):
    archive.index("a", tags="pay")
    archive.write("a", text_pdf(None, encrypt="sesame"))
    assert archive.index()["a"] == "failed"
    assert "are removed" in archive.outcomes["a"].error
    assert "a" not in archive.pages()
    archive.index(password="sesame", store_locked=True)
    assert archive.files()["a"].tags == ("pay",)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes")
def test_a_file_that_may_no_longer_be_read_goes(archive, monkeypatch):
    def refuse(path):
        raise PermissionError(13, os.strerror(13))

    monkeypatch.setattr("esdocimg.reading.documents.open_file", refuse)  # The superuser may read anything.
    (archive.folder / "a").chmod(0)
    assert archive.index()["a"] == "failed"
    assert set(archive.pages()) == set(FILES) - {"a"}


def test_a_damaged_file_keeps_its_pages_until_pruned(archive):
    archive.write("x/d", b"junk")
    assert (archive.index()["x/d"], archive.pages()) == ("failed", FILES)
    archive.index(prune=True)
    assert "x/d" not in archive.pages()


def test_a_folder_that_cannot_be_listed(archive, monkeypatch):
    def scan(path, scan_folder=walking.scan_folder):
        if path.endswith("share"):
            raise PermissionError(13, os.strerror(13))
        return scan_folder(path)

    monkeypatch.setattr(walking, "scan_folder", scan)
    assert_held_until_pruned(archive, "x/share", "permission denied", {"a", "x/d"})


def test_a_link_whose_target_is_away(archive, tmp_path):
    (archive.folder / "x/share").rename(tmp_path / "target")
    (archive.folder / "x/share").symlink_to(tmp_path / "target")
    archive.plant({"x/share/b": 1, "x/share/deep/c": 1})
    assert archive.index(prune=True)["x/share"] == "skipped"
    shutil.rmtree(tmp_path / "target")
    assert_held_until_pruned(archive, "x/share", "leads nowhere", {"a", "x/d"})


def test_most_pages_going(archive):
    (archive.folder / "a").unlink()
    assert_held_until_pruned(archive, ".", "most", set(FILES) - {"a"})


def test_a_missing_root(archive):
    shutil.rmtree(archive.folder)
    assert_held_until_pruned(archive, ".", "no such file", set())


def test_only_the_given_folders_are_pruned(archive):
    archive.plant({"x2/e": 1, "x/.hidden/f": 1})
    shutil.rmtree(archive.folder / "x2")
    (archive.folder / "a").unlink()
    assert "removed" not in archive.index("x", prune=True).values()
    assert len(archive.pages()) == 6


def test_more_than_10000_pages_go(archive):
    with archive.store.writer() as writer:
        for name in range(101):
            writer.put(FileRecord(SOURCE, str(archive.folder / str(name)), "", "", 100), [PLANTED] * 100)
    assert list(archive.index(prune=True).values()).count("removed") == 101
    assert archive.store.totals().pages == sum(FILES.values())
