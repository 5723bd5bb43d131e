"""Records as `--json` prints them."""

from __future__ import annotations

from dataclasses import fields, is_dataclass
from typing import Any


def as_json(value: Any) -> Any:
    """A record as a dict, with lists for its tuples. What its `repr` leaves out, such as a picture, is left out."""
    if is_dataclass(value):
        return {each.name: as_json(getattr(value, each.name)) for each in fields(value) if each.repr}
    return [as_json(each) for each in value] if isinstance(value, tuple | list) else value
