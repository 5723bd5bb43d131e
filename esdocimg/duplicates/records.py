"""What `duplicates` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from esdocimg.comparison.records import Basis, DiffVerdict
from esdocimg.jsonable import as_json
from esdocimg.stores.protocol import PageRef
from esdocimg.text import ranges

FileRelation = Literal["original", "copy", "enriched", "unsure", "link", "marked", "version", "part"]


_CHECKS = {"content": "identical file", "original": "originals compared", "preview": "preview compared"}


_DOUBTS = {"marked": ", ink added", "unsure": ", too blurry to be sure"}


@dataclass(frozen=True)
class Twin(PageRef):
    """A page in a group of duplicates, and how it compared with a sharper one in the group."""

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
        return as_json(self)


@dataclass(frozen=True)
class RelatedFile:
    """A file in a group, and how it stands to an earlier one in the group."""

    path: str
    relation: FileRelation
    of: str | None
    """The path of that earlier file; None for the original."""
    keep: bool
    reason: str
    """False only if it can be deleted without loss once the files to keep are kept; and why, in words."""
    modified: str | None
    bytes: int | None
    """Its date in ISO 8601, and its size. None if it cannot be looked at."""
    pages_differing: tuple[int, ...]
    """Its pages whose print the other does not have."""
    pages_marked: tuple[int, ...]
    pages_unsure: tuple[int, ...]
    """Those with added ink, and those too blurred to show a changed digit."""
    counterparts: tuple[int | None, ...]
    """For each of its pages, the number of the other's that corresponds to it, if one does."""
    pages: int
    id: str
    """That of its first page."""
    source: str
    document: str | None

    @property
    def particulars(self) -> str:
        """Its date and size in words."""
        return (
            f"{self.modified[:10]}, {-(-self.bytes // 1000):,} KB" if self.modified and self.bytes is not None else ""
        )

    @property
    def remarks(self) -> str:
        kinds = {"other print": self.pages_differing, "ink added": self.pages_marked, "not sure": self.pages_unsure}
        return "; ".join(f"{kind}: page{'s' * (len(n) > 1)} {ranges(n)}" for kind, n in kinds.items() if n)

    def to_json(self) -> dict[str, Any]:
        return as_json(self)


@dataclass(frozen=True)
class FileGroup:
    files: tuple[RelatedFile, ...]
    """The original comes first."""

    def to_json(self) -> dict[str, Any]:
        return as_json(self)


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
