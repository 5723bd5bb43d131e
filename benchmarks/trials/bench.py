"""What every trial needs: the command, the data, and the marks of an answer."""

from __future__ import annotations

import json
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
from PIL import Image

from benchmarks import scoring
from benchmarks.scoring import Marks, Outcome
from benchmarks.yardstick import WHOLE
from esdocimg.comparison.records import AGREEING
from simulation import alterations, captures
from simulation.captures import Region, Rng

Outcomes = Iterator[Outcome]
NO_HIT = {"path": "", "page": 0, "verdict": "unconfirmed"}
SLACK = 0.01
TUNED = {"invoices/library/*.pdf": 7, "editions/*.pdf": 4, "lectures/library/*.pdf": 4, "filled/library/*": 0}
"""How many invoices, tax forms, courses and ballots, the first by name, are tuned on. Others are held back."""


@dataclass(frozen=True)
class Bench:
    """One trial's name, command, real data, empty folder and random numbers."""

    name: str
    command: Sequence[str]
    data: Path
    work: Path
    rng: Rng
    among: Path | None
    """An embedded store whose pages every store of the trial holds too."""

    def run(self, *arguments: object) -> list[dict]:
        done = subprocess.run([*self.command, *map(str, arguments), "--json"], capture_output=True, text=True)
        if done.returncode not in (0, 1):
            raise SystemExit(f"{arguments[0]} exits {done.returncode}: {' '.join(done.stderr.split())[-160:]}")
        return [json.loads(line) for line in done.stdout.splitlines()]

    def store(self, files: Iterable[Path], name: str = "store") -> tuple[str, Path]:
        if self.among:
            shutil.copytree(self.among, self.work / name)
        self.run("index", *files, "--store", self.work / name)
        return "--store", self.work / name

    def first_hits(self, store: tuple[str, Path], pictures: Iterable[Path]) -> list[dict]:
        return [(result["hits"] or [NO_HIT])[0] for result in self.run("search", *pictures, *store)]

    def save(self, name: str, picture: Image.Image | np.ndarray) -> Path:
        image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
        image.save(self.work / name, quality=85, compress_level=1)
        return self.work / name

    def scan(self, name: str, render: captures.Render) -> Path:
        return self.save(f"{name}.jpg", captures.scan(render, WHOLE, self.rng))

    def files(self, pattern: str) -> list[Path]:
        return sorted(self.data.glob(pattern))

    def truth(self, folder: str) -> tuple[list[Path], list[list]]:
        rows = scoring.json_lines(self.data / folder / "truth.jsonl")
        return [self.data / folder / "queries" / row["query"] for row in rows], [row["answers"] for row in rows]

    def originals(self) -> list[Path]:
        """Digital documents with figures on their first page."""
        return self.files("invoices/library/*.pdf") + self.files("editions/*.pdf")[1::2]

    @cached_property
    def _tuned(self) -> dict[str, bool]:
        series = {pattern: sorted({family(path.name) for path in self.files(pattern)}) for pattern in TUNED}
        return {name: at < TUNED[pattern] for pattern, names in series.items() for at, name in enumerate(names)}

    def outcome(self, query: str, document: str, marks: Marks, answer: object = None) -> Outcome:
        return Outcome(self.name, query, marks, answer, self._tuned.get(family(document)))

    def label(self, picture: Path) -> str:
        return str(picture.relative_to(self.work if picture.is_relative_to(self.work) else self.data))

    def found(self, store: tuple[str, Path], pictures: Sequence[Path], answers: Sequence[list]) -> Outcomes:
        for picture, hit, right in zip(pictures, self.first_hits(store, pictures), answers, strict=True):
            marks = scoring.marked([hit], right)
            first = {"first": marks["R@1"], "cleared": marks["R@1"] and cleared(hit)} if right else {}
            marks = first | {name: value for name, value in marks.items() if not name.startswith("R@")}
            yield self.outcome(self.label(picture), right[0][0] if right else picture.name, marks, hit)


def family(name: str) -> str:
    """What the files of one invoice, form or course have in common."""
    return Path(name).stem.split("_")[0]


def page_of(path: Path, number: int = 1) -> captures.Render:
    return partial(alterations.rendered, pdfium.PdfDocument(path)[number - 1])


def text_of(path: Path, number: int) -> str:
    return "".join(pdfium.PdfDocument(path)[number - 1].get_textpage().get_text_bounded().split())


def covers(box: Region, thing: Region, slack: float = SLACK) -> bool:
    """Whether a box holds the middle of a thing."""
    x, y = (thing[0] + thing[2]) / 2, (thing[1] + thing[3]) / 2
    return box[0] - slack <= x <= box[2] + slack and box[1] - slack <= y <= box[3] + slack


def differences(answer: dict, kind: str) -> list[dict]:
    return [each for each in answer.get("differences") or [] if each["kind"] == kind]


def boxed(answer: dict, change: Region) -> list[dict]:
    return [each for each in differences(answer, "changed") if covers(each["box"], change)]


def cleared(answer: dict) -> bool:
    """Whether a hit, or a page of `diff`, tells its user that all is well."""
    return answer["verdict"] in ("match", *AGREEING) and answer.get("comparison", "same") in AGREEING


def caught(answer: dict, change: Region, prefix: str = "") -> Marks:
    return {f"{prefix}cleared": cleared(answer), f"{prefix}located": bool(boxed(answer, change))}
