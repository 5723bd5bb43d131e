"""Gather the named data that every weights file is made from.

python -m training.gathering REAL CORPUS

REAL is the folder of public data that the docs on accuracy credit. The manuals and fonts come from Debian's packages.
What is not named here is held back.
"""

import argparse
import json
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import pikepdf

from training.sheets import write_sheets

MANUALS = ["texlive-latex-recommended-doc", "texlive-lang-cyrillic", "texlive-lang-japanese", "texlive-lang-other"]
TYPEFACES = [
    "fonts-liberation",
    "fonts-crosextra-carlito",
    "fonts-crosextra-caladea",
    "fonts-dejavu-core",
    "fonts-open-sans",
    "fonts-lato",
    "fonts-roboto-unhinted",
    "fonts-freefont-ttf",
    "fonts-paratype",
    "fonts-ipafont-gothic",
    "fonts-ipafont-mincho",
]
SCRIPTS = [
    "fonts-dkg-handwriting",
    "fonts-breip",
    "fonts-kristi",
    "fonts-humor-sans",
    "fonts-rufscript",
    "fonts-sjfonts",
]
REAL_PAGES = {
    "invoices": ["invoices/library/*.pdf 0:7", "invoices/library/*.pdf 10:15"],
    "forms": ["editions/*.pdf 0:8", "standard/*1.2*.pdf 0:2"],
    "slides": ["slides/*.pdf 0:20:2"],
}
"""For each kind of page, patterns in REAL, each with a slice of its files in order of name."""
PHOTOGRAPHED, WRITERS = 7, 21
"""So many of the photographed invoices and of the writers, in order of name."""
MANUALS_EACH, PAGES_EACH, MOST_BYTES = 30, 8, 400_000


def unpacked(packages: list[str], pattern: str, folder: Path) -> list[Path]:
    folder.mkdir()
    subprocess.run(["apt-get", "download", *packages], cwd=folder, check=True, capture_output=True)
    for package in folder.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
    return sorted(path for path in folder.rglob(pattern) if not path.is_symlink())


def excerpt(source: Path, folder: Path, pages: int, rng: np.random.Generator) -> bool:
    """Copy some pages of a PDF, if they are small enough."""
    folder.mkdir(parents=True, exist_ok=True)
    with pikepdf.open(source) as whole, pikepdf.new() as part:
        for number in rng.permutation(len(whole.pages))[:pages]:
            whole.pages[int(number)].obj.Annots = []
            part.pages.append(whole.pages[int(number)])
        part.remove_unreferenced_resources()
        part.save(target := folder / source.name, object_stream_mode=pikepdf.ObjectStreamMode.generate)
    if too_large := target.stat().st_size > MOST_BYTES * pages / PAGES_EACH:
        target.unlink()
    return not too_large


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("real", type=Path)
    parser.add_argument("corpus", type=Path)
    options = parser.parse_args()
    real, pages, hands, photographs = (
        options.real,
        *(options.corpus / each for each in ("pages", "hands", "photographs")),
    )
    rng = np.random.default_rng(1)
    hands.mkdir(parents=True)
    with TemporaryDirectory() as scratch:
        for package in MANUALS:
            manuals = rng.permutation(unpacked([package], "*.pdf", Path(scratch, package)))
            kept = (each for each in manuals if excerpt(each, pages / package, PAGES_EACH, rng))
            print(package, len(list(zip(range(MANUALS_EACH), kept, strict=False))), "manuals")
        write_sheets(unpacked(TYPEFACES, "*.ttf", Path(scratch, "typefaces")), pages / "sheets")
        (pages / "sheets-again").symlink_to("sheets")  # Each folder is drawn from equally often.
        for font in unpacked(SCRIPTS, "*.ttf", Path(scratch, "scripts")):
            shutil.copy(font, hands)
    for kind, patterns in REAL_PAGES.items():
        for pattern, part in map(str.split, patterns):
            for path in sorted(real.glob(pattern))[slice(*map(int, part.split(":")))]:
                excerpt(path, pages / kind, 3 * PAGES_EACH, rng)
    for sheet in sorted(real.glob("handwriting/*.jpg"))[:WRITERS]:
        cv2.imwrite(
            str(hands / sheet.name), cv2.imread(str(sheet), cv2.IMREAD_GRAYSCALE), [cv2.IMWRITE_JPEG_QUALITY, 80]
        )
    truth = [json.loads(line) for line in (real / "invoices/truth.jsonl").read_text().splitlines()]
    names = sorted({row["answers"][0][0] for row in truth})[:PHOTOGRAPHED]
    truth = [row for row in truth if row["answers"][0][0] in names]
    for name in [*(f"library/{name}" for name in names), *(f"queries/{row['query']}" for row in truth)]:
        (photographs / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(real / "invoices" / name, photographs / name)
    (photographs / "truth.jsonl").write_text("".join(json.dumps(row) + "\n" for row in truth))


if __name__ == "__main__":
    main()
