"""The time and memory of `diff` on versions of so many pages, with an edit on each. Linux only.

python -m benchmarks.redlines 20 200 [--scanned]
"""

import argparse
import json
import os
import resource
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.revisions import clauses, scan_of, typeset
from benchmarks.scoring import table
from benchmarks.speed import descendants


def measured(old: Path, new: Path) -> tuple[int, int, float, int]:
    """The pages and the differences of `diff`, its CPU seconds, and its largest process in bytes."""
    command = [sys.executable, "-m", "esdocimg", "diff", old, new, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        pages, seconds = [], {}
        for line in process.stdout:
            pages.append(json.loads(line))
            with suppress(FileNotFoundError, ProcessLookupError):
                seconds |= {pid: _cpu_seconds(pid) for pid in (process.pid, *descendants(process.pid))}
    peak = 1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return len(pages), sum(len(page["differences"]) for page in pages), sum(seconds.values()), peak


def _cpu_seconds(pid: int) -> float:
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pages", type=int, nargs="+", help="rising")
    parser.add_argument("--scanned", action="store_true")
    options, rows = parser.parse_args(), []
    for count in options.pages:
        text = clauses(15 * count // 2)
        edited = [f"Unless it is waived in writing, {each}" if at % 8 == 0 else each for at, each in enumerate(text)]
        with TemporaryDirectory() as folder:
            old, new = Path(folder, "old.pdf"), Path(folder, "new.pdf")
            old.write_bytes(typeset(text))
            new.write_bytes(scan_of(typeset(edited)) if options.scanned else typeset(edited))
            pages, found, seconds, peak = measured(old, new)
        rows.append([pages, len(text[::8]), found, f"{seconds / pages:.2f}", f"{peak / 1e6:.0f}"])
    print(table(["Pages", "Edits", "Differences", "CPU seconds a page", "Largest process, MB"], rows))


if __name__ == "__main__":
    main()
