"""The engine of a Linux node: the front end in numpy, the networks in ONNX Runtime."""

from collections.abc import Sequence

import numpy as np

from spyhop.blocks import Floats
from spyhop.channels import Listener
from spyhop.decimation import Decimator
from spyhop.evidence import Evidence, Scores
from spyhop.frontend import Levels, LevelStream, framing
from spyhop.keeper import Keeper
from spyhop.model import Model
from spyhop.regroup import Regrouper

PIECE = 2_000_000  # samples taken through the front end together, which bounds its memory
MOST_CONTEXTS = 8  # that a model's frames wait for: by then little work is repeated, and memory only grows


class _Chain:
    """One model's stages."""

    def __init__(self, model: Model, rate_hz: int, delay_s: float) -> None:
        self.model = model
        self.framing = framing(model.front_end, rate_hz)
        self.decimator = Decimator(self.framing.factor)
        self.stream = LevelStream(self.framing)
        self.unscored: list[Levels] = [model.background(model.context)]
        self.frames = 0
        self._inputs = Regrouper(model.stride, model.context)
        self._outputs = 0
        self._delay = rate_hz * min(delay_s, MOST_CONTEXTS * model.context * self.framing.hop_s)  # samples
        self._waiting = 0

    def due(self, samples: int) -> bool:
        """Whether to score, now that so many more have been heard."""
        self._waiting += samples
        return self._waiting >= self._delay

    def score(self) -> Scores | None:
        self._waiting = 0
        if not self.unscored:
            return None
        levels, self.unscored = self._inputs.push(np.concatenate(self.unscored)), []
        if not len(levels):
            return None
        logits = self.model.run(levels)
        scores = self.model.scores(self._outputs, logits, self.framing.hop_s)
        self._outputs += len(logits)
        return scores if len(scores.logits) else None


class OnnxEngine:
    def __init__(
        self, models: Sequence[Model], rate_hz: int, channels: int, *, keep_evidence: bool, delay_s: float = 0
    ) -> None:
        delay_s = 0 if keep_evidence else delay_s  # evidence would be gone by then
        self._listener = Listener(rate_hz, channels)
        self._chains = [_Chain(model, rate_hz, delay_s) for model in models]
        framings = {chain.model.species: chain.framing for chain in self._chains}
        self._keeper = Keeper(rate_hz, framings.get("sperm"), framings.get("fin")) if keep_evidence else None
        self._piece = rate_hz if keep_evidence else PIECE

    def push(self, samples: Floats) -> list[Scores]:
        for start in range(0, len(samples), self._piece):
            piece = samples[start : start + self._piece]
            self._hear(piece, self._listener.push(piece))
        return self._score([chain for chain in self._chains if chain.due(len(samples))])

    def finish(self) -> list[Scores]:
        mono = self._listener.finish()
        self._hear(mono[:0, None], mono)
        for chain in self._chains:
            audio = chain.decimator.finish()
            self._note(chain, audio, np.concatenate([chain.stream.push(audio), chain.stream.finish()]))
            if chain.frames:
                chain.unscored.append(chain.model.ending(chain.frames))
        return self._score(self._chains)

    def evidence(self) -> Evidence:
        return self._keeper.evidence() if self._keeper else Evidence()

    def _hear(self, samples: Floats, mono: Floats) -> None:
        if self._keeper:
            self._keeper.hear(samples, mono)
        for chain in self._chains:
            audio = chain.decimator.push(mono)
            self._note(chain, audio, chain.stream.push(audio))

    def _note(self, chain: _Chain, audio: Floats, levels: Levels) -> None:
        if len(levels):
            chain.unscored.append(levels)
            chain.frames += len(levels)
        if self._keeper:
            self._keeper.note(chain.framing, audio, levels)

    def _score(self, chains: list[_Chain]) -> list[Scores]:
        found = [scores for chain in chains if (scores := chain.score())]
        if self._keeper:
            for scores in found:
                self._keeper.score(scores)
        return found
