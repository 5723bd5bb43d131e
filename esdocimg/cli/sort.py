from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from esdocimg.cli import options
from esdocimg.cli.options import argument, option
from esdocimg.cli.output import SOME_FAILED, UNCONFIRMED, counted, note, report_failure, say, say_json, with_id
from esdocimg.cli.progress import Bar
from esdocimg.cli.verdicts import explained, say_differences
from esdocimg.errors import UsageError
from esdocimg.filters import Filters
from esdocimg.text import ranges

if TYPE_CHECKING:
    from esdocimg.library import Library
    from esdocimg.stacks.records import SortedDocument

_COLORS = {"complete": "green", "changed": "red", "blank": "dim"}


@options.with_library
@options.with_filters
def sort(
    library: "Library",
    filters: Filters,
    stack: Annotated[list[str], argument("STACK...", "Scans or photographs, in order, or - for standard input.")],
    split: Annotated[
        Path | None, option("--split", "Write a PDF for each document here, and one for the rest.", "FOLDER")
    ] = None,
    csv: Annotated[Path | None, option("--csv", "Write a row for each page, for a spreadsheet.", "FILE")] = None,
    html: Annotated[Path | None, option("--html", "Write a report of what to look at first.", "FILE")] = None,
    entries: options.EntriesFile = None,
    ignore: options.Ignore = None,
    password_file: options.PasswordFile = None,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Say which stored documents a stack holds, and whether each is complete and unchanged.

    The pages may be in any order. The exit code is 0 if every page that is not blank is in a complete document, else 1.

    \b
    Example:
      esdocimg sort morning-post.pdf --split sorted --html post.html
    """
    from esdocimg.outputs import check_output, make_folder
    from esdocimg.reports.spreadsheet import HEADER
    from esdocimg.reports.stacks import summary
    from esdocimg.stacks.sorting import UNREADABLE

    if stack.count(options.STDIN) > 1:
        raise UsageError("Only one file can come from standard input.")
    if csv and html and csv.resolve() == html.resolve():
        raise UsageError("--csv and --html name the same file.")
    files, password = [options.given_picture(name) for name in stack], options.pdf_password(password_file)
    if split:
        make_folder(split)
    if csv:
        check_output(csv, stack, HEADER)
    if html:
        check_output(html, stack)
    documents = []
    with Bar("Sorting") as bar:
        found = library.sort(
            files,
            entries=entries,
            ignore=ignore or (),
            draw=bool(html),
            password=password,
            workers=workers,
            on_progress=lambda done, total: bar.update(done, total, f"{done / total:.0%}"),
            **filters,
        )
        with closing(found):
            for document in found:
                documents.append(document)
                if as_json:
                    say_json(document.to_json())
                else:
                    _say_document(document)
    pages = [page for each in documents for page in each.pages]
    failures = {page.stack_page: page.reason for page in pages if page.reason and page.reason.startswith(UNREADABLE)}
    for number, reason in failures.items():
        report_failure(f"Page {number} of the stack", reason)
    note(summary(documents))
    if previews := sum(page.checked == "preview" for page in pages):
        note(f"{counted(previews, 'page')} had no original to read, and were compared with the stored preview.")
    if csv:
        library.write_csv(documents, csv)
        note(f"The table is in {csv}")
    if html:
        library.write_report(documents, html)
        note(f"The report is in {html}")
    if split:
        for path, numbers in library.split(files, documents, split, password=password).items():
            note(f"{path} has page{'s' * (len(numbers) > 1)} {ranges(numbers)} of the stack")
    if failures or any(each.status not in ("complete", "blank") for each in documents):
        raise typer.Exit(SOME_FAILED if failures else UNCONFIRMED)


def _say_document(document: "SortedDocument") -> None:
    from esdocimg.reports.stacks import remarks

    numbers = sorted(document.stack_pages)
    where = f"page{'s' * (len(numbers) > 1)} {ranges(numbers)}"
    name = f": {with_id(document.path, document.document)}" if document.path else ""
    say((f"{document.status:<12}", _COLORS.get(document.status, "yellow")), where, name)
    if said := remarks(document):
        say(" " * 12, said)
    for page in document.pages:
        if page.verdict in ("changed", "unsure"):
            say(" " * 12, f"Page {page.page}: ", *explained(page.verdict, page.reason))
            say_differences([each for each in page.differences if each.kind != "added"], indent=12)
            if page.advice:
                say(" " * 12, page.advice)
