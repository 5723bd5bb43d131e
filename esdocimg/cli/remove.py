from typing import TYPE_CHECKING, Annotated

from esdocimg.cli import options
from esdocimg.cli.changes import CHANGES, Reporter
from esdocimg.cli.options import argument

if TYPE_CHECKING:
    from esdocimg.library import Library


@options.with_library
def remove(
    library: "Library",
    paths: Annotated[list[str], argument("PATH...", "Files and folders, which need not exist any more.")],
    source: options.Source = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Take pages out of the store; their files are not touched.

    \b
    Example:
      esdocimg remove ~/Documents/old --dry-run
    """
    reporter = Reporter("Removing", as_json=as_json, dry_run=dry_run, listed=CHANGES)
    with reporter.running():
        library.remove(paths, source=source, dry_run=dry_run, on_outcome=reporter.outcome)
