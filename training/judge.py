"""Train the network that judges tiles.

python -m training.judge TILES.npz... --steps 12000
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import nn

from esdocimg.matching.judge import CONVOLUTIONS, channels
from training.fitting import WEIGHTS, dense, export, fit

BATCH = 128
HELD_OUT = 15_000
WIDTHS = (4, 32, 32, 64)
LAST_SIDE = 6


class ChannelsLast(nn.Module):
    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return maps.permute(0, 2, 3, 1).flatten(1)


def build() -> nn.Sequential:
    stack: list[nn.Module] = []
    for before, after, (side, stride) in zip(WIDTHS, WIDTHS[1:], CONVOLUTIONS, strict=False):
        stack += [nn.Conv2d(before, after, side, stride, bias=False), nn.BatchNorm2d(after), nn.ReLU()]
    head = [*dense(WIDTHS[-1] * LAST_SIDE**2, 64), nn.ReLU(), nn.Linear(64, 4)]
    return nn.Sequential(*stack, ChannelsLast(), *head).to(memory_format=torch.channels_last)


def inputs(tiles: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(np.ascontiguousarray(channels(tiles))).permute(0, 3, 1, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tiles", type=Path, nargs="+")
    parser.add_argument("--steps", type=int, default=12_000)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    options = parser.parse_args()
    torch.manual_seed(1)
    rng = np.random.default_rng(1)
    tiles, labels = (np.concatenate([np.load(path)[key] for path in options.tiles]) for key in ("tiles", "labels"))
    network = build()

    def loss() -> torch.Tensor:
        rows = rng.integers(HELD_OUT, len(tiles), BATCH)
        parts = np.array_split(tiles[rows], 8)
        batch = [np.rot90(part[..., :: rng.choice([1, -1])], rng.choice(4, p=[0.4, 0.1, 0.4, 0.1]), (2, 3)) for part in parts]
        scores = network(inputs(np.concatenate(batch))).float()
        return nn.functional.cross_entropy(scores, torch.from_numpy(labels[rows]))

    fit(network, loss, options.steps)
    export(network, options.out / "judge.npz")
    with torch.no_grad():
        scores = torch.cat([network(inputs(part)) for part in np.array_split(tiles[:HELD_OUT], 50)])
    odds = (scores[:, 1:].logsumexp(dim=1) - scores[:, 0]).numpy()
    for threshold in (0, 2, 4, 6):
        shares = [f"{(odds[labels[:HELD_OUT] == kind] > threshold).mean():.4f}" for kind in range(4)]
        print(f"same, changed, missing and added tiles with log odds over {threshold}:", *shares)


if __name__ == "__main__":
    main()
