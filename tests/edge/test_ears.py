from types import SimpleNamespace

import numpy as np
import pytest

from spyhop import packets as p
from spyhop.arrays import PYRAMID
from spyhop.blocks import Block
from spyhop.model import load_model
from spyhop_edge import rest
from spyhop_edge.board import BoardEars
from spyhop_edge.ears import AudioEars
from spyhop_edge.seams import Heading
from spyhop_edge.ships import ShipWatch
from spyhop_firmware.board import Board
from spyhop_firmware.host import HostBoard
from tests.edge import sea
from tests.edge.rig import HOUR, MINUTE

RATE_HZ = sea.RATE_HZ
ARRAY = {"array_m": PYRAMID.positions_m}


@pytest.fixture(scope="module")
def clicks():
    return sea.clicks(40)


def play(rig, samples, block_s=0.1, **options):
    for block in np.split(samples, round(len(samples) / RATE_HZ / block_s)):
        rig.pass_time(block_s)
        rig.buoy.step(Block(block, RATE_HZ), **options)


def play_to_board(rig, host, samples):
    for block in np.split(np.rint(samples * 32_767).astype(np.int16), len(samples) // RATE_HZ):
        host.play(block)
        rig.pass_time(1)
        if rig.buoy:
            rig.buoy.step()


def delivered(rig):
    rig.run(3 * MINUTE)
    [alert] = rig.shore.alerts
    return alert, p.unpack_bundle(p.join_chunks(rig.shore.chunks))


def test_report_has_the_true_bearing_and_all_the_evidence(make_rig, clicks):
    compass = SimpleNamespace(heading=lambda: Heading(100))
    rig = make_rig(ears=False, audio=ARRAY, compass=compass)
    play(rig, clicks)
    alert, bundle = delivered(rig)
    assert (alert.species, alert.tracks) == ("sperm", 1)
    assert alert.direction.bearing_deg == pytest.approx(160, abs=2)
    assert alert.direction.elevation_deg == pytest.approx(-30, abs=3)
    evidence = bundle.evidence
    assert "sperm" in {scores.species for scores in evidence.scores}
    assert evidence.snippets[0].samples.shape[1] == 5 and evidence.audio.rate_hz == 32_000
    assert evidence.click_frames and bundle.array_m == PYRAMID.positions_m and bundle.depth_m == 25
    assert {orientation.heading_deg for orientation in bundle.orientations} == {100}


def test_short_blocks_are_heard_together_and_a_long_one_at_once():
    ears, calm = AudioEars("onnx", 15), sea.quiet(3)
    ears.use([load_model("sperm")])
    blocks = [*np.split(calm[: 2 * RATE_HZ], 20), calm[2 * RATE_HZ :]]
    heard = [ears.hear(Block(block, RATE_HZ), end_s=10, deaf_until_s=0) for block in blocks]
    assert [each.listened_s for each in heard] == [0] * 19 + [2, 1]


def test_silent_compass_gives_no_bearing_rather_than_a_wrong_one(make_rig, clicks):
    rig = make_rig(ears=False, audio=ARRAY, compass=SimpleNamespace(heading=lambda: None))
    play(rig, clicks, 1)
    alert, bundle = delivered(rig)
    assert alert.direction is None and bundle.array_m == ()


def test_card_fault_is_shown_to_shore_once_and_does_not_hide_the_next_whale(make_rig, clicks):
    rig, fault = make_rig(ears=False, dives=False, audio=ARRAY), np.repeat(clicks[:, :1], 5, axis=1)
    play(rig, np.concatenate([fault, fault]), 1)
    assert [event.detail.direction for event in rig.told("alert")] == [None]
    play(rig, clicks, 1)
    shown, whale = rig.shore.alerts
    assert whale.direction and whale.encounter != shown.encounter and "card" in rig.buoy.health().alarms


def test_sound_while_the_pump_runs_is_not_heard(make_rig, clicks):
    rig = make_rig(ears=False)
    rig.hull.trimming = True
    play(rig, clicks, 1)
    assert not rig.told("alert")


def test_effort_counts_gaps_overruns_lag_and_faulty_channels(make_rig):
    rig, samples = make_rig(ears=False), sea.quiet(10)
    samples[:, 0], samples[:, 3] = 0, np.sign(samples[:, 3])
    play(rig, samples)
    rig.pass_time(20)
    rig.buoy.step(Block(samples[:RATE_HZ], RATE_HZ, after_gap=True), lag_s=4, overruns=1)
    [effort] = rig.buoy.memory.effort.take(rig.buoy.time)
    assert (effort.seconds, effort.listened_s, effort.gaps, effort.overruns, effort.lag_s) == (
        30,
        11,
        1,
        1,
        4,
    )
    assert (effort.dead_channels, effort.clipped_channels) == ((1,), (4,))


@pytest.mark.parametrize("gain", [1e-4, 1])
def test_ship_is_closing_only_while_it_is_loud_and_growing(gain):
    random, watch, closing_m = np.random.default_rng(0), ShipWatch(15), []
    for second in range(2400):
        along_m = 10 * (2000 - second)
        level = 1 + 20_000 / np.hypot(along_m, 200)  # 20 dB over the sea at 2 km
        watch.hear((gain * level * random.normal(size=2000)).astype(np.float32), 2000)
        closing_m += [along_m] * watch.closing
    assert set(range(0, 1500, 10)) <= set(closing_m) and min(closing_m) > -900 and max(closing_m) < 3000


def test_loud_whale_is_no_ship(clicks):
    watch, calm = ShipWatch(3), sea.quiet(40, channels=1)
    for samples in (calm, calm, calm, clicks, clicks):
        watch.hear(samples[:, 0], RATE_HZ)
        assert not watch.closing


def test_board_wakes_the_node_which_sends_the_same_report_and_sleeps_through_that_whale(make_rig, clicks):
    host, calm = HostBoard(), sea.quiet(10)
    rig = make_rig(ears=BoardEars(Board(host)), audio=ARRAY)
    play_to_board(rig, host, calm)
    assert rest.rest_for(rig.buoy, awake_s=10) is None
    resting = rest.rest_for(rig.buoy, awake_s=100)
    assert resting.seconds == pytest.approx(12 * HOUR, abs=20) and rig.ears.sleep(resting.seconds, {})
    rig.buoy.close()
    rig.buoy = None
    play_to_board(rig, host, np.tile(calm, (4, 1)))
    assert not host.node_powered
    play_to_board(rig, host, clicks)
    assert host.node_powered
    rig.ears = BoardEars(Board(host))
    rig.start()
    assert rest.rest_for(rig.buoy, awake_s=100) is None
    alert, bundle = delivered(rig)
    assert alert.direction.bearing_deg == pytest.approx(60, abs=2) and bundle.evidence.click_frames
    assert sum(effort.listened_s for effort in rig.shore.check_ins[0].efforts) == pytest.approx(90, abs=1)
    rig.run(HOUR, until=lambda: rig.buoy.phase == "listening")
    assert rest.rest_for(rig.buoy, awake_s=100).quiet_s["sperm"] == pytest.approx(41 * MINUTE, abs=2 * MINUTE)
