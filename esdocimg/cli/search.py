from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from esdocimg.cli import options, verdicts
from esdocimg.cli.options import STDIN, argument, option
from esdocimg.cli.output import SOME_FAILED, UNCONFIRMED, note, report_failure, say, say_json
from esdocimg.cli.progress import Bar
from esdocimg.errors import UsageError
from esdocimg.filters import Filters
from esdocimg.search.records import SearchResult, Signal

if TYPE_CHECKING:
    from esdocimg.library import Library

TOP = 5


@options.with_library
@options.with_filters
def search(
    library: "Library",
    filters: Filters,
    pictures: Annotated[
        list[str], argument("PICTURE...", "Pictures, PDFs or folders of them, or - for standard input.")
    ],
    top: Annotated[int | None, option("--top", f"The most pages to list for a picture. [default: {TOP}]", "N")] = None,
    by: Annotated[Signal | None, option("--by", "Find the candidates by one signal alone.")] = None,
    min_color: Annotated[
        float | None, option("--min-color", "Only pages this close in colour. The paper's threshold is 0.75.", "S")
    ] = None,
    no_compare: Annotated[
        bool, option("--no-compare", "Only find the page, in about half the time. It says nothing of the print.")
    ] = False,
    text: Annotated[bool, option("--text", "Quote what the picture shows, from the original's text layer.")] = False,
    show: Annotated[
        Path | None, option("--show", "Draw the picture beside its page, into a .png or .jpg file.", "FILE")
    ] = None,
    kibana: Annotated[str | None, option("--kibana", "Print a link to the hits in this Kibana.", "URL")] = None,
    space: options.Space = None,
    password_file: options.PasswordFile = None,
    workers: options.Workers = None,
    as_json: options.Json = False,
) -> None:
    """Find the stored page that each picture shows.

    A picture may be a photo, scan or screenshot of a page or of a few lines, in any script and any way up.

    \b
    Examples:
      esdocimg search photo.jpg --show found.png
      esdocimg search inbox/*.pdf --tag invoices --where 'date>=2024-01-01' --json
    """
    from esdocimg.ingest import pictures_in

    pictures = list(map(str, pictures_in(pictures)))
    if show:
        _check_show(show, pictures)
    if kibana and not library.on_server:
        raise UsageError("Kibana shows only a server's pages. Add --store URL, or leave out --kibana.")
    if pictures.count(STDIN) > 1:
        raise UsageError("Standard input can be read only once.")
    given = [options.given_picture(name) for name in pictures]
    password = options.pdf_password(password_file)
    results = library.search_all(
        given,
        top=TOP if top is None else top,
        by=by,
        min_color=min_color,
        compare=not no_compare,
        text=text,
        password=password,
        workers=workers,
        **filters,
    )
    tally: Counter[str] = Counter()
    drawn, done = None, 0
    with closing(results), Bar("Searching", shown=len(given) > 1) as bar:
        for result in results:
            result = replace(result, query=STDIN) if result.query is None else result
            if result.confirmed and top is None and not as_json:  # Beside a match, mere candidates are noise.
                result = replace(result, hits=tuple(hit for hit in result.hits if hit.verdict != "unconfirmed"))
            _print(result, _link(library, result, kibana, space), as_json=as_json, first=not tally)
            tally[_outcome(result)] += 1
            if not result.error and (drawn is None or (result.confirmed and not drawn.confirmed)):
                drawn = result
            done += (result.query_page or 1) == 1
            bar.update(done, len(given), f"{done:,} of {len(given):,}")
    if show and drawn:
        from esdocimg.outputs import save_drawing

        save_drawing(library.draw(given[0], drawn, password=password), show)
        note(f"Drawn in {show}")
    if tally.total() > 1:
        note(", ".join(f"{count:,} {outcome}" for outcome, count in tally.most_common()) + ".")
    if set(tally) == {"not found"} and not library.holds(**filters):
        note("No stored page passes the filters." if library.holds() else "The library is empty.")
        note("`esdocimg status` shows what it holds, and `esdocimg index PATH` adds to it.")
    if tally["failed"] or tally["not found"] or tally["changed"]:
        raise typer.Exit(SOME_FAILED if tally["failed"] else UNCONFIRMED)


def _check_show(show: Path, pictures: list[str]) -> None:
    from esdocimg.outputs import check_drawing

    if len(pictures) > 1:
        raise UsageError("--show draws one picture. Search for each on its own.")
    check_drawing(show, pictures)


def _outcome(result: SearchResult) -> str:
    if result.error:
        return "failed"
    if not result.confirmed:
        return (
            "changed"
            if result.hits and result.hits[0].verdict == "similar" and not result.hits[0].rewrapped
            else "not found"
        )
    return "ambiguous" if result.ambiguous else "found but unsure" if result.hits[0].comparison == "unsure" else "found"


def _link(library: "Library", result: SearchResult, kibana: str | None, space: str | None) -> str | None:
    if not (kibana and result.hits):
        return None
    from esdocimg.kibana import discover_link

    ids = [hit.id for hit in result.hits]
    return discover_link(kibana, library.index_name, ids, space=space, opensearch=library.on_opensearch)


def _print(result: SearchResult, link: str | None, *, as_json: bool, first: bool) -> None:
    if as_json:
        say_json(result.to_json() | ({"kibana": link} if link else {}))
    if result.error:
        report_failure(verdicts.name_of(result), result.error)
    elif not as_json:
        if not first:
            say()
        verdicts.say_result(result)
        if link:
            say("  In Kibana: ", link)
