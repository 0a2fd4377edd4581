"""The tables of a recipe."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from spyhop.layers import RHYTHM_KEYS, Rhythm
from spyhop.settings import Settings
from spyhop_simulator.sounds import SOUNDS
from spyhop_training.outline import Positive

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0, le=100_000)]
Split = Literal["train", "validation", "test"]
Group = Annotated[str, BeforeValidator(lambda said: str(said) if isinstance(said, date | int) else said)]
PATHS = ("manifest", "folders", "labels", "library", "audio")
MOST_RHYTHM_POOL, MOST_RHYTHM_STEPS = (
    32,
    768,
)  # within which its sums are exact, and its span fits the firmware


class Source(Settings):
    """Labelled audio, in one of four forms."""

    manifest: Path | None = None
    folders: Path | None = None
    labels: Path | None = None  # a table or a folder of them, for the recordings under `audio`
    audio: Path | None = None
    library: Path | None = None  # the IWC-SORP library of Antarctic blue and fin whale calls
    names: tuple[str, ...] = ()  # the folders or labels that mean the species
    column: str | None = None  # the one that holds the labels' names
    skip: tuple[
        Annotated[str, Field(pattern=r"[^./]")], ...
    ] = ()  # patterns for recordings to leave out, such as "north/*2019*"
    complete: bool = True  # of timed labels: false where calls were also left unlabelled
    site: str | None = None
    split: Split = "train"
    timezone: str | None = None
    credit: str = ""
    licence: str = ""

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if sum(path is not None for path in (self.manifest, self.folders, self.labels, self.library)) != 1:
            raise ValueError("give one of manifest, folders, labels or library")
        if (self.labels is None) != (self.audio is None):
            raise ValueError("labels and audio go together")
        return self

    def skips(self, path: Path) -> bool:
        return any(map(path.match, self.skip))


class Holdout(Settings):
    by: Literal["site", "date"] = "site"
    validation: tuple[Group, ...] = ()  # sites, or UTC dates as 2009-04-01
    test: tuple[Group, ...] = ()


class RhythmSettings(Settings):
    """See `spyhop.layers.Rhythm`. Lags count the steps of its input, and the window those of its output."""

    groups: int = Field(default=4, ge=1, le=16)
    lags: tuple[Annotated[int, Field(ge=1, le=128)], ...] = Field(min_length=1, max_length=16)
    window: int = Field(ge=1, le=256)


class Layer(Settings):
    width: int = Field(ge=1, le=1024)
    kernel: int = Field(default=1, ge=1, le=64)
    dilation: int = Field(default=1, ge=1, le=256)
    stride: int = Field(default=1, ge=1, le=64)
    pool: int = Field(default=1, ge=1, le=1024)
    depthwise: bool = False  # each channel alone through time, then a 1×1 mix
    linear: bool = False  # no activation
    rhythm: RhythmSettings | None = None  # comes before the convolution, and does the pooling

    @property
    def autocorrelation(self) -> Rhythm | None:
        return Rhythm(**self.rhythm.model_dump(), stride=self.pool) if self.rhythm else None

    def check_rhythm(self, before: Layer | None, activation: str) -> None:
        if not (rhythm := self.rhythm):
            return
        if not before or before.linear or activation != "relu":
            raise ValueError("a rhythm must follow a layer that ends in a ReLU")
        if before.width % RHYTHM_KEYS or before.width < RHYTHM_KEYS * rhythm.groups:
            raise ValueError(
                f"the width before a rhythm must be a multiple of {RHYTHM_KEYS}, and that many for each group"
            )
        if list(rhythm.lags) != sorted(set(rhythm.lags)) or 2 * rhythm.lags[-1] % self.pool:
            raise ValueError("a rhythm's lags must rise, and twice the last must be a multiple of its pool")
        if self.pool > MOST_RHYTHM_POOL or self.pool * rhythm.window > MOST_RHYTHM_STEPS:
            raise ValueError(
                f"a rhythm's pool is at most {MOST_RHYTHM_POOL}, and that times its window {MOST_RHYTHM_STEPS}"
            )


class Architecture(Settings):
    kind: Literal["chain", "sparrow", "resnet18", "resnet50"] = "chain"
    layers: tuple[Layer, ...] = Field(default=(), max_length=64)  # of a chain
    width: int | None = Field(
        default=None, ge=2, le=128
    )  # of the others' first layer; by default the published one
    lag_s: float = Field(ge=0, le=60)  # how much of what follows a call the network may hear
    compression: Literal["db", "log", "pcen"] = "db"
    activation: Literal["relu", "leaky"] = "relu"
    dropout: float = Field(default=0, ge=0, lt=1)

    @model_validator(mode="after")
    def _one_design(self) -> Self:
        if (self.kind == "chain") != bool(self.layers) or (self.layers and self.width):
            raise ValueError("a chain takes layers, and the other kinds a width")
        if self.kind.startswith("resnet") and (self.activation != "relu" or self.dropout):
            raise ValueError("a ResNet has ReLUs and no dropout")
        for before, layer in zip((None, *self.layers), self.layers, strict=False):
            layer.check_rhythm(before, self.activation)
        return self


class Material(Settings):
    """How many excerpts and synthetic sounds the examples are mixed from."""

    real_calls: Count = 1500
    real_others: Count = 2000
    calls: dict[str, Count] = Field(default_factory=dict)
    others: dict[str, Count] = Field(default_factory=dict)
    seas: dict[str, Count] = Field(default_factory=lambda: {"sea": 60})
    rate_hz: int | None = Field(default=None, ge=100, le=512_000)  # of synthesis; by default the front end's

    @property
    def pieces(self) -> int:
        synthetic = sum(sum(kind.values()) for kind in (self.calls, self.others, self.seas))
        return self.real_calls + self.real_others + synthetic

    @model_validator(mode="after")
    def _known(self) -> Self:
        if unknown := {*self.calls, *self.others, *self.seas} - set(SOUNDS):
            raise ValueError(f"no sound named {', '.join(sorted(unknown))}; there are {', '.join(SOUNDS)}")
        return self


class Augment(Settings):
    snr_db: tuple[float, float] = (0, 24)  # a call's loudest frames over the background's mean, in band
    as_recorded: Share = 0.3  # real excerpts that get no added background
    call_speed: tuple[Positive, Positive] = (0.75, 1.3)
    other_speed: tuple[Positive, Positive] = (0.7, 1.4)
    response_db: float = Field(default=4, ge=0, le=30)  # spread of each layer's frequency response
    low_pass: Share = 0.0  # examples from a recorder with less bandwidth, down to lowest_rate_hz
    distortion: Share = 0.0  # examples in which loud frames spill into every band, as on tape or in MP3
    mixup: Share = 0.25  # examples with one more sound of another kind laid over them
    mixup_limit: Literal["peak", "mean"] = "peak"  # "mean" lets its peaks, such as snaps, top a whale's
    chorus: float = Field(
        default=0, ge=0, le=0.8
    )  # the chance of one more calling animal, and then of the next
    spec_augment: Share = 0.15
    mishaps: Share = 0.15  # each of: a limiter, a change of gain, a drop-out, a short file


class Fit(Settings):
    steps: int = Field(default=1500, ge=1, le=10_000_000)
    batch: int = Field(default=32, ge=2, le=4096)
    optimiser: Literal["adamw", "muon"] = "adamw"
    learning_rate: Positive = 0.004
    weight_decay: float = Field(default=0.02, ge=0)
    call_share: float = Field(default=0.4, gt=0, lt=1)
    real_share: Share = 0.35  # of calls and of other sounds, where there are synthetic ones too
    mining: float = Field(default=1, ge=0)  # how much more often the sounds that fool the network are drawn
    replay: Share = 0  # whale-free examples that vary a mixture which lately fooled it
    top: int | None = Field(default=None, ge=1)  # an example is judged by so many scores; else rule.steps
    top_others: int | None = Field(default=None, ge=1)  # and a whale-free one by so many; else half of those
    each_step: float = Field(default=1, ge=0, le=100)  # how much every score counts, beside those highest
    prune: float = Field(default=0, ge=0, lt=1)
    bfloat16: bool = False  # faster for Sparrow and ResNet on a processor that has it; slow on others


class Class(Settings):
    """One output of a multi-label network."""

    names: tuple[str, ...] = ()  # the folders or labels that mean it; by default its own name
    sounds: tuple[str, ...] = ()  # those of material.calls that are this class
    band_hz: tuple[Positive, Positive] | None = None
    call_s: Positive | None = None


class Types(Settings):
    """Makes a classifier, which gives each call one type."""

    names: tuple[str, ...] = Field(default=(), max_length=1024)  # by default, all that the training audio has
    unlabelled: tuple[Path, ...] = ()  # folders of calls, one to a file, for FixMatch
    confidence: Share = 0.95  # from which a guess becomes a label
    ratio: int = Field(default=3, ge=1, le=16)  # unlabelled calls in a batch for each labelled one
