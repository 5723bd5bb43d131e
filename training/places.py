"""Fit the logistic regression that says whether a doubtful place has changed.

python -m training.places CORPUS
"""

import argparse
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import torch

from esdocimg.comparison.cells import box_of, cell_max
from esdocimg.comparison.detector import CHANGED, TYPED
from esdocimg.comparison.examination import examine
from esdocimg.comparison.findings import PlaceFeatures, doubtful_places
from esdocimg.comparison.witness import Testimony, testify
from esdocimg.features.sizes import resized
from training.examples import Example, RealExamples, SimulatedExamples
from training.fitting import WEIGHTS, fit_weights

DENSITY = 0.12
"""So few edits seldom lie beside each other."""
LEAST_PEAK = -1.5
"""A place with lower log odds is never accused, and so not worth the reading."""
FOR, EITHER = ("peak", "extent", "differs"), ("bias",)
"""Every other feature can only count against a change."""


def labelled(examples: Iterable[Example]) -> Iterator[tuple[PlaceFeatures, bool]]:
    """Each doubtful place with whether it has changed. One that only lies beside a change is left out."""
    for pair, strengths, _ in examples:
        seen = examine(pair)
        truth = np.max(
            [cell_max(resized(strengths[kind], *pair.page.shape[::-1])) for kind in (CHANGED, TYPED)], axis=0
        )
        beside = cv2.dilate(truth, np.ones((3, 5), np.uint8))
        for place in doubtful_places(seen.pair, seen.odds, seen.printed, seen.shown, seen.telling):
            changed = bool(truth[place.window][place.cells].max() > 64)
            if place.features.peak > LEAST_PEAK and (changed or beside[place.window][place.cells].max() < 24):
                box = box_of(place.window, pair.page.shape)
                yield (
                    place.features.heard(
                        testify(seen.pair.page, seen.pair.picture, box) if place.readable else Testimony()
                    ),
                    changed,
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--examples", type=int, default=250, help="of each kind")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    rng = np.random.default_rng(7)
    kinds = (islice(kind(options.corpus, rng, DENSITY), options.examples) for kind in (RealExamples, SimulatedExamples))
    features, changed = (
        torch.tensor(each, dtype=torch.double)
        for each in zip(*(row for kind in kinds for row in labelled(kind)), strict=True)
    )
    fitted = fit_weights(
        lambda weights: torch.nn.functional.binary_cross_entropy_with_logits(
            features @ weights, changed, reduction="sum"
        ),
        PlaceFeatures._fields,
        FOR,
        EITHER,
    )
    (WEIGHTS / "places.json").write_text(json.dumps(fitted, indent=2) + "\n")
    print(f"{len(changed)} places, of which {changed.sum():.0f} have changed: {fitted}")


if __name__ == "__main__":
    main()
