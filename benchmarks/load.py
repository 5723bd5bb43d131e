"""Eight clients use `esdocimg serve` for a minute: errors, answers a second, and the server's memory. Linux only.

python benchmarks/load.py
"""

import argparse
import io
import itertools
import os
import re
import secrets
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import urllib3

from esdocimg import samples

FILES, PAGES = 6, 4
PERIODS = 6
MOST_GROWTH = 1.1
"""Memory is flat if its median over the last period is within this factor of that over the first."""

TOKEN = secrets.token_urlsafe()

Question = tuple[bytes, str, int]


def make_library(folder: Path) -> list[Question]:
    """Write the documents, and return a photograph and a close-up of a page of each, with the right answer."""
    questions = []
    for number in range(FILES):
        path, sheets = folder / f"report-{number}.pdf", [samples.page(number * PAGES + n) for n in range(PAGES)]
        samples.write_pdf(path, sheets)
        for shoot in (samples.photograph, samples.close_up):
            jpeg = io.BytesIO()
            shoot(sheets[number % PAGES], number).save(jpeg, "JPEG", quality=90)
            questions.append((jpeg.getvalue(), str(path), number % PAGES + 1))
    return questions


def visit(url: str, questions: Iterable[Question]) -> list[tuple[str, float]]:
    """Do as the page does, without pause. Gives each visit's outcome and seconds."""
    visits = []
    with urllib3.PoolManager(headers={"authorization": f"Bearer {TOKEN}"}, retries=False, timeout=60) as pool:
        for picture, path, page in questions:
            start = time.monotonic()
            try:
                replies = [pool.request("POST", f"{url}api/search", fields={"picture": ("photo.jpg", picture)})]
                hits = replies[0].json().get("hits", [])[:1]
                for hit, part in itertools.product(hits, ("picture", "thumbnail", "colors", "original")):
                    replies.append(pool.request("GET", f"{url}api/pages/{hit['id']}/{part}"))
                replies.append(pool.request("GET", f"{url}api/pages"))
                worst = max(reply.status for reply in replies)
                right = [(hit["path"], hit["page"]) for hit in hits] == [(path, page)]
                outcome = f"HTTP {worst}" if worst != 200 else "right" if right else "wrong page"
            except (urllib3.exceptions.HTTPError, ValueError) as error:
                outcome = type(error).__name__
            visits.append((outcome, time.monotonic() - start))
    return visits


def resident_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


def measure(pid: int, url: str, questions: list[Question], clients: int, seconds: float) -> bool:
    def in_time(first: int) -> Iterable[Question]:
        return itertools.takewhile(
            lambda _: time.monotonic() < deadline, itertools.cycle(questions[first:] + questions[:first])
        )

    with ThreadPoolExecutor(clients) as pool:
        # The server loads its code and makes its buffers on first use, which is not growth.
        warming = [entry for entries in pool.map(lambda one: visit(url, [one]), questions * 2) for entry in entries]
        deadline, memory = time.monotonic() + seconds, []
        jobs = [pool.submit(visit, url, in_time(n)) for n in range(clients)]
        while time.monotonic() < deadline:
            memory.append(resident_megabytes(pid))
            time.sleep(0.1)
    outcomes, times = zip(*(entry for job in jobs for entry in job.result()), strict=True)
    step = len(memory) // PERIODS
    medians = [statistics.median(memory[n * step : (n + 1) * step]) for n in range(PERIODS)]
    print(f"Warming up: {dict(Counter(outcome for outcome, _ in warming))}")
    print(f"{clients} clients, {seconds:g} s: {dict(Counter(outcomes))}")
    print(f"{len(times) / seconds:.1f} visits a second, median {statistics.median(times):.2f} s")
    print("Median memory by period, MB:", *(f"{median:.0f}" for median in medians), f"(peak {max(memory):.0f})")
    return set(outcomes) == {"right"} and medians[-1] <= MOST_GROWTH * medians[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        documents, store = Path(scratch, "documents").resolve(), ["--store", f"{scratch}/store"]
        documents.mkdir()
        questions = make_library(documents)
        esdocimg = [sys.executable, "-m", "esdocimg"]
        subprocess.run([*esdocimg, "index", str(documents), *store], check=True)
        command = [*esdocimg, "serve", "--port", "0", "--allow", str(documents), *store]
        with subprocess.Popen(
            command, env=os.environ | {"ESDOCIMG_TOKEN": TOKEN}, stderr=subprocess.PIPE, text=True
        ) as server:
            announced = server.stderr.readline()
            (log := threading.Thread(target=sys.stderr.writelines, args=[server.stderr])).start()
            try:
                [url] = re.findall(r"http://\S+/", announced)
                return 0 if measure(server.pid, url, questions, options.clients, options.seconds) else 1
            finally:
                server.terminate()
                log.join()


if __name__ == "__main__":
    sys.exit(main())
