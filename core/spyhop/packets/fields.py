"""Records as CBOR arrays of their fields in order. A later release may only add fields at the end."""

import re
import secrets
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, NoReturn

import cbor2
from pydantic import (
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from spyhop.errors import SpyhopError

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)
MAX_DEPTH = 8


class PacketError(SpyhopError):
    def __init__(self, reason: Literal["oversized", "malformed", "forged"], detail: str) -> None:
        super().__init__(f"{reason} packet: {detail}")
        self.reason = reason


def _time_from_wire(value: Any) -> Any:
    return EPOCH + value * MILLISECOND if isinstance(value, int) else value


Time = Annotated[AwareDatetime, BeforeValidator(_time_from_wire)]
Id = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]
Species = Annotated[str, Field(pattern=r"^[A-Za-z0-9_ -]{1,32}$")]
ModelHash = Annotated[str, Field(pattern=r"^[0-9a-f]{0,64}$")]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Seconds = Annotated[float, Field(ge=0, le=1e9)]
Fraction = Annotated[float, Field(ge=0, le=1)]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _name_the_fields(cls, value: Any) -> Any:
        return dict(zip(cls.model_fields, value, strict=False)) if isinstance(value, list) else value


def new_id() -> str:
    return secrets.token_hex(8)


def check_buoy_name(name: str) -> str:
    """A name is also an MQTT topic level, a user name and a certificate's common name."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,31}", name):
        raise SpyhopError(
            f"{name!r} cannot name a buoy: use up to 32 lower-case letters, digits, '-' and '_'"
        )
    return name


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        return [_plain(field) for _, field in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return (value - EPOCH) // MILLISECOND if isinstance(value, datetime) else value


def encode(record: Record) -> bytes:
    return cbor2.dumps(_plain(record), canonical=True)


def _refuse_tag(*_: Any) -> NoReturn:
    raise ValueError("tags are not allowed")


def decode[R: Record](body: bytes, kind: type[R]) -> R:
    try:
        no_tags: dict[int, Any] = defaultdict(lambda: _refuse_tag)
        plain = cbor2.loads(body, max_depth=MAX_DEPTH, allow_indefinite=False, semantic_decoders=no_tags)
        return kind.model_validate(plain)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, (kind.__name__, *fault["loc"])))
        raise PacketError("malformed", f"{where[:80]}: {fault['msg']}") from error
    except (cbor2.CBORError, OverflowError) as error:
        raise PacketError("malformed", f"{kind.__name__}: {error}") from error
