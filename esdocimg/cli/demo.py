import shlex
import shutil
import sys
import tempfile
import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from esdocimg.cli import verdicts
from esdocimg.cli.changes import totals
from esdocimg.cli.options import option
from esdocimg.cli.output import SOME_FAILED, UNCONFIRMED, report_failure, say
from esdocimg.errors import UsageError

if TYPE_CHECKING:
    from esdocimg.library import Library

REPORTS = ("harbour-survey.pdf", "orchard-ledger.pdf", "weather-notes.pdf")
PAGES = 4
"""In each report."""


def demo(
    keep: Annotated[
        Path | None, option("--keep", "Keep the library, photos and drawings in this new or empty folder.", "FOLDER")
    ] = None,
) -> None:
    """Make a small library, photograph a page and find it.

    It works in a temporary folder, and touches neither your files nor your store.

    \b
    Example:
      esdocimg demo --keep demo
    """
    from esdocimg.library import Library

    with nullcontext(_new_folder(keep)) if keep else tempfile.TemporaryDirectory(prefix="esdocimg-demo-") as place:
        folder = Path(place).absolute()
        with Library(folder / "store", index="esdocimg") as library:
            right = _run(library, folder)
    say()
    if not right:
        say(("Not every answer was right.", "red"))
        raise typer.Exit(UNCONFIRMED)
    say(("All three answers are right.", "green"))
    say(f"The photos, and drawings of the answers, are in {keep}." if keep else "--keep FOLDER keeps the pictures.")
    say()
    say("Now with your own pages:")
    program = "esdocimg" if shutil.which("esdocimg") else f"{shlex.quote(sys.executable)} -m esdocimg"
    say(f"  {program} index ~/Documents")
    say(f"  {program} search photo.jpg --show found.png")


def _new_folder(folder: Path) -> str:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise UsageError(f"{folder} is not empty. Give --keep a new folder.")
    except OSError as error:
        raise UsageError(f"Cannot use the folder {folder}: {error.strerror}.") from error
    return str(folder)


def _run(library: "Library", folder: Path) -> bool:
    from esdocimg import samples

    say((f"1. Write {len(REPORTS)} reports, and index them", "bold"))
    (folder / "library").mkdir()
    pages = {}
    for number, name in enumerate(REPORTS):
        pages[name] = [samples.page(number * PAGES + page) for page in range(PAGES)]
        samples.write_pdf(folder / "library" / name, pages[name])
    summary = library.index(folder / "library", source="demo")
    say("   ", totals(summary))
    for failure in summary.failures:
        report_failure(failure.path, str(failure.error))
        raise typer.Exit(SOME_FAILED)

    first, second, _ = REPORTS
    samples.photograph(pages[second][2]).save(folder / "photo.jpg")
    samples.close_up(pages[first][1]).save(folder / "close-up.jpg")
    samples.photograph(samples.page(len(REPORTS) * PAGES), seed=1).save(folder / "absent.jpg")
    trials = (
        (f"2. Photograph page 3 of {second} on a desk", "photo.jpg", (second, 3)),
        (f"3. Photograph a few lines of page 2 of {first}", "close-up.jpg", (first, 2)),
        ("4. Photograph a page that is not in the library", "absent.jpg", None),
    )
    answers = [_try(library, title, folder / name) == truth for title, name, truth in trials]
    return all(answers)


def _try(library: "Library", title: str, photo: Path) -> tuple[str, int] | None:
    """Search, show the answer, and give the file and page that were confirmed."""
    from esdocimg.outputs import save_drawing

    say()
    say((title, "bold"))
    begun = time.perf_counter()
    result = library.search(photo)
    seconds = time.perf_counter() - begun
    drawing = library.draw(photo, result)
    save_drawing(drawing, photo.with_name(f"{photo.stem}-answer.jpg"))
    named = replace(result, hits=tuple(replace(hit, path=Path(hit.path).name) for hit in result.hits))
    say("   ", *verdicts.headline(named), (f"  [{seconds:.2f} s]", "dim"))
    return (named.hits[0].path, named.hits[0].page) if named.confirmed else None
