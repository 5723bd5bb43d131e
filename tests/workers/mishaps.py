"""Tasks for a worker, which imports them from here."""

import os

from esdocimg.errors import StoreError
from esdocimg.workers.limits import CHILD_BYTES


def perform(pid, task):
    if task == "crash":
        yield "begun"
        os.abort()
    elif task == "stumble":
        yield 1 / 0
    elif task == "unpicklable":
        yield lambda: None
    elif task == "refuse":
        raise StoreError("the store is away")
    elif task == "gorge":
        yield len(bytes(CHILD_BYTES))
    elif task == "chatter":
        os.write(1, b"noise from a decoder")
        yield "fine"
    elif task == "listen":
        yield os.path.samestat(os.fstat(0), os.stat(os.devnull))  # noqa: PTH116
    else:
        yield None
        yield from ((pid, task, number) for number in range(task % 3))


def recite(*values):
    yield from values
