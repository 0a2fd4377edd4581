import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from spyhop.errors import SpyhopError
from spyhop.labels import read_labels
from spyhop.tables import read_table
from spyhop_training.annotation import learning
from spyhop_training.annotation.project import FILE, Project
from spyhop_training.dataset import read_sources
from spyhop_training.metrics import auc
from spyhop_training.recipe import Source
from tests.training.annotating import annotate, found


@pytest.fixture
def calls(tmp_path):
    return found(tmp_path, ["up", "flat"] * 10)[0]


def pictures(folder):
    """By candidate, in the order of their names."""
    return {int(path.stem.split("_")[-1]): path for path in sorted((folder / "unsorted").iterdir())}


def test_a_label_stays_unless_relabelling_is_asked_for_and_history_keeps_both(calls):
    calls.label({0: "upcall"}, "page")
    assert calls.label({0: "noise", 1: "noise"}, "page")[1] == {1: "noise"}
    calls.label({0: "noise"}, "page", relabel=True)
    assert Project(calls.folder).labels() == {0: "noise", 1: "noise"}
    assert calls.rows("SELECT label FROM answers WHERE candidate = 0") == [("upcall",), ("noise",)]
    with closing(sqlite3.connect(calls.folder / FILE)) as db:
        for change in ("DELETE FROM answers", "UPDATE answers SET label = 'x'"):
            with pytest.raises(sqlite3.IntegrityError):
                db.execute(change)


def test_undo_goes_back_step_by_step_and_spares_later_labels(calls):
    first, _ = calls.label({0: "a", 1: "a"}, "page")
    second, _ = calls.label({0: "b"}, "page", relabel=True)
    calls.label({1: "c"}, "thumbnails", relabel=True)
    assert calls.undo(second) == {0: "a"}
    assert calls.undo(first) == {0: None}
    assert calls.labels() == {1: "c"}


def test_labels_given_at_once_are_all_kept(calls):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda number: Project(calls.folder).label({number: "a"}, "page"), range(12)))
    assert len(calls.labels()) == 12


def test_one_label_has_one_spelling(calls):
    calls.label({0: "Mégaptère  A"}, "page")
    calls.label({1: " me\u0301gapte\u0300re a", 2: "Unsure"}, "page")
    assert calls.labels() == {0: "Mégaptère A", 1: "Mégaptère A", 2: "unsure"}


@pytest.mark.parametrize("name", ["", "..", "a/b", "=1+1", "x" * 41, "Unsorted"])
def test_a_name_that_cannot_be_a_folder_is_refused(calls, name):
    with pytest.raises(SpyhopError, match="cannot be a label"):
        calls.label({0: "fine", 1: name}, "page")
    assert not calls.labels()


def test_thumbnails_are_shuffled_and_their_folders_become_labels(calls, tmp_path, capsys):
    calls.label({19: "noise"}, "page")
    annotate("thumbnails", calls.folder, sheet := tmp_path / "sheet", "--labels", "upcall", "--sounds")
    files = pictures(sheet)
    assert list(files) != sorted(files) == [number for number in range(len(calls)) if number != 19]
    assert len(list((sheet / "sounds").iterdir())) == len(files)
    (sheet / "New type").mkdir()
    for number, folder in ((0, "upcall"), (1, "unsure"), (2, "New type"), (3, "upcall")):
        shutil.move(files[number], sheet / folder)
    shutil.copy(files[4], sheet / "upcall" / f"{files[4].stem} - Copy.PNG")
    for folder in ("upcall", "noise"):
        shutil.copy(files[5], sheet / folder)
    (sheet / "noise" / f"._{files[0].name}").touch()
    (sheet / "noise" / "01_000000_6.png").touch()
    calls.label({3: "ship"}, "page")
    annotate("collect", calls.folder, sheet)
    assert calls.labels() == {0: "upcall", 1: "unsure", 2: "New type", 3: "ship", 4: "upcall", 19: "noise"}
    said = capsys.readouterr().out
    assert (
        "different label: 1" in said
        and "lies in noise and upcall" in said
        and "not this project's: 1" in said
    )

    annotate("collect", calls.folder, sheet, "--rest", "noise", "--relabel")
    assert (calls.labels()[3], calls.labels()[6], 5 in calls.labels()) == ("upcall", "noise", False)


def test_a_folder_in_use_is_never_written_over(calls, tmp_path):
    calls.label({0: "upcall"}, "page")
    for command in ("thumbnails", "export"):
        with pytest.raises(SpyhopError, match="is not empty"):
            annotate(command, calls.folder, tmp_path / "audio")


def test_a_recording_that_is_gone_leaves_no_folder_to_block_the_next_try(calls, tmp_path):
    calls.label({0: "upcall"}, "page")
    (tmp_path / "audio").rename(tmp_path / "disk")
    for command in ("thumbnails", "export"):
        with pytest.raises(SpyhopError, match="is gone"):
            annotate(command, calls.folder, tmp_path / "new")
        assert not (tmp_path / "new").exists()


def test_the_export_reads_back_as_labels_and_as_training_data(calls, tmp_path):
    calls.label({0: "noise", 1: "noise", 2: "unsure"}, "page")
    calls.label({0: "upcall"}, "page", relabel=True)
    annotate("export", calls.folder, output := tmp_path / "labels")
    for name in ("labels.csv", "labels.selections.txt"):
        labels = read_labels(output / name)
        assert [label.name for label in labels] == ["upcall", "noise", "unsure"]
        assert [label.start_s for label in labels] == pytest.approx(
            [c.start_s for c in calls.candidates(0, 3)], abs=1e-3
        )
    assert len(read_table(output / "history.csv", ["label", "given_utc"])) == 4
    clips = read_sources([Source(folders=output / "clips")], "upcall")
    assert [(clip.present, clip.recording.seconds, clip.site) for clip in clips] == [
        (False, 2, "audio"),
        (True, 2, "audio"),
    ]
    assert clips[1].recording.start.isoformat().startswith("2026-03-01T12:00:0")


def test_learning_finds_rare_calls_with_a_fraction_of_the_labels(tmp_path):
    kinds = np.random.default_rng(0).permutation(["up"] * 12 + ["down"] * 30 + ["flat"] * 30 + [None] * 28)
    project, truth = found(tmp_path, list(kinds), "windows", level=0.6)
    pool, upcalls = learning.Pool(project), np.array(truth) == "up"
    project.label({truth.index("up"): "up", truth.index(None): "noise"}, "page")
    reasons = set()
    for _ in range(4):
        offers, _ = learning.learn(project, pool, "Up", 10)
        assert len(offers) == 10 and not set(offers) & set(project.labels())
        project.label({number: truth[number] or "noise" for number in offers}, "page")
        reasons |= set(offers.values())
    assert list(project.labels().values()).count("up") >= 11  # 42 labels at random would hold about 2
    assert reasons == set(learning.TURNS)
    scores = np.array(project.rows("SELECT score FROM scores ORDER BY number"))[:, 0]
    assert auc(scores[upcalls], scores[~upcalls]) > 0.99


def test_a_likely_miss_is_turned_down_by_the_model_and_lies_beside_a_known_call(tmp_path):
    pool = learning.Pool(found(tmp_path, [None] * 20, "windows")[0])
    logits = np.full(60, -5.0)
    logits[[50, 40, 55, 3]] = 0.1, 4, -1, -3
    offers = learning.offer(pool, {0: True, 30: False}, logits, 3)
    assert offers == {50: learning.UNCERTAIN, 40: learning.LIKELY, 3: learning.MISSED}


def test_unsure_teaches_nothing_and_a_cold_start_still_offers(calls, tmp_path, capsys):
    calls.label({0: "upcall", 1: "unsure"}, "page")
    annotate("learn", calls.folder, "--label", "upcall", "--count", 5, "--thumbnails", tmp_path / "round")
    assert "1 labelled upcall and 0 others, there is nothing to learn from yet" in capsys.readouterr().out
    assert len(pictures(tmp_path / "round")) == 5
