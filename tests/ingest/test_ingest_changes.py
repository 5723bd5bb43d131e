import os
import shutil

import pytest

from esdocimg.errors import UsageError
from esdocimg.features.page import describe
from esdocimg.features.record import PAGE_PIXELS
from esdocimg.ingest import index_paths
from esdocimg.reading.formats import digest_of
from tests.ingest.archive import PLANTED, Archive
from tests.reading.samples import encoded, page_image, read_pictures, text_pdf


def test_first_and_second_run(archive):
    report = archive.write("report.pdf", text_pdf(1, None, 2))
    archive.write("sub/scan", encoded(page_image()))
    archive.write("sub/twin.png", encoded(page_image()))
    archive.write("notes.txt", b"hello")
    reports = []
    assert archive.index(workers=2, progress=reports.append) == {
        "report.pdf": "added",
        "sub/scan": "added",
        "sub/twin.png": "added",
        "notes.txt": "skipped",
    }
    assert (archive.outcomes["report.pdf"].pages, archive.outcomes["report.pdf"].blank) == (3, 1)
    assert (reports[-1].files_done, reports[-1].files_total, reports[-1].pages_done) == (3, 3, 4)
    expected = [describe(page).spots for page in read_pictures(report, PAGE_PIXELS)]
    assert [page.spots for page in archive.descriptions("report.pdf")] == expected
    assert archive.descriptions("sub/twin.png") == archive.descriptions("sub/scan")
    with report.open("rb") as file:
        assert archive.files()["report.pdf"].digest == digest_of(file)
    assert set(archive.index().values()) == {"unchanged", "skipped"}


def test_every_kind_of_change_on_every_store(store, tmp_path):
    archive = Archive(tmp_path / "docs", store)
    names = {"same": 9, "touched": 1, "shortened": 3, "swapped": 1, "old/moved": 2, "deleted": 1, "broken": 2}
    archive.plant(names, tags=("kept",))
    folder = archive.folder
    os.utime(folder / "touched", (0, 0))
    archive.write("shortened", text_pdf(None))
    before = (folder / "swapped").stat()
    archive.write("swapped", encoded(page_image().resize((8, 8))).ljust(before.st_size, b"\0"))
    os.utime(folder / "swapped", ns=(before.st_atime_ns, before.st_mtime_ns))
    (folder / "old/moved").rename(folder / "renamed")
    shutil.copy(folder / "same", folder / "copied")
    (folder / "deleted").unlink()
    archive.write("broken", (folder / "broken").read_bytes()[:500])

    assert archive.index() == {
        "same": "unchanged",
        "touched": "unchanged",
        "shortened": "updated",
        "swapped": "updated",
        "renamed": "moved",
        "copied": "added",
        "deleted": "removed",
        "broken": "failed",
    }
    pages = {"same": 9, "touched": 1, "shortened": 1, "swapped": 1, "renamed": 2, "copied": 9, "broken": 2}
    assert archive.pages() == pages
    assert store.totals().pages == sum(pages.values())
    assert {name for name in pages if PLANTED not in archive.descriptions(name)} == {"shortened", "swapped"}
    assert {name for name, file in archive.files().items() if file.tags != ("kept",)} == {"copied"}


def test_a_dry_run_tells_the_plan_and_writes_nothing(archive):
    archive.plant({"same": 5, "moved": 1, "deleted": 1})
    (archive.folder / "moved").rename(archive.folder / "renamed")
    (archive.folder / "deleted").unlink()
    archive.write("new", text_pdf(1, 2))
    before = archive.files()
    assert archive.index(dry_run=True) == {
        "same": "unchanged",
        "renamed": "moved",
        "deleted": "removed",
        "new": "added",
    }
    assert archive.outcomes["new"].pages == 2
    assert archive.files() == before
    assert [outcome.status for outcome in index_paths(None, archive.folder / "same", dry_run=True)] == ["added"]


def test_files_that_swap_names_swap_pages(archive):
    archive.plant({"a": 1, "b": 2})
    for old, new in ("ac", "ba", "cb"):
        (archive.folder / old).rename(archive.folder / new)
    assert archive.index() == {"a": "updated", "b": "updated"}
    assert archive.pages() == {"a": 2, "b": 1}


def test_a_move_that_was_cut_short_is_finished(archive):
    archive.plant({"in/a": 1})
    old = archive.files()["in/a"]
    (archive.folder / "in/a").rename(archive.folder / "a")
    assert archive.index() == {"a": "moved"}
    with archive.store.writer() as writer:
        writer.put(old, [PLANTED])
    assert archive.index() == {"a": "unchanged", "in/a": "removed"}


def test_tags_change_only_on_request(archive):
    archive.plant({"a": 1}, tags=("old", "tax"))
    assert archive.index() == archive.index(tags=["tax"]) == {"a": "unchanged"}
    assert archive.index(tags=["new"], untag=["old"]) == {"a": "updated"}
    assert archive.files()["a"].tags == ("tax", "new")
    assert archive.descriptions("a") == [PLANTED]


def test_another_source_with_equal_paths_is_left_alone(archive):
    archive.plant({"a": 2, "b": 1}, source="there")
    (archive.folder / "b").unlink()
    archive.write("a", text_pdf(None))
    assert archive.index(prune=True) == {"a": "added"}
    assert (archive.pages(), archive.pages("there")) == ({"a": 1}, {"a": 2, "b": 1})


def test_a_locked_pdf_needs_the_password_and_consent(archive):
    archive.write("pay.pdf", text_pdf(None, encrypt="sesame"))
    assert archive.index(password="sesame") == {"pay.pdf": "failed"}
    assert "--store-locked" in archive.outcomes["pay.pdf"].error
    assert archive.index(password="sesame", store_locked=True) == {"pay.pdf": "added"}
    (archive.folder / "pay.pdf").rename(archive.folder / "paid.pdf")
    assert archive.index() == {"paid.pdf": "moved"}


@pytest.mark.parametrize("options", [{"tags": [""]}, {"tags": ["a"], "untag": ["a"]}, {"workers": 0}, {"source": ""}])
def test_options_that_cannot_work(archive, options):
    with pytest.raises(UsageError):
        index_paths(archive.store, archive.folder, **options)
