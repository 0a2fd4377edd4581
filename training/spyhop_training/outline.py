"""The least that a recipe says, and the front end, network and rule that follow from it."""

import re
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field

from spyhop.settings import Settings


def _one_word(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,31}", name):
        raise ValueError("write one word of up to 32 plain letters, digits, - and _, such as right-whale")
    return name


Positive = Annotated[float, Field(gt=0)]
Hertz = Annotated[float, Field(ge=0.1, le=1_000_000)]
Name = Annotated[str, AfterValidator(_one_word)]
STRIDES = {"sparrow": 9, "resnet18": 32, "resnet50": 32}  # frames for each score


class Outline(Settings):
    model_config = Settings.model_config | {"extra": "ignore"}
    species: Name
    band_hz: tuple[Hertz, Hertz]
    call_s: float = Field(1.0, ge=0.01, le=30)
    network: dict[str, Any] = Field(default_factory=dict)

    def defaults(self) -> dict[str, Any]:
        (low_hz, high_hz), stride = sorted(self.band_hz), STRIDES.get(str(self.network.get("kind")))
        frame_s = max(min(self.call_s / (stride or 8), 700 / high_hz), (24 if stride else 8) / high_hz)
        first, last = max(1, int(0.6 * low_hz * frame_s)), int(1.25 * high_hz * frame_s) + 1
        bins = np.unique(np.linspace(first, last, 65 if stride else 33).round())
        pools = max(1, round(np.log2(self.call_s / frame_s)))  # a score for each half of a call
        layers = [{"width": 48, "kernel": 3 if index else 5, "pool": 2} for index in range(pools)]
        network = {"layers": [*layers, {"width": 48, "kernel": 3}], "dropout": 0.1}
        group, clip_s = 8 * 2**pools, 8 * 2**pools * frame_s
        if stride:
            group = stride * max(2, round(8 * self.call_s / frame_s / stride))
            network, clip_s = {}, group * frame_s
        return {
            "name": self.species,
            "call_s": self.call_s,
            "clip_s": clip_s,
            "lowest_rate_hz": int(2 * high_hz),
            "calibrate": True,
            "front_end": {
                **{"rate_hz": int(np.ceil(2.9 * last / frame_s)), "frame_s": frame_s, "hop_s": frame_s / 2},
                **{
                    "taper": 1,
                    "edges_hz": ((bins - 0.5) / frame_s).tolist(),
                    "group": group,
                    "memory": 4,
                },
            },
            "network": network | {"lag_s": max(self.call_s, (3 * frame_s * stride / 2) if stride else 0)},
            "rule": {"threshold": 0.5, "steps": 3, "calls": 3, "window_s": 600, "quiet_s": 1200},
        }
