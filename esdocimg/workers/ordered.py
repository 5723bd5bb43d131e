"""Map a generator function over items in child processes, and give the answers in the items' order."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Generic, TypeVar

from esdocimg.errors import EsdocimgError
from esdocimg.workers.pool import Pool, usable_cores

State = TypeVar("State")
Item = TypeVar("Item")
Value = TypeVar("Value")

AHEAD = 16
"""How many items a worker may be past the one whose values are due."""


@dataclass(eq=False)
class _Job(Generic[Item]):
    item: Item
    replies: deque[Any] = field(default_factory=deque)


def ordered_map(
    setup: Callable[[], State],
    work: Callable[[State, Item], Iterator[Value | None]],
    items: Iterable[Item],
    workers: int | None = None,
) -> Generator[tuple[Item, Iterator[Value]], None, None]:
    """Each item with an iterator over what `work(state, item)` yields, to be used before the next, as in `groupby`.

    `state` is what `setup()` gave, once in each worker. Both functions, the items and the values must pickle. Items are
    taken lazily. `work` must yield at least every PAGE_SECONDS; None is a sign of life and is not passed on.

    The inner iterator raises the EsdocimgError that `work` raised, InternalError for any other exception, and
    UnreadableError if the worker crashed or hung. The following items are not affected. Closing ends the workers.
    """
    rest = iter(items)
    jobs: deque[_Job[Item]] = deque()

    def feed() -> None:
        while pool.hungry and len(jobs) < AHEAD * pool.size and (taken := list(islice(rest, 1))):
            jobs.append(_Job(taken[0]))
            pool.submit(jobs[-1], _perform, setup, work, taken[0])

    def values(job: _Job[Item]) -> Iterator[Value]:
        while job.replies or pool.holds(job):
            if job.replies:
                if isinstance(reply := job.replies.popleft(), EsdocimgError):
                    raise reply
                yield reply
                continue
            feed()
            if news := pool.receive():
                news[0].replies.append(news[1])

    with closing(Pool[_Job[Item]](workers or usable_cores())) as pool:
        feed()
        while jobs:
            yield jobs[0].item, values(jobs[0])
            pool.cancel(jobs.popleft())  # If its values were left unread.
            feed()


_state: list[Any] = []


def in_worker() -> bool:
    """Whether this process works for an `ordered_map`, so that a crash or a hang here costs only one item."""
    return bool(_state)


def _perform(setup: Callable[[], Any], work: Callable[[Any, Any], Iterator[Any]], item: Any) -> Iterator[Any]:
    """Runs in a worker, which serves one map all its life."""
    if not _state:
        _state.append(setup())
    yield from work(_state[0], item)
