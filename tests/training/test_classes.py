import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

import spyhop
from spyhop import SpyhopError
from spyhop_training import commands
from spyhop_training.antarctic import kind_of
from spyhop_training.bank import CALL, SOMEWHERE, build_bank
from spyhop_training.dataset import read_sources
from spyhop_training.recipe import Source, load_recipe
from spyhop_training.splits import load_data
from tests.training.library import HEADER, TABLES, write_site

TWO_CLASSES = """
species = "south"
band_hz = [15, 100]
call_s = 4
data = [{ library = "library" }]
holdout.test = ["west2015"]
classes = { blue_z = { call_s = 8, band_hz = [17, 29] }, pulse = { names = ["fin_20", "Fin 20 plus"], call_s = 2 } }
material = { real_calls = 80, real_others = 30, seas = { sea = 5 } }
augment = { call_speed = [1, 1], other_speed = [1, 1] }
fit = { steps = 150, batch = 12, call_share = 0.7 }
"""


def silent_site(folder, *names, rate_hz=250):
    (folder / "wav").mkdir(parents=True)
    for name in names:
        soundfile.write(folder / "wav" / name, np.zeros(100 * rate_hz), rate_hz)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *((f"Casey2014.{table}.selections.txt", kind) for kind, table in TABLES.items()),
        ("site.BmAnt-B.selections.txt", "blue_b"),
        ("site_Bm_Dcalls.txt", "blue_d"),
        ("site.Bp.20Hz+.selections.txt", "fin_20_plus"),
        ("site2020.Bp20.selections.txt", "fin_20"),
        ("site.Fin.DS.selections.txt", "fin_downsweep"),
        ("ElephantAural2013.Unidentified.selections.txt", "unsure"),
    ],
)
def test_a_library_table_is_known_by_its_name_in_any_spelling(name, kind):
    assert kind_of(Path(name)) == kind


def test_library_calls_are_placed_in_their_own_files_at_their_own_rate(tmp_path, capsys):
    silent_site(
        tmp_path / "site", "20150101-000000.wav", "20150102-000000.wav", "20150103-000000.wav", rate_hz=1000
    )
    first, second = (f"2015010{day}-000000_AWI229-11_SV1057.wav" for day in (1, 2))
    (tmp_path / "site/README.txt").write_text("About these files")
    (tmp_path / "site/s.Bm.Ant-Z.selections.txt").write_text(
        f"{HEADER}1\tWaveform\t1\t{first}\t{second}\t90\t108\t90000\t8000\n"
        f"1\tSpectrogram\t1\t{first}\t{second}\t90\t108\t90000\t8000\n"
        f"2\tSpectrogram\t1\t{second}\t{second}\t140\t155\t40000\t55000\n"
        "3\tSpectrogram\t1\tgone.wav\tgone.wav\t540\t555\t40000\t55000\n"
    )
    (tmp_path / "site/s.Bp.20Hz.selections.txt").write_text(HEADER)
    (tmp_path / "site/s.Unidentified.txt").write_text(
        f"{HEADER}1\tS\t1\t{first}\t{first}\t5\t7\t5000\t7000\n"
    )
    items = read_sources([Source(library=tmp_path)], "antarctic", every_name=True)
    assert [(item.site, item.calls, item.names, item.unsure) for item in items] == [
        ("site", ((90, 100),), ("blue_z",), ((5, 7),)),
        ("site", ((0, 8), (40, 55)), ("blue_z", "blue_z"), ()),
        ("site", (), (), ()),
    ]
    assert "1 of 4 rows name audio that is not in wav" in capsys.readouterr().err


def test_library_audio_at_another_rate_than_its_labels_is_refused(tmp_path):
    silent_site(tmp_path, "a.wav")
    (tmp_path / "s.Bm.D.selections.txt").write_text(f"{HEADER}1\tS\t1\ta.wav\ta.wav\t90\t93\t90000\t93000\n")
    with pytest.raises(SpyhopError, match=r"line 2: a call of 3 s at 360 s is not inside a\.wav"):
        read_sources([Source(library=tmp_path)], "antarctic", every_name=True)


def test_the_antarctic_recipe_marks_each_call_for_its_own_class_alone(tmp_path, monkeypatch):
    for seed, site in enumerate(("casey2014", "casey2017", "kerguelen2005")):
        write_site(tmp_path / site, seed, 2, kinds=("blue_d",))
    monkeypatch.setenv("SPYHOP_ANTARCTIC", str(tmp_path))
    whole = load_recipe("antarctic").material
    few = {kind: dict.fromkeys(getattr(whole, kind), 1) for kind in ("calls", "others", "seas")}
    recipe = load_recipe("antarctic", {"material": few | {"real_calls": 4, "real_others": 2}})
    data = load_data(recipe)
    assert [{item.site for item in items} for items in data.values()] == [
        {"casey2014"},
        {"casey2017"},
        {"kerguelen2005"},
    ]
    bank = build_bank(data["train"], recipe)
    marked = {
        (name, tuple(np.array(recipe.outputs)[(marks == CALL).any(axis=1)]))
        for name, role, marks in zip(bank.names, bank.roles, bank.marks, strict=True)
        if "call" in role or marks.any()
    }
    assert marked == {("casey2014", ("blue_d",)), *((kind, (kind,)) for kind in TABLES)}


def test_a_folder_marks_its_own_class_somewhere_and_the_others_nowhere(tmp_path):
    for seed, name in enumerate(("Low", "high", "ship")):
        (tmp_path / name).mkdir()
        soundfile.write(tmp_path / name / "a.wav", np.random.default_rng(seed).normal(0, 0.1, 30_000), 1000)
    (tmp_path / "r.toml").write_text(
        'species = "x"\nband_hz = [80, 220]\ndata = [{ folders = "." }]\nclasses = { low = {}, high = {} }\n'
        "material = { real_calls = 12, real_others = 2, seas = {} }"
    )
    recipe = load_recipe(tmp_path / "r.toml")
    bank = build_bank(load_data(recipe)["train"], recipe)
    assert {(role, *marks.max(axis=1)) for role, marks in zip(bank.roles, bank.marks, strict=True)} == {
        ("real_call", SOMEWHERE, 0),
        ("real_call", 0, SOMEWHERE),
        ("real_other", 0, 0),
    }


def test_one_network_becomes_a_detector_for_each_class(tmp_path):
    for seed, (site, files) in enumerate((("east2015", 6), ("west2015", 3))):
        write_site(tmp_path / "library" / site, seed, files, kinds=("blue_z", "fin_20", "blue_d"))
    (tmp_path / "south.toml").write_text(TWO_CLASSES)
    commands.train(str(tmp_path / "south.toml"), output=tmp_path)
    models = [spyhop.load_model(tmp_path / f"south-{name}.onnx") for name in ("blue_z", "pulse")]
    assert [model.species for model in models] == ["blue_z", "pulse"]
    assert all(model.card["figures"]["test"][0]["auc"][0] > 0.9 for model in models)
    commands.evaluate(
        str(tmp_path / "south.toml"), model=(str(tmp_path / "south-pulse.onnx"),), output=tmp_path
    )
    (report,) = tmp_path.glob("*-evaluation.json")
    assert json.loads(report.read_text())[0]["auc"] == models[1].card["figures"]["test"][0]["auc"]

    (tmp_path / "south.toml").write_text(TWO_CLASSES.replace('"fin_20", ', ""))
    with pytest.raises(SpyhopError, match=r"classes\.pulse: no training audio is labelled Fin 20 plus"):
        commands.train(str(tmp_path / "south.toml"), output=tmp_path)
