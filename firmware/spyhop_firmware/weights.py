"""A network as the firmware's kernels read it. Channels are padded to a multiple of four."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from spyhop.errors import SpyhopError
from spyhop.layers import Conv, Head, Layer, MaxPool, Rhythm, Table
from spyhop_firmware.tables import table, words

DENSE, DEPTHWISE, MAX_POOL, TABLE, HEAD, RHYTHM = range(6)
MOST_LAYERS, MOST_CHANNELS, MOST_TAPS = 32, 512, 256
LOGIT_STEPS = 256


def _padded(values: NDArray, *multiples: int) -> NDArray:
    return np.pad(values, [(0, -size % m) for size, m in zip(values.shape, multiples, strict=True)])


def _scalings(weights: NDArray, bias: NDArray, in_zero: int, multipliers: NDArray) -> NDArray:
    """(outputs, 2). The input's zero point goes into the bias."""
    sums = weights.reshape(len(bias), -1).sum(axis=1, dtype=np.int64)
    if not ((multipliers >= 0) & (multipliers < 2**31 - 512)).all():
        raise SpyhopError("one of its layers has a finer output than its sums, which integers cannot scale")
    return np.stack([bias - in_zero * sums, np.rint(multipliers).astype(np.int64)], axis=1)


def _conv(layer: Conv) -> bytes:
    multipliers = layer.weight_scales.astype(float) * layer.in_scale / layer.out_scale * 2**31
    scalings = _padded(_scalings(layer.weights, layer.bias, layer.in_zero, multipliers), 4, 1)
    outputs, taps = len(scalings), layer.weights.shape[2]
    if layer.depthwise:
        weights = _padded(layer.weights[:, 0], 4, 1).reshape(-1, 4, taps).swapaxes(1, 2)
    else:
        rows = _padded(layer.weights.swapaxes(1, 2), 4, 1, 4).reshape(outputs, -1).astype(np.int16)
        weights = _padded(rows, 1, 8).reshape(outputs // 4, 4, -1, 8).swapaxes(1, 2) + 128
    kind = DEPTHWISE if layer.depthwise else DENSE
    spec = words(kind, outputs, taps, layer.stride, layer.dilation, layer.out_zero)
    return spec + table(scalings, "<i4") + table(weights, "u1")


def network(layers: Sequence[Layer], bands: int) -> bytes:
    if len(layers) > MOST_LAYERS:
        raise SpyhopError(f"it has {len(layers)} layers, and the firmware runs {MOST_LAYERS}")
    parts, channels = [], bands + -bands % 4
    for layer in layers:
        taps = 1
        match layer:
            case Conv():
                parts.append(_conv(layer))
                channels, taps = len(layer.bias) + -len(layer.bias) % 4, layer.weights.shape[2]
            case Rhythm():
                channels = layer.outputs(channels) + -layer.outputs(channels) % 4
                parts.append(words(RHYTHM, channels, layer.span, layer.stride, 1, 0))
                parts.append(
                    words(layer.groups, layer.window, len(layer.lags)) + table(np.array(layer.lags), "u1")
                )
            case MaxPool():
                taps = layer.span
                parts.append(words(MAX_POOL, channels, layer.span, layer.stride, 1, 0))
            case Table():
                each = len(layer.values) > 1
                values = _padded(layer.values, 4 if each else 1, 1)
                parts.append(words(TABLE, channels, 1, 1, 1, each) + table(values, "u1"))
            case Head():
                multiplier = np.array([layer.scale * LOGIT_STEPS * 2**24])
                scalings = _scalings(layer.weights, np.array([layer.bias]), layer.in_zero, multiplier)
                weights = table(_padded(layer.weights, 4), "u1")
                parts.append(words(HEAD, channels, 1, 1, 1, 0) + table(scalings, "<i4") + weights)
        if channels > MOST_CHANNELS or taps > MOST_TAPS:
            raise SpyhopError(
                f"a {type(layer).__name__.lower()} layer has {channels} channels and {taps} taps; "
                f"the firmware runs up to {MOST_CHANNELS} and {MOST_TAPS}"
            )
    return b"".join(parts)
