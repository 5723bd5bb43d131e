"""A sorted stack as a CSV file, with a row for each page."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable

from esdocimg.stacks.records import SortedDocument
from esdocimg.text import plain

COLUMNS = ("number", "path", "document", "status", "marked", "page", "stack_page", "verdict", "reason")
HEADER = ",".join(COLUMNS)
_NOT_TEXT = re.compile(r"\s*[-=+@＝＋－＠'].*|[\d\s.,:/%eE+-]+|true|false", re.IGNORECASE)
"""What a spreadsheet would take for a formula, a number, a date or a truth value."""


def to_csv(documents: Iterable[SortedDocument]) -> bytes:
    """In UTF-8 with a byte order mark, without which Excel guesses another encoding."""
    writer = csv.writer(text := io.StringIO())
    writer.writerow(COLUMNS)
    for number, each in enumerate(documents, 1):
        own = number, _as_text(each.path), _as_text(each.document), each.status, "yes" if each.marked else "no"
        writer.writerows((*own, page.page, page.stack_page, page.verdict, _as_text(page.reason)) for page in each.pages)
    return text.getvalue().encode("utf-8-sig")


def _as_text(text: str | None) -> str:
    text = plain(text or "")
    return f"'{text}" if _NOT_TEXT.fullmatch(text) else text
