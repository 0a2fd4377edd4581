import json

import numpy as np
import pytest
import soundfile
import soxr

from spyhop.arrays import Array
from spyhop.tables import write_csv
from spyhop_simulator.scenario import Body, Scenario, Whale
from spyhop_simulator.sea import Sea
from tests.simulator.running import spyhop

ARRAY = Array([(0, 0, 0), (1.2, 0, 0), (0.5, 1.1, 0), (0.5, 0.4, -1)])


def recorded(seconds, **whale):
    """With the bearing of the whale from the array's x axis."""
    body = Body(array_m=ARRAY.positions_m, turn_deg_per_min=0, sway_deg=0)
    whales = [Whale(bearing_deg=100, speed_m_s=0, **whale)] if whale else []
    sea = Sea(Scenario(minutes=max(seconds, 6) / 60, rate_hz=48_000, buoy=body, whales=whales))
    samples = np.concatenate([sea.second(25) for _ in range(seconds)])
    return samples / np.abs(samples).max() / 2, (100 - sea.frame.attitude(0).heading_deg) % 360


@pytest.fixture(scope="module")
def clicks():
    return recorded(40, species="sperm", snr_db=25)


def replay(*arguments):
    done = spyhop("replay", *arguments, "--json")
    return done, json.loads(done.stdout)


@pytest.mark.parametrize("engine", ["onnx", "firmware"])
def test_clicks_in_many_short_files_raise_one_alert_with_a_bearing(tmp_path, clicks, engine):
    samples, bearing_deg = clicks
    for number, piece in enumerate(np.array_split(samples, 16), 1):
        soundfile.write(tmp_path / f"take{number}.wav", piece, 48_000)
    write_csv(tmp_path / "array.csv", ["x_m", "y_m", "z_m"], ARRAY.positions_m)
    done, result = replay(tmp_path, "--array", tmp_path / "array.csv", "--engine", engine)
    assert (done.returncode, done.stderr) == (0, "")
    assert (result["audio_s"], result["surfacings"], result["lost"]) == (40, 1, 0)
    (alert,) = result["alerts"]
    assert alert["species"] == "sperm" and alert["verdict"] in ("probable", "doubtful")
    assert alert["bearing_deg"] == pytest.approx(bearing_deg, abs=2)
    assert 25 / 0.3 + 30 < alert["latency_s"] < 160


def test_files_play_in_time_order_and_the_buoy_listens_while_it_is_up(tmp_path, clicks):
    song = soxr.resample(recorded(100, species="fin", snr_db=20)[0][:, 0], 48_000, 2000)
    soundfile.write(tmp_path / "b_20090329_121500.flac", song, 2000)
    soundfile.write(tmp_path / "a_20090330_080000.flac", clicks[0][:, 0], 48_000)
    done, result = replay(tmp_path, "--keep", tmp_path / "shore")
    fin, sperm = result["alerts"]
    assert (fin["species"], sperm["species"], sperm["bearing_deg"]) == ("fin", "sperm", None)
    assert 100 <= sperm["first_call_s"] < fin["received_s"]
    assert "b_20090329_121500.flac: sperm whales need" in done.stderr
    assert (tmp_path / "shore/shore.toml").exists()


def test_bad_files_are_named_and_the_rest_is_played(tmp_path):
    noise = recorded(5)[0][:, 0]
    soundfile.write(tmp_path / "a_nan.wav", np.append(noise[:100], np.nan), 48_000, "FLOAT")
    soundfile.write(tmp_path / "sea.wav", noise, 48_000)
    soundfile.write(tmp_path / "slow.wav", noise, 10)
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("no audio here")
    done, result = replay(tmp_path, tmp_path / "missing.wav")
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert all(f"{name}.wav" in done.stderr for name in ("a_nan", "slow", "empty", "text", "missing"))
    assert (result["audio_s"], result["alerts"], result["surfacings"], len(result["errors"])) == (5, [], 0, 5)


def test_an_array_that_does_not_fit_the_recording_is_refused(tmp_path):
    soundfile.write(tmp_path / "stereo.wav", np.zeros((100, 2)), 48_000)
    write_csv(tmp_path / "array.csv", ["x_m", "y_m", "z_m"], ARRAY.positions_m)
    done = spyhop("replay", tmp_path / "stereo.wav", "--array", tmp_path / "array.csv")
    assert done.returncode == 1 and "4 rows" in done.stderr and "2 channels" in done.stderr
