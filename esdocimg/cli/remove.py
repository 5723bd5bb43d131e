from typing import TYPE_CHECKING, Annotated

from esdocimg.cli import options
from esdocimg.cli.changes import CHANGES, Reporter
from esdocimg.cli.options import argument, option
from esdocimg.errors import UsageError

if TYPE_CHECKING:
    from esdocimg.library import Library


@options.with_library
def remove(
    library: "Library",
    paths: Annotated[
        list[str] | None, argument("[PATH]...", "Files and folders, which need not exist any more.")
    ] = None,
    ids: Annotated[list[str] | None, option("--id", "A document that has this id. May be repeated.", "ID")] = None,
    source: options.Source = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Take pages out of the store; their files are not touched.

    \b
    Examples:
      esdocimg remove ~/Documents/old --dry-run
      esdocimg remove --id 4711
    """
    if not (paths or ids):
        raise UsageError("Name a PATH or an --id to remove.")
    reporter = Reporter("Removing", as_json=as_json, dry_run=dry_run, listed=CHANGES)
    with reporter.running():
        library.remove(paths or (), ids=ids or (), source=source, dry_run=dry_run, on_outcome=reporter.outcome)
