from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spyhop import Block, Detector, SpyhopError, load_model
from spyhop.evidence import SNIPPETS
from tests.sea import sea

NOON = datetime(2026, 6, 1, 12, tzinfo=UTC)


def listen(audio, rate_hz, cuts=(), **options):
    detector = Detector(**options)
    found = [detector.push(Block(piece, rate_hz)) for piece in np.split(audio, sorted(cuts))]
    found.append(detector.finish())
    logits = {
        model.species: np.concatenate(
            [s.logits for f in found for s in f.scores if s.species == model.species]
        )
        for model in detector.heard_at(rate_hz)
    }
    detections = sorted((d for f in found for d in f.detections), key=lambda d: (d.species, d.start_s))
    return logits, detections, {e.species: e for f in found for e in f.encounters}


@pytest.fixture(scope="module")
def both():
    audio = sea(40, 22_050, sperm_from_s=20, fin_from_s=2)
    channels = np.stack([audio, np.roll(audio, 7), np.roll(audio, 20)], axis=1)
    channels[round(25.3 * 22_050) :, 0] = 0
    return channels, listen(channels, 22_050)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 40 * 22_050), max_size=40), st.booleans(), st.sampled_from([0, 7, 120]))
def test_any_cutting_of_a_stream_gives_the_same_findings(both, cuts, keep_evidence, delay_s):
    audio, (logits, detections, encounters) = both
    cut = listen(audio, 22_050, cuts, keep_evidence=keep_evidence, delay_s=delay_s)
    assert set(encounters) == {"sperm", "fin"}
    assert all(np.array_equal(cut[0][species], logits[species]) for species in encounters)
    assert cut[1:] == (detections, encounters)


@pytest.mark.parametrize(("keep_evidence", "scored_s"), [(False, [5, 10]), (True, list(range(4, 13)))])
def test_scores_wait_for_the_delay_unless_evidence_is_kept(keep_evidence, scored_s):
    detector = Detector(["sperm"], keep_evidence=keep_evidence, delay_s=5)
    seconds = enumerate(sea(12, 16_000).reshape(12, -1), 1)
    assert [at_s for at_s, piece in seconds if detector.push(Block(piece, 16_000)).scores] == scored_s


def test_a_long_delay_gathers_no_more_frames_than_are_worth_their_memory():
    detector = Detector(["orca", "sperm"], delay_s=120)
    scores = [
        s for piece in sea(40, 24_000).reshape(40, -1) for s in detector.push(Block(piece, 24_000)).scores
    ]
    assert [s.species for s in scores] == ["orca", "orca"]


def test_blocks_of_ten_milliseconds_in_a_reused_buffer_give_the_same_scores():
    audio, detector, buffer = sea(8, 16_000, sperm_from_s=1), Detector(["sperm"]), np.zeros(160, np.float32)
    scores = []
    for piece in audio.reshape(-1, 160):
        buffer[:] = piece
        scores += detector.push(Block(buffer, 16_000)).scores
    logits = np.concatenate([s.logits for s in scores + detector.finish().scores])
    assert np.array_equal(logits, load_model("sperm").score_audio(audio, 16_000).logits)


@pytest.mark.parametrize(("gain", "offset"), [(1e-5, 0), (3e4, 0), (0.01, 0.2)])
def test_scores_depend_on_neither_gain_nor_offset(gain, offset):
    audio = sea(30, 16_000, sperm_from_s=15, fin_from_s=2)
    usual, other = listen(audio, 16_000)[0], listen(audio * np.float32(gain) + np.float32(offset), 16_000)[0]
    assert all(np.abs(usual[species] - other[species]).max() < 0.4 for species in ("sperm", "fin"))


@pytest.mark.parametrize("rate_hz", [16_000, 44_100, 64_000, 96_000, 512_000])
def test_a_short_clip_of_clicks_is_judged_from_its_first_second(rate_hz):
    _, detections, encounters = listen(sea(10, rate_hz, sperm_from_s=0.1), rate_hz)
    assert set(encounters) == {"sperm"}
    assert detections[0].start_s < 1


@pytest.mark.parametrize("rate_hz", [200, 250, 399, 1000, 11_025])
def test_each_fin_pulse_is_found_at_its_time(rate_hz):
    logits, detections, encounters = listen(sea(60, rate_hz, fin_from_s=0.3), rate_hz)
    assert set(logits) == set(encounters) == {"fin"}
    middles_s = [(d.start_s + d.end_s) / 2 for d in detections]
    assert middles_s == pytest.approx(0.9 + 12 * np.arange(5), abs=0.8)


@pytest.mark.parametrize("audio", [sea(60, 16_000), np.zeros(960_000, "f4"), np.full(960_000, 0.3, "f4")])
def test_an_empty_sea_and_a_dead_line_give_nothing(audio):
    assert listen(audio, 16_000)[1:] == ([], {})


@pytest.mark.parametrize("fault", ["zero", "stuck", "hiss", "clipping"])
@pytest.mark.parametrize("channels", [2, 5])
def test_one_failed_hydrophone_does_not_deafen_the_buoy(fault, channels):
    audio = np.tile(sea(12, 32_000, sperm_from_s=3)[:, None], channels)
    hiss = np.random.default_rng(1).normal(size=len(audio) - 50_000)
    audio[50_000:, 0] = {"zero": 0, "stuck": -1, "hiss": hiss * 1e-5, "clipping": np.clip(3 * hiss, -1, 1)}[
        fault
    ]
    assert "sperm" in listen(audio, 32_000)[2]


def test_a_gap_moves_time_on_and_does_not_split_an_encounter():
    detector, audio = Detector(["sperm"]), sea(10, 16_000, sperm_from_s=0.1)
    found = [detector.push(Block(audio, 16_000, NOON))]
    found += [
        detector.push(Block(audio, 16_000, NOON + timedelta(seconds=100), after_gap=True)),
        detector.finish(),
    ]
    encounters = [e for f in found for e in f.encounters]
    assert len({e.start_s for e in encounters}) == 1
    assert (detector.time_of(encounters[-1].end_s) - NOON).total_seconds() == pytest.approx(110, abs=1.5)
    assert not any(11 < d.start_s < 100 for f in found for d in f.detections)


def test_evidence_holds_the_clicks_on_every_channel_and_the_recent_past():
    audio = sea(70, 16_000, sperm_from_s=55, fin_from_s=2)
    detector = Detector(keep_evidence=True)
    detector.push(Block(np.stack([audio, np.roll(audio, 9)], axis=1), 16_000))
    evidence = detector.evidence()
    assert 18 <= len(evidence.snippets) <= SNIPPETS
    loud = [s for s in evidence.snippets if np.abs(s.samples).argmax(axis=0) @ [-1, 1] == 9]
    assert sum(abs((s.start_s - 55 + 0.4) % 0.8 - 0.4) < 0.05 for s in loud) >= 18
    assert evidence.click_frames.levels.shape[0] == 2500
    assert evidence.low_audio.samples.shape == (12_000, 1)
    assert {scores.species for scores in evidence.scores} == {"sperm", "fin"}


def test_samples_the_wrong_way_round_are_refused():
    with pytest.raises(SpyhopError, match=r"\(samples, channels\)"):
        Detector().push(Block(np.zeros((5, 64_000), "f4"), 64_000))


def test_a_block_with_nan_is_refused_and_the_stream_carries_on():
    detector, audio = Detector(["sperm"]), sea(12, 16_000, sperm_from_s=0.1)
    with pytest.raises(SpyhopError, match="NaN"):
        detector.push(Block(np.where(np.arange(len(audio)) == 9000, np.nan, audio), 16_000))
    assert detector.push(Block(audio, 16_000)).encounters
