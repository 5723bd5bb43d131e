"""What `diff`, `sort` and `duplicates` return."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from esdocimg.stores.fields import Fields
from esdocimg.text import ranges
from esdocimg.verification.records import Corners, Difference

if TYPE_CHECKING:
    from PIL.Image import Image

    from esdocimg.arrays import Rgb

DiffVerdict = Literal["same", "marked", "changed", "unsure", "different", "missing", "extra"]
StackStatus = Literal["complete", "incomplete", "changed", "unsure", "unknown", "blank"]
Relation = Literal["original", "copy", "marked", "version", "part"]
Basis = Literal["content", "original", "preview"]

HEADLINES: dict[DiffVerdict, str] = {
    "same": "The same",
    "marked": "The same print, with added ink",
    "changed": "The print differs",
    "unsure": "Cannot tell",
    "different": "Not the same page",
    "missing": "Not in the copy",
    "extra": "Not in the original",
}
_CHECKS = {"content": "identical file", "original": "originals compared", "preview": "preview compared"}
_DOUBTS = {"marked": ", ink added", "unsure": ", too blurry to be sure"}


@dataclass(frozen=True)
class PageDiff:
    """A page of the original and its page in the copy. A `missing` one has no `copy_page`, an `extra` one no `page`."""

    page: int | None
    copy_page: int | None
    verdict: DiffVerdict
    differences: tuple[Difference, ...] = ()
    reason: str | None = None
    moved: bool = False
    """The copy has it out of order."""
    blank: bool = False
    drawing: Image | None = field(default=None, repr=False, compare=False)
    aligned: tuple[Rgb, Rgb] | None = field(default=None, repr=False, compare=False)
    """With the drawing: the original and the copy in one frame, if they are the same page."""

    @property
    def agrees(self) -> bool:
        """Whether the print is surely the same and in its place. Blank pages, as from a duplex scan, do not count."""
        return self.blank or (self.verdict in ("same", "marked") and not self.moved)

    def to_json(self) -> dict[str, Any]:
        record = {name: getattr(self, name) for name in ("page", "copy_page", "verdict", "reason", "moved", "blank")}
        return record | {"differences": [each.to_json() for each in self.differences]}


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
    drawing: bytes | None = field(default=None, repr=False, compare=False)
    """A JPEG, on request: the stored page beside its copy where they are not the same, or an unknown page."""

    def to_json(self) -> dict[str, Any]:
        record = {name: value for name, value in vars(self).items() if name != "drawing"}
        outline = self.outline and [list(corner) for corner in self.outline]
        return record | {"differences": [each.to_json() for each in self.differences], "outline": outline}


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
        """Whether a signature, a stamp or other ink was added on any page."""
        return any(each.kind == "added" for page in self.pages for each in page.differences)

    @property
    def stack_pages(self) -> list[int]:
        """In the order of the document's pages."""
        return list(dict.fromkeys(page.stack_page for page in self.pages if page.stack_page))

    def to_json(self) -> dict[str, Any]:
        record = {name: getattr(self, name) for name in ("path", "status", "marked", "source", "document", "fields")}
        return record | {"pages": [page.to_json() for page in self.pages]}


@dataclass(frozen=True)
class Twin:
    """A page in a group of duplicates, and how it compared with a sharper one in the group."""

    path: str
    page: int
    id: str
    source: str
    checked: Basis | None = None
    """Whether the files have the same content, or their originals or a stored preview were compared."""
    verdict: DiffVerdict | None = None
    """`same`; in a loose search also `marked` or `unsure`."""

    @property
    def evidence(self) -> str:
        return _CHECKS[self.checked] + _DOUBTS.get(self.verdict or "", "") if self.checked else "sharpest"


@dataclass(frozen=True)
class Group:
    pages: tuple[Twin, ...]
    """The sharpest comes first."""

    def to_json(self) -> dict[str, Any]:
        return {"pages": [asdict(twin) for twin in self.pages]}


@dataclass(frozen=True)
class RelatedFile:
    """A file in a group, and how it stands to an earlier one in the group."""

    path: str
    relation: Relation
    of: str | None
    """The path of that earlier file; None for the original."""
    pages_differing: tuple[int, ...]
    """Its pages whose print the other does not have."""
    pages_marked: tuple[int, ...]
    pages_unsure: tuple[int, ...]
    """Those with added ink, and those too blurred to show a changed digit."""
    pages: int
    id: str
    """That of its first page."""
    source: str
    document: str | None

    @property
    def remarks(self) -> str:
        kinds = {"other print": self.pages_differing, "ink added": self.pages_marked, "not sure": self.pages_unsure}
        return "; ".join(f"{kind}: page{'s' * (len(n) > 1)} {ranges(n)}" for kind, n in kinds.items() if n)

    def to_json(self) -> dict[str, Any]:
        return {name: list(value) if isinstance(value, tuple) else value for name, value in vars(self).items()}


@dataclass(frozen=True)
class FileGroup:
    files: tuple[RelatedFile, ...]
    """The original comes first."""

    def to_json(self) -> dict[str, Any]:
        return {"files": [file.to_json() for file in self.files]}


@dataclass(frozen=True)
class Duplicates:
    groups: tuple[Group, ...]
    pages: int
    """How many were searched for."""
    near: int
    """Pairs that only a loose search would join."""
    failures: tuple[tuple[str, str], ...]
    """The path of each page that could not be compared, and the cause."""
    file_groups: tuple[FileGroup, ...] | None = None
    """None unless they were asked for."""
    files: int = 0
    blank: int = 0
    """How many files the pages are of, and how many of the pages are blank and were left out."""
    searched: str = ""
    """The index and the filters, in words."""

    @property
    def file_summary(self) -> str:
        groups, among = self.file_groups or (), f"among {self.files:,} file{'s' * (self.files != 1)}"
        related = sum(len(group.files) for group in groups)
        if not groups:
            return f"No related files {among}."
        return f"{related:,} related files in {len(groups):,} group{'s' * (len(groups) != 1)}, {among}."

    @property
    def summary(self) -> str:
        spare, groups = sum(len(group.pages) - 1 for group in self.groups), len(self.groups)
        among = f"among {self.pages:,} page{'s' * (self.pages != 1)}"
        if not groups:
            return f"No duplicates {among}."
        return f"{spare:,} duplicate{'s' * (spare != 1)} in {groups:,} group{'s' * (groups != 1)}, {among}."
