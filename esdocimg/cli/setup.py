import sys
from typing import TYPE_CHECKING, Annotated

import typer

from esdocimg.cli import options
from esdocimg.cli.options import option
from esdocimg.cli.output import counted, plain, say, say_json
from esdocimg.errors import MissingIndexError, UsageError
from esdocimg.stores import Layout

if TYPE_CHECKING:
    from esdocimg.library import Library


@options.with_library
def setup(
    library: "Library",
    shards: Annotated[int | None, option("--shards", "The index's primary shards.", "N")] = None,
    replicas: Annotated[int | None, option("--replicas", "Copies of each shard.", "N")] = None,
    alias: Annotated[str | None, option("--alias", "Point this alias at the index, in one step.", "NAME")] = None,
    ngram: Annotated[int | None, option("--ngram", "The symbols in an n-gram.", "N")] = None,
    alpha: Annotated[float | None, option("--alpha", "BM25's k1. [default: 1.0]", "X")] = None,
    beta: Annotated[float | None, option("--beta", "Use the paper's exact weight, whose beta is 0.2.", "X")] = None,
    gamma: Annotated[float | None, option("--gamma", "BM25's b. [default: 0.9]", "X")] = None,
    kibana: Annotated[
        str | None, option("--kibana", "Import a data view, a saved search and a dashboard into this Kibana.", "URL")
    ] = None,
    page_url: Annotated[
        str | None, option("--page-url", "Link each row in Discover to the search page at this address.", "URL")
    ] = None,
    space: options.Space = None,
    replace: Annotated[bool, option("--replace", "Replace the Kibana objects that are already there.")] = False,
    upgrade: Annotated[bool, option("--upgrade", "Bring an index of an earlier format version to this one.")] = False,
    remove: Annotated[bool, option("--remove", "Delete the index, with its pages and its template.")] = False,
    yes: Annotated[bool, option("--yes", "Do not ask before --remove deletes pages.")] = False,
    as_json: options.Json = False,
) -> None:
    """Make, upgrade or delete an index, or add it to Kibana.

    `index` makes an index with the defaults by itself. Of the settings, a folder takes only --ngram.

    \b
    Examples:
      esdocimg setup --store https://localhost:9200 --kibana http://localhost:5601
      esdocimg setup --index pages-2 --shards 3 --alias pages
    """
    layout = Layout(ngram, alpha, beta, gamma, shards, replicas)
    if (space or replace or page_url) and not kibana:
        raise UsageError("--page-url, --space and --replace go with --kibana URL.")
    if kibana and not library.on_server:
        raise UsageError("Kibana shows only a server's pages. Add --store URL, or leave out --kibana.")
    if remove and (kibana or alias or upgrade or layout != Layout()):
        raise UsageError("--remove takes no settings: it only deletes the index.")
    if remove and not yes:
        _confirm_removal(library)

    def tell(sentence: str) -> None:
        say_json({"done": sentence}) if as_json else say(sentence)

    for sentence in library.upgrade() if upgrade else ():
        tell(sentence)
    if not upgrade or alias or layout != Layout():
        for sentence in library.tear_down() if remove else library.setup(layout, alias=alias):
            tell(sentence)
    if kibana:
        installed = library.setup_kibana(kibana, index=alias, space=space, replace=replace, page_url=page_url)
        for title in installed.added:
            tell(f"Added to Kibana: {title}")
        for title in installed.kept:
            tell(f"Already in Kibana, and kept unless you say --replace: {title}")
        tell(f"The dashboard is at {installed.dashboard}")


def _confirm_removal(library: "Library") -> None:
    try:
        held = library.status()
    except MissingIndexError:  # Its template may still be there.
        return
    if not held.pages:
        return
    loss = f"This deletes {counted(held.pages, 'page')} in the {held.place}."
    if not sys.stdin.isatty():
        raise UsageError(f"{loss} Add --yes if you mean it.")
    if not typer.confirm(f"{plain(loss)} Go on?", err=True):
        raise UsageError("Nothing was deleted.")
