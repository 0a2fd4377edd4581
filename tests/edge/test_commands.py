"""The real commands, on a sound card that PortAudio sees, serial ports, and Mosquitto with TLS."""

import re
import socket
import subprocess
import threading
import tomllib
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from spyhop import packets as p
from spyhop.arrays import PYRAMID
from spyhop.errors import SpyhopError
from spyhop.recordings import open_recording
from spyhop_edge import node
from spyhop_edge.capture import CARD_BUFFER_S, choose_device, waited_s
from spyhop_edge.checks import Checks
from spyhop_edge.home import Home
from spyhop_edge.memory import MEMORY
from spyhop_edge.mqtt import MqttLink
from spyhop_edge.outbox import Outbox
from spyhop_edge.sentences import sentence
from spyhop_edge.settings import BuoySettings, LinkSettings
from spyhop_edge.store import Store
from spyhop_shore.home import Home as ShoreHome
from spyhop_shore.service import Shore
from tests.edge import sea
from tests.edge.servers import Mosquitto, SoundCard, Terminal
from tests.processes import SPYHOP, until


def edit(folder, *changes):
    text = (folder / "buoy.toml").read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1)
    (folder / "buoy.toml").write_text(text)


def talk(terminal, stop):
    while not stop.wait(0.2):
        now = datetime.now(UTC)
        terminal.say(
            sentence(f"GPRMC,{now:%H%M%S},A,4254.0,N,00554.0,E,0,0,{now:%d%m%y},,,A")
            + sentence("HEHDT,100,T")
        )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A buoy set up as the manual says, and the shore that it reports to."""
    folder, stop = tmp_path_factory.mktemp("site"), threading.Event()
    tls = ShoreHome.create(folder / "shore", mosquitto="127.0.0.1").tls
    files = {"cafile": "ca.pem", "certfile": "broker.pem", "keyfile": "broker.key"}
    lines = [f"{name} {tls / file}" for name, file in files.items()]
    with ExitStack() as opened:
        broker = Mosquitto(folder, [*lines, "require_certificate true", "use_identity_as_username true"])
        settings = folder / "shore/shore.toml"
        settings.write_text(settings.read_text().replace("8883", str(opened.enter_context(broker).port)))
        shore = opened.enter_context(Shore(ShoreHome.open(folder / "shore"), web=False))
        home = Home.create(folder / "buoy", "b", (42.9, 5.9), "127.0.0.1", shore.public_key, "hydro")
        shore.enrol("b", p.public_text(home.key), 42.9, 5.9)
        for file in shore.home.authority.certify_buoy("b").iterdir():
            (folder / "buoy" / file.name).write_bytes(file.read_bytes())
        terminal = Terminal(folder / "tty")
        opened.callback(terminal.unplug)
        (talker := threading.Thread(target=talk, args=(terminal, stop))).start()
        opened.callback(talker.join)
        opened.callback(stop.set)
        edit(
            folder / "buoy",
            ("port = 1883", f"port = {broker.port}"),
            *((f"# {name} = ", f"{name} = ") for name in ("ca", "cert", "key")),
            ("# array_m = []", f"array_m = {[list(row) for row in PYRAMID.positions_m]}"),
            ("[gps]\n", f'[gps]\nport = "{terminal.path}"\n'),
            ("true north\n", f'true north\nport = "{terminal.path}"\n'),
        )
        sea.clicks(20).tofile(folder / "clicks.raw")
        (folder / "clicks.raw").write_bytes((folder / "clicks.raw").read_bytes() * 5)
        yield SimpleNamespace(
            folder=folder / "buoy", sound=folder / "clicks.raw", shore=shore, port=broker.port
        )


@pytest.fixture
def card(tmp_path):
    yield (made := SoundCard(tmp_path))
    made.kill()


def check(folder, card, wait_s):
    command = [SPYHOP, "buoy", "check", "--folder", folder, "--wait", str(wait_s)]
    return subprocess.run(command, env=card.environment, capture_output=True, text=True, timeout=200)


def test_check_passes_a_sound_buoy(site, card):
    card.start()
    with card.play(site.sound) as player:
        result = check(site.folder, card, 30)
        player.kill()
    assert result.returncode == 0, result.stdout + result.stderr
    for said in (
        "5 channels at 64,000 Hz",
        "heading 100° true",
        "with TLS",
        "s from GPS",
        "Wh a day",
        "Ready for",
    ):
        assert said in result.stdout


def test_check_names_each_fault(tmp_path, card):
    card.start(["Other"])
    with Mosquitto(tmp_path) as broker:
        command = [
            SPYHOP,
            "buoy",
            "init",
            "b",
            "--latitude",
            "-42.9",
            "--longitude",
            "5.9",
            "--device",
            "hydro",
        ]
        options = ["--shore-key", p.public_text(p.new_key())]
        printed = subprocess.run(
            command + options, cwd=tmp_path, capture_output=True, text=True, check=True
        ).stdout
        edit(tmp_path, ("1883", str(broker.port)), ("[gps]\n", f'[gps]\nport = "{tmp_path}/absent"\n'))
        result = check(tmp_path, card, 3)
    assert f"enrol b {p.public_text(Home.open(tmp_path).key)} --latitude -42.9" in printed
    assert result.returncode == 1 and "not ready for the water: microphones, gps, shore" in result.stderr
    for said in ("the inputs are: 'Other', 'default'", "No such file", "answers, but shore does not"):
        assert said in result.stdout


def test_run_finds_a_card_that_comes_late_or_is_lost_and_reports_its_whale(site, card, tmp_path):
    log = tmp_path / "log"
    with (
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd,
        log.open("w") as output,
        ExitStack() as running,
    ):
        systemd.bind(f"\0spyhop-test-{p.new_id()}")
        systemd.settimeout(60)
        environment = card.environment | {"NOTIFY_SOCKET": "@" + systemd.getsockname()[1:].decode()}
        buoy = subprocess.Popen(
            [SPYHOP, "buoy", "run", "--folder", site.folder], env=environment, stderr=output
        )
        running.callback(buoy.kill)
        assert systemd.recv(99) == b"READY=1\nWATCHDOG=1"
        until(lambda: "no audio input is named" in log.read_text())
        card.start()
        until(lambda: list(site.folder.rglob("b_*")))
        card.kill()
        until(lambda: "stopped sending audio" in log.read_text())
        card.start(["Another", "Hydrophones"])
        running.callback(running.enter_context(card.play(site.sound)).kill)
        [report] = until(lambda: [r for r in site.shore.reports() if r.evidence == "checked"])
        assert b"WATCHDOG=1" in systemd.recv(99)
        buoy.terminate()
        assert buoy.wait(30) == 0
    assert (report.species, report.finding.bearing_deg) == ("sperm", pytest.approx(160, abs=3))
    *before, after = map(open_recording, sorted(site.folder.rglob("*.flac")))
    assert before and after.channels == 5 and abs((after.start - report.last_call).total_seconds()) < 120
    with closing(Store(site.folder / "data")) as store:
        assert MEMORY.validate_json(Outbox(store, 1e9).memory).effort.spans[-1].gaps >= 1


def test_broker_that_the_authority_did_not_certify_is_refused(site, tmp_path):
    other = ShoreHome.create(tmp_path, mosquitto="127.0.0.1").tls / "ca.pem"
    with closing(MqttLink("b", LinkSettings(port=site.port, ca=other))) as link:
        assert "certificate verify failed" in until(lambda: link.open() or link.problem)


def test_any_broker_but_this_machine_gets_tls():
    hosts = ("shore.example.org", "192.0.2.1", "2001:db8::1", "127.0.0.1", "::1", "localhost")
    assert [LinkSettings(host=host).tls for host in hosts] == [True] * 3 + [False] * 3


def test_device_is_chosen_by_a_name_that_fits_only_one():
    inputs = {0: "HighBlue: USB Audio (hw:2,0)", 3: "default", 4: "sysdefault"}
    assert (choose_device("highblue", inputs), choose_device("default", inputs)) == (0, 3)
    with pytest.raises(SpyhopError, match="more than one"):
        choose_device("fault", inputs)


def test_block_is_dated_by_when_the_card_took_it():
    assert waited_s(first_sample_s=100.0, now_s=100.5) == pytest.approx(0.4)
    assert waited_s(first_sample_s=100.0, now_s=100.07) == waited_s(first_sample_s=0, now_s=100) == 0
    assert waited_s(first_sample_s=1, now_s=100) == CARD_BUFFER_S


def test_commented_lines_show_every_setting_at_its_default(tmp_path):
    home = Home.create(tmp_path, "b", (42.9, 5.9), "127.0.0.1", "", "")
    shown = tomllib.loads(re.sub(r"(?m)^# (\w+ = )", r"\1", home.path.read_text()))
    defaults = BuoySettings.model_validate(tomllib.loads(home.path.read_text())).model_dump(mode="json")
    defaults["link"] |= {"ca": "ca.pem", "cert": "cert.pem", "key": "key.pem"}
    del defaults["compass"]["declination_deg"]
    assert shown == defaults


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("# depth_m = 25", "depht_m = 25", "mission.depht_m"),
        ('"b"', '"Toulon 1"', "cannot name a buoy"),
        ('"127.0.0.1"', '"shore.example.org:8883"', "link.host: .* without scheme or port"),
        ('"127.0.0.1"', '"shore..org"', "link.host: 'shore..org' is not a host name"),
        ('# folder = "data"', 'folder = "~no-such-user/data"', "no such home folder"),
        ("# array_m = []", "array_m = [[0, 0, 0], [1, 0, 0]]", "2 rows for 5 channels"),
    ],
)
def test_bad_settings_are_named(tmp_path, old, new, cause):
    Home.create(tmp_path, "b", (42.9, 5.9), "127.0.0.1", "", "")
    edit(tmp_path, (old, new))
    with pytest.raises(SpyhopError, match=cause):
        Home.open(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('# engine = "onnx"', 'engine = "onxx"', "there is no engine 'onxx'"),
        ("# rate_hz = 64000", "rate_hz = 8000", "the sperm model needs audio.rate_hz"),
        ('# models = ["sperm", "fin"]', 'models = ["fin", "fin-shore"]', "for the same species"),
    ],
)
def test_check_and_run_both_refuse_a_buoy_that_would_not_listen_as_told(tmp_path, old, new, cause):
    Home.create(tmp_path, "b", (42.9, 5.9), "127.0.0.1", "", "hydro")
    edit(tmp_path, (old, new))
    with pytest.raises(SpyhopError, match=cause):
        Checks(Home.open(tmp_path), wait_s=1).models()
    with pytest.raises(SpyhopError, match=cause):
        node.run(Home.open(tmp_path), threading.Event())


def test_missing_tls_file_is_named_with_its_source(tmp_path):
    (tmp_path / "ca.pem").touch()
    with pytest.raises(SpyhopError, match=f"^{tmp_path}/cert.pem: no such file; .*shore enrol"):
        MqttLink("b", LinkSettings(ca=tmp_path / "ca.pem", cert=tmp_path / "cert.pem"))


@pytest.mark.parametrize("device", ["\x7f", "\udcff", "x" * 2_000_000], ids=["control", "not UTF-8", "long"])
def test_refused_init_leaves_nothing_behind(tmp_path, device):
    with pytest.raises(SpyhopError, match=r"audio\.device"):
        Home.create(tmp_path, "b", (0, 0), "127.0.0.1", "", device)
    assert not list(tmp_path.iterdir())


def test_init_never_replaces_a_key(tmp_path):
    key = p.public_text(Home.create(tmp_path, "b", (0, 0), "127.0.0.1", "", "").key)
    with pytest.raises(SpyhopError, match="already holds a buoy"):
        Home.create(tmp_path, "c", (0, 0), "127.0.0.1", "", "")
    assert p.public_text(Home.open(tmp_path).key) == key
