"""One running shore: broker, receiver, archive, validation, advisories, and the outputs and pages."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

from spyhop.clock import Clock, SystemClock
from spyhop.packets import public_text
from spyhop.serving import listen, web_server
from spyhop.settings import check
from spyhop_shore import intake, ships
from spyhop_shore.advisories import Advisory
from spyhop_shore.archive import advisories, buoys, reports, users
from spyhop_shore.config import ShoreSettings
from spyhop_shore.home import SETTINGS, Home
from spyhop_shore.outputs.webhooks import Deliverer
from spyhop_shore.receiver import Receiver
from spyhop_shore.validation.validator import Validator
from spyhop_shore.workers import Worker


class Shore:
    """A context manager. With `worker`, it only receives and validates, beside a shore that does the rest."""

    def __init__(
        self, home: Home, clock: Clock | None = None, *, web: bool = True, worker: bool = False
    ) -> None:
        self.home, self.settings, self.clock = home, home.settings, clock or SystemClock()
        self._web, self._worker, self._key = web and not worker, worker, home.key
        self.broker_port, self.url = self.settings.broker.port, home.url()
        self.workers: list[Worker] = []

    def __enter__(self) -> Self:
        with ExitStack() as parts:
            self.archive = parts.enter_context(self.home.archive())
            if self.settings.broker.embedded:
                from spyhop_shore.broker import embedded_broker

                self.broker_port = parts.enter_context(embedded_broker(self.broker_port))
            self.validator = Validator(self.archive, self.home, self.clock)
            self.workers.append(parts.enter_context(self.validator.worker))
            if not self._worker:
                self._start_outputs(parts)
            broker = self.settings.broker.model_copy(update={"port": self.broker_port})
            self.receiver = Receiver(broker, self.home.tls, self.take)
            self.workers.append(parts.enter_context(self.receiver).worker)
            if self._web:
                self._start_web(parts)
            self._parts = parts.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._parts.close()

    def take(self, packets: Sequence[intake.Packet]) -> list[intake.Packet]:
        taken = intake.take(self.archive, packets, self._key, self.settings, self.clock.now())
        self.validator.add(taken.arrived)
        return taken.replies

    def _start_outputs(self, parts: ExitStack) -> None:
        for webhook in self.settings.webhooks:
            self.workers.append(parts.enter_context(Deliverer(self.archive, webhook, self.clock).worker))
        if self.settings.ais.feed:
            feed, decoder = ships.Feed(str(self.settings.ais.feed)), ships.Decoder()
            parts.callback(feed.close)
            follower = Worker("ais", lambda: self.see_ships(decoder.news(feed.read(), self.clock.now())))
            self.workers.append(parts.enter_context(follower))

    def _start_web(self, parts: ExitStack) -> None:
        from spyhop_shore.web.app import make_app

        listener = parts.enter_context(listen(self.settings.web.host, self.settings.web.port, "[web] port"))
        self.url = self.home.url(listener.getsockname()[1])
        app = make_app(self)
        parts.enter_context(web_server(app, listener))
        parts.callback(app.state.news.close)

    def parts(self) -> dict[str, bool]:
        """Whether each works. Webhooks to one host share a name, which is down if any of them is."""
        failing = {worker.name for worker in self.workers if worker.failing}
        working = {worker.name: worker.name not in failing for worker in self.workers}
        return {"broker": self.receiver.subscribed.is_set()} | working

    @property
    def hearing(self) -> bool:
        return self.receiver.subscribed.is_set() and not self.receiver.worker.failing

    @property
    def public_key(self) -> str:
        return public_text(self._key)

    def enrol(
        self, name: str, public_key: str, latitude_deg: float, longitude_deg: float, **ranges_km: float
    ) -> None:
        site = buoys.Site(latitude_deg=latitude_deg, longitude_deg=longitude_deg, ranges_km=ranges_km)
        with self.archive.writing() as db:
            buoys.enrol(db, name, public_key, site)

    def sign_in_url(self, name: str, role: str = "reviewer", **ferry: Any) -> str:
        """Enrols a user. A ferry gives `mmsi`, `speed_kn`, and `route` as (longitude, latitude) pairs."""
        with self.archive.writing() as db:
            key = users.enrol(db, check({"name": name, "role": role} | ferry, users.User, "the user"))
        return f"{self.url}/signin?key={key}"

    def see_ships(self, news: Iterable[dict[str, Any] | ships.Ship]) -> None:
        if rows := [dict(each) for each in news]:
            with self.archive.writing(news=False) as db:
                ships.store(db, rows, self.clock.now())

    def settle(self) -> None:
        """Returns once all the evidence that has had its receipts is validated."""
        self.validator.sweep()

    def reports(self) -> list[reports.Report]:
        """Oldest first."""
        with self.archive.reading() as db:
            return list(reports.stream(db))

    def advisories(self) -> list[Advisory]:
        with self.archive.reading() as db:
            return advisories.in_force(db, self.clock.now())


@contextmanager
def exercise_shore(folder: Path, clock: Clock, *, web: bool = False, **settings: Any) -> Iterator[Shore]:
    """A shore on free loopback ports, for a replay or a simulation. `settings` are as in shore.toml."""
    if not (folder / SETTINGS).exists():
        Home.create(folder, exercise=settings.get("exercise", True))
    free: dict[str, Any] = {
        "exercise": True,
        "broker": {"port": 0},
        "web": {"port": settings.pop("web_port", 0)},
    }
    with Shore(Home(folder, check(free | settings, ShoreSettings, "shore")), clock, web=web) as shore:
        yield shore
