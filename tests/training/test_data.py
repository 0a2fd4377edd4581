import shutil
from datetime import date

import numpy as np
import pytest
import soundfile

from spyhop import SpyhopError, load_model
from spyhop.frontend import LEVEL_DB, framing
from spyhop_simulator.sounds import SOUNDS, Sound
from spyhop_training import metrics
from spyhop_training.bank import CALL, UNSURE, Bank, amplitudes_of, build_bank, packed
from spyhop_training.dataset import read_sources
from spyhop_training.mixing import Mixer
from spyhop_training.recipe import SHIPPED, Holdout, Recipe, Source, load_recipe
from spyhop_training.sections import Material
from spyhop_training.splits import load_data, split
from tests.training.conftest import write


def test_a_manifest_keeps_closed_licences_out_of_training_and_unknowns_out_of_everything(tmp_path):
    for seed, name in enumerate("abcd"):
        write(tmp_path / f"{name}.wav", seed)
    (tmp_path / "m.csv").write_text(
        "File;Site;Split;Open licence;Fin\na.wav;x;train;yes;Present\nb.wav;x;train;no;present\n"
        "c.wav;y;test;no;absent\nd.wav;y;test;yes;unknown\n"
    )
    items = read_sources([Source(manifest=tmp_path / "m.csv")], "fin")
    assert [(i.recording.path.name, i.present, i.split) for i in items] == [
        ("a.wav", True, "train"),
        ("c.wav", False, "test"),
    ]


def test_folders_give_class_and_site_and_leave_out_the_unsure(tmp_path):
    for seed, name in enumerate(["Fin/north/a.wav", "ships/south/b.wav", "unsure/north/c.wav"]):
        write(tmp_path / name, seed)
    assert [(i.present, i.site) for i in read_sources([Source(folders=tmp_path)], "fin")] == [
        (True, "north"),
        (False, "south"),
    ]


def test_background_alone_may_stand_beside_an_empty_folder_for_the_species(tmp_path):
    write(tmp_path / "harbour/a.wav", 0)
    (tmp_path / "fin").mkdir()
    assert [(i.present, i.content) for i in read_sources([Source(folders=tmp_path)], "fin")] == [
        (False, "harbour")
    ]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("a.wav", "lies in no class's folder"),
        ("Fin whale/a.wav", r'learnt as not fin.*names = \["Fin whale"\]'),
        ("calls/a.wav", "learnt as not fin"),
    ],
)
def test_whales_are_not_taken_for_background_or_lost_for_want_of_a_folder(tmp_path, name, said):
    write(tmp_path / name, 0)
    with pytest.raises(SpyhopError, match=said):
        read_sources([Source(folders=tmp_path)], "fin")


def test_recordings_too_slow_for_the_band_are_named(tmp_path, capsys):
    write(tmp_path / "x/slow.wav", 0)
    (path := tmp_path / "x.toml").write_text(
        'species = "x"\nband_hz = [400, 900]\ndata = [{ folders = "." }]'
    )
    with pytest.raises(SpyhopError, match="under the 1,201 Hz that x needs"):
        load_data(load_recipe(path))
    soundfile.write(tmp_path / "x/fast.wav", np.ones(100) / 2, 1500)
    with pytest.raises(SpyhopError, match=r"needs audio at 1,800 Hz.*under 750 Hz"):
        load_data(load_recipe(path))
    soundfile.write(tmp_path / "x/fast.wav", np.ones(100) / 2, 2000)
    assert [item.recording.path.name for item in load_data(load_recipe(path))["train"]] == ["fast.wav"]
    assert "1 of 2 recordings, such as" in capsys.readouterr().err


def test_a_site_on_two_sides_is_refused(project):
    source = {"labels": project / "labels.csv", "audio": project / "audio"}
    changes = {
        "data": [source, source | {"split": "test"}],
        "holdout": {"by": "site", "validation": [], "test": []},
    }
    with pytest.raises(SpyhopError, match="a leak: the site audio"):
        load_data(load_recipe(project / "upcall.toml", changes))


def test_a_copy_under_another_name_and_site_is_refused(tmp_path):
    write(tmp_path / "fin/north/a.wav", 0)
    shutil.copytree(tmp_path / "fin/north", tmp_path / "fin/south")
    with pytest.raises(SpyhopError, match="a leak: the same audio"):
        split(read_sources([Source(folders=tmp_path)], "fin"), Holdout(test=["south"]))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('species = "x"', "band_hz: Field required"),
        ('extends = "fin"\n[fit]\nstpes = 3', "fit.stpes: Extra inputs"),
        ('extends = "fin"\n[front_end]\ngruop = 3', "front_end.gruop"),
        ('extends = "fin"\nmaterial.others.narwhal = 3', "no sound named narwhal"),
        ('extends = "bad.toml"', "in a circle"),
        ('species = "right whale"', "species: .*write one word"),
        ('extends = "finn"', "no such recipe; the shipped ones are antarctic"),
        ('species = "x"\nband_hz = [1, 1e308]', "band_hz.1"),
        ('extends = "fin"\nclip_s = 0.5', "must hold a whole call"),
        ('extends = "fin"\nnetwork.layers = [{ width = 999 }, { width = 999, kernel = 60 }]', "weights"),
        ('extends = "sperm"\nmaterial.real_calls = 90000', "over 8 GB"),
    ],
)
def test_a_wrong_recipe_is_explained(tmp_path, text, said):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(SpyhopError, match=said):
        load_recipe(tmp_path / "bad.toml")


@pytest.mark.parametrize("name", sorted(path.stem for path in SHIPPED.glob("*.toml")))
def test_a_shipped_model_was_made_by_its_shipped_recipe(name):
    recipe = load_recipe(name)
    assert recipe.name == name
    if not name.startswith(("thesis", "antarctic", "orca-types")):
        stored = load_model(name).card["recipe"]
        assert load_model(name).card["heard"]["audio"]
        if recipe.calibrate:  # which may only raise it
            assert stored["rule"]["threshold"] >= recipe.rule.threshold
            stored["rule"]["threshold"] = recipe.rule.threshold
        kept = set(stored)  # settings added since then count at their defaults
        assert Recipe(**stored, name=name).model_dump(include=kept) == recipe.model_dump(include=kept)


def test_mixing_bands_of_one_bin_equals_mixing_the_audio():
    recipe = load_recipe("fin", {"augment": {"response_db": 0}})
    at, rng = framing(recipe.front_end, 200), np.random.default_rng(0)
    first, second = rng.normal(size=(2, 13_000)).astype(np.float32)
    pieces = np.stack(
        [amplitudes_of(audio, at, recipe.frames) for audio in (first, second, first + second / 10)]
    )
    mixer = Mixer(Bank(*packed(pieces), *[np.zeros(3)] * 4), recipe)
    mixed = mixer.mixed(rng, [(0, 0), (1, -20)], np.zeros(2, int))
    single = np.diff(at.bins) == 1
    assert mixed[single] == pytest.approx(np.square(pieces[2]).sum(axis=1)[single], rel=1e-2, abs=1e-7)


def test_distortion_spills_a_loud_call_into_bands_that_it_does_not_reach():
    amplitudes = np.random.default_rng(0).normal(size=(2, 34, 2, 384)).astype(np.float32)
    amplitudes[0, 8, :, 100:110] *= 1000
    bank = Bank(
        *packed(amplitudes), np.zeros((2, 384), np.int8), np.ones(2), *[np.array(["real_call", "sea"])] * 2
    )
    plain = {"as_recorded": 1, "mixup": 0, "mishaps": 0, "spec_augment": 0, "low_pass": 0}
    rises_db = []
    for distortion in (0, 1):
        mixer = Mixer(bank, load_recipe("fin", {"augment": plain | {"distortion": distortion}}))
        levels = mixer.batch(np.random.default_rng(0), 40).levels[:16, :, 20] * LEVEL_DB
        rises_db.append(levels[:, 100:110].mean() - levels[:, 70:80].mean())
    assert abs(rises_db[0]) < 3 < 10 < rises_db[1]


def test_a_mixture_that_fooled_the_network_comes_back_with_other_takes_of_its_sounds():
    roles, names = np.repeat([["call", "other", "other", "sea"], ["fin", "ship", "flow", "sea"]], 5, axis=1)
    amplitudes = np.random.default_rng(0).normal(size=(20, 34, 2, 384)).astype(np.float32)
    marks = np.repeat(roles[:, None] == "call", 384, axis=1).astype(np.int8)
    bank = Bank(*packed(amplitudes), marks, np.ones(20), roles, names)
    mixer, rng = Mixer(bank, load_recipe("fin", {"fit": {"replay": 1}})), np.random.default_rng(0)
    first = mixer.batch(rng, 20)
    mixer.note(first, np.isin(np.arange(20), (0, 19)) * 0.9)  # a whale, and one that is not
    later = mixer.batch(rng, 20)
    others = [[piece for piece, _ in layers] for layers in later.layers[7:]]
    assert {tuple(names[pieces]) for pieces in others} == {tuple(names[[p for p, _ in first.layers[19]]])}
    assert len(set(map(tuple, others))) > 3
    assert all(roles[layers[0][0]] == "call" for layers in later.layers[:7])


def test_metrics_agree_with_scikit_learn_even_with_ties():
    from sklearn.metrics import average_precision_score, roc_auc_score

    rng = np.random.default_rng(0)
    whales, others = rng.integers(2, 12, 40), rng.integers(0, 9, 90)
    truth, scores = np.arange(130) < 40, np.concatenate([whales, others])
    assert metrics.auc(whales, others) == pytest.approx(roc_auc_score(truth, scores))
    assert metrics.average_precision(whales, others) == pytest.approx(average_precision_score(truth, scores))
    assert metrics.rate_bound(0, 2) == pytest.approx(1.5, abs=0.01)
    assert metrics.threshold_at(np.arange(100), 0.5, 20) == 89


def test_a_skipped_file_refuses_nothing_and_a_lookalike_folder_is_not_offered_as_the_species(tmp_path):
    for seed, name in enumerate(["fin/a.wav", "fin-absent/b.wav", "loose.wav"]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write(tmp_path / name, seed)
    with pytest.raises(SpyhopError, match=r'fin-absent: would be learnt as not fin.*names = \["fin"\]'):
        read_sources([Source(folders=tmp_path, skip=["loose.wav"])], "fin")


def test_a_manifest_may_name_what_each_file_holds_and_files_may_be_skipped(tmp_path):
    for seed, name in enumerate(["caf\u00e9", "b", "c", "d"]):
        write(tmp_path / f"{name}.wav", seed)
    (tmp_path / "m.csv").write_text(
        "file,content\ncafe\u0301.wav,Killer whale\nb.wav,ship\nc.wav,ship\nd.wav,\n"
    )
    source = Source(manifest=tmp_path / "m.csv", column="content", names=["killer_whale"], skip=["c.*"])
    assert [(i.recording.path.stem, i.present) for i in read_sources([source], "orca")] == [
        ("caf\u00e9", True),
        ("b", False),
    ]
    with pytest.raises(SpyhopError, match="never says orca"):
        read_sources([source.model_copy(update={"names": ["orca"]})], "orca")


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ("", "no rows"),
        ("a.wav,x,train,CC BY-NC,present", "line 2: open_licence 'CC BY-NC' is neither yes nor no"),
        ("a.wav,North Bay,train,,present\nb.wav,north_bay,test,,absent", "a leak: the site north_bay"),
    ],
)
def test_a_manifest_that_would_mislead_is_refused(tmp_path, rows, said):
    write(tmp_path / "a.wav", 0)
    write(tmp_path / "b.wav", 1)
    (tmp_path / "m.csv").write_text(f"file,site,split,open_licence,fin\n{rows}")
    with pytest.raises(SpyhopError, match=said):
        split(read_sources([Source(manifest=tmp_path / "m.csv")], "fin"), Holdout())


def test_incomplete_labels_give_calls_and_no_background(project):
    source = {"labels": project / "labels.csv", "audio": project / "audio", "complete": False}
    held_out = {"validation": [date(2026, 3, 2)]}  # as TOML reads one without quotation marks
    recipe = load_recipe(project / "upcall.toml", {"data": [source], "holdout": held_out})
    bank = build_bank(load_data(recipe)["train"], recipe)
    assert set(bank.roles) == {"real_call", "sea"}
    assert set(np.unique(bank.marks[bank.roles == "real_call"])) == {CALL, UNSURE}


def test_sounds_prepared_together_keep_their_own_rows_when_empty_ones_are_dropped(monkeypatch):
    def now_and_then(rng, seconds, rate_hz):
        return Sound(SOUNDS["sea"](rng, seconds, rate_hz).samples * (rng.random() < 0.5))

    def built(others):
        material = {"calls": {"fin": 5}, "others": others, "seas": {"sea": 7}}
        return build_bank([], recipe.model_copy(update={"material": Material(**material)}))

    monkeypatch.setitem(SOUNDS, "strum", now_and_then)
    recipe = load_recipe("fin", {"data": []})
    with_gaps, without = built({"strum": 20, "ship": 6}), built({"ship": 6})
    strums = with_gaps.names == "strum"
    assert 0 < strums.sum() < 20
    assert with_gaps.names.tolist() == ["fin"] * 5 + ["strum"] * strums.sum() + ["ship"] * 6 + ["sea"] * 7
    for part in ("amplitudes", "scales", "marks", "peaks"):
        assert np.array_equal(getattr(with_gaps, part)[~strums], getattr(without, part))


def test_a_sound_with_no_timed_calls_cannot_be_the_species():
    recipe = load_recipe("fin", {"data": []})
    material = Material(calls={"fin": 2, "ship": 2}, seas={"sea": 2})
    with pytest.raises(SpyhopError, match="ship makes no timed calls"):
        build_bank([], recipe.model_copy(update={"material": material}))
