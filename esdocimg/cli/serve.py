from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from esdocimg import environment
from esdocimg.cli import options
from esdocimg.cli.options import option
from esdocimg.cli.output import note

if TYPE_CHECKING:
    from esdocimg.library import Library


@options.with_library
def serve(
    library: "Library",
    host: Annotated[str, option("--host", "The address to listen on.", "ADDRESS", show_default=True)] = "127.0.0.1",
    port: Annotated[int, option("--port", "The port to listen on.", "N", min=0, max=65535, show_default=True)] = 8000,
    allow: Annotated[
        list[Path] | None,
        option("--allow", "Let the page open the indexed files below this folder. May be repeated.", "FOLDER"),
    ] = None,
) -> None:
    """Run the search page and its HTTP API.

    On any address but loopback it asks for a token: ESDOCIMG_TOKEN, or else one that it makes up and prints.

    \b
    Example:
      esdocimg serve --allow ~/Documents
    """
    from esdocimg import web

    web.serve(
        library,
        host=host,
        port=port,
        allow=allow or (),
        token=environment.variable("token"),
        announce=lambda url: note("Open ", (url, "bold"), " in a browser. Ctrl-C stops the server."),
    )
