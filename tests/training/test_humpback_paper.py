import json

import numpy as np
import pytest
import soundfile
import torch
from transformers import ResNetConfig, ResNetModel

from spyhop import SpyhopError
from spyhop_simulator.sounds import SOUNDS, noise
from spyhop_simulator.sounds.shaping import add, tone
from spyhop_training import commands, imagenet
from spyhop_training.dataset import read_sources
from spyhop_training.recipe import Source
from spyhop_training.song_trials import RATE_HZ, WINDOW, Side, segmented

torch.set_num_threads(1)
STARTS_S = (1, 4, 7, 10)


def song(rng, levels=(20, 20, 20, 20)):
    audio = noise.coloured(rng, 13, RATE_HZ, -5)
    for start_s, level in zip(STARTS_S, levels, strict=True):
        unit = tone(rng.uniform(200, 300) * np.array([1, 1.3, 1.4]), 1.2, RATE_HZ, (1, 0.5, 0.3), 0.1)
        add(audio, level * unit, start_s * RATE_HZ)
    return audio / 100


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    root, rng, lines = tmp_path_factory.mktemp("paper"), np.random.default_rng(0), ["file,site,split,content"]
    for side in ("train", "test"):
        sounds = {
            name: SOUNDS[sound](rng, 5, RATE_HZ).samples
            for name, sound in (("wind", "sea"), ("rain", "rain"), ("ship", "cavitation"))
        }
        for name, audio in (sounds | {"humpback": song(rng)}).items():
            soundfile.write(root / f"{side}-{name}.wav", audio / np.abs(audio).max() / 2, RATE_HZ)
            lines.append(f"{side}-{name}.wav,{side} site,{side},{name}")
    (root / "manifest.csv").write_text("\n".join(lines))
    return root / "manifest.csv"


def test_close_units_are_found_and_a_faint_one_is_neither_unit_nor_gap():
    found = segmented(song(np.random.default_rng(0), (20, 20, 1.5, 20)), "here")
    assert [unit.start / RATE_HZ for unit in found.units] == pytest.approx([1, 4, 10], abs=0.1)
    assert [gap.stop / RATE_HZ for gap in found.gaps] == pytest.approx([*STARTS_S, 13], abs=0.15)


@pytest.mark.parametrize("snr_db", [-10, 0, 10])
def test_a_trial_has_its_snr_and_no_telltale_level(manifest, snr_db):
    side = Side(read_sources([Source(manifest=manifest, column="content")], "", every_name=True), "all")
    mixed, rng = side.mixed(np.random.default_rng(0), "clean", 1, snr_db), np.random.default_rng(0)
    parts = np.stack([side.unit(rng, 1), side.background(rng, "clean", 1)], axis=1)
    unit, background = np.linalg.lstsq(parts, mixed)[0] * parts.std(axis=0)
    assert 20 * np.log10(unit / background) == pytest.approx(snr_db, abs=0.01)
    assert (len(mixed), mixed.std()) == (WINDOW, pytest.approx(1))


def test_the_experiments_give_a_confusion_matrix_for_each_method_and_snr(
    manifest, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(imagenet, "SIDE", 48)
    torch.manual_seed(0)
    ResNetModel(ResNetConfig(embedding_size=8, hidden_sizes=[32], depths=[1])).save_pretrained(
        tmp_path / "net"
    )
    commands.humpback_paper(manifest, network=str(tmp_path / "net"), trials=2, output=tmp_path)
    rows = json.loads((tmp_path / "humpback-paper.json").read_text())["rows"]
    assert len(rows) == 3 * (1 + 6 * 5)
    for row in rows[3:]:
        pooled = 4 if row["experiment"] == "E6 all" else 1
        assert list(map(sum, row["confusion"])) == [2 * pooled, 10 * pooled]
        assert row["auc"] > 0.9 or (row["experiment"], row["snr_db"]) != ("E1 clean", 10)
    assert "E5 chorus" in capsys.readouterr().out
    assert (tmp_path / "humpback-paper.png").stat().st_size > 5000

    (manifest.parent / "dry.csv").write_text(manifest.read_text().replace("test,rain", "test,reef"))
    with pytest.raises(SpyhopError, match="the test sites lack rain"):
        commands.humpback_paper(manifest.parent / "dry.csv", network=str(tmp_path / "net"), output=tmp_path)
    with pytest.raises(SpyhopError, match="cannot be loaded as a ResNet"):
        commands.humpback_paper(manifest, network=str(manifest.parent), output=tmp_path)
