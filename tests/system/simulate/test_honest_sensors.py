"""Horizons, what a tracker could cheat on, and the kinds of detectors, against closed forms."""

from pathlib import Path

import numpy as np
import pytest
from scenarios import ecef, simulate, table, vectors

RADIUS = 6_371_000
RADAR = "range_std_m = 10\nbearing_std_deg = 0.3\n"
COAST = "[[sensors]]\nlatitude_deg = 45\nlongitude_deg = 0\nheight_m = 30\n"


def north_of_the_coast(distance_m, height_m):
    """A degree of latitude is 111.14 km there."""
    return f"[[targets]]\nlatitude_deg = {45 + distance_m / 111_140}\nlongitude_deg = 0\nheight_m = {height_m}\n"


def standing(*positions):
    return "".join(f"[[targets]]\nposition_m = {[float(part) for part in position]}\n" for position in positions)


def polar(range_m, bearing_deg):
    return range_m * np.sin(np.radians(bearing_deg)), range_m * np.cos(np.radians(bearing_deg))


def detect(wakeline, text, *flags):
    simulate(wakeline, text, *flags)
    return table("out/detections.csv")


def seen(found):
    return [sorted(set(found["target"][found["sensor"] == sensor])) for sensor in np.unique(found["sensor"])]


def test_the_horizon_is_that_of_the_textbooks(wakeline, backend):
    """It is 4.12 km times the root of each height in metres, or 3.57 km without refraction."""
    targets = [
        north_of_the_coast(factor * (30**0.5 + height**0.5) * margin, height)
        for factor, height in [(3570, 10), (4120, 10), (4120, 10_000)]
        for margin in (0.99, 1.01)
    ]
    antipode = "[[targets]]\nlatitude_deg = -45\nlongitude_deg = 180\n"
    keys = ["", "earth_radius_factor = 1\n", "horizon = false\n", "target_height_m = 20\n", "surface_height_m = 8\n"]
    found = detect(wakeline, "duration_s = 0\n" + "".join([*targets, antipode, *(COAST + k for k in keys)]), *backend)
    assert seen(found) == [[0, 1, 2, 4], [0], [*range(7)], [0, 1, 2, 3, 4], [4]]


def test_satellites_set_within_a_degree_of_the_geometric_horizon_and_cars_see_each_other(wakeline, backend):
    """From the equator, a geostationary satellite sets at 81.3° of longitude."""
    target = "[[targets]]\nlatitude_deg = 0\nlongitude_deg = {}\nheight_m = {}\n"
    targets = [target.format(*own) for own in [(81.3, 35_786e3), (82.5, 35_786e3), (0.01, 0), (0.01, -60)]]
    found = detect(
        wakeline, f"duration_s = 0\n{''.join(targets)}[[sensors]]\nlatitude_deg = 0\nlongitude_deg = 0", *backend
    )
    assert seen(found) == [[0, 2, 3]]


@pytest.mark.parametrize("transmitter_m, receiver_m, heard", [(300, 300, True), (300, 10, False), (10, 300, False)])
def test_a_passive_radar_hears_only_what_both_antennas_see(wakeline, backend, transmitter_m, receiver_m, heard):
    """An aircraft at 100 m sets at 54 km from a mast of 10 m, and at 113 km from one of 300 m."""
    sensor = f"""[[sensors]]\ntype = "passive-iq"\ncross_section_m2 = 1e6
transmitter_latitude_deg = 45\ntransmitter_longitude_deg = 0.1\ntransmitter_height_m = {transmitter_m}
receiver_latitude_deg = 45\nreceiver_longitude_deg = 0\nreceiver_height_m = {receiver_m}\n"""
    scenario = f"step_s = 0.02\nduration_s = 0.02\n{north_of_the_coast(80e3, 100)}{sensor}{sensor}horizon = false\n"
    simulate(wakeline, scenario + sensor.replace("1e6", "0"), *backend)
    own, flat, empty = (Path(f"out/sensor{i}.sigmf-data").read_bytes() for i in range(3))
    assert flat != empty and own == (flat if heard else empty)


def test_false_alarms_lie_above_the_surface_and_keep_their_number(wakeline, backend):
    clutter = "max_range_m = 60e3\nfalse_alarms = 20\n"
    aloft = COAST.replace("30", "3000") + 'measures = "range-bearing"\nmax_elevation_deg = -10\n'
    scenario = f"duration_s = 99\n{north_of_the_coast(500e3, 0)}{COAST}{clutter}max_elevation_deg = 1\n{aloft}{clutter}"
    found = detect(wakeline, scenario, *backend)
    points, down = found[found["sensor"] == 0], found[found["sensor"] == 1]
    assert [len(points), len(down)] == pytest.approx([2000, 2000], rel=0.08)
    stretched = vectors(points) * [1, 1, 6378137 / 6356752.314245]
    heights = np.linalg.norm(stretched, axis=1) - 6378137
    distances = np.linalg.norm(vectors(points) - ecef(45.0, 0.0), axis=1)
    lowest = np.maximum(distances - 4120 * 30**0.5, 0) ** 2 / 4120**2
    assert -5 < (heights - lowest).min() < 5
    rise = np.sin(np.radians(down["elevation_deg"]))
    heights = np.sqrt((RADIUS + 3000) ** 2 + down["range_m"] ** 2 + 2 * (RADIUS + 3000) * down["range_m"] * rise)
    assert RADIUS - 1 < heights.min() < RADIUS + 20 and down["elevation_deg"].max() <= -10


@pytest.mark.parametrize("z, buried", [(100, 0), (-100, 0.5)])
def test_a_flat_scene_has_a_ground_unless_a_target_starts_under_it(wakeline, z, buried):
    found = detect(wakeline, f"duration_s = 49\n{standing((0, 0, z))}[[sensors]]\nmax_range_m = 900\nfalse_alarms = 20")
    assert np.mean(found["z_m"][found["target"] < 0] < -2) == pytest.approx(buried, abs=0.1 * buried)


def test_neither_the_order_nor_an_edge_tells_a_true_detection(wakeline, backend):
    scenario = (
        f"duration_s = 999\n{standing((0, 5, 0), (0, 0, 80))}[[sensors]]\nrange_std_m = 10\nbearing_std_deg = 5\n"
    )
    found = detect(wakeline, scenario + "max_range_m = 100\nfalse_alarms = 3", *backend)
    _, starts, sizes = np.unique(found["time_s"], return_index=True, return_counts=True)
    for rows in (starts, starts + sizes - 1):
        shares = [np.mean(found["target"][rows] == target) for target in (0, 1)]
        assert shares == pytest.approx([np.mean(1 / sizes)] * 2, abs=0.05)
    assert found["range_m"].min() >= 0 and 89.9 < found["elevation_deg"].max() <= 90
    false = found[found["target"] < 0]
    assert false["range_m"].max() > 110 and false["elevation_deg"].min() < -5


def test_a_sensor_measures_what_it_has_a_noise_for(wakeline, backend):
    sensors = [
        ("bearing_std_deg = 1\nfalse_alarms = 1", ["bearing_deg", "elevation_deg"]),
        ("bearing_std_deg = 1\nmeasures_elevation = false", ["bearing_deg"]),
        ("range_std_m = 1", ["range_m"]),
        ("range_std_m = 1\nrange_rate_std_mps = 1", ["range_m", "range_rate_mps"]),
        ('measures = "bearing"', ["bearing_deg", "elevation_deg"]),
        ('measures = "range-bearing"\nbearing_std_deg = 1', ["range_m", "bearing_deg", "elevation_deg"]),
    ]
    scenario = "duration_s = 9\n" + standing((3000, 4000, 0)) + "".join(f"[[sensors]]\n{keys}\n" for keys, _ in sensors)
    Path("s.toml").write_text(scenario)
    assert wakeline("simulate", "s.toml", *backend).stderr.count("has no range_std_m") == 1
    found = table("out/detections.csv")
    for sensor, (_, wanted) in enumerate(sensors):
        rows = found[(found["sensor"] == sensor) & (found["target"] == 0)]
        exact = {"range_m": 5000, "bearing_deg": 36.87, "elevation_deg": 0, "range_rate_mps": 0}
        given = {name: rows[name].mean() for name in exact if not np.isnan(rows[name]).all()}
        assert given == pytest.approx({name: exact[name] for name in wanted}, abs=1.3)


def test_an_axis_with_no_noise_of_its_own_is_not_exact(wakeline):
    sensor = "[[sensors]]\nposition_std_m = [3, 8]\n"
    found = detect(wakeline, "duration_s = 999\n" + standing((3000, 4000, 500)) + sensor)
    assert [found[axis].std() for axis in ("x_m", "y_m", "z_m")] == pytest.approx([3, 8, 8], rel=0.1)
    assert np.all(found["cov_z_z"] == 64)


def test_a_sensor_keeps_its_carrier_s_heading_while_that_stands(wakeline, backend):
    scenario = """duration_s = 20\nruns = 2
[[targets]]\nvelocity_mps = [10, 0]
legs = [{ model = "constant-acceleration", accel_mps2 = [-1, 0], duration_s = 10 }, { model = "constant-velocity" }]
[[targets]]\nposition_m = [100, 0]\nspeed_mps = 0\ncourse_deg = 250
[[targets]]\nposition_m = [50, 200]\nlegs = [{ model = "constant-acceleration", accel_mps2 = [0, -0.1] }]
""" + "".join(f"[[sensors]]\non_target = {i}\nfield_of_view_deg = 60\nlook_deg = 5\n" for i in range(3))
    found = detect(wakeline, scenario, *backend, "--bunch-steps", 3, "--workers", 2)
    assert table("out/scans.csv")["look_deg"] == pytest.approx([95, 255, 185] * 42)
    assert found["target"][found["sensor"] == 0].tolist() == [1] * 42


def test_a_rotating_beam_sees_each_target_once_as_it_passes(wakeline, backend):
    """The targets circle the sensor at 7°/s each way, and so cross from one scan's sector into another."""
    circling = "[[targets]]\nposition_m = [0, 100]\nvelocity_mps = [{}, 0]\n"
    circling += 'legs = [{{ model = "constant-turn", turn_rate_degps = {} }}]\n'
    targets = "".join(circling.format(np.radians(rate) * 100, -rate) for rate in (7, -7)) + standing((50, 0))
    sensor = f"[[sensors]]\n{RADAR}rotation_period_s = 4\nperiod_s = 0.5\nmax_range_m = 500\nfalse_alarms = 6\n"
    scenario = f"step_s = 0.25\nduration_s = 399\n{targets}{sensor}{sensor}look_deg = 100\nfield_of_view_deg = 50\n"
    # By default a GPU takes long bunches by a prefix scan, which rounds otherwise than short ones.
    flags = [*backend, "--parallel", "targets"]
    found = detect(wakeline, scenario, *flags)
    whole = found[(found["sensor"] == 0) & (found["time_s"] > 0)]
    for target, start_deg, rate in [(0, 360, 7), (1, 360, -7), (2, 90, 0)]:
        passes = np.arange(start_deg, (90 - rate) * 399 + 1, 360) / (90 - rate)
        assert whole["time_s"][whole["target"] == target].tolist() == (np.ceil(2 * passes) / 2).tolist()
    false = found[found["target"] < 0]
    assert np.bincount(false["sensor"].astype(int)) == pytest.approx([600, 600], rel=0.13)
    assert ((90 * false["time_s"] - false["bearing_deg"] + 1.5) % 360).max() < 48
    assert abs(false["bearing_deg"][false["sensor"] == 1] - 100).max() < 26.5
    scans = table("out/scans.csv")
    assert scans["beam_deg"] == pytest.approx(90 * scans["time_s"] % 360)
    wakeline("simulate", "s.toml", *flags, "--workers", 2, "--bunch-steps", 3, "--out", "other")
    assert Path("other/detections.csv").read_text() == Path("out/detections.csv").read_text()


def test_detection_falls_with_range_as_for_a_swerling_target(wakeline, backend):
    """A probability of 0.9 at a false-alarm rate of 1e-6 needs 21.14 dB."""
    ranges = np.array([500, 1000, 1500, 2500, 5000])
    sensors = [f"[[sensors]]\nreference_range_m = 1000\n{keys}\n" for keys in (RADAR, "bearing_std_deg = 1")]
    scenario = "duration_s = 1999\n" + standing(*((own, 0) for own in ranges)) + "".join(sensors)
    found = detect(wakeline, scenario, *backend)
    for sensor, power in enumerate([4, 2]):
        rates = np.bincount(found["target"][found["sensor"] == sensor].astype(int), minlength=5) / 2000
        assert rates == pytest.approx(1e-6 ** (1 / (1 + 10**2.114 * (1000 / ranges) ** power)), abs=0.035)


def test_a_bias_shifts_the_measurements_and_not_their_covariance(wakeline, backend):
    biases = "range_bias_m = 25\nbearing_bias_deg = -2\nelevation_bias_deg = 1\nrange_rate_bias_mps = 3\n"
    sensors = f'[[sensors]]\nmeasures = "range-bearing-rate"\n{biases}[[sensors]]\nposition_bias_m = [1, 2, 3]'
    angles, point = detect(wakeline, f"duration_s = 0\n{standing((0, 700, 0))}{sensors}", *backend)
    names = ["range_m", "bearing_deg", "elevation_deg", "range_rate_mps", "cov_range_range"]
    assert [angles[name] for name in names] == pytest.approx([725, 358, 1, 3, 0])
    assert vectors(point) == pytest.approx([1, 702, 3])


def test_targets_in_one_cell_merge_at_their_mean(wakeline, backend):
    targets = standing(*(polar(*own) for own in [(1000, 359.5), (1020, 0.9), (1010, 5), (1100, 0), (1005, 180)]))
    sensors = [
        'measures = "range-bearing"\nrange_resolution_m = 50\nbearing_resolution_deg = 2',
        'measures = "bearing"\nbearing_resolution_deg = 2',
        "position_resolution_m = 40",
    ]
    found = detect(wakeline, "duration_s = 0\n" + targets + "".join(f"[[sensors]]\n{k}\n" for k in sensors), *backend)
    radar, bearings, points = (np.sort(found[found["sensor"] == sensor], order="target") for sensor in range(3))
    assert radar[["target", "target_count"]].tolist() == [(0, 2), (2, 1), (3, 1), (4, 1)]
    assert [radar[0]["range_m"], radar[0]["bearing_deg"]] == pytest.approx([1010, 0.2])
    assert bearings["target_count"].tolist() == [3, 1, 1] and bearings["bearing_deg"] == pytest.approx(
        [0.4 / 3, 5, 180]
    )
    assert len(points) == 4 and vectors(points[0]) == pytest.approx(np.add(polar(1000, 359.5), polar(1020, 0.9)) / 2)


@pytest.mark.parametrize(
    "keys, cause",
    [
        ("rotation_period_s = 0.5", "rotation_period_s: is shorter than the time between scans"),
        (RADAR + "range_resolution_m = 5", "range_resolution_m: needs bearing_resolution_deg too"),
        ("bearing_std_deg = 1\nrange_bias_m = 5", "range_bias_m: is for a sensor that measures range"),
        ("reference_range_m = 5\ndetection_probability = 1", "detection_probability: at reference_range_m must be"),
        ("elevation_std_deg = 1", "elevation_std_deg: is its only noise, and the targets have no z"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(wakeline, keys, cause):
    Path("s.toml").write_text(f"duration_s = 1\n[[targets]]\n[[sensors]]\n{keys}")
    assert cause in wakeline.refusal("simulate", "s.toml")
