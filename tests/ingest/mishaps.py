"""Tasks for a worker, which imports them from here."""

import os

from esdocimg.reading.limits import CHILD_BYTES


def crash():
    yield os.abort()


def stumble():
    yield 1 / 0


def gorge():
    yield len(bytes(CHILD_BYTES))


def chatter():
    os.write(1, b"noise from a decoder")
    yield "fine"
