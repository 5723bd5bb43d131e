"""What became of each query of a benchmark, kept as a line of JSON, and the figures that those lines add up to."""

from __future__ import annotations

import json
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

Marks = dict[str, float]
RANKS = (1, 2, 5, 10, 30)
COUNTS = ("false", "misplaced", "unanswered", "invented")
"""Marks that are summed. `checked` gives its median, and any other the percentage of the queries that have it."""


@dataclass(frozen=True)
class Outcome:
    set: str
    query: str
    marks: Marks
    answer: object = None
    """What the product said, for people to read: a search's first hit, as a rule."""
    tuned: bool | None = None
    """Whether its document was tuned on or held back, where the documents are so divided."""


def place(hit: dict) -> tuple[str, int]:
    return Path(hit["path"]).name, hit["page"]


def marked(hits: Sequence[dict], answers: Iterable[Sequence]) -> Marks:
    """The marks of a search, from its hits as JSON gives them and each right (file name, page).

    A picture of no stored page can only be `false`.
    """
    wanted = {tuple(answer) for answer in answers}
    right = [place(hit) in wanted for hit in hits]
    first = hits[0] if hits else {}
    false = {"false": first.get("verdict") == "match" and not right[0]}
    if not wanted:
        return false
    return {
        **{f"R@{rank}": any(right[:rank]) for rank in RANKS},
        "match": first.get("verdict") == "match" and right[0],
        "accused": first.get("verdict") == "similar" and right[0],
        "checked": first.get("checked") or 0,
        **false,
    }


def figures(outcomes: Sequence[Outcome]) -> Marks:
    values = defaultdict(list)
    for outcome in outcomes:
        for name, value in outcome.marks.items():
            values[name].append(value)
    return {"queries": len(outcomes)} | {name: _summed_up(name, each) for name, each in values.items()}


def _summed_up(name: str, values: list[float]) -> float:
    if name in COUNTS:
        return sum(values)
    return 100 * (statistics.median(values) if name == "checked" else statistics.fmean(values))


def by_set(outcomes: Iterable[Outcome], name: Callable[[str], str] = str) -> dict[str, Marks]:
    """The figures of each set. Sets to which `name` gives one name are taken together."""
    sets = defaultdict(list)
    for outcome in outcomes:
        sets[name(outcome.set)].append(outcome)
    return {title: figures(each) for title, each in sets.items()}


def cell(row: Marks, column: str) -> str:
    if column not in row:
        return ""
    return f"{row[column]:.0f}" if column in ("queries", *COUNTS) else f"{row[column]:.1f}"


def table(head: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    head = list(head)
    lines = [head, ["---", *["---:"] * (len(head) - 1)], *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines) + "\n"


def sets_table(title: str, sets: dict[str, Marks], columns: Sequence[str]) -> str:
    head = ("queries", *columns)
    return table([title, *head], ([name, *(cell(row, column) for column in head)] for name, row in sets.items()))


def save(outcomes: Iterable[Outcome], path: Path) -> None:
    path.write_text("".join(json.dumps(asdict(outcome)) + "\n" for outcome in outcomes))


def load(path: Path) -> list[Outcome]:
    return [Outcome(**line) for line in json_lines(path)]


def json_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text().splitlines()]
