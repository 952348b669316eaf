"""The CPHD files that `wakeline image` reads. sarkit writes them."""

import re
from pathlib import Path

import numpy as np
import pytest
from collections_on_earth import Flight, element
from pulses import LIGHT, form
from scene_on_earth import NEAR, ORIGIN, ecef, transform, write_cphd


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
