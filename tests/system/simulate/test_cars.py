"""Cars and pedestrians on streets: their side, their distance from each other, and the turns that they take."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from scenarios import vectors
from scipy.spatial import KDTree
from streets import Town, write_lines, write_osm

NORTH_ROAD = {"highway": "primary", "width": 8}, [[5, 51.99], [5, 52.01]]


def drive(wakeline, network, targets, *flags, top="duration_s = 60", origin=(52, 5)):
    origin = "origin = {{ latitude_deg = {}, longitude_deg = {} }}".format(*origin)
    Path("s.toml").write_text(f"{top}\n{origin}\nnetwork = '{network}'\n[[targets]]\n{targets}")
    said = wakeline("simulate", "s.toml", "--format=npy", *flags).stdout
    return np.load("out/truth.npy"), said


def offsets_to_the_right(rows):
    rows = rows[(abs(rows["y_m"]) < 1000) & (abs(rows["x_m"]) < 50)]
    return rows["x_m"] * np.sign(rows["vy_mps"])


@pytest.mark.parametrize(("kind", "offset_m"), [("car", 2), ("pedestrian", 3.5)])
def test_cars_keep_to_their_half_and_pedestrians_to_the_edge(wakeline, backend, kind, offset_m):
    rows, _ = drive(wakeline, write_lines(NORTH_ROAD), f"class = '{kind}'\ncount = 40", *backend)
    assert offsets_to_the_right(rows) == pytest.approx(offset_m, abs=(4 - offset_m) / 2)


@pytest.mark.parametrize(("sense", "key", "side"), [(1, "", 1), (-1, "", -1), (1, "driving_side = 'left'", -1)])
def test_the_side_of_the_road_follows_the_roundabouts_unless_it_is_given(wakeline, sense, key, side):
    anticlockwise = [[5.01 + 3e-4 * np.cos(angle), 52 + 2e-4 * np.sin(angle)] for angle in np.linspace(0, 2 * np.pi, 9)]
    network = write_lines(NORTH_ROAD, ({"highway": "primary", "junction": "roundabout"}, anticlockwise[::sense]))
    rows, said = drive(wakeline, network, "class = 'car'\ncount = 20", top=f"duration_s = 5\n{key}")
    assert (side * offsets_to_the_right(rows) > 1).all() and ("keeping left" in said) == (side < 0)


def test_cars_break_no_restriction_with_or_without_a_destination(wakeline, backend):
    nodes = {1 + 6 * row + column: (0.001 * row, 0.001 * column) for row in range(6) for column in range(6)}
    grid = np.arange(1, 37).reshape(6, 6)
    town = Town(nodes, [(line.tolist(), False) for line in [*grid, *grid.T]])
    town.restrict(np.random.default_rng(3), 30)
    goal = "[[targets]]\nclass = 'car'\ncount = 20\ndestination = { latitude_deg = 0.005, longitude_deg = 0.0045 }"
    breaches = []
    for relations in (town.relations, []):
        network = write_osm(town.nodes, town.ways, relations)
        rows, _ = drive(wakeline, network, f"class = 'car'\ncount = 30\n{goal}", *backend, top="duration_s = 900")
        miss_deg, nearest = KDTree(list(nodes.values())).query(np.c_[rows["latitude_deg"], rows["longitude_deg"]])
        passed = [nearest[(rows["target"] == car) & (miss_deg < 3e-4)] + 1 for car in range(50)]
        breaches.append(town.breaches([tuple(node for node, _ in itertools.groupby(own.tolist())) for own in passed]))
        ends = [rows[rows["target"] == car][-1] for car in range(30, 50)]
        assert all(abs(end["latitude_deg"] - 0.005) + abs(end["longitude_deg"] - 0.0045) < 5e-5 for end in ends)
    assert breaches[0] == 0 and breaches[1] > 20


def test_only_cars_with_business_there_enter_a_way_for_destinations(wakeline):
    ring = [[5, 52], [5.004, 52], [5.004, 52.002], [5, 52.002], [5, 52]]
    network = write_lines(
        ({"highway": "primary"}, ring), ({"highway": "service", "access": "destination"}, ring[0:3:2])
    )
    visitor = "[[targets]]\nclass = 'car'\ndestination = { latitude_deg = 52.001, longitude_deg = 5.002 }"
    rows, _ = drive(wakeline, network, f"class = 'car'\ncount = 10\n{visitor}", top="duration_s = 300")
    inside = (abs(rows["latitude_deg"] - 52.001) < 8e-4) & (abs(rows["longitude_deg"] - 5.002) < 1.8e-3)
    assert set(rows["target"][inside]) == {10}


def test_cars_do_not_turn_round_where_a_map_is_clipped_nor_creep_round_its_corners(wakeline):
    """Each street of the grid goes on for 111 m beyond the last crossing, and ends there."""
    crossings = (0.001 * np.arange(-9, 10)).round(3)
    lines = [[[x, y] for y in crossings] for x in crossings[1:-1]]
    network = write_lines(
        *[({"highway": "residential"}, line) for line in lines + [np.fliplr(a).tolist() for a in lines]]
    )
    rows, _ = drive(wakeline, network, "class = 'car'", "--runs=30", top="duration_s = 400", origin=(0, 0))
    rows = rows[rows["time_s"] > 40]
    assert len(rows) == 30 * 360 and abs(vectors(rows)[:, :2]).max() < 900
    # The tightest corner has a radius of about 3 m, which a car takes at 2 m/s² sideways.
    assert rows["speed_mps"].min() > 2.2


def test_cars_with_one_start_leave_it_in_turn(wakeline, backend):
    cars = "class = 'car'\ncount = 12\nposition_m = [0, -1000]\ncourse_deg = 0"
    rows, said = drive(wakeline, write_lines(NORTH_ROAD), cars, *backend)
    last = rows[rows["time_s"] == 60]
    assert list(last["target"]) == list(range(12)) and "11 cars had to wait" in said
    assert all((np.diff(rows["y_m"][rows["time_s"] == time_s]) < -6).all() for time_s in range(61))


def test_cars_in_monaco_keep_apart_and_keep_moving(wakeline, backend, shared_data):
    network, top = shared_data / "routes/monaco.osm.gz", "duration_s = 600"
    rows, said = drive(wakeline, network, "class = 'car'\ncount = 300", *backend, top=top, origin=(43.73, 7.42))
    assert len(rows) == 300 * 601 and "gridlock" not in said
    # Cars that go the same way at one place overlap. The map's storeys and crossings let a few do so.
    overlaps = 0
    for now in rows.reshape(601, 300):
        velocities = vectors(now, "v{}_mps")
        a, b = KDTree(vectors(now)).query_pairs(2, output_type="ndarray").T
        overlaps += (
            (velocities[a] * velocities[b]).sum(axis=1) > 0.9 * now["speed_mps"][a] * now["speed_mps"][b]
        ).sum()
    assert overlaps < len(rows) / 2000
    assert rows["speed_mps"][-30_000:].mean() > 3


def test_traffic_is_the_same_in_any_bunches_and_beside_other_runs(wakeline, backend):
    network, cars = write_lines(NORTH_ROAD), "class = 'car'\ncount = 150\nstart_s = [0, 10]"
    top = "duration_s = 30\nstep_s = 0.7"
    alone, _ = drive(wakeline, network, cars, *backend, top=top)
    among, _ = drive(wakeline, network, cars, "--runs=3", "--bunch-steps=4", *backend, top=top)
    assert np.array_equal(alone, among[among["run"] == 0])


@pytest.mark.parametrize(
    "end", ["position_m = [3000, 0]", "destination = { latitude_deg = 52, longitude_deg = 5.044 }"]
)
def test_an_end_far_from_the_streets_is_refused_unless_the_reach_allows_it(wakeline, end):
    _, said = drive(wakeline, write_lines(NORTH_ROAD), f"class = 'car'\n{end}", top="duration_s = 1\nreach_m = 4000")
    assert "starts and destinations lie up to" in said
    Path("s.toml").write_text(Path("s.toml").read_text().replace("reach_m = 4000", ""))
    assert "is 3.0 km from any way" in wakeline.refusal("simulate", "s.toml")
