"""A front end as the firmware's integer tables. Each function's result is one stage's part of an image."""

import struct

import numpy as np
from numpy.typing import NDArray

from spyhop.decimation import low_pass
from spyhop.errors import SpyhopError
from spyhop.frontend import BACKGROUND, LEVEL_DB, Framing

LOGS_PER_DB = 32 / LEVEL_DB
CIC_ORDER, MOST_CIC_FACTOR = 3, 32  # what 32 bits hold
LEAST_FIR_FACTOR = 8  # keeps the CIC filter's aliases 75 dB down


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}I", *(value % 2**32 for value in values))


def table(values: NDArray, dtype: str) -> bytes:
    packed = values.astype(dtype).tobytes()
    return packed + bytes(-len(packed) % 4)


def decimator(at: Framing) -> bytes:
    if at.factor == 1:
        return words(1, 1, 0, 0, 0)
    most = min(MOST_CIC_FACTOR, max(1, at.factor // LEAST_FIR_FACTOR))
    cic = max(factor for factor in range(1, most + 1) if at.factor % factor == 0)
    taps = low_pass(at.factor // cic).T.ravel().astype(float)
    length = CIC_ORDER * (cic - 1) + cic * (len(taps) - 1) + 1  # of both filters together, in input samples
    discard = -(-length // at.factor)
    lead_in = (discard + 1) * at.factor - (length + at.factor) // 2  # centres output i on run i of the input
    scaled = np.trunc(taps / np.abs(taps).sum() * 0.999 * 2**31)
    return words(cic, at.factor // cic, len(taps), lead_in, discard) + table(scaled, "<i4")


def spectrum(at: Framing, source_hz: float) -> bytes:
    """Bands above what `source_hz` can carry are left empty, and so stay at their background."""
    if at.frame & (at.frame - 1) or not 16 <= at.frame <= 4096:
        raise SpyhopError(
            f"its frames are {at.frame} samples at {at.rate_hz:g} Hz, "
            "and the firmware's FFT takes a power of two from 16 to 4,096"
        )
    twiddles = np.exp(-2j * np.pi * np.arange(at.frame // 4 * 3) / at.frame).view(float)
    bins = np.minimum(at.bins, max(1, round(at.front_end.frame_s * source_hz) // 2))
    mantissas = 1 + (np.arange(256) + 0.5) / 256
    sweeps, swept = len(at.front_end.sweeps_hz_s), at.swept_windows.T
    windows = np.stack([swept.real, swept.imag], axis=1) if sweeps else at.window
    return (
        struct.pack("<IIHH", at.frame, at.hop, at.front_end.bands, sweeps)
        + table(np.rint(windows * 0.699 * 2**31 / at.frame), "<i4")
        + table(np.trunc(twiddles * (2**31 - 1)), "<i4")
        + table(bins, "<u2")
        + table(np.rint(10 * np.log10(mantissas) * LOGS_PER_DB), "<u2")
    )


def background(at: Framing) -> bytes:
    if at.front_end.group * at.front_end.memory > 2**16:
        raise SpyhopError("its background is the mean of more than 65,536 frames")
    return words(at.front_end.group, at.front_end.memory, BACKGROUND)
