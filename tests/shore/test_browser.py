import json

import pytest
from playwright.sync_api import expect

from spyhop_shore.service import exercise_shore
from tests.processes import free_port
from tests.shore import sea, servers
from tests.shore.harness import MMSI, ROUTE, FakeBuoy, alert, api, check_in, ferry

expect.set_options(timeout=30_000)
COUNT_TONES = """
window.tones = 0;
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (...given) { window.tones++; start.apply(this, given); };
"""


@pytest.fixture(scope="module")
def browser():
    with servers.chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.add_init_script(COUNT_TONES)
        yield page
    assert not errors


def board(page, shore):
    shore.see_ships([ferry(25)])
    page.goto(shore.sign_in_url("Cap Sicié", mmsi=MMSI, speed_kn=22, route=ROUTE))
    return page.locator("#headline h1")


def test_alert_alarm_acknowledgement_and_cancellation(page, shore, buoy):
    buoy.send(check_in())
    headline = board(page, shore)
    expect(headline).to_have_text("No advisory on your route")
    page.click("#headline")
    expect(page.locator("#sound")).to_be_hidden()
    assert page.evaluate("tones") == 0

    buoy.send(alert())
    expect(headline).to_have_text("Slow to 10 kn in 12 min")
    expect(page.locator("#headline dl")).to_contain_text("13:58")
    expect(page.locator(".advisory")).to_contain_text("Rests on the buoy’s detector alone")
    expect(page.locator(".chart .zone")).to_have_count(1)
    page.wait_for_function("() => tones > 0")

    page.click("#acknowledge")
    expect(page.locator(".acknowledged")).to_contain_text("12:00 UTC")
    page.reload()
    expect(page.locator(".acknowledged")).to_be_visible()
    expect(page.locator("#acknowledge")).to_have_count(0)

    api(shore).post("/api/v1/reports/1/review", json={"decision": "reject"})
    expect(headline).to_have_text("No advisory on your route")
    expect(page.locator(".advisory")).to_contain_text("Cancelled")
    expect(page.locator(".chart .zone")).to_have_count(0)


def test_a_sign_shows_until_the_browser_allows_sound(page, shore, buoy):
    board(page, shore)
    expect(page.locator("#sound")).to_be_visible()
    page.click("#sound")
    expect(page.locator("#sound")).to_be_hidden()


def test_a_lost_connection_is_plain_and_the_page_recovers(page, tmp_path, clock):
    port = free_port()
    with exercise_shore(tmp_path, clock, web=True, web_port=port) as shore:
        headline = board(page, shore)
        expect(page.locator(".exercise-strip")).to_be_visible()
        expect(page.locator("#lost")).to_be_hidden()
    expect(page.locator("#lost")).to_be_visible()
    expect(page.locator("#lost")).to_contain_text("12:00 UTC")
    with exercise_shore(tmp_path, clock, web=True, web_port=port) as shore:
        FakeBuoy(shore).send(alert())
        expect(headline).to_contain_text("Slow to 10 kn")
        expect(page.locator("#lost")).to_be_hidden()


def test_a_link_that_goes_silent_without_closing_is_lost_too(page, shore):
    page.route("**/events", lambda route: None)  # never answered
    page.clock.install()
    board(page, shore)
    page.wait_for_load_state("load")
    page.clock.run_for(9000)
    expect(page.locator("#lost")).to_be_visible()
    page.evaluate("import('/static/live.js').then((live) => live.refresh())")
    expect(page.locator("#lost")).to_be_visible()


def test_review_by_single_keys(page, shore, buoy):
    buoy.report(sea.fin_whale(), species="fin")
    buoy.report(sea.sperm_whale())
    page.goto(shore.sign_in_url("ada"))
    page.click("nav >> text=Review")
    expect(page.locator(".reasons")).to_contain_text("steady bearing of 140°")
    expect(page.locator(".rose .click").first).to_be_visible()
    page.wait_for_load_state("load")
    assert page.evaluate("document.querySelector('.picture img').naturalWidth") > 0
    page.keyboard.press("c")
    page.wait_for_url("**/review/1?*")
    page.keyboard.press("Space")
    page.wait_for_function("() => document.querySelector('audio').currentTime > 0")
    page.keyboard.press("r")
    page.wait_for_url("**/review?*")
    expect(page.locator("#done")).to_be_visible()
    assert [(r.verdict, r.reviewer) for r in shore.reports()] == [("rejected", "ada"), ("confirmed", "ada")]
    page.keyboard.press("u")
    expect(page.locator("#verdict")).to_have_text("Probable")


def test_the_crew_loads_a_route_reports_a_whale_and_sets_the_display(page, shore, buoy):
    page.goto(shore.sign_in_url("crew", "viewer"))
    expect(page.locator(".cautions")).to_contain_text("no alarm will sound")
    line = json.dumps({"type": "LineString", "coordinates": ROUTE}).encode()
    page.set_input_files("#route", {"name": "route.geojson", "mimeType": "application/json", "buffer": line})
    expect(page.locator(".chart .route")).to_have_count(1)
    page.click("#sight")
    page.fill("[name=position]", "42 54 N 6 06 E")
    page.click("dialog .primary")
    expect(page.locator(".advisory")).to_contain_text("Seen by a crew")
    page.click("[data-range='3']")
    expect(page.locator("[data-range='3']")).to_have_attribute("aria-pressed", "true")
    page.click("#theme")
    page.select_option("[data-choice=lang]", "fr")
    expect(page.locator("#headline h1")).to_have_text("Ralentir à 10 nd dans la zone")
    expect(page.locator("html")).to_have_attribute("data-theme", "night")


def test_pages_are_light_load_from_no_other_host_and_fit_a_phone(page, shore, buoy):
    buoy.report(sea.sperm_whale())
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.set_viewport_size({"width": 360, "height": 740})
    board(page, shore)
    expect(page.locator(".advisory img")).to_be_visible()
    expect(page.locator(".chart > svg")).to_have_attribute("viewBox", "0 0 360 380")
    page.evaluate("document.fonts.ready")
    sizes = page.evaluate("performance.getEntries().map((entry) => entry.decodedBodySize ?? 0)")
    assert 50_000 < sum(sizes) < 300_000
    for path in ("/?lang=it", "/review", "/fleet"):
        page.goto(shore.url + path)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
    assert all(url.startswith(shore.url) for url in asked)
