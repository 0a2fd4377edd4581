import numpy as np
import pytest
import soundfile
from scipy import signal

from spyhop.arrays import PYRAMID
from spyhop.bearings import locate
from spyhop.errors import SpyhopError
from spyhop.evidence import Clip
from spyhop_simulator.scenario import Body, Fault, Ferry, Noise, Scenario, Site, Weather, Whale
from spyhop_simulator.sea import Sea
from spyhop_simulator.sea.bands import FULL_SCALE_DB, Upsampler
from spyhop_simulator.sea.beds import Bed
from spyhop_simulator.sea.motion import bearing_of, ferry_at, is_calling, whale_at
from spyhop_simulator.sea.paths import carry_click
from spyhop_simulator.sounds import SOUNDS

RATE_HZ = 64_000


def heard(seconds, **keys):
    sea = Sea(Scenario(minutes=max(6, seconds) / 60, **keys))
    return sea, np.concatenate([sea.second(25) for _ in range(seconds)])


def in_band(samples, band_hz, rate_hz=RATE_HZ):
    return signal.sosfiltfilt(signal.butter(8, band_hz, "bandpass", fs=rate_hz, output="sos"), samples)


def level_db(samples, band_hz=(2000, 20_000)):
    return FULL_SCALE_DB + 10 * np.log10(np.mean(in_band(samples, band_hz) ** 2))


def test_a_seed_gives_one_sea():
    first, again, other = (heard(2, seed=seed, whales=[Whale(species="sperm")])[1] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_wind_is_at_its_level_and_unrelated_between_hydrophones():
    samples = heard(6, weather=[Weather(wind_m_s=6)])[1]
    assert level_db(samples[:, 0]) == pytest.approx(88, abs=0.5)
    assert abs(np.corrcoef(*(in_band(samples[:, c], (2000, 20_000)) for c in (0, 1)))[0, 1]) < 0.02


@pytest.mark.parametrize(
    ("species", "band_hz", "call_s", "seconds"),
    [("sperm", (2000, 20_000), 0.001, 4), ("fin", (15, 30), 1, 40)],
)
def test_the_truth_gives_the_level_that_a_filter_measures(species, band_hz, call_s, seconds):
    whales = [Whale(species=species, start_min=(seconds // 2) / 60, snr_db=15)]
    sea, mixed = heard(seconds + 8 * (species == "fin"), rate_hz=48_000, whales=whales)
    noise = heard(len(mixed) // 48_000, rate_hz=48_000)[1]
    step = 1 if species == "sperm" else 96
    call, noise = (signal.resample_poly(each[:, 0], 1, step) for each in (mixed - noise, noise))
    call, noise = (in_band(each, band_hz, 48_000 / step) ** 2 for each in (call, noise))
    width = round(call_s * 48_000 / step)
    loudest_db = 10 * np.log10(np.convolve(call, np.ones(width) / width).max() / noise.mean())
    calls = sea.callers[0].calls
    assert calls[0].snr_db == 15
    assert max(each.snr_db for each in calls) == pytest.approx(loudest_db, abs=1.5)


def test_a_click_spreads_and_its_echo_comes_late_and_inverted():
    impulse = np.eye(1, 256, 128, np.float32)[0]
    rng, below, ears = np.random.default_rng(0), np.array([0, 0, 115.0]), np.array([[0, 0, 15.0]])
    (row,) = carry_click(rng, impulse, RATE_HZ, below, ears, Site(sound_speed_m_s=1500))
    assert row.max() == pytest.approx(1 / 100, rel=0.1)
    assert (row.argmin() - row.argmax()) / RATE_HZ == pytest.approx(30 / 1500, abs=2e-5)


def test_a_sperm_whale_dives_moves_and_rests_in_silence():
    whale = Whale(species="sperm", bearing_deg=0, range_m=1000, course_deg=90, speed_m_s=1, dived_min=0)
    assert whale_at(whale, Site(), 1000).tolist() == pytest.approx([1000, 1000, 800])
    assert whale_at(whale, Site(), 50 * 60)[2] == 0
    assert [is_calling(whale, 60 * minute) for minute in (0, 20, 50, 70)] == [False, True, False, True]


def test_a_ferry_is_loudest_abeam_on_the_side_given():
    ferry = Ferry(closest_min=0, closest_m=300, course_deg=0, side="port")
    assert bearing_of(ferry_at(ferry, 0)) == pytest.approx(90)
    near, far = (heard(6, ferries=[ferry.model_copy(update={"closest_min": at})])[1][:, 0] for at in (0, 8))
    assert level_db(near) == pytest.approx(160 - 20 * np.log10(300), abs=2)
    assert level_db(far) < level_db(near) - 15


def test_a_mono_recording_comes_from_where_it_is_placed(tmp_path):
    clicks = SOUNDS["sperm"](np.random.default_rng(0), 5, 44_100).samples
    soundfile.write(tmp_path / "whale.flac", clicks / np.abs(clicks).max() / 2, 44_100)
    whale = Whale(species="sperm", recording=tmp_path / "whale.flac", bearing_deg=285, speed_m_s=0, snr_db=25)
    sea, samples = heard(8, whales=[whale], buoy=Body(misplaced_m=0))
    peaks = [RATE_HZ * s + np.abs(np.diff(samples[RATE_HZ * s :][:RATE_HZ, 0])).argmax() for s in range(1, 7)]
    snippets = [
        Clip(at / RATE_HZ, RATE_HZ, (samples[at - 256 : at + 256] * 1e6).astype(np.int16)) for at in peaks
    ]
    found = locate(snippets, PYRAMID, [sea.frame.attitude(t + 0.5) for t in range(8)])
    assert found.bearing_deg == pytest.approx(285, abs=1.5)
    assert np.median([call.snr_db for call in sea.callers[0].calls]) == pytest.approx(25, abs=3)


def test_a_silent_recording_is_refused(tmp_path):
    soundfile.write(tmp_path / "quiet.wav", np.zeros(RATE_HZ), RATE_HZ)
    with pytest.raises(SpyhopError, match=r"quiet\.wav.*silent"):
        heard(1, noises=[Noise(recording=tmp_path / "quiet.wav")])


def test_faults_touch_only_their_channel_and_their_time():
    faults = [Fault(kind="dead_channel", channel=2, minutes=1 / 60), Fault(kind="clipped_channel", channel=5)]
    samples = heard(2, faults=faults)[1]
    assert not samples[:RATE_HZ, 1].any() and samples[RATE_HZ:, 1].any()
    assert np.mean(np.abs(samples) == 1, axis=0).round().tolist() == [0, 0, 0, 0, 1]


def test_low_sound_leaves_no_image_in_the_click_band():
    tone, upsampler = np.sin(2 * np.pi * 21 * np.arange(2000) / 500).astype(np.float32), Upsampler(RATE_HZ)
    raised = np.concatenate([upsampler.push(second) for second in tone.reshape(4, -1)])[RATE_HZ:]
    assert raised.std() == pytest.approx(0.5**0.5, rel=0.01)
    assert in_band(raised, (800, 20_000))[RATE_HZ // 2 : -RATE_HZ // 2].std() < 1e-4


def test_a_bed_runs_on_without_a_seam_and_delays_by_fractions():
    bed = Bed(lambda: np.sin(2 * np.pi * 70 * np.arange(700) / 700).astype(np.float32), 500)
    now, later = np.concatenate([bed.second([0, 2.25]) for _ in range(5)], axis=1)
    np.testing.assert_allclose(now, np.sin(2 * np.pi * np.arange(2500) / 10), atol=1e-4)
    np.testing.assert_allclose(later, np.sin(2 * np.pi * (np.arange(2500) - 2.25) / 10), atol=0.01)


@pytest.mark.parametrize("sound", ["blue_z", "blue_d", "fin_downsweep", "downsweeps", "fish"])
def test_a_noise_outside_the_band_that_levels_it_does_not_saturate_the_hydrophones(sound):
    assert np.abs(heard(20, noises=[Noise(sound=sound, level_db=100)])[1]).max() < 0.5
