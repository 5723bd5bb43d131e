"""Say of each doubtful place whether it has changed, was seen to be the same, or is unclear.

The log odds here are those of a network that has met far more changes than paper has, and slighter ones.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from esdocimg.arrays import Array
from esdocimg.comparison.cells import GLYPH
from esdocimg.comparison.detector import CHANGED, COVERED, level
from esdocimg.comparison.inking import NOISE
from esdocimg.comparison.places import SUSPECT, DoubtfulPlace
from esdocimg.comparison.witness import Testimony

CLEARED_BELOW, INKED_BELOW, WRITTEN_BELOW, READ_BELOW = -3.0, -1.0, 0.5, 2.2
"""The log odds of a change below which a place is the same: if its print is in place; if that has only gained a pen's
ink, or has no glyph; if it is bare paper amid handwriting, or was read through a stroke; and if the page's words
were read there."""
IN_PLACE, ALIKE = 0.83, 0.6
"""The correlation of the least like glyph from which print is in place; and from which it is if it cannot be read."""
CHANGED_FROM = 2.7
"""The log odds from which a place has changed, if nothing else on the page is in doubt."""
VANISHED, STRUCK = 2.0, 3.0
"""What print counts for that has left bare paper, and new ink that runs through words. The network expects a fold to
hide print and a crease to cross it, but a flat sheet has neither."""
LEAST_STRIKE, SIGNATURE = np.log1p(8), np.log1p(30)
"""The pixels that a strike runs through the gaps of a word; and the cells of pen from which it is a flourish."""
TALLEST_STRIKE = 10
"""In cells. What is taller may be a finger."""
CREASED = 0.15
"""The strain of a creased sheet."""
SUBSTITUTED, STRAYED = 7.0, 0.05
"""The recogniser's log likelihood ratio from which a digit is another; unless the page's number fits so much better
elsewhere, as it does when the registration has slipped to the next row of a table."""
SWAY = 4.0
"""The recogniser seldom moves a place's log odds further, so it is not asked where that would not be enough."""
MOST_TESTIMONIES, MOST_JUDGED, ENOUGH = 24, 150, 6
"""The places of a page that are read to prove a change, and that the network judges until so many have plainly changed.
The detectors' own word stands for the rest."""
LIKELIEST = 4
"""So many places are read for a substitution, however little the network suspects them."""


class Judgement(NamedTuple):
    """What is held of a place. One that is neither changed nor cleared is unclear."""

    place: DoubtfulPlace
    odds: Array
    others: float = 0
    """The page's places in doubt for each that looks changed. The more, the likelier that one does so by chance."""
    testimony: Testimony | None = None

    @property
    def writing(self) -> float:
        """For new ink on bare paper, the logarithm of how much handwriting lies around it. Neat words look typed."""
        return 0 if self.place.features.printed else self.place.features.pen

    @property
    def bent(self) -> float:
        return min(self.place.features.sheet_strain / CREASED, 1)

    @property
    def substituted(self) -> bool:
        return bool(self.testimony and self.testimony.substitution > SUBSTITUTED and self.place.ink.moved < STRAYED)

    def is_changed(self, margin: float = 0) -> bool:
        if self.substituted:
            return True
        chances = max(self.others + self.bent, 1)  # It is one of them itself, and a crease is one more.
        place, least = self.place, CHANGED_FROM + np.log(chances) + self.writing / 2 + margin
        if place.features.peak <= SUSPECT or (place.typed and place.pasted):
            return False
        if level(self.odds, CHANGED) > least:
            return True
        alone = place.features.pen < SIGNATURE and len(place.cells) <= TALLEST_STRIKE
        stroke = place.ink.longest_through > LEAST_STRIKE and place.ink.gained > place.ink.lost
        struck = min(2 * place.ink.through, 1) if alone and stroke else 0
        on_flat_paper = (VANISHED * np.log1p(place.vanished) + STRUCK * struck) * (1 - self.bent) ** 2
        return bool(level(self.odds, CHANGED) + on_flat_paper > least)

    def is_cleared(self) -> bool:
        """A change is unlikely under any fold or blur too, so the print must also have been seen."""
        doubt, place = float(level(self.odds, CHANGED, COVERED)), self.place
        if self.testimony and self.testimony.same:
            other_ink = max(place.ink.most_gained, place.ink.most_lost) > NOISE  # A pen takes from light print.
            may_be_struck = place.ink.longest_through > LEAST_STRIKE or (other_ink and place.cells.shape[1] > GLYPH)
            return doubt < (WRITTEN_BELOW if may_be_struck else READ_BELOW)
        if self.writing > 1:
            return doubt < max(WRITTEN_BELOW, self.writing / 2)
        if place.features.added > SUSPECT and place.ink.most_lost < NOISE:
            return doubt < INKED_BELOW
        least = ALIKE if self.testimony and not self.testimony.objects else IN_PLACE
        if doubt < CLEARED_BELOW and (not place.features.printed or place.ink.least_likeness > least):
            return True
        return doubt < INKED_BELOW and place.features.peak <= SUSPECT and not place.lettered

    def is_settled(self) -> bool:
        """On a flat sheet a change needs no witness, who would also read through a stroke of the pen."""
        return self.is_cleared() or self.is_changed(SWAY * self.bent**2)


def judgements(places: Iterable[DoubtfulPlace]) -> list[Judgement]:
    """The recogniser is asked where it may prove a change, or make the page green."""
    ranked = sorted(places, key=lambda each: -each.features.peak)
    found, plain = list[Judgement](), 0
    for place in ranked[:MOST_JUDGED]:
        if plain < ENOUGH:
            found.append(each := Judgement(place, place.odds()))
            # New type may yet be allowed where it stands.
            plain += each.is_changed(SWAY * (1 + each.bent**2) / 2) and not place.typed
    alarming = sum(float(level(each.odds, CHANGED)) > CHANGED_FROM + 1 for each in found)
    others = sum(not (each.is_cleared() or each.is_changed()) for each in found) / max(alarming, 1)
    found = sorted((each._replace(others=others) for each in found), key=lambda each: -level(each.odds, CHANGED))
    unsettled = [at for at, each in enumerate(found) if not each.is_settled()]
    may_clear = len(ranked) <= MOST_JUDGED and not plain
    for asked, at in enumerate(unsettled):  # The more has plainly changed, the less another place tells.
        may_prove = asked < LIKELIEST >> plain or (asked < MOST_TESTIMONIES >> plain and found[at].is_changed(-SWAY))
        if may_clear or may_prove:
            testimony = (place := found[at].place).testimony()
            found[at] = Judgement(place, place.odds(testimony), others, testimony)
        may_clear &= found[at].is_cleared() or found[at].place.typed
    prior, rest = 0 if plain else -SWAY, ranked[len(found) :]
    return found + [Judgement(each, np.array([0, each.features.peak + prior, -30, 0])) for each in rest]
