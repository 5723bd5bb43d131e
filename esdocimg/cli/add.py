import sys
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

from esdocimg.cli import options
from esdocimg.cli.changes import Reporter
from esdocimg.cli.options import STDIN, argument, option
from esdocimg.errors import UsageError

if TYPE_CHECKING:
    from esdocimg.ingest import NewDocument
    from esdocimg.library import Library


@options.with_library
def add(
    library: "Library",
    id: Annotated[str, option("--id", "Your own id for the document.", "ID")],
    file: Annotated[str | None, argument("[FILE]", "A PDF or a picture, or - for standard input.")] = None,
    name: Annotated[
        str | None, option("--name", "What to show as its path. [default: FILE, or the id]", "NAME")
    ] = None,
    tags: options.Tags = None,
    untag: options.Untag = None,
    fields: options.Fields = None,
    unset: options.Unset = None,
    dry_run: options.DryRun = False,
    password_file: options.PasswordFile = None,
    store_locked: options.StoreLocked = False,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Store one file under your own id, with tags and fields.

    The same id again replaces the document, with its tags and fields. Without FILE, only those that you name change.

    \b
    Examples:
      esdocimg add invoice.pdf --id 4711 --field customer=acme --field date=2024-03-01
      esdocimg add - --id 4712 --name scan.tiff --tag inbox
      esdocimg add --id 4711 --field paid=true --untag inbox
    """
    if file == STDIN and sys.stdin.isatty():
        raise UsageError("'-' reads a file from standard input. Pipe one in, or name a file.")
    if file is None:
        if not (name or tags or untag or fields or unset):
            raise UsageError("Name a FILE to store, or a tag or field to change.")
        library.holds()  # A store that is not there is not made for this.
    item: NewDocument = {
        "file": sys.stdin.buffer if file == STDIN else file,
        "id": id,
        "name": name,
        "tags": tags or (),
        "untag": untag or (),
        "fields": options.given_fields(fields, unset),
    }
    reporter = Reporter("Adding", as_json=as_json, dry_run=dry_run, listed=())
    outcomes = library.add_all(
        [item],
        dry_run=dry_run,
        password=options.pdf_password(password_file),
        store_locked=store_locked,
        workers=workers,
    )
    with reporter.running(), closing(outcomes):
        for outcome in outcomes:
            reporter.outcome(outcome)
