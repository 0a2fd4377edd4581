"""Small models whose behaviour does not change with training, and audio to try them on."""

import json
import shutil
from dataclasses import asdict, replace

import numpy as np
import pytest
from onnx import helper

from spyhop.encounters import Rule
from spyhop.frontend import BACKGROUND, FrontEnd
from spyhop.graphs import to_onnx
from spyhop.layers import Conv, Head, MaxPool, Rhythm, Table, reach
from spyhop.model import FORMAT, parse_model
from spyhop_firmware.image import RATE_HZ
from spyhop_firmware.toolchain import CROSS
from tests.sea import sea as living_sea

CLICKS = FrontEnd(64_000, 0.004, 0.004, 0.5, (875, 1875, 3125, 4875, 6875, 9375, 13125, 23875), 64, 4)
PULSES = FrontEnd(200, 0.64, 0.16, 1.0, (10.2, 14.8, 18.0, 21.1, 24.2, 30.5, 47.7), 8, 12)
RULE = Rule(threshold=0.9, steps=4, calls=1, window_s=30.0, quiet_s=600.0)


def needs(*tools):
    missing = [name for name in tools if not shutil.which(name)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {' and '.join(missing)}")


needs_cc = needs("cc")
needs_qemu = needs("cc", f"{CROSS}gcc", "qemu-system-mipsel")


def model_of(species, front_end, layers, rule=RULE, lag=0):
    stride, context = reach(layers)
    said = {"format": FORMAT, "species": species, "lowest_rate_hz": 200, "card": {}, "lag": lag}
    said |= {"front_end": asdict(front_end), "rule": asdict(rule), "stride": stride, "context": context}
    graph = to_onnx(layers, front_end.bands)
    helper.set_model_props(graph, {"spyhop": json.dumps(said)})
    return parse_model(graph.SerializeToString(), species)


def loudness_model(species, front_end, pool):
    """Its logit is the mean over bands of the highest level, in dB, less 10."""
    head = Head(np.ones(front_end.bands, np.int8), -40 * front_end.bands, BACKGROUND, 0.25 / front_end.bands)
    return model_of(species, front_end, [MaxPool(pool, pool), head])


def plain_models():
    return [loudness_model("sperm", CLICKS, 32), loudness_model("fin", PULSES, 4)]


def random_conv(rng, inputs, outputs, taps, *, in_zero, out_zero, **shape):
    """Scaled so that its outputs use their range, and sometimes clip at each end."""
    weights = rng.integers(-63, 64, (outputs, 1 if shape.get("depthwise") else inputs, taps), np.int8)
    scales = rng.uniform(0.5, 2, outputs) / 36 / np.sqrt(weights[0].size)
    bias = (rng.normal(0, 20, outputs) / scales).astype(np.int32)
    return Conv(weights, bias, scales.astype(np.float32), 1.0, in_zero, 1.0, out_zero, **shape)


def random_model(seed, front_end, species="odd"):
    """Every kind of layer, in sizes that fill no whole word."""
    rng = np.random.default_rng(seed)
    width, wider = rng.integers(5, 14, 2).tolist()
    curves = np.sort(rng.integers(0, 256, (width, 256), np.uint8))
    layers = [
        random_conv(rng, front_end.bands, width, int(rng.integers(2, 6)), in_zero=48, out_zero=100, stride=2),
        Table(curves if seed % 2 else curves[:1]),
        random_conv(rng, width, width, 5, in_zero=100, out_zero=90, depthwise=True, dilation=seed % 3 + 1),
        MaxPool(3, 2),
        random_conv(rng, width, 12, seed % 3 + 1, in_zero=90, out_zero=0, dilation=3),
        rhythm := Rhythm(groups=seed % 3 + 1, lags=(1, 4, 6), window=seed * 2 + 1, stride=seed % 3 + 1),
        random_conv(rng, rhythm.outputs(12), wider, 1, in_zero=0, out_zero=128),
        Head(rng.integers(-63, 64, wider, np.int8), 500, 128, 0.003),
    ]
    return model_of(species, front_end, layers, lag=seed % 3)


FRONT_ENDS = [
    CLICKS,
    PULSES,
    replace(CLICKS, frame_s=0.002, hop_s=0.0015, taper=1.0, group=7, memory=30),
    FrontEnd(8_000, 0.128, 0.05, 0.3, (100, 200, 400, 800, 1600, 2500), 5, 9),
    FrontEnd(1_000, 0.016, 0.016, 1.0, (60, 120, 180, 300), 20, 3),
    replace(PULSES, frame_s=1.28, sweeps_hz_s=(-20, 0, -6, 3)),
]


def sea(seconds, rms=30.0, channels=1, seed=0):
    """In steps of the converter."""
    return np.random.default_rng(seed).standard_normal((round(seconds * RATE_HZ), channels), np.float32) * rms


def with_clicks(audio, times_s, peak=3000.0, delays=None):
    click = np.random.default_rng(1).normal(0, peak / 2, 128) * np.exp(-np.arange(128) / 30)
    for time_s in times_s:
        for channel, delay in enumerate(delays or [0] * audio.shape[1]):
            start = round(time_s * RATE_HZ) // 256 * 256 + 96 + delay  # within a frame
            audio[start : start + 128, channel] += click
    return audio


def with_pulses(audio, times_s, peak=300.0):
    time_s = np.arange(RATE_HZ) / RATE_HZ
    pulse = peak * np.hanning(RATE_HZ) * np.sin(2 * np.pi * (32 - 10 * time_s) * time_s)
    for start in (round(at_s * RATE_HZ) for at_s in times_s):
        audio[start : start + RATE_HZ] += pulse[:, None]
    return audio


def whales(seconds, rate_hz=RATE_HZ):
    """Clear calls of both species, as floats, for the shipped models."""
    return living_sea(seconds, rate_hz, sperm_from_s=0.5, fin_from_s=3)[:, None]


def pcm(audio):
    return np.clip(np.rint(audio), -32768, 32767).astype(np.int16)


def logits_by_species(found):
    species = dict.fromkeys(scores.species for scores in found)
    return {name: np.concatenate([s.logits for s in found if s.species == name]) for name in species}


def scored(engine, models, audio, rate_hz=RATE_HZ, cuts=()):
    running = engine(models, rate_hz, audio.shape[1], keep_evidence=False)
    found = [scores for block in np.split(audio, cuts) for scores in running.push(block)]
    return logits_by_species(found + running.finish())


def same_evidence(first, second):
    def parts(evidence):
        every = (*evidence.scores, *evidence.snippets, evidence.click_frames, evidence.low_audio)
        return [part and list(vars(part).values()) for part in every]

    np.testing.assert_equal(parts(first), parts(second))
