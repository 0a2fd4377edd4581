import json

import pytest

from spyhop.errors import SpyhopError
from spyhop_simulator.scenario import Body, Fault, Ferry, Network, Noise, Scenario, Whale
from spyhop_simulator.simulate import simulate
from tests.simulator.running import spyhop

SPERM = Whale(species="sperm", minutes=1, bearing_deg=310, snr_db=25)
BRISK = {"buoy": Body(ascent_m_s=2.5, pump_s=3), "link": Network(attach_s=5), "rate_hz": 48_000}


def test_the_command_sets_the_truth_beside_what_was_found(tmp_path):
    done = spyhop("simulate", "quick", "--json", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    result = json.loads(done.stdout)
    sperm, fin = result["whales"]
    assert [alert["species"] for alert in result["alerts"]] == ["sperm", "fin"]
    assert abs(sperm["bearing_error_deg"]) < 4 and fin["bearing_deg"] is None
    assert all(25 / 0.3 + 30 < whale["latency_s"] < 240 for whale in (sperm, fin))
    assert (result["surfacings"], result["false_surfacings"], result["missed"], result["lost"]) == (
        2,
        0,
        0,
        0,
    )
    assert result["bytes_up"] > 10_000 and result["energy_wh"]["pump"] > 0
    assert (tmp_path / "runs/quick.png").read_bytes().startswith(b"\x89PNG")


def test_a_whale_that_a_deaf_buoy_misses_is_reported_as_missed(tmp_path):
    (tmp_path / "deaf.toml").write_text(
        'description = "$5 [/buoy] ^_^ $"\nminutes = 0.3\nwhales = [{ species = "sperm", snr_db = 25 }]\n'
        'faults = [{ kind = "no_audio" }]'
    )
    done = spyhop("simulate", "deaf.toml", "--timeline", "deaf.svg", "--keep", "my sea", cwd=tmp_path)
    assert "spyhop shore serve --folder 'my sea'" in done.stdout
    assert "MISSED" in done.stdout and "0 warned of, among 1" in done.stdout
    assert "whale missed" in (tmp_path / "deaf.svg").read_text()


def test_a_wrong_setting_gives_one_line_and_no_traceback(tmp_path):
    (tmp_path / "sea.toml").write_text("minutes = 1\n[node.mission]\ndepth = 30")
    done = spyhop("simulate", "sea.toml", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert "mission.depth" in done.stderr and done.stderr.count("\n") == 1


def test_a_timeline_that_cannot_be_written_is_refused_before_the_run(tmp_path):
    (tmp_path / "runs/day.png").mkdir(parents=True)
    assert "day.png: cannot be written" in spyhop("simulate", "day", cwd=tmp_path).stderr


def test_more_sources_at_once_than_memory_holds_are_refused():
    crowd = {"noises": [Noise(sound="rain", start_min=5)] * 30, "ferries": [Ferry(closest_min=15)] * 11}
    with pytest.raises(SpyhopError, match="41 sources sounding at minute 5"):
        simulate(Scenario(minutes=6, **crowd))


def test_an_alert_with_no_whale_behind_it_is_false():
    impostor = Noise(sound="sperm", level_db=95, bearing_deg=0)
    outcome = simulate(Scenario(minutes=0.7, noises=[impostor], **BRISK))
    assert [species for _, species in outcome.false_alerts] == ["sperm"]
    assert outcome.false_surfacings == 1


def test_an_alert_outlasts_no_network_a_power_cut_and_a_wrong_clock():
    faults = [
        Fault(kind="no_network", minutes=1.5),
        Fault(kind="power_off", start_min=1, minutes=0.2),
        Fault(kind="clock_jump", start_min=0.9, jump_s=-86_400),
        Fault(kind="dead_channel", channel=1),
    ]
    outcome = simulate(Scenario(minutes=1.7, whales=[SPERM], faults=faults, **BRISK))
    assert (len(outcome.alerts), outcome.lost, outcome.missed) == (1, 0, 0)
    assert outcome.whales[0].warned_s > 90
    assert outcome.whales[0].bearing_error_deg == pytest.approx(0, abs=4)


def test_a_slow_lossy_link_delays_the_alert_and_loses_nothing():
    quick = simulate(Scenario(minutes=0.6, whales=[SPERM], **BRISK))
    link = Network(attach_s=5, bytes_per_s=20, loss=0.3)
    slow = simulate(Scenario(minutes=0.6, whales=[SPERM], **BRISK | {"link": link}))
    assert (len(slow.alerts), slow.lost) == (1, 0)
    assert slow.median_latency_s > quick.median_latency_s + 8
    assert slow.bytes_up < quick.bytes_up


def test_a_stuck_engine_keeps_the_alert_from_shore_and_the_result_says_so():
    outcome = simulate(Scenario(minutes=0.6, whales=[SPERM], faults=[Fault(kind="stuck_engine")], **BRISK))
    assert (outcome.alerts, outcome.lost, outcome.missed) == ([], 1, 1)


def test_shore_hears_of_a_leak_and_a_parted_mooring():
    faults = [Fault(kind="leak", start_min=0.3), Fault(kind="adrift")]
    scenario = Scenario(
        minutes=1.5,
        faults=faults,
        node={"mooring": {"radius_m": 20}},
        **BRISK | {"link": Network(attach_s=45)},
    )
    assert {"leak", "adrift"} <= {alarm for _, alarm in simulate(scenario).alarms}
