"""The cross-compiled images: one run on QEMU, the other linked for the PIC32."""

import struct

import numpy as np
import pytest

from spyhop.model import load_model
from spyhop_firmware.board import Board
from spyhop_firmware.emulator import Emulator
from spyhop_firmware.host import HostBoard
from spyhop_firmware.image import MOST_TRACKS
from spyhop_firmware.toolchain import CROSS, bare_metal, intel_hex, run, section_bytes
from tests.firmware import kit
from tests.firmware.fuzzing import STRICT
from tests.firmware.kit import pcm, sea

pytestmark = kit.needs_qemu


def trying_audio():
    full_scale = np.sign(sea(2, channels=5)) * 40_000
    whales = kit.whales(8) * 32768 + sea(8, 10, channels=5)
    return pcm(np.concatenate([whales, full_scale, sea(2, 0.7, channels=5), np.zeros((20_000, 5))]))


@pytest.mark.parametrize("dsp", [True, False])
def test_mips_and_host_agree_bit_for_bit(dsp):
    shipped = [load_model("sperm"), load_model("fin")]
    odd = [kit.random_model(seed, each, f"odd {seed}") for seed, each in enumerate(kit.FRONT_ENDS[1:], 1)]
    audio = trying_audio()
    with Emulator(dsp=dsp) as emulator, Board.open(emulator.device) as mips:
        for models in (shipped, odd[:MOST_TRACKS], odd[MOST_TRACKS:]):
            mips.install(models)
            emulator.play(audio[: len(audio) // 256 * 256])
            host = HostBoard(models)
            host.play(audio)
            ours, theirs = mips.evidence(), Board(host).evidence()
            kit.same_evidence(ours, theirs)
            assert len(ours.scores) == len(models) and all(s.logits.std() > 0 for s in ours.scores)
            assert mips.load().stack_bytes < 4096


def test_instruction_count_is_repeatable():
    counts = []
    for _ in range(2):
        with Emulator(counting=True) as emulator, Board.open(emulator.device) as board:
            board.install(kit.plain_models())
            emulator.play(pcm(sea(1, channels=5)))
            counts.append(board.load().per_audio_s()["spectrum"])
    assert counts[0] == pytest.approx(counts[1], rel=1e-3) and counts[0] > 10 * kit.RATE_HZ


def test_pic32_image_fits_and_uses_the_dsp_but_no_float_or_library():
    elf = bare_metal("pic32mz", flags=STRICT)
    sections = section_bytes(elf)
    assert sections.pop(".bss") <= 448 * 1024 and sum(sections.values()) <= 256 * 1024
    code = run(f"{CROSS}objdump", "-d", elf)
    assert all(name in code for name in ("dpau.h.qbl", "mulq_rs.w", "addqh.w", "wait")) and "$f" not in code
    assert run(f"{CROSS}nm", "-u", elf).split() in ([], ["w", "record_block"])


def test_hex_file_lies_in_the_chips_flash():
    lines = intel_hex(bare_metal("pic32mz", flags=STRICT)).decode().split()
    memory, base = {}, 0
    for record in (bytes.fromhex(line[1:]) for line in lines):
        if record[3] == 4:
            base = int.from_bytes(record[4:6]) << 16
        elif record[3] == 0:
            memory |= dict(enumerate(record[4:-1], base + int.from_bytes(record[1:3])))
    program, boot = range(0x1D00_0000, 0x1D00_8000), range(0x1FC0_0000, 0x1FC1_0000)
    assert all(address in program or address in boot for address in memory)
    assert program[0] in memory and boot[0] in memory
    pll, clock, _ = struct.unpack("<3I", bytes(memory[0x1FC0_FFC4 + i] for i in range(12)))
    assert 24 / ((pll & 7) + 1) * ((pll >> 8 & 127) + 1) / 2 ** (pll >> 16 & 7) == 200
    assert clock & 7 == 1 and clock >> 23 & 1  # the PLL, and the watchdog
