"""Train the network that tells which of a picture's spots a page will have kept.

It learns to pass over single letters in close-ups, creases, the edges of shadows and the grain of the desk.

python -m training.repeatability PDF_FOLDER --pages 500
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch

from esdocimg.arrays import Array, Grey
from esdocimg.features import keypoints, network, patches
from esdocimg.features.sizes import at_area
from simulation.views import Rng, capture, creases, waves
from training.corpus import random_pages
from training.descriptor import TURNS
from training.fitting import WEIGHTS, dense, export, fit
from training.keypoint_pairs import LEVELS, as_bytes, detected, twins

MOST_BITS_OFF = 4
BATCH = 512


def labelled(page: Grey, rng: Rng) -> tuple[Array, Array] | None:
    """A capture's patches, and whether each has a twin with nearly its word on a page that is full of spots."""
    base = at_area(page, keypoints.PAGE_BASE)
    blobs, clean = detected(base, keypoints.PAGE_KEYPOINTS)
    if len(blobs) < keypoints.PAGE_KEYPOINTS:
        return None
    zoom = float(np.exp(rng.uniform(np.log(0.35), np.log(1.7))))
    frame = (600, int(rng.choice([130, 300, 600])) if zoom > 0.8 else 700)
    picture, seen = capture(page, frame, zoom, rng.uniform(0, 1), rng)
    picture = _cluttered(picture, (seen < 0).any(axis=2) | (seen > page.shape[::-1]).any(axis=2), rng)
    others, captured = detected(picture, 1500)
    ours, theirs = twins(blobs, others, (seen + 0.5) * np.float32(len(base) / len(page)) - 0.5)
    first, second = (network.run(network.layers("descriptor"), rows) > 0 for rows in (clean[ours], captured[theirs]))
    kept = np.zeros(len(others), np.float32)
    kept[theirs] = (first != second)[:, : keypoints.WORD_BITS].sum(axis=1) <= MOST_BITS_OFF
    return as_bytes(captured), kept


def _cluttered(picture: Grey, desk: Array, rng: Rng) -> Grey:
    grain = sum(waves(picture.shape, int(rng.integers(8, 200)), rng) for _ in range(2))
    light = np.where(desk, 1 + rng.uniform(0, 0.25) * grain, 1)
    if rng.random() < 0.4:
        folds = cv2.remap(creases(picture.shape, 30, rng), *_wobble(picture.shape, rng), cv2.INTER_LINEAR, borderMode=1)
        slope = np.gradient(folds, axis=int(rng.integers(2)))
        light *= 0.85 + rng.uniform(0.04, 0.13) * np.clip(slope / (slope.std() + 1e-9), -3, 2)
    return (picture * light).clip(0, 255).astype(np.uint8)


def _wobble(shape: tuple[int, ...], rng: Rng) -> tuple[Array, Array]:
    y, x = np.indices(shape, np.float32)
    return x + 4 * waves(shape, 14, rng), y + 4 * waves(shape, 14, rng)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pages", type=int, default=500)
    parser.add_argument("--steps", type=int, default=5000)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    torch.manual_seed(1)
    rng = np.random.default_rng(1)
    samples = filter(None, (labelled(page, rng) for page, _ in random_pages(options.folder, rng)))
    parts = zip(*(next(samples) for _ in range(options.pages)), strict=True)
    rows, kept = (torch.from_numpy(np.concatenate(part)) for part in parts)
    model = torch.nn.Sequential(*dense(patches.SIZE, 96, 32), torch.nn.ReLU(), torch.nn.Linear(32, 1))

    def loss() -> torch.Tensor:
        chosen = torch.randint(len(rows), (BATCH,))
        batch = torch.cat([part[:, turn] for part, turn in zip(rows[chosen].chunk(4), TURNS, strict=True)])
        odds = model(batch.bfloat16() / LEVELS).float()[:, 0]
        return torch.nn.functional.binary_cross_entropy_with_logits(odds, kept[chosen])

    print(f"{len(rows)} spots, {kept.mean():.1%} kept")
    fit(model, loss, options.steps, rate=8e-3)
    export(model, WEIGHTS / "repeatability.npz")


if __name__ == "__main__":
    main()
