"""A chain of layers as an ONNX graph, and back."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper

from spyhop.errors import SpyhopError
from spyhop.layers import Conv, Flat, Head, Heads, Layer, MaxPool, Plane, Residual, Rhythm, Table
from spyhop.rhythm_graph import write_rhythm

PART = "part of a rhythm layer"  # marks its operators, but for the last, which holds its settings


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.flow = "levels"  # what the next operator takes

    def apply(self, operator: str, *values: ArrayLike, **attributes: object) -> str:
        """Its inputs are constants, or earlier outputs by name."""
        inputs = [value if isinstance(value, str) else self._constant(value) for value in values]
        self.flow = f"x{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [self.flow], **attributes))  # type: ignore[arg-type]
        return self.flow

    def add(self, operator: str, *values: ArrayLike, **attributes: object) -> str:
        """Its first input is the last output."""
        return self.apply(operator, self.flow, *values, **attributes)

    def _constant(self, value: ArrayLike) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def write(self, layer: Layer) -> None:
        match layer:
            case Conv():
                self._conv(layer)
            case MaxPool():
                rows = [layer.rows] if layer.rows else []
                self.add("MaxPool", kernel_shape=[*rows, layer.span], strides=[*rows, layer.stride])
            case Table():
                self.add("Cast", to=TensorProto.INT32)
                self.add("Add", np.arange(len(layer.values), dtype=np.int32)[:, None] * 256)
                self.apply("Gather", layer.values.ravel(), self.flow)
            case Rhythm():
                first = len(self.nodes)
                write_rhythm(self.apply, self.flow, layer)
                for node in self.nodes[first:]:
                    node.doc_string = PART
                self.nodes[-1].doc_string = json.dumps(asdict(layer))
            case Head():
                self._logits(layer.weights[:, None], layer.in_zero, layer.bias, layer.scale)
                self.add("Squeeze", np.array([2]))
            case Heads(heads):
                weights = np.stack([head.weights for head in heads], axis=1)
                self._logits(weights, heads[0].in_zero, [h.bias for h in heads], [h.scale for h in heads])
            case Plane():
                self.add("Unsqueeze", np.array([1]))
            case Flat():
                self.add("Transpose", perm=[0, 3, 1, 2])
                self.add("Reshape", np.array([0, 0, -1]))
                self.add("Transpose", perm=[0, 2, 1])
            case Residual():
                self._residual(layer)

    def _conv(self, layer: Conv) -> None:
        shape = {"strides": [layer.stride], "dilations": [layer.dilation]}
        if layer.across:
            rows, pad = layer.across
            shape = {
                "strides": [rows, layer.stride],
                "dilations": [1, layer.dilation],
                "pads": [pad, 0, pad, 0],
            }
        self.add(
            "QLinearConv",
            *(np.float32(layer.in_scale), np.uint8(layer.in_zero)),
            *(layer.weights, layer.weight_scales, np.zeros(len(layer.bias), np.int8)),
            *(np.float32(layer.out_scale), np.uint8(layer.out_zero), layer.bias),
            group=len(layer.bias) if layer.depthwise else 1,
            **shape,
        )

    def _logits(self, weights: NDArray, in_zero: int, bias: ArrayLike, scale: ArrayLike) -> None:
        self.add("Transpose", perm=[0, 2, 1])
        self.add("MatMulInteger", weights, np.uint8(in_zero))
        self.add("Add", np.array(bias, np.int32))
        self.add("Cast", to=TensorProto.FLOAT)
        self.add("Mul", np.array(scale, np.float32))

    def _residual(self, layer: Residual) -> None:
        entry, first, last = self.flow, layer.main[0], layer.main[-1]
        for conv in layer.main:
            self._conv(conv)
        main = self.add("DequantizeLinear", np.float32(last.out_scale), np.uint8(last.out_zero))
        self.flow, middle, scale, zero = entry, layer.span // 2, first.in_scale, first.in_zero
        self.add("Slice", np.array([middle]), np.array([-middle]), np.array([3]))
        if layer.shortcut:
            self._conv(layer.shortcut)
            scale, zero = layer.shortcut.out_scale, layer.shortcut.out_zero
        self.add("DequantizeLinear", np.float32(scale), np.uint8(zero))
        self.add("Add", main)
        self.add("QuantizeLinear", np.float32(layer.out_scale), np.uint8(0))


def to_onnx(layers: Sequence[Layer], bands: int) -> onnx.ModelProto:
    """From uint8 `levels` (batch, context + frames, bands) to float `logits` (batch, frames / stride).

    `Heads` add an axis of classes.
    """
    written = _Graph()
    written.add("Transpose", perm=[0, 2, 1])
    for layer in layers:
        written.write(layer)
    written.nodes[-1].output[0] = "logits"
    classes = [len(layers[-1].heads)] if isinstance(layers[-1], Heads) else []
    levels = helper.make_tensor_value_info("levels", TensorProto.UINT8, ["batch", "frames", bands])
    logits = helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch", "steps", *classes])
    graph = helper.make_graph(written.nodes, "spyhop", [levels], [logits], written.constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def _read(content: bytes) -> Iterator[Layer | str]:
    """A detector's layers in the file's order, and the name of any operator that is none of the firmware's."""
    graph = onnx.load_from_string(content).graph
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    given = [[constants[name] for name in node.input if name in constants] for node in graph.node]
    for index, node in enumerate(graph.node):
        said = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
        match node.op_type:
            case _ if node.doc_string == PART:
                pass
            case "Concat" if node.doc_string:
                settings = json.loads(node.doc_string)
                yield Rhythm(**settings | {"lags": tuple(settings["lags"])})
            case "QLinearConv":
                in_scale, in_zero, weights, weight_scales, _, out_scale, out_zero, bias = given[index]
                scales = float(in_scale), int(in_zero), float(out_scale), int(out_zero)
                shape = said["group"] > 1, said["strides"][-1], said["dilations"][-1]
                yield Conv(weights, bias, weight_scales, *scales, *shape)
            case "MaxPool":
                yield MaxPool(said["kernel_shape"][-1], said["strides"][-1])
            case "Gather":
                yield Table(given[index][0].reshape(-1, 256))
            case "MatMulInteger":
                (weights, in_zero), (bias,), _, (scale,) = given[index : index + 4]
                yield Head(weights[:, 0], int(bias), int(in_zero), float(scale))
            case "Unsqueeze":
                yield Plane()
            case "Transpose" | "Cast" | "Add" | "Mul" | "Squeeze":
                pass  # parts of a Table or the Head
            case other:
                yield other


def weighted_layers(content: bytes) -> list[Conv | Head]:
    """Of any detector, for their weights alone."""
    return [layer for layer in _read(content) if isinstance(layer, Conv | Head)]


def from_onnx(content: bytes) -> list[Layer]:
    """The layers of a network that the firmware can run."""
    layers: list[Layer] = []
    for layer in _read(content):
        if isinstance(layer, Plane):
            raise SpyhopError(
                "it convolves across bands, which only ONNX Runtime does: run it on the Linux node, with the "
                "onnx engine"
            )
        if isinstance(layer, str):
            raise SpyhopError(f"the model uses the operator {layer}, which is not one of Spyhop's layers")
        layers.append(layer)
    return layers
