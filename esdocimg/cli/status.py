from typing import TYPE_CHECKING

from esdocimg.cli import options
from esdocimg.cli.output import say, say_json, say_table

if TYPE_CHECKING:
    from esdocimg.library import Library


@options.with_library
def status(library: "Library", as_json: options.Json = False) -> None:
    """Say what the library holds.

    \b
    Example:
      esdocimg status --store https://localhost:9200
    """
    held = library.status()
    if as_json:
        say_json(held.to_json())
        return
    say(("Store  ", "dim"), held.place)
    say(("Files  ", "dim"), f"{held.files:,}")
    say(("Pages  ", "dim"), f"{held.pages:,}", f" ({held.blank_pages:,} blank)" if held.blank_pages else "")
    if held.bytes is not None:
        say(("Size   ", "dim"), f"{held.bytes / 1e6:,.1f} MB")
    for title, pages in (("Tag", held.tags), ("Source", held.sources)):
        if pages:
            say()
            say_table(("Pages", title), ((f"{count:,}", name) for name, count in sorted(pages.items())), (10,))
