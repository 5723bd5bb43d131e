from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer

from esdocimg.cli import options
from esdocimg.cli.options import argument, option
from esdocimg.cli.output import UNCONFIRMED, counted, note, say, say_json
from esdocimg.cli.verdicts import explained, say_differences
from esdocimg.diffing.records import PageDiff
from esdocimg.errors import UsageError


def diff(
    original: Annotated[str, argument("A", "The original: a PDF or a picture, or - for standard input.")],
    copy: Annotated[str, argument("B", "A scan, photograph or other copy of it.")],
    show: Annotated[
        Path | None,
        option(
            "--show", "Draw what differs into this .png or .jpg. Several pages get FILE-1, FILE-2 and so on.", "FILE"
        ),
    ] = None,
    ignore: options.Ignore = None,
    allow_extra: Annotated[
        bool,
        option("--allow-extra", "Pages that only the copy has, such as a cover sheet, do not change the exit code."),
    ] = False,
    password_file: options.PasswordFile = None,
    as_json: options.Json = False,
) -> None:
    """Is this copy what we sent? Tell changed print from added ink.

    It needs no store. The exit code is 0 if the print is surely the same, whatever ink was added to it, else 1.

    \b
    Example:
      esdocimg diff contract.pdf signed.pdf --show changes.png
    """
    from esdocimg.library import Library
    from esdocimg.outputs import check_drawing, save_drawing

    if original == copy == options.STDIN:
        raise UsageError("Only one of A and B can come from standard input.")
    if show:
        check_drawing(show, (original, copy))
    pictures = options.given_picture(original), options.given_picture(copy)
    agreeing = differing = findings = 0
    password = options.pdf_password(password_file)
    found = Library.diff(*pictures, ignore=ignore or (), allow_extra=allow_extra, draw=bool(show), password=password)
    with closing(found) as pages:
        several, ahead = _has_several(pages)
        for page in ahead:
            if as_json:
                say_json(page.to_json())
            else:
                _say_page(page, several)
            if show and page.drawing:
                path = show.with_stem(f"{show.stem}-{page.page}") if several else show
                check_drawing(path, (original, copy))
                save_drawing(page.drawing, path)
                note(f"Drawn in {path}")
            agreeing += page.agrees and not (page.blank or page.allowed)
            differing += not page.agrees
            findings += len(page.differences)
    if several and not as_json:
        say(f"The print is the same on {counted(agreeing, 'page')}", f"; look at {differing:,}." if differing else ".")
    if findings and not (show or as_json):
        note("Add --show changes.png to see the places.")
    if differing:
        raise typer.Exit(UNCONFIRMED)


def _has_several(pages: Iterator[PageDiff]) -> tuple[bool, Iterator[PageDiff]]:
    first = list(islice(pages, 2))
    return len(first) > 1, chain(first, pages)


def _say_page(page: PageDiff, several: bool) -> None:
    if page.page is None:
        name = f"Page {page.copy_page} of the copy: "
    elif page.copy_page in (None, page.page):
        name = f"Page {page.page}: "
    else:
        name = f"Page {page.page} (page {page.copy_page} of the copy): "
    remarks = page.reason, "out of order" * page.moved, "blank" * page.blank, "allowed" * page.allowed
    say(name * several, *explained(page.verdict, *remarks, dim=page.blank or page.allowed))
    say_differences(page.differences)
    if page.advice:
        say("      ", page.advice)
