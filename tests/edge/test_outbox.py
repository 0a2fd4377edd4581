import resource
import sqlite3
from contextlib import closing, contextmanager

import pytest

from spyhop import packets as p
from spyhop.errors import SpyhopError
from spyhop_edge.outbox import Outbox, Waiting
from spyhop_edge.store import FILE, JOURNAL_BYTES, Store
from tests.edge.rig import START


@contextmanager
def no_file_beyond(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def add(outbox, time_s, evidence_bytes):
    alert = p.Alert(id=p.new_id(), encounter=p.new_id(), species="fin", sent=START, age_s=0, score=1)
    outbox.add(Waiting(alert, time_s), p.split_chunks(alert.id, bytes(evidence_bytes)))
    outbox.save(b"memory")
    return alert.id


def reopened(folder):
    """Its reports, and which of them have evidence, newest first."""
    with closing(Store(folder)) as store:
        outbox = Outbox(store, 1e9)
        return list(outbox.reports), list(dict.fromkeys(name for (name, _), _ in outbox.chunks()))


def test_full_disk_sheds_the_oldest_evidence_and_no_alert_and_still_starts(tmp_path):
    Store(tmp_path).close()
    with no_file_beyond((tmp_path / FILE).stat().st_size):
        with closing(Store(tmp_path)) as store:
            outbox = Outbox(store, 1e9)
            alerts = [add(outbox, time_s, 1_000_000) for time_s in range(8)]
            assert outbox.short_of_space
        reports, with_evidence = reopened(tmp_path)
    assert reports == alerts
    assert 2 <= len(with_evidence) < 8 and with_evidence == alerts[::-1][: len(with_evidence)]


def test_the_journal_has_its_room_before_the_disk_fills(tmp_path):
    journal = tmp_path / f"{FILE}-journal"
    for _ in ("new", "copied without its journal"):
        journal.unlink(missing_ok=True)
        with closing(Store(tmp_path)) as store:
            add(Outbox(store, 1e9), 0, 1000)
        assert journal.stat().st_blocks * 512 >= JOURNAL_BYTES
    assert len(reopened(tmp_path)[0]) == 2


def test_evidence_stays_within_its_space(tmp_path):
    with closing(Store(tmp_path)) as store:
        outbox = Outbox(store, 100_000)
        alerts = [add(outbox, time_s, 40_000) for time_s in range(5)]
    assert reopened(tmp_path) == (alerts, alerts[:2:-1])


def test_alert_that_cannot_be_written_at_all_is_held_until_it_can(tmp_path, caplog):
    caplog.set_level("ERROR")
    with closing(Store(tmp_path)) as store:
        outbox = Outbox(store, 1e9)
        first = add(outbox, 0, 40_000)
        with no_file_beyond(0):
            second = add(outbox, 1, 40_000)
        assert list(outbox.reports) == [first, second]
        outbox.save(b"memory")
    assert reopened(tmp_path) == ([first, second], [first])


def test_spoiled_rows_do_not_stop_the_buoy_or_its_next_alert(rig):
    rig.link.network = False
    rig.whale()
    rig.buoy._store._db.execute("UPDATE rows SET body = x'ff00'")
    rig.link.network = True
    rig.lose_power()
    rig.whale()
    rig.run(3600)
    assert len(rig.shore.alerts) == 1 and rig.buoy.settled and not rig.buoy.outbox.evidence_bytes


def test_second_buoy_in_one_folder_is_refused(tmp_path):
    with closing(Store(tmp_path)), pytest.raises(SpyhopError, match="another buoy is running"):
        Store(tmp_path)


@pytest.mark.parametrize("at", [0, 4096])
def test_damaged_outbox_is_kept_aside_and_the_buoy_starts(tmp_path, at):
    Store(tmp_path).close()
    with (tmp_path / FILE).open("r+b") as file:
        file.seek(at)
        file.write(b"\xff" * 4096)
    assert reopened(tmp_path) == ([], [])
    assert len(list(tmp_path.glob("damaged-*.sqlite"))) == 1


def test_outbox_from_a_later_release_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(SpyhopError, match="later Spyhop"):
        Store(tmp_path)
