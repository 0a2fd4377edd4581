import numpy as np
import pytest
from scipy import signal

from spyhop import load_model
from spyhop.frontend import BACKGROUND, FrontEnd, decimated, framing, levels_of


@pytest.mark.parametrize(
    ("name", "rate_hz"), [("sperm", 64_000), ("sperm", 50_000), ("sperm", 50_250), ("fin", 200)]
)
def test_band_powers_are_those_of_a_windowed_fft_of_the_differences(name, rate_hz):
    front_end = load_model(name).front_end
    at = framing(front_end, rate_hz)
    audio = np.random.default_rng(0).normal(size=front_end.group * at.hop + at.frame).astype(np.float32)
    frame = np.diff(audio, prepend=0)[3 * at.hop :][: at.frame]
    frame *= signal.get_window(("tukey", front_end.taper), at.frame)
    sweeps, time_s = front_end.sweeps_hz_s or [0], (np.arange(at.frame) - at.frame / 2) / rate_hz
    for turn, sweep in enumerate(sweeps):
        power = np.abs(np.fft.fft(frame * np.exp(-1j * np.pi * sweep * time_s**2))) ** 2
        wanted = np.histogram(np.fft.fftfreq(at.frame, 1 / rate_hz), front_end.edges_hz, weights=power)[0]
        own = slice(turn, None, len(sweeps))
        assert at.powers(audio)[0, 3, own] == pytest.approx(wanted[own], rel=2e-3)


@pytest.mark.parametrize("rate_hz", [200, 250])
def test_a_call_that_glides_at_a_sweep_gathers_in_one_band_as_a_steady_one_does(rate_hz):
    def loudest(call_hz_s, sweep_hz_s):
        front_end = FrontEnd(200, 1.28, 1.28, 1, tuple(np.arange(9.5, 50) / 1.28), 1, 1, (sweep_hz_s,))
        at = framing(front_end, rate_hz)
        time_s = (np.arange(at.frame) - at.frame / 2) / rate_hz
        return at.powers(np.cos(np.pi * (50 + call_hz_s * time_s) * time_s).astype(np.float32)).max()

    assert loudest(-8, -8) == pytest.approx(loudest(0, 0), rel=0.02)
    assert loudest(-8, -8) > 3 * loudest(-8, 0) > 5 * loudest(-8, 8)


@pytest.mark.parametrize("sweeps_hz_s", [(float("nan"),), (-200,), (1,) * 9])
def test_sweeps_that_no_frame_can_follow_are_refused(sweeps_hz_s):
    with pytest.raises(ValueError, match="up to 8 sweeps_hz_s"):
        FrontEnd(200, 1.28, 0.16, 1, (10, 20), 8, 2, sweeps_hz_s)


@pytest.mark.parametrize("rate_hz", [400, 1000, 44_100])
def test_decimation_keeps_a_low_tone_in_time_and_removes_one_that_would_fold_onto_it(rate_hz):
    at = framing(load_model("fin").front_end, rate_hz)
    time_s = np.arange(10 * rate_hz) / rate_hz
    audio = np.sin(2 * np.pi * 20 * time_s) + np.sin(2 * np.pi * 180 * time_s)
    low = decimated(audio.astype(np.float32), at)
    centres_s = (
        np.arange(len(audio) // at.factor) * at.factor + at.factor // 2 - 0.5 + at.factor % 2
    ) / rate_hz
    assert low[20:-20] == pytest.approx(np.sin(2 * np.pi * 20 * centres_s)[20:-20], abs=1e-3)


def test_a_drop_out_and_bands_beyond_nyquist_stay_at_the_background():
    audio = np.random.default_rng(0).normal(size=64_000)
    audio[16_000:32_000] = 0
    levels = levels_of(audio, 16_000, load_model("sperm").front_end)
    assert (levels[250:500] == BACKGROUND).all()
    assert (levels[:, 10:] == BACKGROUND).all()
    assert levels[500:625, :9].mean() == pytest.approx(BACKGROUND, abs=2)


def test_a_band_that_holds_no_bin_is_refused():
    with pytest.raises(ValueError, match="250 Hz apart"):
        FrontEnd(64_000, 0.004, 0.004, 1, (1010, 1020), 8, 2)
