"""A candidate's small spectrogram, and the features that are taken from it."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from spyhop.blocks import Floats
from spyhop.frontend import BACKGROUND, LEVEL_DB
from spyhop_training.annotation.spectra import BANDS

Patches = NDArray[np.uint8]  # (..., BANDS, STEPS), in the front end's levels

STEPS = 32
RANKS = (0, 2, 7)  # of 32 steps; the thesis keeps the first, second and fifth of 20
KERNEL, ANGLES, ZONES = 9, 8, 8
BATCH = 64


def patch_of(above_db: Floats) -> Patches:
    """From (frames, bands). Pooling keeps the maximum, so that a click survives it."""
    steps = np.maximum.reduceat(above_db, np.arange(STEPS) * len(above_db) // STEPS)
    bands = steps[:, np.arange(BANDS) * above_db.shape[1] // BANDS].T
    return (bands / LEVEL_DB + BACKGROUND).round().clip(0, 255).astype(np.uint8)


def decibels(patches: Patches) -> Floats:
    """Above the background. What lies below it is only noise."""
    return (np.maximum(patches, BACKGROUND) - BACKGROUND) * np.float32(LEVEL_DB)


def quantiles(patches: Patches, bands: int = BANDS // 2) -> Floats:
    """Each band's levels, sorted, so that it does not matter when in the window a sound falls (4.4.1)."""
    found = []
    for first in range(0, len(patches), BATCH):
        some = patches[first : first + BATCH].astype(np.int32)  # which numpy sorts far faster than bytes
        ranked = np.sort(some, axis=2)[:, :, [-1 - rank for rank in RANKS]].astype(np.uint8)
        found.append(decibels(ranked).reshape(len(some), bands, -1, len(RANKS)).mean(axis=2))
    return np.concatenate(found).reshape(len(patches), -1)


@cache
def _lines() -> Floats:
    """(KERNEL², ANGLES): ridges at each slope, from a tone to a click."""
    up, along = (axis.reshape(-1, 1) for axis in np.indices((KERNEL, KERNEL)) - KERNEL // 2)
    angles = np.arange(ANGLES) * np.pi / ANGLES
    across = up * np.cos(angles) - along * np.sin(angles)
    disc = np.exp(-(up**2 + along**2) / 18)
    ridge = np.exp(-(across**2) / 2) * disc
    return (ridge / ridge.sum(axis=0) - disc / disc.sum()).astype(np.float32)


@cache
def _slid_lines() -> Floats:
    """(STEPS × ANGLES, KERNEL × STEPS): the lines at each step of a strip of bands, mirrored at its ends."""
    mirrored = np.pad(np.eye(STEPS, dtype=np.float32), ((0, 0), (KERNEL // 2, KERNEL // 2)), "reflect")
    lines = _lines().reshape(KERNEL, KERNEL, ANGLES)
    slid = np.einsum("stk,bka->tabs", sliding_window_view(mirrored, KERNEL, axis=1), lines)
    return slid.reshape(STEPS * ANGLES, -1)


def contours(patches: Patches) -> Floats:
    """The strongest ridge of each slope in each zone of frequency, whenever it falls, and the quantiles."""
    found = []
    for first in range(0, len(patches), BATCH):
        some = patches[first : first + BATCH]
        above_db = decibels(some)
        images = (above_db[:, ::2] + above_db[:, 1::2]) / 2
        padded = np.pad(images, ((0, 0), (KERNEL // 2, KERNEL // 2), (0, 0)), "reflect")
        strips = sliding_window_view(padded.reshape(len(some), -1), KERNEL * STEPS, axis=1)[:, :: 2 * STEPS]
        ridges = (_slid_lines() @ strips.reshape(-1, KERNEL * STEPS).T).reshape(STEPS, -1).max(axis=0)
        zones = ridges.reshape(ANGLES, len(some), ZONES, -1).max(axis=3)
        found.append(np.hstack([*np.maximum(zones, 0), quantiles(some, ZONES)]))
    return np.log1p(np.concatenate(found))
