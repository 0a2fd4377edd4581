"""The MIPS image on bare-metal QEMU, with the node's serial line on a pseudo-terminal."""

import os
import struct
import subprocess
import tempfile
import time
import tty
from contextlib import ExitStack
from pathlib import Path

from spyhop.errors import SpyhopError
from spyhop_firmware.host import Samples
from spyhop_firmware.image import BLOCK, CHANNELS, RATE_HZ
from spyhop_firmware.toolchain import bare_metal, tool

MACHINE = "-M malta -cpu 74Kf -m 16 -nodefaults -display none -no-reboot -semihosting"
COUNTING = "-icount shift=6,align=off,sleep=off"  # the core timer then counts instructions, exactly
PINS = struct.Struct("<II")  # blocks heard, node powered
SLOWEST = 20  # seconds for each second of audio, beyond which the image is taken to have hung


class Emulator:
    """A board with no models yet, at `device`. Its clock runs only while it has audio to play."""

    def __init__(self, *, dsp: bool = True, counting: bool = False) -> None:
        qemu, elf = tool("qemu-system-mipsel"), bare_metal("qemu", dsp=dsp)
        with ExitStack() as stack:
            self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="spyhop-")))
            (self._folder / "pins").touch()
            self._audio = stack.enter_context((self._folder / "audio").open("wb"))
            ours, theirs = os.openpty()
            stack.callback(os.close, ours)
            stack.callback(os.close, theirs)
            tty.setraw(theirs)
            self.device = os.ttyname(theirs)
            line = f"-add-fd fd={ours},set=1 -chardev pipe,id=node,path=/dev/fdset/1"
            options = f"{MACHINE} {line} -serial null -serial null -serial chardev:node {COUNTING * counting}"
            command = [qemu, *options.split(), "-kernel", str(elf)]
            self._qemu = stack.enter_context(
                subprocess.Popen(
                    command,
                    cwd=self._folder,
                    pass_fds=[ours],
                    stdin=subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                )
            )
            stack.callback(self._qemu.kill)
            self._wait(0)
            self._stack = stack.pop_all()

    def __enter__(self) -> Emulator:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def node_powered(self) -> bool:
        return bool(self._wait(0))

    def play(self, samples: Samples) -> None:
        """Returns once they have been heard."""
        self._audio.write(samples.astype("<i2", casting="safe").reshape(len(samples), CHANNELS).tobytes())
        self._audio.flush()
        self._wait(len(samples) / RATE_HZ)

    def _wait(self, audio_s: float) -> int:
        blocks = self._audio.tell() // (2 * BLOCK * CHANNELS)
        deadline = time.monotonic() + 60 + SLOWEST * audio_s
        while time.monotonic() < deadline:
            if self._qemu.poll() is not None:
                said = self._qemu.communicate()[1].decode(errors="replace").strip()
                raise SpyhopError(f"QEMU stopped with status {self._qemu.returncode}: {said or 'a fault'}")
            if (pins := (self._folder / "pins").read_bytes()) and PINS.unpack(pins)[0] == blocks:
                return PINS.unpack(pins)[1]
            time.sleep(0.005)
        raise SpyhopError("the firmware has hung in QEMU")
