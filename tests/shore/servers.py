"""Real Mosquitto, PostgreSQL, Chromium and `spyhop shore` processes, on free loopback ports."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.processes import SPYHOP, answers, free_port, until

DEPLOY = Path(__file__).parents[2] / "shore" / "deploy"
ROOT = os.geteuid() == 0


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(20)
            finally:
                process.kill()


@contextmanager
def mosquitto(tls, port):
    """With the shipped configuration, changed only in its folder and its address."""
    text = (DEPLOY / "mosquitto.conf").read_text().replace("listener 8883", f"listener {port} 127.0.0.1")
    text = text.replace("/etc/mosquitto/spyhop/acl", str(DEPLOY / "acl")).replace(
        "/etc/mosquitto/spyhop", str(tls)
    )
    (settings := tls / "mosquitto.conf").write_text(text + "user root\n" * ROOT + "log_dest none\n")
    program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
    with running([program, "-c", settings]) as process:
        until(lambda: answers(port) or process.poll() is not None)
        assert process.poll() is None
        yield process


@contextmanager
def postgresql(*, durable=False):
    """Gives a function that makes an empty database and returns its URL."""
    import psycopg

    programs = Path(shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))).parent
    user, port, made = {"user": "postgres"} if ROOT else {}, free_port(), []  # it refuses to run as root

    def database():
        made.append(f"shore{len(made)}")
        with psycopg.connect(f"{server}/postgres", autocommit=True) as db:
            db.execute(f"CREATE DATABASE {made[-1]}")
        return f"{server}/{made[-1]}"

    with tempfile.TemporaryDirectory() as folder:
        if ROOT:
            shutil.chown(folder, "postgres")
        quiet = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **user}
        data, server = ["-D", f"{folder}/data"], f"postgresql://spyhop@127.0.0.1:{port}"
        subprocess.run([programs / "initdb", *data, "-N", "-U", "spyhop", "-E", "UTF8"], check=True, **quiet)
        options = f"-p {port} -h 127.0.0.1 -k {folder}" + " -F" * (not durable)
        subprocess.run([programs / "pg_ctl", *data, "-w", "-o", options, "start"], check=True, **quiet)
        try:
            yield database
        finally:
            subprocess.run([programs / "pg_ctl", *data, "-w", "-m", "immediate", "stop"], **quiet)


def set_ports(folder, broker, web):
    path, ports = folder / "shore.toml", iter((broker, web))
    path.write_text(re.sub(r"(?m)^port = \d+", lambda _: f"port = {next(ports)}", path.read_text()))


@contextmanager
def serving(folder, *options):
    with running(
        [SPYHOP, "shore", "serve", "--folder", folder, *options], stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout.readline().startswith("Broker at")
        yield process


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
