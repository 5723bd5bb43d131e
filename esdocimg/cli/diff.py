from collections import Counter, deque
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
    copy: Annotated[str, argument("B", "A scan, a photograph or a later version of it.")],
    show: Annotated[
        Path | None,
        option(
            "--show", "Draw what differs into this .png or .jpg. Several pages get FILE-1, FILE-2 and so on.", "FILE"
        ),
    ] = None,
    html: Annotated[
        Path | None, option("--html", "Write both files side by side, with the changes to step through.", "FILE")
    ] = None,
    ignore: options.Ignore = None,
    allow_extra: Annotated[
        bool,
        option("--allow-extra", "Pages that only the copy has, such as a cover sheet, do not change the exit code."),
    ] = False,
    password_file: options.PasswordFile = None,
    as_json: options.Json = False,
) -> None:
    """Is this copy what we sent? Name the words that changed, and tell them from added ink.

    It needs no store. The exit code is 0 if the print is surely the same, whatever ink was added to it, else 1.

    \b
    Example:
      esdocimg diff contract.pdf signed.pdf --show changes.png
      esdocimg diff terms-2025.pdf terms-2026.pdf --html redline.html
    """
    from esdocimg.library import Library
    from esdocimg.outputs import check_drawing, check_output, save_drawing

    if original == copy == options.STDIN:
        raise UsageError("Only one of A and B can come from standard input.")
    if show:
        check_drawing(show, (original, copy))
    if html:
        check_output(html, (original, copy))
    pictures, password = map(options.given_picture, (original, copy)), options.pdf_password(password_file)
    counts = Counter[str]()

    def told(pages: Iterator[PageDiff]) -> Iterator[PageDiff]:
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
            counts["same"] += page.agrees and not (page.blank or page.allowed)
            counts["reflowed" if page.verdict == "reflowed" else "differing"] += not page.agrees
            counts["findings"] += len(page.differences)
            yield page
        if several and not as_json:
            say(
                f"The print is the same on {counted(counts['same'], 'page')}",
                f"; words have only moved on {counts['reflowed']:,}" * bool(counts["reflowed"]),
                f"; look at {counts['differing']:,}." if counts["differing"] else ".",
            )

    draw = bool(show or html)
    with closing(
        Library.diff(*pictures, ignore=ignore or (), allow_extra=allow_extra, draw=draw, password=password)
    ) as pages:
        if html:
            Library.write_redline(told(pages), html, (original, copy))
            note(f"Written to {html}")
        else:
            deque(told(pages), maxlen=0)
    if counts["findings"] and not (draw or as_json):
        note("Add --html changes.html or --show changes.png to see the places.")
    if counts["differing"] or counts["reflowed"]:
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
