import csv
import os
import pty
import subprocess

import numpy as np
import pytest
import soundfile

import spyhop
from spyhop import files
from spyhop.model import SHIPPED
from spyhop.recordings import open_recording
from tests.processes import SPYHOP
from tests.sea import sea


def run(*words, cwd):
    return subprocess.run([SPYHOP, "detect", *words], cwd=cwd, capture_output=True, text=True)


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture
def folder(tmp_path):
    soundfile.write(tmp_path / "=clicks_20260601T120000Z.wav", sea(12, 48_000, sperm_from_s=4), 48_000)
    soundfile.write(tmp_path / "song.flac", sea(60, 1000, fin_from_s=3), 1000)
    return tmp_path


def test_tables_give_each_call_and_each_file(folder):
    done = run(".", "--output", "calls.csv", "--summary", "files.csv", cwd=folder)
    assert done.returncode == 0
    assert "song.flac: sperm needs a sample rate of 16,000 Hz or more" in done.stderr
    assert [(r["file"], r["species"], r["start_utc"], r["alert"]) for r in rows(folder / "files.csv")] == [
        ("'=clicks_20260601T120000Z.wav", "sperm", "2026-06-01T12:00:00+00:00", "true"),
        ("'=clicks_20260601T120000Z.wav", "fin", "2026-06-01T12:00:00+00:00", "false"),
        ("song.flac", "fin", "", "true"),
    ]
    calls = rows(folder / "calls.csv")
    assert list(calls[0]) == ["file", "species", "start_s", "end_s", "time_utc", "score"]
    assert float(calls[0]["start_s"]) == pytest.approx(4, abs=1.5)
    assert calls[0]["time_utc"] == f"2026-06-01T12:00:{float(calls[0]['start_s']):06.3f}+00:00"
    assert sum(call["species"] == "fin" for call in calls) == 5


def test_bad_files_are_named_with_their_cause_and_the_rest_are_processed(folder):
    (folder / "empty.wav").touch()
    (folder / "text.wav").write_text("not audio " * 50)
    soundfile.write(folder / "nan.wav", np.full(20_000, np.nan), 16_000, "FLOAT")
    done = run("gone.wav", ".", "--summary", "files.csv", cwd=folder)
    assert done.returncode == 1
    for said in (
        "gone.wav: No such file",
        "empty.wav: the file is empty",
        "text.wav: ",
        "nan.wav: holds NaN",
    ):
        assert said in done.stderr
    assert "Traceback" not in done.stderr
    assert len(rows(folder / "files.csv")) == 3


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--species", "narwhal"], "narwhal: no such model"),
        (["--model", "song.flac"], "song.flac: not a Spyhop model"),
        (["--engine", "steam"], "no engine 'steam'"),
        (["--output", "song.flac"], "could destroy a recording"),
        (["--output", "nowhere/calls.csv"], "there is no folder nowhere"),
    ],
)
def test_a_wrong_option_is_explained_and_harms_nothing(folder, words, said):
    before = (folder / "song.flac").read_bytes()
    done = run("song.flac", *words, cwd=folder)
    assert done.returncode == 1
    assert said in done.stderr
    assert (folder / "song.flac").read_bytes() == before


def test_a_terminal_gets_a_progress_bar(folder):
    screen, terminal = pty.openpty()
    subprocess.run(
        [SPYHOP, "detect", "."], cwd=folder, stderr=terminal, env=os.environ | {"TERM": "xterm"}, check=True
    )
    assert b"Listening" in os.read(screen, 65_536)
    os.close(screen)
    os.close(terminal)


def test_workers_give_the_results_of_one_process_in_order(folder, monkeypatch):
    monkeypatch.setattr(files, "PARALLEL_VALUES", 0)
    recordings = [open_recording(path) for path in sorted(folder.iterdir())]
    results = files.detect_all(recordings, [spyhop.load_model("fin")], "onnx", 2, lambda seconds: None)
    assert list(results) == [spyhop.detect(r.path, [SHIPPED / "fin.onnx"]) for r in recordings]
