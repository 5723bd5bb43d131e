from contextlib import closing
from dataclasses import replace

from esdocimg.ingest import copy_store, remove_files
from esdocimg.stores import open_store
from tests.ingest.archive import PLANTED, SOURCE, Archive
from tests.reading.samples import text_pdf


def statuses(archive, outcomes):
    return {archive.name(outcome.path): outcome.status for outcome in outcomes}


def test_remove_takes_files_and_folders_and_leaves_the_originals(archive):
    archive.plant({"a": 1, "x/b": 2, "x/y/c": 1, "x2/d": 1})
    paths = [archive.folder / name for name in ("a", "x", "x/y", "never")]
    expected = {"a": "removed", "x/b": "removed", "x/y/c": "removed", "never": "failed"}
    assert statuses(archive, remove_files(archive.store, paths, source=SOURCE, dry_run=True)) == expected
    assert len(archive.pages()) == 4
    assert statuses(archive, remove_files(archive.store, paths, source=SOURCE)) == expected
    assert archive.pages() == {"x2/d": 1}
    assert (archive.folder / "x/b").exists()


def test_remove_spares_other_sources_and_names_them(archive):
    archive.plant({"a": 1}, source="there")
    (outcome,) = remove_files(archive.store, archive.folder, source=SOURCE)
    assert outcome.status == "failed"
    assert "'there'" in outcome.error
    assert archive.pages("there") == {"a": 1}


def test_copy_to_every_store_and_back(store, tmp_path):
    with closing(open_store(tmp_path / "laptop", create=True)) as laptop:
        here, there = Archive(tmp_path / "docs", laptop), Archive(tmp_path / "docs", store)
        there.plant({"theirs": 1}, source="there")
        here.plant({"a": 2, "b": 1}, tags=("tax",))
        assert statuses(here, copy_store(laptop, store, dry_run=True)) == {"a": "added", "b": "added"}
        assert there.pages() == {}
        assert statuses(here, copy_store(laptop, store)) == {"a": "added", "b": "added"}
        here.plant({"b": 3}, tags=("tax",))
        assert statuses(here, copy_store(laptop, store)) == {"a": "unchanged", "b": "updated"}
        assert there.files() == here.files()
        assert there.descriptions("b") == [PLANTED] * 3
        assert statuses(here, copy_store(store, laptop)) == {"a": "unchanged", "b": "unchanged", "theirs": "added"}


def test_a_copy_of_an_older_store_undoes_nothing(store, tmp_path):
    with closing(open_store(tmp_path / "backup", create=True)) as backup:
        new, old = Archive(tmp_path / "docs", store), Archive(tmp_path / "docs", backup)
        new.plant({"edited": 1, "retagged": 1, "both": 1, "deleted": 1, "same": 9}, tags=("draft",))
        list(copy_store(store, backup))
        old.index("both", tags="checked")
        new.write("edited", text_pdf(None, None))
        new.write("both", text_pdf(None, None))
        (new.folder / "deleted").unlink()
        new.index()
        new.index("retagged", tags="final", untag="draft", fields={"year": 2024})
        expected = new.files()
        skipped = dict.fromkeys(["edited", "retagged", "deleted"], "skipped")
        assert statuses(new, copy_store(backup, store)) == {**skipped, "both": "updated", "same": "unchanged"}
        assert new.files() == expected | {"both": replace(expected["both"], tags=("draft", "checked"))}
        assert PLANTED not in new.descriptions("both")
        list(copy_store(store, backup))
        assert old.files() == new.files() | {"deleted": old.files()["deleted"]}


def test_a_copy_does_not_bring_back_the_old_path_of_a_moved_file(archive, tmp_path):
    archive.plant({"docs/a": 1})
    with closing(open_store(tmp_path / "backup", create=True)) as backup:
        list(copy_store(archive.store, backup))
        (archive.folder / "docs").rename(archive.folder / "papers")
        archive.index("papers")
        assert statuses(archive, copy_store(backup, archive.store)) == {"docs/a": "skipped"}
    assert archive.pages() == {"papers/a": 1}
