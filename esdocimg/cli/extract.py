from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from esdocimg.cli import options
from esdocimg.cli.options import STDIN, argument, option
from esdocimg.cli.output import SOME_FAILED, UNCONFIRMED, counted, note, report_failure, say, say_json, with_id
from esdocimg.cli.progress import Bar
from esdocimg.cli.verdicts import explained
from esdocimg.errors import UsageError
from esdocimg.filters import Filters

if TYPE_CHECKING:
    from esdocimg.forms import Extraction
    from esdocimg.library import Library


@options.with_library
@options.with_filters
def extract(
    library: "Library",
    filters: Filters,
    pictures: Annotated[
        list[str], argument("PICTURE...", "Returned forms or folders of them, or - for standard input.")
    ],
    entries: options.EntriesFile = None,
    out: Annotated[
        Path | None, option("--out", "Write each page straightened, its ink alone, and each filled entry.", "FOLDER")
    ] = None,
    csv: Annotated[
        Path | None, option("--csv", "Write a row for each form and a column for each entry.", "FILE")
    ] = None,
    password_file: options.PasswordFile = None,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Say which entries of each returned form are filled, and what was typed in them.

    Index the blank forms first. The exit code is 0 if every page's blank was found with its print unchanged, else 1.

    \b
    Example:
      esdocimg extract returned/ --csv answers.csv --out crops
    """
    from esdocimg.forms import save_pictures
    from esdocimg.ingest import pictures_in
    from esdocimg.outputs import check_output, staged
    from esdocimg.reports.spreadsheet import FORM_HEADER

    pictures = list(map(str, pictures_in(pictures)))
    if pictures.count(STDIN) > 1:
        raise UsageError("Standard input can be read only once.")
    if csv:
        check_output(csv, [*pictures, *filter(None, [entries])], FORM_HEADER)
    given, password, pages = map(options.given_picture, pictures), options.pdf_password(password_file), []
    found = library.extract(given, entries=entries, draw=bool(out), password=password, workers=workers, **filters)
    with closing(found), ExitStack() as stack, Bar("Reading", shown=len(pictures) > 1) as bar:
        draft, done = out and stack.enter_context(staged(out)), 0
        for page in found:
            page = replace(page, query=page.query or STDIN)
            if draft and page.pictures:
                save_pictures(page, draft)
            pages.append(replace(page, pictures={}))
            _say_page(page, as_json)
            done += (page.query_page or 1) == 1
            bar.update(done, len(pictures), f"{done:,} of {len(pictures):,}")
        if csv:
            library.write_entries(pages, csv)
    for written, path in (("The pictures are", out), ("The table is", csv)):
        if path:
            note(f"{written} in {path}")
    if any(page.error or page.verdict != "match" for page in pages):
        raise typer.Exit(SOME_FAILED if any(page.error for page in pages) else UNCONFIRMED)


def _say_page(page: "Extraction", as_json: bool) -> None:
    name = f"{page.query}, page {page.query_page}" if page.query_page else str(page.query)
    if as_json:
        say_json(page.to_json())
    if page.error:
        report_failure(name, page.error)
    if as_json or page.error:
        return
    if not (page.path and page.comparison):
        say((name, "bold"), ": ", ("Not found: ", "red"), "no stored page is its blank.")
        return
    counts = Counter(entry.filled for entry in page.entries)
    say((name, "bold"), f": {with_id(page.path, page.document)}, page {page.page}. ", *explained(page.comparison))
    for entry in page.entries:
        if entry.filled is not False:
            say(
                "  ",
                ("filled    ", "blue") if entry.filled else ("not seen  ", "yellow"),
                entry.name,
                f": {entry.text}" if entry.text else "",
            )
    say("  ", (f"{counted(counts[False], 'field')} left empty.", "dim"))
