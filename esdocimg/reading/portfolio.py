"""A PDF portfolio, read as its cover followed by the files that it holds."""

from __future__ import annotations

import io
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, Protocol

from esdocimg.arrays import Rgb
from esdocimg.errors import UnreadableError
from esdocimg.reading.formats import LockedError
from esdocimg.reading.limits import check_pages
from esdocimg.reading.pdf import PdfDecoder


class Member(Protocol):
    """An open file of any format."""

    pages: int
    locked: bool

    def read(self, number: int, pixels: int, printed: bool) -> Rgb: ...

    def inspect(self, number: int, question: Callable[[Any], Any]) -> Any: ...

    def close(self) -> None: ...


class PortfolioDecoder:
    """One member is open at a time."""

    def __init__(self, cover: PdfDecoder, open_member: Callable[[BinaryIO], Member]) -> None:
        self._cover, self._open_member = cover, open_member
        self._opened: dict[int, Member] = {}
        self._starts: list[int] = []
        self.pages, self.locked = cover.pages, cover.locked
        for index in range(len(cover.members)):
            self._starts.append(self.pages)
            with self._member(index) as member:
                self.pages += member.pages
                self.locked |= member.locked
            check_pages(self.pages)

    def render(self, index: int, pixels: int, printed: bool) -> Rgb:
        if index < self._cover.pages:
            return self._cover.render(index, pixels, printed)
        holder = bisect_right(self._starts, index) - 1
        with self._member(holder) as member:
            return member.read(index - self._starts[holder] + 1, pixels, printed)

    def inspect(self, index: int, question: Callable[[Any], Any]) -> Any:
        if index < self._cover.pages:
            return self._cover.inspect(index, question)
        holder = bisect_right(self._starts, index) - 1
        with self._member(holder) as member:
            return member.inspect(index - self._starts[holder] + 1, question)

    def close(self) -> None:
        self._close_member()
        self._cover.close()

    @contextmanager
    def _member(self, index: int) -> Iterator[Member]:
        try:
            if index not in self._opened:
                self._close_member()
                self._opened[index] = self._open_member(io.BytesIO(self._cover.member(index)))
            yield self._opened[index]
        except UnreadableError as error:
            kind = LockedError if isinstance(error, LockedError) else UnreadableError
            raise kind(f"{self._cover.members[index]} in the portfolio: {error}") from error

    def _close_member(self) -> None:
        while self._opened:
            self._opened.popitem()[1].close()
