"""Ed25519 keys. A private key stays in its file; a public key travels as 64 hexadecimal digits."""

import os
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)

from spyhop.errors import SpyhopError

PrivateKey = Ed25519PrivateKey
PublicKey = Ed25519PublicKey


def new_key() -> PrivateKey:
    return PrivateKey.generate()


def create_key(path: Path) -> PrivateKey:
    """Writes a new key that only its owner can read, and never over an old one."""
    key = new_key()
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        file.flush()
        os.fsync(file.fileno())
    return key


def read_key(path: Path) -> PrivateKey:
    try:
        with path.open("rb") as file:
            key = load_pem_private_key(file.read(10_000), password=None)  # a key takes 119 bytes
    except OSError as error:
        raise SpyhopError(f"{path}: {error.strerror}") from error
    except (ValueError, TypeError, UnsupportedAlgorithm) as error:
        raise SpyhopError(f"{path}: not an unencrypted private key in PEM form") from error
    if not isinstance(key, PrivateKey):
        raise SpyhopError(f"{path}: not an Ed25519 key")
    return key


def public_text(key: PrivateKey | PublicKey) -> str:
    return (key.public_key() if isinstance(key, PrivateKey) else key).public_bytes_raw().hex()


def read_public_text(text: str) -> PublicKey:
    try:
        return PublicKey.from_public_bytes(bytes.fromhex(text))
    except ValueError as error:
        raise SpyhopError(f"{text[:80]!r} is not a public key, which is 64 hexadecimal digits") from error
