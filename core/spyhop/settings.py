"""TOML files that users write, checked against a pydantic model."""

import re
import tomllib
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from spyhop.errors import SpyhopError

MAX_BYTES = 1_000_000
HOST_NAME = re.compile(r"(?=.{1,253}$)([\w-]{1,63}\.)*[\w-]{1,63}\.?", re.ASCII)


class Settings(BaseModel):
    """A misspelt key is an error, never a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def check_host(host: str) -> str:
    try:
        return host if HOST_NAME.fullmatch(host) else str(ip_address(host))
    except ValueError:
        raise ValueError(
            f"{host[:80]!r} is not a host name or address; give it without scheme or port"
        ) from None


Host = Annotated[str, AfterValidator(check_host)]


def beside(file: Path, said: Path | str) -> Path:
    """Where a path that `file` gives leads: it counts from the file's own folder, and `~` is a home folder."""
    try:
        return file.absolute().parent / Path(said).expanduser()
    except RuntimeError as error:
        raise SpyhopError(f"{file}: {said}: there is no such home folder; give the whole path") from error


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise SpyhopError(f"{path}: a settings file is at most {MAX_BYTES:,} bytes")
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if _holds_nul(values):
            raise SpyhopError(f"{path}: holds a NUL character; in a path, write each backslash twice")
        return values
    except OSError as error:
        raise SpyhopError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise SpyhopError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise SpyhopError(f"{path}: not valid TOML: {error}") from error


def _holds_nul(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_nul, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and "\0" in value


def check[S: BaseModel](values: dict[str, Any], kind: type[S], source: Path | str) -> S:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        said = (
            (".".join(map(str, f["loc"])), f["msg"].removeprefix("Value error, ")) for f in error.errors()
        )
        faults = (": ".join(filter(None, parts)) for parts in said)
        raise SpyhopError(f"{source}: {'; '.join(faults)}") from error


def load[S: BaseModel](path: Path, kind: type[S]) -> S:
    return check(read_toml(path), kind, path)
