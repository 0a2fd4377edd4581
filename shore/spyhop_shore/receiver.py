"""The MQTT client. Packets wait in a bounded queue, and are taken in batches so that one commit serves many."""

import logging
import queue
import socket
import ssl
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from sqlalchemy.exc import OperationalError

from spyhop.errors import SpyhopError
from spyhop.packets import MAX_UP_BYTES, new_id, topic_filter
from spyhop_shore.config import BrokerSettings
from spyhop_shore.intake import Packet
from spyhop_shore.workers import Worker

log = logging.getLogger(__name__)
MAX_WAITING, BATCH = 10_000, 500


class Receiver:
    def __init__(
        self, broker: BrokerSettings, tls: Path, take: Callable[[Sequence[Packet]], list[Packet]]
    ) -> None:
        """`take` stores packets and returns the replies."""
        self._broker, self._take = broker, take
        self._waiting: queue.Queue[Packet | None] = queue.Queue(MAX_WAITING)
        self.subscribed = threading.Event()
        self.dropped = 0  # for want of room; their buoys send them again
        self.worker = Worker("receiver", self._drain, self._wake)
        # A clean session: an alert that waited in the broker would understate its age.
        client = self._client = Client(CallbackAPIVersion.VERSION2, f"shore-{new_id()}", clean_session=True)
        client.on_connect = self._on_connect
        client.on_subscribe = self._on_subscribe
        client.on_disconnect = lambda *_: self.subscribed.clear()
        client.on_message = self._on_message
        client.reconnect_delay_set(1, 2)
        if broker.tls:
            try:
                context = ssl.create_default_context(cafile=tls / "ca.pem")
                context.load_cert_chain(tls / "shore.pem", tls / "shore.key")
            except OSError as error:
                raise SpyhopError(
                    f"{tls}: no usable certificates; `spyhop shore certify HOST` makes them"
                ) from error
            client.tls_set_context(context)

    def __enter__(self) -> Self:
        self.worker.__enter__()
        self._client.connect_async(self._broker.host, self._broker.port, keepalive=30)
        self._client.loop_start()
        if not self.subscribed.wait(30 if self._broker.embedded else 3):
            log.warning(
                "no answer yet from the broker at %s:%d; still trying", self._broker.host, self._broker.port
            )
        return self

    def __exit__(self, *_: object) -> None:
        self.worker.__exit__()
        self._client.disconnect()
        self._client.loop_stop()

    def _on_connect(self, client: Any, *_: Any) -> None:
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.subscribe(topic_filter() if self._broker.embedded else f"$share/shore/{topic_filter()}")

    def _on_subscribe(self, client: Client, data: Any, mid: int, codes: list[Any], properties: Any) -> None:
        if not codes[0].is_failure:
            self.subscribed.set()

    def _on_message(self, client: Client, data: Any, message: MQTTMessage) -> None:
        try:
            self._waiting.put_nowait((message.topic[:100], bytes(message.payload[: MAX_UP_BYTES + 1])))
        except queue.Full, UnicodeDecodeError:
            self.dropped += 1

    def _wake(self) -> None:
        with suppress(queue.Full):
            self._waiting.put_nowait(None)

    def _drain(self) -> None:
        batch = [self._waiting.get()]
        while len(batch) < BATCH and not self._waiting.empty():
            batch.append(self._waiting.get())
        if packets := [packet for packet in batch if packet]:
            self._answer(packets)

    def _answer(self, packets: Sequence[Packet]) -> None:
        try:
            replies = self._take(packets)
        except OperationalError as error:  # the database is down or full: no receipts, so nothing is lost
            raise OSError(f"the archive takes no writes: {error.orig}") from error
        except Exception:  # one packet that cannot be stored must not hold back the others
            if len(packets) == 1:
                log.exception("a packet on %s could not be stored", packets[0][0])
            else:
                self._answer(packets[: len(packets) // 2])
                self._answer(packets[len(packets) // 2 :])
            return
        for its_topic, reply in replies:
            self._client.publish(its_topic, reply)
