"""An auto-encoder whose 16 numbers hold a call's shape and leave out its noise (4.4.3)."""

from itertools import pairwise

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from spyhop.blocks import Floats
from spyhop.progress import progress
from spyhop_training.annotation.patches import STEPS, Patches, decibels
from spyhop_training.annotation.spectra import BANDS
from spyhop_training.devices import best_device

WIDTHS = (1, 16, 32, 32)
BOTTLENECK, BATCH = 16, 32
LEAST_PEAK_DB = 12.0  # so that a patch of noise is not blown up to look like a call


def _networks() -> tuple[nn.Module, nn.Module]:
    deepest = (WIDTHS[-1], BANDS // 8, STEPS // 8)
    down: list[nn.Module] = []
    up: list[nn.Module] = []
    for outer, inner in pairwise(WIDTHS):
        down += [nn.Conv2d(outer, inner, 3, 2, 1), nn.BatchNorm2d(inner), nn.LeakyReLU()]
        up[:0] = [
            nn.BatchNorm2d(inner),
            nn.LeakyReLU(),
            nn.Conv2d(inner, 4 * outer, 3, 1, 1),
            nn.PixelShuffle(2),
        ]
    size = int(np.prod(deepest))
    return (
        nn.Sequential(*down, nn.Flatten(), nn.Linear(size, BOTTLENECK)),
        nn.Sequential(nn.Linear(BOTTLENECK, size), nn.Unflatten(1, deepest), *up),
    )


def _images(patches: Patches) -> torch.Tensor:
    """Each scaled by its own peak, so that a near call and a far one look alike."""
    above_db = torch.from_numpy(decibels(patches))[:, None]
    return (above_db / above_db.amax((2, 3), keepdim=True).clamp(min=LEAST_PEAK_DB)).square()


def embeddings(patches: Patches, steps: int, seed: int) -> Floats:
    torch.manual_seed(seed)
    rng, device = np.random.default_rng(seed), best_device()
    encoder, decoder = (network.to(device) for network in _networks())
    optimiser = torch.optim.AdamW([*encoder.parameters(), *decoder.parameters()], 0.003)
    with progress("Training the auto-encoder", steps) as advance:
        for _ in range(steps):
            images = _images(patches[rng.integers(len(patches), size=BATCH)]).to(device)
            # Shown a shifted patch and asked for the one that is not, it learns to overlook a small shift.
            errors = decoder(encoder(images.roll(int(rng.integers(-2, 3)), 3))) - images
            # Errors count at three scales, so a contour that is nearly in place beats one that is absent.
            loss = torch.stack(
                [functional.avg_pool2d(errors, scale).square().mean() for scale in (1, 2, 4)]
            ).sum()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            advance(1)
    encoder.eval()
    with torch.no_grad():
        batches = (_images(patches[first : first + 256]).to(device) for first in range(0, len(patches), 256))
        return np.concatenate([encoder(batch).cpu().numpy() for batch in batches])
