import csv
import socket
import sqlite3
from contextlib import closing

import crowsetta
import pytest
import soundfile
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select

from spyhop.errors import SpyhopError
from spyhop.model import SHIPPED
from spyhop.packets import Command, Effort, Outcome, Receipt, new_id, new_key, public_text
from spyhop_shore.archive import Archive
from spyhop_shore.archive.tables import metadata
from spyhop_shore.home import Home
from tests.shore import sea
from tests.shore.harness import NOON, alert, api, check_in


def table(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def contents(folder):
    with Home.open(folder).archive() as archive, archive.reading() as db:
        return {
            name: db.execute(select(t).order_by(*t.primary_key)).all() for name, t in metadata.tables.items()
        }


@pytest.fixture
def reviewed(shore, buoy):
    """A confirmed sperm whale with a renewal, a rejected fin whale, and an exercise."""
    ada, encounter = api(shore), new_id()
    buoy.report(sea.sperm_whale(), encounter=encounter, age_s=900, duration_s=60)
    buoy.report(sea.sperm_whale(), encounter=encounter)
    buoy.report(sea.fin_whale(), species="fin")
    buoy.send(
        alert(exercise=True),
        check_in(efforts=[Effort(start=NOON.replace(hour=1), seconds=60, listened_s=50)]),
    )
    for report, decision in ((2, "confirm"), (3, "reject")):
        ada.post(f"/api/v1/reports/{report}/review", json={"decision": decision})


def test_init_is_private_and_never_overwrites(run, tmp_path):
    said = run("init")
    assert "/signin?key=" in said and f"spyhop shore serve --folder {tmp_path / 'shore'}" in said
    assert all(path.stat().st_mode & 0o077 == 0 for path in (tmp_path / "shore").iterdir())
    with pytest.raises(SpyhopError, match="already holds"):
        run("init")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["enrol", "x", "abc", "--latitude", 1, "--longitude", 1], "not a public key"),
        (["enrol", "x", "0" * 64, "--latitude", 99, "--longitude", 1], "latitude"),
        (["enrol", "x", "0" * 64, "--latitude", 1, "--longitude", 1, "--range-km.sprem", 5], "species are"),
        (["enrol", "toulon", public_text(new_key()), "--latitude", 1, "--longitude", -1], "another key"),
        (["revoke", "nice"], "no buoy named"),
        (["revoke-user", "bob"], "no user named"),
        (["command", "toulon"], "changes nothing"),
        (["command", "toulon", "--threshold.sperm", 2], "less than 1"),
        (["command", "toulon", "--threshold.sprem", 0.5], "not sprem"),
        (["command", "toulon", "--model", __file__], "not a Spyhop model"),
        (["certify", "https://shore"], "not a host name"),
        (["certify", "shore..example.org"], "not a host name"),
        (["certify"], "give every host name"),
        (["enrol-user", "two\nlines"], "one line"),
        (["export", "csv", "new", "--since", "2027-06-02", "--until", "2027-06-01"], "is after"),
        (["restore", __file__], "not empty"),
        (
            ["restore", __file__, "--postgresql", "postgresql://127.0.0.1:port/x"],
            "--postgresql.*write it like",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_mistakes_are_named(run, buoy, words, cause):
    with pytest.raises(SpyhopError, match=cause):
        run(*words)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[broker]\nhost = "0.0.0.0"', "use Mosquitto"),
        ('[broker]\nembedded = false\nhost = "broker.example.org"', "needs tls"),
        ("[advice.sprem]\nminutes = 5", "sprem"),
        ("[web]\nprot = 1", "web.prot"),
        ('[web]\nhost = ""', "web.host"),
        ('[ais]\nfeed = "tcp://127.0.0.1:99999"', "ais.feed.*port"),
        ('[[webhooks]]\nurl = "http://[::1"', "webhooks.0.url"),
    ],
)
def test_unsafe_or_misspelt_settings_are_refused(tmp_path, text, cause):
    (tmp_path / "shore.toml").write_text(text)
    with pytest.raises(SpyhopError, match=cause):
        Home.open(tmp_path)


@pytest.mark.parametrize(
    ("host", "shown"), [("::1", "[::1]"), ("0.0.0.0", socket.gethostname())], ids=["6", "any"]
)
def test_links_name_an_address_that_a_browser_opens(tmp_path, host, shown):
    (tmp_path / "shore.toml").write_text(f'[web]\nhost = "{host}"')
    assert Home.open(tmp_path).url() == f"http://{shown}:8080"


def test_a_ferry_keeps_its_own_name(run, shore):
    run("enrol-user", "M/V Kalliste (Toulon)")
    assert "M/V Kalliste (Toulon)" in run("status")


def test_a_buoy_that_is_moved_keeps_its_ranges(run, shore, buoy):
    again = "enrol", "toulon", buoy.public_key, "--latitude", 42, "--longitude", 6
    run(*again, "--range-km.sperm", 5)
    run(*again, "--range-km.fin", 9)
    assert api(shore).get("/api/v1/buoys").json()[0]["ranges_km"] == {"sperm": 5, "fin": 9}


def test_a_damaged_authority_is_named_and_the_brokers_certificate_is_kept(run, tmp_path):
    run("init", "--mosquitto", "localhost")
    before = (tmp_path / "shore/tls/broker.pem").read_bytes()
    (tmp_path / "shore/tls/ca.key").write_text("cut short")
    with pytest.raises(SpyhopError, match=r"ca\.key: is damaged"):
        run("certify", "localhost")
    assert (tmp_path / "shore/tls/broker.pem").read_bytes() == before


def test_a_failing_database_gives_a_message(tmp_path):
    with (
        pytest.raises(SpyhopError, match=r"archive failed: .*full"),
        Archive(tmp_path / "archive") as archive,
        archive.writing() as db,
    ):
        db.exec_driver_sql("PRAGMA max_page_count = 1")
        db.exec_driver_sql("INSERT INTO arrivals VALUES (1, zeroblob(1000000))")


def test_commands_wait_for_a_check_in_and_go_in_order(run, buoy):
    run("command", "toulon", "--threshold.sperm", 0.8, "--check-in-h", 6)
    run("command", "toulon", "--model", SHIPPED / "fin.onnx")
    assert [type(reply) for reply in buoy.send(alert())] == [Receipt]
    first, _ = buoy.send(check_in())
    assert first == Command(sequence=1, thresholds={"sperm": 0.8}, check_in_h=6)
    second, _ = buoy.send(check_in(command=Outcome(sequence=1, state="kept")))
    assert (second.sequence, second.model) == (2, (SHIPPED / "fin.onnx").read_bytes())
    assert len(buoy.send(check_in(command=Outcome(sequence=2, state="rolled_back", reason="deaf")))) == 1
    assert "rolled_back deaf" in run("status")


def test_a_command_outranks_any_that_the_buoy_has_obeyed(run, buoy):
    buoy.send(check_in(command=Outcome(sequence=7, state="kept")))  # as after restoring an old backup
    assert "Command 8" in run("command", "toulon", "--surfacings-per-day", 4)


def test_export_to_csv_and_darwin_core(run, reviewed, tmp_path):
    assert "Exercises are left out" in run("export", "csv", tmp_path / "csv")
    assert [r["verdict"] for r in table(tmp_path / "csv/reports.csv")] == [
        "confirmed",
        "confirmed",
        "rejected",
    ]
    assert table(tmp_path / "csv/efforts.csv")[0]["listened_s"] == "50.0"
    assert len(table(tmp_path / "csv/verdicts.csv")) == 9
    assert "4 reports" in run("export", "csv", tmp_path / "all", "--exercises", "--until", "2027-06-01")
    assert "0 reports" in run("export", "csv", tmp_path / "none", "--since", "2027-06-02")
    run("export", "darwin-core", tmp_path / "dwc")
    (row,) = table(tmp_path / "dwc/occurrence.csv")
    assert (row["scientificName"], row["basisOfRecord"]) == ("Physeter macrocephalus", "MachineObservation")
    assert row["eventDate"] == "2027-06-01T11:44:00Z/2027-06-01T11:58:00Z"


def test_export_to_raven_reads_in_crowsetta(run, reviewed, tmp_path):
    run("export", "raven", tmp_path / "raven")
    boxes = crowsetta.formats.bbox.Raven.from_file(
        tmp_path / "raven/toulon-report-3.Table.1.selections.txt"
    ).to_bbox()
    assert {box.label for box in boxes} == {"fin (rejected)"}
    assert any(box.onset < 33.5 < box.offset for box in boxes)


def test_the_training_set_holds_only_what_a_reviewer_looked_at(run, reviewed, tmp_path):
    run("export", "training", tmp_path / "set")
    rows = table(tmp_path / "set/manifest.csv")
    assert [(r["sperm"], r["fin"], r["split"]) for r in rows] == [
        ("present", "unknown", "train"),
        ("unknown", "absent", "train"),
    ]
    assert [soundfile.info(tmp_path / "set" / r["file"]).samplerate for r in rows] == [64_000, 200]


def test_a_backup_of_a_running_shore_restores_whole(run, reviewed, tmp_path):
    run("backup", backup := tmp_path / "backup.zip")
    (tmp_path / "again").mkdir()
    (tmp_path / "again/.profile").touch()  # as useradd leaves the service's folder
    run("restore", backup, folder=tmp_path / "again")
    assert contents(tmp_path / "again") == contents(tmp_path / "shore")
    assert public_text(Home.open(tmp_path / "again").key) == public_text(Home.open(tmp_path / "shore").key)
    backup.write_bytes(backup.read_bytes()[:-100])
    with pytest.raises(SpyhopError, match="not a whole"):
        run("restore", backup, folder=tmp_path / "cut")
    assert not any((tmp_path / "cut").iterdir())


def test_migrations_build_the_present_tables_and_a_later_archive_is_refused(tmp_path):
    with Archive(path := tmp_path / "archive") as archive, archive.reading() as db:
        assert compare_metadata(MigrationContext.configure(db), metadata) == []
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(SpyhopError, match="later Spyhop"):
        Archive(path)
