"""Which stored page each page of a stack is, decided for all of them together. Nothing here looks at pixels.

The Viterbi algorithm finds the cheapest labelling, where it costs nothing to go on to a document's next page and most
to change documents. So a page that many documents share goes with its neighbours. The labelled pages are then gathered
into copies, and a copy whose pages are all lacking in others is shared out among those.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

BACKWARDS, JUMP, REPEAT, SWITCH = 0.05, 0.7, 1.0, 1.5
"""The costs of going to the page before, to any other of the document, to the same again, and to another document."""
MIDWAY = 0.25
"""And of leaving or entering a document elsewhere than at an end."""


class Label(NamedTuple):
    file: str
    page: int
    pages: int
    """How many the file has."""


Costs = Mapping[Label | None, float]
"""What one page of the stack may be. None is a page of no stored document."""


@dataclass(eq=False)
class Copy:
    """One copy of a stored file. Pages of the stack are named by their index, or slot."""

    file: str
    pages: int
    slots: dict[int, int]
    """By the number of the stored page."""
    repeats: list[tuple[int, int]] = field(default_factory=list)
    """The stored page and the slot of each that came twice."""

    def lacking(self) -> list[Label]:
        return [Label(self.file, page, self.pages) for page in range(1, self.pages + 1) if page not in self.slots]


class _Path(NamedTuple):
    cost: float
    label: Label | None
    before: _Path | None


def assign(slots: Sequence[Costs]) -> list[Copy]:
    """The copies in the order of their first pages in the stack."""
    labels = _cheapest(slots)
    copies = _shared_out(_gathered(labels), slots)
    return sorted(_with_repeats(copies), key=lambda copy: min(copy.slots.values()))


def _cheapest(slots: Sequence[Costs]) -> list[Label | None]:
    """A state is the last stored page so far, so a foreign page does not part a document."""
    paths: dict[Label | None, _Path] = {None: _Path(0, None, None)}
    for costs in slots:
        leaving = min(((path.cost + _midway(last), path) for last, path in paths.items()), key=_cost)
        by_file = defaultdict(list)
        for last, path in paths.items():
            if last:
                by_file[last.file].append((last.page, path))
        foreign = costs.get(None)
        paths = {} if foreign is None else {last: _Path(p.cost + foreign, None, p) for last, p in paths.items()}
        for label, own in costs.items():
            if label:
                ways = [(path.cost + _step(page, label, path), path) for page, path in by_file[label.file]]
                cost, path = min([*ways, (leaving[0] + SWITCH + _midway(label), leaving[1])], key=_cost)
                if label not in paths or cost + own < paths[label].cost:
                    paths[label] = _Path(cost + own, label, path)
        beam = min(path.cost for path in paths.values()) + SWITCH + 2 * MIDWAY  # From the best, a switch costs no more.
        paths = {last: path for last, path in paths.items() if path.cost <= beam}
    end = min(((path.cost + _midway(last), path) for last, path in paths.items()), key=_cost)[1]
    labels = []
    while end.before:
        labels.append(end.label)
        end = end.before
    return labels[::-1]


def _cost(way: tuple[float, _Path]) -> float:
    return way[0]


def _step(before: int, label: Label, path: _Path) -> float:
    """To turn back to the page before the last is to begin another copy."""
    if before != label.page and path.before and path.before.label == label:
        return SWITCH
    return {1: 0, -1: BACKWARDS, 0: REPEAT}.get(label.page - before, JUMP)


def _midway(label: Label | None) -> float:
    return MIDWAY if label and 1 < label.page < label.pages else 0


def _gathered(labels: Sequence[Label | None]) -> list[Copy]:
    """Runs of pages that count up or down stay whole. Each joins the latest copy that has none of its pages."""
    runs: list[Copy] = []
    run: Copy | None = None
    last: Label | None = None
    sense = 0
    for slot, label in enumerate(labels):
        if label is None:
            continue
        step = label.page - last.page if last and last.file == label.file else None
        if step == 0:
            runs.append(Copy(label.file, label.pages, {label.page: slot}))
        elif run and step in (1, -1) and sense in (0, step):
            run.slots[label.page], sense = slot, step
        else:
            runs.append(run := Copy(label.file, label.pages, {label.page: slot}))
            sense = 0
        last = label
    copies: dict[str, list[Copy]] = defaultdict(list)
    for run in runs:
        if home := next((each for each in reversed(copies[run.file]) if each.slots.keys().isdisjoint(run.slots)), None):
            home.slots |= run.slots
        else:
            copies[run.file].append(run)
    return [copy for each in copies.values() for copy in each]


def _shared_out(copies: list[Copy], slots: Sequence[Costs]) -> list[Copy]:
    """Without the copies, the smallest first, of which every page would fill a gap in another."""
    partial = [copy for copy in copies if len(copy.slots) < copy.pages]
    by_file = defaultdict(list)
    for copy in partial:
        by_file[copy.file].append(copy)
    gone = set()
    for copy in sorted(partial, key=lambda each: len(each.slots)):
        moves: dict[tuple[Copy, int], int] = {}
        for slot in copy.slots.values():
            gaps = [
                (cost + BACKWARDS * _distance(slot, other), other, label.page)
                for label, cost in slots[slot].items()
                if label
                for other in by_file[label.file]
                if other is not copy and label.page not in other.slots and (other, label.page) not in moves
            ]
            if not gaps:
                break
            moves[min(gaps, key=lambda gap: gap[0])[1:]] = slot
        else:
            for (other, page), slot in moves.items():
                other.slots[page] = slot
            by_file[copy.file].remove(copy)
            gone.add(copy)
    return [copy for copy in copies if copy not in gone]


def _distance(slot: int, copy: Copy) -> int:
    return min(abs(slot - other) for other in copy.slots.values())


def _with_repeats(copies: list[Copy]) -> list[Copy]:
    """Some pages that come again beside their twins, or amid their document, are not another copy of it."""
    by_file: dict[str, list[Copy]] = defaultdict(list)
    for copy in sorted(copies, key=lambda each: -len(each.slots)):
        homes = [_home(page, slot, by_file[copy.file]) for page, slot in copy.slots.items()]
        if len(copy.slots) == copy.pages or None in homes:
            by_file[copy.file].append(copy)
            continue
        for home, repeat in zip(filter(None, homes), copy.slots.items(), strict=True):
            home.repeats.append(repeat)
    return [copy for each in by_file.values() for copy in each]


def _home(page: int, slot: int, copies: list[Copy]) -> Copy | None:
    for copy in copies:
        twins = [copy.slots[page], *(at for each, at in copy.repeats if each == page)] if page in copy.slots else []
        if twins and ({slot - 1, slot + 1} & {*twins} or min(copy.slots.values()) < slot < max(copy.slots.values())):
            return copy
    return None
