"""The real commands, as processes, against real Mosquitto and PostgreSQL."""

import re
import shutil
import signal

import httpx
import pytest

from spyhop import packets
from spyhop_shore.home import Home
from spyhop_shore.service import Shore
from tests.processes import free_port, until
from tests.shore import sea, servers
from tests.shore.harness import SITE, FakeBuoy, Radio, alert, api, check_in
from tests.shore.test_commands import contents


@pytest.fixture(scope="module")
def database():
    with servers.postgresql() as database:
        yield database


def set_up(run, folder, names, *options):
    key = re.search(r"key=(\S+)", run("init", *options))[1]
    servers.set_ports(folder, broker := free_port(), web := free_port())
    buoys = [FakeBuoy(None, name) for name in names]
    for buoy in buoys:
        said = run("enrol", buoy.name, buoy.public_key, "--latitude", SITE[0], "--longitude", SITE[1])
        buoy.shore_key = packets.read_public_text(re.search(r'shore_key = "(\w+)"', said)[1])
    headers = {"Authorization": f"Bearer {key}"}
    return (
        broker,
        buoys,
        httpx.Client(base_url=f"http://127.0.0.1:{web}", headers=headers, verify=False, timeout=30),
    )


def test_the_default_shore_keeps_what_it_receipted_through_a_kill(run, tmp_path):
    folder, sent = tmp_path / "shore", alert()
    port, (buoy,), client = set_up(run, folder, ["toulon"])
    with servers.serving(folder) as process, Radio(buoy, port) as radio:
        radio.send(sent)
        process.kill()
    with servers.serving(folder) as process:
        assert [report["alert"] for report in client.get("/api/v1/reports").json()] == [sent.id]
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0


def test_workers_share_mosquitto_and_postgresql(run, tmp_path, database):
    folder = tmp_path / "shore"
    port, (buoy,), client = set_up(
        run, folder, ["toulon"], "--mosquitto", "localhost", "--postgresql", database()
    )
    sent = alert(chunks=1)
    chunks = packets.split_chunks(sent.id, packets.pack_bundle(sea.sperm_whale()))
    with (
        servers.mosquitto(folder / "tls", port) as broker,
        Shore(Home.open(folder)) as shore,
        servers.serving(folder, "--worker") as worker,
    ):
        taken, take = [], shore.receiver._take
        shore.receiver._take = lambda batch: taken.extend(batch) or take(batch)
        with Radio(buoy, port, folder / "tls/buoys/toulon") as radio:
            for message in (sent, sent, check_in(), *chunks):
                radio.send(message)
            assert 0 < len(taken) < len(chunks)
            until(lambda: client.get("/api/v1/reports/1").json()["evidence"] == "checked")
            worker.kill()
            radio.send(alert())
        assert [a["basis"] for a in client.get("/api/v1/advisories").json()] == ["alert", "evidence"]
        for path in ("/", "/review/1", "/fleet", "/metrics", "/api/v1/cap.atom", "/api/v1/voyage-log.csv"):
            client.get(path).raise_for_status()

        broker.kill()
        until(lambda: client.get("/health").status_code == 503)
        with servers.mosquitto(folder / "tls", port), Radio(buoy, port, folder / "tls/buoys/toulon") as radio:
            radio.send(alert())
        assert len(shore.reports()) == 3


def test_the_broker_keeps_each_buoy_to_its_own_topics_and_shuts_out_the_revoked(run, tmp_path):
    folder = tmp_path / "shore"
    port, (toulon, nice, lost), _ = set_up(
        run, folder, ["toulon", "nice", "lost"], "--mosquitto", "localhost"
    )
    tls = folder / "tls"
    shutil.copytree(tls / "buoys/lost", tmp_path / "lost")
    run("revoke", "lost")
    with (
        servers.mosquitto(tls, port),
        Shore(Home.open(folder), web=False) as shore,
        Radio(toulon, port, tls / "buoys/toulon") as own,
        Radio(toulon, port, tls / "buoys/nice") as misconfigured,
        Radio(nice, port, tls / "buoys/nice") as other,
        Radio(lost, port, tmp_path / "lost") as revoked,
    ):
        assert misconfigured.ready.wait(20)
        misconfigured.client.publish(*toulon.packet(alert()), qos=1).wait_for_publish(20)
        own.send(alert())
        other.send(alert())
        assert [report.buoy for report in shore.reports()] == ["toulon", "nice"]
        assert misconfigured.inbox.empty() and not revoked.ready.is_set()


def test_a_backup_moves_a_shore_to_postgresql_and_back(run, shore, buoy, tmp_path, database):
    buoy.report(sea.sperm_whale())
    buoy.send(check_in())
    api(shore).post("/api/v1/reports/1/review", json={"decision": "confirm"})
    run("backup", tmp_path / "first.zip")
    run("restore", tmp_path / "first.zip", "--postgresql", database(), folder=tmp_path / "grown")
    run("backup", tmp_path / "second.zip", folder=tmp_path / "grown")
    run("restore", tmp_path / "second.zip", folder=tmp_path / "back")
    assert contents(tmp_path / "back") == contents(tmp_path / "grown") == contents(tmp_path / "shore")
    servers.set_ports(tmp_path / "grown", 0, 0)
    with Shore(Home.open(tmp_path / "grown"), shore.clock, web=False) as buoy.shore:
        buoy.send(alert())
        assert len(buoy.shore.advisories()) == 2
    assert "2 occurrences" in run("export", "darwin-core", tmp_path / "dwc", folder=tmp_path / "grown")
