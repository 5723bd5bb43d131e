"""What to ask the store about a picture: round after round, the cheapest and most promising first.

A question is a bag of visual words, widened by multi-probe, or of symbol grams. Later rounds read the keypoints of
other views of the picture: from the front, and closer.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.features.blank import LEAST_SIDE
from esdocimg.features.keypoints import LEAST_KEYPOINTS, Detection
from esdocimg.features.multiprobe import exactness, likely_words
from esdocimg.features.sheets import Quadrilateral, find_sheets, rectified
from esdocimg.features.sizes import at_area
from esdocimg.features.strings import line_grams, profile_grams, strip_grams
from esdocimg.features.tilt import frontal
from esdocimg.registration.correspondences import Matcher, to_fractions
from esdocimg.search.picture import QueryPicture
from esdocimg.search.records import Signal
from esdocimg.search.retrieval import asks_for
from esdocimg.stores.protocol import MAX_TERMS, Ask

FIRST_AREA, FIRST_KEYPOINTS, FIRST_WORDS = 360_000, 1200, 700
"""Enough for a page that fills most of the picture, and for anything closer."""
MORE_WORDS = 2000
FINE_AREA, FINE_KEYPOINTS = 1_000_000, 3500
"""For a page that is small in the picture, or a picture that is small itself."""
MOST_SHEETS = 4
FRONTAL_AREA, FRONTAL_KEYPOINTS = 250_000, 800
MAYBE_STRIP, STRIP = 3, 7
"""A picture so many times as wide as it is high may show only a line or two, and most likely does."""
EMPHASIS = 3.0
"""Keypoints of little worth also tend to have common words, which bring in wrong pages."""
COARSE_DEPTH = 35
"""In a close-up only the first keypoints are as large as a page's, so the prior falls with rank on this scale."""
CLOSE_VOTE = 0.18
"""Turns whose votes are this close are all asked at once: copies of such a page may be stored different ways up."""
CLEAR = 20
"""The clarity from which no frontal or closer view is tried. Scans of text have 20 to 50, and close-ups less."""
CLOSE_UP = 4
"""The usual size of its keypoints, in pixels, from which a view is a close-up. On a whole page it is under 3."""
TURNING_ROUNDS = 3
"""The first rounds ask all four ways up. A near miss does not end them: its sibling may be stored at another turn."""


@dataclass(frozen=True)
class Question:
    """Terms whose scores add up, and the reading of the picture to place on the pages that they find."""

    asks: list[Ask]
    matcher: Matcher
    repeatability: Array
    slide: bool = False
    """Whether to slide the picture over the best of those pages too."""


class View:
    """The keypoints of a picture at one size and stretch."""

    def __init__(self, base: Grey, count: int, to_picture: Array | None = None) -> None:
        self.base = base
        self.detection = Detection(base, count)
        self._to_picture = to_picture
        self._matchers: dict[int, Matcher] = {}

    @cached_property
    def _turns(self) -> list[int]:
        return self.detection.turns()

    def matcher(self, choice: int = 0) -> Matcher:
        """The reading at the likeliest quarter turn, or at a later choice of the four."""
        if choice not in self._matchers:
            self._matchers[choice] = Matcher(self.detection.keypoints(self._turns[choice]), self._to_picture)
        return self._matchers[choice]

    def question(self, count: int, choice: int = 0, coarse: bool = True) -> Question:
        """Ask for `count` words. Without `coarse`, small print has its say too: it tells one form from the next."""
        worth = self.detection.repeatability
        if not len(worth):
            return self.placing([], choice)
        prior = EMPHASIS * worth - np.log1p(np.arange(len(worth)) / COARSE_DEPTH) if coarse else worth
        words = likely_words(self.matcher(choice).picture.codes, prior, count)
        return self.placing(asks_for("words", words), choice)

    def placing(self, asks: list[Ask], choice: int = 0, slide: bool = False) -> Question:
        return Question(asks, self.matcher(choice), self.detection.repeatability, slide)

    @cached_property
    def clarity(self) -> float:
        """How many of its words, as they were read, the page that it shows should have."""
        return float(np.exp(self.detection.repeatability + exactness(self.matcher().picture.codes)).sum())

    @property
    def is_close_up(self) -> bool:
        """Whether the keypoints that a page would keep are large here, so that a closer look would find no more."""
        worth = np.exp(self.detection.repeatability)
        return bool(np.average(np.log(self.detection.blobs.sigma), weights=worth) > np.log(CLOSE_UP))


def first_view(picture: Grey) -> View | None:
    """The view that a search begins with, or None if the picture has too little detail to search with."""
    view = View(at_area(picture, FIRST_AREA, most=1.5), FIRST_KEYPOINTS) if min(picture.shape) >= LEAST_SIDE else None
    return view if view and len(view.detection.blobs) >= LEAST_KEYPOINTS else None


def one_shot_words(picture: Grey) -> tuple[str, ...]:
    """The words for a single query that no check follows: mostly at the likeliest turn, and some at the next."""
    first = first_view(picture)
    asks = first.question(650).asks + first.question(150, 1).asks if first else []
    return tuple(dict.fromkeys(word for ask in asks for word in ask.terms))


def rounds(
    query: QueryPicture, first: View, ngram: int, by: Signal | None, registered: Callable[[], Sized] = tuple
) -> Iterator[list[Question]]:
    """`registered` gives the pages that the picture lies on by now. If there is any, its tilt is no obstacle."""
    words, lines = by in (None, "spots"), by in (None, "lines")
    shape = first.base.shape[1] / len(first.base)
    likely = int((first.detection.uprightness > first.detection.uprightness.max() - CLOSE_VOTE).sum())
    if lines and shape > STRIP:
        yield [_strip_question(query.full, first, ngram)]
    elif words:
        yield [first.question(FIRST_WORDS, choice) for choice in range(likely)]
    picture = query.full
    grams = line_grams(picture, ngram)
    if words:
        fronts = [] if first.clarity > CLEAR or registered() else [_frontal_view(first)]
        yield [
            *(_sheet_view(picture, sheet).question(MAX_TERMS) for sheet in find_sheets(picture)[:MOST_SHEETS]),
            *(front.question(MORE_WORDS, coarse=False) for front in fronts),
            first.question(MORE_WORDS),
            first.question(MAX_TERMS, coarse=False),
            first.question(FIRST_WORDS, 1),
        ]
        yield [
            *(front.question(MAX_TERMS, 1, coarse=False) for front in fronts),
            *(first.question(FIRST_WORDS, choice) for choice in (2, 3)),
        ]
    if lines:
        yield [first.placing(asks_for("lines", terms)) for terms in islice(grams, 2)]
    if lines and MAYBE_STRIP < shape <= STRIP:
        yield [_strip_question(picture, first, ngram)]
    if words and (first.clarity > CLEAR or first.is_close_up):  # Its print was large enough to be read.
        return
    if words:
        fine = View(at_area(picture, FINE_AREA, most=2.5), FINE_KEYPOINTS)
        yield [fine.question(MORE_WORDS, coarse=False)]
    if lines:
        yield [first.placing(asks_for("lines", terms)) for terms in grams]
    if by == "profiles":
        yield [first.placing(asks_for("profiles", profile_grams(picture, ngram)))]
    if not words:
        yield [first.placing([], choice) for choice in (1, 2, 3)]


def _sheet_view(picture: Grey, sheet: Quadrilateral) -> View:
    """A sheet or screen from the front. Nothing around it takes up keypoints, or makes its print seem faint."""
    front, to_picture = rectified(picture, sheet, FIRST_AREA)
    return View(front, FIRST_KEYPOINTS, to_picture)


def _frontal_view(first: View) -> View:
    front, to_base = frontal(first.base, FRONTAL_AREA)
    return View(front, FRONTAL_KEYPOINTS, to_fractions(first.base.shape[::-1]) @ to_base)


def _strip_question(picture: Grey, first: View, ngram: int) -> Question:
    asks = [ask for grams in strip_grams(picture, ngram) for ask in asks_for("lines", grams)]
    return first.placing(asks, slide=True)
