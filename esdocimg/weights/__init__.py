"""The trained weights. The scripts under training/ make them, and manifest.json ties each to a format version."""

import json
from functools import cache
from importlib.resources import files


def read(name: str) -> bytes:
    return (files(__name__) / name).read_bytes()


@cache
def fitted(name: str, features: tuple[str, ...]) -> tuple[float, ...]:
    """A regression's weight for each of its features."""
    return tuple(map(json.loads(read(name)).__getitem__, features))
