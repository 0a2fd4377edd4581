"""NMEA 0183 sentences on a serial port that may be unplugged. No call waits."""

import logging
import termios
import time
from collections.abc import Collection
from contextlib import suppress

import serial
from pynmeagps import calc_checksum

from spyhop_edge.settings import SerialSettings
from spyhop_firmware.line import port_problem

FRESH_S = 3.0
REOPEN_S = 2.0
MAX_LINE = 200  # the standard allows 82

log = logging.getLogger(__name__)


def sentence(*fields: object) -> bytes:
    text = ",".join(map(str, fields))
    return f"${text}*{calc_checksum(text)}\r\n".encode()


def fields_of(line: bytes) -> list[str] | None:
    """None unless the checksum is there and right."""
    text, _, checksum = line.rpartition(b"$")[2].strip().decode("latin-1").rpartition("*")
    return text.split(",") if text and checksum.upper() == calc_checksum(text) else None


class SentencePort:
    def __init__(self, settings: SerialSettings) -> None:
        self.name, self._baud = settings.port, settings.baud
        self._serial: serial.Serial | None = None
        self._partial = b""
        self._read_s = self._retry_s = -FRESH_S
        self.problem: str | None = None
        self.bytes_read = 0

    def read(self, kinds: Collection[bytes]) -> list[list[str]]:
        """The fields of each new sentence whose address ends in one of the three-letter `kinds`."""
        now_s = time.monotonic()
        try:
            if not (port := self._port(now_s)):
                return []
            if now_s - self._read_s > FRESH_S:  # nothing says how old the waiting bytes are
                port.reset_input_buffer()
                self._partial = b""
            self._read_s, data = now_s, port.read(4096)
        except (OSError, ValueError, termios.error) as error:
            self._lose(error, now_s)
            return []
        self.bytes_read += len(data)
        *lines, partial = (self._partial + data).replace(b"\r", b"\n").split(b"\n")
        self._partial = partial[-MAX_LINE:]
        wanted = (line for line in lines if line.rpartition(b"$")[2].partition(b",")[0][-3:] in kinds)
        return [fields for line in wanted if (fields := fields_of(line))]

    def write(self, *fields: object) -> None:
        try:
            if self._serial:
                self._serial.write(sentence(*fields))
        except OSError as error:
            self._lose(error, time.monotonic())

    def close(self) -> None:
        if self._serial:
            with suppress(OSError):
                self._serial.close()
        self._serial = None

    def _port(self, now_s: float) -> serial.Serial | None:
        if not self._serial and now_s >= self._retry_s:
            self._serial = serial.Serial(self.name, self._baud, timeout=0, write_timeout=0, exclusive=True)
            self._partial, self.problem = b"", None
        return self._serial

    def _lose(self, error: Exception, now_s: float) -> None:
        self.close()
        problem, self._retry_s = port_problem(error), now_s + REOPEN_S
        if problem != self.problem:
            log.warning("%s: %s", self.name, problem)
        self.problem = problem
