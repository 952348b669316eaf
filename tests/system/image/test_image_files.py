"""What `wakeline image` reads and writes. sarkit writes the CPHD, and GDAL reads and writes the GeoTIFF."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from collections_on_earth import Flight, element
from product import ROOT
from pulses import LIGHT, airborne, echoes, form, save, track

NEAR = (-6, 6, 0.25)
ORIGIN = (-33.9, 151.2, 300.0)


def gdal(*args, text=None):
    return subprocess.run(list(map(str, args)), input=text, capture_output=True, text=True, check=True).stdout


def transform(source, target, point):
    return np.array(
        gdal("gdaltransform", "-s_srs", source, "-t_srs", target, text="{} {} {}".format(*point)).split(), float
    )


def ecef(local):
    lat, lon = np.radians(ORIGIN[:2])
    up = np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    east = np.array([-np.sin(lon), np.cos(lon), 0])
    origin = transform("EPSG:4979", "EPSG:4978", (ORIGIN[1], ORIGIN[0], ORIGIN[2]))
    return origin + np.array(local) @ np.array([east, np.cross(up, east), up])


def write_cphd(point, version="1.1.0", sample_format="CF8", sign=-1, srp_offset=0, **given):
    """A point of amplitude 3i. The reference point wanders, the band is off centre, and three pulses are marked."""
    tx = ecef(track((-8000, -150, 6000), (-8000, 150, 6000), 103))
    rx, srp = tx + 0.3, ecef(track(np.add(point, (5, 5, 0)), np.add(point, (9, -3, 1)), 103))
    srp += ecef((srp_offset, 0, 0)) - ecef((0, 0, 0))
    first, step = 9.8e9 + 1e4 * np.arange(103), 2e6 + np.arange(103)
    paths = [
        np.linalg.norm(tx - position, axis=1) + np.linalg.norm(rx - position, axis=1) for position in (ecef(point), srp)
    ]
    turns = (first[:, None] + step[:, None] * np.arange(180)) * (paths[0] - paths[1])[:, None] / LIGHT
    scale = np.linspace(0.03, 0.06, 103)
    signal = 3j * np.exp(sign * 2j * np.pi * turns) / scale[:, None] * (np.arange(180) >= 30)
    delay, axis = (paths[0] - paths[1]) / LIGHT, (first, step)
    if given.get("domain") == "TOA":
        axis = delay - 1.1e-7, np.full(103, 2e-9)
        envelope = np.sinc(149 * step[:, None] * (2e-9 * np.arange(180) - 1.1e-7))
        signal = 3j * envelope * (np.exp(sign * 2j * np.pi * (first + 104.5 * step) * delay) / scale)[:, None]
    tx[[7, 50]], signal[[7, 50, 51]] = np.nan, 100
    corners = [(ORIGIN[0] + north, ORIGIN[1] + east) for north in (-2e-4, 2e-4) for east in (-3e-4, 3e-4)]
    vectors = {
        "TxTime": np.arange(103) / 100,
        "TxPos": tx,
        "RcvPos": rx,
        "SRPPos": srp,
        "AmpSF": scale,
        "SC0": axis[0],
        "SCSS": axis[1],
        "TOA1": delay - 1e-7,
        "TOA2": delay + 3e-7,
        "FX1": first + 30 * step,
        "FX2": first + 179 * step,
        "SIGNAL": np.arange(103) != 51,
    }
    given = {"domain": "FX", "collector": "test", "surface": "", "corners": corners, **given}
    declared = given.pop("declared", sign)
    np.savez("given", signal=signal, reference=ecef((0, 0, 0)), **given, **vectors)
    command = [
        sys.executable,
        Path(__file__).with_name("write_cphd.py"),
        "given.npz",
        version,
        sample_format,
        str(declared),
        "scene.cphd",
    ]
    subprocess.run(command, check=True, env={**os.environ, "PYTHONPATH": str(ROOT / ".venv/sarkit")})
    return "scene.cphd"


@pytest.mark.parametrize(
    ("version", "sample_format", "sign"),
    [("1.0.1", "CI2", 1), ("1.1.0", "CI4", -1), ("1.0.1", "CF8", -1), ("1.1.0", "CF8", 1)],
)
def test_cphd(wakeline, version, sample_format, sign):
    image, peak = form(wakeline, write_cphd((4, -2, 0), version, sample_format, sign), NEAR, NEAR)
    assert peak == (4, -2)
    assert image[16, 40] == pytest.approx(300j, abs=2)


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize("domain", ["FX", "TOA"])
def test_cphd_of_either_domain_may_have_its_swath_far_from_the_stabilisation_point(wakeline, domain, sign):
    image, peak = form(wakeline, write_cphd((4, -2, 0), sign=sign, srp_offset=400, domain=domain), NEAR, NEAR)
    assert peak == (4, -2) and image[16, 40] == pytest.approx(300j, abs=4)


def test_capellas_sign_is_doubted_unless_the_user_gives_one(wakeline):
    file = write_cphd((4, -2, 0), collector="Capella-9", declared=1)
    said = wakeline("image", file).stdout
    assert "at x = 4, y = -2" in said and "taken as -1" in said
    said = wakeline("image", file, "--phase-sign=+1").stdout
    assert "at x = 4, y = -2" not in said and "taken as -1" not in said


@pytest.mark.parametrize(("collector", "is_present"), [("Umbra-05", True), ("capella-9", True), ("other", False)])
def test_the_troposphere_is_removed_where_the_vendor_left_it(wakeline, collector, is_present):
    """The echo is 2.4 m of range late, which is 3 m on the ground."""
    write_cphd((5, 1, 0), collector=collector, TDTropoSRP=np.full(103, 2 * 2.4 / LIGHT))
    assert form(wakeline, "scene.cphd", NEAR, NEAR)[1] == (2 if is_present else 5, 1)
    other = "--troposphere=" + ("removed" if is_present else "present")
    assert form(wakeline, "scene.cphd", NEAR, NEAR, other)[1] == (5 if is_present else 2, 1)


@pytest.mark.parametrize("is_planar", [False, True])
def test_cphd_is_imaged_on_its_reference_surface(wakeline, is_planar):
    point, surface = np.array([3000.0, -9000, 0]), "<HAE/>"
    if is_planar:
        point[2] = 0.02 * point[0]
        east, north = (ecef(axis) - ecef((0, 0, 0)) for axis in ((1, 0, 0.02), (0, 1, 0)))
        parts = "<X>{}</X><Y>{}</Y><Z>{}</Z>"
        surface = f"<Planar><uIAX>{parts.format(*east)}</uIAX><uIAY>{parts.format(*north)}</uIAY></Planar>"
    else:
        point[2] = ORIGIN[2] - transform("EPSG:4978", "EPSG:4979", ecef(point))[2]
    image, peak = form(wakeline, write_cphd(point, surface=surface), (2990, 3010, 0.25), (-9010, -8990, 0.25))
    assert peak == (3000, -9000) and abs(image).max() == pytest.approx(300, abs=3)


def test_the_image_area_overrules_stale_corner_points(wakeline):
    area = element("ImageArea", X1Y1=element("X", 10) + element("Y", -20), X2Y2=element("X", 40) + element("Y", 0))
    stale = element("ImageAreaCornerPoints", element("IACP", Lat=0, Lon=0), element("IACP", Lat=0.01, Lon=0.01))
    said = wakeline("image", Flight(heading_deg=90, more_scene=area + stale).write({"HH": [(-8, -30, 0)]})).stdout
    edges = re.search(r"--x=(\S+):(\S+):\S+ --y=(\S+):(\S+):", said).groups()
    assert list(map(float, edges)) == pytest.approx([-20, 0, -40, -10], abs=1)
    assert abs(np.load("out/image.npy")).max() > 0.7 * 120


def test_a_satellites_doppler_scaling_of_delays_is_applied(wakeline):
    """The radar looks far ahead, where the scaling turns the point's phase by 0.4 radians."""
    flight = Flight(right_m=340e3, ahead_m=600e3, height_m=540e3, speed_mps=7500, moves_in_flight=True)
    image, _ = form(wakeline, flight.write({"HH": [(50, 50, 0)]}), (50, 50, 1), (50, 50, 1))
    assert image[0, 0] == pytest.approx(120, abs=1.5)


@pytest.mark.parametrize(("sign", "chirp_hz_per_s"), [(-1, 3e10), (1, -3e10)])
def test_the_motion_during_a_chirp_is_applied(wakeline, backend, sign, chirp_hz_per_s):
    """`aFRR1` moves the point by a third of a cell, and `aFRR2` turns it by 0.05 radians."""
    orbit = {"right_m": 340e3, "ahead_m": 200e3, "height_m": 540e3, "speed_mps": 7500, "moves_in_flight": True}
    flight = Flight(**orbit, sign=sign, carrier_hz=600e6, chirp_hz_per_s=chirp_hz_per_s)
    file = flight.write({"HH": [(-1180, 2000, 0)]})
    image, _ = form(wakeline, file, (-1190, -1170, 1), (1990, 2010, 1), *backend)
    assert image[10, 10] == pytest.approx(120, abs=1)


def test_the_motion_during_a_chirp_is_factorised_too(wakeline, backend):
    orbit = {"right_m": 340e3, "ahead_m": 200e3, "height_m": 540e3, "speed_mps": 7500, "moves_in_flight": True}
    file = Flight(**orbit, pulses=512, carrier_hz=600e6, chirp_hz_per_s=3e10).write({"HH": [(-1180, 2000, 0)]})
    job = ["image", file, "--x=-1244:-1116.5:0.5", "--y=1936:2063.5:0.5", *backend]
    wakeline(*job, "--out", "direct")
    assert "of the sum was factorised" in wakeline(*job, "--accuracy-db=50").stdout
    direct = np.load("direct/image.npy")
    assert abs(direct[128, 128]) == pytest.approx(512, abs=5)
    assert np.linalg.norm(np.load("out/image.npy") - direct) < 10 ** (-50 / 20) * np.linalg.norm(direct)


def test_each_channel_has_its_own_image_area(wakeline):
    def area(first_m):
        corners = {
            "X1Y1": element("X", first_m) + element("Y", -10),
            "X2Y2": element("X", first_m + 30) + element("Y", 10),
        }
        return element("ImageArea", **corners)

    flight = Flight(more_scene=area(-15), channel_areas={"near": area(-60), "far": area(30)})
    wakeline("image", flight.write({"near": [(-44, 0, 0)], "far": [(44, 0, 0)], "all": [(0, 0, 0)]}), "--channel=all")
    for name in ("near", "far", "all"):
        assert abs(np.load(f"out/{name}/image.npy")).max() > 0.7 * 120


@pytest.mark.parametrize("origin", [[], ["--origin=-33.91,151.21"]])
def test_a_sloping_reference_plane_holds_on_a_map_and_from_any_origin(wakeline, origin):
    flight, point = Flight(slope=0.1), (50, 0, 5)
    x, y, _ = transform("EPSG:4978", "EPSG:32756", flight.ecef(point))
    image, _ = form(wakeline, flight.write({"HH": [point]}), (x, x, 1), (y, y, 1), "--crs=utm", *origin)
    assert abs(image[0, 0]) == pytest.approx(120, abs=1.5)


def test_samples_that_are_not_finite_are_counted(wakeline):
    given = echoes([(0, 0, 0)], track((-800, -15, 600), (-800, 15, 600), 50), count=64)
    given["samples"][3, :10], given["samples"][40, 5] = np.nan, 1j * np.inf
    assert "took 11 samples as 0" in wakeline("image", save(given), "--x=-1:1:1", "--y=-1:1:1").stdout
    assert np.isfinite(np.load("out/image.npy")).all()


def test_a_map_above_a_geoid_needs_the_geoids_height(wakeline):
    place = ["-a_srs", "EPSG:4326+5773", "-a_ullr", 151.1, -33.8, 151.3, -34]
    gdal("gdal_create", "-outsize", 2, 2, "-ot", "Float32", "-burn", 278, *place, "map.tif")
    file = Flight().write({"HH": [(4, -2, 0)]})
    assert "give the geoid's height" in wakeline.refusal("image", file, "--height-map=map.tif")
    assert form(wakeline, file, NEAR, NEAR, "--height-map=map.tif", "--height=22")[1] == (4, -2)


def test_a_map_above_a_geoid_that_it_does_not_name_is_noticed(wakeline):
    """The ground is 300 m above the ellipsoid, and Sydney's sea level about 22 m."""

    def job(height_m):
        place = ["-a_srs", "EPSG:4326", "-a_ullr", 151.1, -33.8, 151.3, -34]
        gdal("gdal_create", "-outsize", 2, 2, "-ot", "Float32", "-burn", height_m, *place, "map.tif")
        return "image", file, "--height-map=map.tif", "--x=0:8:1", "--y=-4:4:1"

    file = Flight().write({"HH": [(4, -2, 0)]})
    said = wakeline.refusal(*job(278))
    geoid_m = float(re.search(r"they fit sea level.* the geoid's height there is (\S+) m", said)[1])
    assert geoid_m == pytest.approx(22, abs=1)
    assert "sea level" not in wakeline(*job(278), "--height=0").stdout
    assert "sea level" not in wakeline(*job(300)).stdout
    assert f"give --height={geoid_m}" in wakeline(*job(340)).stdout


def test_default_grid_samples_what_is_near_a_rail(wakeline):
    """The near point's cell is a third as long as one in the scene's middle."""
    rail = track((0, -1.5, 1), (0, 1.5, 1), 100)
    said = wakeline("image", save(echoes([(3, 0, 0)], rail, carrier=2e9, band=2e8, count=64, centre=(13, 0, 0)))).stdout
    cell_m = LIGHT / 2e9 / 4 / np.sin(np.arctan2(1.5, np.hypot(3, 1)))
    assert float(re.search(r"--y=\S+:(\S+)", said)[1]) < cell_m


def test_default_grid_is_as_fine_in_degrees_and_says_when_it_is_cropped(wakeline):
    corners = [(ORIGIN[0] + north, ORIGIN[1] + east) for north in (-0.02, 0.02) for east in (-3e-5, 3e-5)]
    file = write_cphd((0, 0, 0), corners=corners)
    said = [wakeline("image", file, "--crs", crs).stdout for crs in ("local", "EPSG:4326")]
    metres, degrees = (float(re.search(r"--y=\S+:(\S+)", text)[1]) for text in said)
    assert 0.6 * metres < 111e3 * degrees < 1.02 * metres
    assert all("only the middle part of a scene of" in text for text in said)
    assert "middle part" not in wakeline("image", file, "--y=-5:5:1").stdout


@pytest.mark.parametrize("bulge_m", [0, 0.6])
def test_default_grid_holds_what_a_rail_or_an_arc_sees_far_from_the_origin(wakeline, bulge_m):
    rail = track((-4, 1, 1.5), (-4, -3, 1.5), 150)
    rail[:, 0] -= bulge_m * np.sin(np.linspace(0, np.pi, 150))
    pulses = echoes([(2.5, -2.4, 0)], rail, carrier=2e9, band=1e9, count=100, centre=(1, -1, 0))
    found = re.search(r"at x = (\S+), y = (\S+)", wakeline("image", save(pulses)).stdout)
    assert (float(found[1]), float(found[2])) == pytest.approx((2.5, -2.4), abs=0.08)


def test_cphd_gives_its_grid_its_channels_and_its_faults(wakeline):
    said = wakeline("image", write_cphd((4, -2, 0))).stdout
    assert "100 pulses of 150 samples from" in said
    assert "skipped 3" in said
    assert "at x = 4, y = -2" in said
    assert "the image is empty" in wakeline("image", "scene.cphd", "--channel", "silent").stdout
    assert "its channels are silent, HH" in wakeline.refusal("image", "scene.cphd", "--channel", "VV")
    whole = Path("scene.cphd").read_bytes()
    for damaged, cause in [
        (whole[:-9], "is cut off"),
        (whole.replace(b">FX<", b">TO<"), "unknown domain"),
        (whole.replace(b"CPHD/1.1.0", b"CPHD/0.3.0"), "CPHD/0.3.0"),
        (whole.replace(b"SCSS>", b"SCSZ>"), "has no /CPHD/PVP/SCSS"),
        (whole.replace(b"</Data>", b"</Date>"), "XML is damaged"),
    ]:
        Path("bad.cphd").write_bytes(damaged)
        assert cause in wakeline.refusal("image", "bad.cphd")


@pytest.mark.parametrize(
    ("crs", "code", "step"), [("local", None, 0.1), ("utm", 32756, 0.1), ("EPSG:4326", 4326, 1e-6)]
)
def test_gdal_finds_a_point_on_a_hill_where_it_is_on_the_earth(wakeline, crs, code, step):
    point = (2000, -3000, 40)
    position = transform("EPSG:4978", "EPSG:4979", ecef(point))
    # A slope in degrees, through the point, which is at the middle of the map.
    heights = position[2] + np.add.outer(np.linspace(-20, 20, 40), np.linspace(30, -30, 60))
    head = f"ncols 60\nnrows 40\nxllcorner {position[0] - 0.003}\nyllcorner {position[1] - 0.002}\ncellsize 0.0001"
    np.savetxt("hill.asc", heights, header=head, comments="")
    gdal(
        "gdal_translate",
        "-a_srs",
        "EPSG:4326",
        "-co",
        "TILED=YES",
        "-co",
        "BLOCKXSIZE=16",
        "-co",
        "BLOCKYSIZE=16",
        "-co",
        "COMPRESS=DEFLATE",
        "hill.asc",
        "hill.tif",
    )
    middle = transform("EPSG:4979", f"EPSG:{code}", position) if code else point
    x, y = ((middle[0] - 50 * step, middle[0] + 20 * step, step), (middle[1] - 10 * step, middle[1] + 40 * step, step))
    image, _ = form(wakeline, write_cphd(point), x, y, "--crs", crs, "--height-map", "hill.tif")
    assert np.unravel_index(abs(image).argmax(), image.shape) == (10, 50)
    assert abs(image).max() == pytest.approx(300, abs=2)
    assert float(gdal("gdallocationinfo", "-valonly", "-wgs84", "out/image.tif", *position[:2])) == pytest.approx(
        abs(image).max()
    )
    assert "Block=256x256" in gdal("gdalinfo", "out/image.tif")


@pytest.mark.parametrize("step", [1, 8])
def test_a_map_follows_the_earth_within_a_tile(wakeline, step):
    x, y, _ = transform("EPSG:4978", "EPSG:32756", ecef((0, 0, 0)))
    scene, values = write_cphd((0, 0, 0)), []
    for before in (0, 16):
        spans = [(first - before * step, first + 31 * step, step) for first in (x, y)]
        values.append(form(wakeline, scene, *spans, "--crs=utm")[0][before, before])
    assert abs(values[0] - values[1]) < 300e-4


def test_a_height_map_is_read_as_it_is_meant_or_refused(wakeline):
    Path("flat.asc").write_text("ncols 2\nnrows 2\nxllcorner -9\nyllcorner -9\ncellsize 9\n200 200\n200 200\n")
    gdal("gdal_translate", "-ot", "Int16", "-a_scale", 0.1, "-a_offset", 5, "flat.asc", "scaled.tif")
    assert form(wakeline, airborne([(3, -3, 25)]), NEAR, NEAR, "--height-map=scaled.tif")[1] == (3, -3)
    for flags, cause in [
        (["-a_srs", "EPSG:32611+6360"], "must be metres"),
        (["-co", "PROFILE=BASELINE", "-co", "TFW=YES"], "does not say where it lies"),
        (["-mask", 1, "--config", "GDAL_TIFF_INTERNAL_MASK", "YES"], "by a mask"),
    ]:
        gdal("gdal_translate", *flags, "flat.asc", "odd.tif")
        assert cause in wakeline.refusal("image", "pulses.mat", "--height-map=odd.tif")


def test_positions_may_be_map_coordinates(wakeline):
    given = airborne([(4, -2, 0)])
    for key in ("tx_position_m", "rx_position_m"):
        given[key] = given[key] + np.array([2_600_000, 1_200_000, 0])
    image, peak = form(wakeline, given, (2_599_900, 2_600_006, 0.25), (1_199_994, 1_200_070, 0.25), "--crs=epsg:2056")
    assert peak == (2_600_004, 1_199_998)
    gdal("gdal_translate", "-of", "ENVI", "out/image.tif", "raw")
    assert np.fromfile("raw", "f4").reshape(image.shape)[::-1] == pytest.approx(abs(image), rel=1e-6)
    assert "Origin = (2599899.875000000000000,1200070.125000000000000)" in gdal("gdalinfo", "out/image.tif")
    assert 'ID["EPSG",2056]' in gdal("gdalinfo", "out/image.tif")


@pytest.mark.parametrize("kind", ["<f4", ">f8", "<i2"])
def test_a_height_map_as_npy_spans_the_grid(wakeline, backend, kind):
    np.save("heights.npy", np.asfortranarray(np.array([[0, 12, 24], [24, 36, 48]], kind)))
    image, _ = form(wakeline, airborne([(3, -3, 25)]), NEAR, NEAR, "--height-map=heights.npy", "--height=1", *backend)
    assert image[12, 36] == pytest.approx(128, abs=0.5)


def test_a_pulse_file_as_people_save_it_gives_the_same_image(wakeline):
    given = airborne([(1, 2, 0)])
    clean, _ = form(wakeline, given, NEAR, NEAR)
    turned = {**given, "tx_position_m": given["tx_position_m"].T, "wave_speed_mps": np.int32(LIGHT), "waveform": []}
    save(
        {"sonar": {key.upper(): value for key, value in turned.items()}, "note": "text"},
        do_compression=True,
        oned_as="column",
    )
    assert np.array_equal(form(wakeline, "pulses.mat", NEAR, NEAR)[0], clean)
    assert np.array_equal(form(wakeline, {"other": {"carrier_hz": 1}, **given}, NEAR, NEAR)[0], clean)
    save({"pings": np.array([(np.ones(4),)] * 2, [("samples", "O")])})
    assert "`pings` is an array of structs" in wakeline.refusal("image", "pulses.mat")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            {"rx_position_m": np.zeros((127, 3))},
            "`rx_position_m` is 127 by 3, and needs a row of 3 for each of the 128",
        ),
        ({"first_sample_s": np.zeros(5)}, "`first_sample_s` is 1 by 5"),
        ({"rx_velocity_mps": np.zeros((128, 2))}, "`rx_velocity_mps` is 128 by 2"),
        ({"rx_velocity_mps": [LIGHT, 0, 0]}, "pulse 0: `rx_velocity_mps` must be finite"),
        ({"beam_axis": [1, 0, 0]}, "has no `beam_width_rad`"),
        ({"beam_axis": [0, 0, 0], "beam_width_rad": 1}, "`beam_axis` has no direction"),
        ({"sample_rate_hz": 0}, "`sample_rate_hz`"),
        ({"samples": "text"}, "`samples` must be a matrix of numbers"),
        ({"samples": np.ones((128, 9))}, "`carrier_hz` must be 0"),
        ({"waveform": np.zeros(4)}, "not all zeros"),
        ({"tx_position_m": [np.nan] * 3}, "every pulse is marked"),
    ],
)
def test_a_wrong_array_is_refused_by_its_name(wakeline, change, cause):
    assert cause in wakeline.refusal("image", save({**airborne(), **change}))
    assert not list(Path().glob("out/image*"))


def test_wrong_files_and_flags_are_refused(wakeline):
    whole = Path(save(airborne())).read_bytes()
    Path("cut.mat").write_bytes(whole[:100_000])
    Path("text.mat").write_text("x,y\n" * 100)
    np.save("holes.npy", np.full((3, 3), np.nan))
    np.save("cube.npy", np.zeros((3, 3, 3)))
    for args, cause in [
        (["cut.mat"], "cut off"),
        (["text.mat"], "neither CPHD nor a MAT file"),
        (["missing.mat"], "No such file"),
        (["pulses.mat", "--x=5:1:1"], "FIRST:LAST:STEP"),
        (["pulses.mat", "--y=0:1:1e-9"], "may have 262144"),
        (["pulses.mat", "--crs=utm"], "no place on the Earth"),
        (["pulses.mat", "--height-map=holes.npy"], "has no height at"),
        (["pulses.mat", "--height-map=cube.npy"], "not an NPY file of a matrix"),
        (["pulses.mat", "--height-map=text.mat"], "cannot be read as a TIFF"),
        (["pulses.mat", "--sensor=sonar"], "only for generated"),
        (["generated", "--origin=1,2"], "not for generated"),
        (["pulses.mat", "--aperture=500"], "only 128 pulses"),
    ]:
        assert cause in wakeline.refusal("image", *args)
