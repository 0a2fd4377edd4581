"""What fits, and that nothing takes away the image that works."""

import zlib
from dataclasses import replace

import numpy as np
import pytest

from spyhop.errors import SpyhopError
from spyhop.layers import Head
from spyhop_firmware.board import Board
from spyhop_firmware.host import HostBoard
from spyhop_firmware.image import checksum, pack
from spyhop_firmware.tables import words
from tests.firmware import kit

pytestmark = kit.needs_cc

OLD, NEW = pack(kit.plain_models()), pack([kit.random_model(1, kit.CLICKS)])


def after_reset(host):
    host.reset()
    return Board(host).status().image


def test_newest_image_runs_and_outlasts_a_reset(host):
    for image in (NEW, OLD, NEW):
        assert Board(host).install(image)
        assert after_reset(host) == checksum(image)
    assert Board(host).models() == {"odd": kit.random_model(1, kit.CLICKS).sha256}


def test_damaged_image_never_replaces_the_working_one(host):
    for at in [0, 4, 8, 11, 12, *np.random.default_rng(0).integers(0, len(NEW), 20)]:
        for damaged in (NEW[:at] + bytes([NEW[at] ^ 4]) + NEW[at + 1 :], NEW[: max(8, at)]):
            with pytest.raises(SpyhopError, match="damaged"):
                Board(host).install(damaged)
            assert Board(host).status().image == after_reset(host) == checksum(OLD)


def test_loss_of_power_at_any_step_leaves_a_working_image(host):
    class PowerLost(Exception):
        pass

    def write(data):
        HostBoard.write(host, data)
        if not steps.pop():
            raise PowerLost

    running = []
    while checksum(NEW) not in running:
        steps, host.write = list(range(len(running) + 1)), write
        with pytest.raises(PowerLost):
            Board(host).install(NEW)
        del host.write
        running.append(after_reset(host))
    assert len(running) > 6 and set(running[:-1]) == {checksum(OLD)}


def test_image_that_decays_in_flash_gives_way_to_the_one_before(host):
    Board(host).install(NEW)
    host.flash[1, 500] ^= 1
    assert after_reset(host) == checksum(OLD)
    assert Board(host).install(NEW) and after_reset(host) == checksum(NEW)


@pytest.mark.parametrize(
    ("at", "value", "reason"), [(12, 3, "format"), (16, 32_000, "rate"), (20, 2, "a size")]
)
def test_sound_image_for_other_firmware_is_refused(board, at, value, reason):
    checked = NEW[8:at] + words(value) + NEW[at + 4 :]
    with pytest.raises(SpyhopError, match=reason):
        board.install(NEW[:4] + words(zlib.crc32(checked)) + checked)


def test_image_of_the_first_format_still_runs(board):
    checked = NEW[8:12] + words(1) + NEW[16:]  # which differs only in having no sweeps
    assert board.install(NEW[:4] + words(zlib.crc32(checked)) + checked)


def one_conv(front_end, outputs, taps, **shape):
    conv = kit.random_conv(np.random.default_rng(0), 7, outputs, taps, in_zero=0, out_zero=0, **shape)
    return kit.model_of("sperm", front_end, [conv, Head(np.ones(outputs, np.int8), 0, 0, 0.01)])


@pytest.mark.parametrize(
    ("front_end", "shape", "reason"),
    [
        (replace(kit.CLICKS, frame_s=0.005), (8, 3, 1), "320 samples .* power of two"),
        (replace(kit.CLICKS, frame_s=0.016), (8, 3, 1), "longer than the 8 ms"),
        (replace(kit.CLICKS, rate_hz=128_000), (8, 3, 1), "rates up to 64,000"),
        (kit.CLICKS, (600, 3, 1), "600 channels"),
        (kit.CLICKS, (256, 64, 1), "its flash has room"),
        (kit.CLICKS, (8, 9, 4000), "more memory"),
        (replace(kit.CLICKS, hop_s=0.001), (512, 24, 1), "half of its processor"),
    ],
)
def test_model_that_does_not_fit_is_refused_with_the_reason(front_end, shape, reason):
    model = one_conv(front_end, *shape[:2], dilation=shape[2])
    with pytest.raises(SpyhopError, match=reason):
        HostBoard([replace(model, stride=64)])
