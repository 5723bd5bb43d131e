import threading
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING, Annotated

from esdocimg.cli import options
from esdocimg.cli.changes import CHANGES, STATUSES, Reporter
from esdocimg.cli.options import argument, option
from esdocimg.cli.output import note

if TYPE_CHECKING:
    from esdocimg.library import Library


@options.with_library
def index(
    library: "Library",
    paths: Annotated[list[str], argument("PATH...", "Files and folders. What is not a PDF or a picture is skipped.")],
    tags: options.Tags = None,
    untag: options.Untag = None,
    fields: options.Fields = None,
    unset: options.Unset = None,
    source: options.Source = None,
    dry_run: options.DryRun = False,
    prune: Annotated[
        bool, option("--prune", "Remove pages even where files are unreadable, unmounted or mostly gone.")
    ] = False,
    watch: Annotated[bool, option("--watch", "Go on following the folders until Ctrl-C.")] = False,
    follow_links: Annotated[bool, option("--follow-links", "Follow symbolic links inside the folders.")] = False,
    password_file: options.PasswordFile = None,
    store_locked: options.StoreLocked = False,
    workers: options.Workers = None,
    verbose: options.Verbose = False,
    as_json: options.Json = False,
) -> None:
    """Add files and folders; a second run does only what changed.

    The pages of files that are gone from the folders are removed. The files themselves are never changed.

    \b
    Examples:
      esdocimg index ~/Documents
      esdocimg index /mnt/scans --tag invoices --watch
    """
    listed = STATUSES if verbose else CHANGES if dry_run or watch else ()
    reporter = Reporter(
        "Watching" if watch else "Indexing", as_json=as_json, dry_run=dry_run, listed=listed, named=paths
    )
    password = options.pdf_password(password_file)
    if watch:
        note("Watching for changes. Ctrl-C stops.")
    with reporter.running(), suppress(KeyboardInterrupt) if watch else nullcontext():
        library.index(
            paths,
            tags=tags or (),
            untag=untag or (),
            fields=options.given_fields(fields, unset),
            source=source,
            dry_run=dry_run,
            prune=prune,
            watch=threading.Event() if watch else None,
            password=password,
            store_locked=store_locked,
            follow_links=follow_links,
            workers=workers,
            on_outcome=reporter.outcome,
            on_progress=reporter.progress,
        )
