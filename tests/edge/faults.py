"""Whales pass a buoy while seeded faults strike it. Buoy, Mosquitto and shore are each a real process.

Hydrophones, hull and the buoy's clock are made up, and live in shared memory so that they outlast a kill.
"""

import ctypes
import logging
import multiprocessing
import random
import resource
import time
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

from spyhop import packets as p
from spyhop.clock import SystemClock
from spyhop_edge import store
from spyhop_edge.buoy import Buoy
from spyhop_edge.mqtt import MqttLink
from spyhop_edge.settings import BuoySettings
from spyhop_shore.archive import tables
from spyhop_shore.service import exercise_shore
from tests.edge.rig import DAY, MINUTE, Clock, Ears, Hull
from tests.edge.servers import Cable, Mosquitto
from tests.processes import until

KINDS = ("buoy killed", "power cut", "broker killed", "shore killed", "link cut", "disk full", "clock jump")
PHASES = ("listening", "rising", "surfaced", "diving", "recovery")
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["spyhop_edge.buoy", "spyhop_shore.service"])


class World(ctypes.Structure):
    _fields_ = tuple(
        (name, ctypes.c_double)
        for name in [
            "true_s",
            "booted_s",
            "boots",
            "error_s",
            "depth_m",
            "due",
            "whale",
            "calling",
            "alerted",
            "phase",
            "idle",
            "large",
            "full",
        ]
    )


@dataclass(frozen=True)
class Result:
    whales: int
    lost: list[tuple[int, str]]  # each whale with no alert of its own, and its fault
    doubled: int
    renewals: int
    without_evidence: list[int]  # whales
    full_disk: list[int]  # whales that passed while the disk was full
    struck: Counter  # by kind of fault and phase of the mission


class NumberedEars(Ears):
    """Each whale's number is its score, so that shore's archive shows which whale an alert was for."""

    def __init__(self, world):
        super().__init__(100_000)
        self._world, self._large = world, Ears(1_900_000).evidence()

    def hear(self, block, end_s, deaf_until_s):
        self.calling = {"sperm"} if self._world.calling else set()
        heard = super().hear(block, end_s, deaf_until_s)
        heard.encounters = [replace(each, score=self._world.whale / 10_000) for each in heard.encounters]
        return heard

    def evidence(self):
        return self._large if self._world.large else super().evidence()


def _run_buoy(world, folder, port, shore_key):
    logging.disable()
    store.RESERVE_BYTES = 100_000  # so that one alert's evidence fills it
    rules = {"surfacings_per_day": 1000, "renew_min": 110}
    settings = BuoySettings(name="b", storage={"folder": folder}, link={"port": port}, mission=rules)
    clock = Clock(world.true_s, world.error_s, str(world.boots), world.booted_s)
    hull, link = Hull(world.depth_m), MqttLink("b", settings.link)
    keys = {"key": p.read_key(folder / "key"), "shore_key": p.read_public_text(shore_key)}
    buoy = Buoy(settings, clock=clock, link=link, hull=hull, ears=NumberedEars(world), **keys)
    while True:
        buoy.step()
        if stay := buoy.memory.stays.get("sperm"):
            world.alerted = round(stay.score * 10_000)
        world.full += buoy.outbox.short_of_space
        world.phase = PHASES.index(buoy.phase)
        world.idle = buoy.settled and not buoy.outbox.evidence_bytes
        seconds = {"surfaced": 0.5, "listening": 60}.get(buoy.phase, 10)
        if world.due > world.whale and buoy.phase == "listening":
            clock.true_s = world.true_s = world.true_s + 120 * MINUTE
            buoy.step()
            world.whale, world.calling = world.due, True
        clock.true_s = world.true_s = world.true_s + seconds
        clock.error_s = world.error_s
        hull.move(seconds)
        world.depth_m = hull.depth_m
        time.sleep(0.005)


def _shore(folder, port):
    return exercise_shore(folder, SystemClock(), broker={"embedded": False, "port": port})


def _run_shore(folder, port):
    logging.disable()
    with _shore(folder, port):
        time.sleep(DAY)


class Child:
    def __init__(self, target, *arguments):
        self._call = {"target": target, "args": arguments, "daemon": True}
        self.start()

    def start(self):
        self.process = PROCESSES.Process(**self._call)
        self.process.start()

    def kill(self):
        self.process.kill()
        self.process.join()


class Trial:
    def __init__(self, folder, seed, opened):
        self._random, self._folder = random.Random(seed), folder
        self.broker = opened.enter_context(Mosquitto(folder))
        self.cable = opened.enter_context(closing(Cable(self.broker.port)))
        with _shore(folder / "shore", self.broker.port) as shore:
            shore.enrol("b", p.public_text(p.create_key(folder / "key")), 42.9, 5.9)
        self.world = PROCESSES.RawValue(World)
        self.world.depth_m = 25
        self.shore = Child(_run_shore, folder / "shore", self.broker.port)
        opened.callback(self.shore.kill)
        self.buoy = Child(_run_buoy, self.world, folder, self.cable.port, shore.public_key)
        opened.callback(self.buoy.kill)
        self.wait(lambda: self.world.true_s)

    def wait(self, look):
        def alive_and_look():
            assert self.buoy.process.is_alive() and self.shore.process.is_alive(), "a process died by itself"
            return look()

        until(alive_and_look, 180)

    def whale_with_fault(self, number, kind):
        """The whale calls until the buoy has noted it. Gives the phase in which the fault struck."""
        world, chance = self.world, self._random
        aim = chance.choice(PHASES[:3] + ("surfaced",) * 3)
        if kind == "disk full":
            self._limit_files((self._folder / store.FILE).stat().st_size)
            world.large, aim = chance.random() < 0.7, "surfaced"
        world.due = number
        self.wait(lambda: world.whale == number)
        deadline = time.monotonic() + 2
        until(lambda: PHASES[int(world.phase)] == aim or time.monotonic() > deadline)
        if kind == "link cut":
            self.cable.cut(chance.randrange(100_000), silently=chance.random() < 0.3)
        time.sleep(chance.uniform(0, 0.15 if aim == "surfaced" else 0.01))
        phase = PHASES[int(world.phase)]
        victim = {"broker killed": self.broker, "shore killed": self.shore}.get(kind)
        if kind in ("buoy killed", "power cut") or (
            kind in ("disk full", "clock jump") and chance.random() < 0.3
        ):
            victim = self.buoy
        if kind in ("clock jump", "power cut"):
            world.error_s = chance.choice([0, -1, 1]) * chance.choice([90, DAY, 20 * 365 * DAY])
        if victim:
            victim.kill()
        time.sleep(chance.uniform(0, 0.5))
        if kind == "power cut":
            world.boots, world.booted_s = world.boots + 1, world.true_s
        if victim:
            victim.start()
        if kind == "disk full":
            self._limit_files((self._folder / store.FILE).stat().st_size)
        self.wait(lambda: world.alerted == number)
        world.calling = world.large = False
        self.cable.mend()
        self._limit_files(resource.RLIM_INFINITY)
        return phase

    def _limit_files(self, size):
        resource.prlimit(self.buoy.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def run_faults(folder, count, seed):
    struck, full_disk = Counter(), []
    kinds = [KINDS[number % len(KINDS)] for number in range(count)]
    random.Random(seed).shuffle(kinds)
    with ExitStack() as opened:
        trial = Trial(folder, seed, opened)
        for number, kind in enumerate(kinds, 1):
            full = trial.world.full
            struck[kind, trial.whale_with_fault(number, kind)] += 1
            full_disk += [number] * (trial.world.full > full)
        trial.world.idle = False
        trial.wait(lambda: trial.world.idle)
        trial.shore.kill()
        with _shore(folder / "shore", trial.broker.port) as shore:
            reports, key = shore.reports(), p.read_key(folder / "key").public_key()
            with shore.archive.reading() as db:
                alerts = [p.unseal(row.packet, "b", key, "up") for row in db.execute(tables.reports.select())]
    stored = Counter((round(alert.score * 10_000), alert.renewal) for alert in alerts)
    return Result(
        whales=count,
        lost=[(number, kind) for number, kind in enumerate(kinds, 1) if (number, 0) not in stored],
        renewals=sum(alert.renewal > 0 for alert in alerts),
        doubled=stored.total() - len(stored),
        without_evidence=[
            round(r.score * 10_000) for r in reports if r.evidence not in ("arrived", "checked")
        ],
        full_disk=full_disk,
        struck=struck,
    )
