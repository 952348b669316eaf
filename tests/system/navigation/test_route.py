"""Routes, against geometry, SciPy's Dijkstra and GeographicLib."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from geographiclib.geodesic import Geodesic
from product import read_csv, rows_in, wait_for
from scenarios import simulate
from scipy.sparse import csgraph, lil_matrix
from worlds import (
    blocks,
    box,
    densely,
    pierces,
    polygon,
    route,
    table,
    triangles_of,
    turned,
    two_storeys,
    wall_distances,
    walled,
)

PLANE, MESH, GLOBE = "from_x,from_y,to_x,to_y", "from_x,from_y,from_z,to_x,to_y,to_z", "from_lat,from_lon,to_lat,to_lon"


def network(*lines):
    features = [
        {"type": "Feature", "properties": {"oneway": one_way}, "geometry": {"type": "LineString", "coordinates": line}}
        for line, one_way in lines
    ]
    Path("ways.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return "ways.geojson"


def test_grid_lengths_are_optimal_and_cut_no_corner(wakeline, backend):
    random = np.random.default_rng(1)
    free = np.pad(random.random((30, 40)) > 0.33, 1)
    Path("grid.map").write_text(
        "type octile\r\nheight 32\r\nwidth 42\r\nmap\r\n"
        + "\r\n".join("".join(np.where(row, ".", "@")) for row in free)
    )
    graph = lil_matrix((free.size, free.size))
    for y, x in np.argwhere(free):
        for down, right in [(0, 1), (1, 0), (1, 1), (1, -1)]:
            if free[y + down, x + right] and free[y + down, x] and free[y, x + right]:
                graph[y * 42 + x, (y + down) * 42 + x + right] = np.hypot(down, right)
    ends = random.choice(np.flatnonzero(free), (400, 2))
    ends[0, 1] = ends[0, 0]
    wanted = csgraph.dijkstra(graph, directed=False)[ends[:, 0], ends[:, 1]]
    queries = [(a % 42, a // 42, b % 42, b // 42) for a, b in ends]
    lengths, _ = route(wakeline, "grid.map", PLANE, queries, *backend)
    assert np.isinf(wanted).any()
    assert np.nan_to_num(lengths, nan=np.inf) == pytest.approx(wanted)
    Path("grid.scen").write_text(
        "version 1\n" + "".join("0\tmy map\t42\t32\t{}\t{}\t{}\t{}\t0\n".format(*query) for query in queries)
    )
    wakeline("route", "grid.map", "grid.scen", "--workers=2", "--bunch-queries=33", "--backend=cpu", "--out=split")
    assert Path("split/waypoints.csv").read_bytes() == Path("out/waypoints.csv").read_bytes()
    Path("other.scen").write_text("version 1\n0 other.map 32 42 1 1 2 2 0\n")
    assert "is for a map 32 cells wide and 42 high" in wakeline.refusal("route", "grid.map", "other.scen")


def test_a_disc_goes_round_a_polygon_s_hole(wakeline, backend):
    rings = [box(5e5 - 300, -300, 5e5 + 300, 300), box(5e5 - 5, -5, 5e5 + 5, 5)]
    queries = np.array([(-20, 0, 20, 0), (-20, 9, 20.1, 7), (3, 9, 3, 9), (0, 0, 20, 0), (-20, 0, 400, 0)]) + np.array(
        [5e5, 0, 5e5, 0]
    )
    lengths, paths = route(wakeline, polygon(*rings), PLANE, queries, "--radius=1", *backend)
    assert lengths[0] == pytest.approx(10 + 2 * (249**0.5 + np.arctan(1 / 3) + np.arcsin(250**-0.5)), rel=2e-3)
    assert wall_distances(densely(paths[0]), *rings).min() > 0.999
    assert np.array_equal(paths[1].ravel(), queries[1])
    assert lengths[2] == 0
    assert np.isnan(lengths[3:]).all()


@pytest.mark.parametrize(("radius", "is_open"), [(0.24, True), (0.26, False)])
def test_a_narrow_door_in_a_large_area(wakeline, backend, radius, is_open):
    area = polygon(box(-500, -500, 500, 500), box(-500, 0, 7, 0.1), box(7.5, 0, 500, 0.1))
    assert (
        np.isfinite(route(wakeline, area, PLANE, [(0, -9, 0, 9), (0, 1, 1, 1)], "--radius", radius, *backend)[0][0])
        == is_open
    )


def test_a_diagonal_gap_that_just_fits_and_ends_that_nearly_touch_a_wall(wakeline, backend):
    area = polygon(box(-9, -9, 9, 9), box(-9, -9, -0.44, -0.44), box(0.44, 0.44, 9, 9), box(-6, 4, -4, 6))
    assert np.isfinite(route(wakeline, area, PLANE, [(-7, 0.4, 0.4, -7), (-6.1, 5, -3.9, 5)], *backend)[0]).all()


def test_a_town_is_reached_past_a_stub(wakeline, shared_data):
    lengths, _ = route(
        wakeline, shared_data / "routes/andorra.osm.pbf", GLOBE, [(42.4637, 1.4913, 42.5063, 1.5218)] * 2
    )
    assert 5400 < lengths[0] < 8000


def test_a_walker_takes_the_stairs_and_a_flyer_does_not(wakeline, backend):
    mesh = two_storeys()
    queries = [(2, 0, 2, 2, 4, 2), (2, 0, 2, 18, 0, 5), (2, 0, 2, 40, 0, 2)]
    lengths, paths = route(wakeline, mesh, MESH, queries, *backend)
    assert 26 < lengths[0] < 36
    assert paths[0][[0, -1]].ravel() == pytest.approx(queries[0], abs=1e-3)
    assert not pierces(paths[0], triangles_of(mesh))
    assert (len(paths[1]), lengths[1]) == (2, pytest.approx(np.hypot(16, 3)))
    assert np.isnan(lengths[2])
    for flags in (["--climb=0.3"], ["--radius=2"]):
        assert np.isnan(route(wakeline, mesh, MESH, queries, *flags, *backend)[0][0])
    assert np.isnan(route(wakeline, mesh, MESH, [queries[1], (18, 0, 2, 18, 0, 3)], "--height=3.9", *backend)[0][0])

    lengths, paths = route(wakeline, mesh, MESH, [(2, 2, 6, 2, 6, 6), (2, 2, 2, 30, 50, -9)], "--fly", *backend)
    assert 6.5 < lengths[0] < 7.8
    for point in np.concatenate([densely(path) for path in paths]):
        assert np.linalg.norm(point - np.clip(point, (0, 3.8, 0), (10, 4, 12))) >= 0.6


def test_a_walker_keeps_its_clearance_through_a_slalom(wakeline, backend):
    walls = [((5 * i, 0, 3 * (i % 2)), (5 * i + 0.1, 3, 9 + 3 * (i % 2))) for i in range(1, 6)]
    (length,), (path,) = route(
        wakeline, blocks(((0, -1, 0), (30, 0, 12)), *walls), MESH, [(2, 0, 2, 28, 0, 2)], *backend
    )
    rings = [box(low[0], low[2], high[0], high[2]) for low, high in walls]
    assert wall_distances(densely(path[:, ::2]), box(0, 0, 30, 12), *rings).min() >= 0.6
    (exact,), _ = route(wakeline, polygon(box(0, 0, 30, 12), *rings), PLANE, [(2, 2, 28, 2)], *backend)
    assert exact <= length < 1.06 * exact


def room_with_a_door(door, degrees, has_detour):
    """Returns the rings of the walls. The door is about the origin, and the detour is a gap of 2 m."""
    south = [(-2, -1.5), (-0.1, -1.5), (-0.1, -door / 2), (0.1, -door / 2), (0.1, -1.5), (2, -1.5)]
    pier = box(-0.1, door / 2, 0.1, 3.5 if has_detour else 5.5)
    return turned([*south, (2, 5.5), (-2, 5.5)], degrees), turned(pier, degrees)


@pytest.mark.filterwarnings("ignore:loadtxt")
@pytest.mark.parametrize(
    ("door", "degrees", "has_detour", "flags"), [(1.3, 0, True, []), (1.4, 40, False, []), (1.3, 0, False, ["--fly"])]
)
def test_a_door_in_a_mesh_is_taken_if_it_is_wide_enough(wakeline, backend, door, degrees, has_detour, flags):
    """The mover is 1.2 m wide, and its first voxels close the door."""
    query = [np.insert(turned([(-1.1, 0), (1.1, 0)], degrees), 1, 1.25 * len(flags), axis=1).ravel()]
    rings = room_with_a_door(door, degrees, has_detour)
    (length,), (path,) = route(wakeline, walled((0, *rings)), MESH, query, *flags, *backend)
    assert length == pytest.approx(2.2, abs=0.05)
    assert wall_distances(densely(path[:, ::2]), *rings).min() >= 0.6

    (length,), _ = route(wakeline, "mesh.obj", MESH, query, "--voxel=0.15", *flags, *backend)
    assert not length < 7
    assert read_csv("out/routes.csv")["possible_length"] == pytest.approx(2.2, abs=0.05)

    (length,), _ = route(
        wakeline, walled((0, *room_with_a_door(0.8, degrees, has_detour))), MESH, query, *flags, *backend
    )
    assert length > 7 if has_detour else np.isnan(length)
    assert Path("out/routes.csv").read_text().endswith(",\n")


@pytest.mark.parametrize("name", ["nav_test", "dungeon", "undulating"])
@pytest.mark.parametrize("flies", [False, True])
def test_no_path_passes_through_a_real_mesh(wakeline, backend, shared_data, name, flies):
    mesh = shared_data / f"routes/{name}.obj"
    triangles = triangles_of(mesh)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    weights = normals[:, 1] * (normals[:, 1] > 0.8 * np.linalg.norm(normals, axis=1))
    points = triangles[np.random.default_rng(2).choice(len(triangles), 160, p=weights / weights.sum())].mean(axis=1)
    lengths, paths = route(
        wakeline, mesh, MESH, (points + np.array([0, 1.5 * flies, 0])).reshape(-1, 6), *["--fly"] * flies, *backend
    )
    assert np.isfinite(lengths).sum() > 15
    assert not any(pierces(path, triangles) for path in paths)


def test_networks_keep_one_way_rules_and_cross_the_antimeridian(wakeline, backend):
    earth = Geodesic.WGS84
    ways = network(([[179, 0], [-179, 0]], "yes"), ([[181, 0], [180, 1], [179, 0]], "no"), ([[10, 10], [11, 10]], "no"))
    queries = [
        (0.01, 179.5, 0, -179.5),
        (0, -179.5, 0, 179.5),
        (0, 179.5, 10, 10.5),
        (0, 179.5, 0, 179.5),
        (50, 0, 0, 179.5),
    ]
    lengths, paths = route(wakeline, ways, GLOBE, queries, *backend)
    degree, side = earth.Inverse(0, 0, 0, 1)["s12"], earth.Inverse(0, 179, 1, 180)["s12"]
    assert lengths == pytest.approx([degree, degree + 2 * side, np.nan, 0, np.nan], nan_ok=True, abs=1e-3)
    assert abs(paths[1]) == pytest.approx(np.array([(0, 179.5), (0, 179), (1, 180), (0, 179), (0, 179.5)]))


@pytest.mark.parametrize("start", ["", "latitude_deg = 0\nlongitude_deg = 0.001"])
def test_simulated_cars_drive_to_their_destination(wakeline, backend, start):
    lines = [[(0.002 * i, 0.002 * k) for i in range(5)] for k in range(5)]
    ways = network(*[(line, "no") for line in lines], *[([point[::-1] for point in line], "no") for line in lines])
    scenario = (
        f"frame = 'wgs84'\nduration_s = 600\nnetwork = '{ways}'\n[[targets]]\nclass = 'car'\ncount = 8\n{start}\n"
    )
    truth = simulate(wakeline, scenario + "destination = { latitude_deg = 0.008, longitude_deg = 0.007 }", *backend)
    for target in range(8):
        own = truth[truth["target"] == target]
        assert (own["latitude_deg"][-1], own["longitude_deg"][-1]) == pytest.approx((0.008, 0.007), abs=5e-5)
        way = np.hypot(np.diff(own["latitude_deg"]), np.diff(own["longitude_deg"])).sum()
        assert way <= abs(own["latitude_deg"][0] - 0.008) + abs(own["longitude_deg"][0] - 0.007) + (
            0.0021 if start else 0.0061
        )


def test_queries_are_answered_as_they_come(wakeline):
    run = wakeline.start("route", polygon(box(0, 0, 9, 9)), "-", stdin=subprocess.PIPE)
    for count, text in enumerate(["Start X;Start Y;Goal X;Goal Y\n1;1;4;5\n", "1,5;1;1,5;2\n"], 1):
        os.write(run.stdin.fileno(), text.encode())
        wait_for(lambda count=count: rows_in("out/routes.csv") == count)
    wakeline.finish(run)
    assert Path("out/routes.csv").read_text() == "query,status,length\n0,found,5\n1,found,1\n"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.wkt", "POLYGON ((0 0, 4 4, 4 0, 0 4, 0 0))", "the outer ring of the polygon crosses itself at (2, 2)"),
        ("a.wkt", "POLYGON ((0 0, 2 2, 5 5, 5 0, 2 2, 0 3, 0 0))", "crosses itself at (2, 2)"),
        ("a.wkt", "POLYGON ((0 0, 9 0, 9 9, 0 0), (5 1, 6 1, 5 1))", "hole 1 of the polygon has fewer than three"),
        ("a.wkt", "POLYGON ((0 0, 9 0, 9", "not valid WKT"),
        ("a.wkt", "MULTIPOLYGON (((0 0, 4 0, 0 4, 0 0)), ((4 4, 4 0, 0 4, 4 4)))", "polygon 2 overlaps or adjoins"),
        ("a.wkt", "POINT (0 0)", "has no POLYGON"),
        ("a.map", "height 2\nwidth 2\nmap\n..\n.", "row 1 has 1 cells"),
        ("a.map", "height 1\nwidth 2\nmap\n.?", "unknown terrain '?'"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 2 4", "a vertex that it does not have"),
        ("a.obj", "v 0 0 0\nv 1,5 0 0\nv 0 0 1\nf 1 2 3", "'v 1,5 0 0' needs three numbers"),
        ("a.obj", "v 0 0 0", "has no faces"),
        ("a.stl", "solid", "a world's name ends in"),
    ],
)
def test_a_wrong_world_is_refused_with_its_cause(wakeline, name, text, cause):
    Path(name).write_text(text)
    assert cause in wakeline.refusal("route", name, table("queries.csv", MESH, [(1, 1, 1, 2, 2, 2)]))
