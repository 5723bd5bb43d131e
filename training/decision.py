"""Fit the decision's weights by maximum likelihood, or show how well its probabilities hold on other searches.

python -m training.decision fit WORK/searches.jsonl
python -m training.decision calibration HELD_BACK/searches.jsonl
"""

import argparse
import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch

from esdocimg.search.decision import THRESHOLD, Features
from training.fitting import WEIGHTS, fit_weights

FOR, EITHER = ("inliers",), ("bias",)
"""Every other feature can only count against a page."""
BINS = (0, 0.01, 0.1, 0.3, THRESHOLD, 0.9, 0.99, 1.0001)


class Searches:
    def __init__(self, paths: list[Path]) -> None:
        searches = [json.loads(line) for path in paths for line in path.read_text().splitlines()]
        self.hypotheses = [each for search in searches for each in search]
        starts = np.cumsum([0, *map(len, searches)])
        pairs = [
            (start + row, start + other)
            for start, search in zip(starts, searches, strict=False)
            for row, each in enumerate(search)
            for other in each["competitors"]
        ]
        self._own, self._other = torch.tensor(pairs).T
        self._features = torch.tensor([row for each in self.hypotheses for row in each["features"]], dtype=torch.double)
        self._owners = torch.tensor([number for number, each in enumerate(self.hypotheses) for _ in each["features"]])
        second_right = [
            each["right"] and any(search[other]["right"] for other in each["competitors"] if other < row)
            for search in searches
            for row, each in enumerate(search)
        ]
        self.counted = ~torch.tensor(second_right)
        """A poor rescan that competes with its own page is right too, but only one of them can win."""
        self.right = torch.tensor([each["right"] for each in self.hypotheses], dtype=torch.double)

    def probabilities(self, weights: torch.Tensor) -> torch.Tensor:
        """As esdocimg.search.decision works them out."""
        odds = torch.zeros_like(self.right).scatter_reduce(0, self._owners, (self._features @ weights).exp(), "amax")
        return odds / torch.ones_like(odds).index_add(0, self._own, odds[self._other])


def fit(searches: Searches) -> dict[str, float]:
    def misfit(weights: torch.Tensor) -> torch.Tensor:
        given, counted = searches.probabilities(weights), searches.counted.double()
        return torch.nn.functional.binary_cross_entropy(given, searches.right, counted, reduction="sum")

    return fit_weights(misfit, Features._fields, FOR, EITHER)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["fit", "calibration"])
    parser.add_argument("searches", type=Path, nargs="+")
    options = parser.parse_args()
    searches, path = Searches(options.searches), WEIGHTS / "decision.json"
    if options.action == "fit":
        path.write_text(json.dumps(fit(searches), indent=2) + "\n")
    fitted = json.loads(path.read_text())
    given = searches.probabilities(torch.tensor([fitted[name] for name in Features._fields], dtype=torch.double))
    print("| Probability | Pages | Mean probability | Right |\n| --- | ---: | ---: | ---: |")
    for low, high in pairwise(BINS):
        if (rows := searches.counted & (given >= low) & (given < high)).any():
            mean, right = given[rows].mean(), searches.right[rows].mean()
            print(f"| {low:g} to {high:.2g} | {rows.sum()} | {mean:.3f} | {right:.3f} |")


if __name__ == "__main__":
    main()
