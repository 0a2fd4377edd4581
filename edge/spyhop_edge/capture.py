"""Live audio through PortAudio. The callback only copies; a thread opens the card and finds it again."""

import logging
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from spyhop.blocks import Block, Floats
from spyhop.errors import SpyhopError
from spyhop_edge.settings import AudioSettings

BLOCK_S = 0.1
CARD_BUFFER_S = 1.6  # PortAudio empties it a third at a time, and a wake-up costs more than the copying
QUEUE_S = 20.0  # analysis may fall this far behind before audio is dropped, and counted
LOST_S = 3.0
REOPEN_S = 1.0
HUNG_S = 120.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Captured:
    block: Block
    lag_s: float  # since its last sample
    overruns: int


def choose_device(wanted: str, inputs: dict[int, str]) -> int:
    """By name, since numbers change at every power cycle."""
    matches = [index for index, name in inputs.items() if name == wanted] or [
        index for index, name in inputs.items() if wanted.strip().casefold() in name.casefold()
    ]
    names = ", ".join(repr(inputs[index]) for index in matches or inputs) or "none"
    if not wanted.strip():
        raise SpyhopError(f"name the sound card in audio.device; the inputs are: {names}")
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise SpyhopError(f"audio.device {wanted!r} fits more than one input: {names}")
    raise SpyhopError(f"no audio input is named {wanted!r}; the inputs are: {names}")


def waited_s(first_sample_s: float, now_s: float) -> float:
    """How long a finished block lay in the card's buffer, by PortAudio's clock. Some drivers give no times."""
    return min(max(0.0, now_s - first_sample_s - BLOCK_S), CARD_BUFFER_S) if first_sample_s else 0.0


class Microphone:
    def __init__(self, settings: AudioSettings) -> None:
        try:
            import sounddevice
        except OSError as error:
            raise SpyhopError("live audio needs PortAudio: install libportaudio2") from error
        self._portaudio, self._settings = sounddevice, settings
        self._queue: deque[tuple[int, float, Floats, bool]] = deque(maxlen=round(QUEUE_S / BLOCK_S))
        self._arrived, self._stop = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_open, name="microphone", daemon=True)
        self._written = self._taken = 0
        self._called_s = self._looked_s = time.monotonic()
        self._openings = deque[int](maxlen=64)  # the number of the first block after each reopening
        self.problem: str | None = None

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join(2 * LOST_S)

    def read(self, timeout_s: float) -> Captured | None:
        if time.monotonic() - self._looked_s > HUNG_S:
            raise SpyhopError("PortAudio has hung, and only a restart can free it")
        self._arrived.clear()
        if not self._queue:
            self._arrived.wait(timeout_s)
        if not self._queue:
            return None
        number, end_s, samples, overflowed = self._queue.popleft()
        overrun, self._taken = overflowed or number != self._taken, number + 1
        block = Block(samples, self._settings.rate_hz, after_gap=overrun or number in self._openings)
        return Captured(block, time.monotonic() - end_s, int(overrun))

    def _on_audio(self, samples: Floats, _: int, times: Any, status: Any) -> None:
        self._called_s = time.monotonic()
        old_s = waited_s(times.inputBufferAdcTime, times.currentTime)
        self._queue.append((self._written, self._called_s - old_s, samples.copy(), status.input_overflow))
        self._written += 1
        if old_s < BLOCK_S:  # or else the next is on its heels, and the reader would only get in its way
            self._arrived.set()

    def _keep_open(self) -> None:
        while not self._stop.is_set():
            try:
                self._listen()
            except (SpyhopError, self._portaudio.PortAudioError) as error:
                if str(error) != self.problem:
                    log.warning("audio: %s", error)
                self.problem = str(error)
            if self._pause():
                # PortAudio lists devices only as it starts, and sounddevice has no public way to restart it.
                with suppress(self._portaudio.PortAudioError):
                    self._portaudio._terminate()
                with suppress(self._portaudio.PortAudioError):
                    self._portaudio._initialize()

    def _pause(self) -> bool:
        self._looked_s = time.monotonic()
        return not self._stop.wait(REOPEN_S)

    def _listen(self) -> None:
        settings, devices = self._settings, self._portaudio.query_devices()
        inputs = {device["index"]: device["name"] for device in devices if device["max_input_channels"]}
        index = choose_device(settings.device, inputs)
        if (most := devices[index]["max_input_channels"]) < settings.channels:
            raise SpyhopError(
                f"{inputs[index]!r} has {most} channels, and audio.channels asks for {settings.channels}"
            )
        if self._written:
            self._openings.append(self._written)
        block = round(BLOCK_S * settings.rate_hz)
        stream = self._portaudio.InputStream(
            settings.rate_hz,
            block,
            index,
            settings.channels,
            "float32",
            latency=CARD_BUFFER_S,
            callback=self._on_audio,
        )
        try:
            stream.start()
            log.info("audio: listening to %r", inputs[index])
            self._called_s, self.problem = time.monotonic(), None
            while self._pause():
                if not stream.active or time.monotonic() - self._called_s > LOST_S:
                    raise SpyhopError(f"{inputs[index]!r} has stopped sending audio")
        finally:
            stream.abort()
            stream.close()
