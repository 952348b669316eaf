"""The viewer's maps: roads, walls, sensors and aircraft at their places."""

import base64
import io
import json
import os
import re
import signal
from pathlib import Path

import numpy as np
import pytest
from air_scene import AirScene, RemoteRadars
from geographiclib.geodesic import Geodesic
from pictures import pixels_of
from PIL import Image
from product import children, free_endpoint, wait_for
from scenarios import SCENARIOS, axes, ecef
from viewer import get, panel, start, stop, texts


def test_the_map_has_each_aircraft_at_its_place_among_the_sites(wakeline, page, proto, sockets):
    scene, port = AirScene(), free_endpoint().rpartition(":")[2]
    Path("aircraft.json").write_text(scene.aircraft_json(["<img src=x>", "", ""]))
    radars = RemoteRadars(scene, proto, sockets)
    run, _ = start(wakeline, "locate", radars.sites, "--adsb=aircraft.json", "--max-wait=1000", "--port", port)
    page.get(f"http://127.0.0.1:{port}/")
    radars.await_subscribers()
    radars.play(range(17))
    wait_for(lambda: re.search("3 tracks.*00:00:08.0 UTC", "".join(texts(page, ".sky .info"))))
    for name in ("Ellipses", "Errors × 20"):
        page.find_element("xpath", f"//button[text()='{name}']").click()
    shown = base64.b64decode(texts(page, ".sky canvas", "toDataURL()")[0].partition(",")[2])
    pixels = pixels_of(io.BytesIO(shown))

    def near(colour, coverages=(1,)):
        """A thin line may cover only a part of each of its pixels."""
        misses = [abs(pixels - coverage * np.array(colour)).max(axis=2) / coverage for coverage in coverages]
        rows, columns = np.nonzero(np.min(misses, axis=0) < 40)
        return columns - 1j * rows

    def on_ground(position):
        return complex(*np.array(axes(*scene.receiver[:2]))[:2] @ (position - ecef(*scene.receiver)))

    def mast(colour):
        """A mast has its station's colour, and its name to the right. These two lie north of the receiver's ring."""
        own = near(colour)
        own = own[own.imag > own.imag.max() - 13]
        return own[own.real < own.real.min() + 13].mean()

    masts = [on_ground(ecef(*site)) for site in scene.masts[:2]]
    marks = [mast((94, 200, 255)), mast((255, 180, 84))]
    for state in scene.states(8):
        wanted = marks[0] + (on_ground(state[:3]) - masts[0]) * (marks[1] - marks[0]) / (masts[1] - masts[0])
        # These are the track's arrow, the diamond of ADS-B, and the enlarged ellipse of its error.
        for colour, reach in [((223, 231, 247), 5), ((247, 236, 110), 14), ((255, 122, 112), 40)]:
            assert abs(near(colour, np.linspace(0.5, 1, 6)) - wanted).min() < reach
    assert len(texts(page, "img")) == 1
    stop(wakeline, run)


def map_pixels(wakeline, page, info, *arguments):
    """The last picture of a short job. Pixels are complex: x to the right, and y up."""
    run, port = start(wakeline, *arguments, "--wait-for-page", "--port", free_endpoint().rpartition(":")[2])
    page.get(f"http://127.0.0.1:{port}/")
    wakeline.finish(run)
    wait_for(lambda: texts(page, "#state", "textContent") == ["ended"])
    assert info in texts(page, ".map .info")[0]
    shown = base64.b64decode(texts(page, ".map canvas", "toDataURL()")[0].partition(",")[2])
    pixels = np.asarray(Image.open(io.BytesIO(shown)).convert("RGBA"), float)

    def of_colour(colour, tolerance):
        rows, columns = np.nonzero(abs(pixels - [*colour, 255]).max(axis=2) <= tolerance)
        return columns - 1j * rows

    return of_colour


def placed(drawn, corners):
    """Maps metres to pixels, so that the box of these corners is that of the drawn pixels."""
    low, high = (complex(end(drawn.real), end(drawn.imag)) for end in (np.min, np.max))
    first, last = (complex(end(np.real(corners)), end(np.imag(corners))) for end in (np.min, np.max))
    scale = (high - low) / (last - first)
    assert abs(np.angle(scale)) < 0.01, "a metre is as long on both axes"
    return lambda point: low + (point - first) * abs(scale)


def fraction_drawn(drawn, wanted, reach=3):
    return np.mean(abs(drawn[:, None] - np.asarray(wanted)).min(axis=0) <= reach)


@pytest.mark.parametrize(
    "origin", ["", "origin = { latitude_deg = 60.01, longitude_deg = 10.01 }\n"], ids=["ecef", "local"]
)
def test_the_map_has_the_roads_and_the_sensors_at_their_places(wakeline, page, origin):
    def degrees(point):
        end = Geodesic.WGS84.Direct(60, 10, 90 - np.angle(point, deg=True), abs(point))
        return end["lon2"], end["lat2"]

    def site(point, prefix=""):
        return "{0}longitude_deg = {1}\n{0}latitude_deg = {2}\n".format(prefix, *degrees(point))

    road = [0, 2000, 2000 + 1200j, 1200j, 0, 900 + 1200j]
    line = {"type": "LineString", "coordinates": [degrees(point) for point in road]}
    feature = {"type": "Feature", "properties": {"highway": "residential"}, "geometry": line}
    Path("roads.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    radar, mast, receiver = 1200 + 200j, 150 + 1000j, 1300 + 1000j
    Path("s.toml").write_text(
        f"{origin}duration_s = 1\nnetwork = 'roads.geojson'\n[[targets]]\nclass = 'car'\n{site(300)}"
        f"[[sensors]]\n{site(radar)}max_range_m = 500\nlook_deg = 45\nfield_of_view_deg = 60\n"
        f"[[sensors]]\ntype = 'passive-iq'\nrate_hz = 10e3\n{site(mast, 'transmitter_')}{site(receiver, 'receiver_')}"
    )
    of_colour = map_pixels(wakeline, page, "2 sensors", "simulate", "s.toml")
    roads = of_colour((0x5D, 0x6B, 0x8C), 1)
    at = placed(roads, road)
    assert fraction_drawn(of_colour((0x4A, 0x55, 0x70), 30), at(np.linspace(road[-2], road[-1]))) > 0.9
    marks, sites = of_colour((255, 255, 255), 8), at(np.array([radar, mast, receiver]))
    assert fraction_drawn(sites, marks, 12) == 1
    assert all(abs(marks[abs(marks - point) < 12].mean() - point) < 3 for point in sites)
    dashes = of_colour((90, 91, 95), 30)
    arc = lambda first, last: at(radar + 500j * np.exp(-1j * np.radians(np.linspace(first, last))))  # noqa: E731
    assert fraction_drawn(dashes, arc(15, 75), 5) > 0.9 and fraction_drawn(dashes, arc(-70, 5), 5) < 0.2


def test_a_sensor_on_the_map_rides_on_its_target(wakeline, page):
    Path("s.toml").write_text(
        "duration_s = 100\n[[targets]]\nid = 7\nposition_m = [0, 0]\nvelocity_mps = [10, 0]\n"
        "[[sensors]]\non_target = 7\n[[sensors]]\nposition_m = [0, 0]\n[[sensors]]\nposition_m = [0, 500]\n"
    )
    marks = map_pixels(wakeline, page, "3 sensors", "simulate", "s.toml")((255, 255, 255), 8)
    north = marks[marks.imag > marks.imag.max() - 30].mean()
    south, carried = (
        marks[(marks.imag < north.imag - 30) & (abs(marks.real - north.real) < 30) == side] for side in (1, 0)
    )
    carried = carried[carried.real > north.real + 30]
    assert (carried.mean() - south.mean()) / (north - south.mean()) == pytest.approx(1000 / 500j, abs=0.03)


def test_the_map_has_a_crowds_walls(wakeline, page):
    Path("room.wkt").write_text("POLYGON((0 0, 30 0, 30 20, 0 20, 0 0), (5 5, 20 8, 9 15, 5 5))")
    Path("agents.csv").write_text("id,x_m,y_m,goal_x_m,goal_y_m\n1,26,1,28,1\n")
    of_colour = map_pixels(wakeline, page, "1 of 1 agent", "crowd", "room.wkt", "agents.csv")
    # An outer wall may lie between two rows of pixels. Its length then tells it from the axes' text.
    light = of_colour((0xAE, 0xBB, 0xD8), 110)
    columns, rows = (np.flatnonzero(np.bincount(part.astype(int)) > 300) for part in (light.real, -light.imag))
    at = placed((columns[:, None] - 1j * rows).ravel(), [0, 30 + 20j])
    pillar = np.linspace([5 + 5j, 20 + 8j, 9 + 15j], [20 + 8j, 9 + 15j, 5 + 5j]).ravel()
    assert fraction_drawn(of_colour((0xAE, 0xBB, 0xD8), 50), at(pillar)) == 1


def test_roads_are_sent_once_to_a_page_and_outlive_the_viewer(wakeline):
    run, port = start(wakeline, "simulate", SCENARIOS / "city.toml", "--pace=1", "--view")
    roads = panel(port, "map", "backdrop")["backdrop"]["roads"]
    first = json.loads(get(port, "/news")[1])
    later = wait_for(lambda: json.loads(get(port, f"/news?run={first['run']}&after={first['version']}")[1])["panels"])
    assert roads and "targets" in later[0] and "backdrop" not in later[0]
    os.kill(children(run)["viewer"], signal.SIGKILL)
    wait_for(lambda: Path("said").read_text().count("viewer is at") == 2)
    assert len(panel(port, "map", "backdrop")["backdrop"]["roads"]) == len(roads)
    stop(wakeline, run)


def test_a_carried_sensor_looks_along_its_heading_before_its_carrier_moves(wakeline):
    Path("s.toml").write_text(
        "duration_s = 1e5\n[[targets]]\nposition_m = [0, 0]\n[[targets]]\nposition_m = [9, 9]\nvelocity_mps = [0, -1]\n"
        "[[sensors]]\non_target = 0\nheading_deg = 70\nlook_deg = 5\n[[sensors]]\non_target = 1\nheading_deg = 70\n"
    )
    run, port = start(wakeline, "simulate", "s.toml", "--pace=10", "--workers=2", "--view")
    wait_for(lambda: len(panel(port, "map", "sensors")["sensors"]) == 2)
    sensors = panel(port, "map", "sensors")["sensors"]
    assert [sensors[name][0]["look_deg"] for name in ("sensor0", "sensor1")] == pytest.approx([75, 180])
    stop(wakeline, run)


def test_a_topology_s_sensor_is_on_the_map_of_its_own_truth(wakeline):
    Path("s.toml").write_text("duration_s = 1e5\n[[targets]]\nposition_m = [0, 0]\n")
    Path("t.toml").write_text(f"""[devices]
one = {{ type = "simulate", path = "s.toml", pace = 10 }}
two = {{ type = "simulate", path = "s.toml", pace = 10 }}
mast = {{ type = "detector", input = "two.truth", position_m = [30, 40] }}
viewer = {{ type = "viewer", port = {free_endpoint().rpartition(":")[2]} }}""")
    run, port = start(wakeline, "run", "t.toml")
    shown = panel(port, "map", "sensors")
    assert shown["device"] == "two" and shown["sensors"]["mast"][0]["point"] == [30, 40]
    stop(wakeline, run)
