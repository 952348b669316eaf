"""What the tracks tell of the detector, and the warnings when that disagrees with the settings."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from product import read_csv
from straws import DETECTOR, HIT, events, particles, smeared, wires, write_csv, write_events, write_stream, write_tubes


@pytest.fixture
def tracks(wakeline):
    write_tubes()
    return lambda *arguments: wakeline("tracks", *arguments, *DETECTOR, "--scattering", 0)


def pt_error(hits, truth):
    matches, found = particles(hits), read_csv("out/tracks.csv")
    pairs = [(track["pt_gev"], truth[matches[track["track"]]][1]) for track in found if matches[track["track"]]]
    return np.median([abs(pt * abs(curvature) / (0.00299792 * 1.5) - 1) for pt, curvature in pairs])


def test_a_sound_detector_gets_no_warning(tracks, backend):
    done = tracks(write_stream(smeared(events(600)[0])), *backend)
    assert "warning" not in done.stderr and "dead tube" not in done.stdout
    assert float(re.search(r"µm, (.*) times", done.stdout)[1]) == pytest.approx(1, abs=0.08)
    drift = read_csv("out/drift.csv")
    assert drift["isochrone_cm"] == pytest.approx(0.002 * drift["time_ns"], abs=0.004)


def test_hits_that_are_worse_or_better_than_the_resolution_are_noticed(tracks):
    hits = events(300)[0]
    assert "raise --resolution" in tracks(write_events(smeared(hits, 0.028))).stderr
    assert "lower --resolution" in tracks(write_events(smeared(hits, 0.004))).stderr


def test_a_beam_off_the_axis_is_found_and_its_flags_mend_the_momenta(tracks, backend):
    hits, _, truth = events(400, beam=0.08 - 0.06j)
    hits = smeared(hits)
    done = tracks(write_events(hits), *backend)
    (beam,) = read_csv("out/beam.csv")
    assert (beam["x_cm"], beam["y_cm"]) == pytest.approx((0.08, -0.06), abs=0.025)
    before = pt_error(hits, truth)
    again = tracks("events.csv", *re.search(r"give (--beam-x.*)", done.stderr)[1].split(), *backend)
    assert "warning" not in again.stderr and pt_error(hits, truth) < 0.7 * before


def test_a_wrong_drift_curve_is_noticed_and_fitted(tracks, backend):
    hits, starts, _ = events(800)
    hits = smeared(hits)

    def time_ns(isochrone_cm):
        return 350 * isochrone_cm + 350 * isochrone_cm**2

    hits["time"] = starts[hits["event"]] + np.round(time_ns(hits["isochrone"]))
    done = tracks(write_stream(hits), *backend)
    assert "--drift and the drift.csv" in done.stderr
    for _ in range(4):
        if "--drift" in done.stderr:
            done = tracks("stream.csv", "--drift", shutil.copy("out/drift.csv", "drift.csv"), *backend)
    assert "warning" not in done.stderr
    drift = read_csv("out/drift.csv")[1:-1]
    assert np.ptp(time_ns(drift["isochrone_cm"]) - drift["time_ns"]) < 5


def test_dead_and_noisy_tubes_are_named(tracks):
    hits = events(3000)[0]
    dead, noisy = [300, 9000, 15000], 20_000
    noise = np.array([(0, 9, noisy, time, 0) for time in range(hits["time"][0], hits["time"][-1], 1500)], HIT)
    done = tracks(write_stream(np.concatenate([hits[~np.isin(hits["tube"], dead)], noise])))
    tubes = read_csv("out/tube_health.csv")
    assert list(tubes["tube_id"][tubes["state"] == "dead"]) == dead and "3 dead tubes and 1 noisy tube" in done.stdout
    assert list(tubes["tube_id"][tubes["state"] == "noisy"]) == [noisy]
    assert tubes["hits"][1] == np.sum(hits["tube"] == 10)


def test_times_in_picoseconds_are_noticed(tracks):
    hits = events(20)[0]
    hits["time"] *= 1000
    assert "picoseconds" in tracks(write_stream(hits)).stderr


def test_tubes_in_millimetres_are_refused(wakeline):
    places = 10 * wires()
    same = [[value] * len(places) for value in (0, 0, 0, 1, 1000)]
    header = "tube_id,x_cm,y_cm,z_cm,wire_x,wire_y,wire_z,half_length_cm"
    write_csv("mm.csv", header, 10 * np.arange(len(places)), places.real, places.imag, *same)
    command = "tracks", write_events(events(5)[0]), "--tubes", "mm.csv", "--field", 1.5
    assert "millimetres" in wakeline(*command, status=2).stderr
    assert "millimetres" in wakeline(*command, "--tube-radius", 0.5, status=2).stderr
    wakeline(*command, "--tube-radius", 4)


@pytest.mark.parametrize("key", ["event", "time_ns"])
def test_a_column_of_errors_weighs_each_hit(tracks, backend, key):
    hits, _, truth = events(200)
    sigmas = np.where(hits["tube"] % 20 == 0, 0.003, 0.035)
    hits = smeared(hits, sigmas)
    header, columns = "time_ns,tube_id", [hits["time"], hits["tube"]]
    if key == "event":
        header, columns = "event,tube_id,isochrone_cm", [hits["event"], hits["tube"], hits["isochrone"]]
    flags = "--beam-size", 0, "--bunch-hits", 2000, *backend
    tracks(write_csv("plain.csv", header, *columns), "--resolution", 0.025, *flags)
    plain = pt_error(hits, truth)
    tracks(write_csv("errors.csv", f"{header},Sigma_cm", *columns, sigmas), *flags)
    found = read_csv("out/tracks.csv")
    assert pt_error(hits, truth) < 0.5 * plain and np.median(found["chi2"] / found["degrees_of_freedom"]) < 1.2
    assert Path("out/track_perigees.csv").read_text().count("\n") == len(found) + 1
