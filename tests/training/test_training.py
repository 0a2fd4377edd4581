import csv
import json
import os
import select
import shutil
import socket
import subprocess
from itertools import islice

import numpy as np
import pytest
import soundfile
import torch

import spyhop
from spyhop.graphs import from_onnx, to_onnx
from spyhop.layers import Conv
from spyhop.recordings import open_recording
from spyhop_training import commands, fitting, mixing
from spyhop_training.bank import Bank
from spyhop_training.export import export
from spyhop_training.labelled import Labelled
from spyhop_training.recipe import load_recipe
from spyhop_training.scorers import of_model
from spyhop_training.windows import judge
from tests.processes import SPYHOP
from tests.sea import sea
from tests.training.conftest import write
from tests.training.fitted import departures, start


def test_a_recipe_alone_makes_a_detector_for_a_new_species(project, tmp_path, capsys):
    done = subprocess.run(
        [SPYHOP, "train", project / "upcall.toml"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0 and "leaked" not in done.stderr, done.stderr
    path = tmp_path / "runs" / "upcall.onnx"
    found = spyhop.detect(project / "audio" / "site_20260303T120000Z.wav", [path])
    rows = list(csv.DictReader((project / "labels.csv").read_text().splitlines()))[20:]
    assert [d.start_s for d in found.detections] == pytest.approx(
        [float(row["start"]) for row in rows], abs=1.2
    )
    card = path.with_suffix(".md").read_text()
    assert all(part in card for part in ("On the test audio", "Known confusions", "before quantisation"))
    assert (path.parent / "upcall-test.png").stat().st_size > 5000
    assert str(project).encode() not in path.read_bytes()

    commands.evaluate(str(project / "upcall.toml"), output=path.parent)
    ours, template = json.loads((path.parent / "upcall-evaluation.json").read_text())
    assert (ours["whale_windows"], ours["false_alerts"], template["name"]) == (10, 0, "Spectrogram template")
    assert min(ours["auc"][0], template["auc"][0]) > 0.98
    assert ours["recall_by_snr"][0][1] < ours["recall_by_snr"][-1][1]
    assert "Recall at 20 false an hour" in capsys.readouterr().out


@pytest.fixture(scope="module")
def brief(project, tmp_path_factory):
    """A model that has heard the first day."""
    folder = tmp_path_factory.mktemp("brief")
    (folder / "brief.toml").write_text(f'extends = "{project}/upcall.toml"\nfit.steps = 2')
    commands.train(str(folder / "brief.toml"), output=folder)
    return folder / "upcall.onnx"


@pytest.mark.parametrize(
    ("name", "seconds", "by", "said"),
    [
        ("elsewhere/copy.flac", 200, "site", "trained on the same audio"),
        ("audio/cut_20260301T130000Z.wav", 50, "date", "trained on the same day at the site audio"),
        ("audio/cut_20260401T130000Z.wav", 50, "site", "trained on the site audio"),
    ],
)
def test_no_model_is_judged_on_what_it_was_trained_on(project, brief, tmp_path, name, seconds, by, said):
    samples, rate_hz = soundfile.read(project / "audio/site_20260301T120000Z.wav", dtype="int16")
    (path := tmp_path / "kept/upcall" / name).parent.mkdir(parents=True)
    soundfile.write(path, samples[: seconds * rate_hz], rate_hz)
    write(tmp_path / "new/upcall/a_20260501T000000Z.wav", 0)
    data = f'data = [{{ folders = "kept", split = "test" }}, {{ folders = "new" }}]\nholdout.by = "{by}"'
    (tmp_path / "judge.toml").write_text(f'species = "upcall"\nband_hz = [80, 220]\n{data}')
    (tmp_path / "tune.toml").write_text(f'start_from = "{brief}"\n{data}')
    with pytest.raises(spyhop.SpyhopError, match=f"a leak: .*{said}"):
        commands.evaluate(str(tmp_path / "judge.toml"), model=(str(brief),), output=tmp_path)
    with pytest.raises(spyhop.SpyhopError, match=f"a leak: .*{said}"):
        commands.train(str(tmp_path / "tune.toml"), output=tmp_path)


def test_models_of_one_name_keep_their_own_rows(project, brief, tmp_path):
    models = str(brief), shutil.copy(brief, tmp_path)
    commands.evaluate(str(project / "upcall.toml"), model=models, output=tmp_path)
    rows = json.loads((tmp_path / "upcall-evaluation.json").read_text())
    assert [row["name"] for row in rows] == ["upcall-1", "upcall-2", "Spectrogram template"]


@pytest.mark.parametrize(
    ("fit", "each_step", "highest"), [({}, 1, 4), ({"top_others": 4, "each_step": 0.25}, 0.25, 0)]
)
def test_a_whale_free_example_is_judged_by_as_many_scores_as_the_recipe_says(
    project, fit, each_step, highest
):
    logits, marks = torch.tensor([[6.0, 2, -3, -5, -9]]), torch.zeros(1, 10)
    recipe = load_recipe(project / "upcall.toml", {"fit": fit | {"top": 4}})
    wanted = each_step * np.logaddexp(0, logits.numpy()).mean() + np.logaddexp(0, highest)
    assert fitting.loss_of(logits, marks, recipe).item() == pytest.approx(wanted)


def test_a_checkpoint_that_was_cut_short_is_named(project, tmp_path):
    list((run := start(project, tmp_path, fit={"steps": 1})).steps())
    whole = run.checkpoint.read_bytes()
    for size in (0, 2, 100, len(whole) // 2):
        run.checkpoint.write_bytes(whole[:size])
        with pytest.raises(spyhop.SpyhopError, match="is damaged; delete it"):
            list(run.steps())


def test_two_runs_may_prepare_the_same_sounds_at_once(project, tmp_path):
    bank = start(project, tmp_path).mixer.bank
    (folder,) = tmp_path.iterdir()
    bank.save(folder)  # as the slower of them does
    assert list(tmp_path.iterdir()) == [folder]
    assert np.array_equal(Bank.load(folder).amplitudes, bank.amplitudes)


def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(project, tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "SAVE_EVERY", 4)
    monkeypatch.setattr(mixing, "FOOLED", 0.1)
    fit = {"steps": 10, "prune": 0.3, "replay": 0.5}
    whole, broken = (start(project, tmp_path / name, fit=fit) for name in "ab")
    list(whole.steps())
    list(islice(broken.steps(), 9))
    resumed = start(project, tmp_path / "b", fit=fit)
    assert [done for done, _ in resumed.steps()] == [8, 9, 10]
    for ours, theirs in zip(
        whole.network.state_dict().values(), resumed.network.state_dict().values(), strict=True
    ):
        assert torch.equal(ours, theirs)
    convs = [layer for layer in resumed.quantised()[0] if isinstance(layer, Conv)]
    assert all(0.3 <= np.mean(conv.weights == 0) < 0.35 for conv in convs)


@pytest.mark.parametrize(("compression", "activation"), [("db", "relu"), ("log", "leaky"), ("pcen", "relu")])
def test_the_int8_file_scores_as_the_network_does_and_gives_it_back(
    project, tmp_path, compression, activation
):
    layers = [
        {"width": 12, "kernel": 4, "stride": 2},
        {"width": 12, "kernel": 3, "pool": 2, "depthwise": True},
        {"width": 8, "kernel": 5, "dilation": 3, "pool": 2},
        {"width": 4, "kernel": 2, "linear": True},
    ]
    if activation == "relu":
        layers[2]["rhythm"] = {"groups": 2, "lags": [2, 5, 9], "window": 6}
    design = {"layers": layers, "compression": compression, "activation": activation}
    run = start(project, tmp_path, network=design, fit={"steps": 40, "learning_rate": 0.02})
    list(run.steps())
    layers, card = run.quantised()
    model = export(layers, run.recipe, run.recipe.rule, card)
    assert departures(run, model, 4).max() < 0.08
    assert to_onnx(from_onnx(model.content), 1).graph.initializer == to_onnx(layers, 1).graph.initializer


def test_fine_tuning_teaches_a_shipped_model_that_a_local_sound_is_no_whale(tmp_path):
    def local_sound(seed):  # as like a whale as can be, but every three seconds
        audio = sum(sea(120, 200, seed=seed + i, fin_from_s=3 * i) for i in range(4))
        return audio / 4

    for name, audio in (("fin", sea(400, 200, fin_from_s=2)), ("pump", local_sound(10))):
        (tmp_path / "clips" / name).mkdir(parents=True)
        soundfile.write(tmp_path / "clips" / name / "a.wav", audio, 200)
    few = "{ " + ", ".join(f"{name} = 2" for name in load_recipe("fin").material.others) + " }"
    (tmp_path / "here.toml").write_text(
        'start_from = "fin"\nname = "here"\ndata = [{ folders = "clips" }]\nfit = { steps = 60, batch = 8 }\n'
        "[material]\nreal_calls = 20\nreal_others = 20\ncalls = { fin = 20, fin_chorus = 0 }\n"
        f"seas = {{ sea = 10, ship = 2, flow = 2 }}\nothers = {few}\n[augment]\nother_speed = [1, 1]"
    )
    commands.train(str(tmp_path / "here.toml"), output=tmp_path)
    before, after = spyhop.load_model("fin"), spyhop.load_model(tmp_path / "here.onnx")
    pump, whale = local_sound(20), sea(120, 200, seed=30, fin_from_s=5)
    assert after.score_audio(pump, 200).logits.max() < before.score_audio(pump, 200).logits.max() - 1
    assert after.score_audio(whale, 200).logits.max() > after.rule.logit
    assert after.card["parent"] == before.sha256


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('start_from = "fin.onnx"', "would replace the model to start from"),
        ('start_from = "fin"\nfront_end.taper = 0.5', "keeps its front end"),
        ('start_from = "fin"\nnetwork.layers = [{ width = 8, pool = 4 }]', "keeps its front end and network"),
        ('start_from = "fin"', "no audio to train on"),
        ('species = "x"\nband_hz = [80, 220]', "has no training audio"),
    ],
)
def test_a_run_that_would_do_harm_or_nothing_is_refused(tmp_path, text, said):
    shutil.copy(spyhop.model.SHIPPED / "fin.onnx", tmp_path)
    (tmp_path / "here.toml").write_text(text)
    with pytest.raises(spyhop.SpyhopError, match=said):
        commands.train(str(tmp_path / "here.toml"), output=tmp_path)


def test_a_model_without_sweeps_inherits_none_when_it_is_fine_tuned(tmp_path):
    (tmp_path / "here.toml").write_text('start_from = "sperm"\nextends = "fin"')
    assert load_recipe(tmp_path / "here.toml").front_end == spyhop.load_model("sperm").front_end


def test_a_clip_that_holds_little_more_than_a_frame_is_judged(tmp_path):
    soundfile.write(tmp_path / "a.wav", sea(1.5, 200), 200)
    item = Labelled(open_recording(tmp_path / "a.wav"), False, None, "here", "test")
    ((part,),) = judge(item, [of_model("fin", spyhop.load_model("fin"))], load_recipe("fin"))
    assert len(part.others) == 1


def test_training_says_what_it_read_and_stops_if_it_diverges(project, tmp_path, capsys):
    (recipe := tmp_path / "wild.toml").write_text(
        f'extends = "{project}/upcall.toml"\nfit.learning_rate = 1e30'
    )
    with pytest.raises(spyhop.SpyhopError, match=r"diverged by step \d; lower fit\.learning_rate"):
        commands.train(str(recipe), output=tmp_path)
    assert "1 recording: 10 s with upcall (10 timed calls), and 190 s without" in capsys.readouterr().err
    with pytest.raises(spyhop.SpyhopError, match=r"upcall\.onnx: not made yet"):
        commands.evaluate(str(recipe), output=tmp_path)


def test_a_search_on_a_cluster_that_is_not_there_stops_at_once(project, tmp_path):
    (recipe := tmp_path / "search.toml").write_text(
        f'extends = "{project}/upcall.toml"\nsearch.seed = [1, 2]'
    )
    with socket.socket() as deaf, pytest.raises(spyhop.SpyhopError, match="no Ray cluster answers"):
        deaf.bind(("127.0.0.1", 0))
        commands.search(str(recipe), ray=f"127.0.0.1:{deaf.getsockname()[1]}", output=tmp_path)


def test_a_search_on_ray_ranks_the_recipe_that_learns_first_and_calls_nobody(project, tmp_path):
    recipe = tmp_path / "search.toml"
    recipe.write_text(f'extends = "{project}/upcall.toml"\n[search]\n"fit.learning_rate" = [0.004, 1e-9]')
    with socket.create_server(("127.0.0.1", 0)) as proxy:  # takes any request for the web
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        proxied = os.environ | {
            "http_proxy": address,
            "https_proxy": address,
            "no_proxy": "127.0.0.1,localhost",
        }
        subprocess.run(
            [SPYHOP, "search", recipe, "--scheduler", "asha"], cwd=tmp_path, env=proxied, check=True
        )
        assert not select.select([proxy], [], [], 0)[0]
    best, worst = csv.DictReader((tmp_path / "runs" / "search.csv").read_text().splitlines())
    assert (best["fit.learning_rate"], best["steps"], worst["fit.learning_rate"]) == ("0.004", "80", "1e-09")
    assert float(best["validation_auc"]) > max(0.98, float(worst["validation_auc"]))
