"""One TOML file that says everything about making a model."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from spyhop.encounters import Rule
from spyhop.errors import SpyhopError
from spyhop.frontend import FrontEnd
from spyhop.model import load_model
from spyhop.settings import Settings, beside, check, read_toml
from spyhop_training.outline import STRIDES, Name, Outline, Positive
from spyhop_training.sections import (
    PATHS,
    Architecture,
    Augment,
    Class,
    Fit,
    Holdout,
    Material,
    Source,
    Types,
)

SHIPPED = Path(__file__).parent / "recipes"
MAX_EXTENDS = 8
MAX_BANK_BYTES = 8e9
MAX_CHAIN_WEIGHTS = 50_000_000
FEWEST_PLANE_BANDS = 19


class Recipe(Settings):
    species: Name
    name: Name
    band_hz: tuple[Positive, Positive]
    call_s: Positive
    clip_s: float = Field(gt=0, le=600)
    lowest_rate_hz: int = Field(ge=1)
    front_end: FrontEnd
    rule: Rule
    calibrate: bool = False  # raise the threshold until the validation audio gives no false encounter
    network: Architecture
    start_from: str | None = None
    classes: dict[Name, Class] = Field(default_factory=dict, max_length=64)
    types: Types | None = None
    data: tuple[Source, ...] = ()
    holdout: Holdout = Holdout()
    material: Material = Material()
    augment: Augment = Augment()
    fit: Fit = Fit()
    baseline: Literal["template", "teager"] = "template"
    seed: int = Field(default=0, ge=0, lt=2**32)
    search: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)

    @property
    def outputs(self) -> tuple[str, ...]:
        """Empty for a detector of one species."""
        return self.types.names if self.types else tuple(self.classes)

    @property
    def detectors(self) -> list[Recipe]:
        """A recipe for each model file that this one makes. To a class, the others' sounds are other sounds."""
        recipes = []
        for name, own in self.classes.items():
            calls = {sound: self.material.calls[sound] for sound in own.sounds}
            others = {sound: count for sound, count in self.material.calls.items() if sound not in calls}
            changes: dict[str, Any] = {"species": name, "name": f"{self.name}-{name}", "classes": {}}
            changes |= {"band_hz": own.band_hz or self.band_hz, "call_s": own.call_s or self.call_s}
            material = self.material.model_copy(
                update={"calls": calls, "others": self.material.others | others}
            )
            recipes.append(self.model_copy(update=changes | {"material": material}))
        return recipes or [self]

    @property
    def class_names(self) -> list[tuple[str, ...]]:
        return [own.names or (name,) for name, own in self.classes.items()]

    @property
    def stride(self) -> int:
        strides = [layer.stride * layer.pool for layer in self.network.layers]
        return STRIDES.get(self.network.kind) or int(np.prod(strides, dtype=object))

    @property
    def lag(self) -> int:
        return round(self.network.lag_s / self.front_end.hop_s / self.stride)

    @property
    def frames(self) -> int:
        """In each example."""
        return max(1, round(self.clip_s / self.front_end.hop_s / self.front_end.group)) * self.front_end.group

    @property
    def in_band(self) -> slice:
        low, high = np.searchsorted(self.front_end.edges_hz, self.band_hz)
        return slice(max(0, int(low) - 1), int(high))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        claimed = {sound for own in self.classes.values() for sound in own.sounds}
        if self.classes and (odd := claimed ^ set(self.material.calls)):
            raise ValueError(
                f"{', '.join(sorted(odd))} must be both in material.calls and in a class's sounds"
            )
        if sum(map(bool, (self.classes, self.types, self.start_from))) > 1:
            raise ValueError("classes, types and start_from do not go together")
        recipes: list[Recipe] = [self, *self.detectors]
        for each in recipes:
            if not each.band_hz[0] < each.band_hz[1] or not range(self.front_end.bands)[each.in_band]:
                raise ValueError("band_hz must rise, and overlap the front end's bands")
        if self.network.kind != "chain" and self.front_end.bands < FEWEST_PLANE_BANDS:
            raise ValueError(
                f"{self.network.kind} needs {FEWEST_PLANE_BANDS} bands or more in front_end.edges_hz"
            )
        if self.front_end.group % self.stride:
            raise ValueError(f"front_end.group must be a multiple of the network's stride, {self.stride}")
        if any(layer.stride > (layer.kernel - 1) * layer.dilation + 1 for layer in self.network.layers):
            raise ValueError("a layer's stride must not exceed its kernel")
        weights, width = 0, self.front_end.bands
        for layer in self.network.layers:
            inputs = layer.autocorrelation.outputs(width) if layer.autocorrelation else width
            weights, width = weights + inputs * layer.width * layer.kernel, layer.width
        if weights > MAX_CHAIN_WEIGHTS:
            raise ValueError(
                f"network.layers would hold over {MAX_CHAIN_WEIGHTS:,} weights: make them narrower"
            )
        if self.clip_s < self.call_s:
            raise ValueError("clip_s must hold a whole call, of call_s")
        if 4 * self.material.pieces * self.frames * self.front_end.bands > MAX_BANK_BYTES:
            raise ValueError("the material would take over 8 GB: use fewer pieces, or a shorter clip_s")
        return self


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key; everything else is replaced, and so is a network of another kind."""
    if "kind" in changes and changes["kind"] != base.get("kind", "chain"):
        base = {key: value for key, value in base.items() if key in ("lag_s", "compression")}
    return base | {
        key: merged(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }


def _located(name: str, path: Path) -> Path:
    """A shipped recipe, or else the one at `path`."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.toml")}
    if name not in shipped and not path.exists():
        raise SpyhopError(f"{path}: no such recipe; the shipped ones are {', '.join(sorted(shipped))}")
    return shipped.get(name, path)


def _read(path: Path, depth: int = 0) -> dict[str, Any]:
    if depth > MAX_EXTENDS:
        raise SpyhopError(f"{path}: recipes extend one another in a circle")
    values = read_toml(path)

    def located(said: object) -> object:
        """An unset variable stays in the path, and is reported if the data is ever read."""
        return beside(path, os.path.expandvars(said)) if isinstance(said, str) else said

    for source in values["data"] if isinstance(values.get("data"), list) else ():
        if isinstance(source, dict):
            source |= {key: located(source[key]) for key in PATHS if key in source}
    if isinstance(types := values.get("types"), dict) and isinstance(types.get("unlabelled"), list):
        types["unlabelled"] = [located(folder) for folder in types["unlabelled"]]
    if isinstance(start := values.get("start_from"), str):
        values["start_from"] = str(beside(path, start)) if start.endswith(".onnx") else start
        values = merged(_tuning(values["start_from"]), values)
    if "extends" in values:
        base = str(values.pop("extends"))
        values = merged(_read(_located(base, beside(path, base)), depth + 1), values)
    return values


def _tuning(name: str) -> dict[str, Any]:
    """A model's own recipe, cut down to a short and gentle fit that still rehearses its synthetic sounds."""
    model = load_model(name)
    recipe = model.card["recipe"] | {"front_end": asdict(model.front_end)}  # whole, so that none is inherited
    fewer = {
        kind: {sound: -(-count // 4) for sound, count in recipe["material"][kind].items()}
        for kind in ("calls", "others", "seas")
    }
    fit = {"steps": 400, "optimiser": "adamw", "learning_rate": 0.0003, "real_share": 0.5, "bfloat16": False}
    return merged(recipe, {"material": fewer | {"real_calls": 150, "real_others": 300}, "fit": fit})


def load_recipe(name: Path | str, changes: dict[str, Any] | None = None) -> Recipe:
    """A shipped recipe by its name, or any by its path."""
    values = merged(_read(_located(str(name), Path(name))), changes or {})
    return check(merged(check(values, Outline, name).defaults(), values), Recipe, name)
