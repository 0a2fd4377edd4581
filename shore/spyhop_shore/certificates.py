"""Shore's own certificate authority. The broker knows each buoy by its certificate's common name."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from spyhop.errors import SpyhopError
from spyhop.settings import check_host

PEM = serialization.Encoding.PEM
SHORE_USER = "spyhop.shore"  # no buoy's name has a dot
# A buoy's clock may be years out, and nobody can renew a certificate at sea. They are revoked instead.
ALWAYS = datetime(1970, 1, 1, tzinfo=UTC), datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)


@dataclass(frozen=True)
class Authority:
    folder: Path

    @property
    def exists(self) -> bool:
        return (self.folder / "ca.key").is_file()

    def certify_broker(self, hosts: list[str]) -> None:
        """Makes the authority if there is none. Buoys' certificates stay valid when the broker's changes."""
        names = [_host(host) for host in dict.fromkeys([*hosts, "localhost", "127.0.0.1"])]
        if not self.exists:
            self.folder.mkdir(mode=0o700, exist_ok=True)
            self._issue("Spyhop shore authority", self.folder / "ca.pem", self.folder / "ca.key")
            self._issue(SHORE_USER, self.folder / "shore.pem", self.folder / "shore.key")
            self._publish_revoked([])
        self._issue("spyhop.broker", self.folder / "broker.pem", self.folder / "broker.key", names)

    def certify_buoy(self, name: str) -> Path:
        """Returns the folder whose three files go to the buoy."""
        folder = self.folder / "buoys" / name
        if not (folder / "cert.pem").exists():
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "ca.pem").write_bytes((self.folder / "ca.pem").read_bytes())
            self._issue(name, folder / "cert.pem", folder / "key.pem")
        return folder

    def revoke_buoy(self, name: str) -> bool:
        """Whether it had a certificate."""
        path = self.folder / "buoys" / name / "cert.pem"
        if not path.exists():
            return False
        serial = _read(path, x509.load_pem_x509_certificate).serial_number
        revoked = x509.RevokedCertificateBuilder(serial, ALWAYS[0]).build()
        self._publish_revoked([*_read(self.folder / "crl.pem", x509.load_pem_x509_crl), revoked])
        path.unlink()
        return True

    def _signer(self) -> tuple[x509.Name, ec.EllipticCurvePrivateKey]:
        key = _read(self.folder / "ca.key", lambda pem: serialization.load_pem_private_key(pem, None))
        if not isinstance(key, ec.EllipticCurvePrivateKey):
            raise SpyhopError(f"{self.folder / 'ca.key'}: is not the key that shore made")
        return _read(self.folder / "ca.pem", x509.load_pem_x509_certificate).subject, key

    def _publish_revoked(self, revoked: list[x509.RevokedCertificate]) -> None:
        issuer, key = self._signer()
        builder = x509.CertificateRevocationListBuilder(issuer, *ALWAYS, [], revoked)
        (self.folder / "crl.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(PEM))

    def _issue(
        self, name: str, path: Path, key_path: Path, hosts: list[x509.GeneralName] | None = None
    ) -> None:
        key, root = ec.generate_private_key(ec.SECP256R1()), not self.exists
        subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])
        issuer, signer = (subject, key) if root else self._signer()
        builder = (
            x509.CertificateBuilder(issuer, subject, key.public_key(), x509.random_serial_number(), *ALWAYS)
            .add_extension(x509.BasicConstraints(ca=root, path_length=None), critical=True)
            .add_extension(
                x509.KeyUsage(True, False, False, False, False, root, root, False, False), critical=True
            )
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
            .add_extension(
                x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False
            )
        )
        if not root:
            use = ExtendedKeyUsageOID.SERVER_AUTH if hosts else ExtendedKeyUsageOID.CLIENT_AUTH
            builder = builder.add_extension(x509.ExtendedKeyUsage([use]), critical=False)
        if hosts:
            builder = builder.add_extension(x509.SubjectAlternativeName(hosts), critical=False)
        path.write_bytes(builder.sign(signer, hashes.SHA256()).public_bytes(PEM))
        key_path.touch(mode=0o600)
        key_path.write_bytes(
            key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )


def _read[T](path: Path, parse: Callable[[bytes], T]) -> T:
    try:
        return parse(path.read_bytes())
    except (ValueError, TypeError) as error:
        raise SpyhopError(f"{path}: is damaged; take it from a backup") from error


def _host(host: str) -> x509.GeneralName:
    with suppress(ValueError):
        return x509.IPAddress(ip_address(host))
    try:
        return x509.DNSName(check_host(host).removesuffix("."))
    except ValueError as error:
        raise SpyhopError(str(error)) from None
