"""A run's folder: the prepared sounds and the checkpoint, each named by all that decides it."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from spyhop import channels, decimation, frontend
from spyhop.layers import Layer
from spyhop.model import load_model
from spyhop_simulator import sounds
from spyhop_training import bank
from spyhop_training.bank import Bank, build_bank
from spyhop_training.fitting import fit
from spyhop_training.labelled import Labelled
from spyhop_training.mixing import Mixer
from spyhop_training.network import Network
from spyhop_training.quantise import quantise, restore
from spyhop_training.recipe import Recipe

RANGE_EXAMPLES = 192
FITTERS = ("architectures", "fitting", "fixmatch", "mixing", "network", "optimiser", "rhythm", "stages")


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:12]


def checkpoint_at(cache: Path, *parts: object) -> Path:
    code = [Path(__file__).with_stem(name).read_bytes() for name in FITTERS]
    return cache / f"fit-{digest(*parts, code)}.pt"


def prepared(recipe: Recipe, items: list[Labelled], cache: Path) -> Path:
    """The folder of the recipe's bank, which is built unless an earlier run left it."""
    audio = [
        (i.recording, i.recording.path.stat().st_mtime, i.present, i.calls, i.unsure, i.site, i.names)
        for i in items
    ]
    settings = recipe.model_dump(
        include={"front_end", "material", "band_hz", "call_s", "clip_s", "seed", "classes"}
    )
    makers = sorted(Path(sounds.__file__).parent.glob("*.py"))
    makers += [Path(str(module.__file__)) for module in (bank, frontend, decimation, channels)]
    code = [path.read_bytes() for path in makers]
    folder = (
        cache
        / f"sounds-{digest(audio, settings, recipe.augment.call_speed, recipe.augment.other_speed, code)}"
    )
    if not folder.exists():
        build_bank(items, recipe).save(folder)
    return folder


class Run:
    def __init__(self, recipe: Recipe, sounds_folder: Path, cache: Path) -> None:
        self.recipe, self.mixer = recipe, Mixer(Bank.load(sounds_folder), recipe)
        torch.manual_seed(recipe.seed)
        self.network = Network(recipe)
        start = load_model(recipe.start_from) if recipe.start_from else None
        if start:
            restore(self.network, start)
        settings = recipe.model_dump(include={"network", "augment", "fit", "lowest_rate_hz"})
        self.checkpoint = checkpoint_at(
            cache, sounds_folder.name, settings, recipe.rule.steps, start and start.sha256
        )

    def steps(self) -> Iterator[tuple[int, float]]:
        return fit(self.network, self.mixer, self.recipe, self.checkpoint)

    def quantised(self) -> tuple[list[Layer], dict[str, Any]]:
        return quantise(
            self.network, self.mixer.batch(np.random.default_rng(self.recipe.seed), RANGE_EXAMPLES).levels
        )
