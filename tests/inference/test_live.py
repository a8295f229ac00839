"""A real coordinator on a generated grid of sites, most of which cannot report a flood."""

import contextlib
import math

from playwright.sync_api import expect

from corrobit.bits import Value
from tests.console.client import issue
from tests.console.conftest import browser as browser
from tests.service.conftest import rig as rig
from tests.service.rig import say

SITES = {f"s{y:02}-{x:02}": (y, x) for y in range(16) for x in range(16)}
FLOODED = [id for id, at in SITES.items() if math.dist(at, (6, 9)) < 3.7]
REPORTING = FLOODED[2::5]
MUTE = [id for id in FLOODED if id not in REPORTING]
SCATTERED = ["s00-00", "s15-02", "s14-15", "s09-01"]
DARK = 0b11


def test_a_darkened_region_is_shown_but_not_paged_and_yields_to_evidence(rig, browser, tmp_path):
    rows = [f"{id},site,{50 + y / 50},{10 + x / 32}\n" for id, (y, x) in SITES.items()]
    (rig.folder / "scopes.csv").write_text("scope,kind,latitude,longitude\n" + "".join(rows))
    api = rig.serve().coordinator.api

    def inferred():
        return {it["scope"] for area in api.call("GET", "areas") for it in area["inferred"]}

    def tell(ids, value=Value.ONE):
        say(power, *((id, DARK) for id in ids), value=value)

    context = browser.new_context(base_url=rig.coordinator.contact.console)
    with rig.stream("power") as power, rig.stream("router") as router, contextlib.closing(context):
        # Another vendor's dead feed casts no doubt on a site whose power is known to be on.
        say(router, *((id, 1) for id in SITES), value=Value.UNKNOWN)
        tell(SITES, Value.ZERO)
        tell(SCATTERED)
        assert len(rig.named()) == len(SCATTERED)
        assert api.call("GET", "areas") == []

        tell(MUTE, Value.UNKNOWN)
        tell(REPORTING)
        assert rig.wait_for(inferred) == set(MUTE)
        (area,) = rig.ask("incidents", "--areas")
        assert (area["centre"], area["reported"]) == ("s06-09", REPORTING)
        assert "9 reported, 36 more inferred" in rig.command("incidents").stdout

        page = context.new_page()
        page.goto("/network")
        page.get_by_label("Token").fill(issue(rig.coordinator, "ada"))
        page.keyboard.press("Enter")
        expect(page.locator(".area")).to_contain_text("Area event around s06-09")
        expect(page.locator(".map a.inferred")).to_have_count(len(MUTE))
        expect(page.locator(".map .centre")).to_have_count(1)
        page.screenshot(path=tmp_path / "network.png")

        tell(MUTE[:1], Value.ZERO)
        expect(page.locator(".map a.inferred")).to_have_count(len(MUTE) - 1)
        page.goto("/")
        expect(page.locator(".area")).to_contain_text("35 more probably failed")
        page.screenshot(path=tmp_path / "incidents.png")

        told = {*SCATTERED, *REPORTING}
        rig.wait_for(lambda: len(rig.pager.heard("incident.page")) == len(told))
        assert {it["scope"] for it in rig.coordinator.incidents(ended=100)} == told

        # Silence alone is no event.
        tell(REPORTING, Value.ZERO)
        rig.wait_for(lambda: api.call("GET", "areas") == [])
        assert len(rig.pager.heard("incident.page")) == len(told)
