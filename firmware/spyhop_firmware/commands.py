"""`spyhop firmware`"""

import json as json_format
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from spyhop.errors import SpyhopError

if TYPE_CHECKING:
    from spyhop.model import Model

app = App(name="firmware", help="Builds, loads and measures the PIC32's firmware.")

Flag = Annotated[bool, Parameter(negative="")]
MOST_RECORDER_BYTES = 10_000_000


def _models(names: tuple[str, ...]) -> list[Model]:
    from spyhop.model import DEFAULT_SPECIES, load_model

    return [load_model(name) for name in names or DEFAULT_SPECIES]


@app.command
def export(*models: str, output: Path = Path("models.image")) -> None:
    """Turns model files into one checksummed image of tables and weights.

    Parameters
    ----------
    models
        Model files, or the names of shipped models. The default is sperm and fin.
    output
        The image to write.
    """
    from spyhop_firmware.board import Board
    from spyhop_firmware.host import HostBoard
    from spyhop_firmware.image import MOST_BYTES, checksum, is_image, pack

    if output.suffix.lower() == ".onnx":
        raise SpyhopError(f"{output}: an image is not a model file; give it another name")
    if output.is_file() and output.stat().st_size and not is_image(output):
        raise SpyhopError(f"{output}: exists, and is not an image; give another --output")
    image, board = pack(_models(models)), Board(HostBoard())
    board.install(image)  # the firmware itself is the judge of what fits
    output.write_bytes(image)
    print(
        f"{output}: {' and '.join(board.models())}, checksum {checksum(image):08x}; "
        f"{len(image):,} of {MOST_BYTES:,} bytes of flash, and {board.load().arena_bytes:,} of RAM"
    )


@app.command
def build(*, output: Path = Path("spyhop.hex"), recorder: Path | None = None) -> None:
    """Cross-compiles the firmware for the PIC32MZ2064DA, as Intel HEX with an ELF file beside it.

    Parameters
    ----------
    output
        The file to give the programmer.
    recorder
        A C file that defines `record_block`, which then gets every raw block.
    """
    from spyhop_firmware.toolchain import bare_metal, defines, intel_hex

    if output.suffix.lower() != ".hex":
        raise SpyhopError(f"{output}: the name must end in .hex")
    if recorder and (
        recorder.stat().st_size > MOST_RECORDER_BYTES or not recorder.is_file() or recorder.suffix != ".c"
    ):
        raise SpyhopError(f"{recorder}: the recorder must be a C file, named *.c and at most 10 MB")
    elf = bare_metal("pic32mz", extra=[recorder.absolute()] if recorder else [])
    if recorder and not defines(elf, "record_block"):
        raise SpyhopError(f"{recorder}: does not define record_block, so nothing would be recorded")
    output.write_bytes(intel_hex(elf))
    output.with_suffix(".elf").write_bytes(elf.read_bytes())
    print(f"{output}: program the chip with this, then give it models with `spyhop firmware load`")


@app.command
def load(device: str, /, *models: str) -> None:
    """Loads models into a board over its serial line. Until they pass its checks, it keeps the ones it has.

    Parameters
    ----------
    device
        The serial port, such as /dev/ttyAMA0.
    models
        One exported image, or model files, or the names of shipped models. The default is sperm and fin.
    """
    from spyhop_firmware.board import AT_WORK_S, Board
    from spyhop_firmware.image import pack, read_image

    image = (len(models) == 1 and read_image(Path(models[0]))) or pack(_models(models))
    with Board.open(device, AT_WORK_S) as board:
        done = "now runs" if board.install(image) else "already runs"
        print(f"{device} {done} {' and '.join(board.models())}, checksum {board.status().image:08x}")


@app.command
def status(device: str, /, *, json: Flag = False) -> None:
    """Shows a board's clock, health, models and processor load.

    Parameters
    ----------
    device
        The serial port, such as /dev/ttyAMA0.
    json
        Print one JSON object.
    """
    from spyhop_firmware.board import AT_WORK_S, Board

    with Board.open(device, AT_WORK_S) as board:
        load = board.load()
        said = asdict(board.status()) | {
            "models": board.models(),
            "calling": board.calling(),
            "cycles_per_audio_s": round(sum(load.per_audio_s().values())),
            "worst_block_cycles": round(load.worst_block),
            "stack_used_bytes": load.stack_bytes,
        }
    said["image"] = f"{said['image']:08x}"
    if json:
        print(json_format.dumps(said))
    else:
        print("\n".join(f"{name:<20}{json_format.dumps(value)}" for name, value in said.items()))


@app.command
def bench(*models: str, json: Flag = False) -> None:
    """Counts instructions on bare-metal QEMU, by stage and beside the plain C build, and measures memory.

    Parameters
    ----------
    models
        Model files, or the names of shipped models. The default is sperm and fin.
    json
        Print one JSON object.
    """
    from spyhop_firmware import bench as benchmark

    found = benchmark.bench(_models(models))
    if json:
        print(json_format.dumps(asdict(found)))
        return
    rows = [(name, count, found.plain_c_stages[name]) for name, count in found.stages.items()]
    rows.append(("total", found.instructions_per_audio_s, found.plain_c_instructions_per_audio_s))
    print(f"Instructions for each second of audio\n{'':<12}{'DSP r2':>12}{'plain C':>12}")
    print("\n".join(f"{name:<12}{dsp:>12,}{plain:>12,}" for name, dsp, plain in rows))
    print(
        f"\nAt one cycle each, that is {found.instructions_per_audio_s / benchmark.CLOCK_HZ:.1%} of 200 MHz. "
        "These are emulated instructions, not cycles on silicon.\n"
        f"Worst block {found.worst_block_instructions:,} instructions, of {found.block_deadline_cycles:,}\n"
        f"RAM         {found.ram_bytes:,} bytes, of which models and evidence use {found.arena_used_bytes:,} "
        f"and the stack {found.stack_used_bytes:,}\n"
        f"Flash       {found.flash_bytes:,} bytes: {found.code_bytes:,} of code, "
        f"and two slots for an image of {found.image_bytes:,}"
    )
