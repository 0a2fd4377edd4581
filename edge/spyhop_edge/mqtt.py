"""The link of a real buoy: MQTT 3.1.1 through paho, whose own thread does all the waiting."""

import logging
import socket
import ssl
import sys
import time
from collections import deque
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from spyhop.errors import SpyhopError
from spyhop.packets import topic
from spyhop_edge.settings import LinkSettings

KEEPALIVE_S = 60
STALLED_S = 150.0  # with no connection, or with one packet stuck in it
FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.25, 15.0
INBOX = 64

log = logging.getLogger(__name__)


def tls_context(settings: LinkSettings) -> ssl.SSLContext | None:
    if not settings.tls:
        return None
    files = [path for path in (settings.ca, settings.cert, settings.key) if path]
    if missing := [str(path) for path in files if not path.is_file()]:
        raise SpyhopError(f"{', '.join(missing)}: no such file; copy what `spyhop shore enrol` wrote")
    try:
        context = ssl.create_default_context(cafile=settings.ca)
        if settings.cert:
            context.load_cert_chain(settings.cert, settings.key, password="")
    except OSError as error:
        raise SpyhopError(
            f"cannot use {', '.join(map(str, files))} for TLS: {error.strerror or error}"
        ) from error
    return context


class _Connection:
    """One attempt, never reused: it has no old subscription to lose and no stale packet to repeat."""

    def __init__(self, name: str, settings: LinkSettings, tls: ssl.SSLContext | None) -> None:
        self.ready = self.abandoned = False
        self.problem: str | None = None
        self.inbox: deque[bytes] = deque(maxlen=INBOX)
        self._topic = topic(name, "down")
        self.client = client = Client(CallbackAPIVersion.VERSION2, f"buoy-{name}", reconnect_on_failure=False)
        if tls:
            client.tls_set_context(tls)
        client.connect_timeout = 20
        client.on_connect, client.on_connect_fail = self._on_connect, self._on_connect_fail
        client.on_subscribe, client.on_message = self._on_subscribe, self._on_message
        client.on_socket_open = self._on_socket_open
        client.on_disconnect = self._on_disconnect
        client.connect_async(settings.host, settings.port, KEEPALIVE_S)
        client.loop_start()

    def abandon(self) -> None:
        """The thread ends by itself. Joining it could wait on a name server."""
        self.abandoned = True
        self.client.disconnect()
        del self.client  # its callbacks point here: left to the garbage collector, sockets would pile up

    def _on_socket_open(self, _: Client, __: Any, tcp: Any) -> None:
        tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def _on_connect(self, client: Client, _: Any, __: Any, reason: ReasonCode, ___: Any) -> None:
        if reason.is_failure:
            self.problem = f"the broker refused the buoy: {reason}"
        elif self.abandoned:
            client.disconnect()
        else:
            client.subscribe(self._topic, qos=1)

    def _on_connect_fail(self, client: Client, _: Any) -> None:
        self.problem = str(sys.exception())
        client.disconnect()

    def _on_subscribe(self, _: Client, __: Any, ___: int, reasons: list[ReasonCode], ____: Any) -> None:
        if reasons[0].is_failure:
            self.problem = f"the broker does not let the buoy read {self._topic}"
        self.ready = True

    def _on_message(self, _: Client, __: Any, message: MQTTMessage) -> None:
        self.inbox.append(bytes(message.payload))

    def _on_disconnect(self, *_: Any) -> None:
        self.problem = self.problem or "the connection was closed"


class MqttLink:
    def __init__(self, name: str, settings: LinkSettings) -> None:
        self._name, self._settings, self._tls = name, settings, tls_context(settings)
        self._connection: _Connection | None = None
        self._sending: MQTTMessageInfo | None = None
        self._well_s, self._retry_s, self._pause_s = 0.0, 0.0, FIRST_PAUSE_S
        self.problem: str | None = None  # why the last connection ended

    @property
    def connected(self) -> bool:
        return bool(self._connection and self._connection.ready and not self._connection.problem)

    @property
    def busy(self) -> bool:
        return bool(self._sending and (self._sending.rc or not self._sending.is_published()))

    def time_s(self) -> float:
        return time.monotonic()

    def open(self) -> None:
        now_s, connection = self.time_s(), self._connection
        if not connection:
            if now_s >= self._retry_s:
                self._connection, self._well_s = _Connection(self._name, self._settings, self._tls), now_s
        elif self.connected and not self.busy:
            self._well_s, self._pause_s, self.problem = now_s, FIRST_PAUSE_S, None
        elif connection.problem or now_s - self._well_s > STALLED_S:
            problem, pause_s = connection.problem or "it stopped answering", self._pause_s
            if problem != self.problem:
                log.warning("broker %s:%d: %s", self._settings.host, self._settings.port, problem)
            self.close()
            self.problem, self._retry_s, self._pause_s = (
                problem,
                now_s + pause_s,
                min(2 * pause_s, LONGEST_PAUSE_S),
            )

    def close(self) -> None:
        if self._connection:
            self._connection.abandon()
        self._connection, self._sending, self._retry_s, self._pause_s = None, None, 0.0, FIRST_PAUSE_S

    def send(self, packet: bytes) -> None:
        if self._connection:
            self._well_s = self.time_s()
            self._sending = self._connection.client.publish(topic(self._name, "up"), packet, qos=1)

    def receive(self) -> list[bytes]:
        inbox = self._connection.inbox if self._connection else deque()
        return [inbox.popleft() for _ in range(len(inbox))]
