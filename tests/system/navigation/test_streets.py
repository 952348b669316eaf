"""Routes that a car may really take."""

import csv
import itertools
import subprocess
from pathlib import Path

import numpy as np
import pytest
from geographiclib.geodesic import Geodesic
from streets import Town, write_lines, write_osm
from worlds import box, polygon, route, table, two_storeys

TRIP = "from_lat,from_lon,to_lat,to_lon"

# A straight street of five nodes. Its middle part, way 2, has a detour by node 6.
NODES = {1: (52, 5), 2: (52, 5.001), 3: (52, 5.002), 4: (52, 5.003), 5: (52, 5.004), 6: (52.003, 5.002)}
STRAIGHT, DETOUR = (1, 2, 3, 4, 5), (1, 2, 6, 4, 5)


def metres(*nodes):
    return sum(Geodesic.WGS84.Inverse(*NODES[a], *NODES[b])["s12"] for a, b in itertools.pairwise(nodes))


def street(middle=None, detour=None, **more):
    ways = {1: ((1, 2), {}), 2: ((2, 3, 4), middle or {}), 3: ((4, 5), {}), 4: ((2, 6, 4), detour or {})}
    return write_osm(NODES, ways, **more)


def lengths(wakeline, world, trips, *flags):
    return route(wakeline, world, TRIP, [(*NODES[a], *NODES[b]) for a, b in trips], *flags)[0]


def rows():
    return list(csv.DictReader(Path("out/routes.csv").open()))


def line(*nodes):
    return [NODES[node][::-1] for node in nodes]


@pytest.mark.parametrize("name", ["monaco.osm.gz", "andorra.osm.pbf"])
def test_no_route_on_a_real_map_breaks_a_restriction(wakeline, backend, shared_data, name):
    """The maps have closed ways, barriers and one-way streets, but no turn restrictions. So those are added."""
    world, random = shared_data / "routes" / name, np.random.default_rng(1)
    town = Town.read(world)
    ends = random.choice([node for node, exits in town.exits.items() if len(exits) > 2], (300, 2))
    queries = [(*town.nodes[a], *town.nodes[b]) for a, b in ends]
    before = [town.nodes_of(path) for path in route(wakeline, world, TRIP, queries, *backend)[1] if len(path)]
    town.restrict(random, len(town.ways) // 10)
    after = [town.nodes_of(path) for path in route(wakeline, town.write(), TRIP, queries, *backend)[1] if len(path)]
    for trips in (before, after):
        assert len(trips) > 200
        assert all(town.steps.issuperset(itertools.pairwise(trip)) for trip in trips)
    assert not any(town.barriers.intersection(trip[1:-1]) for trip in before)
    assert town.breaches(before) > 100
    assert town.breaches(after) == 0


def test_a_map_and_its_export_have_the_same_squares_and_former_roads(wakeline):
    """The straight way is gone, and the detour is the edge of a square that is mapped as a relation."""
    gone = {"highway": "", "was:highway": "service", "oneway": "yes"}
    ways = {1: ((1, 2), {}), 2: ((2, 3, 4), gone), 3: ((4, 5), {}), 4: ((2, 6, 4, 7, 2), {"highway": ""})}
    world = Path(write_osm(NODES | {7: (51.99, 5.002)}, ways))
    square = (
        '<relation id="1"><member type="way" ref="4" role="outer"/>'
        '<tag k="type" v="multipolygon"/><tag k="highway" v="pedestrian"/></relation></osm>'
    )
    world.write_text(world.read_text().replace('<tag k="highway" v=""/>', "").replace("</osm>", square))
    subprocess.run(["osmium", "export", world, "-o", "map.geojson"], check=True)
    for name in (world, "map.geojson"):
        assert lengths(wakeline, name, [(1, 5)], "--by=foot") == pytest.approx(metres(*DETOUR))
    assert "no turn restrictions" in wakeline("route", "map.geojson", "queries.csv").stdout
    assert rows()[0]["status"] == "unreachable"


def test_lawful_routes_are_the_shortest_lawful_ones(wakeline, backend):
    random = np.random.default_rng(2)
    nodes = {
        1 + 8 * row + column: (round(0.001 * row + random.uniform(0, 4e-4), 7), round(0.001 * column, 7))
        for row in range(8)
        for column in range(8)
    }
    grid = np.arange(1, 65).reshape(8, 8)
    town = Town(nodes, [(line.tolist(), i % 5 == 2) for i, line in enumerate([*grid, *grid.T[::-1]])])
    town.restrict(random, 90)
    trips = [(start, goal) for start in (1, 12, 29, 47, 64) for goal in nodes if goal != start]
    known = {start: town.distances_from(start) for start in dict(trips)}
    found, _ = route(wakeline, town.write(), TRIP, [(*nodes[a], *nodes[b]) for a, b in trips], *backend)
    assert found == pytest.approx([known[a].get(b, np.nan) for a, b in trips], abs=0.01, nan_ok=True)


def test_a_restriction_through_a_way_binds_only_those_who_come_from_its_start(wakeline):
    world = street(relations=[({"restriction": "no_straight_on"}, 1, [2], 3)])
    wanted = [metres(*DETOUR), metres(2, 3, 4, 5), metres(1, 2, 3, 4), metres(*STRAIGHT)]
    assert lengths(wakeline, world, [(1, 5), (2, 5), (1, 4), (5, 1)]) == pytest.approx(wanted)
    assert lengths(wakeline, world, [(1, 5)], "--by=foot") == pytest.approx([metres(*STRAIGHT)])


def test_a_way_for_destinations_is_used_only_to_leave_or_to_arrive(wakeline, backend):
    nodes = {**NODES, 7: (51.999, 5.002), 8: (51.998, 5.002)}
    local = {"motor_vehicle": "destination"}
    ways = [((1, 2), {}), ((2, 3, 4), local), ((4, 5), {}), ((2, 6, 4), {}), ((3, 7), {}), ((7, 8), {"oneway": "yes"})]
    trips = [
        (*nodes[a], *nodes[b]) for a, b in [(1, 5), (5, 1), (1, 3), (3, 5), (1, 8), (7, 5), (2, 4), (2, 3), (3, 4)]
    ]
    found, _ = route(wakeline, write_osm(nodes, dict(enumerate(ways, 1))), TRIP, trips, *backend)
    side = Geodesic.WGS84.Inverse(*nodes[3], *nodes[7])["s12"]
    half = metres(1, 2, 3)
    wanted = [metres(*DETOUR)] * 2 + [half, half, half + 2 * side, half + side, metres(2, 6, 4), half / 2, half / 2]
    assert found == pytest.approx(wanted, abs=1e-3)


def test_a_bollard_stops_cars_from_both_sides_and_no_walker(wakeline):
    world = street(node_tags={3: {"barrier": "bollard"}})
    found, _ = route(wakeline, world, TRIP, [(52, 5, 52, 5.004), (52, 5.0015, 52, 5.0025)])
    assert found == pytest.approx([metres(*DETOUR), metres(2, 6, 4) + metres(2, 3)], abs=1e-3)
    assert lengths(wakeline, world, [(1, 5)], "--by=foot") == pytest.approx([metres(*STRAIGHT)])


def test_the_fastest_route_and_its_time(wakeline, backend):
    world = street({"maxspeed:forward": "5", "maxspeed:backward": "60"}, {"maxspeed": "90"})
    ends_s = 2 * metres(1, 2) / (30 / 3.6)
    for flags, paths, times_s in [
        ([], [STRAIGHT] * 2, [ends_s + metres(2, 4) / (5 / 3.6), ends_s + metres(2, 4) / (60 / 3.6)]),
        (["--fastest"], [DETOUR, STRAIGHT], [ends_s + metres(2, 6, 4) / 25, ends_s + metres(2, 4) / (60 / 3.6)]),
        (["--fastest", "--speed=1"], [STRAIGHT] * 2, [metres(*STRAIGHT)] * 2),
    ]:
        found = lengths(wakeline, world, [(1, 5), (5, 1)], *flags, *backend)
        assert found == pytest.approx([metres(*path) for path in paths])
        assert [float(row["time_s"]) for row in rows()] == pytest.approx(times_s, abs=1e-3)


@pytest.mark.parametrize("exporter", [["osmium", "export", "-o"], ["ogr2ogr", "-f", "GeoJSON"]], ids=lambda e: e[0])
def test_an_export_gives_the_routes_of_its_map(wakeline, exporter):
    others = [
        {"railway": "rail"},
        {"waterway": "river"},
        {"barrier": "fence"},
        {"name": "Old town", "historic": "wall"},
    ]
    ways = {1: ((1, 2), {}), 2: ((2, 3, 4), {"oneway": "-1"}), 3: ((4, 5), {}), 4: ((2, 6, 4), {})}
    ways |= {i: ((1, 5), {"highway": "NONE", **own}) for i, own in enumerate(others, 5)}
    source = Path(write_osm(NODES, ways))
    source.write_text(source.read_text().replace('<tag k="highway" v="NONE"/>', ""))
    subprocess.run([*exporter, "map.geojson", source, *["lines"] * (exporter[0] == "ogr2ogr")], check=True)
    assert lengths(wakeline, "map.geojson", [(1, 5), (5, 1)]) == pytest.approx([metres(*DETOUR), metres(*STRAIGHT)])


def test_directed_links_go_one_way_and_a_pair_of_them_both(wakeline):
    world = write_lines(({}, line(2, 4)), ({}, line(4, 6, 2)), ({}, line(1, 2)), ({}, line(2, 1)))
    trips = [(*NODES[4], *NODES[2]), (52, 5.0005, *NODES[1]), (52, 5.0005, *NODES[2])]
    half = metres(1, 2) / 2
    assert route(wakeline, world, TRIP, trips)[0] == pytest.approx([metres(4, 2), half, half])
    assert route(wakeline, world, TRIP, trips, "--directed")[0] == pytest.approx([metres(4, 6, 2), half, half])


@pytest.mark.parametrize("is_osm", [False, True])
def test_each_row_says_how_far_its_ends_were_moved(wakeline, is_osm):
    world = street() if is_osm else write_lines(({}, line(*STRAIGHT)))
    goals = [(51.995, 5.003), (51.98, 5.003), (48.86, 2.35)]
    queries = table("queries.csv", TRIP, [(51.9999, 5.001, *goal) for goal in goals])
    said = wakeline("route", world, queries).stdout
    misses = [Geodesic.WGS84.Inverse(*goal, *NODES[node])["s12"] for goal, node in zip(goals, (4, 4, 1), strict=True)]
    assert [row["status"] for row in rows()] == ["found", "unreachable", "unreachable"]
    assert [float(row["goal_offset_m"]) for row in rows()] == pytest.approx(misses, abs=0.01)
    assert [float(row["start_offset_m"]) for row in rows()] == pytest.approx([11.127] * 3, abs=0.01)
    assert f"up to {misses[0]:.1f} m" in said and "for 2 of them an end is beyond `reach`" in said
    wakeline("route", world, queries, "--reach=3k")
    assert [row["status"] for row in rows()] == ["found", "found", "unreachable"]


def test_a_walker_s_row_says_how_far_it_was_from_the_floor(wakeline):
    route(wakeline, two_storeys(), "from_x,from_y,from_z,to_x,to_y,to_z", [(2, 1, 2, 18, 0, 5)])
    assert [float(rows()[0][end]) for end in ("start_offset_m", "goal_offset_m")] == pytest.approx([1, 0], abs=0.01)


def test_queries_keep_their_own_ids(wakeline):
    ids = ["007", "Zürich, HB", "", "=1+1", "18446744073709551617"]
    with Path("queries.csv").open("w") as file:
        csv.writer(file).writerows([["Trip ID", "from_x", "from_y", "to_x", "to_y"], *([i, 1, 1, 2, 2] for i in ids)])
    wakeline("route", polygon(box(0, 0, 9, 9)), "queries.csv", "--bunch-queries=2", "--workers=2")
    assert [(row["query"], row["id"]) for row in rows()] == [
        (str(number), own.replace("=", "'=")) for number, own in enumerate(ids)
    ]
