"""Indexing with no workers and no pictures, for tests that need many runs.

`python -m tests.ingest.quick STORE INDEX FOLDER STEP MOUNT...` indexes so, and dies as by `kill -9` at that step.
"""

import hashlib
import os
import sqlite3
import sys
from collections import deque
from pathlib import Path

from esdocimg.ingest import batches, index_paths, places, updating
from esdocimg.ingest.stamps import stamp_of
from esdocimg.ingest.worker import FileSummary, examine
from esdocimg.stores import open_store
from tests.stores.made_pages import make_pages


def content(name, pages):
    return f"%PDF-1.4 {name} {pages}".encode()


def pages_of(content):
    return make_pages(content, int(content.split()[-1]), spots=8, lines=1, preview=20)


class InlinePool:
    size = 1

    def __init__(self, _):
        self._news = deque()

    @property
    def hungry(self):
        return not self._news

    def submit(self, job, work, path, *arguments):
        read = Path(path).read_bytes()
        if work is examine:
            found = FileSummary(stamp_of(Path(path).stat()), hashlib.sha256(read).hexdigest(), len(pages_of(read)))
            self._news.append((job, found))
        else:
            self._news += [(job, (number, pages_of(read)[number - 1])) for number in arguments[-1]]

    def receive(self):
        return self._news.popleft() if self._news else None

    def cancel(self, job):
        self._news = deque(news for news in self._news if news[0] is not job)

    def close(self):
        self._news.clear()


def main(location, index, folder, last, *mounts):
    """A step is a request to the server, or a statement that changes the catalog or ends a transaction."""
    from esdocimg.stores.server import bulk, client

    left, connect, send = int(last), sqlite3.connect, client.Client.send

    def step(what):
        nonlocal left
        if what.startswith(("INSERT INTO pages", "DELETE FROM", "COMMIT", "POST")) and (left := left - 1) < 0:
            os._exit(9)

    def traced(*arguments, **options):
        database = connect(*arguments, **options)
        database.set_trace_callback(step if arguments[0] else None)
        return database

    def sent(self, method, path, *arguments, **options):
        reply = send(self, method, path, *arguments, **options)
        step(method if path.endswith("_bulk") else "")
        return reply

    sqlite3.connect, client.Client.send, updating.Pool = traced, sent, InlinePool
    places.mounts = lambda: dict.fromkeys(mounts)
    bulk.BATCH_BYTES = batches.FIRST_SECONDS = batches.LONGEST_SECONDS = 0
    list(index_paths(open_store(location, index=index), folder, source="here"))


if __name__ == "__main__":
    main(*sys.argv[1:])
