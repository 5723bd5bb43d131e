"""Does the time of `sort` grow in step with the pages?

python -m benchmarks.stacks WORK [PAGES]...

Makes five-page contracts that share their last page, sorts stacks of scans of them in which every third contract is
reversed, and prints the CPU time of all processes. The pages are small, so that what grows faster would show sooner.
"""

from __future__ import annotations

import argparse
import os
import random
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import paperwork
from esdocimg import Library
from simulation import captures

LENGTH = 5


def page(seed: int) -> Image.Image:
    whole = paperwork.rendered(paperwork.contract(random.Random(seed), "Helvetica", 12), 110)
    sheet = Image.new("RGB", (560, 440), "white")
    sheet.paste(Image.fromarray(whole[85:405, 90:530]), (60, 60))
    return sheet


def save(path: Path, pages: list[Image.Image]) -> Path:
    pages[0].save(path, save_all=True, append_images=pages[1:], compression="tiff_lzw")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("sizes", nargs="*", type=int, default=[50, 500], metavar="pages")
    options, rng = parser.parse_args(), np.random.default_rng(1)
    (sent := options.work / "sent").mkdir(parents=True, exist_ok=True)
    scans, wanted = [], []
    for number in range(max(options.sizes) // LENGTH):
        pages = [page(number * LENGTH + at) for at in range(1, LENGTH)] + [page(0)]
        sense = -1 if number % 3 == 0 else 1
        wanted.append(
            (save(sent / f"{number}.tif", pages).name, [len(scans) + at + 1 for at in range(LENGTH)][::sense])
        )
        scans += [captures.scan(lambda _, each=each: np.asarray(each), (0, 0, 1, 1), rng) for each in pages[::sense]]
    with Library(options.work / "store") as library:
        library.index(sent)
        for size in options.sizes:
            stack, start = save(options.work / f"stack-{size}.tif", scans[:size]), sum(os.times()[:4])
            found = [(Path(each.path).name, each.stack_pages) for each in library.sort(stack) if each.path]
            seconds, right = sum(os.times()[:4]) - start, sum(each in wanted for each in found)
            print(
                f"{size} pages: {seconds:.0f} s, {seconds / size:.2f} a page; {right} of {len(found)} documents right"
            )


if __name__ == "__main__":
    main()
