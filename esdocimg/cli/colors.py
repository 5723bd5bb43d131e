from itertools import chain
from typing import TYPE_CHECKING, Annotated

import typer

from esdocimg.cli import options
from esdocimg.cli.options import option
from esdocimg.cli.output import UNCONFIRMED, note, say_json, say_table, with_id
from esdocimg.filters import Filters

if TYPE_CHECKING:
    from esdocimg.library import Library


@options.with_library
@options.with_filters
def colors(
    library: "Library",
    filters: Filters,
    picture: options.OnePicture,
    features: options.Features = "F7",
    threshold: options.Threshold = 0.75,
    top: Annotated[int, option("--top", "The most pages to list.", "N", show_default=True)] = 20,
    every: Annotated[bool, option("--all", "List every page from the threshold up.")] = False,
    page: options.Page = 1,
    password_file: options.PasswordFile = None,
    as_json: options.Json = False,
) -> None:
    """List stored pages in colours like a picture's.

    It suits scans and screenshots. A camera shifts colours too far.

    \b
    Example:
      esdocimg colors slide.png --threshold 0.9 --all
    """
    with options.reading(picture) as given:
        hits = library.colors(
            given,
            features=features,
            threshold=threshold,
            top=None if every else top,
            page=page,
            password=options.pdf_password(password_file),
            **filters,
        )
    first = next(hits, None)
    if first is None:
        note(f"No stored page has a colour similarity of {threshold:g} or more. Try a lower --threshold.")
        raise typer.Exit(UNCONFIRMED)
    hits = chain([first], hits)
    if as_json:
        for hit in hits:
            say_json(hit.to_json())
    else:
        rows = ((f"{hit.color:.3f}", str(hit.page), with_id(hit.path, hit.document)) for hit in hits)
        say_table(("Similarity", "Page", "File"), rows, (10, 5))
