"""The picture that is searched with."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from esdocimg.arrays import Grey, Rgb
from esdocimg.features.sizes import grey


@dataclass(frozen=True)
class QueryPicture:
    """A picture that may have been decoded small, which is enough for its first keypoints and its colours."""

    pixels: Rgb | Grey
    closer: Callable[[], Grey] | None = None
    """Decodes it at full size, if `pixels` are not."""

    @cached_property
    def small(self) -> Grey:
        return grey(self.pixels)

    @cached_property
    def full(self) -> Grey:
        return self.closer() if self.closer else self.small
