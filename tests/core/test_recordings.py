import os
import struct
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spyhop.errors import SpyhopError
from spyhop.recordings import find_recordings, joined, open_recording

RATE = 8000
AUDIO = np.random.default_rng(0).uniform(-0.9, 0.9, (RATE * 2, 2)).astype("f4")
PCM = (AUDIO[:, 0] * 32767).astype("<i2")
QUICK = settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


def chunk(name, content):
    return name + struct.pack("<I", len(content)) + content + b"\0" * (len(content) % 2)


def wav(path, *, claimed=None, before=b"", after=b"", data=None):
    data = PCM.tobytes() if data is None else data
    form = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, RATE, RATE * 2, 2, 16))
    length = struct.pack("<I", len(data) if claimed is None else claimed)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"RIFF\0\0\0\0WAVE" + form + before + b"data" + length + data + after)
    return path


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("container", "subtype"),
    [("WAV", s) for s in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW")]
    + [("WAVEX", "PCM_24"), ("RF64", "PCM_16"), ("W64", "PCM_24"), ("AIFF", "PCM_24"), ("MP3", None)]
    + [("FLAC", "PCM_16"), ("FLAC", "PCM_24")],
)
def test_every_format_reads_as_libsndfile_reads_it(tmp_path, container, subtype):
    path = tmp_path / "é a.bin"
    soundfile.write(path, AUDIO, RATE, subtype, format=container)
    expected = soundfile.read(path, dtype="float32")[0]
    recording = open_recording(path)
    assert (recording.rate_hz, recording.channels, recording.notes) == (RATE, 2, ())
    np.testing.assert_allclose(
        np.concatenate([b.samples for b in recording.blocks(0.3)]), expected, atol=1e-6
    )
    np.testing.assert_allclose(recording.read(0.5, 9), expected[RATE // 2 :], atol=1e-6)


@pytest.mark.parametrize(
    ("rate_hz", "mode"), [(8000, "VARIABLE"), (24_000, "CONSTANT"), (44_100, "VARIABLE")]
)
def test_small_mp3_gives_the_same_samples_from_any_start_and_prints_nothing(tmp_path, capfd, rate_hz, mode):
    rng, length = np.random.default_rng(0), 30 * rate_hz
    swelling = rng.normal(0, 0.05, length) * (1 + np.sin(np.arange(length) / 9000))
    soundfile.write(tmp_path / "a.mp3", swelling, rate_hz, bitrate_mode=mode, compression_level=0.9)
    recording = open_recording(tmp_path / "a.mp3")
    whole = recording.read()
    for first in rng.integers(length - rate_hz, size=30):
        np.testing.assert_allclose(recording.read(first / rate_hz, 1), whole[first:][:rate_hz], atol=1e-6)
    os.write(2, b"still heard")
    assert capfd.readouterr().err == "still heard"


@pytest.mark.parametrize("claimed", [0, 2, 1000, 30_000, 10**6, 2**32 - 1])
def test_wav_with_a_wrong_length_is_read_whole_and_says_so(tmp_path, claimed):
    recording = open_recording(wav(tmp_path / "a.wav", claimed=claimed))
    np.testing.assert_array_equal(recording.read()[:, 0] * 32768, PCM)
    assert "header" in recording.notes[0]


def test_unfinished_wav_of_silence_is_read_whole(tmp_path):
    assert open_recording(wav(tmp_path / "a.wav", claimed=0, data=bytes(8000))).samples == 4000


@pytest.mark.parametrize("after", [chunk(b"LIST", b"INFOabc"), chunk(b"xyz1", b"12345"), b"TAG" + bytes(125)])
def test_metadata_after_the_audio_is_not_audio(tmp_path, after):
    recording = open_recording(wav(tmp_path / "a.wav", after=after))
    assert (recording.samples, recording.notes) == (len(PCM), ())


@pytest.mark.parametrize("after", [b"", chunk(b"guan", b"GUANO|Version:1.0\nTimestamp:2020-01-02T03:04:05Z")])
def test_wav_wrapped_past_four_gibibytes_is_read_whole(tmp_path, after):
    path = wav(tmp_path / "a.wav", claimed=PCM.nbytes, data=b"")
    with path.open("r+b") as file:
        file.seek(2**32, os.SEEK_END)  # a hole, which takes no disk
        file.write(PCM.tobytes() + after)
    recording = open_recording(path)
    assert recording.samples == 2**31 + len(PCM)
    np.testing.assert_array_equal(recording.read(2**31 / RATE)[:, 0] * 32768, PCM)
    assert recording.start == (utc("2020-01-02T03:04:05") if after else None)


def test_flac_with_no_length_is_read_whole(tmp_path):
    soundfile.write(path := tmp_path / "a.flac", PCM, RATE)
    content = bytearray(path.read_bytes())
    content[22:26] = bytes(4)
    path.write_bytes(content)
    np.testing.assert_array_equal(open_recording(path).read()[:, 0] * 32768, PCM)


@pytest.mark.parametrize("ending", ["aiff", "au", "ogg", "w64"])
def test_file_that_is_cut_short_says_so(tmp_path, ending):
    soundfile.write(path := tmp_path / f"a.{ending}", np.tile(AUDIO, (5, 1)), RATE)
    assert open_recording(path).notes == ()
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "what it holds was read" in open_recording(path).notes[0]


def test_bad_files_are_named_with_their_cause(tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("not a sound at all, but long enough to look like one")
    wav(tmp_path / "header.wav", data=b"")
    soundfile.write(tmp_path / "nan.wav", np.r_[np.zeros(RATE), np.nan], RATE, "FLOAT")
    soundfile.write(cut := tmp_path / "cut.flac", AUDIO, RATE)
    cut.write_bytes(cut.read_bytes()[:40_000])
    os.mkfifo(tmp_path / "pipe.wav")
    causes = {
        "missing.wav": "No such file",
        "empty.wav": "empty",
        "text.wav": "not audio",
        "cut.flac": "cut short",
    }
    causes |= {"header.wav": "no audio", "nan.wav": "NaN.* 1.000 s", "pipe.wav": "ordinary"}
    for name, cause in causes.items():
        with pytest.raises(SpyhopError, match=f"{name}: .*{cause}"):
            open_recording(tmp_path / name).read()


@QUICK
@given(
    st.sampled_from(["WAV", "RF64", "W64"]),
    st.dictionaries(st.integers(0, 110), st.integers(0, 255), max_size=4),
    st.integers(0, 500),
)
def test_damaged_header_gives_audio_or_a_message(tmp_path, container, damage, length):
    soundfile.write(path := tmp_path / "a.wav", PCM[:200], RATE, format=container)
    content = bytearray(path.read_bytes())
    for place, value in damage.items():
        content[place] = value
    path.write_bytes(content[:length])
    try:
        recording = open_recording(path)
        assert recording.read().shape == (recording.samples, recording.channels)
    except SpyhopError as error:
        assert "a.wav: " in str(error)


def test_folders_give_their_audio_once_and_nothing_else(tmp_path):
    names = ["b/take10.WAV", "b/take2.wav", "é à/x.Flac", "._a.wav", ".Trash/a.wav", "notes.txt", "a.log.xml"]
    for name in names:
        wav(tmp_path / name)
    (tmp_path / "b/loop").symlink_to(tmp_path)
    found = find_recordings([tmp_path, tmp_path / "b/take2.wav", tmp_path / "gone.txt"])
    assert [str(p.relative_to(tmp_path)) for p in found] == [names[1], names[0], names[2], "gone.txt"]


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("67416073.210610033655.wav", "2021-06-10T01:36:55"),
        ("5678.201203041205.wav", "2020-12-03T03:12:05"),
        ("242A2604603691DD_20250503_031300.WAV", "2025-05-03T01:13:00"),
        ("LJ21P1_130617_094835.x.wav", "2013-06-17T07:48:35"),
        ("SBW1234_190102-030405.wav", "2019-01-02T02:04:05"),
        ("PAM_20200102_030405_250.wav", "2020-01-02T02:04:05.25"),
        ("PAM_20200102_030405_01.wav", "2020-01-02T02:04:05"),
        ("channelA_2021-10-11_13-11-09.wav", "2021-10-11T11:11:09"),
        ("site 20200102_0304.wav", "2020-01-02T02:04:00"),
        ("site 25-12-2020 03.04.05.wav", "2020-12-25T02:04:05"),
        ("20200102_030405Z-01.wav", "2020-01-02T03:04:05"),
        ("AMAR394.20200102T030405Z.wav", "2020-01-02T03:04:05"),
        ("20200102_030405UTC_V12.wav", "2020-01-02T03:04:05"),
        ("a_20200102T030405-0500.wav", "2020-01-02T08:04:05"),
        ("a_20200102_030405+0530.wav", "2020-01-01T21:34:05"),
        ("a_20200102T030405Z__20200102T030407Z.wav", "2020-01-02T03:04:05"),
    ],
)
def test_usual_names_give_their_time_and_a_stated_zone_wins(tmp_path, name, start):
    recording = open_recording(wav(tmp_path / name), timezone="Europe/Paris")
    assert (recording.start, recording.notes) == (utc(start), ())


@pytest.mark.parametrize(
    ("name", "zone", "start", "note"),
    [
        ("20200102_030405.wav", None, "2020-01-02T03:04:05", "no zone"),
        ("NOPP6_EST_20090329_121500.wav", None, "2009-03-29T17:15:00", "EST"),
        ("5E90A4D4.WAV", None, "2020-04-10T16:54:44", "hexadecimal"),
        ("20201025_023000.wav", "Europe/Paris", "2020-10-25T00:30:00", "clocks changed"),
        ("01-02-2020_03-04-05.wav", None, None, "two ways"),
        ("201203041205.wav", None, None, "two ways"),
        ("20201340_030405.wav", None, None, "no valid date"),
    ],
)
def test_doubtful_time_gets_a_message(tmp_path, name, zone, start, note):
    recording = open_recording(wav(tmp_path / name), timezone=zone)
    assert recording.start == (start and utc(start))
    assert note in " ".join(recording.notes)


def test_time_format_settles_a_name_and_may_take_in_folders(tmp_path):
    path = wav(tmp_path / "01-02-2020" / "take 0304.wav")
    assert open_recording(path, timezone="-5", time_format="%d-%m-%Y/take %H%M").start == utc(
        "2020-02-01T08:04"
    )
    assert "does not match" in open_recording(path, time_format="%Y%j").notes[0]
    for options in (
        {"timezone": "Paris"},
        {"timezone": "../x"},
        {"time_format": "%H%M"},
        {"time_format": "%Y%m%d%d"},
    ):
        with pytest.raises(SpyhopError):
            open_recording(path, **options)


def test_zone_in_metadata_wins_and_a_contradiction_is_told(tmp_path):
    comment = chunk(b"LIST", b"INFOICMTxxxxRecorded at 03:04:05 02/01/2020 (UTC+5:30) by AudioMoth")
    agreeing = open_recording(wav(tmp_path / "20200102_030405.WAV", before=comment))
    assert (agreeing.start, agreeing.notes) == (utc("2020-01-01T21:34:05"), ())
    for name, zone in (("20200102_031000.WAV", None), ("20200102_030405.WAV", "UTC")):
        differing = open_recording(wav(tmp_path / name, before=comment), timezone=zone)
        assert differing.start == agreeing.start
        assert "its name says" in differing.notes[0]


def test_soundtrap_log_gives_utc(tmp_path):
    (tmp_path / "1.210610053655.log.xml").write_text(
        '<WavFileHandler SamplingStartTimeUTC="2021-06-10T03:36:54"/>'
    )
    recording = open_recording(wav(tmp_path / "1.210610053655.wav"))
    assert (recording.start, recording.notes) == (utc("2021-06-10T03:36:54"), ())


def test_harp_duty_cycle_is_a_gap(tmp_path):
    times = [(0, 0, 0), (0, 0, 500), (10, 0, 250), (10, 0, 750)]
    segments = [struct.pack("<6BHII16x", 13, 6, 17, 9, *time, 0, RATE) for time in times]
    recording = open_recording(
        wav(tmp_path / "a.x.wav", before=chunk(b"harp", bytes(56) + b"".join(segments)))
    )
    later = utc("2013-06-17T09:10:00.25")
    assert [(b.start, b.seconds, b.after_gap) for b in recording.blocks()] == [
        (utc("2013-06-17T09:00"), 1, False),
        (later, 1, True),
    ]
    assert recording.time_at(1.5) == later + timedelta(seconds=0.5)


def test_consecutive_files_join_and_gaps_are_explicit(tmp_path):
    names = ["a_20200102T000010Z", "b_20200102T000002Z", "c_20200102T000000Z", "take10", "take9"]
    recordings = [open_recording(wav(tmp_path / f"{name}.wav")) for name in names]
    blocks = list(joined(recordings))
    assert [(b.start and b.start.second, b.after_gap) for b in blocks] == [
        *((0, False), (2, False), (10, True)),
        *((None, True), (None, True)),
    ]
    closed = [(b.start.second, b.after_gap) for b in joined(recordings, close_gaps=True)]
    assert closed == [(second, False) for second in (0, 2, 4, 6, 8)]
