from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from esdocimg.cli import options
from esdocimg.cli.options import option
from esdocimg.cli.output import counted, note, say, say_json
from esdocimg.results import Inspection
from esdocimg.stores.protocol import ColorFilter

if TYPE_CHECKING:
    from esdocimg.library import Library

KEY_PARTS = ("e1", "e2", "e3", "λ / 1000", "mean - 128")


@options.with_library
def inspect(
    library: "Library",
    picture: options.OnePicture,
    plot: Annotated[
        Path | None, option("--plot", "Draw the lines, profiles and landmarks, into a .png or .jpg file.", "FILE")
    ] = None,
    features: options.Features = "F7",
    threshold: options.Threshold = 0.75,
    page: options.Page = 1,
    password_file: options.PasswordFile = None,
    as_json: options.Json = False,
) -> None:
    """Print a picture's symbol strings and colour key.

    It also prints queries that search for them from Kibana. It needs no store, but asks a server, if one is named,
    for the index's n-gram length.

    \b
    Example:
      esdocimg inspect scan.png --plot lines.png
    """
    from esdocimg.features.strings import Strings
    from esdocimg.features.symbols import DEFAULT_NGRAM
    from esdocimg.kibana import dev_tools_request, discover_query
    from esdocimg.outputs import check_drawing, save_drawing
    from esdocimg.search.query import check_color

    check_color(threshold, features)
    if plot:
        check_drawing(plot, [picture])
    ngram = library.store.ngram if library.on_server else DEFAULT_NGRAM
    password = options.pdf_password(password_file)
    with options.reading(picture) as given:
        found = library.inspect(given, page=page, password=password)
        drawing = library.plot(given, page=page, password=password) if plot else None
    strings = Strings(found.lines, found.rows, found.columns)
    discover = discover_query(strings, found.words, ngram)
    dev_tools = dev_tools_request(library.index_name, strings, ngram, ColorFilter(found.color, threshold, features))
    if as_json:
        say_json({"query": picture, **found.to_json(), "discover": discover, "dev_tools": dev_tools})
    else:
        _say_inspection(found)
        _section("For Discover's search bar, with the language set to Lucene", discover or "")
        _section("For Dev Tools", dev_tools)
    if plot and drawing:
        save_drawing(drawing, plot)
        note(f"Drawn in {plot}")


def _say_inspection(found: Inspection) -> None:
    say((f"Symbol strings of {counted(len(found.lines), 'text line')}", "bold"))
    for number, line in enumerate(found.lines, 1):
        say((f"{number:4}  ", "dim"), line)
    _section("Symbol string of the rows", found.rows)
    _section("Symbol string of the columns", found.columns)
    numbers = ["".join(f"{value:10.3f}" for value in found.color[at : at + 3]) for at in range(0, 15, 3)]
    _section("Colour key", "\n".join(f"{name:10}{row}" for name, row in zip(KEY_PARTS, numbers, strict=True)))


def _section(title: str, text: str) -> None:
    say()
    say((title, "bold"))
    for line in text.splitlines() or ["(none)"]:
        say(line)
