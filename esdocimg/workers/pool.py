"""Hand tasks to child processes, and replace those that die or hang."""

from __future__ import annotations

import math
import os
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

from esdocimg.workers import limits
from esdocimg.workers.child import Child, Reply, Work, too_slow

Owner = TypeVar("Owner")

DEPTH = 2
"""Tasks that a child holds at once, so that it has the next at hand while the parent is writing."""

POLL_SECONDS = 0.25


@dataclass
class Task(Generic[Owner]):
    owner: Owner
    work: Work
    arguments: tuple[Any, ...]
    cancelled: bool = False


def usable_cores() -> int:
    """Those that the process may run on, within its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # There is no such file, or it says "max".
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


class Pool(Generic[Owner]):
    """Starts children only as tasks call for them."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._replies: SimpleQueue[Reply] = SimpleQueue()
        self._waiting: deque[Task[Owner]] = deque()
        self._held: dict[Child, deque[Task[Owner]]] = {}

    @property
    def load(self) -> int:
        return len(self._waiting) + sum(map(len, self._held.values()))

    @property
    def hungry(self) -> bool:
        return self.load < DEPTH * self.size

    def holds(self, owner: Owner) -> bool:
        """Whether more news of this owner's tasks may come."""
        return bool(self._tasks_of(owner))

    def _tasks_of(self, owner: Owner) -> list[Task[Owner]]:
        queues = (*self._held.values(), self._waiting)
        return [task for tasks in queues for task in tasks if task.owner is owner and not task.cancelled]

    def submit(self, owner: Owner, work: Work, *arguments: object) -> None:
        self._waiting.append(Task(owner, work, arguments))

    def receive(self) -> tuple[Owner, Any] | None:
        """A value or an EsdocimgError from some task, or None if there is no news for the moment."""
        self._deal()
        try:
            reply = self._replies.get(timeout=POLL_SECONDS)
        except Empty:
            return self._give_up_on_one()
        tasks = self._held.get(reply.child)
        if tasks is None:  # It was dismissed.
            return None
        task = (tasks[0] if reply.kind == "value" else tasks.popleft()) if tasks else None
        if reply.kind == "died" or (tasks and tasks[0].cancelled):
            self._dismiss(reply.child)
        if task is None or reply.value is None:
            return self._give_up_on_one()
        return task.owner, reply.value

    def cancel(self, owner: Owner) -> None:
        """A child first finishes another owner's task that is under way: begun anew, it would repeat its values."""
        for task in self._tasks_of(owner):
            task.cancelled = True
        for child, tasks in list(self._held.items()):
            if tasks and tasks[0].cancelled:
                self._dismiss(child)
        self._waiting = deque(task for task in self._waiting if not task.cancelled)

    def close(self) -> None:
        for child in list(self._held):
            self._dismiss(child)

    def _deal(self) -> None:
        while self._waiting:
            if len(self._held) < self.size and all(self._held.values()):
                self._held[Child(self._replies)] = deque()
            child, tasks = min(self._held.items(), key=lambda item: len(item[1]))
            if len(tasks) == DEPTH:
                return
            if not tasks:
                child.heard = time.monotonic()
            tasks.append(self._waiting.popleft())
            child.send(tasks[-1].work, *tasks[-1].arguments)

    def _give_up_on_one(self) -> tuple[Owner, Any] | None:
        """Only when every reply has been taken is silence the child's fault, and not a slow caller's."""
        for child, tasks in self._held.items():
            if tasks and time.monotonic() - child.heard > limits.PAGE_SECONDS and self._replies.empty():
                task = tasks.popleft()
                self._dismiss(child)
                return task.owner, too_slow()
        return None

    def _dismiss(self, child: Child) -> None:
        self._waiting.extendleft(task for task in reversed(self._held.pop(child)) if not task.cancelled)
        child.kill()
