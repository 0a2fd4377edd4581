import numpy as np

from spyhop.graphs import to_onnx
from spyhop.layers import Head, Heads
from spyhop.runtime import session


def in_onnx(layer, values):
    """What a rhythm layer gives, as (pools, outputs), read through a head for each output."""
    heads = tuple(Head(row, 0, 0, 1.0) for row in np.eye(layer.outputs(values.shape[1]), dtype=np.int8))
    graph = to_onnx([layer, Heads(heads)], values.shape[1]).SerializeToString()
    return session(graph).run(None, {"levels": values[None]})[0][0]
