"""`--engine firmware`: the PIC32's own C code, built for this machine, behind its own serial protocol."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from spyhop.blocks import Floats
from spyhop.evidence import Evidence, Scores
from spyhop.frontend import framing
from spyhop.model import Model
from spyhop_firmware.board import Board
from spyhop_firmware.converter import Converter, Piece
from spyhop_firmware.host import HostBoard
from spyhop_firmware.image import RATE_HZ, SPARE_FRAMES_S, SPARE_SCORES_S, pack


class FirmwareEngine:
    def __init__(
        self, models: Sequence[Model], rate_hz: int, channels: int, *, keep_evidence: bool, delay_s: float = 0
    ) -> None:
        self._models, self._keep_evidence = models, keep_evidence
        self._converter, self._host = Converter(rate_hz, channels), HostBoard(channels=channels)
        self._board = Board(self._host)
        self._board.install(pack(models, rate_hz))
        # Often enough that no ring that matters stops for want of a node.
        self._poll_samples = (SPARE_FRAMES_S if keep_evidence else SPARE_SCORES_S) / 2 * RATE_HZ
        self._samples = self._polled = 0
        self._steps = {model.species: 0 for model in models}
        self._last: Evidence | None = None

    def push(self, samples: Floats) -> list[Scores]:
        return self._play(self._converter.push(samples))

    def finish(self) -> list[Scores]:
        """The firmware takes missed audio for background, which is just how a stream's end is padded."""
        found = self._play(self._converter.finish())
        self._last = self.evidence()
        due = {model.species: self._steps_due(model) for model in self._models}
        while any(self._steps[species] < steps for species, steps in due.items()):
            self._host.miss(1.0)
            found += self._poll()
        if self._keep_evidence:
            self._last = replace(self._last, scores=tuple(_cut(self._board.scores(), due)))
        return _cut(found, due)

    def evidence(self) -> Evidence:
        if self._last or not self._keep_evidence:
            return self._last or Evidence()
        held = self._board.evidence()
        return replace(held, low_audio=held.low_audio and self._converter.levelled(held.low_audio))

    def _play(self, pieces: Iterable[Piece]) -> list[Scores]:
        found = []
        for piece, octaves in pieces:
            self._host.note_gain(octaves)
            self._host.play(piece)
            self._samples += len(piece)
            if self._samples - self._polled >= self._poll_samples:
                found += self._poll()
        return found + self._poll() if self._samples > self._polled else found

    def _poll(self) -> list[Scores]:
        found, self._polled = self._board.poll(), self._samples
        self._board.hand_over()
        for scores in found:
            self._steps[scores.species] += len(scores.logits)
        return found

    def _steps_due(self, model: Model) -> int:
        at = framing(model.front_end, RATE_HZ)
        frames = (self._samples // at.factor - at.frame + at.hop) // at.hop
        return max(0, -(-frames // model.stride))


def _cut(found: Iterable[Scores], steps: dict[str, int]) -> list[Scores]:
    kept = ((scores, steps[scores.species] - round(scores.start_s / scores.step_s)) for scores in found)
    return [replace(scores, logits=scores.logits[:count]) for scores, count in kept if count > 0]
