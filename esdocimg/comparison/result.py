"""What comparing a picture with a page has shown."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from esdocimg.arrays import Array, Rgb
from esdocimg.comparison.measures import Measures
from esdocimg.comparison.records import OTHER_DOCUMENT, SEVERITY, Corners, Difference, Kind, PrintVerdict
from esdocimg.registration.pair import Pair
from esdocimg.structure import Box

REGISTERED = 0.6
"""The share of agreeing print from which a picture lies on a page. Another page on the same form often has less."""
CURLED = 0.1
"""How much less will do on a strongly bent sheet, part of which the registration cannot follow."""
RELATED = 0.2
"""The share of agreeing print below which a page is another one, and not this one changed."""
MOST_RESIDUAL, MOST_SUSPECTED = 0.3, 0.5
"""Through blur no glyph agrees. But the words still leave less residual than this, and less print looks changed."""
MANY_PLACES, MUCH_CHANGED = 10, 0.12
"""Nobody alters a document in so many places and in this share of its print. It is another on the same form."""
LINE = 60
"""The cells of about a line of print."""


class CellMaps(NamedTuple):
    """What a comparison saw in each cell, kept so that another page on the same form can share it."""

    picture: Measures
    odds: Array
    """As `detector.log_odds` gives them."""
    glyphs: Array
    shown: Array
    changed: Array
    unclear: Array
    """Masks of cells: the page's print, what the picture shows, and what it shows changed or not well enough."""


@dataclass(frozen=True)
class Comparison:
    """One picture held against one page. Amounts are in cells, of which a letter has about two."""

    differences: tuple[Difference, ...]
    typed: tuple[Box, ...]
    """The boxes of those `added` differences that are type, and so can be read."""
    doubt: str | None
    """Why some of the print could not be checked, if that is so."""
    checked: float
    """The share of the page's print within the picture where a changed digit would have been seen."""
    printed: int
    """The amount of the page's print within the picture."""
    agreement: float
    """The share of that print which correlates with the picture, however blurred, and is not suspected of a change."""
    suspected: float
    """The share of that print which the detectors hold more likely changed than not."""
    changed: float
    added: float
    """The amounts of changed print and of added ink that the detector expects."""
    residual: float
    """The share of the picture's coarse contrast that the page does not explain. Tones and highlights count in it."""
    corners: Corners
    """The picture's corners on the page."""
    pair: Pair = field(repr=False)
    lit: Pair = field(repr=False)
    """The same as the detectors saw it, with dark print on dark grounds made plain."""
    maps: CellMaps = field(repr=False)
    colours: tuple[Rgb, Rgb] | None = field(default=None, repr=False)
    """The page and the picture in the pair's frame, where whole pages were compared."""

    @property
    def verdict(self) -> PrintVerdict:
        if self.likeness < RELATED:
            return "different"
        if self.shows("changed"):
            return "changed"
        return "unsure" if self.doubt else "marked" if self.shows("added") else "same"

    @property
    def severity(self) -> tuple[int, int]:
        """A key that sorts comparisons from the mildest."""
        return SEVERITY.index(self.verdict), len(self.differences)

    @property
    def likeness(self) -> float:
        """The `agreement`, or what the residual suggests in its place where blur hides the glyphs."""
        return max(
            self.agreement, 1 - (1 - RELATED) * max(self.residual / MOST_RESIDUAL, self.suspected / MOST_SUSPECTED)
        )

    @property
    def agreeing(self) -> float:
        """The amount of print that agrees."""
        return self.printed * self.agreement

    @property
    def registered(self) -> bool:
        """Whether most of the page's print is where the picture has it."""
        return self.agreement > REGISTERED - min(self.pair.strain / 2, CURLED)

    @property
    def consistent(self) -> bool:
        """Whether the picture may show this very page: most of the print agrees, and none was seen to differ."""
        return self.registered and not self.shows("changed")

    @property
    def near_duplicate(self) -> bool:
        """Whether enough of the print agrees for the picture to show the same form, template or passage."""
        return self.agreement > RELATED and self.agreeing > LINE

    @property
    def reason(self) -> str | None:
        """Why the verdict is `unsure`; or, if it is `changed`, that it seems another document altogether."""
        if self.verdict == "changed":
            kinds = Counter(each.kind for each in self.differences)
            many = kinds["changed"] + min(kinds["unclear"], 2 * kinds["changed"]) >= MANY_PLACES
            return OTHER_DOCUMENT if many and self.changed > MUCH_CHANGED * self.printed else None
        return self.doubt if self.verdict == "unsure" else None

    def shows(self, kind: Kind) -> bool:
        return any(each.kind == kind for each in self.differences)
