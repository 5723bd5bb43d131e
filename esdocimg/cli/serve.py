import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from esdocimg import environment
from esdocimg.cli import options
from esdocimg.cli.options import option
from esdocimg.cli.output import LogHandler, note, say
from esdocimg.errors import UsageError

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
    writable: Annotated[
        bool, option("--writable", "Let those who have ESDOCIMG_WRITE_TOKEN add and remove documents.")
    ] = False,
    kibana: Annotated[str | None, option("--kibana", "Link each result to its hits in this Kibana.", "URL")] = None,
    space: options.Space = None,
) -> None:
    """Run the search page and its HTTP API.

    Visitors need a token: ESDOCIMG_TOKEN, or else one that it makes up and prints in the link.

    \b
    Example:
      esdocimg serve --allow ~/Documents
    """
    from esdocimg import web

    if space and not kibana:
        raise UsageError("--space goes with --kibana URL.")
    token = environment.variable("token")
    write_token = environment.variable("write_token") if writable else None
    if writable and not write_token:
        raise UsageError("--writable needs a token of its own. Set ESDOCIMG_WRITE_TOKEN.")

    def announce(url: str) -> None:
        # A link that holds the token stays out of standard error, which is often kept as the log.
        say("Open ", (url, "bold"), " in a browser. Ctrl-C stops the server.", err=token is not None)
        if not allow:
            note("To open original files from the page, add --allow FOLDER.")

    with _logging():
        web.serve(
            library,
            host=host,
            port=port,
            allow=allow or (),
            token=token,
            write_token=write_token,
            kibana=kibana,
            space=space,
            announce=announce,
        )


@contextmanager
def _logging() -> Iterator[None]:
    logger, handler = logging.getLogger("esdocimg"), LogHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)
