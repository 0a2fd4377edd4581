"""Commands from shore. Each is on trial until a healthy check-in proves it, or it is rolled back."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from spyhop.errors import SpyhopError
from spyhop.model import Model, load_model, parse_model
from spyhop.packets import Command, Outcome
from spyhop_edge.ears import Ears
from spyhop_edge.settings import BuoySettings, MissionSettings

TRIAL_S = 1800.0  # listening on trial, before the check-in that decides
DEADLINE_S = 6 * 3600.0
MAX_STARTS = 3

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Changes:
    """What commands have put in place of buoy.toml's own values."""

    thresholds: dict[str, float] = field(default_factory=dict)
    mission: dict[str, float | int] = field(default_factory=dict)
    models: dict[str, str] = field(default_factory=dict)  # hashes, by species


@dataclass
class OrderMemory:
    kept: Changes = field(default_factory=Changes)
    trial: Changes | None = None
    trial_s: float = 0.0
    starts: int = 0  # since the trial began
    proof: str | None = None  # the id of the check-in whose receipt will end the trial
    outcome: Outcome | None = None


class Orders:
    def __init__(self, settings: BuoySettings, ears: Ears, memory: OrderMemory) -> None:
        self._settings, self._ears, self._memory = settings, ears, memory
        self._folder = settings.storage.folder / "models"
        self._own = [load_model(name) for name in settings.detector.models]
        self.rules: MissionSettings = settings.mission
        memory.starts += bool(memory.trial)
        try:
            self._apply(memory.trial or memory.kept)
        except SpyhopError as error:
            if memory.trial is None and memory.kept == Changes():
                raise
            self.roll_back(str(error))
        if memory.starts > MAX_STARTS:
            self.roll_back("the buoy kept restarting")

    @property
    def proof_due_s(self) -> float | None:
        return self._memory.trial_s + TRIAL_S if self._memory.trial else None

    def obey(self, command: Command, now_s: float) -> bool:
        """False for a command that has been seen before, or is older than one that has."""
        memory = self._memory
        if memory.outcome and command.sequence <= memory.outcome.sequence:
            return False
        try:
            changes = self._with(memory.trial or memory.kept, command)
            self._apply(changes)
        except (SpyhopError, OSError) as error:
            memory.outcome = Outcome(sequence=command.sequence, state="refused", reason=str(error)[:200])
        else:
            memory.trial, memory.trial_s, memory.starts, memory.proof = changes, now_s, 0, None
            memory.outcome = Outcome(sequence=command.sequence, state="trial")
        return True

    def watch(self, now_s: float, *, deaf: bool) -> None:
        if self._memory.trial and deaf:
            self.roll_back("the buoy went deaf")
        elif self._memory.trial and now_s - self._memory.trial_s > DEADLINE_S:
            self.roll_back("no healthy check-in reached shore in time")

    def checking_in(self, check_in: str, now_s: float, *, healthy: bool) -> None:
        if self.proof_due_s is not None and now_s >= self.proof_due_s and healthy:
            self._memory.proof = check_in

    def confirmed(self, report: str) -> None:
        memory = self._memory
        if memory.trial and report == memory.proof:
            memory.kept = memory.trial
            self._end_trial("kept", "")

    def roll_back(self, reason: str) -> None:
        log.warning("rolling back: %s", reason)
        try:
            self._apply(self._memory.kept)
        except SpyhopError:  # a kept model's file is lost: listen with the buoy's own
            self._memory.kept = Changes()
            self._apply(self._memory.kept)
        self._end_trial("rolled_back", reason[:200])

    def _end_trial(self, state: str, reason: str) -> None:
        memory = self._memory
        memory.trial, memory.starts, memory.proof = None, 0, None
        if memory.outcome and (memory.outcome.state != "refused" or state != "kept"):
            memory.outcome = memory.outcome.model_copy(update={"state": state, "reason": reason})
        for path in self._folder.glob("*.onnx"):
            if path.stem not in memory.kept.models.values():
                path.unlink()

    def _with(self, changes: Changes, command: Command) -> Changes:
        if command.model is not None:
            model = parse_model(command.model, "the command's model")
            self._settings.audio.must_carry(model)
            self._folder.mkdir(exist_ok=True)
            with (self._folder / "incoming").open("wb") as file:
                file.write(command.model)
                file.flush()
                os.fsync(file.fileno())
            (self._folder / "incoming").replace(self._folder / f"{model.sha256}.onnx")
            thresholds = {name: value for name, value in changes.thresholds.items() if name != model.species}
            changes = Changes(thresholds, changes.mission, changes.models | {model.species: model.sha256})
        if unknown := command.thresholds.keys() - {model.species for model in self._models(changes)}:
            raise SpyhopError(f"the buoy does not listen for {', '.join(sorted(unknown))}")
        mission = command.model_dump(include={"check_in_h", "surfacings_per_day"}, exclude_none=True)
        return replace(
            changes, thresholds=changes.thresholds | command.thresholds, mission=changes.mission | mission
        )

    def _models(self, changes: Changes) -> Sequence[Model]:
        models = {model.species: model for model in self._own}
        models |= {
            species: load_model(self._folder / f"{sha}.onnx") for species, sha in changes.models.items()
        }
        return [
            m.with_threshold(changes.thresholds.get(name, m.rule.threshold)) for name, m in models.items()
        ]

    def _apply(self, changes: Changes) -> None:
        if (models := self._models(changes)) != list(self._ears.models):
            self._ears.use(models)
        self.rules = self._settings.mission.model_copy(update=changes.mission)
