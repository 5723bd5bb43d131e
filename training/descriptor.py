"""Train the two networks that read a patch: its 48-bit code, and which way up it is.

python -m training.descriptor PAIRS.npy... --steps 16000
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import nn

from esdocimg.features import patches
from esdocimg.features.keypoints import CODE_BITS, WORD_BITS
from training.fitting import WEIGHTS, dense, export, fit
from training.keypoint_pairs import LEVELS

BATCH = 512
HELD_OUT = 20_000
WORD_SHARPNESS = 1.7
CODE_SHARPNESS = 0.7
GAIN = 2.5
"""Outputs have unit spread; this steepens the soft sign that stands in for their bits."""
TURNED_SHARE = 0.15
TURNS = torch.from_numpy(np.stack([patches.turn_order(quarters) for quarters in range(4)]))


def collision_loss(first: torch.Tensor, second: torch.Tensor, sharpness: float) -> torch.Tensor:
    """The log chance that strangers share a code, less that for twins, taking it as exp(-sharpness * bits apart).

    Unlike a softmax it keeps falling once twins are ranked first, which spreads the codes over all their values.
    """
    closeness = (first @ second.T).float() * (sharpness / 2)
    twins = closeness.diagonal()
    hopeless = torch.full_like(twins, sharpness * first.shape[1] * 0.15)
    strangers = (closeness - 1e4 * torch.eye(len(first))).logsumexp(dim=1)
    return (strangers - torch.logaddexp(twins, hopeless)).mean()


def train_coder(pairs: torch.Tensor, steps: int) -> nn.Sequential:
    network = dense(patches.SIZE, 384, 256, CODE_BITS)
    network[-1].requires_grad_(False)

    def loss() -> torch.Tensor:
        batch = pairs[torch.randint(len(pairs), (BATCH,))]
        turned = int(BATCH * TURNED_SHARE)
        batch[:turned] = batch[:turned][..., TURNS[torch.randint(1, 4, ())]]
        codes = torch.tanh(GAIN * network(batch.flatten(0, 1).bfloat16() / LEVELS))
        first, second = codes[::2], codes[1::2]
        words = collision_loss(first[:, :WORD_BITS], second[:, :WORD_BITS], WORD_SHARPNESS)
        return words + collision_loss(first, second, CODE_SHARPNESS)

    fit(network, loss, steps)
    return network


def train_compass(pairs: torch.Tensor, steps: int) -> nn.Sequential:
    network = dense(patches.SIZE, 128, 64, 1)

    def loss() -> torch.Tensor:
        batch = pairs[torch.randint(len(pairs), (BATCH // 2,)), torch.randint(2, ())]
        votes = network(batch[:, TURNS].flatten(0, 1).bfloat16() / LEVELS).view(-1, 4)
        return -votes.float().log_softmax(dim=1)[:, 0].mean()

    fit(network, loss, steps, rate=8e-3)
    return network


def report(coder: nn.Sequential, pairs: torch.Tensor) -> None:
    with torch.no_grad():
        first, second = (coder(pairs[:, side].float() / LEVELS) for side in (0, 1))
    wrong = ((first > 0) != (second > 0))[:, :WORD_BITS]
    doubtful = second[:, :WORD_BITS].abs().argsort(dim=1)[:, :3]
    within = wrong.sum(dim=1) == wrong.gather(1, doubtful).sum(dim=1)
    print(f"one word: {(~wrong.any(dim=1)).float().mean():.3f}, or within 8 probes: {within.float().mean():.3f}")
    signs = first.sign()
    near = (signs[:5000, :WORD_BITS] @ signs[-10000:, :WORD_BITS].T >= WORD_BITS - 6).float().mean()
    print(f"strangers within 3 bits, against even use of the words: {near * 2**WORD_BITS / 2325:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path, nargs="+")
    parser.add_argument("--steps", type=int, default=16_000)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    options = parser.parse_args()
    torch.manual_seed(1)
    pairs = torch.from_numpy(np.concatenate([np.load(path) for path in options.pairs]))
    export(train_compass(pairs, options.steps // 4), options.out / "orientation.npz")
    coder = train_coder(pairs[HELD_OUT:], options.steps)
    report(coder, pairs[:HELD_OUT])
    export(coder, options.out / "descriptor.npz")


if __name__ == "__main__":
    main()
