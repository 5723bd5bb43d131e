"""CSV files: a sorted stack with a row for each page, and returned forms with a row for each."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable

from esdocimg.comparison.records import SEVERITY
from esdocimg.forms.records import Extraction
from esdocimg.stacks.records import SortedDocument
from esdocimg.text import plain, ranges

COLUMNS = ("number", "path", "document", "status", "marked", "page", "stack_page", "verdict", "reason")
HEADER = ",".join(COLUMNS)
FORM_COLUMNS = ("picture", "picture_pages", "blank", "comparison", "error")
FORM_HEADER = ",".join(FORM_COLUMNS)
_FILLED = {True: "yes", False: "no", None: "?"}
_NOT_TEXT = re.compile(r"\s*[-=+@＝＋－＠'].*|[\d\s.,:/%eE+-]+|true|false", re.IGNORECASE)
"""What a spreadsheet would take for a formula, a number, a date or a truth value."""


def to_csv(documents: Iterable[SortedDocument]) -> bytes:
    """In UTF-8 with a byte order mark, without which Excel guesses another encoding."""
    writer = csv.writer(text := io.StringIO())
    writer.writerow((*COLUMNS, "signed"))
    for number, each in enumerate(documents, 1):
        own = number, _as_text(each.path), _as_text(each.document), each.status, "yes" if each.marked else "no"
        signed = "" if each.signed is None else _FILLED[each.signed]
        writer.writerows(
            (*own, page.page, page.stack_page, page.verdict, _as_text(page.reason), signed) for page in each.pages
        )
    return text.getvalue().encode("utf-8-sig")


def forms_to_csv(pages: Iterable[Extraction]) -> bytes:
    """A row for each returned form, and a column for each entry: what was typed, or else yes, no or ? for `filled`.

    Pages of one file share a row for as long as they are different pages of one blank.
    """
    forms: list[list[Extraction]] = []
    for each in pages:
        last = forms[-1] if forms else []
        goes_on = each.query_page and last and each.query_page > 1 and each.path == last[0].path
        if goes_on and each.path and each.page not in {page.page for page in last}:
            last.append(each)
        else:
            forms.append([each])
    columns = dict.fromkeys((page.page or 0, entry.name) for form in forms for page in form for entry in page.entries)
    names = Counter(name for _, name in columns)
    writer = csv.writer(text := io.StringIO())
    ordered = sorted(columns, key=lambda column: column[0])
    writer.writerow(
        (*FORM_COLUMNS, *(_as_text(f"{name} (page {page})" if names[name] > 1 else name) for page, name in ordered))
    )
    for form in forms:
        cells = {
            (page.page, entry.name): _as_text(entry.text) or _FILLED[entry.filled]
            for page in form
            for entry in page.entries
        }
        worst = max((page.comparison for page in form if page.comparison), key=SEVERITY.index, default="")
        own = form[0].query, ranges(page.query_page or 1 for page in form), form[0].path, worst, form[0].error
        writer.writerow((*map(_as_text, own), *(cells.get(column) for column in ordered)))
    return text.getvalue().encode("utf-8-sig")


def _as_text(text: str | None) -> str:
    text = plain(text or "")
    return f"'{text}" if _NOT_TEXT.fullmatch(text) else text
