"""Try the product's verdicts on real paper, through its command line.

python -m benchmarks.trials REAL WORK [TRIAL]... [--seed 1] [--command esdocimg] [--among STORE]

REAL is the folder of real data. Each trial replaces the folder of its name in WORK, and keeps what became of each query
in WORK/TRIAL.outcomes.jsonl, for `python -m benchmarks.moved`. Figures are in %, but for `false` and `invented`.

first, match    The first hit is right; it is also a `match`
accused         The first hit is right, but `similar`
checked         The median of the first hits' `checked`
cleared         The user is told that the print is the same
located, read   A `changed` box lies on the change; and its `was` and `now` are right
bare            A `changed` box lies where the original has no print
named, noise    Edited words that `was` and `now` name; and kept words that lie in a `changed` box
false, invented Counts of wrong matches or wrongly listed pages, and of documents that are not in the stack
"""

from __future__ import annotations

import argparse
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import scoring
from benchmarks.scoring import Outcome
from benchmarks.trials import finding, holding, paperwork
from benchmarks.trials.bench import (
    Bench,
    Outcomes,
)

TRIALS: dict[str, Callable[[Bench], Outcomes]] = {
    "bent": partial(finding.labelled, "invoices"),
    "lectures": partial(finding.labelled, "lectures"),
    "filled": partial(finding.labelled, "filled"),
    "scans": finding.scans,
    "exports": finding.exports,
    "altered-scans": finding.altered_scans,
    "altered-photos": partial(finding.altered_photos, False),
    "totals": partial(finding.altered_photos, True),
    "handwritten": partial(paperwork.handwritten, False),
    "photocopied": partial(paperwork.handwritten, True),
    "struck": paperwork.struck,
    "annotated": paperwork.annotated,
    "books": paperwork.books,
    "versions": partial(paperwork.versions, False),
    "scanned-versions": partial(paperwork.versions, True),
    "entries": paperwork.entries,
    "reexports": paperwork.reexports,
    "editions": finding.editions,
    "receipts": partial(finding.series, "receipts/*"),
    "sheets": partial(finding.series, "filled/sheets/*"),
    "lines": finding.lines,
    "stack": finding.stack,
    "stamps": partial(holding.stamps, 1),
    "small-stamps": partial(holding.stamps, 0.45),
    "passages": holding.passages,
    "logos": holding.logos,
    "blanks": holding.blanks,
}


def trial(
    name: str, command: Sequence[str], data: Path, work: Path, seed: int, among: Path | None = None
) -> list[Outcome]:
    shutil.rmtree(work / name, ignore_errors=True)
    (work / name).mkdir(parents=True)
    bench = Bench(name, command, data.resolve(), (work / name).resolve(), np.random.default_rng(seed), among)
    outcomes = list(TRIALS[name](bench))
    scoring.save(outcomes, work / f"{name}.outcomes.jsonl")
    return outcomes


def summary(name: str, outcomes: Sequence[Outcome]) -> Iterator[str]:
    """A line of figures, and one each for the documents tuned on and held back where the trial has both."""
    tuned, held = ([outcome for outcome in outcomes if outcome.tuned is side] for side in (True, False))
    parts = {name: outcomes} | ({"  tuned on": tuned, "  held back": held} if tuned and held else {})
    for title, part in parts.items():
        yield f"{title:17}" + ", ".join(f"{key} {round(value, 1):g}" for key, value in scoring.figures(part).items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("real", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("names", nargs="*", metavar="trial", help=f"any of {', '.join(TRIALS)} (default: all)")
    parser.add_argument("--command", help="another installation's esdocimg")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--among", type=Path, metavar="STORE", help="add the trial's pages to a copy of this store")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in TRIALS]:
        parser.error(f"no such trial: {', '.join(unknown)}")
    command = [options.command] if options.command else [sys.executable, "-m", "esdocimg"]
    for name in options.names or TRIALS:
        outcomes = trial(name, command, options.real, options.work, options.seed, options.among)
        print(*summary(name, outcomes), sep="\n", flush=True)


if __name__ == "__main__":
    main()
