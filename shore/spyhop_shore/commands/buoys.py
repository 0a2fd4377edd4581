"""Enrolling, revoking and commanding buoys."""

from pathlib import Path

from spyhop.clock import SystemClock
from spyhop.errors import SpyhopError
from spyhop_shore.commands.folder import Folder, opened


def enrol(
    name: str,
    public_key: str,
    *,
    latitude: float,
    longitude: float,
    range_km: dict[str, float] | None = None,
    folder: Folder = Path(),
) -> None:
    """Accept a buoy's reports, or change its site. `spyhop buoy init` prints this command.

    Parameters
    ----------
    latitude
        Of the mooring, in degrees; south is negative.
    longitude
        Of the mooring, in degrees; west is negative.
    range_km
        Of detection at this site, such as --range-km.sperm 6. One given earlier is kept.
    """
    from spyhop.packets import public_text
    from spyhop.settings import check
    from spyhop_shore.archive import buoys

    said = {"latitude_deg": latitude, "longitude_deg": longitude, "ranges_km": range_km or {}}
    site = check(said, buoys.Site, name)
    with opened(folder) as (home, db):
        if unknown := site.ranges_km.keys() - home.settings.species:
            raise SpyhopError(
                f"--range-km.{min(unknown)}: the species are {', '.join(home.settings.species)}"
            )
        buoys.enrol(db, name, public_key, site)
        certificates = home.authority.certify_buoy(name) if home.authority.exists else None
    print(f'Enrolled {name}. Its buoy.toml needs, under [link]:\n\n  shore_key = "{public_text(home.key)}"')
    print(f"  port = {home.settings.broker.port}")
    if certificates:
        print('  ca = "ca.pem"\n  cert = "cert.pem"\n  key = "key.pem"')
        print(f"\nCopy those three files from {certificates} to the buoy's folder.")


def revoke(name: str, *, folder: Folder = Path()) -> None:
    """Refuse a buoy's packets from now on. Its reports stay in the archive."""
    from spyhop_shore.archive import buoys

    with opened(folder) as (home, db):
        buoys.revoke(db, name)
    print(f"Revoked {name}.")
    if home.authority.revoke_buoy(name):
        print(f"To shut it out of the broker too, give Mosquitto {home.tls / 'crl.pem'} and restart it.")


def command(
    buoy: str,
    *,
    threshold: dict[str, float] | None = None,
    check_in_h: float | None = None,
    surfacings_per_day: int | None = None,
    model: Path | None = None,
    folder: Folder = Path(),
) -> None:
    """Sign a command and keep it for the buoy's next check-in. `status` shows what became of it.

    Parameters
    ----------
    threshold
        Between 0 and 1, such as --threshold.sperm 0.8.
    check_in_h
        Hours between check-ins.
    surfacings_per_day
        The daily budget.
    model
        A model file from `spyhop train`, to replace the one of its species.
    """
    from spyhop.model import load_model
    from spyhop_shore.archive import commands

    changes = {"thresholds": threshold, "check_in_h": check_in_h, "surfacings_per_day": surfacings_per_day}
    content = load_model(model).content if model else None
    with opened(folder) as (home, db):
        queued = commands.queue(db, buoy, changes | {"model": content}, home.key, SystemClock().now())
    print(f"Command {queued.sequence} waits for {buoy}'s next check-in.")
