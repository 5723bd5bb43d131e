import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from esdocimg.errors import StoreError
from esdocimg.ingest import index_paths
from esdocimg.stores import spool
from esdocimg.workers import limits
from tests.ingest.archive import PLANTED, SOURCE
from tests.reading.samples import endless_pdf, text_pdf

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="looks at processes in /proc")

# It has no main guard, on purpose.
SCRIPT = """
import sys
from esdocimg.ingest import batches, index_paths
from esdocimg.stores import open_store

batches.FIRST_SECONDS = batches.LONGEST_SECONDS = 0
for outcome in index_paths(open_store(sys.argv[1]), sys.argv[2], source=sys.argv[3], workers=1):
    print(outcome.path, flush=True)
"""


def children(pid):
    tasks = Path(f"/proc/{pid}/task").iterdir()
    return [int(child) for task in tasks for child in (task / "children").read_text().split()]


def running(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def test_a_hanging_file_fails_alone_and_keeps_its_pages(archive, monkeypatch):
    def hurry(progress):
        """Only the hanging file is under the short limit, so that a slow machine does not fail the other."""
        hanging = progress.files_total and not progress.files_done
        monkeypatch.setattr(limits, "PAGE_SECONDS", 1 if hanging else 60)

    archive.plant({"a": 2})
    archive.write("a", endless_pdf())
    archive.write("b", text_pdf(None))
    assert archive.index(progress=hurry) == {"a": "failed", "b": "added"}
    assert "longer than the limit" in archive.outcomes["a"].error
    assert archive.descriptions("a") == [PLANTED] * 2


def test_a_file_that_changes_while_it_is_read_keeps_its_pages(archive):
    archive.plant({"a": 2})
    archive.write("a", text_pdf(None, None, None))
    assert archive.index(progress=lambda progress: progress.files_total and os.utime(progress.path)) == {"a": "failed"}
    assert "changed while" in archive.outcomes["a"].error
    assert archive.descriptions("a") == [PLANTED] * 2


@on_linux
def test_a_full_temporary_disk_is_named(archive, monkeypatch):
    monkeypatch.setattr(spool.tempfile, "SpooledTemporaryFile", lambda _: Path("/dev/full").open("wb"))  # noqa: SIM115
    archive.write("a", text_pdf(None))
    with pytest.raises(StoreError, match="No space left"):
        archive.index()
    assert archive.pages() == {}


def test_a_second_writer_is_told(archive):
    with archive.store.writer(), pytest.raises(StoreError, match="Another esdocimg"):
        list(index_paths(archive.store, archive.folder))


@on_linux
def test_kills_lose_nothing_that_was_reported_and_leave_no_worker(archive, tmp_path):
    for number in range(8):
        archive.write(str(number), text_pdf(number, None))
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, tmp_path / "script.py", tmp_path / "store", archive.folder, SOURCE]
    for death, delay in [(signal.SIGKILL, 0), (signal.SIGINT, 0.01), (signal.SIGKILL, 0.05)]:
        done = len(archive.pages())
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as run:
            reported = [archive.name(run.stdout.readline().strip()) for _ in range(done + 1)]
            workers = children(run.pid)
            time.sleep(delay)
            run.send_signal(death)
        assert set(reported) <= set(archive.pages())
        deadline = time.monotonic() + 20
        while any(map(running, workers)):
            assert time.monotonic() < deadline
            time.sleep(0.01)
    assert set(archive.index().values()) <= {"added", "unchanged"}
    assert archive.pages() == dict.fromkeys("01234567", 2)
    assert archive.store.totals().pages == 16
