"""The default method, on generated events."""

import numpy as np
import pytest

from coordinator.federation import Scope, Scopes
from coordinator.inference.areas import describe, infer
from coordinator.inference.evidence import Seen, Snapshot
from coordinator.inference.likelihood import Assumed
from coordinator.inference.nearness import Coordinates, Hops
from coordinator.inference.watch import Watch
from simulations.bench.inference import KNOWN, calibration
from simulations.bench.probes_task import FALLS, Grid, f1, only_reports

GRID = Grid(30)
NEAR = GRID.nearness()


@pytest.fixture
def random():
    return np.random.default_rng(7)


def disc(grid, row, column, radius):
    return np.hypot(*(grid.points - (row, column)).T) <= radius


@pytest.mark.parametrize("side", [12, 40])
def test_probabilities_are_those_of_the_closed_form(random, side):
    grid, gamma = Grid(side), 0.3
    _, reported = grid.draw(random, gamma, FALLS["slides"])
    chances = grid.strike(np.arange(side**2)).astype(float).clip(1e-4, 0.995)
    logs = np.log(np.where(reported, gamma * chances, 1 - gamma * chances)).sum(axis=1)
    weights = np.exp(logs - logs.max())
    exact = weights / weights.sum() @ (chances * (1 - gamma) / (1 - gamma * chances))
    found = infer(grid.nearness(), only_reports(reported), Assumed(gamma, grid.diagonal, True))
    assert abs(found.probabilities - exact)[~reported].mean() < 0.012


@pytest.mark.parametrize("known", KNOWN)
def test_of_the_scopes_given_70_to_90_percent_that_share_has_failed(random, known):
    given, truth = calibration(GRID, random, known, 40)
    assert len(given) > 300
    assert 0.7 <= np.mean(truth) <= 0.9
    assert np.mean(truth) == pytest.approx(np.mean(given), abs=0.07)


@pytest.mark.parametrize("rest", [Seen.UNHEARD, Seen.HEALTHY, Seen.SILENT])
def test_scattered_failures_are_no_event_even_beside_a_silent_region(random, rest):
    for count in (0, 1, 3, 5, 10, 30, 100, 300):
        seen = np.where(disc(GRID, 8, 8, 6), Seen.SILENT, rest)
        seen[random.choice(len(seen), count, replace=False)] = Seen.FAILED
        assert infer(NEAR, seen, Assumed()).events == []


def test_a_crowded_town_and_a_crowded_site_are_no_events(random):
    points = np.concatenate([random.normal(50, 1, (600, 2)), random.uniform(0, 100, (400, 2))])
    points[-8:] = points[-1]
    seen = only_reports(random.random(1000) < 0.02)
    seen[-8:] = Seen.FAILED
    assert infer(Coordinates(list(map(str, range(1000))), points), seen, Assumed()).events == []


def test_three_events_among_scattered_failures_in_a_large_network(random):
    grid, centres = Grid(200), [(30, 40, 9), (150, 60, 14), (100, 170, 7)]
    failed = np.any([disc(grid, *it) for it in centres], axis=0)
    reported = (failed | (random.random(len(failed)) < 0.005)) & (random.random(len(failed)) < 0.3)
    found = infer(grid.nearness(), only_reports(reported), Assumed())
    seeds = sorted(grid.points[it.seed].tolist() for it in found.events)
    assert np.array(seeds) == pytest.approx(np.array(sorted(centres))[:, :2], abs=2)
    assert [it.gamma for it in found.events] == pytest.approx([0.3] * 3, abs=0.1)
    assert f1(found.affected(), failed | reported) > 0.88


def test_two_events_side_by_side_are_not_taken_for_one_wide_one(random):
    grid = Grid(60)
    failed = disc(grid, 30, 20, 6) | disc(grid, 30, 40, 6)
    reported = failed & (random.random(len(failed)) < 0.4)
    found = infer(grid.nearness(), only_reports(reported), Assumed())
    assert len(found.events) == 2
    assert not disc(grid, 30, 30, 1)[found.affected()].any()


def test_healthy_and_silent_scopes_sharpen_the_answer(random):
    failed = disc(GRID, 12, 15, 6) & (random.random(900) < 0.7)
    reported = failed & (random.random(900) < 0.15)
    seen = np.select([reported, failed], [Seen.FAILED, Seen.SILENT], Seen.HEALTHY)
    seen[:30] = Seen.SILENT
    informed, bare = (infer(NEAR, it, Assumed()) for it in (seen, only_reports(reported)))
    assert not informed.probabilities[seen == Seen.HEALTHY].any()
    assert f1(informed.affected(), failed) > 0.97 > 0.85 > f1(bare.affected(), failed)
    assert {it["state"] for it in describe(informed, NEAR, seen)[0]["inferred"]} == {"silent"}


def tree():
    """Forty hubs under one core, each with twelve sites."""
    hubs = [Scope(f"h{n}", depends_on=("core",)) for n in range(40)]
    sites = [Scope(f"{it.id}-{n}", depends_on=(it.id,)) for it in hubs for n in range(12)]
    return Scopes([Scope("core"), *hubs, *sites])


def inferred(watch, failed, others=None):
    areas = watch.areas(Snapshot(failed, others or {}))
    return {it["scope"] for area in areas for it in area["inferred"]}


def test_by_hops_and_only_for_failures_that_are_close_in_time():
    scopes = tree()
    watch, under = Watch(scopes, "auto", []), {"h7", *(f"h7-{n}" for n in range(12))}
    others = {id: Seen.SILENT if id in under else Seen.HEALTHY for id in scopes}
    others["h7-11"] = Seen.EXCUSED
    failed = {f"h7-{n}": 60.0 * n for n in range(4)}
    assert inferred(watch, failed, others) == under - {*failed, "h7-11"}
    assert not inferred(watch, {id: time * 1000 for id, time in failed.items()}, others)


def test_even_a_single_event_needs_a_report_of_its_own():
    scopes = Scopes([*map(Scope, "abce"), Scope("d", depends_on=("e",))])
    seen = np.array([Seen.FAILED if id in "abc" else Seen.UNHEARD for id in scopes], np.int8)
    assert infer(Hops(scopes), seen, Assumed(single=True)).events == []


def test_by_what_has_failed_together_before():
    scopes = Scopes(Scope(f"s{n}") for n in range(500))
    past = [(f"s{n}", (day * 50 + n % 50) * 3600) for day in range(4) for n in range(500)]
    feeder = {f"s{n}" for n in range(3, 500, 50)}
    failed = dict.fromkeys(sorted(feeder)[:4], 0.0)
    others = {id: Seen.HEALTHY for id in scopes if id not in feeder}
    assert inferred(Watch(scopes, "auto", past), failed, others) == feeder - set(failed)
    assert not inferred(Watch(scopes, "auto", []), failed, others)


@pytest.mark.parametrize("count", [1, 2, 3, 450])
@pytest.mark.parametrize("spread", [0, 1])
def test_degenerate_networks(random, count, spread):
    nearness = Coordinates(["x"] * count, random.random((count, 3)) * spread)
    for seen in (np.zeros(count, int), np.minimum(np.arange(count), Seen.UNWATCHED)):
        for assumed in (Assumed(), Assumed(single=True), Assumed(0.5, 1e-6, True)):
            chances = infer(nearness, seen, assumed).probabilities
            assert ((chances >= 0) & (chances <= 1)).all()
