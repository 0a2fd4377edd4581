import numpy as np
import pytest
import soundfile
from scipy import ndimage
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from spyhop.errors import SpyhopError
from spyhop_training.annotation import finding, grouping
from spyhop_training.annotation.calls import standing_out
from spyhop_training.annotation.grouping import clusters_of, features_of, sample_of
from spyhop_training.annotation.patches import ANGLES, KERNEL, ZONES, _lines, contours, decibels, quantiles
from spyhop_training.annotation.project import Project
from tests.sea import sea
from tests.training.annotating import RATE_HZ, SCOPE, annotate, found, write_calls, write_clicks


def test_the_threshold_passes_a_call_but_neither_a_hum_nor_a_click():
    level_db = np.random.default_rng(0).uniform(-1, 1, (200, 40)).astype("f4")
    level_db[:, 5] += 20
    level_db[50] += 20
    level_db[100:110, 30] += 20
    marked = standing_out(level_db, 2)
    assert marked[100:110, 30].all()
    assert marked[:, 5].sum() + marked[50].sum() <= 2  # where the two cross


def test_each_call_is_one_candidate_with_its_time_and_band_even_across_a_cut(tmp_path):
    project, kinds = found(tmp_path, ["up", "flat"] * 10, every_s=4.75)  # a piece ends at 48 s
    assert [kind for kind in kinds if kind] == ["up", "flat"] * 10
    assert kinds.count(None) <= 2
    for each, kind in zip(project.candidates(), kinds, strict=True):
        if kind:
            assert 0.4 < each.end_s - each.start_s < 1.3
            assert (each.low_hz + each.high_hz) / 2 == pytest.approx({"up": 145, "flat": 260}[kind], abs=25)
    write_calls(cut := tmp_path / "cut.wav", [None] * 9 + ["up"] + [None] * 10, every_s=5)
    annotate("find", "calls", cut, "--project", tmp_path / "cut", *SCOPE)
    assert (
        sum(each.end_s > 47.5 and each.start_s < 48.5 for each in Project(tmp_path / "cut").candidates()) == 1
    )


def test_windows_cover_a_recording_once(tmp_path):
    project, _ = found(tmp_path, [None] * 11, "windows", every_s=5.3)
    edges = [(each.start_s, each.end_s) for each in project.candidates()]
    assert [start for start, _ in edges] == [0, *(end for _, end in edges[:-1])]
    assert (len(edges), edges[-1][1]) == (29, 58.3)


@pytest.mark.parametrize(
    "method", [("calls", "--band", "5000-20000"), ("trains",), ("tracks", "--spacing", 2)]
)
def test_silence_and_scraps_give_no_candidates(tmp_path, method):
    soundfile.write(tmp_path / "silent.wav", np.zeros((48_000, 2)), 48_000)
    soundfile.write(tmp_path / "scrap.wav", np.random.default_rng(0).uniform(-1, 1, (9, 2)), 48_000)
    annotate("find", *method, tmp_path, "--project", tmp_path / "project")
    project = Project(tmp_path / "project")
    assert (len(project.sources()), len(project)) == (2, 0)


def test_two_animals_make_two_trains_with_their_intervals_and_centroids(tmp_path):
    path = write_clicks(tmp_path / "a.wav", 20, [(0.83, 9000, (0, 0)), (0.11, 18_000, (0, 0))])
    annotate("find", "trains", path, "--project", tmp_path / "project")
    project = Project(tmp_path / "project")
    measured = [(each.measures["interval_s"], each.measures["centroid_hz"]) for each in project.candidates()]
    np.testing.assert_allclose(measured, [(0.83, 9000), (0.11, 18_000)] * 2, rtol=0.04)
    slow, fast, slow_again, _ = features_of(project, "clicks", 0, 0)
    assert np.linalg.norm(slow - fast) > 5 * np.linalg.norm(slow - slow_again)


def test_a_moving_whale_leaves_a_track_of_time_differences(tmp_path):
    path = write_clicks(tmp_path / "a.wav", 20, [(1.1, 9000, (-48, 48))])
    annotate("find", "tracks", path, "--project", tmp_path / "project", "--spacing", 1.8)
    clicks = Project(tmp_path / "project").candidates()
    assert len(clicks) == 19
    delays_ms = [each.measures["delay_ms"] for each in clicks]
    np.testing.assert_allclose(delays_ms, [each.start_s / 10 - 1 for each in clicks], atol=0.02)


def test_a_model_proposes_what_it_detects(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", sea(200, 200, fin_from_s=100), 200)
    annotate("find", "detections", path, "--project", tmp_path / "project", "--model", "fin")
    strong = [c for c in Project(tmp_path / "project").candidates() if c.measures["model_score"] > 0.5]
    assert len(strong) >= 5
    assert min(each.start_s for each in strong) > 95


def test_finding_again_adds_only_new_recordings_and_follows_moved_ones(tmp_path):
    project, _ = found(tmp_path, ["up"] * 5)
    before = project.candidates()
    project.label({0: "upcall"}, "page")
    (tmp_path / "audio").rename(tmp_path / "disk")
    with pytest.raises(SpyhopError, match="is gone"):
        project.sources()[0].open()
    write_calls(tmp_path / "disk" / "another.wav", ["flat"] * 5)
    for _ in range(2):
        annotate("find", "calls", tmp_path / "disk", "--project", project.folder, *SCOPE)
    assert [source.open().path.parent.name for source in project.sources()] == ["disk", "disk"]
    assert [each for each in project.candidates() if each.recording == 0] == before
    assert project.labels() == {0: "upcall"}
    with pytest.raises(SpyhopError, match="use the same options"):
        annotate("find", "calls", tmp_path / "disk", "--project", project.folder, "--band", "50-200")


def test_a_recording_that_has_changed_does_not_keep_new_ones_out(tmp_path):
    project, _ = found(tmp_path, ["up"] * 5, name="a.wav")
    for name in ("a.wav", "b.wav"):
        write_calls(tmp_path / "audio" / name, ["up"] * 6)
    with pytest.raises(SystemExit, match="1 of the recordings"):
        annotate("find", "calls", tmp_path / "audio", "--project", project.folder, *SCOPE)
    assert [source.path.name for source in project.sources()] == ["a.wav", "b.wav"]


def test_a_bad_recording_is_named_and_the_rest_are_searched(tmp_path, capsys):
    write_calls(tmp_path / "good.wav", ["up"] * 5)
    (tmp_path / "bad.wav").write_text("not audio")
    soundfile.write(tmp_path / "slow.wav", np.zeros(RATE_HZ), 200)
    with pytest.raises(SystemExit, match="2 of the recordings"):
        annotate("find", "calls", tmp_path, "--project", tmp_path / "project", *SCOPE)
    said = capsys.readouterr().err
    assert "bad.wav: not audio" in said and "slow.wav: a rate of 200 Hz" in said
    assert len(Project(tmp_path / "project")) >= 5


@pytest.mark.parametrize("method", ["calls", "windows"])
def test_too_many_candidates_are_refused(tmp_path, monkeypatch, method):
    monkeypatch.setattr(finding, "MAX_CANDIDATES", 3)
    with pytest.raises(SpyhopError, match="share the recordings"):
        found(tmp_path, ["up"] * 5, method)


def test_quantiles_do_not_depend_on_when_a_sound_falls():
    patches = np.random.default_rng(0).integers(0, 255, (2, 64, 32), np.uint8)
    first, second = quantiles(patches)
    assert (quantiles(np.roll(patches, 9, axis=2))[0] == first).all() and (first != second).any()


def test_contours_are_the_strongest_responses_of_a_plain_correlation():
    patches = np.random.default_rng(0).integers(0, 255, (3, 64, 32), np.uint8)
    image = decibels(patches[2]).reshape(32, 2, 32).mean(axis=1)
    ridges = [ndimage.correlate(image, line.reshape(KERNEL, -1), mode="mirror")[::2] for line in _lines().T]
    strongest = np.reshape(ridges, (ANGLES * ZONES, -1)).max(axis=1)
    assert contours(patches)[2, : len(strongest)] == pytest.approx(np.log1p(strongest), abs=1e-4)


def test_the_sample_that_is_mapped_keeps_a_rare_sound():
    features = np.random.default_rng(0).normal(size=(20_000, 8))
    features[:30] += 12
    sample = sample_of(features, 2000, 0)
    assert len(set(sample)) == 2000 and np.sum(sample < 30) >= 25


def test_the_autoencoder_tells_rising_calls_from_falling_ones(tmp_path):
    project, kinds = found(tmp_path, ["up", "down"] * 15)
    calls = [number for number, kind in enumerate(kinds) if kind]
    clusters = KMeans(2, n_init=5, random_state=0).fit_predict(
        features_of(project, "autoencoder", 60, 0)[calls]
    )
    assert adjusted_rand_score(clusters, [kinds[number] for number in calls]) == 1


def test_clusters_are_numbered_by_size_and_strays_have_none():
    places = np.repeat([(0, 0), (9, 9), (5, 0)], (12, 30, 2), axis=0) + np.random.default_rng(0).normal(
        0, 0.1, (44, 2)
    )
    assert clusters_of(places, 0.5, 10).tolist() == [2] * 12 + [1] * 30 + [0] * 2


@pytest.mark.parametrize(
    ("pairs", "unmapped", "options", "most"), [(18, 0, (), 3), (32, 12, ("--smallest", "4"), 5)]
)
def test_grouping_keeps_call_types_in_separate_clusters_even_beyond_those_that_are_mapped(
    tmp_path, monkeypatch, pairs, unmapped, options, most
):
    project, kinds = found(tmp_path, ["up", "flat"] * pairs)
    monkeypatch.setattr(grouping, "MAPPED", len(project) - unmapped)
    annotate("group", project.folder, "--radius", "1.5", *options)
    clusters = [row[0] for row in project.rows("SELECT cluster FROM places ORDER BY number")]
    up, flat = ({clusters[at] for at, kind in enumerate(kinds) if kind == name} for name in ("up", "flat"))
    assert not up & flat and 0 not in up | flat and len(up | flat) <= most
