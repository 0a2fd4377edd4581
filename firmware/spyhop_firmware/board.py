"""A PIC32 board, as the node uses it. Times are seconds on the board's sample clock."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from spyhop.channels import Health
from spyhop.errors import SpyhopError
from spyhop.evidence import Evidence, Scores
from spyhop.model import Model
from spyhop_firmware.image import checksum, pack
from spyhop_firmware.line import Line, port_problem
from spyhop_firmware.link import DATA_BYTES, BoardRestarted, Link, Request, Stream
from spyhop_firmware.track import Track

PROTOCOL = 1
PATIENCE_S = 120
AT_WORK_S = 3600  # the patience for someone who is working on the node
STATUS = struct.Struct("<2Q9I")
REASONS = ("calls", "alarm", "reset", "hang")
STAGES = ("channels", "decimation", "spectrum", "background", "network", "evidence", "serial")


@dataclass(frozen=True)
class Status:
    now_s: float
    missed_s: float  # of `now_s`, the time in which no audio came
    rate_hz: int
    image: int  # its checksum, or 0 before the first is loaded
    models: int
    woke_for: str  # one of REASONS
    slept_s: int  # before that
    power_cycles: int
    damaged_frames: int
    channel: int  # that is listened to
    health: tuple[Health, ...]


@dataclass(frozen=True)
class Load:
    """In processor cycles on a chip, and in instructions on the emulator."""

    audio_s: float
    stages: dict[str, float]  # in all, since the clock began
    worst_block: float
    arena_bytes: int
    stack_bytes: int

    def per_audio_s(self, since: Load | None = None) -> dict[str, float]:
        seconds = self.audio_s - (since.audio_s if since else 0)
        spent = {name: total - (since.stages[name] if since else 0) for name, total in self.stages.items()}
        return {name: total / seconds if seconds else 0.0 for name, total in spent.items()}


class Board:
    """If no request comes for `patience_s`, the board cycles the node's power."""

    def __init__(self, stream: Stream, patience_s: int = PATIENCE_S) -> None:
        self.link = Link(stream, patience_s)
        self._known: list[Track] | None = None

    @classmethod
    def open(cls, device: str, patience_s: int = PATIENCE_S) -> Board:
        try:
            (line := Line(device)).open()
        except (OSError, ValueError) as error:
            raise SpyhopError(
                f"{device}: cannot open the board's serial port: {port_problem(error)}"
            ) from error
        return cls(line, patience_s)

    def close(self) -> None:
        if isinstance(self.link.stream, Line):
            self.link.stream.close()

    def __enter__(self) -> Board:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def status(self) -> Status:
        with self._session():
            reply = self.link.ask(Request.STATUS)
        samples, missed, protocol, rate_hz, image, models, reason, *counts = STATUS.unpack_from(reply)
        if protocol != PROTOCOL:
            raise SpyhopError(
                f"the board speaks protocol {protocol}, not {PROTOCOL}; flash it with this Spyhop"
            )
        health = tuple(tuple(Health)[code] for code in reply[STATUS.size :])
        slept_s, cycles, damaged, channel = counts
        clock = samples / rate_hz, missed / rate_hz, rate_hz
        return Status(*clock, image, models, REASONS[reason], slept_s, cycles, damaged, channel, health)

    def install(self, models: Sequence[Model] | bytes) -> bool:
        """Loads models or their image, and says if that was needed. If so, the board's clock begins again."""
        image = models if isinstance(models, bytes) else pack(models)
        status = self.status()
        if status.models and status.image == checksum(image):
            return False
        padded, self._known = image + bytes(-len(image) % 16), None
        self.link.ask(Request.ERASE)
        for offset in range(0, len(padded), DATA_BYTES):
            self.link.ask(Request.WRITE, part=offset, data=padded[offset : offset + DATA_BYTES])
        self.link.ask(Request.COMMIT, part=checksum(image))
        return True

    def models(self) -> dict[str, str]:
        """The SHA-256 of each species' model file."""
        with self._tracks() as tracks:
            return {track.species: track.sha256 for track in tracks}

    def calling(self) -> tuple[str, ...]:
        """The species whose evidence is held for the node."""
        with self._tracks() as tracks:
            return tuple(track.species for track in tracks if track.calling)

    def poll(self) -> list[Scores]:
        """The scores since the last poll. Polling again lets go of the evidence that was held for them."""
        self.hand_over()
        with self._tracks() as tracks:
            unread = [track.unread() for track in tracks]
        for track, (end, _) in zip(tracks, unread, strict=True):
            track.take(end)
        return [scores for _, scores in unread if len(scores.logits)]

    def hand_over(self) -> None:
        """Says that the scores polled so far, and their evidence, have been dealt with."""
        with self._tracks() as tracks:
            for track in tracks:
                track.hand_over()

    def evidence(self) -> Evidence:
        """As it stood at a species' latest call, if that has not been handed over; otherwise as it is now."""
        with self._tracks() as tracks:
            frames = [frames for track in tracks if (frames := track.frames())]
            audio = [audio for track in tracks if (audio := track.audio())]
            snippets = tuple(snippet for track in tracks for snippet in track.snippets())
        return Evidence(self.scores(), snippets, next(iter(frames), None), next(iter(audio), None))

    def scores(self) -> tuple[Scores, ...]:
        """Each species' recent scores, polled or not."""
        with self._tracks() as tracks:
            return tuple(scores for track in tracks if (scores := track.scores()))

    def loudness(self) -> list[tuple[float, float]]:
        """Time and dB, every 10 s for an hour, of the first model's lowest band. 0 dB is arbitrary."""
        with self._tracks() as tracks:
            return tracks[0].loudness() if tracks else []

    def sleep(self, seconds: float, *, quiet_s: Mapping[str, float] | None = None) -> None:
        """Has the node's power cut in 30 s, and restored `seconds` after that, or sooner for calls.

        `quiet_s` is how long each species' calls are to be ignored.
        """
        self.hand_over()
        with self._tracks() as tracks:
            for track in tracks:
                self.link.ask(Request.QUIET, track.index, _whole((quiet_s or {}).get(track.species, 0)))
            self.link.ask(Request.SLEEP, part=_whole(seconds))

    def load(self) -> Load:
        rate_hz = self.status().rate_hz
        with self._session():
            reply = self.link.ask(Request.METER)
        samples, per_1024, worst, arena, stack, *spent = struct.unpack(f"<Q4I{len(STAGES)}Q", reply)
        cycles, audio_s = 1024 / per_1024 if per_1024 else 0.0, samples / rate_hz
        stages = {name: ticks * cycles for name, ticks in zip(STAGES, spent, strict=True)}
        return Load(audio_s, stages, worst * cycles, arena, stack)

    @contextmanager
    def _session(self) -> Iterator[None]:
        try:
            yield
        except BoardRestarted:
            self._known = None
            raise

    @contextmanager
    def _tracks(self) -> Iterator[list[Track]]:
        with self._session():
            if self._known is None:
                status = self.status()
                shape = status.rate_hz, len(status.health)
                self._known = [Track(self.link, index, *shape) for index in range(status.models)]
            yield self._known


def _whole(seconds: float) -> int:
    return round(min(max(seconds, 0), 2**32 - 1))
