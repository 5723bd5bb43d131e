"""List a scope's pages, and look a file up again, in any store that others may be changing meanwhile."""

from __future__ import annotations

from collections.abc import Iterator

from esdocimg.errors import StoreError
from esdocimg.stores.keys import file_key
from esdocimg.stores.protocol import FileRecord, Position, Scope, Store

BATCH = 1000


def page_batches(store: Store, scope: Scope) -> Iterator[list[str]]:
    """The ids of all of a scope's pages in order of path and page, in batches that suit `Store.fetch`.

    A page that is in the store from first to last is listed once, whatever is added or removed meanwhile.
    """
    after = Position()
    while positions := store.positions(scope, after, BATCH):
        yield [position.id for position in positions]
        if len(positions) < BATCH:
            return
        after = positions[-1]


def ids_after(store: Store, scope: Scope, after: str | None, count: int) -> list[str]:
    """`Store.browse`, for a store that has `positions` and `fetch`."""
    starts = [Position()] if after is None else [Position(page.path, after) for page in store.fetch([after])]
    if not starts:
        raise StoreError(f"The page that the listing had reached has left the {store.place}. List it again.")
    return [position.id for position in store.positions(scope, starts[0], count)]


def stored_now(store: Store, file: FileRecord) -> FileRecord | None:
    """The record, or trace, that the store now has for a file that was listed earlier."""
    if file.document is not None:
        return store.document(file.document, traces=True)
    return next((each for each in store.files(file.source, file.path, True) if file_key(each) == file_key(file)), None)
