"""Train the change detector: a small fully convolutional network with one coarser branch for context.

python -m training.detector --simulated A.npz B.npz --real C.npz --steps 12000
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn

from esdocimg.arrays import Array
from esdocimg.comparison.cells import CELL
from esdocimg.comparison.channels import STEPS, ZERO, channels
from esdocimg.comparison.detector import CHANGED, SAME
from simulation.captures import Rng
from training.fitting import fit
from training.tiles import IGNORED

CHANNELS, CLASSES = 5, 4
SIMULATED, REAL = 18, 6
"""Tiles of each kind in a batch."""
CROP = 96, 128
EASIEST, HARDEST = 2.0, 14.0
"""A tile's loss counts between these. Bare paper is soon learnt, and hopeless blur never."""


def _layer(before: int, after: int, side: int = 3, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    padding = dilation * (side - 1) // 2
    convolution = nn.Conv2d(before, after, side, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


class ChangeDetector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.glyphs = nn.Sequential(
            _layer(CHANNELS, 16, 4, 2), _layer(16, 32, 4, 2), _layer(32, 32), _layer(32, 48, 4, 2), _layer(48, 48)
        )
        self.context = nn.Sequential(
            _layer(48, 48, 2, 2), _layer(48, 48), _layer(48, 48, dilation=2), nn.Upsample(scale_factor=2)
        )
        self.head = nn.Sequential(_layer(48, 48), nn.Conv2d(48, CLASSES, 1))

    def forward(self, channels: torch.Tensor) -> torch.Tensor:
        glyphs = self.glyphs(channels)
        return self.head(glyphs + self.context(glyphs))


def example(tile: Array, labels: Array, rng: Rng) -> tuple[Array, Array]:
    """A crop of a tile, mirrored at random. Its rim lacks context, and is not scored."""
    y, x = (rng.integers((side - crop) // CELL + 1) for side, crop in zip(tile.shape[1:], CROP, strict=True))
    planes = channels(*tile)[:, y * CELL : y * CELL + CROP[0], x * CELL : x * CELL + CROP[1]]
    planes = (planes - np.float32(ZERO)) / np.float32(STEPS)[:, None, None]
    labels = labels[y : y + CROP[0] // CELL, x : x + CROP[1] // CELL].copy()
    if rng.random() < 0.85:
        labels[[0, -1]] = labels[:, [0, -1]] = IGNORED
    axes = [axis for axis, chance in ((-1, 0.5), (-2, 0.2)) if rng.random() < chance]
    return np.flip(planes, axes), np.flip(labels, axes)


def importance(labels: torch.Tensor) -> torch.Tensor:
    """A changed digit is three cells and a finger a hundred, so a cell counts for less the more like it are near."""
    marked = ((labels != SAME) & (labels != IGNORED)).float()
    near = nn.functional.avg_pool2d(marked, 5, 1, 2, divisor_override=1)
    weights = torch.where(marked > 0, (7 / near).clamp(max=2.5), 1)
    return torch.where(labels == CHANGED, weights.clamp(min=1.2), weights)


class Tiles:
    """Hard example mining: after one pass, a tile is drawn the more often the higher its last loss was."""

    def __init__(self, paths: list[Path], batch: int) -> None:
        saved = [np.load(path) for path in paths]
        self._tiles = [pair for each in saved for pair in zip(each["tiles"], each["labels"], strict=True)]
        self._priorities, self._drawn = np.full(len(self._tiles), 2 * HARDEST), np.zeros(batch, int)

    def draw(self, rng: Rng) -> list[tuple[Array, Array]]:
        chances = self._priorities / self._priorities.sum()
        self._drawn = rng.choice(len(self._tiles), len(self._drawn), p=chances)
        return [example(*self._tiles[row], rng) for row in self._drawn]

    def report(self, losses: Array) -> None:
        self._priorities[self._drawn] = losses.clip(EASIEST, HARDEST)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulated", type=Path, nargs="+", required=True)
    parser.add_argument("--real", type=Path, nargs="+", required=True)
    parser.add_argument("--steps", type=int, default=12_000)
    parser.add_argument("--rate", type=float, default=6e-3)
    parser.add_argument("--start", type=Path, help="go on from the .pt file that an earlier run left")
    parser.add_argument("--checkpoint", type=Path, default=Path("detector.pt"))
    parser.add_argument("--out", type=Path, default=Path("detector.onnx"), help="for training.quantization")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    torch.manual_seed(1)
    rng = np.random.default_rng(options.steps)
    simulated, real = Tiles(options.simulated, SIMULATED), Tiles(options.real, REAL)
    network = ChangeDetector().to(memory_format=torch.channels_last)
    if options.start:
        network.load_state_dict(torch.load(options.start))

    def loss() -> torch.Tensor:
        batch = simulated.draw(rng) + real.draw(rng)
        planes, labels = (torch.from_numpy(np.stack(each)) for each in zip(*batch, strict=True))
        if rng.random() < 0.08:
            planes, labels = planes.transpose(2, 3), labels.transpose(1, 2)
        scores = network(planes.contiguous(memory_format=torch.channels_last))
        losses = nn.functional.cross_entropy(scores, labels.long(), ignore_index=IGNORED, reduction="none")
        losses = (losses * importance(labels)).sum((1, 2))
        simulated.report(losses[:SIMULATED].detach().numpy())
        real.report(losses[SIMULATED:].detach().numpy())
        return losses.mean() / labels[0].numel()

    fit(network, loss, options.steps, options.rate)
    torch.save(network.state_dict(), options.checkpoint)
    sizes = {"channels": {2: "height", 3: "width"}}
    sample = (torch.zeros(1, CHANNELS, *CROP),)
    torch.onnx.export(
        network, sample, options.out, input_names=["channels"], dynamic_axes=sizes, opset_version=13, dynamo=False
    )


if __name__ == "__main__":
    main()
