from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from esdocimg.cli import options
from esdocimg.cli.options import option
from esdocimg.cli.output import SOME_FAILED, counted, note, report_failure, say, say_json, say_table, with_id
from esdocimg.cli.progress import Bar
from esdocimg.filters import Filters

if TYPE_CHECKING:
    from esdocimg.duplicates.records import Duplicates
    from esdocimg.library import Library


@options.with_library
@options.with_filters
def duplicates(
    library: "Library",
    filters: Filters,
    files: Annotated[
        bool, option("--files", "Group whole files into copies, versions and parts, and say which to keep.")
    ] = False,
    html: Annotated[
        Path | None, option("--html", "Write a report with the files and pages side by side.", "FILE")
    ] = None,
    loose: Annotated[
        bool, option("--loose", "Also join copies with added ink, and those too blurry to show a changed digit.")
    ] = False,
    password_file: options.PasswordFile = None,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Group pages that are the same sheet, scanned, photographed or exported twice.

    It compares the original files where it can read them, and else the stored previews. It deletes nothing.

    \b
    Example:
      esdocimg duplicates --files
      esdocimg duplicates --under ~/Invoices --html duplicates.html
    """
    from esdocimg.outputs import check_output

    if html:
        check_output(html)
    password = options.pdf_password(password_file)
    with Bar("Comparing") as bar:
        found = library.duplicates(
            files=files or bool(html),
            loose=loose,
            password=password,
            workers=workers,
            on_progress=lambda done, total: bar.update(done, total, f"{done / total:.0%}"),
            **filters,
        )
    if as_json:
        for group in (found.file_groups or ()) if files else found.groups:
            say_json(group.to_json())
    elif files:
        _say_files(found)
    elif found.groups:
        _say_groups(found)
    for path, cause in found.failures:
        report_failure(path, cause)
    note(found.file_summary if files else found.summary)
    if previews := sum(twin.checked == "preview" for group in found.groups for twin in group.pages):
        note(
            f"{previews:,} had an original that is gone, changed or locked. A stored preview may hide a changed digit."
        )
    if found.near and not files:
        note(f"--loose would also join {counted(found.near, 'page')} with added ink or too much blur to be sure.")
    if html:
        library.write_report(found, html, password=password)
        note(f"The report is in {html}")
    if found.failures:
        raise typer.Exit(SOME_FAILED)


def _say_groups(found: "Duplicates") -> None:
    rows = [
        (("" if place else str(number), "bold"), (twin.evidence, "" if place else "dim"), str(twin.page), twin.path)
        for number, group in enumerate(found.groups, 1)
        for place, twin in enumerate(group.pages)
    ]
    say_table(("Group", "Checked", "Page", "File"), rows, (5, -max(len(row[1][0]) for row in rows), 5))


def _say_files(found: "Duplicates") -> None:
    for group in found.file_groups or ():
        for file in group.files:
            of = f", of {file.of}" if file.of not in (None, group.files[0].path) else ""
            relation = (f"  {file.relation:<9}", "dim") if file.of else (f"{file.relation:<11}", "bold")
            advice = ("keep   ", "green") if file.keep else ("spare  ", "dim")
            say(advice, relation, with_id(file.path, file.document), of, f" ({file.remarks})" if file.remarks else "")
            say(" " * 18, (": ".join(filter(None, (file.particulars, file.reason))), "dim"))
