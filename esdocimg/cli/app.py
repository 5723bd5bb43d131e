"""The list of commands, and the one place where failures become messages and exit codes."""

from __future__ import annotations

import importlib
import io
import logging
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from esdocimg.cli.output import ClosedPipeError, LogHandler, note, say
from esdocimg.errors import EsdocimgError

COMMANDS = (
    "demo",
    "index",
    "add",
    "search",
    "containing",
    "colors",
    "inspect",
    "duplicates",
    "diff",
    "sort",
    "extract",
    "status",
    "check",
    "remove",
    "copy",
    "setup",
    "serve",
)
"""Each is a function of that name in the module of that name. Its docstring is its help, with an example."""

INTERNAL_ERROR, INTERRUPTED, CLOSED_PIPE = 70, 130, 141


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"esdocimg {version('esdocimg')}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_print_version)] = False,
) -> None:
    """Show it a photo, scan or screenshot of a page, or of a few lines of one. It names the stored file and page.

    \b
    Start with:
      esdocimg demo
      esdocimg index ~/Documents
      esdocimg search photo.jpg
    """


def build(names: Sequence[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,  # They can show local variables, and so secrets.
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_root)
    for name in names:
        app.command()(getattr(importlib.import_module(f"esdocimg.cli.{name}"), name))
    return app


def run(arguments: Sequence[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.lastResort = LogHandler(logging.WARNING)
    named = [name for name in arguments[:1] if name in COMMANDS]
    try:
        build(named or COMMANDS)(list(arguments), prog_name="esdocimg")
    except SystemExit as end:
        return int(end.code or 0)
    except EsdocimgError as error:
        note(("Error: ", "red"), str(error))
        return error.exit_code
    except KeyboardInterrupt:
        return INTERRUPTED
    except ClosedPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits.
        return CLOSED_PIPE
    except Exception:  # Python's own code would be 1, which says "not in the library".
        import traceback

        for line in traceback.format_exc().splitlines():
            note(line)
        return INTERNAL_ERROR
    return 0
