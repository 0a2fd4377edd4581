"""Adds noises and whales, then passes them through a sound card that may be faulty."""

from typing import Protocol

import numpy as np

from spyhop.blocks import Floats
from spyhop_simulator.scenario import Scenario
from spyhop_simulator.sea.bands import LOW_RATE_HZ, Upsampler
from spyhop_simulator.sea.mixes import Mix, NoiseMeter, Second
from spyhop_simulator.sea.motion import Frame
from spyhop_simulator.sea.noises import Noises
from spyhop_simulator.sea.whales import Caller, RecordedCaller, SyntheticCaller


class Timed(Protocol):
    start_s: float
    end_s: float


class Sea:
    """The same scenario and the same moves of the buoy give the same samples."""

    def __init__(self, scenario: Scenario) -> None:
        frame_rng, noise_rng, whale_rng = np.random.default_rng(scenario.seed).spawn(3)
        self.time_s = 0
        self.frame = Frame(scenario.buoy, frame_rng)
        self.callers: list[Caller] = [
            RecordedCaller(whale, scenario)
            if whale.recording
            else SyntheticCaller(whale, scenario, self.frame, rng)
            for whale, rng in zip(scenario.whales, whale_rng.spawn(len(scenario.whales)), strict=True)
        ]
        self.noise = NoiseMeter(scenario.rate_hz)
        self._scenario = scenario
        self._layers = Noises(scenario, noise_rng).layers()
        self._upsampler = Upsampler(scenario.rate_hz)

    def second(self, depth_m: float, *, pumping: bool = False) -> Floats:
        """The next second, as (samples, channels)."""
        scenario = self._scenario
        hydrophones_m = self.frame.hydrophones(self.time_s + 0.5, depth_m)
        rows = np.zeros((len(hydrophones_m), scenario.rate_hz), np.float32)
        mixes = Mix(rows), Mix(np.zeros((1, LOW_RATE_HZ), np.float32))
        samples_per_m = scenario.rate_hz / scenario.site.sound_speed_m_s
        second = Second(self.time_s, depth_m, pumping, hydrophones_m, samples_per_m, *mixes)

        self._layers = [layer for layer in self._layers if self.time_s < layer.end_s]  # frees their takes
        for layer in self._sounding(self._layers):
            layer.add(second)
        self.noise.hear(second)
        for caller in self._sounding(self.callers):
            caller.add(second, self.noise)
        rows += self._upsampler.push(second.low.samples[0])

        for fault in scenario.faulty("clipped_channel", self.time_s):
            rows[fault.channel - 1] *= 1e5
        for fault in scenario.faulty("dead_channel", self.time_s):
            rows[fault.channel - 1] = 0
        self.time_s += 1
        return rows.clip(-1, 1, out=rows).T

    def _sounding[T: Timed](self, sources: list[T]) -> list[T]:
        return [source for source in sources if source.start_s - 1 < self.time_s < source.end_s]
