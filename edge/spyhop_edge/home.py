"""The folder that holds one buoy: its settings, its key and, by default, its data."""

import json
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Self

from spyhop.detector import Detector
from spyhop.errors import SpyhopError
from spyhop.packets import PrivateKey, PublicKey, create_key, public_text, read_key, read_public_text
from spyhop.settings import check
from spyhop_edge.settings import LOOPBACK, BuoySettings, read_settings

SETTINGS, KEY = "buoy.toml", "buoy.key"


@dataclass(frozen=True)
class Home:
    path: Path  # of the settings
    settings: BuoySettings

    @classmethod
    def open(cls, folder: Path) -> Self:
        path = folder if folder.is_file() else folder / SETTINGS
        if not path.is_file():
            raise SpyhopError(f"{folder}: no {SETTINGS} here; run `spyhop buoy init`, or give --folder")
        return cls(path, read_settings(path))

    @classmethod
    def create(
        cls,
        folder: Path,
        name: str,
        position_deg: tuple[float, float],
        host: str,
        shore_key: str,
        device: str,
    ) -> Self:
        if (folder / SETTINGS).exists() or (folder / KEY).exists():
            raise SpyhopError(f"{folder}: already holds a buoy; choose another --folder")
        shore_key = shore_key and public_text(read_public_text(shore_key))
        mooring = {"latitude_deg": position_deg[0], "longitude_deg": position_deg[1]}
        check(
            {"name": name, "link": {"host": host}, "audio": {"device": device}, "mooring": mooring},
            BuoySettings,
            "buoy init",
        )
        local = host in LOOPBACK
        texts = {"name": name, "host": host, "shore_key": shore_key, "device": device}
        text = Template((files("spyhop_edge") / SETTINGS).read_text(encoding="utf-8")).substitute(
            {key: json.dumps(value, ensure_ascii=False) for key, value in texts.items()},
            **mooring,
            port=1883 if local else 8883,
            tls="# " if local else "",
        )
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        create_key(folder / KEY)
        (folder / SETTINGS).write_text(text, encoding="utf-8")
        return cls.open(folder)

    def detector(self) -> Detector:
        detector = Detector(self.settings.detector.models, engine=self.settings.detector.engine)
        for model in detector.models:
            self.settings.audio.must_carry(model)
        return detector

    @property
    def key(self) -> PrivateKey:
        return read_key(self.path.parent / KEY)

    @property
    def shore_key(self) -> PublicKey:
        try:
            return read_public_text(self.settings.link.shore_key)
        except SpyhopError as error:
            raise SpyhopError(
                f"{self.path}: link.shore_key: {error}; `spyhop shore enrol` prints it"
            ) from error
