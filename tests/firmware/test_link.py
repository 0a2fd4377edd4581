"""The serial line under noise, and a reset at either end."""

from pathlib import Path

import numpy as np
import pytest

from spyhop.errors import SpyhopError
from spyhop_firmware.board import Board
from spyhop_firmware.host import HostBoard
from spyhop_firmware.link import ARGUMENTS, END, HEADER, BoardRestarted, BoardSilent, Request, frame, unframe
from tests.firmware import kit
from tests.firmware.kit import pcm, sea, with_clicks

pytestmark = kit.needs_cc


class Line:
    """Passes what goes each way through `spoil`."""

    in_waiting = 0

    def __init__(self, host, spoil):
        self.host, self.spoil, self.unread = host, spoil, b""

    def write(self, data):
        self.host.write(self.spoil(data))
        self.unread += self.spoil(self.host.read(self.host.in_waiting))

    def read(self, size):
        read, self.unread = self.unread[:700], self.unread[700:]
        return read


def noise(seed):
    rng, late = np.random.default_rng(seed), []

    def spoil(data):
        at = rng.integers(len(data) + 1)
        late.append(data)
        faults = [b"", data[:at], data[:at] + rng.bytes(1) + data[at + 1 :], rng.bytes(3000) + data, data * 2]
        faults.append(b"".join(late[-4::2]))  # earlier frames, and echoes of them
        return faults[rng.integers(len(faults))] if rng.random() < 0.2 else data

    return spoil


def test_frame_is_as_specified():
    assert frame(b"123456789") == b"\xc0123456789\x26\x39\xf4\xcb\xc0"  # CRC-32's published check value
    assert frame(b"\xc0\xdb\xdc")[1:6] == b"\xdb\xdc\xdb\xdd\xdc"
    assert unframe(frame(b"\xc0\xdb\xdc\xdb\xdd")[1:-1]) == b"\xc0\xdb\xdc\xdb\xdd"


def test_hello_in_the_manual_is_what_the_node_sends_and_the_board_answers():
    host = HostBoard(channels=5)
    hello = frame(HEADER.pack(Request.HELLO, 0, 1, 0x12345678) + ARGUMENTS.pack(0, 120, 0))
    assert hello.hex(" ").upper() in (Path(__file__).parents[2] / "docs/serial.md").read_text("utf-8")
    host.write(hello)
    reply = unframe(host.read(host.in_waiting)[1:-1])
    assert reply[:8] == bytes.fromhex("81 00 0100 78563412") and len(reply) == 8 + 2 * 8 + 9 * 4 + 5


@pytest.mark.parametrize("seed", range(5))
def test_noisy_line_changes_nothing_but_the_count_of_retries(seed):
    audio, clean, host = pcm(with_clicks(sea(6, channels=5), np.arange(1, 5, 0.4))), HostBoard(), HostBoard()
    boards = Board(clean), Board(Line(host, noise(seed)))
    for board, each in zip(boards, (clean, host), strict=True):
        board.install(kit.plain_models())
        each.play(audio)
    np.testing.assert_equal(*(kit.logits_by_species(board.poll()) for board in boards))
    kit.same_evidence(*(board.evidence() for board in boards))
    assert boards[1].link.retries > 5 and boards[1].status().damaged_frames > 5


def test_every_request_can_be_repeated():
    host = HostBoard(channels=1)
    board = Board(Line(host, lambda data: data * 2))
    assert board.install(kit.plain_models())
    host.play(pcm(sea(3)))
    assert board.poll() and not board.poll() and not board.install(kit.plain_models())


def test_reset_of_the_board_is_reported_once_and_survived(host, board):
    host.play(pcm(sea(5)))
    board.poll()
    host.reset()
    host.play(pcm(sea(8)))
    with pytest.raises(BoardRestarted):
        board.poll()
    assert board.poll()[0].start_s == 0 and board.status().now_s == 8


def test_node_that_died_within_a_frame_can_start_again(host):
    host.write(frame(bytes(range(200)))[:100] + b"\xdb")
    board = Board(host)
    assert board.status().models == 2 and board.link.retries == 0


def test_poll_that_fails_half_way_loses_no_scores(host):
    def asks_for_fin(data):
        message = unframe(data[1:-1])
        return message and message[0] == Request.READ and message[8] == 1

    cut = []
    board = Board(Line(host, lambda data: b"" if cut and asks_for_fin(data) else data))
    board.poll()
    host.play(pcm(sea(8)))
    cut.append(True)
    with pytest.raises(BoardSilent):
        board.poll()
    cut.clear()
    assert [(scores.species, scores.start_s) for scores in board.poll()] == [("sperm", 0), ("fin", 0)]


def test_port_that_babbles_is_given_up_on():
    class Babbler(Line):
        def read(self, size):
            return b"$GPGGA,123519" * 50 + END

    with pytest.raises(BoardSilent, match="does not answer"):
        Board(Babbler(HostBoard(), bytes)).status()


@pytest.mark.parametrize(
    "asked", [(Request.READ, 2, 0), (Request.READ, 0, 9), (Request.SNIPPET, 1, 0), (99, 0, 0)]
)
def test_request_for_what_does_not_exist_is_refused(board, asked):
    with pytest.raises(SpyhopError, match="did not understand"):
        board.link.ask(*asked)
