"""The tracks command on files, through its real processes."""

import re
from pathlib import Path

import numpy as np
import pytest
from product import read_csv
from straws import (
    DETECTOR,
    HIT,
    events,
    members,
    packed,
    particles,
    share_found,
    wires,
    write_csv,
    write_events,
    write_stream,
    write_tubes,
)

METHODS = ["default", "triplet", "line-hough", "circle-hough"]


@pytest.fixture
def tracks(wakeline):
    write_tubes()
    return lambda *arguments: wakeline("tracks", *arguments, *DETECTOR)


def text(name="tracks.csv"):
    return Path("out", name).read_text()


@pytest.mark.parametrize("method", METHODS)
def test_a_stream_gives_each_track_once_with_its_momentum_and_time(tracks, backend, method):
    hits, starts, truth = events(60)
    tracks(write_stream(hits), "--method", method, *backend)
    found, matches = read_csv("out/tracks.csv"), particles(hits)
    assert len(set(matches.values()) & set(truth)) >= 0.95 * len(truth) and len(found) <= 1.02 * len(truth)
    found = found[[matches[track] is not None for track in found["track"]]]
    keys = [matches[track] for track in found["track"]]
    phi, curvature = np.array([truth[key] for key in keys]).T
    assert np.quantile(abs(found["pt_gev"] * abs(curvature) / (0.00299792 * 1.5) - 1), 0.9) < 0.01
    assert np.quantile(abs(np.angle(np.exp(1j * (found["phi_rad"] - phi)))), 0.9) < 1e-3
    assert np.mean(found["charge"] == -np.sign(curvature)) > 0.98
    assert np.quantile(abs(found["event_t0_ns"] - starts[[event for event, _ in keys]]), 0.9) <= 2
    assert 55 <= len(set(found["event_t0_ns"])) <= 63


@pytest.mark.parametrize("method", ["default", "triplet"])
def test_tracks_do_not_depend_on_the_cuts_or_the_workers(tracks, backend, method):
    """At this rate the stream has no pause, so each cut runs through events."""
    hits = events(4000, rate_hz=25e6)[0]
    stream = write_stream(hits[np.random.default_rng(1).random(len(hits)) > 0.15])
    tracks(stream, "--method", method, *backend)
    names = "tracks.csv", "track_hits.csv", "track_perigees.csv", "tube_health.csv", "beam.csv"
    whole = [text(name) for name in names]
    tracks(stream, "--method", method, "--bunch-hits", 1, "--workers", 2, *backend)
    assert [text(name) for name in names] == whole


@pytest.mark.parametrize("write", [write_stream, write_events])
def test_shuffled_input_gives_the_same_tracks(tracks, backend, write):
    hits = events(80)[0]
    tracks(write(hits), *backend)
    ordered = text(), [sorted(own.tolist()) for own in members(hits).values()]
    np.random.default_rng(1).shuffle(hits)
    tracks(write(hits), *backend)
    assert (text(), [sorted(own.tolist()) for own in members(hits).values()]) == ordered


def test_a_few_hits_out_of_order_keep_their_rows_and_those_of_the_rest(tracks):
    hits = events(400)[0]
    hits = hits[np.argsort(hits["time"], kind="stable")]
    tracks(write_stream(hits), "--bunch-hits", 3000)
    ordered = [sorted(own.tolist()) for own in members(hits).values()]
    for first in (1000, 6000, len(hits) - 40):
        hits[first : first + 40] = hits[first : first + 40][::-1].copy()
    tracks(write_stream(hits), "--bunch-hits", 3000)
    assert [sorted(own.tolist()) for own in members(hits).values()] == ordered and len(ordered) > 1000


@pytest.mark.parametrize(("rate_hz", "bunch_hits"), [(2e6, 1 << 20), (2e6, 7000), (15e6, 7000)])
def test_hits_that_stay_in_the_sources_memory_give_the_same_tracks(tracks, backend, rate_hz, bunch_hits):
    """One swapped pair makes the buncher sort and copy the whole bunch."""
    hits = events(700, rate_hz)[0]
    flags = "--method", "triplet", "--bunch-hits", bunch_hits, *backend
    tracks(write_stream(hits), *flags)
    ordered = text(), [sorted(own.tolist()) for own in members(hits).values()]
    assert len(hits) > 30_000 and len(ordered[1]) > 1500 and hits["time"][-1] > hits["time"][-9]
    hits[[-9, -1]] = hits[[-1, -9]]
    tracks(write_stream(hits), *flags)
    assert (text(), [sorted(own.tolist()) for own in members(hits).values()]) == ordered


@pytest.mark.parametrize("later_ns", [86_400 * 10**9, 1_767_225_600 * 10**9 + 1])
def test_the_same_events_later_give_the_same_tracks(tracks, backend, later_ns):
    hits = events(40)[0]
    later = hits.copy()
    later["time"] += later_ns
    tracks(write_stream(np.concatenate([hits, later])), *backend)
    rows = [line.split(",") for line in text().splitlines()[1:]]
    first, second = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    assert len(first) >= 118
    assert [(int(row[1]) + later_ns, row[2:-1]) for row in first] == [(int(row[1]), row[2:-1]) for row in second]


def test_no_hits_give_empty_tables(tracks, backend):
    tracks(write_events(np.zeros(0, HIT)), *backend)
    assert text().startswith("track,event,charge,pt_gev,phi_rad,pz_gev") and text().count("\n") == 1
    assert text("track_hits.csv").count("\n") == 1


@pytest.mark.parametrize("write", [write_stream, write_events])
@pytest.mark.parametrize("times", [1, 5])
def test_every_tube_fired_is_reported_and_spoils_no_other_event(tracks, backend, write, times):
    hits = events(20)[0]
    flood = np.array([(99, 0, 10 * tube, 5000, 0.1) for tube in range(len(wires()))] * times, HIT)
    done = tracks(write(np.concatenate([hits, flood])), *backend)
    assert f"dropped {len(flood)} hits where too many tubes fired" in done.stdout
    assert share_found(hits) > 0.97


@pytest.mark.parametrize("write", [write_stream, write_events])
def test_repeated_rows_give_no_second_track(tracks, backend, write):
    hits = events(20)[0]
    tracks(write(hits), *backend)
    once = text()
    tracks(write(np.repeat(hits, 2)), *backend)
    assert text() == once


def test_a_steady_stream_that_fires_most_tubes_in_a_slice_but_not_at_once_is_searched(tracks):
    tubes = np.random.default_rng(3).permutation(len(wires()))
    noise = np.array([(0, 9, 10 * tube, 10**6 + 550 * i // len(tubes), 0) for i, tube in enumerate(tubes)], HIT)
    assert "too many tubes" not in tracks(write_stream(noise)).stdout


def test_offsets_and_masks_in_the_table_are_applied(tracks):
    hits = events(40)[0]
    masks = np.arange(len(wires())) % 17 == 0
    write_tubes(mask=masks.astype(int))
    tracks(write_stream(hits))
    plain = text()
    offsets = np.random.default_rng(2).integers(-20_000, 20_000, len(masks))
    write_tubes(time_offset_ns=offsets, mask=np.where(masks, "TRUE", ""))
    hits["time"] += offsets[hits["tube"] // 10]
    hits.sort(order="time")
    done = tracks(write_stream(hits))
    assert text() == plain and share_found(hits) > 0.95
    assert f"dropped {masks[hits['tube'] // 10].sum()} hits in masked tubes" in done.stdout


def test_a_drift_table_gives_the_isochrones(tracks, backend):
    hits, starts, _ = events(40)
    hits["time"] = starts[hits["event"]] + np.round(20 + 200 * hits["isochrone"] + 500 * hits["isochrone"] ** 2)
    radii = np.linspace(0, 0.49, 21)
    # As a measured table, it is flat at both ends.
    times, radii = np.r_[0, 10, 20 + 200 * radii + 500 * radii**2, 245], np.r_[0, 0, radii, 0.490001]
    tracks(
        write_stream(hits),
        "--drift",
        write_csv("drift.csv", "time_ns,isochrone_cm", times, radii),
        *backend,
    )
    found = read_csv("out/track_hits.csv")
    assert share_found(hits) > 0.95
    assert np.quantile(abs(found["isochrone_cm"] - hits["isochrone"][found["row"]]), 0.9) < 0.005


@pytest.mark.parametrize("method", ["default", "line-hough", "circle-hough"])
@pytest.mark.parametrize("key", ["event", "time_ns"])
def test_points_join_their_tracks_and_give_pz(tracks, backend, method, key):
    hits, starts, truth = events(20)
    points = [(*particle, arc) for particle in truth for arc in (3, 6, 10)]
    event, _, arc = np.array(points).T
    phi, curvature = np.array([truth[point[:2]] for point in points]).T
    places = np.exp(1j * phi) * (np.exp(1j * curvature * arc) - 1) / (1j * curvature)
    write_csv(
        "points.csv",
        f"{key},x_cm,y_cm,z_cm",
        event if key == "event" else starts[event],
        places.real,
        places.imag,
        0.7 * arc,
    )
    tracks(
        (write_events if key == "event" else write_stream)(hits), "--points", "points.csv", "--method", method, *backend
    )
    matches, taken = particles(hits), read_csv("out/track_points.csv")
    assert sum(matches[track] == points[row][:2] for track, row, _ in taken) >= 0.9 * len(points)
    found = np.genfromtxt("out/tracks.csv", delimiter=",", names=True)
    assert np.mean(abs(found["pz_gev"] / found["pt_gev"] - 0.7) < 0.02) > 0.85


def test_only_the_triplet_finder_does_without_isochrones(wakeline, tracks, backend):
    hits = events(30)[0]
    bare = write_csv("bare.csv", "event,tube_id", hits["event"], hits["tube"])
    assert "--method triplet" in wakeline.refusal("tracks", bare, *DETECTOR)
    tracks(bare, "--method", "triplet", *backend)
    assert share_found(hits) > 0.95


def test_packed_files_of_several_links_merge_by_time(tracks):
    hits = events(300)[0]
    tracks(write_stream(hits))
    single = text()
    parts = [hits[hits["tube"] % 30 == 10 * link] for link in range(3)]
    for link, part in enumerate(parts):
        Path(f"{link}.bin").write_bytes(packed(part))
    tracks("0.bin", "1.bin", "2.bin", "--format", "packed")
    assert text() == single and share_found(*parts) > 0.97


def test_the_score_counts_ghosts_clones_and_misses(tracks):
    hits = events(10)[0]
    label = hits["particle"].copy()
    label[(hits["event"] == 0) & (label == 1)] = 0  # Two tracks of one particle: a clone.
    mixed = np.flatnonzero((hits["event"] == 1) & (label == 2))
    label[mixed[::2]] = 3  # One track of two particles: a ghost, and both are missed.
    tracks(write_events(hits), "--truth", write_csv("truth.csv", "event,particle", hits["event"], label))
    (score,) = read_csv("out/score.csv")[["particles", "found", "ghosts", "clones"]].tolist()
    assert score == pytest.approx((30, 28 / 30, 1 / 30, 1 / 30), abs=1e-4)


def test_recorded_events_become_a_stream_with_their_own_rows(tracks):
    hits = np.sort(events(200)[0], order="event")
    truth = write_csv("truth.csv", "event,particle", hits["event"], hits["particle"])
    done = tracks(
        write_events(hits),
        "--truth",
        truth,
        "--rate",
        "1M",
        "--burst",
        2000,
        "--gap",
        2000,
        "--noise",
        500,
        "--smear",
        0.01,
        "--dead-share",
        0.03,
    )
    times = read_csv("out/tracks.csv")["event_t0_ns"]
    assert times.max() == pytest.approx(200_000, rel=0.25) and np.mean((times + 10) % 4000 < 2020) > 0.99
    assert share_found(hits) == pytest.approx(float(re.search(r"found ([\d.]+)%", done.stdout)[1]) / 100, abs=0.005)
    assert share_found(hits) > 0.95


def test_the_demo_finds_its_particles(wakeline, backend):
    done = wakeline("demo", "tracks", "--duration", 0.6, "--pace", 0, "--out", "out", *backend)
    (score,) = read_csv("out/score.csv")
    assert "charge" in done.stdout and score["found"] > 0.98 and score["ghosts"] < 0.01
    # Scattering before and in the straws alone leaves a median error of 1%.
    assert score["pt_error"] < 0.011


@pytest.mark.parametrize(
    ("content", "more", "cause"),
    [
        ("event,tube_id,isochrone_cm\n0,10,0.1\n\n0,11,0.1", [], "hits.csv:4: row 1: tube 11 is not in"),
        ("event,tube_id,isochrone_cm\n0,10,-0.1", [], "hits.csv:2: row 0: the isochrone -0.1 is negative"),
        ("event,tube_id,isochrone_cm\n0,10,-0.1", ["--rate", 1e6], "hits.csv:2: row 0: the isochrone -0.1 is negative"),
        ("event,tube_id,isochrone_cm\n0,10,4.2", [], "over twice the tubes' radius"),
        ("event,tube_id,isochrone_cm,sigma_cm\n0,10,0.1,150", [], "row 0: the error 150 is not between 0 and"),
        ("root\0\0\xf4\x10", [], "is a ROOT file; run `wakeline tracks receive:"),
        ("tube_id,isochrone_cm\n10,0.1", [], "neither a column event nor a column time_ns"),
        ("time_ns,tube_id\n5,10", ["--rate", 1e6], "only hits by event"),
        ("time_ns,tube_id\n5,10", ["--noise", 1], "--noise needs --rate"),
        ("abcdefg\1abcdabc", ["--format", "packed"], "cut off"),
    ],
)
def test_a_wrong_file_is_refused_and_leaves_no_result(wakeline, content, more, cause):
    write_tubes()
    Path("hits.csv").write_text(content)
    assert cause in wakeline.refusal("tracks", "hits.csv", *DETECTOR, *more)
    assert not Path("out/tracks.csv").exists()


@pytest.mark.parametrize(
    ("name", "tubes", "field", "rate"), [("1T", "a", 1, []), ("2T", "b", 2, []), ("1T", "a", 1, ["--rate", "2M"])]
)
def test_pandaroot_events(wakeline, backend, shared_data, name, tubes, field, rate):
    folder = shared_data / "straws"
    given = ["--tubes", folder / f"tubes-{tubes}.csv", "--field", field, "--truth", folder / f"{name}-truth.csv"]
    wakeline("tracks", folder / f"{name}-hits.csv", *given, *rate, *backend)
    (score,) = read_csv("out/score.csv")
    assert score["found"] > (0.93 if rate else 0.95) and score["ghosts"] < 0.05


def test_pandaroot_secondaries_have_the_right_charge_or_none(wakeline, backend, shared_data):
    folder = shared_data / "straws"
    wakeline("tracks", folder / "2T-hits.csv", "--tubes", folder / "tubes-b.csv", "--field", 2, *backend)
    truth, hits = read_csv(folder / "2T-truth.csv"), read_csv("out/track_hits.csv")
    pairs = []
    for track in read_csv("out/tracks.csv"):
        own, counts = np.unique(truth[hits["row"][hits["track"] == track["track"]]], return_counts=True)
        if counts.max() >= 0.7 * counts.sum() and not own[counts.argmax()]["primary"]:
            pairs.append((track, own[counts.argmax()]))
    found, true = map(np.array, zip(*pairs, strict=True))
    assert len(found) > 120 and np.mean(found["charge"] == true["charge"]) > 0.6
    assert np.mean(found["charge"] == -true["charge"]) < 0.1
    for part in "pt", "pz":
        assert np.nanquantile(abs(found[f"{part}_gev"] - true[f"{part}_gev"]) / found[f"{part}_sigma_gev"], 0.68) < 1.3


@pytest.mark.parametrize(("method", "found"), [("triplet", 0.76), ("line-hough", 0.8), ("circle-hough", 0.8)])
def test_pandaroot_events_with_the_other_finders(wakeline, backend, shared_data, method, found):
    folder = shared_data / "straws"
    given = ["--tubes", folder / "tubes-b.csv", "--field", 2, "--truth", folder / "2T-truth.csv", "--method", method]
    done = wakeline("tracks", folder / "2T-hits.csv", *given, *backend)
    (score,) = read_csv("out/score.csv")
    assert score["found"] > found and score["primaries"] > 0.88 and score["ghosts"] < 0.025
    assert "warning" not in done.stderr


@pytest.mark.parametrize(
    ("flags", "found", "ghosts"),
    [(["2M"], 0.93, 0.03), (["20M"], 0.87, 0.04), (["20M", "--dead-time", 250], 0.81, 0.07)],
)
def test_pandaroot_events_at_full_rate(wakeline, backend, shared_data, flags, found, ghosts):
    folder = shared_data / "straws"
    given = ["--tubes", folder / "tubes-b.csv", "--field", 2, "--truth", folder / "2T-truth.csv"]
    wakeline("tracks", folder / "2T-hits.csv", *given, "--rate", *flags, *backend)
    (score,) = read_csv("out/score.csv")
    assert score["found"] > found and score["ghosts"] < ghosts
