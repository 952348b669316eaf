"""Several stations of one wide recording, in one radar."""

from pathlib import Path

import numpy as np
import pytest
from bands import CENTRE, ECHOES, NAMES, RADAR, WIDE_RATE, band, fm_band, rows_of, station, write_band
from product import read_csv
from signals import LIGHT, late, noise, write_sigmf

STATIONS = ["--stations=-300k,50k,350k", "--bandwidth", "200k"]


def names_in(path):
    return [name.strip('"') for name in dict.fromkeys(read_csv(path)["station"])]


def expect_echo(rows, shift, intervals):
    delay, doppler = ECHOES[shift]
    assert rows["delay_samples"] == pytest.approx([delay] * intervals, abs=0.2)
    assert rows["doppler_hz"] == pytest.approx([doppler] * intervals, abs=1.5)
    assert rows["range_rate_mps"] == pytest.approx(-rows["doppler_hz"] * LIGHT / (CENTRE + shift), abs=1e-3)


def test_each_station_has_its_own_echo_and_agrees_with_a_run_on_it_alone(wakeline, backend):
    channels = band(4)
    channels[1] = late(channels[1], 1203)
    recording = write_band(channels)
    done = wakeline("radar", recording, *STATIONS, *RADAR, *backend)
    found, health = read_csv("out/detections.csv"), read_csv("out/health.csv")
    assert names_in("out/health.csv") == NAMES
    for number, (shift, name) in enumerate(zip(ECHOES, NAMES, strict=True), 1):
        expect_echo(rows_of(found, name), shift, 4)
        own_health = rows_of(health, name)
        assert own_health["offset_samples"] + own_health["offset_fraction"] == pytest.approx(240.6, abs=0.05)
        assert f"{name}: 4 detections" in done.stdout and Path(f"out/range-doppler-{number}.png").exists()
        wakeline("radar", recording, f"--shift={shift}", "--bandwidth", "200k", *RADAR, *backend, "--out", "alone")
        alone = read_csv("alone/detections.csv")
        for column in ("time_ns", "delay_samples", "doppler_hz", "snr_db", "bistatic_range_sigma_m"):
            assert rows_of(found, name)[column] == pytest.approx(alone[column], abs=0.02, rel=1e-3), column


def test_results_do_not_depend_on_workers_bunches_or_how_the_stations_are_given(wakeline, backend):
    recording = write_band(band(3))
    wakeline("radar", recording, *STATIONS, *RADAR, *backend, "--out", "wanted")
    for flags in (
        ["--stations", "auto", "--workers", 2],
        ["--stations", "97.7M, 98.05M, 98.35M", "--bunch-samples", 7001],
        ["--stations=-300k", "--stations", "50k,350k", "--names", NAMES[0], "--names", ",".join(NAMES[1:])],
    ):
        wakeline("radar", recording, *flags, *RADAR, *backend)
        for name in ("detections.csv", "health.csv"):
            assert Path("out", name).read_text() == Path("wanted", name).read_text()


def test_a_station_whose_antenna_hears_nothing_does_not_spoil_the_others(wakeline, backend):
    channels = band(3, on_air_from={50e3: 3})
    channels[0] += band(3)[0] - band(3, on_air_from={50e3: 3})[0]
    done = wakeline("radar", write_band(channels), *STATIONS, *RADAR, *backend)
    health = read_csv("out/health.csv")
    assert [set(rows_of(health, name)["alignment"]) for name in NAMES] == [{"locked"}, {"unrelated"}, {"locked"}]
    assert "98.05 MHz: from" in done.stderr and "98.05 MHz: found no common signal" in done.stdout
    expect_echo(rows_of(read_csv("out/detections.csv"), NAMES[2]), 350e3, 3)


def test_auto_skips_a_silent_start_and_takes_up_a_station_that_comes_later(wakeline):
    channels = band(90, on_air_from={-300e3: 10, 50e3: 90, 350e3: 25})
    done = wakeline("radar", write_band(channels), "--stations", "auto", *RADAR)
    assert names_in("out/health.csv") == [NAMES[0], NAMES[2]] and "1 s had no broadcast" in done.stdout
    rows = rows_of(read_csv("out/detections.csv"), NAMES[2])
    expect_echo(rows, 350e3, len(rows))
    assert len(rows) >= 4


def test_auto_puts_a_lopsided_fm_spectrum_on_its_round_frequency(wakeline):
    channels = station(-300e3, 2, 1) * np.exp(2j * np.pi * 9e3 * np.arange(200_000) / WIDE_RATE)
    wakeline("radar", write_band(channels), "--stations", "auto", *RADAR)
    assert names_in("out/health.csv") == ["97.7 MHz"]


def expect_only_its_own_echo(rows, broadcast, intervals):
    assert rows["delay_samples"] == pytest.approx([broadcast[1]] * intervals, abs=0.5)
    assert rows["doppler_hz"] == pytest.approx([broadcast[2]] * intervals, abs=1.5)


def test_auto_parts_fm_broadcasts_100_khz_apart_and_each_has_only_its_own_echo(wakeline, backend):
    broadcasts = {-300e3: (-20, 20.4, 60), -200e3: (-22, 45.6, -90), -100e3: (-20, 33, 120), 300e3: (-25, 60.2, 40)}
    wakeline("radar", write_band(fm_band(broadcasts, 3)), "--stations", "auto", *RADAR, *backend)
    names = ["97.7 MHz", "97.8 MHz", "97.9 MHz", "98.3 MHz"]
    assert names_in("out/health.csv") == names
    for name, broadcast in zip(names, broadcasts.values(), strict=True):
        expect_only_its_own_echo(rows_of(read_csv("out/detections.csv"), name), broadcast, 3)


def test_the_echo_of_a_far_stronger_neighbour_is_none_of_a_stations(wakeline, backend):
    broadcasts = {-100e3: (-10, 43.4, 120), 100e3: (-48, 25, -70)}
    recording = write_band(fm_band(broadcasts, 4))
    wakeline("radar", recording, "--stations", "100k", "--neighbours", "keep", *RADAR, *backend)
    assert (abs(read_csv("out/detections.csv")["doppler_hz"] - 120) < 2).sum() >= 3
    for flags in (["--stations", "100k"], ["--shift", "100k", "--bandwidth", "200k"]):
        wakeline("radar", recording, *flags, *RADAR, *backend)
        expect_only_its_own_echo(read_csv("out/detections.csv"), broadcasts[100e3], 4)
        assert set(read_csv("out/radar-tracks.csv")["track"]) == {1}
    done = wakeline("radar", recording, "--stations", "0", *RADAR, *backend)
    assert "98 MHz has its strongest broadcast near the edge of its channel" in done.stderr


def test_a_receiver_that_is_tuned_elsewhere_has_other_stations(wakeline):
    captures = [{"sample_start": 0, "frequency": CENTRE}, {"sample_start": 200_000, "frequency": CENTRE + 2e6}]
    recording = write_sigmf(list(band(4)), "ci16_le", captures, sample_rate=WIDE_RATE)
    done = wakeline("radar", recording, "--stations=-300k,350k", *RADAR)
    assert "tuned to 100 MHz" in done.stderr
    assert "2 other stations left the band" in done.stdout + done.stderr
    stations = [name.strip('"') for name in read_csv("out/detections.csv")["station"]]
    assert stations == ["97.7 MHz", "98.35 MHz"] * 2 + ["99.7 MHz", "100.35 MHz"] * 2


def test_radars_pick_their_stations_from_one_channelizer_and_names_stay_text(wakeline):
    keys = "cpi_samples = 20000, delays = 80, max_doppler = 150, pfa = 1e-9"
    Path("t.toml").write_text(f"""[devices]
        source = {{ type = "iq-file", path = "{write_band(band(2))}" }}
        band = {{ type = "channelizer", input = "source", stations = [-3e5, "50k", 350e3], names = ["=A1", "b", "Ü"] }}
        two = {{ type = "radar", input = "band", station = ["Ü", "=A1"], {keys} }}
        one = {{ type = "radar", input = "band", station = "b", {keys} }}
        first = {{ type = "radar-files", input = "two", out = "two" }}
        second = {{ type = "radar-files", input = "one", out = "one" }}""")
    wakeline("run", "t.toml")
    assert names_in("two/detections.csv") == ["'=A1", "Ü"]
    expect_echo(rows_of(read_csv("one/detections.csv"), "b"), 50e3, 2)
    assert "has no station 'c'; it has =A1, b, Ü" in wakeline.refusal("run", "t.toml", "--set", "one.station=c")


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--stations", "600k"], "outside the band, which runs from 97.5 to 98.5 MHz"),
        (["--stations", "50k,98.05M"], "has 98.05 MHz twice"),
        (["--stations", "98.1", "--frequency", "98M"], "for 98.1 MHz, write 98.1M"),
        (["--stations", "50 kHz,120MHz", "--frequency", "98M"], "120 MHz is outside the band"),
        (["--stations", "50k,BBC"], "'BBC', which is no number"),
        (["--stations", "50k", "--shift", "1k"], "--shift does not go with --stations"),
        (["--stations", "50k,90k", "--names", "a"], "has 1 name for 2 stations"),
        (["--stations", "50k", "--bandwidth", "2M"], "wider than the input's"),
        (["--stations", ",".join(map(str, range(513)))], "the limit is 512"),
        (["--stations", "auto"], "has no broadcast of 200 kHz"),
    ],
)
def test_stations_that_cannot_be_had_are_refused(wakeline, flags, cause):
    assert cause in wakeline.refusal("radar", write_band(0.01 * noise(400_000, 1).reshape(2, -1)), *flags)
    assert not list(Path("out").glob("*.csv"))
