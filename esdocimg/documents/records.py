"""What `diff` and `duplicates` return."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from esdocimg.verification.records import Difference

if TYPE_CHECKING:
    from PIL.Image import Image

DiffVerdict = Literal["same", "marked", "changed", "unsure", "different", "missing", "extra"]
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

    @property
    def agrees(self) -> bool:
        """Whether the print is surely the same and in its place. Blank pages, as from a duplex scan, do not count."""
        return self.blank or (self.verdict in ("same", "marked") and not self.moved)

    def to_json(self) -> dict[str, Any]:
        record = {name: getattr(self, name) for name in ("page", "copy_page", "verdict", "reason", "moved", "blank")}
        return record | {"differences": [each.to_json() for each in self.differences]}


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
class Duplicates:
    groups: tuple[Group, ...]
    pages: int
    """How many were searched for."""
    near: int
    """Pairs that only a loose search would join."""
    failures: tuple[tuple[str, str], ...]
    """The path of each page that could not be compared, and the cause."""

    @property
    def summary(self) -> str:
        spare, groups = sum(len(group.pages) - 1 for group in self.groups), len(self.groups)
        among = f"among {self.pages:,} page{'s' * (self.pages != 1)}"
        if not groups:
            return f"No duplicates {among}."
        return f"{spare:,} duplicate{'s' * (spare != 1)} in {groups:,} group{'s' * (groups != 1)}, {among}."
