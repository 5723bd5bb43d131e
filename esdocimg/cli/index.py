import threading
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING, Annotated, Any

from esdocimg.cli import options
from esdocimg.cli.changes import CHANGES, STATUSES, Reporter
from esdocimg.cli.options import argument, option
from esdocimg.cli.output import note
from esdocimg.errors import UsageError

if TYPE_CHECKING:
    from esdocimg.library import Library


@options.with_library
def index(
    library: "Library",
    paths: Annotated[
        list[str] | None, argument("[PATH]...", "Files and folders. What is not a PDF or a picture is skipped.")
    ] = None,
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
    from_index: Annotated[
        str | None, option("--from-index", "Follow this index of your own on the server, in place of PATH.", "NAME")
    ] = None,
    path_field: Annotated[str | None, option("--path-field", "Its field with each file's path.", "FIELD")] = None,
    allow: Annotated[
        list[str] | None, option("--allow", "Open only paths below this folder. May be repeated.", "FOLDER")
    ] = None,
    content_field: Annotated[
        str | None, option("--content-field", "Or its field with each file in Base64.", "FIELD")
    ] = None,
    name_field: Annotated[
        str | None, option("--name-field", "Its field to show as the path. [default: the path, or the id]", "FIELD")
    ] = None,
    copy_fields: Annotated[
        list[str] | None, option("--copy-field", "Copy this field, or all in this object. May be repeated.", "FIELD")
    ] = None,
    query: Annotated[str | None, option("--query", "Take only the documents that pass this query.", "JSON")] = None,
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
      esdocimg index --from-index docs --path-field path.real --allow /mnt/scans --copy-field file.created
    """
    if from_index is None and any((path_field, allow, content_field, name_field, copy_fields, query)):
        raise UsageError("--path-field, --content-field, --query and the like go with --from-index NAME.")
    if (from_index is None) == (not paths):
        raise UsageError("Name either a PATH or --from-index NAME.")
    if from_index is not None and (watch or follow_links):
        raise UsageError("--watch and --follow-links are for folders. Run --from-index again to follow an index.")
    listed = STATUSES if verbose else CHANGES if dry_run or watch else ()
    reporter = Reporter(
        "Watching" if watch else "Indexing", as_json=as_json, dry_run=dry_run, listed=listed, named=paths or ()
    )
    common: dict[str, Any] = {
        "tags": tags or (),
        "untag": untag or (),
        "fields": options.given_fields(fields, unset),
        "source": source,
        "dry_run": dry_run,
        "prune": prune,
        "password": options.pdf_password(password_file),
        "store_locked": store_locked,
        "workers": workers,
        "on_outcome": reporter.outcome,
        "on_progress": reporter.progress,
    }
    if watch:
        note("Watching for changes. Ctrl-C stops.")
    with reporter.running(), suppress(KeyboardInterrupt) if watch else nullcontext():
        if from_index is None:
            library.index(paths or (), watch=threading.Event() if watch else None, follow_links=follow_links, **common)
        else:
            library.index_from(
                from_index,
                path_field=path_field,
                allow=allow or (),
                content_field=content_field,
                name_field=name_field,
                copy_fields=copy_fields or (),
                query=query,
                **common,
            )
