"""Model files to the image that the firmware runs. docs/serial.md has every byte."""

import math
import struct
import zlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from spyhop import evidence, keeper
from spyhop.errors import SpyhopError
from spyhop.frontend import Framing, framing
from spyhop.graphs import from_onnx
from spyhop.model import Model
from spyhop_firmware import tables, weights
from spyhop_firmware.tables import words

RATE_HZ, CHANNELS, BLOCK = 64_000, 5, 256
MAGIC, FORMAT = b"SPYH", 2
SLOT_BYTES = 112 * 1024
MOST_BYTES = SLOT_BYTES - 16  # a slot starts with its seal
MOST_TRACKS = 4
TRACK = struct.Struct("<32s32sIII")  # species, SHA-256, stride, lag, frames between notes of loudness

# What each ring holds beyond its window, and so how long it goes on after a call that nobody collects.
SPARE_SCORES_S, SPARE_FRAMES_S, SPARE_AUDIO_S = 130.0, 5.0, 70.0
LOUDNESS_STEP_S, LOUDNESS_S = 10.0, 3600.0


def _ring(window_s: float, spare_s: float, step_s: float, *, kept: bool = True) -> bytes:
    return words(round(window_s / step_s), round((window_s + spare_s) / step_s)) if kept else words(0, 0)


def _snippets(at: Framing, source_hz: float) -> bytes:
    if at.frame * at.factor > 2 * BLOCK:
        raise SpyhopError("its frames are longer than the 8 ms snippets that are cut round them")
    first, end = np.searchsorted(
        at.front_end.edges_hz, np.minimum(keeper.PEAK_BAND_HZ, source_hz / 2)
    ).tolist()
    end = min(end, at.front_end.bands)
    least = round(keeper.PEAK_DB * tables.LOGS_PER_DB) * max(1, end - first)
    return words(evidence.SNIPPETS, keeper.PEAK_FRAMES, 2 * evidence.SNIPPETS, min(first, end), end, least)


def _track(model: Model, source_hz: float) -> bytes:
    if model.front_end.rate_hz > RATE_HZ or len(model.species.encode()) > 32:
        raise SpyhopError(f"the firmware takes rates up to {RATE_HZ:,} Hz, and species' names up to 32 bytes")
    network = weights.network(from_onnx(model.content), model.front_end.bands)  # the likeliest refusal
    at, rule = framing(model.front_end, RATE_HZ), model.rule
    step_s, clicks, low = model.stride * at.hop_s, model.species == "sperm", model.species == "fin"
    loudness_frames = round(LOUDNESS_STEP_S / at.hop_s)
    parts = [
        TRACK.pack(
            model.species.encode(), bytes.fromhex(model.sha256), model.stride, model.lag, loudness_frames
        ),
        tables.decimator(at),
        tables.spectrum(at, source_hz),
        tables.background(at),
        network,
        _ring(max(evidence.SCORES_S, rule.window_s), SPARE_SCORES_S, step_s),
        _ring(evidence.CLICK_FRAMES_S, SPARE_FRAMES_S, at.hop_s, kept=clicks),
        _ring(evidence.LOW_AUDIO_S, SPARE_AUDIO_S, 1 / at.rate_hz, kept=low and at.factor > 1),
        _ring(LOUDNESS_S, 0, LOUDNESS_STEP_S),
        words(math.ceil(rule.logit * weights.LOGIT_STEPS), rule.steps, math.ceil(rule.window_s / step_s)),
        _snippets(at, source_hz) if clicks else words(0, 1, 0, 0, 0, 1),
    ]
    return b"".join(parts)


@lru_cache(maxsize=8)
def _pack(models: tuple[Model, ...], source_hz: float) -> bytes:
    if not 1 <= len(models) == len({model.species for model in models}) <= MOST_TRACKS:
        raise SpyhopError(f"an image holds 1 to {MOST_TRACKS} models, each for a different species")
    body = b""
    for model in models:
        try:
            body += _track(model, source_hz)
        except SpyhopError as error:
            raise SpyhopError(f"the {model.species} model does not fit the firmware: {error}") from error
    checked = words(24 + len(body), FORMAT, RATE_HZ, len(models)) + body
    if len(checked) + 8 > MOST_BYTES:
        raise SpyhopError(
            f"the models do not fit the firmware: their image is {len(checked) + 8:,} bytes, "
            f"and its flash has room for {MOST_BYTES:,}; use fewer weights"
        )
    return MAGIC + words(zlib.crc32(checked)) + checked


def pack(models: Sequence[Model], source_hz: float = RATE_HZ) -> bytes:
    """`source_hz` is the rate that the audio had before it was resampled for the firmware."""
    return _pack(tuple(models), min(source_hz, RATE_HZ))


def checksum(image: bytes) -> int:
    return int.from_bytes(image[4:8], "little")


def is_image(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def read_image(path: Path) -> bytes | None:
    """None if there is no such file, or it is not an image."""
    if not is_image(path):
        return None
    with path.open("rb") as file:
        image = file.read(MOST_BYTES + 1)
    if zlib.crc32(image[8:]) != checksum(image) or len(image) <= 8:
        raise SpyhopError(f"{path}: the image is damaged; export it again")
    return image
