"""Make the parts of a stack in a worker process, and give each a file name."""

from __future__ import annotations

import logging
from collections.abc import Generator, Sequence
from contextlib import closing
from functools import partial
from pathlib import PureWindowsPath
from typing import NamedTuple

from esdocimg.outputs import file_stem
from esdocimg.reading.pictures import named
from esdocimg.splitting.plans import plan_parts
from esdocimg.stacks.records import SortedDocument
from esdocimg.stacks.sheets import Stack, sheets_of
from esdocimg.text import plain
from esdocimg.workers import ordered_map

logger = logging.getLogger(__name__)

REST = "unsorted"


class Part(NamedTuple):
    """One of the PDFs that a stack is split into."""

    name: str
    """A plain file name, which no other part has."""
    stack_pages: list[int]
    content: bytes


def split(stack: Stack, documents: Sequence[SortedDocument], password: str | None) -> Generator[Part, None, None]:
    """A part for each document, and then one for the rest. What no part can hold is logged as a warning."""
    from esdocimg.splitting.binding import Binder

    names: set[str] = set()
    warned: set[str] = set()
    with sheets_of(stack, password) as sheets:
        plans = plan_parts(sheets, documents)
        with closing(ordered_map(partial(Binder, password), Binder.bind, plans, 1)) as answers:
            for plan, values in answers:
                with named(", ".join(dict.fromkeys(piece.sheet.name for piece in plan.pieces))):
                    [(content, losses)] = values
                for loss in sorted(losses - warned):
                    logger.warning("%s", plain(loss))
                warned |= losses
                yield Part(
                    _unique(file_stem(PureWindowsPath(plan.path).stem) if plan.path else REST, names),
                    plan.stack_pages,
                    content,
                )


def _unique(stem: str, names: set[str]) -> str:
    name, number = f"{stem}.pdf", 1
    while name.casefold() in names:
        name = f"{stem} ({(number := number + 1)}).pdf"
    names.add(name.casefold())
    return name
