"""Train the network that judges the places which the detectors leave in doubt.

python -m training.places CORPUS WORK

The labelled places are kept in WORK, a file for each seed, and those that are there are not made again.
"""

import argparse
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import torch

from esdocimg.arrays import Array
from esdocimg.comparison.cells import cell_max, grown
from esdocimg.comparison.detector import ADDED, CHANGED, COVERED, SAME, TYPED
from esdocimg.comparison.examination import examine
from esdocimg.comparison.places import SUSPECT, UNHEARD, doubtful_places
from esdocimg.features.sizes import resized
from training.examples import IGNORED, Example, RealExamples, SimulatedExamples
from training.fitting import WEIGHTS, dense, export, fit

DENSITY = 0.25
"""So few edits seldom lie beside each other."""
EXAMPLES = {RealExamples: 32, SimulatedExamples: 150}
"""For each seed."""
MOST_EACH = 40
"""The places of one example."""
PEAKS, HEARD = (-2, 0, 4, 7), (0.2, 0.7, 0.5, 0.12)
"""The share of places that the recogniser is asked about, by their peak. Plain cases need it least."""
BATCH, STEPS = 512, 2500
NOISE = 0.45
"""In standard deviations of each feature. It keeps the network from being sure of what it has seldom met."""


def labelled(examples: Iterable[Example], rng: np.random.Generator) -> Iterator[Array]:
    """The network's input for each place, and its class. One that only lies beside a change is left out."""
    for pair, strengths, _ in examples:
        seen, size = examine(pair), pair.page.shape[::-1]
        truth = {kind: cell_max(resized(each, *size)) for kind, each in strengths.items()}
        truth[CHANGED] = np.maximum(truth[CHANGED], truth.pop(TYPED))
        vague = grown(np.maximum(truth[CHANGED], truth.get(IGNORED, 0)) > 24, 1, 1)
        places = [each for each in doubtful_places(seen) if each.features.peak > SUSPECT or rng.random() < 0.6]
        for place in (places[at] for at in rng.permutation(len(places))[:MOST_EACH]):
            kinds = (each for each in (CHANGED, COVERED, ADDED) if each in truth)
            kind = next((each for each in kinds if truth[each][place.window][place.cells].max() > 64), SAME)
            if kind == CHANGED or not vague[place.window][place.cells].any():
                asked = rng.random() < np.interp(place.features.peak, PEAKS, HEARD)
                yield np.append(place.row(place.testimony() if asked else UNHEARD), kind)


def rows_of(corpus: Path, work: Path, seed: int) -> Array:
    if not (path := work / f"places-{seed}.npy").exists():
        cv2.setNumThreads(1)
        rng = np.random.default_rng([7, seed])
        kinds = (islice(kind(corpus, rng, DENSITY), count) for kind, count in EXAMPLES.items())
        np.save(path, np.array([row for examples in kinds for row in labelled(examples, rng)], np.float32))
    return np.load(path)


def trained(rows: Array) -> torch.nn.Sequential:
    """It must do without the recogniser too, so that is left out of some rows."""
    features, kinds = torch.from_numpy(rows[:, :-1]), torch.from_numpy(rows[:, -1]).long()
    mean, spread = features.mean(0), features.std(0)
    model = torch.nn.Sequential(*dense(features.shape[1], 96, 48), torch.nn.ReLU(), torch.nn.Linear(48, 4))

    def loss() -> torch.Tensor:
        batch = features[chosen := torch.randint(len(rows), (BATCH,))]
        batch[: BATCH // 6, -len(UNHEARD.features) :] = 0
        noisy = (batch - mean) / spread + NOISE * torch.randn_like(batch)
        return torch.nn.functional.cross_entropy(model(noisy), kinds[chosen])

    fit(model, loss, STEPS)
    with torch.no_grad():  # The scaling goes into the first layer and its normalisation.
        model[0].weight /= spread
        model[1].running_mean += model[0].weight @ mean
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seeds", type=int, default=16)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor() as pool:
        rows = np.concatenate(list(pool.map(partial(rows_of, options.corpus, options.work), range(options.seeds))))
    print(f"{len(rows)} places: {np.bincount(rows[:, -1].astype(int))} the same, changed, added and covered")
    torch.manual_seed(1)
    export(trained(rows), WEIGHTS / "places.npz")


if __name__ == "__main__":
    main()
