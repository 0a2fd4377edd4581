"""Who may sign in."""

from pathlib import Path
from typing import Literal

from spyhop_shore.commands.folder import Folder, opened


def enrol_user(
    name: str,
    *,
    role: Literal["viewer", "reviewer"] | None = None,
    mmsi: int | None = None,
    speed_kn: float | None = None,
    route: Path | None = None,
    folder: Folder = Path(),
) -> None:
    """Print a new sign-in link for a person or a ferry. Any earlier link of theirs stops working.

    Parameters
    ----------
    role
        Only a reviewer confirms and rejects. A new user is a viewer.
    mmsi
        Of the ferry, to follow it in the AIS feed.
    speed_kn
        The ferry's service speed.
    route
        The ferry's route, as GPX or GeoJSON. Its crew can also load one on the bridge page.
    """
    from spyhop.settings import check
    from spyhop_shore import routes
    from spyhop_shore.archive import users

    said = {
        "name": name,
        "role": role,
        "mmsi": mmsi,
        "speed_kn": speed_kn,
        "route": route and routes.load(route),
    }
    user = check({field: value for field, value in said.items() if value is not None}, users.User, "the user")
    with opened(folder) as (home, db):
        key = users.enrol(db, user)
    print(f"{name} signs in with this link, which is shown only now:\n\n  {home.url()}/signin?key={key}")


def revoke_user(name: str, *, folder: Folder = Path()) -> None:
    """Sign a user out everywhere, for good."""
    from spyhop.settings import check
    from spyhop_shore.archive import users

    user = check({"name": name}, users.User, "the user")
    with opened(folder) as (_, db):
        users.revoke(db, user.name)
    print(f"Revoked {name}.")
