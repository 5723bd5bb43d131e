"""Show which queries fare differently in two runs of the yardstick or the trials.

python -m benchmarks.moved BEFORE AFTER

Each is a file of outcomes, or a folder with such files. Only the queries that both runs asked are compared.
"""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.scoring import Outcome, load, table

LEAST_MOVE = 0.1
"""A share, such as `checked`, that moves by less is not listed."""


def outcomes(path: Path) -> dict[tuple[str, str], Outcome]:
    files = sorted(path.glob("*.outcomes.jsonl")) if path.is_dir() else [path]
    return {(outcome.set, outcome.query): outcome for file in files for outcome in load(file)}


def moves(before: Outcome, after: Outcome) -> Iterator[tuple[str, float, float]]:
    for mark in before.marks | after.marks:
        old, new = before.marks.get(mark, 0), after.marks.get(mark, 0)
        if abs(new - old) >= LEAST_MOVE:
            yield mark, old, new


def report(before: Path, after: Path) -> str:
    earlier, later = outcomes(before), outcomes(after)
    shared = [key for key in earlier if key in later]
    lines, rises, falls = [], Counter(), Counter()
    for name, query in shared:
        if moved := list(moves(earlier[name, query], later[name, query])):
            lines.append(f"{name} {query}: " + ", ".join(f"{mark} {old:.2g} → {new:.2g}" for mark, old, new in moved))
        for mark, old, new in moved:
            (rises if new > old else falls)[name, mark] += 1
    rows = ([" ".join(key), rises[key], falls[key]] for key in sorted(rises | falls))
    summary = f"{len(lines)} of {len(shared)} queries moved\n"
    return "\n".join([*lines, "", table(["Mark", "rose", "fell"], rows), summary]) if lines else summary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("before", type=Path)
    parser.add_argument("after", type=Path)
    print(report(**vars(parser.parse_args())), end="")


if __name__ == "__main__":
    main()
