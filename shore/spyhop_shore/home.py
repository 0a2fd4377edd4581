"""The folder that holds one shore: its settings, its keys and, by default, its archive."""

import json
import socket
import tomllib
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Self

from spyhop import settings
from spyhop.errors import SpyhopError
from spyhop.packets import PrivateKey, create_key, read_key
from spyhop_shore.archive import Archive
from spyhop_shore.certificates import Authority
from spyhop_shore.config import ShoreSettings

SETTINGS, KEY, TLS, SQLITE = "shore.toml", "shore.key", "tls", "archive.sqlite"
EVERY_ADDRESS = ("0.0.0.0", "::")  # to listen on; no browser opens them
TO_MOSQUITTO = ("embedded = true ", "embedded = false"), ("1883", "8883"), ("tls = false", "tls = true ")


@dataclass(frozen=True)
class Home:
    folder: Path
    settings: ShoreSettings

    @classmethod
    def open(cls, folder: Path) -> Self:
        if not (folder / SETTINGS).is_file():
            raise SpyhopError(f"{folder}: no {SETTINGS} here; run `spyhop shore init`, or give --folder")
        return cls(folder, settings.load(folder / SETTINGS, ShoreSettings))

    @classmethod
    def create(
        cls,
        folder: Path,
        *,
        mosquitto: str | None = None,
        postgresql: str | None = None,
        exercise: bool = False,
    ) -> Self:
        """`mosquitto` is the broker's host name, as buoys will know it."""
        if any((folder / name).exists() for name in (SETTINGS, KEY, SQLITE)):
            raise SpyhopError(f"{folder}: already holds a shore; choose another --folder")
        text = (files("spyhop_shore") / SETTINGS).read_text(encoding="utf-8")
        for old, new in TO_MOSQUITTO if mosquitto is not None else ():
            text = text.replace(old, new)
        if exercise:
            text = text.replace("exercise = false", "exercise = true ")
        if postgresql:
            text = text.replace(
                '# archive = "postgresql:///spyhop"',
                f"archive = {json.dumps(postgresql, ensure_ascii=False)}",
            )
        home = cls(folder, settings.check(tomllib.loads(text), ShoreSettings, "--postgresql"))
        if postgresql:
            home.archive().engine.dispose()  # nothing is written until the database is known to answer
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if mosquitto is not None:
            home.authority.certify_broker([mosquitto])
        create_key(folder / KEY)
        (folder / SETTINGS).touch(mode=0o600)
        (folder / SETTINGS).write_text(text, encoding="utf-8")
        return home

    @property
    def authority(self) -> Authority:
        return Authority(self.tls)

    @property
    def key(self) -> PrivateKey:
        return read_key(self.folder / KEY)

    @property
    def tls(self) -> Path:
        return self.folder / TLS

    @property
    def coast(self) -> Path | None:
        return self.settings.web.coast and settings.beside(self.folder / SETTINGS, self.settings.web.coast)

    @property
    def validators(self) -> dict[str, Path]:
        return {
            name: settings.beside(self.folder / SETTINGS, file)
            for name, file in self.settings.validators.items()
        }

    def archive(self) -> Archive:
        return Archive(self.settings.archive or self.folder / SQLITE)

    def url(self, port: int | None = None) -> str:
        web = self.settings.web
        host = socket.gethostname() if web.host in EVERY_ADDRESS else web.host
        host = f"[{host}]" if ":" in host else host
        return (web.url or f"http://{host}:{port or web.port}").rstrip("/")
