import shutil
from datetime import datetime

import numpy as np
import pyarrow.parquet
import pytest
import soundfile

from spyhop import load_model
from spyhop.errors import SpyhopError
from spyhop.labels import read_labels
from tests.survey.planted import START
from tests.survey.running import command, rows, survey, tables


def test_summary_has_a_row_for_each_file_and_species(surveyed):
    summary = rows(surveyed / "summary.csv")
    assert list(summary[0]) == ["file", "species", "start_utc", "seconds", "detections", "presence", "alert"]
    assert (summary[0]["file"], summary[0]["start_utc"]) == (
        "2021/buoy_20210304T050000Z.flac",
        START.isoformat(),
    )
    alerts = {
        name: [r["alert"] == "true" for r in summary if r["species"] == name] for name in ("sperm", "fin")
    }
    assert alerts["sperm"][1:] == [True] + [False] * 9
    assert alerts["fin"][1:] == [True, True] + [False] * 8
    assert sum(int(row["detections"]) for row in summary) == len(rows(surveyed / "detections.csv"))


def test_detections_are_the_same_in_every_format(surveyed):
    detections = rows(surveyed / "detections.csv")
    table = pyarrow.parquet.read_table(surveyed / "detections.parquet")
    assert table.schema.metadata[b"fin_model_sha256"].decode() == load_model("fin").sha256
    assert [(r["file"], r["start_s"], r["time_utc"]) for r in table.to_pylist()] == [
        (r["file"], float(r["start_s"]), datetime.fromisoformat(r["time_utc"])) for r in detections
    ]
    for folder in ("raven", "audacity"):
        labels = [label for path in sorted((surveyed / folder).rglob("*.txt")) for label in read_labels(path)]
        assert [(x.name, x.start_s) for x in labels] == [
            (r["species"], float(r["start_s"])) for r in detections
        ]


def test_joined_files_are_one_spell_of_effort_and_one_passage(surveyed):
    effort = [float(row["seconds"]) for row in rows(surveyed / "effort.csv") if row["species"] == "fin"]
    assert effort == [120] + [10] * 8
    assert [row["species"] for row in rows(surveyed / "passages.csv")] == ["sperm", "fin"]
    (sequence,) = rows(surveyed / "sequences.csv")
    assert (sequence["types"], float(sequence["median_interval_s"])) == (
        "A" * 8,
        pytest.approx(14.5, abs=0.3),
    )


def test_new_threshold_and_settings_need_no_audio(archive, surveyed, tmp_path):
    folder = shutil.copytree(archive, tmp_path / "cards")
    output = survey(folder, shutil.copytree(surveyed, tmp_path / "out"))
    shutil.rmtree(folder)
    (settings := tmp_path / "survey.toml").write_text(
        '[pacm]\ndeployment_code = "=B1"\ndeployment_latitude = 43\n'
    )
    options = ("--workers", 1, "--settings", settings, "--sensitivity", "-170")
    command("report", output, "--threshold", "sperm=0.999999999", *options)
    assert {row["species"] for row in rows(output / "detections.csv")} == {"fin"}
    assert "data:image/png" in (output / "report.html").read_text(encoding="utf-8")
    before, after = (rows(each / "noise_octaves.csv")[0] for each in (surveyed, output))
    assert (after["unit"], float(after["125_hz"])) == (
        "dB re 1 µPa",
        pytest.approx(float(before["125_hz"]) + 170),
    )
    (metadata,) = rows(output / "pacm/metadata.csv")
    assert [
        metadata[name] for name in ("deployment_code", "recording_duration_secs", "recording_interval_secs")
    ] == ["'=B1", "10", "3600"]
    days = [
        (r["detection_sound_source_code"], r["detection_result_code"], r["detection_effort_secs"])
        for r in rows(output / "pacm/detectiondata.csv")
    ]
    assert days == [("SPWH", "NOT_DETECTED", "200"), ("FIWH", "POSSIBLY_DETECTED", "200")]


def test_bad_files_are_listed_and_the_rest_go_on(archive, surveyed, tmp_path):
    folder = shutil.copytree(archive, tmp_path / "cards")
    (folder / "empty.wav").touch()
    soundfile.write(folder / "nan_20210304T050200Z.wav", np.full(16_000, np.nan), 16_000, "FLOAT")
    with pytest.raises(SpyhopError, match="2 files could not be read"):
        survey(folder, tmp_path / "out")
    problems = rows(tmp_path / "out/problems.csv")
    assert [(row["file"][:3], row["message"][:9]) for row in problems] == [
        ("emp", "the file "),
        ("nan", "holds NaN"),
    ]
    assert tables(tmp_path / "out")["detections.csv"] == tables(surveyed)["detections.csv"]


def test_one_short_silent_file_with_no_date_still_gets_a_report(tmp_path, capsys):
    soundfile.write(tmp_path / "a.wav", np.zeros(8000), 2000)
    survey(tmp_path / "a.wav", tmp_path / "out")
    assert [(row["species"], row["start_utc"]) for row in rows(tmp_path / "out/summary.csv")] == [("fin", "")]
    assert not len(pyarrow.parquet.read_table(tmp_path / "out/detections.parquet"))
    said = capsys.readouterr().err
    assert all(words in said for words in ("no start time", "no signal", "were not sought"))


def test_parquet_keeps_accents_and_leaves_unknown_times_empty(archive, tmp_path):
    shutil.copy(sorted(archive.rglob("*.flac"))[1], tmp_path / "baleine à bosse.flac")
    table = pyarrow.parquet.read_table(survey(tmp_path, tmp_path / "out") / "detections.parquet")
    assert {(row["file"], row["time_utc"]) for row in table.to_pylist()} == {("baleine à bosse.flac", None)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--threshold", "2"), "less than 1"),
        (("--threshold", "orca=0.5"), "'orca'"),
        (("--ferry-hours", "dawn"), "like 3-6"),
        (("--sensitivity", "3"), "dB re 1 V"),
        (("--timezone", "Paris"), "not a time zone"),
        (("--species", "narwhal"), "no such model"),
        (("--ray", "nowhere"), "HOST:PORT"),
    ],
)
def test_bad_option_is_named(archive, tmp_path, options, message):
    with pytest.raises(SpyhopError, match=message):
        survey(archive, tmp_path, *options)
