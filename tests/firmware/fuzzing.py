"""Builds and seeds fuzz.c. For a long run: python -m tests.firmware.fuzzing SECONDS"""

import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from spyhop.frontend import FrontEnd
from spyhop_firmware.board import Board
from spyhop_firmware.host import HostBoard
from spyhop_firmware.image import pack
from spyhop_firmware.link import ARGUMENTS, HEADER, Request, frame, unframe
from spyhop_firmware.toolchain import build
from tests.firmware import kit

STRICT = ("-Wall", "-Wextra", "-Werror")
RAW_IMAGE, SEALED_IMAGE, RAW_LINE, FRAMED_LINE = range(4)
QUICK = (  # these reach their networks within a few blocks
    FrontEnd(64_000, 0.0005, 0.0005, 0.5, (2000, 6000, 10_000, 20_000), 4, 2),
    FrontEnd(4_000, 0.004, 0.002, 1.0, (250, 500, 1000, 1500), 2, 2),
)


@cache
def fuzzer():
    checks = ("-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all", "-DGUARD_ARENA")
    return build("clang", ["host"], ["-O1", "-g", *STRICT, *checks], [Path(__file__).with_name("fuzz.c")])


def conversation(image):
    """The frames that a node sends to load an image, read all that there is, and sleep."""
    host, sent = HostBoard(channels=2), []
    host.write = lambda data: (sent.append(data), HostBoard.write(host, data))
    board = Board(host)
    board.install(image)
    board.poll()
    for request in (Request.SNIPPET, Request.HAND_OVER, Request.METER):
        sent.append(frame(HEADER.pack(request, 0, 0, 1) + ARGUMENTS.pack(0, 0, 0)))
    board.sleep(10, quiet_s={"sperm": 5})
    return sent


def seeds():
    models = [kit.loudness_model("sperm", QUICK[0], 64), kit.random_model(1, QUICK[1], "fin")]
    images = [pack(models), pack(models[:1]), pack([kit.random_model(2, QUICK[1])])]
    for audio, image in enumerate(images):
        yield bytes([RAW_IMAGE]) + image
        yield bytes([SEALED_IMAGE + 4 * (audio + 5)]) + image
    frames = conversation(images[1])
    messages = [message[:4] + b"\1\0\0\0" + message[8:] for message in (unframe(f[1:-1]) for f in frames)]
    yield bytes([RAW_LINE]) + b"".join(frames)
    steps = (len(m).to_bytes(2, "little") + m + b"\0\0" * (m[0] == Request.TRACK) * 3 for m in messages)
    yield bytes([FRAMED_LINE + 4 * 6]) + b"".join(steps)


def fuzz(folder, *options):
    for number, seed in enumerate(seeds()):
        (folder / f"seed{number}").write_bytes(seed)
    command = [fuzzer(), "-seed=1", "-timeout=60", f"-artifact_prefix={folder}/", *options, folder]
    return subprocess.run(command, capture_output=True, text=True)


if __name__ == "__main__":
    kept = Path(tempfile.mkdtemp(prefix="spyhop-fuzz-"))
    done = fuzz(kept, f"-max_total_time={int(sys.argv[1])}", "-print_final_stats=1")
    print(done.stderr[-4000:], f"The inputs are in {kept}")
    sys.exit(done.returncode)
