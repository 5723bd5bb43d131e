"""Whether `duplicates` finds the rescans among invoices on one form, and joins no two different invoices.

python -m benchmarks.duplicates FOLDER [--invoices 300] [--rescans 50] [--seed 1] [--kind printed|scanned|recurring]

A third of the invoices are near twins: each differs from another in one digit of one amount. Half of the rescans are of
those, and a further 10 scans show near twins that are not in the library. With `scanned` the library itself is scans.
With `recurring` all the invoices are one, with one digit changed in each. FOLDER keeps the files and the store for
another run, and --previews hides the originals.
"""

import argparse
import json
import os
import random
import time
from pathlib import Path

import numpy as np

from benchmarks import paperwork
from esdocimg import Library

STRANGERS = 10


def invoices(count, chance, recurring):
    """That many different ones, the near twins first."""
    sheets = [paperwork.invoice(chance) for _ in range(1 if recurring else count - count // 6)]
    twins = {}
    while len(sheets) + len(twins) < count:
        twins[paperwork.edited(sheets[len(twins) % len(sheets)], chance, "amount")[0]] = None
    if recurring:
        return [*sheets, *twins]
    return [sheet for pair in zip(sheets, twins, strict=False) for sheet in pair] + sheets[len(twins) :]


def build(files, options):
    """Write the files, and give the number of the invoice on each page."""
    chance, rng = random.Random(options.seed), np.random.default_rng(options.seed)
    sheets = invoices(options.invoices, chance, options.kind == "recurring")
    count, near = len(sheets), len(sheets) // 6 * 2
    again = chance.sample(range(near), options.rescans // 2)
    again += chance.sample(range(near, count), options.rescans - len(again))
    while len(sheets) < count + STRANGERS:
        if (stranger := paperwork.edited(chance.choice(sheets[:count]), chance, "amount")[0]) not in sheets:
            sheets.append(stranger)
    scans = {f"rescan-{number}.jpg": number for number in (*again, *range(count, len(sheets)))}
    truth = {}
    files.mkdir(parents=True)
    if options.kind == "scanned":
        scans |= {f"invoice-{number}.jpg": number for number in range(count)}
    else:
        (files / "invoices.pdf").write_bytes(paperwork.pdf(*sheets[:count]))
        truth = {f"invoices.pdf {number + 1}": number for number in range(count)}
    for name, number in scans.items():
        (files / name).write_bytes(paperwork.scanned(paperwork.rendered(sheets[number]), rng))
        truth[f"{name} 1"] = number
    return truth


def processor_seconds():
    return sum(os.times()[:4])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--invoices", type=int, default=300)
    parser.add_argument("--rescans", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kind", choices=("printed", "scanned", "recurring"), default="printed")
    parser.add_argument("--previews", action="store_true")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    files, answers = options.folder / "files", options.folder / "truth.json"
    if not answers.exists():
        answers.write_text(json.dumps(build(files, options)))
    truth = json.loads(answers.read_text())
    with Library(options.folder / "store") as library:
        library.index(files, workers=options.workers)
        hidden = files.rename(options.folder / "hidden") if options.previews else files
        start = time.perf_counter(), processor_seconds()
        try:
            found = library.duplicates(workers=options.workers)
        finally:
            hidden.rename(files)
    seconds = time.perf_counter() - start[0], processor_seconds() - start[1]
    groups = [[truth[f"{Path(twin.path).name} {twin.page}"] for twin in group.pages] for group in found.groups]
    pairs = {number for number in truth.values() if list(truth.values()).count(number) > 1}
    together = {number for group in groups for number in group if group.count(number) > 1}
    print(f"{len(together)} of {len(pairs)} rescans found; missed {sorted(pairs - together)}; {found.near} in doubt")
    print(f"groups that join different invoices: {[group for group in groups if len(set(group)) > 1] or 'none'}")
    print(f"{found.pages} pages in {seconds[0]:.0f} s, {seconds[1]:.0f} s of CPU; failures: {found.failures or 'none'}")


if __name__ == "__main__":
    main()
