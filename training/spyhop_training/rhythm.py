"""The trainable twin of `spyhop.layers.Rhythm`. It has no weights: the stage before it learns what to listen for.

Each group of each example is a row. Rows lie innermost in memory, where torch's CPU kernels take many at once.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from spyhop import layers
from spyhop_training.stages import held

CEILING = 255 / layers.RHYTHM_UNIT
ROUNDED_OFF = 0.5 / layers.RHYTHM_UNIT  # what the int8 layer loses, on average, by dividing by a large number
TOGETHER = 9  # pools in one matrix product: more waste work on pairs too far apart, and fewer on copies


def _products(keys: Tensor, pool: int, back: int) -> Tensor:
    """(1, rows, lags, pools), from (rows, steps, channels) whose first `back` pools are only the past."""
    rows, steps, channels = keys.shape
    pools, size = steps // pool - back, pool * channels
    flat = functional.pad(keys.flatten(1), (0, -pools % TOGETHER * size))
    earlier = flat[:, :-size].unfold(1, (back + TOGETHER - 1) * size, TOGETHER * size)
    later = flat[:, (back - 1) * size + channels :].unfold(1, size, channels)
    pairs = later.unflatten(1, (-1, TOGETHER * pool)) @ earlier.unflatten(2, (-1, size)).flip(2).mT
    # Each pool's own pairs lie on a diagonal band.
    by_row, by_product, by_later, by_earlier = pairs.stride()
    strides = by_earlier, by_later, by_product, pool * by_later - by_earlier, by_row
    bands = pairs.as_strided((back, pool, pairs.shape[1], TOGETHER, rows), strides, TOGETHER - 1)
    return bands.reshape(1, back * pool, -1, rows)[:, :, :pools].permute(0, 3, 1, 2)


def _highest(values: Tensor) -> Tensor:
    return functional.max_pool2d(values, (values.shape[2], 1))


class Rhythm(nn.Module):
    def __init__(self, layer: layers.Rhythm) -> None:
        super().__init__()
        self.layer, self.stride = layer, layer.stride

    def forward(self, values: Tensor) -> Tensor:
        with torch.autocast(values.device.type, enabled=False):
            values = values.float().clamp(max=CEILING)
            highest, mean = (
                each(values, (1, self.stride)) for each in (functional.max_pool2d, functional.avg_pool2d)
            )
            figures = self._figures(self._correlations(values)).reshape(len(values), -1, *mean.shape[2:])
            mean = mean - ROUNDED_OFF * (1 - 1 / self.stride)
            figures = (figures - ROUNDED_OFF).contiguous(memory_format=torch.channels_last)
            return torch.cat([highest, mean, figures], 1).clamp(0, CEILING)

    def _correlations(self, values: Tensor) -> Tensor:
        layer, lags = self.layer, 2 * self.layer.lags[-1]
        keys = values[
            :, : layer.groups * layers.RHYTHM_KEYS, :, : values.shape[3] // self.stride * self.stride
        ]
        keys = held(keys, lags)[:, :, 0].unflatten(1, (layer.groups, -1)).flatten(0, 1).mT
        products = held(_products(keys, self.stride, lags // self.stride), layer.window - 1)
        mean = keys.new_full((len(keys), 1, 1, layer.window), 1 / (layer.window * self.stride))
        return functional.conv2d(products, mean, groups=len(keys))

    def _figures(self, r: Tensor) -> Tensor:
        sizes = np.diff(self.layer.lags, prepend=0).tolist()
        *once, _ = r.split([*sizes, sum(sizes)], 2)
        doubled = functional.max_pool2d(r, (3, 1), (2, 1), ceil_mode=True).split(sizes, 2)
        sums = [part.sum(2, keepdim=True) for part in once]
        found = [*map(_highest, once), *(total / size for total, size in zip(sums, sizes, strict=True))]
        found += [_highest(first + second) / 2 for first, second in zip(once, doubled, strict=True)]
        return torch.cat(found, 2) / (sum(sums) / sum(sizes) + layers.RHYTHM_FLOOR / layers.RHYTHM_UNIT**2)
