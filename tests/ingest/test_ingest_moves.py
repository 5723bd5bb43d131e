import shutil

import pytest

from esdocimg.ingest import ledger, remove_files
from tests.ingest.archive import PLANTED, SOURCE, Archive
from tests.reading.samples import text_pdf


def tags(archive):
    return {name: file.tags for name, file in archive.files().items()}


@pytest.mark.parametrize("location", ["embedded", "opensearch"], indirect=True)
def test_a_renamed_folder_is_a_move_even_with_changes_in_it(store, tmp_path):
    archive = Archive(tmp_path / "home", store)
    archive.plant({"docs/a": 1, "docs/sub/b": 2, "docs/edited": 1, "docs/deleted": 1, "other/c": 1}, tags=("tax",))
    (archive.folder / "docs").rename(archive.folder / "papers")
    archive.write("papers/edited", text_pdf(None))
    (archive.folder / "papers/deleted").unlink()
    shutil.copy(archive.folder / "other/c", archive.folder / "papers/c")
    statuses = archive.index("papers")
    assert (statuses["papers/a"], statuses["papers/sub/b"], statuses["papers/c"]) == ("moved", "moved", "added")
    tagged = dict.fromkeys(["papers/a", "papers/sub/b", "papers/edited", "other/c"], ("tax",))
    assert tags(archive) == tagged | {"papers/c": ()}
    assert (store.totals().pages, archive.descriptions("papers/a")) == (6, [PLANTED])


def test_one_file_from_a_folder_that_is_gone_does_not_take_the_rest(archive):
    archive.plant({"docs/a": 1, "docs/b": 1, "docs/c": 1})
    archive.write("papers/a", (archive.folder / "docs/a").read_bytes())
    shutil.rmtree(archive.folder / "docs")
    assert archive.index("papers") == {"papers/a": "moved"}
    assert set(archive.pages()) == {"papers/a", "docs/b", "docs/c"}


def test_a_disk_that_is_mounted_in_another_place_has_moved(archive, mounted):
    mounted.add(archive.folder / "usb")
    archive.plant({"usb/a": 1}, tags=("tax",))
    mounted.clear()
    (archive.folder / "usb").rename(archive.folder / "stick")
    assert (archive.index("stick"), tags(archive)) == ({"stick/a": "moved"}, {"stick/a": ("tax",)})


def test_tags_follow_a_file_that_was_removed_before_it_turned_up(archive):
    archive.plant({"in/a": 1, "in/rest": 5}, tags=("tax",))
    content = (archive.folder / "in/a").read_bytes()
    (archive.folder / "in/a").unlink()
    assert archive.index("in")["in/a"] == "removed"
    archive.write("out/a", content)
    archive.index("out")
    assert tags(archive)["out/a"] == ("tax",)


def test_a_stranger_in_the_place_of_a_moved_file_gets_no_tags(archive):
    archive.plant({"scan": 1, "letter": 1}, tags=("tax",))
    for name in ("scan", "letter"):
        (archive.folder / name).rename(archive.folder / f"filed-{name}")
    archive.index()
    archive.write("scan", text_pdf(None))
    shutil.copy(archive.folder / "filed-letter", archive.folder / "letter")
    archive.index()
    assert tags(archive) == {"scan": (), **dict.fromkeys(["letter", "filed-scan", "filed-letter"], ("tax",))}


def test_remove_forgets_the_tags_too(archive):
    archive.plant({"a": 1, "rest": 5}, tags=("tax",))
    (archive.folder / "a").unlink()
    archive.index()
    list(remove_files(archive.store, archive.folder, source=SOURCE))
    assert list(archive.store.files(traces=True)) == []


def test_identical_files_move_and_go_in_linear_time_with_their_own_tags(archive, monkeypatch):
    archive.plant({"first": 1})
    content = (archive.folder / "first").read_bytes()
    for number in range(300):
        archive.write(f"old/{number}/same", content)
    archive.index()
    archive.index("old/250", tags="special")
    (archive.folder / "old").rename(archive.folder / "new")
    for number in range(120):
        shutil.rmtree(archive.folder / f"new/{number}")
    loads, load = [], ledger.pickle.loads
    monkeypatch.setattr(ledger.pickle, "loads", lambda record: loads.append(1) or load(record))
    archive.index()
    assert len(loads) < 15 * 300
    assert [name for name, own in tags(archive).items() if own] == ["new/250/same"]
    assert len(archive.pages()) == 181
