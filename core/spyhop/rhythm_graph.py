"""`layers.Rhythm` in ONNX's standard operators. Every sum is exact, so no score depends on how a stream was cut."""

from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np
from onnx import TensorProto

from spyhop.layers import RHYTHM_FLOOR, RHYTHM_KEYS, RHYTHM_UNIT, Rhythm

Apply = Callable[..., str]  # adds an operator to a graph, and names its output
END = np.iinfo(np.int64).max


def _cut(op: Apply, values: str, axis: int, first: int, end: int = END, step: int = 1) -> str:
    return op("Slice", values, [first], [end], [axis], [step])


def _correlations(op: Apply, values: str, layer: Rhythm) -> str:
    """`r`, as (lags, batch, groups, pools)."""
    pool, lags = layer.stride, 2 * layer.lags[-1]
    keys = op(
        "Reshape", _cut(op, values, 1, 0, layer.groups * RHYTHM_KEYS), [0, layer.groups, RHYTHM_KEYS, -1]
    )
    keys = op("Transpose", keys, perm=[0, 1, 3, 2])

    def pools(delays: Iterable[int]) -> str:
        """(batch, groups, pools, delays, values)"""
        moved = (_cut(op, keys, 2, lags - delay, -delay or END) for delay in delays)
        stacked = (op("Reshape", each, [0, 0, -1, 1, pool * RHYTHM_KEYS]) for each in moved)
        return op("Cast", op("Concat", *stacked, axis=3), to=TensorProto.FLOAT)

    later = op("Transpose", pools(range(pool - 1, -1, -1)), perm=[0, 1, 2, 4, 3])
    products = op("Reshape", op("MatMul", pools(range(pool, lags + 1, pool)), later), [0, 0, 0, lags])
    products = op("Cast", products, to=TensorProto.DOUBLE)
    upto, before = (op("CumSum", products, 2, exclusive=exclusive) for exclusive in (0, 1))
    sums = op("Sub", _cut(op, upto, 2, layer.window - 1), _cut(op, before, 2, 0, 1 - layer.window or END))
    means = op("Cast", op("Div", sums, float(layer.window * pool)), to=TensorProto.INT32)
    return op("Transpose", means, perm=[3, 0, 1, 2])


def _figures(op: Apply, r: str, layer: Rhythm) -> str:
    """(batch, figures, pools)"""
    longest, ranges = layer.lags[-1], list(pairwise((0, *layer.lags)))

    def mean(first: int, end: int) -> str:
        return op("Div", op("ReduceSum", _cut(op, r, 0, first, end), [0]), np.int32(end - first))

    def highest(values: str) -> list[str]:
        return [op("ReduceMax", _cut(op, values, 0, *each), axes=[0]) for each in ranges]

    near = (op("Gather", r, np.minimum(2 * np.arange(longest) + off, 2 * longest - 1)) for off in range(3))
    twice = op("Add", _cut(op, r, 0, 0, longest), op("Max", *near))
    halved = op("Div", op("Concat", *highest(twice), axis=0), np.int32(2))
    found = op("Concat", *highest(r), *(mean(*each) for each in ranges), halved, axis=0)
    ratios = op(
        "Div", op("Mul", found, np.int32(RHYTHM_UNIT)), op("Add", mean(0, longest), np.int32(RHYTHM_FLOOR))
    )
    ratios = op("Cast", op("Min", ratios, np.int32(255)), to=TensorProto.UINT8)
    return op("Reshape", op("Transpose", ratios, perm=[1, 2, 0, 3]), [0, layer.outputs(0), -1])


def write_rhythm(op: Apply, values: str, layer: Rhythm) -> None:
    """From and to uint8 (batch, channels, steps)."""
    figures = _figures(op, _correlations(op, values, layer), layer)
    latest = _cut(op, values, 2, layer.span - layer.stride)
    highest = op("MaxPool", latest, kernel_shape=[layer.stride], strides=[layer.stride])
    pools = op("Reshape", op("Cast", latest, to=TensorProto.INT32), [0, 0, -1, layer.stride])
    means = op("Div", op("ReduceSum", pools, [3], keepdims=0), np.int32(layer.stride))
    op("Concat", highest, op("Cast", means, to=TensorProto.UINT8), figures, axis=1)
