import csv
import shutil

import numpy as np
import pytest
import soundfile
import torch

import spyhop
from spyhop import SpyhopError
from spyhop_simulator.sounds import noise
from spyhop_simulator.sounds.shaping import add, tone
from spyhop_training import commands
from spyhop_training.fixmatch import Lessons
from spyhop_training.recipe import Types

torch.set_num_threads(1)
RATE_HZ = 1000
# The first two have the same spectrum: only their course tells them apart.
CONTOURS = {"up": [100, 200], "down": [200, 100], "flat": [150, 150]}
RECIPE = """
species = "tones"
band_hz = [80, 220]
clip_s = 3
data = [{ folders = "calls" }]
holdout.test = ["south"]
network = { kind = "sparrow", width = 4 }
front_end = { frame_s = 0.08, hop_s = 0.04, rate_hz = 1000, edges_hz = EDGES }
fit = { steps = 70, batch = 9, learning_rate = 0.01 }
[types]
""".replace("EDGES", str(list(range(44, 330, 13))))


def recorded(rng, seconds, calls):
    audio = noise.coloured(rng, seconds, RATE_HZ, -10)
    for start_s, name in calls:
        call = tone(np.array(CONTOURS[name]) * rng.uniform(0.95, 1.05), rng.uniform(0.8, 1), RATE_HZ)
        add(audio, 4 * call, round(start_s * RATE_HZ))
    return audio / 20


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("types"), np.random.default_rng(0)
    for name in CONTOURS:
        for place in (f"calls/{name}/north", f"calls/{name}/south", "unlabelled"):
            (root / place).mkdir(parents=True, exist_ok=True)
            for number in range(5):
                seconds = rng.uniform(2, 5)
                audio = recorded(rng, seconds, [(rng.uniform(0.3, seconds - 1.3), name)])
                soundfile.write(root / place / f"{name}{number}.wav", audio, RATE_HZ)
    (root / "tones.toml").write_text(RECIPE)
    commands.train(str(root / "tones.toml"), output=root)
    return root


def test_a_classifier_learns_what_spectra_cannot_tell(folder):
    figures = spyhop.load_model(folder / "tones.onnx", classifier=True).card["figures"]["test"]
    ours, nearest = (each["accuracy"][0] for each in figures["classifiers"])
    assert figures["calls"] == 15 and ours > 0.9 > nearest
    assert "from labels alone" in (folder / "tones.md").read_text()
    commands.evaluate(str(folder / "tones.toml"), output=folder)
    assert f"| Network | {ours:.3f}" in (folder / "tones-evaluation.md").read_text()


def test_the_calls_in_a_table_get_their_types(folder, tmp_path):
    calls = [(5, "down"), (12, "up"), (20, "flat"), (28, "up")]
    soundfile.write(tmp_path / "day.wav", recorded(np.random.default_rng(1), 90, calls), RATE_HZ)
    (tmp_path / "found.csv").write_text(
        "file,start_s,end_s\n" + "".join(f"day.wav,{s},{s + 1}\n" for s, _ in calls)
    )
    model, output = folder / "tones.onnx", tmp_path / "types.csv"
    commands.classify(model, tmp_path, labels=tmp_path / "found.csv", output=output)
    assert [
        (float(r["start_s"]), r["call_type"]) for r in csv.DictReader(output.read_text().splitlines())
    ] == calls
    with pytest.raises(SpyhopError, match="90 s is too long for one call"):
        commands.classify(model, tmp_path)
    with pytest.raises(SpyhopError, match="could destroy"):
        commands.classify(model, tmp_path, labels=output, output=output)


def test_each_raven_selection_is_typed_on_its_own_channel(folder, tmp_path, capsys):
    channels = [recorded(np.random.default_rng(1), 12, [(5, name)]) for name in ("up", "down")]
    faint_first = np.stack(channels, axis=1) * [0.01, 1]  # the listener would leave it
    soundfile.write(tmp_path / "day.wav", faint_first, RATE_HZ, "FLOAT")
    (table := tmp_path / "day.csv").write_text("Selection,Channel,start,end\n1,2,5,6\n2,3,5,6\n3,1,5,6")
    with pytest.raises(SystemExit, match="1 of the inputs"):
        commands.classify(folder / "tones.onnx", tmp_path, labels=table)
    said = capsys.readouterr()
    assert [row["call_type"] for row in csv.DictReader(said.out.splitlines())] == ["down", "up"]
    assert "no channel 3" in said.err


def test_a_bad_file_is_named_and_the_other_calls_get_their_types(folder, tmp_path, capsys):
    (tmp_path / "bad.wav").write_text("not audio")
    soundfile.write(tmp_path / "slow.wav", np.zeros(600), 300)
    with pytest.raises(SystemExit, match="2 of the inputs"):
        commands.classify(folder / "tones.onnx", tmp_path, folder / "calls/up/south/up0.wav")
    said = capsys.readouterr()
    assert [row["call_type"] for row in csv.DictReader(said.out.splitlines())] == ["up"]
    assert "bad.wav: not audio" in said.err and "slow.wav: the classifier needs" in said.err


def test_a_held_out_call_too_slow_for_the_classifier_does_not_cost_the_model(folder, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    soundfile.write(tmp_path / "calls/up/south/slow.wav", np.zeros(600), 300)
    commands.train(str(tmp_path / "tones.toml"), output=tmp_path)
    assert spyhop.load_model(tmp_path / "tones.onnx", classifier=True).card["figures"]["test"]["calls"] == 15


def test_a_classifier_and_a_detector_do_not_pass_for_each_other(folder):
    with pytest.raises(SpyhopError, match="use `spyhop classify`"):
        spyhop.Detector([folder / "tones.onnx"])
    with pytest.raises(SpyhopError, match="is a detector"):
        spyhop.load_model("fin", classifier=True)


def test_fixmatch_trains_on_unlabelled_calls_and_refuses_held_out_ones(folder, tmp_path):
    shutil.copytree(folder / "unlabelled", tmp_path / "more")
    (tmp_path / "semi.toml").write_text(
        f'extends = "{folder}/tones.toml"\ntypes = {{ unlabelled = ["more"], ratio = 1 }}'
    )
    commands.train(str(tmp_path / "semi.toml"), output=tmp_path)
    card = spyhop.load_model(tmp_path / "tones.onnx", classifier=True).card
    assert card["unlabelled"] == 15 and card["figures"]["test"]["classifiers"][0]["accuracy"][0] > 0.9
    shutil.copy(folder / "calls/up/south/up0.wav", tmp_path / "more/copy.wav")
    with pytest.raises(SpyhopError, match=r"a leak: the unlabelled .*copy\.wav is also test audio"):
        commands.train(str(tmp_path / "semi.toml"), output=tmp_path)


@pytest.mark.parametrize(("logit", "counts"), [(2.0, False), (4.0, True)])
def test_only_a_confident_guess_adds_to_the_loss(logit, counts):
    def network(levels):
        return torch.tensor([logit, 0]).expand(len(levels), 2)[..., None]

    levels = np.zeros((4, 20, 20), np.uint8)
    lessons = Lessons(levels, np.ones(4, np.int64), levels, Types(), 4)
    wanted = np.logaddexp(0, logit) + counts * np.logaddexp(0, -logit)
    assert lessons.loss(network, np.random.default_rng(0), torch.device("cpu")) == pytest.approx(
        wanted, abs=1e-4
    )
