"""Lowers a stream's rate by a whole factor, as one matrix product."""

from functools import cache

import numpy as np

from spyhop.blocks import Floats
from spyhop.regroup import Regrouper
from spyhop.runtime import product

PHASES = 16  # filter length in output samples: flat to 0.35 of the new rate, 75 dB down from 0.65
PIECE = 16_384  # inputs worth one product
CACHED_VALUES = 262_144  # and the most, so that it stays in the processor's cache


@cache
def low_pass(factor: int) -> Floats:
    """(factor, PHASES): a Kaiser-windowed sinc, a column for each output sample that it spans."""
    length = PHASES * factor
    taps = np.sinc((np.arange(length) - (length - 1) / 2) / factor) * np.kaiser(length, 7.5)
    return np.ascontiguousarray((taps / taps.sum()).reshape(PHASES, factor).T, dtype=np.float32)


@cache
def _spread(factor: int) -> Floats:
    """(inputs of a row, rows that the filter spans, outputs of a row): what each input adds to each output.

    Where the factor is small, a row holds many outputs, since short rows make a slow product.
    """
    outputs = PHASES if factor < 32 else 1
    taps = np.zeros((outputs, 2 * PHASES * factor if outputs > 1 else PHASES * factor), np.float32)
    for output, row in enumerate(taps):
        row[output * factor :][: PHASES * factor] = low_pass(factor).T.ravel()
    return np.ascontiguousarray(taps.reshape(outputs, -1, outputs * factor).T)


class Decimator:
    """Output `i` is centred on the `i`th run of `factor` inputs, to within half of one."""

    def __init__(self, factor: int) -> None:
        self.factor, self._spread = factor, _spread(factor)
        row = len(self._spread)
        self._inputs = Regrouper(row * max(2, min(64 * factor, PIECE) // row))
        self._products = np.zeros((0, *self._spread.shape[1:]), np.float32)
        self._last: Floats | None = None
        self._owed = 0  # inputs that have no output yet

    def push(self, audio: Floats) -> Floats:
        if self.factor == 1 or not len(audio):
            return audio
        if self._last is None:  # held level at both ends, since a step from zero would ring like a pulse
            self._inputs.push(np.full((PHASES - 1) * self.factor // 2, audio[0]))
        self._last = audio[-1:].copy()
        most = self._inputs.size * max(1, CACHED_VALUES // self._inputs.size)
        outputs = [
            self._filtered(part[first : first + most])
            for part in self._inputs.push_in_parts(audio)
            for first in range(0, len(part), most)
        ]
        output = np.concatenate([audio[:0], *outputs])
        self._owed += len(audio) - len(output) * self.factor
        return output

    def _filtered(self, audio: Floats) -> Floats:
        """An output is the sum along one diagonal of the products."""
        row, spans, outputs = self._spread.shape
        new = product(audio.reshape(-1, row), self._spread.reshape(row, -1)).reshape(-1, spans, outputs)
        products = np.concatenate([self._products, new])
        count = max(0, len(products) - spans + 1)
        self._products = products[count:]
        total = products[:count, 0].copy()
        for span in range(1, spans):
            total += products[span : span + count, span]
        return total.ravel()

    def finish(self) -> Floats:
        if self._last is None:
            return np.zeros(0, np.float32)
        count = self._owed // self.factor
        return self.push(self._last.repeat(self._inputs.size + 2 * PHASES * self.factor))[:count]
