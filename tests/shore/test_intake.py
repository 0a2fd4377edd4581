import sqlite3
from datetime import timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import event, func, select
from sqlalchemy.exc import OperationalError

from spyhop import packets
from spyhop.evidence import Evidence
from spyhop.packets import Bundle, Chunk, Effort, Health
from spyhop_shore.archive import buoys, tables
from spyhop_shore.service import exercise_shore
from tests.processes import until
from tests.shore.harness import NOON, FakeBuoy, Radio, alert, check_in


def rows(shore, table):
    with shore.archive.reading() as db:
        return db.execute(select(table)).all()


def fleet(shore):
    with shore.archive.reading() as db:
        return buoys.fleet(db, shore.settings, shore.clock.now())


def test_alert_through_the_embedded_broker_is_stored_before_its_receipt(shore, buoy):
    sent = alert()
    with Radio(buoy, shore.broker_port) as radio:
        assert radio.send(sent)[-1].id == sent.id
        assert [report.alert for report in shore.reports()] == [sent.id]
    assert rows(shore, tables.reports)[0].packet == buoy.packet(sent)[1]


def test_no_receipt_while_the_archive_cannot_commit_and_nothing_is_lost(shore, buoy):
    def full(_):
        raise OperationalError("COMMIT", None, sqlite3.OperationalError("database or disk is full"))

    sent = alert()
    with Radio(buoy, shore.broker_port) as radio:
        assert radio.ready.wait(20)
        event.listen(shore.archive.engine, "commit", full)
        radio.client.publish(*buoy.packet(sent))
        until(lambda: shore.receiver.worker.failing)
        event.remove(shore.archive.engine, "commit", full)
        assert radio.inbox.empty() and not shore.reports()
        radio.send(sent)
    assert len(shore.reports()) == 1


def test_a_repeat_signed_afresh_has_a_receipt_and_changes_nothing(shore, buoy, clock):
    sent = alert()
    buoy.send(sent, sent)
    before = shore.reports(), shore.advisories()
    clock.advance(minutes=5)
    assert buoy.send(sent.model_copy(update={"age_s": 1}))[0].id == sent.id
    assert (shore.reports(), shore.advisories()) == before and len(before[0]) == 1


@settings(max_examples=12, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.data())
def test_chunks_in_any_order_with_repeats_make_the_evidence(shore, buoy, data):
    sent = alert(chunks=5)
    packed = packets.pack_bundle(Bundle(Evidence(), NOON))
    chunks = packets.split_chunks(sent.id, packed, len(packed) // 5 + 1)
    buoy.send(sent)
    for chunk in data.draw(
        st.permutations(chunks + data.draw(st.lists(st.sampled_from(chunks), max_size=4)))
    ):
        assert buoy.send(chunk)[0].index == chunk.index
    shore.settle()
    assert shore.reports()[-1].evidence == "checked" and not rows(shore, tables.chunks)


def test_bad_packets_are_refused_and_counted_in_bounded_storage(shore, buoy):
    other = FakeBuoy(shore, "nice")
    topic, genuine = buoy.packet(alert())
    bad = [
        (topic, genuine[:-1] + bytes([genuine[-1] ^ 1])),
        (topic, other.packet(alert())[1]),
        (topic, b"hello"),
        (topic, genuine + bytes(400)),
        *((f"spyhop/x{n}/up", packets.seal(alert(), f"x{n}", packets.new_key())) for n in range(30)),
    ]
    assert shore.take(bad) == [] and not shore.reports()
    assert dict(rows(shore, tables.refusals)) == {"forged": 2, "malformed": 1, "oversized": 1, "unknown": 30}


def test_a_revoked_buoy_is_refused_at_once(shore, buoy):
    with shore.archive.writing() as db:
        buoys.revoke(db, buoy.name)
    assert buoy.send(alert()) == [] and dict(rows(shore, tables.refusals)) == {"revoked": 1}


def test_evidence_is_bounded_and_needs_its_alert(shore, buoy):
    sent = alert(chunks=120)
    buoy.send(Chunk(id=sent.id, index=0, count=2, data=b"early"), sent)
    buoy.send(*(Chunk(id=sent.id, index=0, count=count, data=bytes(16_000)) for count in range(2, 100)))
    with shore.archive.reading() as db:
        assert db.scalar(select(func.sum(func.length(tables.chunks.c.data)))) == 16_000


def test_damaged_evidence_leaves_the_warning_standing(shore, buoy):
    report = buoy.report(b"\x01not evidence")
    assert (report.evidence, report.verdict) == ("damaged", "probable")
    assert [advisory.basis for advisory in shore.advisories()] == ["alert"]


@pytest.mark.parametrize("wrong", [timedelta(weeks=-1024), timedelta(days=3)])
def test_a_wrong_buoy_clock_neither_hides_a_whale_nor_moves_effort(shore, buoy, wrong):
    effort = Effort(start=NOON + wrong - timedelta(hours=18), seconds=18 * 3600, listened_s=9 * 3600)
    said = check_in(sent=NOON + wrong, efforts=[effort])
    buoy.send(alert(sent=NOON + wrong), said, said)
    assert shore.advisories()[0].last_call == NOON - timedelta(seconds=120)
    listened = {
        t.day.day: t.amount for t in rows(shore, tables.tallies) if (t.buoy, t.what) == ("", "listened_s")
    }
    assert listened == {31: 3 * 3600, 1: 6 * 3600}


def test_a_buoy_is_unheard_then_listening_then_unable_then_overdue(shore, buoy, clock):
    assert fleet(shore)[0].state == "unheard"
    buoy.send(check_in())
    assert fleet(shore)[0].state == "listening"
    clock.advance(hours=1)
    buoy.send(check_in(health=Health(can_alert=False)), check_in(age_s=600))  # the older one comes late
    assert fleet(shore)[0].state == "unable"
    clock.advance(hours=13)
    assert fleet(shore)[0].state == "overdue"


def test_an_exercise_shore_marks_everything(tmp_path, clock):
    with exercise_shore(tmp_path, clock) as shore:
        FakeBuoy(shore).send(alert(), check_in())
        assert shore.reports()[0].exercise and shore.advisories()[0].exercise and fleet(shore)[0].exercise
