from types import SimpleNamespace

from esdocimg.ingest import watch, watching
from tests.ingest.archive import PLANTED, SOURCE
from tests.reading.samples import text_pdf


def follow(archive, *steps):
    """Take a step in each pause between listings, and give what was reported after each."""
    steps, reports = list(steps), []

    def wait(_):
        if not steps:
            return True
        reports.append({})
        if step := steps.pop(0):
            step()
        return False

    stop = SimpleNamespace(wait=wait, is_set=lambda: False)
    for outcome in watch(archive.store, archive.folder, source=SOURCE, workers=1, stop=stop):
        reports[-1][archive.name(outcome.path)] = outcome.status
    return reports


def test_a_file_is_read_once_it_is_written_even_if_the_writer_pauses(archive):
    content = text_pdf(None)
    halves = [lambda end=end: archive.write("a.pdf", content[:end]) for end in (100, 300, None)]
    assert follow(archive, None, halves[0], halves[1], None, None, halves[2], None, None) == [
        *[{}] * 6,
        {"a.pdf": "added"},
        {},
    ]


def test_a_failure_is_told_once(archive, monkeypatch):
    monkeypatch.setattr(watching, "RETRY_SECONDS", 0)
    archive.plant({"b": 1})
    archive.write("a.pdf", b"junk")
    (archive.folder / "link").symlink_to("b")
    assert follow(archive, None, None, lambda: archive.write("c", b"text"), None) == [
        {"b": "unchanged", "link": "skipped"},
        {"a.pdf": "failed"},
        {},
        {"c": "skipped"},
    ]


def test_moves_and_deletions(archive):
    archive.plant({"a": 1, "b": 2, "c": 5})
    folder = archive.folder
    reports = follow(archive, None, lambda: (folder / "a").rename(folder / "z"), None, (folder / "b").unlink, None)
    assert reports[1:] == [{}, {"z": "moved"}, {"b": "removed"}, {}]
    assert archive.descriptions("z") == [PLANTED]


def test_another_writer_only_delays_it(archive):
    archive.plant({"a": 1, "b": 5})
    other = archive.store.writer()

    def delete_while_locked():
        other.__enter__()
        (archive.folder / "a").unlink()

    reports = follow(archive, None, delete_while_locked, lambda: other.__exit__(None, None, None))
    assert reports[1:] == [{".": "failed"}, {"a": "removed"}]
