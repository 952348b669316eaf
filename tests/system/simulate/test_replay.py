"""Replayed motion is that of a real craft, and tracks may come in x and y."""

from pathlib import Path

import numpy as np
import pytest
from scenarios import ecef, simulate, table, vectors


def write(header, *columns):
    rows = zip(*np.broadcast_arrays(*columns), strict=True)
    Path("a.csv").write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))


def replay(wakeline, *flags):
    summary = wakeline("simulate", "a.csv", *flags).stdout
    return table("out/truth.csv"), summary


def accelerations(rows):
    return np.linalg.norm(vectors(rows, "a{}_mps2"), axis=1)


@pytest.mark.parametrize(
    "step_s, errors",
    [
        (10, {5: -3500, 14: 1300, 22: 150}),
        (10, {0: 900, 10: 3600, 11: 3600, 13: -2000, 39: -400}),
        (1, dict.fromkeys(range(10, 22), 2000) | {30: 100}),
    ],
)
def test_wrong_heights_are_left_out_and_their_positions_kept(wakeline, step_s, errors):
    times = step_s * np.arange(40)
    heights = 3900.0 - 8 * times
    heights[list(errors)] += list(errors.values())
    write("time,icao24,lat,lon,geoaltitude", times, "3c4591", 51 + times / 1000, 0, heights)
    rows, summary = replay(wakeline)
    assert f"left out {len(errors)} wrong heights" in summary and len(rows) == times[-1] + 1
    assert rows["height_m"] == pytest.approx(3900 - 8 * rows["time_s"], abs=81 if 0 in errors else 0.01)
    assert abs(rows["climb_mps"]).max() < 13


def test_a_jet_is_absent_while_it_is_spoofed_and_a_balloon_is_not(wakeline):
    """The jet could have reached the spoofer's place across the gaps, but cannot fly at 25 m/s at 11 km."""
    times = np.r_[0:200:2, 900:1200:2, 1900:2100:2]
    is_spoofed = (times >= 900) & (times < 1200)
    north_m, east_m = np.where(is_spoofed, 240e3, 230 * times), np.where(is_spoofed, 25 * times, 0)
    write("time,icao24,lat,lon,altitude_m", times, "4baac6", north_m / 111e3, east_m / 111e3, 11000)
    rows, summary = replay(wakeline, "--step=10")
    assert "left out 150 spoofed positions" in summary
    assert len(rows) == 40 and rows["speed_mps"] == pytest.approx(230, abs=2)
    write("time,icao24,lat,lon,altitude_m", times, "4baac6", 0, 25 * times / 111e3, 11000)
    assert len(replay(wakeline, "--step=10")[0]) == 70


def test_a_fighter_s_climb_and_turn_are_kept(wakeline):
    """It pulls 4 g at 250 m/s, and climbs at up to 120 m/s."""
    times = np.arange(0, 121, 2.0)
    angle, heights = times * 40 / 250, 6000 - 2400 * np.cos(times / 20)
    latitude, longitude = 1562.5 * np.sin(angle) / 110_574, 1562.5 * np.cos(angle) / 111_320
    write("time,icao24,lat,lon,geoaltitude", times, "ae0001", latitude, longitude, heights)
    rows, summary = replay(wakeline, "--step", 2)
    assert "left out" not in summary and vectors(rows) == pytest.approx(ecef(latitude, longitude, heights), abs=2)
    assert abs(rows["climb_mps"]).max() == pytest.approx(120, abs=1)


@pytest.mark.parametrize("names, unit", [("geoaltitude,vertrate", 1), ("alt_baro,baro_rate", 0.3048)])
def test_heights_that_freeze_follow_the_reported_rates(wakeline, names, unit):
    times = np.arange(300)
    heights, rates = 7000 - 600 * np.cos(times / 10), 60 * np.sin(times / 10) * (1 if unit == 1 else 60)
    frozen = np.where(abs(times - 170) < 40, heights[130], heights)
    write(f"time,icao24,lat,lon,{names}", times, "38cf9b", 45 + times / 500, 0, frozen / unit, rates / unit)
    rows, summary = replay(wakeline)
    assert "left out 80 wrong heights" in summary and rows["height_m"] == pytest.approx(heights, abs=10)
    assert "no target passes 350 m/s, a climb of 66 m/s" in summary


def test_an_aircraft_takes_off_from_the_height_of_its_airfield(wakeline):
    times = 5 * np.arange(20)
    heights = ["ground"] * 8 + [5400 + 150 * i for i in range(12)]
    write("time,hex,lat,lon,alt_baro", times, "a1b2c3", 39.8 + times / 1500, -104.7, heights)
    rows, _ = replay(wakeline)
    assert rows["height_m"][:35] == pytest.approx(5400 * 0.3048, abs=3) and rows["climb_mps"].max() < 12


def test_jitter_in_the_times_of_ais_does_not_shake_a_ferry(wakeline, backend):
    times = np.arange(0, 900, 3.0)
    stamps = times + np.random.default_rng(1).uniform(-1, 1, len(times))
    latitude = 10 * times / 110_574
    latitude[150] += 170 / 110_574
    write("time,mmsi,lat,lon,sog,cog", 1e9 + stamps, 235000001, latitude, 0, 10 * 3600 / 1852, 0)
    rows, summary = replay(wakeline, *backend, "--step", 0.2)
    assert accelerations(rows).max() <= 1 and "for jitter or the craft's limits" in summary
    assert rows["speed_mps"] == pytest.approx(10, abs=1)
    assert rows["latitude_deg"] * 110_574 == pytest.approx(10 * (rows["time_s"] + stamps[0]), abs=15)
    assert accelerations(replay(wakeline, "--max-accel", 0.05)[0]).max() <= 0.05


def test_the_noise_of_dense_reports_is_averaged_and_not_taken_for_manoeuvres(wakeline):
    times = np.arange(1000) / 10
    noise = np.random.default_rng(1).normal(0, 2, (2, 1000))
    write("t,x,y", times, 1.4 * times + noise[0], noise[1])
    rows, _ = replay(wakeline, "--step", 0.1)
    assert accelerations(rows).max() <= 3 and np.std(rows["x_m"] - 1.4 * rows["time_s"]) < 0.7


def test_a_stale_position_does_not_swing_an_airliner(wakeline):
    times = 10 * np.arange(30)
    north = 240.0 * np.where(times == 150, 141, times)
    write("time,icao24,lat,lon,geoaltitude", times, "3c4591", north / 110_574, 0, 10_000)
    rows, summary = replay(wakeline)
    assert "1 far off the track" in summary and rows["speed_mps"] == pytest.approx(240.4, abs=0.1)


def test_snapshots_that_repeat_a_position_neither_stop_nor_race_an_airliner(wakeline):
    """Each second has the last position that was received. Some fail, and so do 40 in a row and the last 5."""
    times = np.arange(300)
    is_heard = (np.random.default_rng(2).random(300) > 0.25) & (abs(times - 149.5) > 20) & (times < 295)
    heard_s = np.maximum.accumulate(times * is_heard)
    write("time,icao24,lat,lon,geoaltitude", times, "3c4591", 240 * heard_s / 110_574, 0, 10_000)
    rows, summary = replay(wakeline)
    assert f"left out {np.count_nonzero(heard_s != times)} stale positions\n" in summary
    assert rows["speed_mps"] == pytest.approx(240.4, abs=0.1)


@pytest.mark.parametrize("reports", [2, 6])
def test_a_car_that_waits_is_not_taken_for_a_stale_position(wakeline, reports):
    east = np.r_[0:500:100, [500] * reports, 600:1100:100, 1000]
    write("t,x,y", 20 * np.arange(len(east)), east, 0)
    rows, summary = replay(wakeline, "--step", 20)
    assert "left out" not in summary and rows["x_m"] == pytest.approx(east, abs=0.1)


@pytest.mark.parametrize("header", ["t,x,y", "time_s,x_m,y_m,z_m"])
def test_a_single_track_in_x_and_y_needs_no_id(wakeline, backend, header):
    def helix(times):
        return np.stack([300 * np.cos(times / 20), 300 * np.sin(times / 20), 2 * times - 50])[: header.count(",")]

    write(header, np.arange(61), *helix(np.arange(61)))
    rows, summary = replay(wakeline, *backend, "--step", 0.25)
    assert "61 reports gave 1 target\n" in summary and set(rows["target"]) == {0} and len(rows) == 241
    assert vectors(rows) == pytest.approx(helix(rows["time_s"]).T, abs=0.06) and "height_m" not in rows.dtype.names


def test_a_simulation_s_own_truth_replays_as_it_was(wakeline):
    text = '[[targets]]\ncount = 2\nspeed_mps = 30\nlegs = [{ model = "constant-turn", turn_rate_degps = 12 }]'
    truth = simulate(wakeline, f"duration_s = 30\n{text}")
    Path("a.csv").write_text(Path("out/truth.csv").read_text())
    rows, _ = replay(wakeline)
    assert rows["target"].tolist() == truth["target"].tolist() and vectors(rows) == pytest.approx(vectors(truth))
    assert vectors(rows, "v{}_mps")[2:-2] == pytest.approx(vectors(truth, "v{}_mps")[2:-2])


def test_x_and_y_join_a_scenario_in_its_plane_or_at_its_origin(wakeline):
    write("t,id,x,y", [0, 10], 7, [0, 100], 4000)
    scenario = '[[traffic]]\npath = "a.csv"\n[[sensors]]\nmeasures = "range-bearing"\n'
    for frame in ("", "origin = { latitude_deg = 50, longitude_deg = 8 }\n"):
        rows = simulate(wakeline, frame + scenario)
        assert vectors(rows)[5, :2] == pytest.approx([50, 4000], abs=0.01)
        assert table("out/detections.csv")["range_m"][0] == pytest.approx(4000, abs=0.01)
    assert rows["latitude_deg"][0] == pytest.approx(50 + 4000 / 111_229) and not rows["height_m"].any()
    Path("s.toml").write_text('frame = "wgs84"\n[[traffic]]\npath = "a.csv"')
    assert "without a scenario's origin" in wakeline.refusal("simulate", "s.toml")


@pytest.mark.parametrize(
    "text, cause",
    [
        ("t,who,x,y\n0,a,0,0\n0,b,5,5\n1,a,1,0\n1,b,5,6", "its reports do not make one track"),
        ("time,mmsi,X,Y\n0,1,-1.1,50.7\n9,1,-1.1,50.8", "its x and y look like degrees"),
        ("t,run,id,x,y\n0,0,1,0,0\n0,1,1,5,5", "starts a second run"),
    ],
)
def test_a_table_that_would_be_misread_is_refused(wakeline, text, cause):
    Path("a.csv").write_text(text)
    assert cause in wakeline.refusal("simulate", "a.csv")
