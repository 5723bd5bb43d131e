"""What `sort` returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, cast

from esdocimg.comparison.records import ADVICE, SEVERITY, Basis, Corners, Difference, DiffVerdict, PrintVerdict
from esdocimg.forms.records import Extraction, FormEntry, signed
from esdocimg.jsonable import as_json
from esdocimg.stores.fields import Fields
from esdocimg.text import ranges

if TYPE_CHECKING:
    pass

StackStatus = Literal["complete", "incomplete", "changed", "unsure", "unknown", "blank"]


@dataclass(frozen=True)
class SortedPage:
    """A stored page and its page in the stack. A `missing` one has no `stack_page`, an `extra` one no `page`."""

    page: int | None
    stack_page: int | None
    """Counted from 1, through all the files of the stack."""
    verdict: DiffVerdict
    differences: tuple[Difference, ...] = ()
    reason: str | None = None
    blank: bool = False
    repeated: bool = False
    """The same copy of the document has this page twice, and this is the second."""
    checked: Basis | None = None
    """Whether it was compared with the original or with the stored preview."""
    outline: Corners | None = None
    """The page's corners, as fractions of the stack's page."""
    id: str | None = None
    """The stored page's."""
    entries: tuple[FormEntry, ...] = ()
    """What is in its form fields, or in the boxes that were named."""
    drawing: bytes | None = field(default=None, repr=False, compare=False)
    """A JPEG, on request: the stored page beside its copy where they are not the same, or an unknown page."""

    @property
    def advice(self) -> str | None:
        """What to do about an `unsure` page."""
        return ADVICE.get(self.reason or "")

    def to_json(self) -> dict[str, Any]:
        return as_json(self) | {"advice": self.advice}


@dataclass(frozen=True)
class SortedDocument:
    """One copy of a stored document in a stack; or, with no `path`, a run of unknown pages or the blank ones."""

    path: str | None
    pages: tuple[SortedPage, ...]
    source: str | None = None
    document: str | None = None
    fields: Fields = field(default_factory=dict, hash=False)

    @property
    def status(self) -> StackStatus:
        """A blank page that is missing does not count."""
        verdicts = {page.verdict for page in self.pages if not page.blank}
        if self.path is None:
            return "unknown" if verdicts else "blank"
        if verdicts & {"changed", "different"}:
            return "changed"
        return "incomplete" if "missing" in verdicts else "unsure" if "unsure" in verdicts else "complete"

    @property
    def marked(self) -> bool:
        """Whether any ink was added on any page, be it a signature or a coffee ring."""
        return any(each.kind == "added" for page in self.pages for each in page.differences)

    @property
    def signed(self) -> bool | None:
        """True if every signature entry has ink, False if one has none, and None if none is known."""
        pages = [page for page in self.pages if not (page.blank or page.repeated)]
        return signed((entry for page in pages for entry in page.entries), all(page.outline for page in pages))

    @property
    def stack_pages(self) -> list[int]:
        """In the order of the document's pages."""
        return list(dict.fromkeys(page.stack_page for page in self.pages if page.stack_page))

    def extractions(self) -> list[Extraction]:
        """Its pages that have entries, as `extract` would give them for a file that held just this document."""
        pages = [page for page in self.pages if page.entries and page.verdict in SEVERITY]
        query = f"stack pages {ranges(self.stack_pages)}"
        return [
            Extraction(
                query,
                self.path,
                page.page,
                "similar" if page.verdict == "changed" else "match",
                page.entries,
                cast(PrintVerdict, page.verdict),
                number,
            )
            for number, page in enumerate(pages, 1)
        ]

    def to_json(self) -> dict[str, Any]:
        record = {
            name: getattr(self, name) for name in ("path", "status", "marked", "signed", "source", "document", "fields")
        }
        return record | {"pages": [page.to_json() for page in self.pages]}
