"""A sorted stack as an HTML file, with what needs a look at the top."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from esdocimg.comparison.records import HEADLINES
from esdocimg.reports import markup
from esdocimg.stacks.records import SortedDocument, SortedPage, StackStatus
from esdocimg.text import ranges

URGENCY: tuple[StackStatus, ...] = ("changed", "incomplete", "unsure", "unknown", "complete", "blank")


def summary(documents: Sequence[SortedDocument]) -> str:
    counts = Counter(each.status for each in documents if each.path)
    total, parts = counts.total(), ", ".join(f"{counts[status]:,} {status}" for status in URGENCY if counts[status])
    words = f"{total:,} document{'s' * (total != 1)}: {parts}." if total else "No stored document."
    for status in ("unknown", "blank"):
        if pages := sum(len(each.pages) for each in documents if each.status == status):
            words += f" {pages:,} {status} page{'s' * (pages != 1)}."
    return words


def remarks(document: SortedDocument) -> str:
    """What there is to say of its pages, the gravest first."""
    pages = [page for page in document.pages if page.page and not page.blank]
    kinds = {
        "changed": [page for page in pages if page.verdict in ("changed", "different")],
        "missing": [page for page in pages if page.verdict == "missing"],
        "not sure": [page for page in pages if page.verdict == "unsure"],
        "ink added": [page for page in pages if any(each.kind == "added" for each in page.differences)],
        "repeated": [page for page in pages if page.repeated],
    }
    numbers = {kind: list(dict.fromkeys(page.page for page in found if page.page)) for kind, found in kinds.items()}
    said = [f"{kind}: page{'s' * (len(found) > 1)} {ranges(found)}" for kind, found in numbers.items() if found]
    return "; ".join(said + {True: ["signed"], False: ["not signed"], None: []}[document.signed])


def report(documents: Sequence[SortedDocument]) -> Iterator[str]:
    ordered = sorted(enumerate(documents, 1), key=lambda each: (URGENCY.index(each[1].status), not each[1].marked))
    yield markup.head("Sorted stack")
    yield f"<p>{summary(documents)} What needs a look comes first.</p>\n"
    rows = (
        (_status(each), f'<a href="#d{number}">{_name(each)}</a>', ranges(sorted(each.stack_pages)), remarks(each))
        for number, each in ordered
    )
    yield markup.table(("Status", "Document", "Pages of the stack", "Remarks"), rows)
    for number, each in ordered:
        path = f"<small>{markup.text(each.path)}</small>" if each.path else ""
        yield f'<section id="d{number}">\n<h3>{_name(each)}: {_status(each)}{path}</h3>\n<p>{remarks(each)}</p>\n'
        yield "<div>\n" if each.path else '<div class="pages">\n'
        for page in sorted(each.pages, key=lambda page: page.verdict != "changed"):
            if page.drawing:
                yield markup.figure(page.drawing, _caption(page))
            elif page.reason:
                yield f"<p>{_caption(page)}</p>\n"
            if page.differences:
                yield markup.differences(page.differences)
        yield "</div>\n</section>\n"
    yield "</html>\n"


def _status(document: SortedDocument) -> str:
    return f'<b class="{document.status}">{document.status}</b>'


def _name(document: SortedDocument) -> str:
    if document.path:
        return markup.file_name(document.path)
    return "Blank pages" if document.status == "blank" else "Not in the library"


def _caption(page: SortedPage) -> str:
    words = f"Page {page.stack_page} of the stack"
    words += f" is page {page.page}. {HEADLINES[page.verdict]}" if page.page else ""
    words += f" ({markup.text(page.reason)})" if page.reason else ""
    words += ". Compared with the stored preview." if page.checked == "preview" else "."
    return f"{words} {markup.text(page.advice)}" if page.advice else words
