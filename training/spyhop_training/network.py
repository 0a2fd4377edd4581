"""The trainable twin of `spyhop.layers`: a compression, causal stages and a head."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from spyhop.frontend import BACKGROUND, LEVEL_DB
from spyhop_training.architectures import BODIES
from spyhop_training.recipe import Recipe
from spyhop_training.rhythm import Rhythm
from spyhop_training.stages import Stage, held

BELS = LEVEL_DB / 10  # one level, in the units of the network's input
LN_10 = math.log(10)
SETTLING = 2  # strides of background, after which the early stages repeat themselves


class Compression(nn.Module):
    """Learnt for each band, on its power over its background: Schlüter's log, or PCEN's root.

    PCEN's gain exponent stays at 1, as any other would let the recorder's gain back in.
    """

    def __init__(self, kind: str, bands: int) -> None:
        super().__init__()
        self.kind = kind
        self.shape = nn.Parameter(torch.zeros(2, bands, 1, 1))

    def forward(self, bels: Tensor) -> Tensor:
        if self.kind == "log":
            return functional.softplus(bels + (self.shape[0] - 0.5), beta=LN_10) * LN_10  # log(1 + 10 ** x)
        offset, root = 2 * self.shape[0].exp(), 0.4 * self.shape[1].sigmoid()
        return (10**bels + offset) ** root - offset**root


class Network(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        design, bands = recipe.network, recipe.front_end.bands
        self.stride, self.lag, self.plane = recipe.stride, recipe.lag, design.kind != "chain"
        self.compression = None if design.compression == "db" else Compression(design.compression, bands)
        normalise = recipe.start_from is None  # a finished model has its statistics folded into its weights
        self.body, width = BODIES[design.kind](design, bands, normalise)
        self.chain = nn.Sequential(*self.body)
        self.stages = [module for module in self.chain.modules() if isinstance(module, Stage)]
        self.several = bool(recipe.outputs)
        self.head = nn.Conv2d(width, len(recipe.outputs) or 1, 1)
        if self.plane:
            self.chain.to(memory_format=torch.channels_last)
        self.lead, self._early, self._early_stride = self.stride, 0, 1
        for part in self.body:  # the first stages are the longest: real background is cheaper than padding
            if (
                isinstance(part, Rhythm)
                or self.lead + part.past * self._early_stride > SETTLING * self.stride
            ):
                break
            self.lead, part.past = self.lead + part.past * self._early_stride, 0
            self._early, self._early_stride = self._early + 1, self._early_stride * part.stride

    def heard(self, levels: Tensor) -> Tensor:
        """The first stage's input, from (batch, frames, bands).

        One stride of background in front settles every stage, so repeating a stage's first value stands for
        an endless quiet past, as in a stream. More behind lets the last frames be scored.
        """
        behind = -levels.shape[1] % self.stride + min(self.lag, SETTLING) * self.stride
        padded = functional.pad(levels, (0, 0, self.lead, behind), value=BACKGROUND)
        bels = padded.float().sub_(BACKGROUND).mul_(BELS)[:, None].permute(0, 3, 1, 2)
        bels = self.compression(bels) if self.compression else bels
        return bels[:, :, 0, :, None].contiguous().permute(0, 3, 1, 2) if self.plane else bels

    def flat(self, values: Tensor) -> Tensor:
        """The head's input, from the last stage's output."""
        return values.flatten(1, 2)[:, :, None] if self.plane else values

    def forward(self, levels: Tensor) -> Tensor:
        """(batch, steps) of logits, in step with the frames; (batch, outputs, steps) for classes or types."""
        values = self.chain[: self._early](self.heard(levels))
        values = held(values, after=max(0, self.lag - SETTLING) * self.stride // self._early_stride)
        logits = self.head(self.flat(self.chain[self._early :](values)))[:, :, 0, 1 + self.lag :]
        return logits if self.several else logits[:, 0]
