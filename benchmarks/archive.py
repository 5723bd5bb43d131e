"""Index at the sizes of a real archive: a second run, huge files under a memory cap, and all cores. Linux only.

python -m benchmarks.archive [rerun] [picture] [pdf] [refusals] [cores] [feeding] [identical] [--pages 5000]
"""

import argparse
import json
import os
import resource
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

from PIL import Image

from esdocimg import Library
from esdocimg.ingest.stamps import stamp_of
from esdocimg.reading.limits import MAX_PAGES
from esdocimg.stores import open_store
from esdocimg.stores.protocol import FileRecord
from tests.ingest.archive import PLANTED, SOURCE
from tests.reading.samples import encoded, page_image, text_pdf

CAP_BYTES = 2 << 30
"""On the address space of each process."""


def peak_megabytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) // 1024


def children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def index(label: str, path: Path, *options: str, store: Path | None = None) -> float:
    """Run the command under the cap, print what it did and what it cost, and return its seconds."""
    peaks: dict[int, int] = {}
    with tempfile.TemporaryDirectory() as fresh, tempfile.TemporaryFile() as output:
        command = ["index", str(path), "--json", "--source", SOURCE, "--store", str(store or fresh), *options]
        begun, cpu_before = time.monotonic(), children_cpu()
        run = subprocess.Popen([sys.executable, "-m", "esdocimg", *command], stdout=output, stderr=subprocess.DEVNULL)
        resource.prlimit(run.pid, resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))
        while run.poll() is None:
            with suppress(OSError, IndexError):  # A process has just ended.
                for pid in [run.pid, *map(int, Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split())]:
                    peaks[pid] = peak_megabytes(pid)
            time.sleep(0.05)
        seconds = time.monotonic() - begun
        output.seek(0)
        lines = [json.loads(line) for line in output]
    results = Counter(line["error"] or line["status"] for line in lines)
    memory = f"command {peaks.pop(run.pid)} MB, worker {max(peaks.values(), default=0)} MB"
    times = f"{seconds:.1f} s ({children_cpu() - cpu_before:.1f} s of CPU)"
    print(f"{label}: {times}, {memory}, exit {run.returncode}, {dict(results)}", flush=True)
    return seconds


def rerun(scratch: Path, _: int) -> None:
    """The records are put straight in the store: an unchanged file is never opened."""
    with closing(open_store(scratch / "store", create=True)) as store:
        for first, last in ((0, 5000), (5000, 50_000)):
            with store.writer() as writer:
                for number in range(first, last):
                    path = scratch / "files" / str(number // 100) / f"{number}.pdf"
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.touch()
                    writer.put(FileRecord(SOURCE, str(path), stamp_of(path.stat()), f"{number:064}", 1), [PLANTED])
            index(f"{last} unchanged files", scratch / "files", store=scratch / "store")


def picture(scratch: Path, _: int) -> None:
    huge = page_image().resize((12240, 16320), Image.Resampling.NEAREST)
    for name, options in {"a.jpg": {}, "a.png": {"compress_level": 1}, "a.tif": {"compression": "packbits"}}.items():
        huge.save(scratch / name, **options)
        index(f"200 megapixels, {name}", scratch / name)


def pdf(scratch: Path, pages: int) -> None:
    for count in (pages // 10, pages):
        (scratch / "a.pdf").write_bytes(text_pdf(*range(count), pagesize=(595, 842)))
        index(f"a PDF of {count} pages", scratch / "a.pdf")


def refusals(scratch: Path, _: int) -> None:
    header, content = b"IHDR" + struct.pack(">IIBBBBB", 50_000, 50_000, 8, 2, 0, 0, 0), encoded(page_image())
    (scratch / "a.png").write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    index("2,500 megapixels", scratch / "a.png")
    (scratch / "a.pdf").write_bytes(text_pdf(*[None] * (MAX_PAGES + 1)))
    index(f"{MAX_PAGES + 1} pages", scratch / "a.pdf")


def cores(scratch: Path, pages: int) -> None:
    (scratch / "a.pdf").write_bytes(text_pdf(*range(pages // 10), pagesize=(595, 842)))
    usable, seconds = sorted(os.sched_getaffinity(0)), []
    for count in (1, 2):
        os.sched_setaffinity(0, usable[:count])
        seconds.append(index(f"one PDF of {pages // 10} pages on {count} of the cores", scratch / "a.pdf"))
    os.sched_setaffinity(0, usable)
    print(f"two cores against one: {seconds[0] / seconds[1]:.2f} times")


def feeding(scratch: Path, pages: int) -> None:
    """The same files as a folder, and as bytes with ids and fields."""
    (scratch / "files").mkdir()
    for number in range(pages // 20):
        (scratch / f"files/{number}.pdf").write_bytes(text_pdf(number, -number - 1, pagesize=(595, 842)))
    items = ({"id": path.name, "file": path.read_bytes(), "fields": {"n": 1}} for path in scratch.glob("files/*"))
    for label, feed in {
        "index": lambda library: library.index(scratch / "files").pages["added"],
        "add_all": lambda library: sum(outcome.pages for outcome in library.add_all(items)),
    }.items():
        begun, cpu_before = time.monotonic(), children_cpu() + time.process_time()
        with Library(scratch / label) as library:
            count = feed(library)
        cpu = children_cpu() + time.process_time() - cpu_before
        print(f"{label}: {count} pages in {time.monotonic() - begun:.1f} s ({cpu:.1f} s of CPU)", flush=True)


def identical(scratch: Path, _: int) -> None:
    for count in (300, 3000):
        folder, store, content = scratch / str(count), scratch / f"store-{count}", text_pdf(None)
        folder.mkdir()
        for number in range(count):
            (folder / f"{number}.pdf").write_bytes(content)
        index(f"{count} identical files", folder, store=store)
        for number in range(count * 2 // 5):
            (folder / f"{number}.pdf").unlink()
        index("two fifths of them deleted", folder, store=store)


def main() -> None:
    parts = {part.__name__: part for part in (rerun, picture, pdf, refusals, cores, feeding, identical)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help="the default is all")
    parser.add_argument("--pages", type=int, default=5000)
    options = parser.parse_args()
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch), options.pages)


if __name__ == "__main__":
    main()
