"""The recogniser as a second witness. It knows glyphs, and so sees the same word through a fold or a small slip.

It is not asked what the picture says, but how likely the picture is to say what the page does.
"""

from __future__ import annotations

import string
from typing import NamedTuple

import numpy as np

from esdocimg.arrays import Array, Grey
from esdocimg.comparison import recognition
from esdocimg.comparison.textlines import cut_out, lines_through
from esdocimg.structure import Box

PLAIN = 0.8
"""The probability from which a character is plainly read."""
SAME_COST = 0.3
"""How much less likely the page's words may be than the picture's best reading, as a logarithm, to be the same."""
WIDEST, MOST_LINES = 20, 3
"""In heights of a line, and in lines. The words of a larger place are left to the detectors."""
GRAZED = 4
"""In pixels. A place that holds only the tops or feet of letters is theirs."""
HOMOGLYPHS = "Cc", "Kk", "Oo", "Pp", "Ss", "Uu", "Vv", "Ww", "Xx×", "Zz"
"""Characters of one shape. The recogniser tells them apart by their context, and the detectors by their size."""


class Testimony(NamedTuple):
    heard: float = 0
    """1 if the page has words in the place, and they were sought in the picture."""
    legible: float = 0
    """The probability of their least certain character, on the page itself."""
    cost: float = 0
    """How much less likely they are than the picture's best reading: the logarithm of 1 more than the log ratio."""
    weakest: float = 0
    """The probability in the picture of their least likely character."""
    clarity: float = 0
    """That of the least certain character which the picture shows there, or 0 if it shows fewer than the page."""
    new: float = 0
    """Where the page has no words, the mean probability of what the picture shows. Type is surer than pen."""
    substitution: float = 0
    """Where a number's other characters are read in their places, the log likelihood ratio of another digit."""

    @property
    def features(self) -> tuple[float, ...]:
        """What the network of doubtful places is told. A substitution is proof by itself."""
        return self[:-1]

    @property
    def same(self) -> bool:
        """Whether every character of the page's words was plainly seen, and no other among them."""
        return self.legible > recognition.SURE and self.weakest > PLAIN and self.cost < np.log1p(SAME_COST)

    @property
    def objects(self) -> bool:
        """Whether the page's words are plain, and the picture is likelier to show others."""
        return self.legible > PLAIN and self.cost >= np.log1p(SAME_COST)


def testify(page: Grey, picture: Grey, box: Box) -> Testimony:
    """What the picture shows of the words in a box. Of several lines, that which differs most speaks."""
    taller = tuple(np.add(box, np.array([0, -GRAZED, 0, GRAZED]) / len(page)))
    lines = lines_through(page, box, beyond=0) or lines_through(page, taller, beyond=0)
    if not lines:
        shown = [line for each in lines_through(picture, box, beyond=0)[:1] if _fits(line := cut_out(picture, each))]
        words = [each.confidence for line in shown for each in recognition.read_line(line)]
        return Testimony(new=float(np.mean(words or [0.01])))
    if len(lines) > MOST_LINES or not all(_fits(cut_out(page, line)) for line in lines):
        return Testimony()
    heard = [each for line in lines if (each := _of_line(page, picture, box, line)).heard]
    if not heard:
        return Testimony()
    worst = max(heard, key=lambda each: each.cost)
    return worst._replace(legible=min(each.legible for each in heard), weakest=min(each.weakest for each in heard))


def _fits(line: Grey) -> bool:
    return 0 < line.shape[1] <= WIDEST * len(line)


def _of_line(page: Grey, picture: Grey, box: Box, line: Box) -> Testimony:
    due = _probabilities(ours := cut_out(page, line))
    left, right = np.interp(box[::2], line[::2], (0, 1))
    characters = recognition.best_path(due)
    readings = recognition.as_words(characters, len(due))
    words = [each for each in readings if each.word.box[0] < right and each.word.box[2] > left]
    if not words:
        return Testimony()
    chances, margin = _probabilities(cut_out(picture, line)), 0.3 * len(ours) / ours.shape[1]
    start, end = (
        round(len(chances) * each) for each in (words[0].word.box[0] + margin, words[-1].word.box[2] - margin)
    )
    letters = [recognition.classes()[letter] for each in words for letter in each.word.text]
    gap, best = chances[:, 0] + chances[:, -1], chances.max(axis=1)
    cost, weakest = _forced_alignment(np.column_stack([gap, chances[:, letters]]), np.maximum(best, gap), start, end)
    path = chances.argmax(axis=1)
    seen = [
        run for run in np.split(np.arange(len(path)), np.flatnonzero(np.diff(path)) + 1) if gap[run[0]] < best[run[0]]
    ]
    seen = [run for run in seen if start - 3 <= run[-1] and run[0] < end + 3]
    clarity = min(best[run].max() for run in seen) if len(seen) >= len(letters) else 0
    read = [each for each in characters if each.text.isalnum() and start - 3 < each.start < end + 2]
    legible, other = min(each.confidence for each in words), _substitution(read, due, chances)
    return Testimony(1, legible, np.log1p(max(cost, 0)), weakest, float(clarity), substitution=other)


def _probabilities(line: Grey) -> Array:
    """The recogniser's, with those of each set of homoglyphs given to the first."""
    chances = recognition.probabilities_of(line)
    for first, *others in ([recognition.classes()[each] for each in alike] for alike in HOMOGLYPHS):
        chances[:, first] += chances[:, others].sum(axis=1)
        chances[:, others] = 0
    return chances


def _substitution(read: list[recognition.Character], due: Array, shown: Array) -> float:
    """How sure both readings are that one digit `read` on the page is another, if the picture has all the rest.

    Blur and folds make the recogniser take letters for each other, and misread whole words, but hardly ever this.
    """
    classes = recognition.classes()
    near = {each: np.s_[max(each.start - 1, 0) : each.stop + 1] for each in read}
    missing = [each for each in read if shown[near[each], classes[each.text]].max() < recognition.SURE]
    if len(read) < 3 or len(missing) != 1 or missing[0].text not in string.digits:
        return 0
    digits, own = [classes[each] for each in string.digits], int(missing[0].text)
    steps = np.s_[missing[0].start : missing[0].stop]
    page, picture = (np.log(each.max(axis=0)[digits] + 1e-9) for each in (due[steps], shown[near[missing[0]]]))
    if picture[other := picture.argmax()] < np.log(PLAIN):
        return 0
    return float(min(picture[other] - picture[own], page[own] - page[other]))


def _forced_alignment(chances: Array, best: Array, start: int, end: int) -> tuple[float, float]:
    """The Viterbi path of a text through CTC's steps, on which anything may stand before `start` and from `end`.

    `chances` has a column for the blank and one for each letter. Gives the logarithm of how much less likely that path
    is than the `best`, and the highest probability on it of its least likely letter.
    """
    columns = np.zeros(2 * chances.shape[1] - 1, int)
    columns[1::2] = np.arange(1, chances.shape[1])
    gains = np.log(chances[:, columns] / best[:, None] + 1e-12)
    gains[:start, 0] = gains[end:, -1] = 0
    scores, moves = np.full(len(columns) + 2, -np.inf), []
    scores[2] = 0
    for gain in gains:
        ways = np.stack([scores[2:], scores[1:-1], np.where(columns > 0, scores[:-2], -np.inf)])
        moves.append(ways.argmax(axis=0))
        scores[2:] = ways.max(axis=0) + gain
    state, peaks = len(columns) - 1 - int(scores[-2] > scores[-1]), np.zeros(chances.shape[1])
    for step in reversed(range(len(gains))):
        peaks[columns[state]] = max(peaks[columns[state]], chances[step, columns[state]])
        state -= moves[step][state]
    return -float(scores[-2:].max()), float(peaks[1:].min())
