import pytest

from spyhop_shore.archive.users import User
from spyhop_shore.geography import KNOT_M_S
from spyhop_shore.situation import Situation
from tests.shore import sea
from tests.shore.harness import MMSI, ROUTE, FakeBuoy, alert, check_in, ferry, offset


def situation(shore, ship, route=ROUTE):
    shore.see_ships([ship] if ship else [])
    user = User(name="crew", mmsi=MMSI, speed_kn=22, route=route)
    with shore.archive.reading() as db:
        return Situation.read(db, user, shore.settings, shore.clock.now())


def test_time_to_the_zone_and_its_cost_allow_for_its_growth(shore, buoy):
    buoy.send(alert(age_s=0), check_in())
    passage = situation(shore, ferry(30)).passage
    (approach,) = passage.approaches
    start_m = 30 * 60 * 22 * KNOT_M_S
    entry_s, exit_s = (start_m - 8000) / (24 * KNOT_M_S), (start_m + 8000) / (20 * KNOT_M_S)
    assert approach.entry_s == pytest.approx(entry_s, abs=10)
    assert passage.delay_s == pytest.approx((exit_s - entry_s) * (22 / 10 - 1), rel=0.02)
    assert passage.heard == pytest.approx(16_000 / (start_m + 60_000), abs=0.01)


@pytest.mark.parametrize(
    ("ship", "route", "on_route", "alarms"),
    [
        (ferry(25), ROUTE, True, True),
        (ferry(60), ROUTE, True, False),  # not yet
        (ferry(25, course_deg=270), ROUTE, False, False),  # sailing away
        (ferry(-25, course_deg=270), ROUTE, True, True),  # the return crossing
        (ferry(25, course_deg=0), ROUTE, False, False),  # it has left its route
        (ferry(25), None, True, True),  # no route: straight on
        (ferry(25, speed_kn=22).model_copy(update={"speed_kn": 0, "course_deg": None}), ROUTE, True, True),
        (None, ROUTE, True, True),  # it may be anywhere on the route
        (None, (offset(0, 30_000)[::-1], offset(45, 60_000)[::-1]), False, False),
        (None, None, False, False),
    ],
)
def test_the_alarm_is_for_its_own_way_and_in_time(shore, buoy, ship, route, on_route, alarms):
    buoy.send(alert())
    found = situation(shore, ship, route)
    assert (bool(found.approaches), bool(found.alarms)) == (on_route, alarms)


def test_an_advisory_that_expires_before_the_ferry_comes_is_not_on_its_route(shore, buoy):
    buoy.send(alert(age_s=115 * 60))
    assert shore.advisories() and not situation(shore, ferry(45)).approaches


def test_a_doubtful_whale_is_shown_without_the_alarm(shore, buoy):
    buoy.report(sea.confuser("shrimp"))
    found = situation(shore, ferry(15))
    assert found.foremost.verdict == "doubtful" and not found.alarms


def test_a_real_whale_takes_the_headline_from_an_exercise(shore, buoy):
    buoy.send(alert(exercise=True, species="fin"), alert())
    assert not situation(shore, ferry(20)).foremost.exercise


def test_only_buoys_near_the_route_reduce_its_listening(shore, buoy):
    FakeBuoy(shore, "far", (40.0, 3.0))
    assert [b.name for b in situation(shore, ferry(20)).silent] == ["toulon"]
