"""Stop indexing at random moments, and check that the store opens and that the next run completes it.

python -m benchmarks.kills [--kills 100] [--how kill|interrupt|full-disk] [--store URL]

Before each stop, files are added, replaced, moved, copied and deleted. The stopped run commits after every file, so
that many stops fall within a commit. A full disk is played by a random limit on the size of files.
"""

import argparse
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from contextlib import closing
from pathlib import Path

from esdocimg.features.page import describe
from esdocimg.features.record import PAGE_PIXELS, Description
from esdocimg.ingest import index_paths
from esdocimg.reading.documents import open_document
from esdocimg.stores import Store, open_store, tear_down
from esdocimg.stores.protocol import Ask, Scope
from tests.reading.samples import text_pdf

FILES, SOURCE = 10, "kills"

RUN = f"""
import sys
from contextlib import closing
from esdocimg.errors import StoreError
from esdocimg.ingest import batches, index_paths
from esdocimg.stores import open_store

batches.FIRST_SECONDS = batches.LONGEST_SECONDS = 0
try:
    print(flush=True)
    with closing(index_paths(open_store(sys.argv[1], index=sys.argv[2]), sys.argv[3], source={SOURCE!r})) as outcomes:
        for outcome in outcomes:
            print(outcome.status, outcome.path, flush=True)
except StoreError:
    sys.exit(4)
"""


class Folder:
    """Files that change at random, and the pages that each ought to have."""

    def __init__(self, path: Path, rng: random.Random) -> None:
        self.path, self._rng = path, rng
        self._pages: dict[int, Description] = {}
        self.expected: dict[str, list[Description]] = {}
        path.mkdir()
        for _ in range(FILES):
            self._write(self._new_name())

    def change(self) -> None:
        replaced, moved, copied, *deleted = self._rng.sample(sorted(self.expected), 5)
        self._write(replaced)
        self._write(self._new_name())
        self.expected[str(Path(moved).rename(self._new_name()))] = self.expected.pop(moved)
        self.expected[shutil.copy(copied, self._new_name())] = self.expected[copied]
        for path in deleted:
            Path(path).unlink()
            del self.expected[path]

    def _new_name(self) -> str:
        return str(self.path / f"{self._rng.getrandbits(48):x}.pdf")

    def _write(self, path: str) -> None:
        seeds = self._rng.sample(range(20), self._rng.randint(2, 3))
        Path(path).write_bytes(text_pdf(*seeds))
        for seed in set(seeds) - set(self._pages):
            with open_document(text_pdf(seed)) as document:
                self._pages[seed] = describe(document.read(1, PAGE_PIXELS))
        self.expected[path] = [self._pages[seed] for seed in seeds]


def contents(store: Store) -> dict[str, list[Description]]:
    return {file.path: list(store.descriptions(file)) for file in store.files() if file.complete}


def check_stopped(store: Store, before: dict, after: dict, reported: list[str]) -> None:
    """Each complete file is wholly old or wholly new, and what was reported is so."""
    stored = contents(store)
    assert all(pages in (before.get(path), after.get(path)) for path, pages in stored.items()), "a file is mixed"
    assert before.keys() & after.keys() <= {file.path for file in store.files()}, "a file is lost"
    for line in reported:
        path = line.partition(" ")[2]
        assert stored.get(path) == after.get(path), f"reported but not so: {line}"


def check_completed(store: Store, expected: dict[str, list[Description]]) -> None:
    """Every page is there, and its words find it exactly once."""
    assert contents(store) == expected, "the pages differ from the files"
    places = [(path, number) for path, pages in expected.items() for number in range(1, len(pages) + 1)]
    assert store.totals().pages == len(places), "pages are left over"
    asks = [Ask("words", expected[path][number - 1].words[:20]) for path, number in places]
    for place, hits in zip(places, store.rank(asks, 100, Scope()), strict=True):
        found = [(page.path, page.page) for page in store.fetch([hit.id for hit in hits])]
        assert found.count(place) == 1, f"{place} is found {found.count(place)} times"


def stop_once(command: list[str], how: str, rng: random.Random, seconds: float) -> tuple[float | None, list[str]]:
    """How long the run took if it finished all the same, and what it reported."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as run:
        if how == "full-disk":
            resource.prlimit(run.pid, resource.RLIMIT_FSIZE, (int(2 ** rng.uniform(12, 21)),) * 2)
        run.stdout.readline()
        begun = time.monotonic()
        try:
            run.wait(None if how == "full-disk" else rng.uniform(0, seconds))
        except subprocess.TimeoutExpired:
            run.send_signal(signal.SIGKILL if how == "kill" else signal.SIGINT)
        reported = run.stdout.read().split("\n")[:-1]
    assert run.returncode in (0, 4 if how == "full-disk" else 0, -signal.SIGKILL, -signal.SIGINT), run.returncode
    return None if run.returncode else time.monotonic() - begun, reported


def measure(location: str, index: str, folder: Folder, kills: int, how: str, rng: random.Random) -> None:
    command = [sys.executable, "-c", RUN, location, index, str(folder.path)]
    list(index_paths(store := open_store(location, index=index), folder.path, source=SOURCE))
    store.close()
    seconds, written = 10.0, Counter[int]()
    while written.total() < kills:
        before = dict(folder.expected)
        folder.change()
        took, reported = stop_once(command, how, rng, seconds)
        with closing(open_store(location, index=index)) as store:
            if store.shared:
                time.sleep(2)  # A server finishes the last request, and shows it with its next refresh.
            check_stopped(store, before, folder.expected, reported)
            failed = [outcome for outcome in index_paths(store, folder.path, source=SOURCE) if outcome.error]
            assert not failed, failed
            check_completed(store, folder.expected)
        if took is None:
            written[sum(not line.startswith("unchanged") for line in reported)] += 1
        seconds = 1.1 * (took or seconds)
    print(f"{kills} stops ({how}): the store opened each time, and the next run left no page lost or doubled")
    print("stops by the number of writes reported before them:", dict(sorted(written.items())))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--how", choices=["kill", "interrupt", "full-disk"], default="kill")
    parser.add_argument("--store", help="a server; the default is a temporary folder")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, index = random.Random(options.seed), f"esdocimg-kills-{uuid.uuid4().hex[:8]}"
    with tempfile.TemporaryDirectory() as scratch:
        location = options.store or f"{scratch}/store"
        open_store(location, index=index, create=True).close()
        try:
            measure(location, index, Folder(Path(scratch, "files"), rng), options.kills, options.how, rng)
        finally:
            tear_down(location, index=index)


if __name__ == "__main__":
    main()
