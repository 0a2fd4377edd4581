"""The closed list of int8 layers that a network is a chain of.

Activations are uint8, standing for `scale * (value - zero)`. Every layer is causal: output `i` ends with input
`(i + 1) * stride - 1`. A stream starts as if the front end had always given its background level.

The firmware runs `Conv`, `MaxPool`, `Table`, `Rhythm` and `Head`, with bands as channels. Sparrow and ResNet also
convolve across bands, between a `Plane` and a `Flat`, and need ONNX Runtime.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spyhop.blocks import Floats

MAX_WEIGHT = 63  # x86 without VNNI adds pairs of products in 16 bits, which larger weights would saturate
RHYTHM_UNIT = 32  # the value that stands for 1, going into a `Rhythm` and coming out
RHYTHM_KEYS = 4  # channels in each of its groups
RHYTHM_FLOOR = 400  # added to a group's mean product, so that faint noise has no rhythm


@dataclass(frozen=True)
class Conv:
    """`clip(round(sum * in_scale * weight_scales / out_scale) + out_zero, 0, 255)`, where `sum` is
    `bias + weights · (input - in_zero)`. With `out_zero` at 0 the clip is a ReLU."""

    weights: NDArray[np.int8]  # (outputs, inputs, kernel); (channels, 1, kernel) if depthwise
    bias: NDArray[np.int32]
    weight_scales: Floats  # (outputs,)
    in_scale: float
    in_zero: int
    out_scale: float
    out_zero: int
    depthwise: bool = False
    stride: int = 1
    dilation: int = 1
    across: tuple[int, int] | None = None  # in a plane: stride and padding in rows, the weights' third axis

    @property
    def span(self) -> int:
        return (self.weights.shape[-1] - 1) * self.dilation + 1


@dataclass(frozen=True)
class MaxPool:
    span: int
    stride: int
    rows: int | None = None  # pooled too, in a plane


@dataclass(frozen=True)
class Table:
    """Any function of one value: a learnt compression, or a leaky ReLU."""

    values: NDArray[np.uint8]  # (channels, 256), or (1, 256) for all
    span = stride = 1


@dataclass(frozen=True)
class Rhythm:
    """Autocorrelation: how strongly its input repeats, at any pace. A convolution needs a channel for each pace.

    Its first channels form `groups`. For each, and each lag up to twice the last of `lags`, `r` is the mean dot product
    of the group's values that far apart. The input is cut into pools of `stride` steps. The earlier value of each pair
    comes from the last `window` pools for which all the later ones are known.

    Its outputs are each channel's highest value in the last pool; each channel's mean; and then, group by group:
    - for each range of lags, the highest `r`;
    - for each range, the mean `r`;
    - for each range, the highest mean of `r` with the best `r` within a step of twice its lag.
    Those figures are multiplied by `RHYTHM_UNIT`, divided by `RHYTHM_FLOOR` plus the mean `r` up to the last of `lags`,
    and clipped to 255. Every division rounds down.
    """

    groups: int
    lags: tuple[int, ...]  # the last of each range; the first range starts at 1
    window: int
    stride: int

    @property
    def span(self) -> int:
        return self.window * self.stride + 2 * self.lags[-1]

    def outputs(self, inputs: int) -> int:
        return 2 * inputs + 3 * self.groups * len(self.lags)


@dataclass(frozen=True)
class Head:
    """The last layer: `logit = scale * (bias + weights · (input - in_zero))`."""

    weights: NDArray[np.int8]  # (inputs,)
    bias: int
    in_zero: int
    scale: float
    span = stride = 1


@dataclass(frozen=True)
class Heads:
    """A logit for each of several classes."""

    heads: tuple[Head, ...]
    span = stride = 1


@dataclass(frozen=True)
class Plane:
    """Bands become the rows of one channel."""

    span = stride = 1


@dataclass(frozen=True)
class Flat:
    """Rows become channels again."""

    span = stride = 1


@dataclass(frozen=True)
class Residual:
    """The ReLU of two paths' sum. The shortcut takes the input at the middle of what the main path spans."""

    main: tuple[Conv, ...]
    shortcut: Conv | None
    out_scale: float

    @property
    def stride(self) -> int:
        return reach(self.main)[0]

    @property
    def span(self) -> int:
        return sum(reach(self.main))


Layer = Conv | MaxPool | Table | Rhythm | Head | Heads | Plane | Flat | Residual


def reach(layers: Sequence[Layer]) -> tuple[int, int]:
    """Frames for each score, and how many earlier frames a score also depends on."""
    stride, context = 1, 0
    for layer in layers:
        context += (layer.span - layer.stride) * stride
        stride *= layer.stride
    return stride, context
