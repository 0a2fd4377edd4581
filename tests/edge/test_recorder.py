import threading
from datetime import timedelta

import numpy as np
import pytest

from spyhop.blocks import Block
from spyhop.recordings import open_recording
from spyhop_edge import recorder
from spyhop_edge.recorder import Recorder
from spyhop_edge.settings import BuoySettings
from tests.edge.rig import DAY, START
from tests.processes import until

RATE_HZ = 2000
SAMPLES = (np.random.default_rng(0).integers(-(2**23), 2**23, (10 * RATE_HZ, 5)) / 2**23).astype(np.float32)


@pytest.fixture
def settings(tmp_path):
    return BuoySettings(name="b-1", storage={"folder": tmp_path, "deployment_days": 10})


def block(at_s, **options):
    return Block(SAMPLES, RATE_HZ, START + timedelta(seconds=at_s), **options)


def files(settings):
    return sorted(settings.storage.folder.rglob("*.flac"))


def spare(monkeypatch, settings, size):
    def left(_):
        return max(0, size - sum(path.stat().st_size for path in settings.storage.folder.rglob("*Z.*")))

    monkeypatch.setattr(recorder, "spare_bytes", left)


def test_files_hold_every_bit_carry_their_time_and_end_at_a_gap(settings, monkeypatch):
    spare(monkeypatch, settings, 1e15)
    with Recorder(settings) as writing:
        writing.offer(block(0.25), 0.25)
        writing.offer(block(10.25), 10.25)
        writing.offer(block(30, after_gap=True), 30)
    first, second = map(open_recording, files(settings))
    assert (first.start, first.seconds) == (START + timedelta(seconds=0.25), 20)
    assert second.start == START + timedelta(seconds=30)
    assert np.array_equal(next(iter(second.blocks(10))).samples, SAMPLES)


def test_duty_cycle_spreads_the_disk_over_the_deployment(settings, monkeypatch):
    spare(monkeypatch, settings, 12e6)
    monkeypatch.setattr(recorder, "FILE_S", 10)
    with Recorder(settings) as writing:
        for at_s in range(0, 3 * DAY, 600):
            writing.offer(block(at_s), at_s)
            until(writing._queue.empty)
    assert sum(path.stat().st_size for path in files(settings)) == pytest.approx(0.3 * 12e6, rel=0.15)


def test_nothing_is_recorded_in_the_outbox_space(tmp_path):
    settings = BuoySettings(name="b", storage={"folder": tmp_path, "outbox_mb": 1e9})
    with Recorder(settings) as writing:
        writing.offer(block(0), 0)
    assert not list(tmp_path.rglob("b_*"))


def test_stalled_disk_loses_recording_but_never_holds_up_audio(settings, monkeypatch):
    moving = threading.Event()
    monkeypatch.setattr(recorder, "spare_bytes", lambda _: moving.wait() * 1e15)
    monkeypatch.setattr(recorder, "QUEUE_BLOCKS", 2)
    with Recorder(settings) as writing:
        for at_s in range(0, 100, 10):
            writing.offer(block(at_s), at_s)
        moving.set()
        until(writing._queue.empty)
        writing.offer(block(100), 100)
    assert [open_recording(path).start - START for path in files(settings)] == [
        timedelta(),
        timedelta(seconds=100),
    ]


def test_file_cut_by_a_power_loss_is_mended_at_the_next_start(settings, monkeypatch):
    spare(monkeypatch, settings, 1e15)
    with Recorder(settings) as writing:
        writing.offer(block(0), 0)
        path = until(
            lambda: next((p for p in settings.storage.folder.rglob("*Z.*") if p.stat().st_size > 2e5), None)
        )
        cut = path.read_bytes()[:200_000]
    files(settings)[0].unlink()
    path.write_bytes(cut)
    with Recorder(settings):
        pass
    samples = next(iter(open_recording(files(settings)[0]).blocks(10))).samples
    assert (
        len(samples) > 4 * RATE_HZ and np.array_equal(samples, SAMPLES[: len(samples)]) and not path.exists()
    )
