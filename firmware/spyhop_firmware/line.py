"""The serial port that a board is on."""

import errno
import os
from typing import Any

import serial

BAUD = 1_000_000
REPLY_WAIT_S = 0.5


class Line(serial.Serial):
    """A request opens it if need be, so the port may come late, or go and come back."""

    def __init__(self, device: str) -> None:
        super().__init__(None, BAUD, timeout=REPLY_WAIT_S, write_timeout=5, exclusive=True)
        self.port = device

    def write(self, data: Any, /) -> int | None:
        try:
            if not self.is_open:
                self.open()
            return super().write(data)
        except OSError:
            self.close()
            raise


def port_problem(error: Exception) -> str:
    """What pyserial could not do with a port, without the port's name that it repeats."""
    match getattr(error, "errno", None):
        case None:
            return "it is not a serial port" if os.strerror(errno.ENOTTY) in str(error) else str(error)
        case errno.EAGAIN:
            return "another program has it open; stop that first"
        case errno.EACCES:
            return "permission denied; add this user to the dialout group"
        case number:
            return os.strerror(number)
