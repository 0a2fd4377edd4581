"""The stages of each kind of network, up to its head."""

from torch import nn

from spyhop_training.rhythm import Rhythm
from spyhop_training.sections import Architecture
from spyhop_training.stages import Block, Stage

RESNET_BLOCKS = {"resnet18": (2, 2, 2, 2), "resnet50": (3, 4, 6, 3)}

Part = Stage | Block | Rhythm
Body = tuple[list[Part], int]  # and how many values it gives the head at each step


def chain(design: Architecture, bands: int, normalise: bool) -> Body:
    """Convolutions through time alone, with bands as channels: what the firmware runs."""
    stages: list[Part] = []
    width = bands
    for layer in design.layers:
        pool = layer.pool
        if rhythm := layer.autocorrelation:
            stages.append(Rhythm(rhythm))
            width, pool = rhythm.outputs(width), 1
        outputs, groups = (width, width) if layer.depthwise else (layer.width, 1)
        conv = nn.Conv2d(width, outputs, (1, layer.kernel), (1, layer.stride), 0, (1, layer.dilation), groups)
        if layer.depthwise:
            stages.append(Stage(conv, None, 1, 0, normalise))
            conv = nn.Conv2d(width, layer.width, 1)
        activation = None if layer.linear else design.activation
        stages.append(Stage(conv, activation, pool, design.dropout, normalise))
        width = layer.width
    return stages, width


def sparrow(design: Architecture, bands: int, normalise: bool) -> Body:
    """Grill and Schlüter's, as in the thesis (5.3). One convolution takes in all the rows that are left."""
    width = design.width or 32

    def stage(conv: nn.Conv2d, pool: int = 1, pool_rows: int = 1, dropout: float = 0) -> Stage:
        return Stage(conv, design.activation, pool, dropout, normalise, pool_rows)

    return [
        Stage(
            nn.Conv2d(1, width, 3), design.activation, 1, 0, normalise=False
        ),  # levels are in scale already
        stage(nn.Conv2d(width, width, 3), 3, 3),
        stage(nn.Conv2d(width, width, 3)),
        stage(nn.Conv2d(width, width, 3)),
        stage(nn.Conv2d(width, 2 * width, ((bands - 4) // 3 - 4, 3)), 3, dropout=design.dropout),
        stage(nn.Conv2d(2 * width, 8 * width, (1, 9)), dropout=design.dropout),
        stage(nn.Conv2d(8 * width, 2 * width, 1), dropout=design.dropout),
    ], 2 * width


def resnet(design: Architecture, bands: int, normalise: bool) -> Body:
    """He et al.'s, without the final average, so that it scores through time. Its one pooling is 2×2."""
    width = inputs = design.width or 64

    def conv(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Conv2d:
        return nn.Conv2d(inputs, outputs, kernel, stride, (kernel // 2, 0))

    stages: list[Part] = [Stage(conv(1, width, 7, 2), "relu", 2, 0, normalise, 2)]
    for level, count in enumerate(RESNET_BLOCKS[design.kind]):
        for index in range(count):
            inner, stride = width * 2**level, 2 if level and not index else 1
            if design.kind == "resnet18":
                convs = [conv(inputs, inner, 3, stride), conv(inner, inner, 3)]
            else:
                convs = [conv(inputs, inner, 1), conv(inner, inner, 3, stride), conv(inner, 4 * inner, 1)]
            outputs = convs[-1].out_channels
            shortcut = conv(inputs, outputs, 1, stride) if (inputs, stride) != (outputs, 1) else None
            stages.append(Block(convs, shortcut, normalise))
            inputs = outputs
    return stages, inputs * -(-((bands + 1) // 4) // 8)


BODIES = {"chain": chain, "sparrow": sparrow, "resnet18": resnet, "resnet50": resnet}
