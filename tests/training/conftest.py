import numpy as np
import pytest
import soundfile

from spyhop_simulator.sounds import noise
from spyhop_simulator.sounds.shaping import add, tone

RATE_HZ = 1000
RECIPE = """
species = "upcall"
band_hz = [80, 220]

[[data]]
labels = "labels.csv"
audio = "audio"

[holdout]
by = "date"
validation = ["2026-03-02"]
test = ["2026-03-03"]

[material]
real_calls = 40
real_others = 40
seas = { sea = 10 }

[fit]
steps = 80
batch = 8
"""


def write(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.random.default_rng(seed).normal(0, 0.1, 10_000), 1000)


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """Three days of a species that Spyhop has never heard, as a user would bring them."""
    folder, rng = tmp_path_factory.mktemp("project"), np.random.default_rng(0)
    (folder / "audio").mkdir()
    lines = ["filename,start,end,label"]
    for day in (1, 2, 3):
        name, audio = f"site_2026030{day}T120000Z.wav", noise.coloured(rng, 200, RATE_HZ, -10)
        for start_s in np.arange(8, 190, 20) + rng.uniform(0, 5, 10):
            add(audio, 1.5 * tone([100, 120, 200], 1, RATE_HZ), round(start_s * RATE_HZ))
            lines.append(f"{name},{start_s:.2f},{start_s + 1:.2f},upcall")
        soundfile.write(folder / "audio" / name, audio / 20, RATE_HZ)
    (folder / "labels.csv").write_text("\n".join(lines))
    (folder / "upcall.toml").write_text(RECIPE)
    return folder
