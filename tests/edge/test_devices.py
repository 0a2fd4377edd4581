from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spyhop_edge import sentences
from spyhop_edge.hull import SerialHull, status_of
from spyhop_edge.navigation import true_heading_deg
from spyhop_edge.nmea import Instrument, readings
from spyhop_edge.seams import Heading, HullStatus
from spyhop_edge.sentences import SentencePort, fields_of, sentence
from spyhop_edge.settings import CompassSettings, SerialSettings
from tests.edge.servers import Terminal
from tests.processes import until

RMC = "GPRMC,235959.50,A,4254.000,S,00554.600,W,0.0,0.0,311226,,,A"


def read(text):
    return readings(text.split(","))


@pytest.fixture
def terminal(tmp_path):
    yield (made := Terminal(tmp_path / "tty"))
    made.unplug()


@pytest.fixture
def port(terminal):
    with closing(SentencePort(SerialSettings(port=str(terminal.path)))) as opened:
        opened.read(())
        yield opened


def test_fix_has_its_hemispheres_and_fraction_of_a_second():
    said = read(RMC)
    assert (said["position"].latitude_deg, said["position"].longitude_deg) == (-42.9, -5.91)
    assert said["time"] == datetime(2026, 12, 31, 23, 59, 59, 500_000, UTC)


@pytest.mark.parametrize(
    "text", [RMC.replace(",A,", ",V,"), RMC[:-1] + "E", "GNGGA,120000,4254.0,N,00554.6,E,0,00,,,M,,M,,"]
)
def test_void_or_estimated_position_is_no_fix(text):
    assert read(text) == {"position": None}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("GPHDT,12.5,T", {"true": Heading(12.5, magnetic=False)}),
        ("GPHDT,,T", {}),
        ("INTHS,12.5,A", {"true": Heading(12.5, magnetic=False)}),
        ("INTHS,12.5,V", {}),
        ("HCHDG,359.0,2.0,E,3.5,W", {"magnetic": Heading(1.0, declination_deg=-3.5)}),
        ("PTNTHTM,78.1,N,0.9,N,-0.2,N,74.9,2454", {"magnetic": Heading(78.1), "pitch": 0.9, "roll": -0.2}),
        ("PTNTHTM,14000,N,170,N,-40,N,13600,2454", {}),  # in the compass's own units, not degrees
        ("HCXDR,A,170,D,PITCH,A,-40,D,ROLL", {}),
        ("YXXDR,C,10.7,C,AIR,A,1.5,D,PTCH,A,-2,D,ROLL", {"pitch": 1.5, "roll": -2}),
        ("IIXDR,C,C,10.7,C,AIRTEMP,A,0.5,D,HEEL,A,-1.-3,D,TRIM", {"roll": 0.5}),
        ("GPZDA,120000,16,04,14,-02,00", {}),
    ],
)
def test_headings_and_tilts(text, expected):
    assert read(text) == expected


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(
        [RMC, "GPZDA,120000,01,01,2027", "HCHDG,1,2,E,3,W", "YXXDR,A,1,D,ROLL", "PSPYS,1,0,50,0"]
    ),
    st.integers(0, 12),
    st.sampled_from(["", "nan", "inf", "-1", "1e99", "99999999", "9999"]) | st.text(max_size=5),
)
def test_any_field_gives_sane_readings_or_none(text, index, value):
    fields = text.split(",")
    fields[index % len(fields)] = value
    said, status = readings(fields), status_of(fields)
    assert 0 <= said.get("magnetic", Heading(0)).heading_deg <= 360 and abs(said.get("roll", 0)) <= 90
    assert status is None or 0 <= status.battery <= 1


def test_sentence_needs_its_checksum():
    assert sentence("PSPYO", "25.0", 0, "KEEP") == b"$PSPYO,25.0,0,KEEP*5B\r\n"
    assert fields_of(b"\x00noise$GPHDT,1$GPHDT,,T*1b") == ["GPHDT", "", "T"]
    assert fields_of(b"$GPHDT,,T*1C") is fields_of(b"$GPHDT,,T") is None


def test_hull_sentences_in_the_manual_mean_what_it_says():
    page = (Path(__file__).parents[2] / "docs/hull-protocol.md").read_bytes()
    status, order = (line for line in page.splitlines() if line.startswith(b"$"))
    assert status_of(fields_of(status)) == HullStatus(24.8, pumping=False, battery=0.87, leak=False)
    assert order + b"\r\n" == sentence("PSPYO", "0.0", 1, "KEEP")


def test_heading_is_corrected_for_deviation_then_declination_unless_it_is_true():
    compass = CompassSettings(declination_deg=2.5, deviation_deg=(4, 0, -4, 0))
    assert true_heading_deg(Heading(315, declination_deg=9), compass) == 319.5
    assert true_heading_deg(Heading(315, declination_deg=9), CompassSettings()) == 324
    assert true_heading_deg(Heading(315, magnetic=False), compass) == 315


def test_one_port_gives_fix_heading_and_tilt_however_its_bytes_are_cut(terminal, port):
    instrument = Instrument(port)

    def heard():
        for byte in sentence(RMC) + sentence("YXXDR,A,3,D,PITCH") + sentence("HCHDM,90,M"):
            terminal.say(bytes([byte]))
            instrument.heading()
        return instrument.heading() == Heading(90, pitch_deg=3) and instrument.fix()

    assert until(heard).time.year in (2026, 2027)


def test_readings_expire_and_what_waited_unread_is_not_taken_for_new(terminal, port, monkeypatch):
    instrument = Instrument(port)
    until(lambda: terminal.say(sentence(RMC)) or instrument.fix())
    terminal.say(sentence(RMC))
    until(lambda: port._serial.in_waiting)
    later_s = sentences.time.monotonic() + 60
    monkeypatch.setattr(sentences.time, "monotonic", lambda: later_s)
    assert instrument.fix() is None


def test_hull_is_heard_and_ordered_and_found_again_after_unplugging(terminal, port, monkeypatch):
    monkeypatch.setattr(sentences, "REOPEN_S", 0)
    hull = SerialHull(port)
    for depth_m in (24.5, 3.0):
        status = HullStatus(depth_m, True, 0.87, False)
        until(lambda s=status: terminal.say(sentence("PSPYS", s.depth_m, 1, 87, 0)) or hull.status() == s)
        hull.order(depth_m, modem=True, drop_ballast=False)
        assert fields_of(until(terminal.heard)) == ["PSPYO", str(depth_m), "1", "KEEP"]
        terminal.unplug()
        until(lambda: (hull.status(), port.problem)[1])
        terminal.plug_in()
