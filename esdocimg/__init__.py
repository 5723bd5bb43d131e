"""Find the stored page that a photo, scan or screenshot shows.

The names below load on first use, so that importing the package costs nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from esdocimg.comparison.records import Difference as Difference
    from esdocimg.containment.records import Occurrence as Occurrence
    from esdocimg.containment.records import Occurrences as Occurrences
    from esdocimg.diffing.records import PageDiff as PageDiff
    from esdocimg.duplicates.records import Duplicates as Duplicates
    from esdocimg.duplicates.records import FileGroup as FileGroup
    from esdocimg.duplicates.records import Group as Group
    from esdocimg.duplicates.records import RelatedFile as RelatedFile
    from esdocimg.duplicates.records import Twin as Twin
    from esdocimg.errors import DamagedError as DamagedError
    from esdocimg.errors import EsdocimgError as EsdocimgError
    from esdocimg.errors import FieldError as FieldError
    from esdocimg.errors import InternalError as InternalError
    from esdocimg.errors import MissingIndexError as MissingIndexError
    from esdocimg.errors import StoreError as StoreError
    from esdocimg.errors import UnreadableError as UnreadableError
    from esdocimg.errors import UsageError as UsageError
    from esdocimg.ingest import NewDocument as NewDocument
    from esdocimg.ingest import Outcome as Outcome
    from esdocimg.ingest import Progress as Progress
    from esdocimg.library import Library as Library
    from esdocimg.results import Checkup as Checkup
    from esdocimg.results import ColorHit as ColorHit
    from esdocimg.results import Inspection as Inspection
    from esdocimg.results import SearchResult as SearchResult
    from esdocimg.results import Status as Status
    from esdocimg.results import Summary as Summary
    from esdocimg.search.records import Hit as Hit
    from esdocimg.stacks.records import SortedDocument as SortedDocument
    from esdocimg.stacks.records import SortedPage as SortedPage
    from esdocimg.stores import Connection as Connection
    from esdocimg.stores import Layout as Layout
    from esdocimg.stores.protocol import Fault as Fault

_EXPORTS = {
    "containment.records": ("Occurrence", "Occurrences"),
    "diffing.records": ("PageDiff",),
    "duplicates.records": ("Duplicates", "FileGroup", "Group", "RelatedFile", "Twin"),
    "stacks.records": ("SortedDocument", "SortedPage"),
    "errors": (
        "DamagedError",
        "EsdocimgError",
        "FieldError",
        "InternalError",
        "MissingIndexError",
        "StoreError",
        "UnreadableError",
        "UsageError",
    ),
    "ingest": ("NewDocument", "Outcome", "Progress"),
    "library": ("Library",),
    "search.records": ("Hit",),
    "results": ("Checkup", "ColorHit", "Inspection", "SearchResult", "Status", "Summary"),
    "stores": ("Connection", "Layout"),
    "stores.protocol": ("Fault",),
    "comparison.records": ("Difference",),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
