"""Printing. Results go to stdout and all else to stderr; users' text is never read as markup or terminal codes."""

from __future__ import annotations

import json
import logging
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import typer

from esdocimg.text import plain

UNCONFIRMED, SOME_FAILED = 1, 3

Piece = str | tuple[str, str]
"""Text, or text and its colour or `bold` or `dim`."""


class ClosedPipeError(Exception):
    """The reader of the output has left. Not an OSError, which would pass for a failure of a file or the store."""


def _styled(piece: Piece) -> str:
    text, style = (piece, "") if isinstance(piece, str) else piece
    if style in ("bold", "dim"):
        return typer.style(plain(text), bold=style == "bold" or None, dim=style == "dim" or None)
    return typer.style(plain(text), fg=style, bold=True) if style else plain(text)


def _write(line: str, *, err: bool = False) -> None:
    try:
        print(line, file=sys.stderr if err else sys.stdout, flush=True)
    except BrokenPipeError as error:
        raise ClosedPipeError from error


def say(*pieces: Piece, err: bool = False) -> None:
    """Print one line, never wrapped, so that paths and links can be copied whole."""
    if not colored(err=err):
        pieces = tuple(piece if isinstance(piece, str) else piece[0] for piece in pieces)
    _write("".join(map(_styled, pieces)), err=err)


def note(*pieces: Piece) -> None:
    say(*pieces, err=True)


class LogHandler(logging.Handler):
    """Prints the log as notes, so that users' text in it is as harmless as elsewhere."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(ClosedPipeError):
            for line in self.format(record).split("\n"):
                note(line)


def report_failure(name: str, cause: str) -> None:
    note(("Failed: ", "red"), f"{name}: {cause}")


def say_json(record: dict[str, Any]) -> None:
    _write(json.dumps(record))


def say_table(header: Sequence[str], rows: Iterable[Sequence[Piece]], widths: Sequence[int]) -> None:
    """Print rows as they come. A negative width aligns left; the last column has none, and is for users' text."""
    for row in chain([[(name, "dim") for name in header]], rows):
        cells = [(cell, "") if isinstance(cell, str) else cell for cell in row]
        padded = [
            ((text.rjust(width) if width > 0 else text.ljust(-width)) + "  ", style)
            for (text, style), width in zip(cells[:-1], widths, strict=True)
        ]
        say("  ", *padded, cells[-1])


def with_id(path: str, document: str | None) -> str:
    return path if document in (None, path) else f"{path} [id {document}]"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def colored(*, err: bool = False) -> bool:
    stream = sys.stderr if err else sys.stdout
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
