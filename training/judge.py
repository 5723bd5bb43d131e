"""Train the network that judges tiles.

python -m training.judge TILES.npz... --steps 18000
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import nn

from esdocimg.verification.judge import CONVOLUTIONS, channels
from training.fitting import WEIGHTS, dense, export, fit

BATCH = 128
HELD_OUT = 15_000
WIDTHS = (5, 32, 48, 48)
LAST_SIDE = 5
LEVELS = 32
"""Inputs are held as bytes, with this many levels to a unit."""


class ChannelsLast(nn.Module):
    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return maps.permute(0, 2, 3, 1).flatten(1)


def build() -> nn.Sequential:
    stack: list[nn.Module] = []
    for before, after, (side, stride) in zip(WIDTHS, WIDTHS[1:], CONVOLUTIONS, strict=False):
        stack += [nn.Conv2d(before, after, side, stride, bias=False), nn.BatchNorm2d(after), nn.ReLU(inplace=True)]
    head = [*dense(WIDTHS[-1] * LAST_SIDE**2, 64), nn.ReLU(), nn.Linear(64, 4)]
    return nn.Sequential(*stack, ChannelsLast(), *head).to(memory_format=torch.channels_last)


def as_bytes(tiles: np.ndarray) -> torch.Tensor:
    parts = (channels(part) * LEVELS for part in np.array_split(tiles, len(tiles) // 100))
    return torch.from_numpy(np.concatenate([np.rint(part).clip(-127, 127).astype(np.int8) for part in parts]))


def inputs(maps: torch.Tensor) -> torch.Tensor:
    return (maps.contiguous().float() / LEVELS).permute(0, 3, 1, 2)


def turned(maps: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """Mirrored at random, and now and then sideways."""
    maps = maps.flip([axis for axis in (1, 2) if rng.random() < 0.5])
    return maps.transpose(1, 2) if rng.random() < 0.15 else maps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tiles", type=Path, nargs="+")
    parser.add_argument("--steps", type=int, default=18_000)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    options = parser.parse_args()
    torch.manual_seed(1)
    rng = np.random.default_rng(1)
    tiles, labels = (np.concatenate([np.load(path)[key] for path in options.tiles]) for key in ("tiles", "labels"))
    maps, network = as_bytes(tiles), build()

    def loss() -> torch.Tensor:
        rows = rng.integers(HELD_OUT, len(tiles), BATCH)
        scores = network(inputs(torch.cat([turned(part, rng) for part in maps[rows].chunk(4)]))).float()
        return nn.functional.cross_entropy(scores, torch.from_numpy(labels[rows]))

    fit(network, loss, options.steps)
    export(network, options.out / "judge.npz")
    with torch.no_grad():
        scores = torch.cat([network(inputs(part)) for part in maps[:HELD_OUT].chunk(50)])
    odds = (scores[:, 1:].logsumexp(dim=1) - scores[:, 0]).numpy()
    for threshold in (0, 2, 4, 6):
        shares = [f"{(odds[labels[:HELD_OUT] == kind] > threshold).mean():.4f}" for kind in range(4)]
        print(f"same, changed, missing and added tiles with log odds over {threshold}:", *shares)


if __name__ == "__main__":
    main()
