"""A PIC32 buoy's node, with its board and hull on serial ports."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest

from spyhop import packets as p
from spyhop_edge import checks, node, rest
from spyhop_edge.home import Home
from spyhop_edge.sentences import sentence
from spyhop_firmware.board import Board
from spyhop_firmware.host import HostBoard
from spyhop_firmware.line import Line
from tests.edge import sea
from tests.edge.rig import HOUR, MINUTE
from tests.edge.servers import Mosquitto, Terminal
from tests.processes import until


@pytest.fixture
def wired(tmp_path):
    host, stop, orders, seconds = HostBoard(), threading.Event(), bytearray(), []
    samples = np.rint(sea.quiet(0.01) * 32_767).astype(np.int16)

    def serve():
        while not stop.wait(0.005):
            host.play(np.tile(samples, (100 * seconds.pop() if seconds else 1, 1)))
            host.write(board.heard())
            board.say(host.read(host.in_waiting))
            hull.say(sentence("PSPYS", 25, 0, 80, 0))
            orders.extend(hull.heard())

    with ExitStack() as opened:
        board, hull = Terminal(tmp_path / "board"), Terminal(tmp_path / "hull")
        opened.callback(board.unplug)
        opened.callback(hull.unplug)
        (server := threading.Thread(target=serve)).start()
        opened.callback(server.join)
        opened.callback(stop.set)
        path = Home.create(tmp_path, "b", (42.9, 5.9), "127.0.0.1", p.public_text(p.new_key()), "").path
        text = path.read_text().replace("1883", str(opened.enter_context(Mosquitto(tmp_path)).port))
        text = text.replace('# board = ""', f'board = "{board.path}"')
        path.write_text(text.replace('# port = ""', f'port = "{hull.path}"', 1))
        yield Home.open(tmp_path), host, orders, seconds, board


def test_node_is_checked_and_then_with_nothing_to_do_has_the_board_switch_it_off(wired, monkeypatch):
    home, host, orders, seconds, _ = wired
    monkeypatch.setattr(rest, "AWAKE_S", 1)
    findings = {finding.part: finding for finding in checks.Checks(home, 1).run()}
    assert (findings["microphones"].grade, findings["hull"].detail) == (
        "ok",
        "depth 25.0 m, battery 80%, dry",
    )
    assert "boots" in findings["battery"].detail
    assert node.run(home, threading.Event()) and b"$PSPYO,25.0,0,KEEP" in orders
    assert host.node_powered
    seconds.append(31)
    until(lambda: not host.node_powered)


def test_node_whose_board_has_no_port_minds_the_hull_and_finds_the_board_later(wired, monkeypatch):
    home, _, orders, _, terminal = wired
    monkeypatch.setattr(rest, "AWAKE_S", 1)
    monkeypatch.setattr("spyhop_edge.board.RETRY_S", 0.1)
    away, stop = terminal.path.rename(terminal.path.with_name("away")), threading.Event()
    with ThreadPoolExecutor() as pool, ExitStack() as ended:
        ended.callback(stop.set)
        running = pool.submit(node.run, home, stop)
        until(lambda: b"$PSPYO,25.0,0,KEEP" in orders or running.done())
        away.rename(terminal.path)
        assert running.result(60)
    with Board.open(str(terminal.path)) as board:
        assert list(board.models()) == ["sperm", "fin"]


def test_line_is_opened_again_when_its_port_comes_back(tmp_path):
    terminal = Terminal(tmp_path / "board")
    line = Line(str(terminal.path))
    line.write(b"first")
    terminal.unplug()
    with pytest.raises(OSError, match="write failed"):
        line.write(b"lost")
    terminal.plug_in()
    line.write(b"again")
    assert until(terminal.heard) == b"again"
    line.close()
    terminal.unplug()


def test_node_wakes_for_its_retry_and_not_before_it_has_dived(rig):
    rig.link.network = False
    rig.whale()
    assert rest.rest_for(rig.buoy, awake_s=HOUR) is None
    rig.run(HOUR, until=lambda: rig.buoy.phase == "listening")
    assert 5 * MINUTE < rest.rest_for(rig.buoy, awake_s=HOUR).seconds < 10 * MINUTE


def test_whale_that_was_ignored_while_the_node_slept_is_renewed_not_new(rig):
    rig.whale()
    rig.run(10 * MINUTE)
    rest.begin(rig.buoy)
    rig.run(40 * MINUTE)
    rig.whale()
    assert [event.detail.renewal for event in rig.told("alert")] == [0, 1]
