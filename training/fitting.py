"""What the training scripts share: dense networks, their optimisation and their export."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import nn

WEIGHTS = Path(__file__).parent.parent / "esdocimg" / "weights"
SPREAD = 8.0
"""Of the Gaussian prior on each weight."""


def dense(*widths: int) -> nn.Sequential:
    """Linear layers, each followed by batch normalisation, with rectifiers between."""
    stack: list[nn.Module] = []
    for before, after in pairwise(widths):
        stack += [nn.Linear(before, after, bias=False), nn.BatchNorm1d(after), nn.ReLU()]
    return nn.Sequential(*stack[:-1])


def fit(network: nn.Module, loss: Callable[[], torch.Tensor], steps: int, rate: float = 4e-3) -> None:
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps, pct_start=0.08)
    recent = 0.0
    for step in range(1, steps + 1):
        value = loss()
        optimiser.zero_grad()
        value.backward()
        optimiser.step()
        schedule.step()
        recent += value.item()
        if step % 500 == 0:
            print(f"step {step}: loss {recent / 500:.4f}", flush=True)
            recent = 0.0
    network.eval()


def export(network: nn.Sequential, target: Path) -> None:
    """Save as the half-precision weights and biases that esdocimg.features.network runs."""
    arrays = []
    for layer, following in pairwise([*network, None]):
        if isinstance(layer, nn.Linear):
            folded = nn.utils.fuse_linear_bn_eval(layer, following) if following else layer
            arrays += [folded.weight.T, folded.bias]
    target.parent.mkdir(exist_ok=True)
    np.savez(target, *(np.ascontiguousarray(array.detach().numpy(), np.float16) for array in arrays))


def fit_weights(
    misfit: Callable[[torch.Tensor], torch.Tensor], names: Sequence[str], positive: Sequence[str], free: Sequence[str]
) -> dict[str, float]:
    """The most probable weights under a Gaussian prior. Those that are neither `positive` nor `free` stay negative."""
    signs = torch.tensor([0 if name in free else 1 if name in positive else -1 for name in names])
    weights = torch.zeros(len(signs), dtype=torch.double, requires_grad=True)
    optimiser = torch.optim.Adam([weights], 0.05)
    for _ in range(4000):
        optimiser.zero_grad()
        (misfit(weights) + (weights**2).sum() / (2 * SPREAD**2)).backward()
        optimiser.step()
        weights.data[weights.data * signs < 0] = 0
    return dict(zip(names, weights.detach().round(decimals=2).tolist(), strict=True))
