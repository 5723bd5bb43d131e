"""Time what the search page asks for when it browses a large library.

python -m benchmarks.browsing STORE [--index NAME] [--pages 40000]

The index must be new. It gets one-page files, the worst case for a list of files, in folders of 100. Each has the
pictures of one sample page, and no terms.
"""

from __future__ import annotations

import argparse
import statistics
import threading
import time
from dataclasses import replace

import numpy as np
import urllib3

from esdocimg import Library, samples
from esdocimg.features.page import describe
from esdocimg.stores.protocol import FileRecord
from esdocimg.web.server import listen
from esdocimg.web.service import ServeSettings

REPEATS = 5
REQUESTS = {
    "The top folder, of 400 folders": "files?folders=true",
    "A folder of files": "files?folders=true&under=/archive/box-200",
    "A rare name": "files?name=39999",
    "A name that all have": "files?name=scan",
    "A tag and a field": "files?folders=true&tag=tag-7&where=number>=20000",
    "Totals and tags": "library",
}


def fill(library: Library, count: int) -> None:
    page = describe(np.asarray(samples.page(0)))
    page = replace(page, lines=(), rows="", columns="", spots=b"")
    library.setup()
    with library.store.writer() as writer:
        for at in range(count):
            path, labels = f"/archive/box-{at // 100:03}/scan-{at}.pdf", (f"tag-{at % 60}",)
            writer.put(FileRecord("here", path, "", str(at), 1, labels, fields={"number": at}), [page])


def milliseconds(url: str, token: str) -> float:
    start = time.perf_counter()
    if (reply := urllib3.request("GET", url, headers={"authorization": f"Bearer {token}"}, timeout=120)).status != 200:
        raise SystemExit(reply.data.decode())
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("--index", default="browsing")
    parser.add_argument("--pages", type=int, default=40_000, help="0 times an index that is already filled")
    options = parser.parse_args()
    with Library(options.store, index=options.index) as library:
        fill(library, options.pages)
        with listen(library, "127.0.0.1", 0, ServeSettings()) as listening:
            threading.Thread(target=listening.run, daemon=True).start()
            for name, request in REQUESTS.items():
                times = [milliseconds(f"{listening.url}api/{request}", listening.token) for _ in range(REPEATS)]
                print(f"{name:32} {statistics.median(times):6.0f} ms")


if __name__ == "__main__":
    main()
