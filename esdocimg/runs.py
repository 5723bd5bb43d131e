"""What every long command has: a store, filters, worker processes and a count of its progress."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import TypeVar

from esdocimg.errors import UnreadableError
from esdocimg.stores.protocol import Scope, Store
from esdocimg.workers import ordered_map, usable_cores

State = TypeVar("State")
Item = TypeVar("Item")
Value = TypeVar("Value")


@dataclass
class Run:
    """One run of a command. A worker gets a Run of its own, with the same store opened anew."""

    store: Store
    opener: Callable[[], Store]
    """Opens the store in a worker, and so must pickle."""
    scope: Scope
    password: str | None = field(default=None, repr=False)
    workers: int | None = None
    progress: Callable[[int, int], None] | None = None
    """Gets `done` and `total` after each item."""
    done: int = 0
    total: int = 0

    def map(
        self,
        setup: Callable[[Run], State],
        work: Callable[[State, Item], Iterator[Value | None]],
        items: Iterable[Item],
        here: int = 0,
    ) -> Generator[tuple[Item, Iterator[Value | UnreadableError]], None, None]:
        """Each item with what `work(setup(run), item)` yields for it in a worker, as `ordered_map` gives them.

        If the work cannot read a file, crashes or hangs, the item's last value is an UnreadableError, and the other
        items go on. Work that is safe in this process may do its first items `here`, sooner than workers could start.
        """
        rest = iter(items)
        if here:
            state = setup(self)
            for item in islice(rest, None if (self.workers or usable_cores()) == 1 else here):
                yield item, self._counted(value for value in work(state, item) if value is not None)
        remote = partial(_in_worker, setup, self.opener, self.scope, self.password)
        with closing(ordered_map(remote, work, rest, self.workers)) as answers:
            for item, values in answers:
                yield item, self._counted(values)

    def _counted(self, values: Iterator[Value]) -> Iterator[Value | UnreadableError]:
        try:
            yield from values
        except UnreadableError as error:
            self.store.browse(Scope(), None, 1)  # Raises if a silent server, and not the item, was at fault.
            yield error
        self.done += 1
        if self.progress:
            self.progress(self.done, self.total)


def _in_worker(setup: Callable[[Run], State], opener: Callable[[], Store], scope: Scope, password: str | None) -> State:
    return setup(Run(opener(), opener, scope, password))
