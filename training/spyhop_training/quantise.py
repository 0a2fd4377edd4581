"""Between a trained network and the int8 layers of a model file."""

from copy import deepcopy
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from spyhop.errors import SpyhopError
from spyhop.frontend import BACKGROUND
from spyhop.graphs import weighted_layers
from spyhop.layers import (
    MAX_WEIGHT,
    RHYTHM_KEYS,
    RHYTHM_UNIT,
    Conv,
    Flat,
    Head,
    Heads,
    Layer,
    MaxPool,
    Plane,
    Residual,
    Table,
)
from spyhop.model import Model
from spyhop_training.network import BELS, Network
from spyhop_training.rhythm import Rhythm
from spyhop_training.stages import LEAK, Block, Stage

KEPT = 0.99995  # the share of activations inside the range: clipping the rest buys finer steps

Scale = tuple[float, int]  # of one step, and the step that stands for zero


def _range(values: Tensor, signed: bool) -> Scale:
    low, high = np.quantile(values.numpy(), (1 - KEPT, KEPT)).tolist()
    low = min(low, 0) if signed else 0
    scale = max(max(high, 0) - low, 1e-6) / 255
    return scale, round(-low / scale)


def _steps(values: NDArray, scale: Scale) -> NDArray[np.uint8]:
    return np.clip(np.rint(values / scale[0]) + scale[1], 0, 255).astype(np.uint8)


def _integers(conv: nn.Conv2d, inputs: Tensor, in_scale: float) -> tuple[NDArray, NDArray, NDArray]:
    """Weights, bias and the weights' scales. The bias takes up the mean error of rounding the weights."""
    assert conv.bias is not None
    weights, bias = conv.weight.flatten(2).numpy(), conv.bias.numpy()
    largest = np.maximum(np.abs(weights).max(axis=(1, 2)), np.abs(bias) / in_scale / 2**16)
    scales = np.maximum(largest, 1e-8) / MAX_WEIGHT
    whole = np.rint(weights / scales[:, None, None])
    lost, means = (weights - whole * scales[:, None, None]).sum(axis=2), inputs.mean(dim=(0, 2, 3)).numpy()
    bias = bias + (lost[:, 0] * means if conv.groups > 1 else lost @ means)
    return (
        whole.astype(np.int8),
        np.rint(bias / (scales * in_scale)).astype(np.int32),
        scales.astype(np.float32),
    )


def _conv(stage: Stage, values: Tensor, scale: Scale, plane: bool, out: Scale | None = None) -> Conv:
    conv = fuse_conv_bn_eval(stage.conv, stage.norm) if isinstance(stage.norm, nn.BatchNorm2d) else stage.conv
    weights, bias, scales = _integers(conv, values, scale[0])
    out = out or _range(stage.summed(values), signed=stage.activation != "relu")
    return Conv(
        *(weights.reshape(conv.weight.shape) if plane else weights, bias, scales, *scale, *out),
        *(conv.groups > 1, conv.stride[1], conv.dilation[1]),
        across=(conv.stride[0], int(conv.padding[0])) if plane else None,
    )


def _residual(block: Block, values: Tensor, scale: Scale, out: Scale) -> Residual:
    values, middle = block.inputs(values)
    shortcut, main = _conv(block.shortcut, middle, scale, True) if block.shortcut else None, []
    for stage in block.main:
        main.append(_conv(stage, values, scale, True))
        values, scale = stage(values), (main[-1].out_scale, main[-1].out_zero)
    return Residual(tuple(main), shortcut, out[0])


@torch.no_grad()
def quantise(network: Network, levels: NDArray[np.uint8]) -> tuple[list[Layer], dict[str, Any]]:
    """The layers, with ranges taken from the examples in `levels`; and what else `restore` needs."""
    network = deepcopy(network).cpu().eval()  # a search goes on training it, perhaps on a GPU
    values, scale = network.heard(torch.from_numpy(levels)), (BELS, BACKGROUND)
    layers: list[Layer] = []
    if network.compression:
        every = (torch.arange(256.0) - BACKGROUND).expand(1, levels.shape[2], 1, -1) * BELS
        scale = _range(values, signed=False)
        layers.append(Table(_steps(network.compression(every)[0, :, 0].numpy(), scale)))
    layers += [Plane()] * network.plane
    for part, following in zip(network.body, [*network.body[1:], None], strict=True):
        inputs, values = values, part(values)
        if isinstance(part, Rhythm):
            layers.append(part.layer)
            continue
        if isinstance(part, Block):
            layers.append(_residual(part, inputs, scale, out := _range(values, signed=False)))
            scale = out
            continue
        fixed = (1 / RHYTHM_UNIT, 0) if isinstance(following, Rhythm) else None
        layers.append(conv := _conv(part, inputs, scale, network.plane, fixed))
        scale = conv.out_scale, conv.out_zero
        if part.pool > 1:
            layers.append(MaxPool(part.pool, part.pool, part.pool_rows if network.plane else None))
        if part.activation == "leaky":
            sums, scale = (np.arange(256) - scale[1]) * scale[0], _range(values, signed=True)
            layers.append(Table(_steps(np.maximum(sums, LEAK * sums), scale)[None]))
    layers += [Flat()] * network.plane
    heads = tuple(
        Head(weights[:, 0], int(bias), scale[1], float(step * scale[0]))
        for weights, bias, step in zip(*_integers(network.head, network.flat(values), scale[0]), strict=True)
    )
    layers.append(Heads(heads) if network.several else heads[0])
    learnt = network.compression.shape.tolist() if network.compression else None
    card = {"head_input_scale": scale[0], "compression": learnt}
    return layers, card | {"multiplications_per_frame": _work(network, levels.shape[2])}


def _work(network: Network, bands: int) -> float:
    """Multiplications for each frame: what one more stride costs the stages, and one head."""
    counts: list[int] = []
    hooks = [
        stage.conv.register_forward_hook(
            lambda conv, _, out: counts.append(conv.weight[0].numel() * out.numel())
        )
        for stage in network.stages
    ]
    for strides in (1, 2):
        network(torch.zeros(1, strides * network.stride, bands))
    for hook in hooks:
        hook.remove()
    stride = 1
    for part in network.body:
        stride *= part.stride
        if isinstance(part, Rhythm):  # a stream works out each pair as it enters the window, and as it leaves
            pairs = part.layer.groups * 2 * part.layer.lags[-1] * part.stride
            counts.append(2 * RHYTHM_KEYS * pairs * network.stride // stride)
    return (sum(counts[len(hooks) :]) - sum(counts[: len(hooks)]) + network.head.in_channels) / network.stride


@torch.no_grad()
def restore(network: Network, model: Model) -> None:
    """Starts a network from a finished model, for fine-tuning."""
    stored = weighted_layers(model.content)
    convs, head = [layer for layer in stored if isinstance(layer, Conv)], stored[-1]
    assert isinstance(head, Head)
    if [c.weights.squeeze().shape for c in convs] != [s.conv.weight.squeeze().shape for s in network.stages]:
        raise SpyhopError("start_from: a fine-tuned model keeps its front end and network; leave those out")
    values = [((c.weights.T * c.weight_scales).T, c.bias * c.weight_scales * c.in_scale) for c in convs]
    values.append(
        (head.weights * head.scale / model.card["head_input_scale"], np.array([head.bias * head.scale]))
    )
    for conv, (weights, bias) in zip([*(s.conv for s in network.stages), network.head], values, strict=True):
        assert conv.bias is not None
        conv.weight.copy_(torch.from_numpy(weights).reshape(conv.weight.shape))
        conv.bias.copy_(torch.from_numpy(bias))
    if network.compression:
        network.compression.shape.copy_(torch.tensor(model.card["compression"]))
