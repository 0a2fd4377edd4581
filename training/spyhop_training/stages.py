"""What networks are built from. Tensors are (batch, channels, rows, time); where bands are channels, one row."""

import torch
from torch import Tensor, nn
from torch.nn import functional

LEAK = 0.01


def held(values: Tensor, before: int = 0, after: int = 0) -> Tensor:
    """Longer in time, by repeats of its first and last values."""
    if not before + after:
        return values
    rows = values.permute(0, 2, 3, 1)
    first, last = rows[:, :, :1].expand(-1, -1, before, -1), rows[:, :, -1:].expand(-1, -1, after, -1)
    return torch.cat([*[first] * bool(before), rows, *[last] * bool(after)], dim=2).permute(0, 3, 1, 2)


class Stage(nn.Module):
    """A convolution with what follows it.

    Pooling comes first, which saves most of the work. The normalisation has no learnt scale, so it never
    turns a maximum into a minimum, and can be folded into the convolution.
    """

    def __init__(
        self,
        conv: nn.Conv2d,
        activation: str | None,
        pool: int,
        dropout: float,
        normalise: bool,
        pool_rows: int = 1,
    ) -> None:
        super().__init__()
        self.conv, self.activation, self.pool, self.pool_rows = conv, activation, pool, pool_rows
        self.stride = conv.stride[1] * pool
        self.past = (conv.kernel_size[1] - 1) * conv.dilation[1] + 1 - conv.stride[1]  # inputs that it pads
        self.norm: nn.Module = nn.Identity()
        if normalise and activation:
            self.norm = nn.BatchNorm2d(conv.out_channels)
            self.norm.weight.requires_grad_(False)
        self.dropout = nn.Dropout(dropout)

    def summed(self, values: Tensor) -> Tensor:
        """Before the activation."""
        values = self.conv(held(values, self.past))
        if self.pool > 1:
            values = functional.max_pool2d(values, (self.pool_rows, self.pool))
        return self.norm(values)

    def forward(self, values: Tensor) -> Tensor:
        values = self.summed(values)
        if self.activation:
            values = self.dropout(functional.leaky_relu_(values, LEAK if self.activation == "leaky" else 0))
        return values


class Block(nn.Module):
    """The twin of `spyhop.layers.Residual`. It pads once, for both paths."""

    def __init__(self, convs: list[nn.Conv2d], shortcut: nn.Conv2d | None, normalise: bool) -> None:
        super().__init__()
        self.main = [Stage(conv, None if conv is convs[-1] else "relu", 1, 0, normalise) for conv in convs]
        self.path = nn.Sequential(*self.main)
        self.shortcut = Stage(shortcut, None, 1, 0, normalise) if shortcut else None
        self.past, self.stride = 0, 1
        for stage in self.main:
            self.past += stage.past * self.stride
            self.stride, stage.past = self.stride * stage.stride, 0
        self.middle = (self.past + self.stride) // 2
        for end, scale in (
            (self.main[-1], 0.2),
            (self.shortcut, 1.0),
        ):  # a block starts close to its shortcut
            if end:
                end.past = 0
            if end and normalise:
                end.norm = nn.BatchNorm2d(end.conv.out_channels)
                nn.init.constant_(end.norm.weight, scale)

    def inputs(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """The main path's, and the shortcut's."""
        values = held(values, self.past)
        return values, values[..., self.middle : -self.middle]

    def forward(self, values: Tensor) -> Tensor:
        values, middle = self.inputs(values)
        return functional.relu_(self.path(values) + (self.shortcut(middle) if self.shortcut else middle))
