from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from spyhop.graphs import from_onnx, to_onnx
from spyhop.layers import RHYTHM_FLOOR, RHYTHM_UNIT, Head, Rhythm
from tests.graphs import in_onnx


def by_definition(layer, values):
    """One output, from one span of input."""
    values, pool, longest = values.astype(int), layer.stride, layer.lags[-1]
    steps, ranges = layer.window * pool, list(pairwise((0, *layer.lags)))
    outputs = [*values[-pool:].max(0), *values[-pool:].sum(0) // pool]
    for group in np.split(values[:, : 4 * layer.groups], layer.groups, axis=1):
        r = []
        for lag in range(1, 2 * longest + 1):
            end = (len(values) - lag) // pool * pool
            r.append(sum(group[at] @ group[at + lag] for at in range(end - steps, end)) // steps)
        twice = [(r[at] + max(r[2 * at : 2 * at + 3])) // 2 for at in range(longest)]
        figures = [max(r[a:b]) for a, b in ranges] + [sum(r[a:b]) // (b - a) for a, b in ranges]
        figures += [max(twice[a:b]) for a, b in ranges]
        usual = sum(r[:longest]) // longest + RHYTHM_FLOOR
        outputs += [min(255, RHYTHM_UNIT * figure // usual) for figure in figures]
    return outputs


@settings(max_examples=20, derandomize=True, deadline=None)
@given(
    st.integers(1, 3),
    st.sets(st.integers(1, 11), max_size=3),
    st.integers(1, 5),
    st.sampled_from([1, 2, 3, 8]),
    st.sampled_from([0, 1, 12]),
)
def test_the_graph_gives_exactly_what_the_layer_defines(groups, lags, window, pool, sparseness):
    layer = Rhythm(groups, (*sorted(lags), 12), window, pool)
    values = (255 * np.random.default_rng(window).random((layer.span + 3 * pool, 12)) ** sparseness).astype(
        np.uint8
    )
    wanted = [by_definition(layer, values[first : first + layer.span]) for first in range(0, 4 * pool, pool)]
    assert in_onnx(layer, values).tolist() == wanted


def test_a_faint_train_stands_out_in_its_own_range_from_louder_clicks_at_random():
    layer = Rhythm(1, (10, 20, 40), 128, 8)
    snaps = np.repeat(np.random.default_rng(0).random((layer.span, 1)) < 0.05, 4, axis=1) * np.uint8(120)
    both = snaps.copy()
    both[::27] = np.maximum(both[::27], 100)
    without, with_train = (in_onnx(layer, each)[0, -3:] / RHYTHM_UNIT for each in (snaps, both))
    assert max(*without, *with_train[:2]) < with_train[2] / 1.5


def test_a_model_file_gives_the_layer_back():
    layer = Rhythm(2, (3, 8), 5, 4)
    graph = to_onnx([layer, Head(np.ones(layer.outputs(8), np.int8), 0, 0, 1.0)], 8)
    assert from_onnx(graph.SerializeToString())[:-1] == [layer]
