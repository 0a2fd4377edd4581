"""The real things that a buoy talks to, each on its own port or in its own folder."""

import os
import pty
import shutil
import socket
import subprocess
import threading
import tty
from contextlib import suppress

from tests.processes import answers, free_port, until

ALSA_ORDER = "front-left,front-right,rear-left,rear-right,front-center"
DEFAULT_DEVICE = "pcm.default { type null }\n"  # PortAudio 19.6 aborts without one


class Server:
    process = None

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()


class Mosquitto(Server):
    def __init__(self, folder, lines=("allow_anonymous true",)):
        self.port = free_port()
        self._config = folder / "mosquitto.conf"
        self._config.write_text("\n".join(["user root", f"listener {self.port} 127.0.0.1", *lines, ""]))

    def start(self):
        program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        self.process = subprocess.Popen([program, "-c", self._config], stderr=subprocess.DEVNULL)
        until(lambda: answers(self.port))


class SoundCard(Server):
    """A PulseAudio null sink, which a process with `environment` sees through ALSA as "Hydrophones"."""

    def __init__(self, folder):
        self._socket, self._config = folder / "socket", folder / "alsa.conf"
        self._config.write_text(DEFAULT_DEVICE)
        self.environment = os.environ | {
            "ALSA_CONFIG_PATH": str(self._config),
            "PULSE_SERVER": f"unix:{self._socket}",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "JACK_NO_START_SERVER": "1",
            "HOME": str(folder),
            "XDG_RUNTIME_DIR": str(folder),
        }

    def start(self, names=("Hydrophones",)):
        sink = "sink_name=sea format=float32le rate=64000 channels=5 norewinds=1"
        modules = (
            f"module-null-sink {sink} channel_map={ALSA_ORDER}",
            f"module-native-protocol-unix socket={self._socket} auth-anonymous=1",
        )
        options = "-n --exit-idle-time=-1 --use-pid-file=no --disable-shm --realtime=no --high-priority=no"
        self._socket.unlink(missing_ok=True)
        self.process = subprocess.Popen(
            ["pulseaudio", *options.split(), *(f"--load={module}" for module in modules)],
            env=self.environment,
            stderr=subprocess.DEVNULL,
        )
        until(self._socket.exists)
        devices = (f'pcm.{name} {{ type pulse; device "sea.monitor" }}\n' for name in names)
        (new := self._config.with_suffix(".new")).write_text(DEFAULT_DEVICE + "".join(devices))
        new.replace(self._config)

    def play(self, path):
        """Raw float32 samples. The caller ends the process."""
        shape = "--format=float32le --rate=64000 --channels=5"
        command = ["pacat", "--device=sea", f"--channel-map={ALSA_ORDER}", *shape.split(), path]
        return subprocess.Popen(command, env=self.environment, stderr=subprocess.DEVNULL)


class Terminal:
    """A serial device, behind a name that stays the same when it is plugged in again."""

    def __init__(self, path):
        self.path = path
        self.plug_in()

    def plug_in(self):
        self._device, self._port = pty.openpty()
        tty.setraw(self._port)
        os.set_blocking(self._device, False)
        self.path.symlink_to(os.ttyname(self._port))

    def unplug(self):
        self.path.unlink()
        os.close(self._device)
        os.close(self._port)

    def say(self, data):
        with suppress(BlockingIOError):
            os.write(self._device, data)

    def heard(self):
        with suppress(BlockingIOError):
            return os.read(self._device, 65_536)
        return b""


class Cable:
    """Carries TCP to a port until `cut`: then, after so many more bytes, it breaks or goes silent."""

    def __init__(self, port):
        self._target, self._listener = port, socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.mend()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self, after_bytes, silently):
        self.bytes_left, self._silently = after_bytes, silently

    def mend(self):
        self.cut(float("inf"), False)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._join, args=self._listener.accept()[:1], daemon=True).start()

    def _join(self, near):
        with near, suppress(OSError), socket.create_connection(("127.0.0.1", self._target)) as far:
            back = threading.Thread(target=self._carry, args=(far, near), daemon=True)
            back.start()
            self._carry(near, far)
            back.join()

    def _carry(self, source, sink):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError):
            while data := source.recv(4096):
                self.bytes_left -= len(data)
                if self.bytes_left > 0:
                    sink.sendall(data)
                elif self._silently:
                    while source.recv(4096):
                        pass
                else:
                    break
        for end in (source, sink):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
