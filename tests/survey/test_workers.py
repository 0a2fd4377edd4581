import os
import signal
import subprocess
import time
from contextlib import suppress
from datetime import timedelta
from functools import partial

import numpy as np
import psutil
import pytest

from spyhop.errors import SpyhopError
from spyhop_survey.workers import on_cores
from tests.processes import SPYHOP, until
from tests.survey.cluster import cluster
from tests.survey.planted import INTERVALS_S, START, save, sea, song
from tests.survey.running import survey, tables


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    """An archive of many batches, and the tables that one worker makes of it."""
    folder, rng = tmp_path_factory.mktemp("long"), np.random.default_rng(0)
    samples = np.tile(sea(rng, 60, 2000), 15)
    samples[: 200 * 2000] += song(rng, 200, 2000, INTERVALS_S, b_share=0)[0]
    for quarter in range(8):
        save(
            folder / "cards",
            START + timedelta(minutes=15 * quarter),
            samples if quarter == 3 else samples[::-1][: 700 * 2000],
            2000,
        )
    return folder / "cards", tables(survey(folder / "cards", folder / "out"))


def meanwhile(running, look):
    return until(lambda: look() or (running.poll() is not None and pytest.fail("the survey ended first")))


def test_killed_survey_leaves_no_worker_and_resumes_to_the_same_tables(long, tmp_path):
    words = [SPYHOP, "survey", long[0], "--output", tmp_path, "--workers", "2"]
    with subprocess.Popen(words) as running:
        kept = meanwhile(
            running, lambda: {path: path.stat().st_mtime_ns for path in tmp_path.glob("scores/*.npz")}
        )
        workers = psutil.Process(running.pid).children()
        running.kill()
    assert not (tmp_path / "report.html").exists()
    for worker in workers:
        with suppress(psutil.NoSuchProcess):
            for _ in range(3000):
                if worker.status() == psutil.STATUS_ZOMBIE:
                    break
                time.sleep(0.01)
            else:
                pytest.fail("a worker outlived the survey")
    subprocess.run(words, check=True)
    assert tables(tmp_path) == long[1]
    assert {path: path.stat().st_mtime_ns for path in kept} == kept


def test_ray_with_a_worker_killed_gives_the_same_tables(long, tmp_path):
    def busy():
        with suppress(psutil.Error):
            return [
                p
                for p in psutil.Process(pid).children(recursive=True)
                if "ray::_spyhop_task" in "".join(p.cmdline())
            ]

    with cluster() as (address, environment, pid):
        words = [SPYHOP, "survey", long[0], "--output", tmp_path, "--ray", address, "--workers", "1"]
        with subprocess.Popen(words, env=environment) as running:
            meanwhile(running, busy)[0].kill()
    assert running.returncode == 0
    assert tables(tmp_path) == long[1]


def _double_or_die(mark, number):
    if number == 3 and (mark is None or not mark.exists()):
        mark and mark.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return 2 * number


def test_local_worker_that_dies_is_replaced_but_not_for_ever(tmp_path):
    done = sorted(on_cores(partial(_double_or_die, tmp_path / "died"), range(8), 2))
    assert done == [(number, 2 * number) for number in range(8)]
    with pytest.raises(SpyhopError, match="keep being killed"):
        list(on_cores(partial(_double_or_die, None), range(8), 2))
