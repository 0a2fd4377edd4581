"""A model file: one ONNX network, whose metadata holds everything else that is needed to use it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from spyhop.blocks import Floats
from spyhop.encounters import Rule
from spyhop.errors import SpyhopError
from spyhop.evidence import Scores
from spyhop.frontend import BACKGROUND, FrontEnd, Levels, framing, levels_of
from spyhop.runtime import session

FORMAT = 2
MAX_BYTES = 200_000_000
SHIPPED = Path(__file__).parent / "models"
DEFAULT_SPECIES = ("sperm", "fin")


@dataclass(frozen=True)
class Model:
    species: str
    front_end: FrontEnd
    rule: Rule
    lowest_rate_hz: int
    stride: int  # frames for each score
    context: int  # earlier frames that a score also depends on
    lag: int  # steps from a call to its score, since the network also hears what follows
    card: dict[str, Any] = field(repr=False, compare=False)  # sources, figures and recipe
    content: bytes = field(repr=False)
    types: tuple[str, ...] = ()  # of a classifier, which gives a logit for each at every step

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    def with_threshold(self, threshold: float) -> Model:
        return replace(self, rule=replace(self.rule, threshold=threshold))

    def background(self, frames: int) -> Levels:
        return np.full((frames, self.front_end.bands), BACKGROUND, np.uint8)

    def ending(self, frames: int) -> Levels:
        """What to add to a stream of so many frames, for all of it to be scored."""
        return self.background(-frames % self.stride + self.lag * self.stride)

    def run(self, levels: Levels) -> Floats:
        """The network alone: `context` frames and a whole number of strides in, a logit a stride out."""
        return session(self.content).run(None, {"levels": levels[None]})[0][0]

    def scores(self, first_output: int, logits: Floats, hop_s: float) -> Scores:
        """Places a run of the network's outputs in time. The first `lag` of a stream precede it, and go."""
        early = max(0, self.lag - first_output)
        step_s = self.stride * hop_s
        return Scores(self.species, (first_output + early - self.lag) * step_s, step_s, logits[early:])

    def score_levels(self, levels: Levels, hop_s: float | None = None) -> Scores:
        """Scores a whole clip from its front end's output."""
        padded = np.concatenate([self.background(self.context), levels, self.ending(len(levels))])
        logits = self.run(padded) if len(levels) else np.zeros(0, np.float32)
        return self.scores(0, logits, hop_s or self.front_end.hop_s)

    def score_audio(self, audio: Floats, rate_hz: float) -> Scores:
        """Scores a whole mono clip."""
        hop_s = framing(self.front_end, rate_hz).hop_s
        return self.score_levels(levels_of(audio, rate_hz, self.front_end), hop_s)


def parse_model(content: bytes, name: Path | str, *, classifier: bool = False) -> Model:
    try:
        said = json.loads(session(content).get_modelmeta().custom_metadata_map["spyhop"])
        if said.pop("format") > FORMAT:
            raise SpyhopError(f"{name}: this model was made by a later Spyhop; upgrade to use it")
        lists = {key: tuple(value) for key, value in said["front_end"].items() if isinstance(value, list)}
        front_end = FrontEnd(**said["front_end"] | lists)
        said |= {"front_end": front_end, "rule": Rule(**said["rule"]), "types": tuple(said.get("types", ()))}
        model = Model(**said, content=content)
        model.run(model.background(model.context + model.stride))
    except SpyhopError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no other base
        raise SpyhopError(f"{name}: not a Spyhop model, or damaged; `spyhop train` makes one") from error
    if model.types and not classifier:
        raise SpyhopError(f"{name}: tells call types apart, and detects nothing; use `spyhop classify`")
    if classifier and not model.types:
        raise SpyhopError(f"{name}: is a detector; a recipe with a [types] table makes a classifier")
    return model


def chosen(species: str | None, paths: Sequence[Path]) -> list[Path | str]:
    """What a command's --species and --model name together; with neither, the default species."""
    names = (species or "").replace(",", " ").lower().split() or (() if paths else DEFAULT_SPECIES)
    return [*dict.fromkeys(names), *paths]


def load_model(name: Path | str, *, classifier: bool = False) -> Model:
    """A shipped model by its name, or any model file by its path."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.onnx")}
    path = shipped.get(name, Path(name)) if isinstance(name, str) else name
    if not path.is_file():
        raise SpyhopError(f"{name}: no such model file; the shipped models are {', '.join(sorted(shipped))}")
    if path.stat().st_size > MAX_BYTES:
        raise SpyhopError(f"{name}: a model file is at most {MAX_BYTES:,} bytes")
    return parse_model(path.read_bytes(), name, classifier=classifier)
