"""Which pulses a pixel takes, and with what weights."""

import re

import numpy as np
import pytest
from collections_on_earth import Flight
from pulses import echoes, form, save, span, track

NEAR = (-6, 6, 0.25)


def difference_db(image, wanted):
    return 20 * np.log10(np.linalg.norm(image - wanted) / np.linalg.norm(wanted))


@pytest.mark.parametrize("window", ["none", "hann"])
def test_a_stripmap_pixel_takes_the_pulses_of_its_dwell(wakeline, backend, window):
    """The pulses are so sparse that all of them together would put a ghost 130 m from the point."""
    flight = Flight(heading_deg=90, seconds=4, pulses=334, dwell_s=0.9)
    along = (-150, 150, 0.5)
    file = flight.write({"HH": [(-60, 2, 0)]})
    image, peak = form(wakeline, file, along, (2, 2, 1), "--aperture-window", window, *backend)
    assert peak == (-60, 2)
    assert abs(image).max() == pytest.approx(75, abs=1)
    assert abs(image[0, abs(span(*along) + 60) > 40]).max() < 0.03 * 75
    # The resolution is 1.73 m, and Hann's window is down to a half there.
    beside = np.interp(-60 + 1.73, span(*along), abs(image[0])) / 75
    assert beside == pytest.approx(0 if window == "none" else 0.5, abs=0.15)


def test_the_default_step_follows_from_the_dwell(wakeline):
    file = Flight(seconds=12, pulses=1000, dwell_s=0.9).write({"HH": [(0, 0, 0)]})
    said = wakeline("image", file, "--x=-2:2:1").stdout
    assert 0.4 <= float(re.search(r"--y=\S+:(\S+)", said)[1]) <= 0.85


def test_a_fan_is_narrow_along_the_track_and_wide_across_it(wakeline, backend):
    tx = track((0, -5, 6), (0, 5, 6), 101)
    given = {"samples": np.ones((101, 2000), complex), "tx_position_m": tx, "rx_position_m": tx, "first_sample_s": 0}
    given |= {"sample_rate_hz": 50e3, "carrier_hz": 0, "wave_speed_mps": 1500}
    given |= {"beam_axis": [np.cos(0.7), 0, -np.sin(0.7)], "beam_width_rad": [0.2, 0.8]}
    columns, rows = (0.01, 24.01, 0.05), (-7, 7, 0.125)
    image, _ = form(wakeline, given, columns, rows, *backend)
    x, y = np.meshgrid(span(*columns), span(*rows))
    squint = np.arctan2(y[..., None] - tx[:, 1], np.hypot(x, 6)[..., None])
    wanted = (abs(squint) <= 0.1).sum(axis=-1) * (abs(np.arctan2(6, x) - 0.7) <= 0.4)
    assert image == pytest.approx(wanted, abs=0.2)


@pytest.mark.parametrize("window", ["none", "taylor"])
@pytest.mark.parametrize("wander_m", [0, 0.5])
def test_pulses_from_a_standing_antenna_do_not_bury_the_image(wakeline, window, wander_m):
    moving = track((-8000, -150, 6000), (-8000, 150, 6000), 128)
    steady, _ = form(wakeline, echoes([(1, 2, 0)], moving), NEAR, NEAR, "--window", window)
    tx = np.r_[np.tile(moving[0], (500, 1)), moving[:50], np.tile(moving[50], (200, 1)), moving[50:]]
    tx += np.random.default_rng(1).normal(0, wander_m, tx.shape) * (np.diff(tx[:, 1], append=np.inf) == 0)[:, None]
    image, _ = form(wakeline, echoes([(1, 2, 0)], tx), NEAR, NEAR, "--window", window)
    assert difference_db(image / len(tx), steady / 128) < (-15 if wander_m else -25)
    equal, _ = form(wakeline, "pulses.mat", NEAR, NEAR, "--window", window, "--weights=equal")
    assert difference_db(equal / len(tx), steady / 128) > 0


@pytest.mark.parametrize("again", [slice(None), slice(None, None, -1), slice(None, 60, -1)])
def test_the_taper_spans_the_aperture_of_repeat_passes(wakeline, again):
    """The rail's scene is far from the origin, so the default grid's middle does not come from there."""
    rail = track((-5, 900, 100), (5, 900, 100), 160)
    grid = (-6, 6, 0.1), (600, 600, 1), "--window=taylor"
    once, _ = form(wakeline, echoes([(0, 600, 0)], rail, centre=(0, 600, 0), count=64), *grid)
    tx = np.r_[rail, rail[again]]
    image, _ = form(wakeline, echoes([(0, 600, 0)], tx, centre=(0, 600, 0), count=64), *grid)
    assert difference_db(image / len(tx), once / 160) < -40


def test_a_frame_on_the_way_back_is_tapered_as_one_on_the_way_out(wakeline):
    out = track((-8000, -150, 6000), (-8000, 150, 6000), 128)
    flags = ["--x=-6:6:0.25", "--y=-6:6:0.25", "--aperture-window=hann", "--aperture=64", "--hop=64"]
    wakeline("image", save(echoes([(1, 2, 0)], np.r_[out, out[:63:-1]])), *flags)
    frames = [np.load(f"out/frame-00000{i}.npy") for i in range(3)]
    assert [abs(frame).max() for frame in frames] == pytest.approx([64] * 3, rel=0.02)
    assert difference_db(frames[2], frames[1]) < -30


def test_the_default_grid_of_a_short_rail_is_a_sector(wakeline):
    points = [(-40, -110, 0), (30, -90, 0)]
    given = echoes(
        points, track((-0.5, 0, 2), (0.5, 0, 2), 128), carrier=17e9, band=1e8, centre=(0, -100, 0), count=128
    )
    x, y = re.search(r"--x=(\S+) --y=(\S+)", wakeline("image", save(given)).stdout).groups()
    x, y = (span(*map(float, text.split(":"))) for text in (x, y))
    image = abs(np.load("out/image.npy"))
    assert min(image[abs(y - north).argmin(), abs(x - east).argmin()] for east, north, _ in points) > 0.7 * 128


@pytest.mark.parametrize("real", [False, True])
def test_the_taper_spans_the_band_that_oversampled_pulses_fill(wakeline, real):
    """The band is a quarter of the sample rate, and off centre."""
    time = np.arange(1024) - 500
    echo = np.sinc(time / 4) * np.exp(2j * np.pi * 0.2 * time)
    given = {"samples": (echo.real if real else echo)[None], "tx_position_m": [0, 0, 0], "rx_position_m": [0, 0, 0]}
    given |= {"first_sample_s": 0, "sample_rate_hz": 1, "carrier_hz": 0, "wave_speed_mps": 2}
    (profile,), peak = form(wakeline, given, (440, 560, 0.25), (0, 0, 1), "--window=taylor")
    assert peak == (500, 0) and abs(profile).max() == pytest.approx(1, abs=0.03)
    assert abs(profile[abs(span(440, 560, 0.25) - 500) > 7]).max() < 10 ** (-33 / 20)


def test_noise_alone_has_no_band(wakeline):
    given = echoes([(0, 0, 0)], track((-8000, -150, 6000), (-8000, 150, 6000), 16))
    given["samples"] = np.random.default_rng(1).normal(size=(16, 512)).view(complex)
    assert "fill a band" not in wakeline("image", save(given), "--x=0:1:1", "--y=0:1:1").stdout


def test_pulses_at_each_stop_of_a_rail_are_averaged(wakeline):
    tx = np.repeat(track((-8000, -150, 6000), (-8000, 150, 6000), 30), 40, axis=0)
    given = echoes([(1, 2, 0)], tx, count=64)
    given["samples"] += np.random.default_rng(1).normal(size=given["samples"].shape)
    image, _ = form(wakeline, given, NEAR, NEAR)
    assert image == pytest.approx(form(wakeline, given, NEAR, NEAR, "--weights=equal")[0], abs=0.5)


def test_a_taper_dims_no_side_of_a_circle(wakeline, backend):
    """Each point reflects over 20°: one at the ends of the aperture, and one in its middle."""
    angle = np.radians(np.arange(0.25, 360, 0.5))
    tx = np.c_[100 * np.cos(angle), 100 * np.sin(angle), 60 + 0 * angle]
    given = echoes([(1, 0, 0)], tx)
    given["samples"] *= (np.cos(angle) > np.cos(np.radians(10)))[:, None]
    given["samples"] += echoes([(-1, 0, 0)], tx)["samples"] * (np.cos(angle) < -np.cos(np.radians(10)))[:, None]
    said = wakeline("image", save(given), "--x=-1:1:2", "--y=0:0:1", "--window=hann", *backend).stdout
    first, second = abs(np.load("out/image.npy")[0])
    assert first == pytest.approx(second, rel=0.02)
    assert "only the band is tapered" in said


def test_a_climb_before_the_pass_does_not_bury_the_image(wakeline):
    level = track((-8000, -150, 6000), (-8000, 150, 6000), 128)
    steady, _ = form(wakeline, echoes([(1, 2, 0)], level), NEAR, NEAR)
    tx = np.r_[track((-8000, -150, 5700), level[0], 128), level]
    image, _ = form(wakeline, echoes([(1, 2, 0)], tx), NEAR, NEAR)
    assert difference_db(image / 256, steady / 128) < -25


def test_the_default_grid_lies_where_the_pulses_see_the_height_map(wakeline):
    given = echoes([(0, 0, 300)], track((-4000, -40, 4000), (-4000, 40, 4000), 64), band=1e8, centre=(0, 0, 300))
    np.save("heights.npy", np.full((5, 5), 300.0))
    wakeline("image", save(given), "--height-map=heights.npy")
    assert abs(np.load("out/image.npy")).max() > 0.7 * 64
