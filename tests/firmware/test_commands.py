import csv
import json
import subprocess

import pytest
import soundfile

from spyhop.errors import SpyhopError
from spyhop.model import load_model
from spyhop_firmware import bench, commands, toolchain
from spyhop_firmware.board import Board
from spyhop_firmware.emulator import Emulator
from spyhop_firmware.image import pack
from tests.firmware import kit
from tests.processes import SPYHOP

pytestmark = kit.needs_qemu


def test_exported_image_is_loaded_and_shown(tmp_path, capsys):
    image = tmp_path / "two words.image"
    commands.export(output=image)
    with Emulator() as emulator:
        commands.load(emulator.device, str(image))
        commands.load(emulator.device)
        commands.status(emulator.device, json=True)
    exported, loaded, again, status = capsys.readouterr().out.splitlines()
    assert "now runs sperm and fin" in loaded and "already runs" in again
    assert json.loads(status)["image"] in exported
    assert json.loads(status)["models"]["fin"] == load_model("fin").sha256


def test_bad_input_is_named(tmp_path):
    commands.export("fin", output=tmp_path / "cut")
    (tmp_path / "cut").write_bytes((tmp_path / "cut").read_bytes()[:-9])
    (tmp_path / "notes").write_text("not a model")
    for name, cause in (("cut", "damaged; export"), ("notes", "not a Spyhop model"), ("none", "no such")):
        with pytest.raises(SpyhopError, match=f"{name}: .*{cause}"):
            commands.load(str(tmp_path / "port"), str(tmp_path / name))
    for port, cause in (("port", "No such file or directory"), ("notes", "it is not a serial port")):
        with pytest.raises(SpyhopError, match=f"{port}: cannot open the board's serial port: {cause}$"):
            commands.status(str(tmp_path / port))
    with pytest.raises(SpyhopError, match="different species"):
        commands.export("fin", "fin", output=tmp_path / "twice")


def test_missing_compiler_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(SpyhopError, match="apt install gcc-mipsel-linux-gnu"):
        commands.build(output=tmp_path / "out.hex")


def test_recorder_is_linked_in_with_its_latest_headers(tmp_path):
    (tmp_path / "card.c").write_text(
        '#include "drivers.h"\n#include "card.h"\nvolatile int16_t INPUT;\n'
        "void record_block(struct port *port, const int16_t *block, uint64_t at) { INPUT = *block; }\n"
    )
    for name in ("first_input", "second_input"):
        (tmp_path / "card.h").write_text(f"#define INPUT {name}\n")
        commands.build(output=tmp_path / "out.hex", recorder=tmp_path / "card.c")
        assert toolchain.defines(tmp_path / "out.elf", name)


@pytest.mark.parametrize(
    ("source", "cause"),
    [(b"int unrelated;", "does not define record_block"), (b"\xff\xbf;", "could not build")],
)
def test_recorder_that_would_not_record_is_refused(tmp_path, source, cause):
    (tmp_path / "card.c").write_bytes(source)
    with pytest.raises(SpyhopError, match=cause):
        commands.build(output=tmp_path / "out.hex", recorder=tmp_path / "card.c")
    assert not list(tmp_path.glob("out.*"))


def test_export_replaces_only_an_image(tmp_path):
    (model := tmp_path / "model").write_bytes(load_model("fin").content)
    with pytest.raises(SpyhopError, match="is not an image"):
        commands.export(str(model), output=model)
    assert model.read_bytes() == load_model("fin").content
    for species in ("sperm", "fin"):
        commands.export(species, output=tmp_path / "image")
    assert (tmp_path / "image").read_bytes() == pack([load_model("fin")])


def test_port_that_the_buoy_holds_is_named():
    with (
        Emulator() as emulator,
        Board.open(emulator.device),
        pytest.raises(SpyhopError, match="another program has it"),
    ):
        commands.status(emulator.device)


def test_bench_is_within_the_budget(capsys, monkeypatch):
    monkeypatch.setattr(bench, "WARM_UP_S", 6)
    monkeypatch.setattr(bench, "COUNTED_S", 5)
    commands.bench(json=True)
    found = json.loads(capsys.readouterr().out)
    assert 2e6 < found["instructions_per_audio_s"] <= 8e6 < found["plain_c_instructions_per_audio_s"]
    assert found["arena_used_bytes"] < found["ram_bytes"] <= 448 * 1024 and found["flash_bytes"] <= 256 * 1024
    assert 0 < found["worst_block_instructions"] < found["block_deadline_cycles"] / 2


def test_detect_gives_the_same_alerts_with_either_engine(tmp_path):
    soundfile.write(tmp_path / "whales.wav", kit.whales(45, 48_000), 48_000, "PCM_24")
    rows = []
    for engine in ("onnx", "firmware"):
        command = ["detect", tmp_path / "whales.wav", "--engine", engine, "--summary", tmp_path / engine]
        subprocess.run([SPYHOP, *command], check=True, capture_output=True)
        rows.append(list(csv.DictReader((tmp_path / engine).read_text("utf-8-sig").splitlines())))
    for theirs, ours in zip(*rows, strict=True):
        assert ours["alert"] == theirs["alert"] == "true"
        assert float(ours["presence"]) == pytest.approx(float(theirs["presence"]), abs=0.02)
