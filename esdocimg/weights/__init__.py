"""The trained weights. The scripts under training/ make them, and manifest.json ties each to a format version."""

from importlib.resources import files


def read(name: str) -> bytes:
    return (files(__name__) / name).read_bytes()
