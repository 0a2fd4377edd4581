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
    power = np.abs(np.fft.rfft(frame * signal.get_window(("tukey", front_end.taper), at.frame))) ** 2
    wanted = np.histogram(np.fft.rfftfreq(at.frame, 1 / rate_hz), front_end.edges_hz, weights=power)[0]
    assert at.powers(audio)[0, 3] == pytest.approx(wanted, rel=2e-3)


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
