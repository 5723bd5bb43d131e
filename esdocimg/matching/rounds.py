"""What to ask the store about a picture, cheapest and most promising first."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import cv2
import numpy as np

from esdocimg.arrays import Grey
from esdocimg.describing.probes import likely_words
from esdocimg.describing.sizes import at_area, resized
from esdocimg.describing.spots import Survey
from esdocimg.describing.strings import line_grams, profile_grams
from esdocimg.matching.geometry import Matcher
from esdocimg.matching.records import Signal
from esdocimg.stores.protocol import MAX_TERMS, Ask, Field

FIRST_AREA, FIRST_SPOTS, FIRST_WORDS = 360_000, 1200, 700
MORE_WORDS = 3000
FINE_AREA, FINE_SPOTS = 1_100_000, 4000
SQUEEZE = 1.35
SQUEEZED_AREA, SQUEEZED_SPOTS = 300_000, 900


@dataclass(frozen=True)
class Question:
    """Terms whose scores add up, and the readings of the picture to place on the pages that they find."""

    name: str
    asks: list[Ask]
    matchers: list[Matcher]


class Views:
    """A picture's spots, found only when first needed."""

    def __init__(self, picture: Grey) -> None:
        self.picture = picture
        self.first = Survey(at_area(picture, FIRST_AREA, most=1.5), FIRST_SPOTS)

    @cached_property
    def turns(self) -> list[int]:
        return self.first.turns()

    @cached_property
    def upright(self) -> Matcher:
        return Matcher(self.first.spots(self.turns[0]))

    @cached_property
    def turned(self) -> list[Matcher]:
        return [Matcher(self.first.spots(quarters)) for quarters in self.turns[1:]]

    def fine(self) -> Iterator[Matcher]:
        survey = Survey(at_area(self.picture, FINE_AREA, most=2.5), FINE_SPOTS)
        if len(survey.blobs):
            yield Matcher(survey.spots(survey.turns()[0]))

    def squeezed(self) -> Iterator[Matcher]:
        base = at_area(self.picture, SQUEEZED_AREA * SQUEEZE, most=1.5)
        height, width = base.shape
        for size in ((width / SQUEEZE, height), (width, height / SQUEEZE)):
            survey = Survey(resized(base, *size), SQUEEZED_SPOTS)
            if len(survey.blobs):
                yield Matcher(survey.spots(survey.turns()[0]))


def rounds(views: Views, ngram: int, by: Signal | None) -> Iterator[list[Question]]:
    upright = views.upright
    if by in (None, "spots"):
        yield [_spots("first", upright, FIRST_WORDS)]
        yield [_spots("more", upright, MORE_WORDS)]
    if by in (None, "lines"):
        grams = line_grams(views.picture, ngram)
        yield [Question("lines", _asks("lines", terms), [upright]) for terms in islice(grams, 2)]
    if by in (None, "spots"):
        yield [_spots("fine", matcher, MORE_WORDS) for matcher in views.fine()]
        yield [_spots("squeezed", matcher, MAX_TERMS) for matcher in views.squeezed()]
        yield [_spots("turned", matcher, FIRST_WORDS) for matcher in views.turned]
    if by in (None, "lines"):
        yield [Question("lines2", _asks("lines", terms), [upright]) for terms in grams]
    if by in (None, "profiles"):
        yield [Question("profiles", _asks("profiles", profile_grams(views.picture, ngram)), [upright])]


def _spots(name: str, matcher: Matcher, count: int) -> Question:
    return Question(name, _asks("words", likely_words(matcher.picture, count)), [matcher])


def _asks(field: Field, terms: list[str]) -> list[Ask]:
    return [Ask(field, terms[start : start + MAX_TERMS]) for start in range(0, len(terms), MAX_TERMS)]
