"""Train the two change detectors, a small one that screens every cell and a large one that reviews the doubtful.

python -m training.detector CORPUS WORK --minutes 8

Other processes make tiles, which go into a replay buffer. It uses a GPU if there is one; without, allow some hours.
"""

import argparse
import math
import multiprocessing
import os
import threading
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn

from esdocimg.comparison.cells import CELL
from esdocimg.comparison.channels import STEPS, ZERO
from esdocimg.comparison.detector import CHANGED, SAME, TYPED
from training.examples import IGNORED, RealExamples, SimulatedExamples
from training.tiles import TILE, tiles_of

CHANNELS, CLASSES = len(STEPS), 5
EASIEST, HARDEST = 4.0, 30.0
"""A tile's loss counts between these. Bare paper is soon learnt, and hopeless blur never."""
PARCEL, REAL = 32, 8
"""The tiles that are made at a time, and how many of them are of real photographs."""
LEAST_USES, FIRST_TILES = 2.5, 2500
"""After the first tiles, no more are made than can each be drawn so often."""
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def _layer(before: int, after: int, side: int = 3, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, side, stride, dilation * (side - 1) // 2, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


class Residual(nn.Sequential):
    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features + super().forward(features)


def _block(width: int, dilation: int = 1) -> Residual:
    return Residual(_layer(width, width, dilation=dilation), _layer(width, width))


def screener() -> nn.Sequential:
    """About 2,000 multiplications for each pixel."""
    context = Residual(_layer(32, 32, 2, 2), _layer(32, 32), _layer(32, 32, dilation=2), nn.Upsample(scale_factor=2))
    glyphs = _layer(CHANNELS, 16, 4, 2), _layer(16, 32, 4, 2), _layer(32, 32), _layer(32, 32, 4, 2), _layer(32, 32)
    return nn.Sequential(*glyphs, context, _layer(32, 32), nn.Conv2d(32, CLASSES, 1))


def reviewer() -> nn.Sequential:
    """About 25,000 multiplications for each pixel."""
    context = Residual(
        _layer(96, 128, 2, 2), _block(128), _block(128, 2), _layer(128, 96, 1), nn.Upsample(scale_factor=2)
    )
    strokes = _layer(CHANNELS, 32, 4, 2), _layer(32, 32), _layer(32, 64, 4, 2), _block(64), _block(64)
    return nn.Sequential(*strokes, _layer(64, 96, 4, 2), _block(96), context, _block(96), nn.Conv2d(96, CLASSES, 1))


def detectors() -> nn.ModuleDict:
    return nn.ModuleDict({"screener": screener(), "reviewer": reviewer()})


def make_tiles(corpus: Path, seed: list[int], parcels: multiprocessing.Queue) -> None:
    cv2.setNumThreads(1)
    rng = np.random.default_rng(seed)
    real, simulated = (tiles_of(kind(corpus, rng), rng) for kind in (RealExamples, SimulatedExamples))
    while True:
        parcel = *islice(real, REAL), *islice(simulated, PARCEL - REAL)
        parcels.put([np.stack(each) for each in zip(*parcel, strict=True)])


class ReplayBuffer:
    """Hard example mining: a new tile is drawn soon, and then the more often the higher its last loss was."""

    def __init__(self, size: int) -> None:
        self.planes = torch.empty((size, CHANNELS, *TILE[::-1]), dtype=torch.uint8, device=DEVICE)
        self.labels = torch.empty((size, *TILE[::-1] // CELL), dtype=torch.uint8, device=DEVICE)
        self.priorities, self.count, self.drawn = torch.zeros(size, device=DEVICE), 0, 0

    def fill(self, parcels: multiprocessing.Queue) -> None:
        while True:
            planes, labels = map(torch.from_numpy, parcels.get())
            rows = np.s_[(start := self.count % len(self.labels)) : start + PARCEL]
            self.planes[rows], self.labels[rows], self.priorities[rows] = planes, labels, 3 * HARDEST
            self.count += PARCEL
            while LEAST_USES * (self.count - FIRST_TILES) > self.drawn:
                time.sleep(0.02)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Rows, and their tiles cropped, mirrored or transposed alike. A rim lacks context, and is seldom scored."""
        rows = torch.multinomial(self.priorities, count)
        self.drawn += count
        y, x = rng.integers(3, size=2)
        height, width = TILE[::-1] // CELL - 2
        planes = self.planes[rows][..., y * CELL : (y + height) * CELL, x * CELL : (x + width) * CELL]
        labels = self.labels[rows][:, y : y + height, x : x + width].long()
        if rng.random() < 0.85:
            labels[:, 0] = labels[:, -1] = labels[..., 0] = labels[..., -1] = IGNORED
        if axes := [axis for axis, chance in ((-1, 0.3), (-2, 0.15)) if rng.random() < chance]:
            planes, labels = planes.flip(axes), labels.flip(axes)
        if rng.random() < 0.08:
            planes, labels = planes.transpose(2, 3), labels.transpose(1, 2)
        return rows, planes, labels


def importance(labels: torch.Tensor) -> torch.Tensor:
    """A changed digit is three cells and a finger a hundred, so a cell counts for less the more like it are near."""
    marked = ((labels != SAME) & (labels != IGNORED)).float()
    near = nn.functional.avg_pool2d(marked, 5, 1, 2, divisor_override=1)
    weights = torch.where(marked > 0, (7 / near).clamp(max=2.5), 1)
    return torch.where((labels == CHANGED) | (labels == TYPED), weights.clamp(min=1), weights)


def train(networks: nn.ModuleDict, buffer: ReplayBuffer, batch: int, rate: float, seconds: float) -> Iterator[None]:
    """Train for so long, and pause now and then for a checkpoint."""
    optimiser = torch.optim.AdamW(networks.parameters(), rate, weight_decay=0.05, fused=True)
    rng, start, recent, step = np.random.default_rng(1), time.monotonic(), 0, 0
    steps = torch.tensor(STEPS, device=DEVICE)[:, None, None]
    while (done := (time.monotonic() - start) / seconds) < 1:
        optimiser.param_groups[0]["lr"] = rate * min(0.02 + done / 0.05, (1 + math.cos(math.pi * done)) / 2)
        rows, planes, labels = buffer.draw(batch, rng)
        planes = ((planes.float() - ZERO) / steps).contiguous(memory_format=torch.channels_last)
        with torch.autocast(DEVICE, torch.bfloat16):
            scores = [network(planes) for network in networks.values()]
        weights = importance(labels)
        losses = torch.stack(
            [
                nn.functional.cross_entropy(each.float(), labels, ignore_index=IGNORED, reduction="none")
                for each in scores
            ]
        )
        losses = (losses * weights).sum((2, 3))
        optimiser.zero_grad()
        (losses.mean() / 100).backward()
        optimiser.step()
        buffer.priorities[rows] = losses[-1].detach().clamp(EASIEST, HARDEST)
        recent, step = recent + losses.detach().mean(1), step + 1
        if step % 500 == 0:
            print(f"{done:.0%}: step {step}, {buffer.count} tiles, losses {(recent / 500).tolist()}", flush=True)
            recent = 0
            yield
    yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path, help="gets detectors.pt, for training.quantization")
    parser.add_argument("--minutes", type=float, default=8 if DEVICE == "cuda" else 600)
    parser.add_argument("--rate", type=float, default=4e-3)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--start", type=Path, help="go on from the file that an earlier run left")
    options = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    processes, makers = multiprocessing.get_context("spawn"), max((os.cpu_count() or 1) - 1, 1)
    parcels = processes.Queue(4 * makers)
    for number in range(makers):
        processes.Process(
            target=make_tiles, args=(options.corpus, [options.seed, number], parcels), daemon=True
        ).start()
    size, batch = (384_000, 128) if DEVICE == "cuda" else (48_000, 16)
    threading.Thread(target=(buffer := ReplayBuffer(size)).fill, args=(parcels,), daemon=True).start()
    torch.manual_seed(options.seed)
    torch.backends.cudnn.benchmark = True
    networks = detectors()
    if options.start:
        networks.load_state_dict(torch.load(options.start))
    while buffer.count < FIRST_TILES:
        time.sleep(0.2)
    networks.to(DEVICE, memory_format=torch.channels_last)
    options.work.mkdir(parents=True, exist_ok=True)
    for _ in train(networks, buffer, batch, options.rate, 60 * options.minutes):
        torch.save({name: each.cpu() for name, each in networks.state_dict().items()}, options.work / "detectors.pt")
    print(f"{buffer.count} tiles; {len(processes.active_children())} of {makers} makers ran to the end")


if __name__ == "__main__":
    main()
