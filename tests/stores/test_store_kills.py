"""`kill -9` in the midst of writing."""

import random
import subprocess
import sys
import time
from contextlib import closing, nullcontext
from pathlib import Path

import pytest

from esdocimg.stores import open_store
from tests.stores.made_pages import found, make_pages, record

FEEDER = """
import itertools, sys
from esdocimg.stores import open_store
from esdocimg.stores.server import bulk
from tests.stores.made_pages import make_pages, record

bulk.BATCH_BYTES = 6000
with open_store(sys.argv[1], index=sys.argv[2]).writer() as writer:
    for turn in itertools.count():
        digest = f"{sys.argv[3]}-{turn}"
        writer.put(record(f"/{turn % 3}", 5, digest=digest), make_pages(digest, 5))
        writer.commit()
        if turn == 2:
            print(flush=True)
"""


@pytest.mark.parametrize("location", ["embedded", "opensearch"], indirect=True)
def test_kills_lose_and_double_nothing(store, location, index_name):
    chance = random.Random(1)
    for run in range(3):
        command = [sys.executable, "-c", FEEDER, location, index_name, str(run)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]) as feeder:
            assert feeder.stdout.readline()
            time.sleep(chance.uniform(0, 0.1))
            feeder.kill()
        with closing(open_store(location, index=index_name)) as reopened:
            with reopened.writer() if reopened.shared else nullcontext():  # It makes the server show the last write.
                files = list(reopened.files())
            assert len(files) == 3
            for file in files:
                if file.complete:
                    pages = make_pages(file.digest, 5)
                    assert list(reopened.descriptions(file)) == pages
                    assert found(reopened, pages[4]) == [(file.path, 5)]

    with store.writer() as writer:
        for number in range(3):
            writer.put(record(f"/{number}", 5), make_pages(number, 5))
    assert set(store.files()) == {record(f"/{number}", 5) for number in range(3)}
    assert store.totals().pages == 15
