"""Index folder after folder into one embedded store, and show whether time a page and memory stay flat. Linux only.

python -m benchmarks.growth STORE FOLDER... [--workers 1]
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("store", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--workers", default=str(os.cpu_count()))
    options = parser.parse_args()
    print("| Folder | Pages added | Failed files | CPU ms a page | Largest process, MB |\n" + "| --- " * 5 + "|")
    for folder in options.folders:
        command = ["-m", "esdocimg", "index", folder, "--store", options.store, "--workers", options.workers, "--json"]
        with subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE) as process:
            outcomes = [json.loads(line) for line in process.stdout]
            usage = os.wait4(process.pid, 0)[2]
        pages = sum(outcome["pages"] for outcome in outcomes if outcome["status"] == "added")
        failed = sum(outcome["status"] == "failed" for outcome in outcomes)
        cost = 1000 * (usage.ru_utime + usage.ru_stime) / max(pages, 1)
        print(f"| {folder.name} | {pages} | {failed} | {cost:.0f} | {usage.ru_maxrss / 1024:.0f} |", flush=True)


if __name__ == "__main__":
    main()
