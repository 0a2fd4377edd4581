"""Writes the model file."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from onnx import helper

from spyhop.encounters import Rule
from spyhop.graphs import to_onnx
from spyhop.layers import Heads, Layer, reach
from spyhop.model import FORMAT, Model, parse_model
from spyhop_training.recipe import Recipe


def one_head(layers: Sequence[Layer], index: int) -> list[Layer]:
    """The detector of one class, out of a multi-label network."""
    *body, last = layers
    return [*body, last.heads[index] if isinstance(last, Heads) else last]


def export(layers: Sequence[Layer], recipe: Recipe, rule: Rule, card: dict[str, Any]) -> Model:
    stride, context = reach(layers)
    # Paths and sites stay out of the stored recipe: it is what fine-tuning starts from, on other data.
    left_out = {"data", "holdout", "search", "start_from", "name", "classes", "types"}
    stored = recipe.model_dump(mode="json", exclude=left_out)
    # A score is timed from the start of its frames, but speaks of their middle, which in a long one is later.
    late = round((recipe.front_end.frame_s / recipe.front_end.hop_s - 1) / 2 / stride)
    said = {
        **{"format": FORMAT, "species": recipe.species, "lowest_rate_hz": recipe.lowest_rate_hz},
        **{"front_end": asdict(recipe.front_end), "rule": asdict(rule)},
        **{"stride": stride, "context": context, "lag": max(0, recipe.lag - late)},
        "card": card | {"recipe": stored | {"rule": asdict(rule)}},
    }
    if recipe.types:
        said["types"] = recipe.types.names
    graph = to_onnx(layers, recipe.front_end.bands)
    helper.set_model_props(graph, {"spyhop": json.dumps(said)})
    return parse_model(graph.SerializeToString(), recipe.name, classifier=bool(recipe.types))
