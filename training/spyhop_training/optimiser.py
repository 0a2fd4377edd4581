"""How a gradient moves the weights, at each step of a fit."""

import math
from typing import Any

import torch
from torch import Tensor

from spyhop_training.network import Network
from spyhop_training.sections import Fit

MOST_NORM = 2


def _matrix(kernels: Tensor) -> Tensor:
    """The same memory, with a row for each output. Muon is blind to the order within a row."""
    return kernels.as_strided((len(kernels), kernels[0].numel()), (kernels[0].numel(), 1))


class Optimiser:
    """AdamW or, for the convolutions that mix channels, Muon. The rate warms up, and falls on a cosine."""

    def __init__(self, network: Network, fit: Fit) -> None:
        self._network, self._fit = network, fit
        weights = [stage.conv.weight for stage in network.stages]
        mixing = [weight for weight in weights if fit.optimiser == "muon" and weight.shape[1] > 1]
        self._views = [(weight, _matrix(weight.detach())) for weight in mixing]
        groups: list[dict[str, Any]] = [
            {"params": [weight for weight in weights if weight not in set(mixing)]},
            {
                "params": [each for each in network.parameters() if each not in set(weights)],
                "weight_decay": 0,
            },
        ]
        self._parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(groups, weight_decay=fit.weight_decay, fused=True)
        ]
        if mixing:
            matrices = [matrix for _, matrix in self._views]
            self._parts.append(
                torch.optim.Muon(matrices, weight_decay=fit.weight_decay, adjust_lr_fn="match_rms_adamw")
            )

    def step(self, loss: Tensor, step: int) -> None:
        self._network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), MOST_NORM)
        for weight, matrix in self._views:
            matrix.grad = None if weight.grad is None else _matrix(weight.grad)
        steps = self._fit.steps
        rate = self._fit.learning_rate * min(1, (step + 1) / (0.04 * steps))
        for part in self._parts:
            for group in part.param_groups:
                group["lr"] = rate * (0.51 + 0.49 * math.cos(math.pi * step / steps))
            part.step()

    def state(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def restore(self, state: list[dict[str, Any]]) -> None:
        for part, own in zip(self._parts, state, strict=True):
            part.load_state_dict(own)
