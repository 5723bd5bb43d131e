import os
import shutil

import pytest

from esdocimg.ingest import walking
from esdocimg.stores.protocol import FileRecord
from tests.ingest.archive import PLANTED, SOURCE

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


def test_an_empty_folder_may_be_an_unmounted_share(archive):
    shutil.rmtree(archive.folder / "x/share")
    archive.write("x/share/.DS_Store", b"litter")
    assert_held_until_pruned(archive, "x/share", "empty", {"a", "x/d"})


def test_a_folder_that_cannot_be_listed(archive, monkeypatch):
    def scan(path, scan_folder=walking.scan_folder):
        if path.endswith("share"):
            raise PermissionError(13, os.strerror(13))
        return scan_folder(path)

    monkeypatch.setattr(walking, "scan_folder", scan)
    assert_held_until_pruned(archive, "x/share", "permission denied", {"a", "x/d"})


def test_a_link_whose_target_is_away(archive):
    shutil.rmtree(archive.folder / "x/share")
    (archive.folder / "x/share").symlink_to("../../unmounted")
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
