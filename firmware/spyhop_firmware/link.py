"""The node's end of the serial line: frames, sequence numbers and retries. docs/serial.md has every byte."""

import secrets
import struct
import zlib
from enum import IntEnum
from typing import Protocol

from spyhop.errors import SpyhopError

END, ESCAPE = b"\xc0", b"\xdb"
HEADER = struct.Struct("<BBHI")  # kind, result, sequence, session
ARGUMENTS = struct.Struct("<IIQ")  # track, part, value
REPLY = 0x80
DATA_BYTES = 2048
TRIES = 12
NOISE_BYTES = 20_000  # read without a reply before a request is repeated

Request = IntEnum("Request", "HELLO STATUS TRACK READ SNIPPET HAND_OVER QUIET SLEEP ERASE WRITE COMMIT METER")
NO_SESSION = 2
REFUSALS = {
    1: "it did not understand a request, so its firmware is of another version",
    3: "its flash could not be written",
    4: "the image is damaged",
    5: "the image is in a format that its firmware does not know",
    6: "the image is for another sample rate",
    7: "the image holds a size or a table that the firmware cannot run",
    8: "the models need more memory than it has; use fewer bands or channels, or shorter dilations",
    9: "the models would take over half of its processor in their busiest block; use fewer weights",
}


class BoardSilent(SpyhopError):
    """No sound reply came, however often the request was repeated."""


class BoardRestarted(SpyhopError):
    """The board has lost what it held, and its clock began again. The next request starts a new session."""


class Stream(Protocol):
    """The part of pyserial that a link uses. `read` gives nothing once it has waited long enough."""

    @property
    def in_waiting(self) -> int: ...

    def read(self, size: int, /) -> bytes: ...

    def write(self, data: bytes, /) -> int | None: ...


def frame(message: bytes) -> bytes:
    checked = message + zlib.crc32(message).to_bytes(4, "little")
    return END + checked.replace(ESCAPE, b"\xdb\xdd").replace(END, b"\xdb\xdc") + END


def unframe(escaped: bytes) -> bytes | None:
    """The message that lay between two delimiters, unless it is damaged."""
    checked = escaped.replace(b"\xdb\xdc", END).replace(b"\xdb\xdd", ESCAPE)
    sound = len(checked) > 4 and zlib.crc32(checked[:-4]) == int.from_bytes(checked[-4:], "little")
    return checked[:-4] if sound else None


class Link:
    """`patience_s` is how long the node may then be silent before the board takes it to have hung."""

    def __init__(self, stream: Stream, patience_s: int) -> None:
        self.stream, self.patience_s = stream, patience_s
        self.retries = 0
        self._session = self._sequence = 0

    def ask(self, kind: Request, track: int = 0, part: int = 0, value: int = 0, data: bytes = b"") -> bytes:
        if not self._session:
            session = secrets.randbelow(2**32 - 1) + 1
            self._exchange(session, Request.HELLO, ARGUMENTS.pack(0, self.patience_s, 0))
            self._session = session
        return self._exchange(self._session, kind, ARGUMENTS.pack(track, part, value) + data)

    def _exchange(self, session: int, kind: Request, body: bytes) -> bytes:
        self._sequence = (self._sequence + 1) % 2**16
        request = frame(HEADER.pack(kind, 0, self._sequence, session) + body)
        for _ in range(TRIES):
            try:
                self.stream.write(request)
                reply = self._reply((kind | REPLY, self._sequence, session))
            except OSError as error:  # pyserial's errors too
                raise BoardSilent(f"the board's serial port failed: {error}") from error
            if reply:
                break
            self.retries += 1
        else:
            raise BoardSilent("the board does not answer; check its power, the wiring and the port's name")
        if reply[1] == NO_SESSION:
            self._session = 0
            raise BoardRestarted("the board restarted, and lost what it had heard")
        if reply[1]:
            raise SpyhopError(f"the firmware refused: {REFUSALS.get(reply[1], f'result {reply[1]}')}")
        return reply[HEADER.size :]

    def _reply(self, expected: tuple[int, int, int]) -> bytes | None:
        unfinished, heard = b"", 0
        while heard < NOISE_BYTES and (more := self.stream.read(self.stream.in_waiting or 1)):
            heard += len(more)
            *whole, unfinished = (unfinished + more).split(END)
            for message in filter(None, map(unframe, whole)):
                if len(message) >= HEADER.size:
                    kind, _, sequence, session = HEADER.unpack_from(message)
                    if (kind, sequence, session) == expected:
                        return message
        return None
