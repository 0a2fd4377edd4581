import gc
import threading
from contextlib import closing
from pathlib import Path

from spyhop_edge import mqtt
from spyhop_edge.mqtt import MqttLink
from spyhop_edge.settings import LinkSettings
from tests.edge.servers import Cable, Mosquitto
from tests.processes import until


def held():
    return len(list(Path("/proc/self/fd").iterdir())) + threading.active_count()


def test_long_outage_piles_up_no_sockets_or_threads_and_the_link_then_returns(tmp_path, monkeypatch):
    monkeypatch.setattr(mqtt, "FIRST_PAUSE_S", 0)
    broker, before = Mosquitto(tmp_path), held()
    with closing(MqttLink("b", LinkSettings(port=broker.port))) as link:
        gc.disable()
        try:
            for _ in range(30):
                link.open()
                until(lambda: link.open() or not link._connection)
            until(lambda: held() <= before + 2, 20)
        finally:
            gc.enable()
        assert "refused" in link.problem
        with broker:
            until(lambda: link.open() or link.connected)


def test_link_that_goes_silent_is_busy_until_it_is_replaced(tmp_path, monkeypatch):
    with Mosquitto(tmp_path) as broker, closing(Cable(broker.port)) as cable:
        link = MqttLink("b", LinkSettings(port=cable.port))
        until(lambda: link.open() or link.connected)
        cable.cut(0, silently=True)
        link.send(b"packet")
        until(lambda: cable.bytes_left < 0)
        assert link.busy
        cable.mend()
        with monkeypatch.context() as hurried:
            hurried.setattr(mqtt, "STALLED_S", 0)
            link.open()
        until(lambda: link.open() or link.connected)
        link.send(b"packet")
        until(lambda: not link.busy)
        link.close()
