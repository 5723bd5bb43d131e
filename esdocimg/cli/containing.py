from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING, Annotated

import typer

from esdocimg.cli import options
from esdocimg.cli.options import option
from esdocimg.cli.output import SOME_FAILED, UNCONFIRMED, counted, note, report_failure, say_json, say_table, with_id
from esdocimg.cli.progress import Bar
from esdocimg.cli.verdicts import place
from esdocimg.filters import Filters

if TYPE_CHECKING:
    from collections.abc import Iterator

    from esdocimg.containment.records import Occurrence
    from esdocimg.library import Library


@options.with_library
@options.with_filters
def containing(
    library: "Library",
    filters: Filters,
    picture: options.OnePicture,
    every_page: Annotated[
        bool, option("--every-page", "Also look at all the pages that the index does not propose.")
    ] = False,
    page: options.Page = 1,
    password_file: options.PasswordFile = None,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """List every page that holds a stamp, a logo, a figure, a blank form or a passage, with its place.

    Pages are listed as they are found, the likeliest first. The exit code is 0 if there is any, else 1.

    \b
    Example:
      esdocimg containing paid-stamp.png --under ~/Invoices
    """
    listed, announced = 0, False

    def progress(done: int) -> None:
        nonlocal announced
        if found.too_poor and not (every_page or announced):
            announced = True
            note(("Going through every page: ", "yellow"), "as it is printed, this has too few features for the index.")
        bar.update(done, found.total, f"{done:,} of {found.total:,} pages" if found.total else counted(done, "page"))

    def counting(found: "Iterator[Occurrence]") -> "Iterator[Occurrence]":
        nonlocal listed
        for occurrence in found:
            listed += 1
            yield occurrence

    with Bar("Looking") as bar:
        with options.reading(picture) as given:
            found = library.containing(
                given,
                every_page=every_page,
                page=page,
                password=options.pdf_password(password_file),
                workers=workers,
                on_progress=progress,
                **filters,
            )
        with closing(found):
            occurrences = counting(found)
            if as_json:
                for occurrence in occurrences:
                    say_json(occurrence.to_json())
            elif first := next(occurrences, None):
                say_table(("Score", "Where", "Page", "File"), map(_row, chain([first], occurrences)), (5, -13, 5))
    note(f"Found on {listed:,} of {counted(found.examined, 'likely page' if found.total is None else 'page')}.")
    if found.part:
        note("The picture has other print around the thing that recurs, and that was left out.")
    if found.stopped_early:
        note(("Stopped early: ", "yellow"), "the less likely pages were not looked at. --every-page goes through them.")
    for failed, cause in found.failures:
        report_failure(f"{with_id(failed.path, failed.document)}, page {failed.page}", cause)
    if found.failures:
        raise typer.Exit(SOME_FAILED)
    if not listed:
        raise typer.Exit(UNCONFIRMED)


def _row(found: "Occurrence") -> tuple[str, ...]:
    name = with_id(found.path, found.document) + " (wrapped anew)" * found.rewrapped
    return f"{found.score:.2f}", place(found.corners), str(found.page), name
