from dataclasses import replace
from typing import Annotated

from esdocimg import environment
from esdocimg.cli import options
from esdocimg.cli.changes import CHANGES, STATUSES, Reporter
from esdocimg.cli.options import argument, option
from esdocimg.errors import UsageError
from esdocimg.stores import Connection, Location

DEFAULT = "default"


@options.with_connection
def copy(
    server: Connection,
    origin: Annotated[str, argument("FROM", "A folder, a URL, or `default` for what the other commands would use.")],
    target: Annotated[str, argument("TO", "The same. It is made if it is not there.")],
    index: options.Index = None,
    to_index: Annotated[str | None, option("--to-index", "The index in TO, if its name differs.", "NAME")] = None,
    dry_run: options.DryRun = False,
    verbose: options.Verbose = False,
    as_json: options.Json = False,
) -> None:
    """Copy an index to another store, without the original files.

    Nothing is removed from either, and what is later in TO stays. Between two servers, give each its own login, as in
    ESDOCIMG_FROM_API_KEY and ESDOCIMG_TO_API_KEY.

    \b
    Examples:
      esdocimg copy default https://localhost:9200
      esdocimg copy default default --index pages --to-index pages-2
    """
    from esdocimg.library import Library

    ends = [_located(name, server) for name in (origin, target)]
    shared = len({environment.server_of(*end) for end in ends} - {None}) < 2
    with (
        Library(ends[0][0], index=index, connection=_login(*ends[0], "from_", shared)) as source,
        Library(ends[1][0], index=to_index or index, connection=_login(*ends[1], "to_", shared)) as destination,
    ):
        if ends[0] == ends[1] and source.index_name == destination.index_name:
            raise UsageError("FROM and TO are the same index. Name another store, or add --to-index.")
        listed = STATUSES if verbose else (*CHANGES, "skipped") if dry_run else ("skipped",)
        reporter = Reporter("Copying", as_json=as_json, dry_run=dry_run, listed=listed)
        with reporter.running():
            source.copy(destination, dry_run=dry_run, on_outcome=reporter.outcome, on_progress=reporter.progress)


def _located(name: str, server: Connection) -> tuple[Location, Connection]:
    if not name:
        raise UsageError(f"FROM and TO cannot be empty. Say `{DEFAULT}` for the usual store.")
    return environment.located(None, server) if name == DEFAULT else (name, replace(server, cloud_id=None))


def _login(location: Location, given: Connection, prefix: str, shared: bool) -> Connection:
    """One end's own variables, then the usual ones unless they might be meant for the other end's server."""
    name = environment.server_of(location, given)
    if name is None:
        return Connection()
    own = environment.completed(given, prefix)
    usual = environment.may_log_in(name) and (shared or name == environment.home_server())
    return environment.completed(own) if usual else own
