"""How often `diff` marks a changed digit or word in a simulated 200 dpi scan, and how often it marks an unchanged one.

python -m benchmarks.diffs [changed] [unchanged] [signed] [one-bit] [one-bit-changed] [--count 100] [--seed 1]

The pages are invoices and contracts in six typefaces, from 8 to 12 points. A change counts as marked only if a box of
changed print lies on it.
"""

import argparse
import random
import time
from collections import Counter

import numpy as np

from benchmarks import paperwork
from esdocimg import Library

SETS = ("changed", "unchanged", "signed", "one-bit", "one-bit-changed")
PENS = ((25, 40, 150), (30, 30, 30))


def case(name, seed, number):
    """An original, a scan, and the box of the change if there is one."""
    chance, rng = random.Random(f"{name} {seed} {number}"), np.random.default_rng([SETS.index(name), seed, number])
    sheet = copy = paperwork.any_sheet(chance)
    box = None
    if name in ("changed", "one-bit-changed"):
        copy, box = paperwork.edited(sheet, chance, "word" if number % 3 == 0 else "digit")
    page = paperwork.rendered(copy)
    if name == "signed":
        page = paperwork.signed(page, rng, chance.choice(PENS), (chance.uniform(0.1, 0.6), chance.uniform(0.2, 0.85)))
    return paperwork.pdf(sheet), paperwork.scanned(page, rng, one_bit=name.startswith("one-bit")), box


def overlap(first, second):
    return first[0] < second[2] and second[0] < first[2] and first[1] < second[3] and second[1] < first[3]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*", default=SETS[:2])
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for name in options.sets:
        verdicts, marked, seconds, odd = Counter(), 0, [], []
        for number in range(options.count):
            original, scan, box = case(name, options.seed, number)
            start = time.perf_counter()
            [page] = Library.diff(original, scan)
            seconds.append(time.perf_counter() - start)
            verdicts[page.verdict] += 1
            hit = any(each.kind == "changed" and overlap(each.box, box) for each in page.differences) if box else False
            marked += hit if box else bool(page.differences)
            if not (hit if box else page.verdict == ("marked" if name == "signed" else "same")):
                odd.append(number)
        print(f"{name}: {marked} of {options.count} marked; verdicts {dict(verdicts)}; wrong or unsure: {odd}")
        print(f"  {np.median(seconds):.1f} s a page", flush=True)


if __name__ == "__main__":
    main()
