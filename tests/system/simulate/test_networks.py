"""Targets on roads and lanes, against the network as Python reads it."""

import bz2
import gzip
import itertools
import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from geographiclib.geodesic import Geodesic
from scenarios import SCENARIOS, ecef, simulate, vectors
from scipy.spatial import KDTree

CARS = "duration_s = 200\nnetwork = '{}'\n[[targets]]\nclass = 'car'\ncount = 20"


def truth(wakeline, scenario, *flags):
    wakeline("simulate", SCENARIOS / scenario, "--format", "npy", *flags)
    return np.load("out/truth.npy")


def geodesic_chords(path, default_width_m):
    """Both ends and the width of short pieces of each line."""
    earth = Geodesic.WGS84
    chords = []
    for feature in json.loads(path.read_text())["features"]:
        lines = feature["geometry"]["coordinates"]
        for line in [lines] if feature["geometry"]["type"] == "LineString" else lines:
            for start, end in itertools.pairwise(line):
                way = earth.InverseLine(start[1], start[0], end[1], end[0])
                points = [way.Position(along) for along in np.linspace(0, way.s13, 2 + int(way.s13 / 60e3))]
                width_m = feature["properties"].get("width_m", default_width_m)
                chords += [(a["lat2"], a["lon2"], b["lat2"], b["lon2"], width_m) for a, b in itertools.pairwise(points)]
    chords = np.array(chords)
    return ecef(chords[:, 0], chords[:, 1]), ecef(chords[:, 2], chords[:, 3]), chords[:, 4]


def in_lane(points, starts, ends, widths_m):
    """For each point its nearest chords, and whether it is within each."""
    near = KDTree((starts + ends) / 2).query(points, min(len(starts), 200))[1]
    line, offset = (ends - starts)[near], points[:, None] - starts[near]
    along = np.clip((offset * line).sum(-1) / np.maximum((line * line).sum(-1), 1e-9), 0, 1)
    return near, np.linalg.norm(offset - along[..., None] * line, axis=-1) <= widths_m[near] / 2


def test_the_thousand_ships_stay_in_their_lanes(wakeline, backend):
    rows = truth(wakeline, "thousand-ships.toml", *backend)
    assert len(rows) == 1000 * 601 and rows["speed_mps"].max() <= 15 and np.mean(rows["speed_mps"] >= 2) > 0.99
    lanes = geodesic_chords(SCENARIOS / "networks/sea.geojson", 4000)
    assert in_lane(vectors(rows[::13]), *lanes)[1].any(axis=1).all()


def test_ships_stay_in_the_lanes_of_the_world(wakeline, backend, shared_data):
    network = shared_data / "routes/marnet_searoute.geojson"
    rows = truth(wakeline, "lanes.toml", "--network", network, *backend)
    assert np.ptp(rows["longitude_deg"]) > 340
    assert in_lane(vectors(rows[::7]), *geodesic_chords(network, 4000))[1].any(axis=1).all()


def test_cars_keep_to_the_streets_and_one_way_rules_of_monaco(wakeline, backend, shared_data):
    network = shared_data / "routes/monaco.osm.gz"
    rows = truth(wakeline, "city.toml", "--network", network, *backend)
    moving = rows[(rows["target"] < 100) & (rows["speed_mps"] > 1)]
    # Cars creep only round the tightest turns and in queues, which is a sixth of the time.
    assert len(moving) > 0.8 * np.count_nonzero(rows["target"] < 100) and len(set(moving["target"])) == 100
    cars = moving[::4]
    osm = ElementTree.fromstring(gzip.decompress(network.read_bytes()))
    nodes = {node.get("id"): ecef(float(node.get("lat")), float(node.get("lon"))) for node in osm.iter("node")}
    streets = []
    for way in osm.iter("way"):
        tags = {tag.get("k"): tag.get("v") for tag in way.iter("tag")}
        points = [nodes[node.get("ref")] for node in way.iter("nd") if node.get("ref") in nodes]
        if tags.get("highway", "footway") not in ("footway", "steps", "pedestrian", "path"):
            streets += list(itertools.pairwise(points)) if tags.get("oneway") != "-1" else []
            streets += list(itertools.pairwise(points[::-1])) if tags.get("oneway") != "yes" else []
    starts, ends = np.array(streets).transpose(1, 0, 2)
    near, inside = in_lane(vectors(cars), starts, ends, np.full(len(starts), 7))
    onward = ((ends - starts)[near] * vectors(cars, "v{}_mps")[:, None]).sum(-1) > 0
    assert len(cars) > 20_000 and (inside & onward).any(axis=1).all()
    assert np.linalg.norm(vectors(cars, "a{}_mps2"), axis=1).max() <= 3


def test_a_pbf_file_is_read(wakeline, shared_data):
    rows = truth(wakeline, "city.toml", "--network", shared_data / "routes/andorra.osm.pbf", "--duration", 10)
    assert (np.abs(rows["latitude_deg"] - 42.55) < 0.2).all() and np.ptp(rows["longitude_deg"]) > 0.15


@pytest.mark.parametrize("first, second", [([180, 10], [-180, 10]), ([180.25, 10], [-179.75, 10]), ([0, 90], [77, 90])])
def test_one_place_is_one_node_however_it_is_written(wakeline, backend, first, second):
    start, end = ([179.9, 10], [-179.5, 10]) if first[1] == 10 else ([0, 89.8], [180, 89.8])
    Path("n.json").write_text(json.dumps({"type": "MultiLineString", "coordinates": [[start, first], [second, end]]}))
    ship = f"class = 'ship'\nspeed_mps = 10\nlongitude_deg = {start[0]}\nlatitude_deg = {start[1]}"
    rows = simulate(wakeline, f"step_s = 20\nduration_s = 9000\nnetwork = 'n.json'\n[[targets]]\n{ship}", *backend)
    assert np.linalg.norm(vectors(rows) - ecef(*map(float, end[::-1])), axis=1).min() < 200


def test_every_format_gives_the_same_traffic(wakeline):
    points = [[7, 43], [7.004, 43], [7.004, 43.003], [7, 43]]
    tags = {"highway": "residential", "oneway": "-1", "maxspeed": "20 mph"}
    nodes = "".join(f'<node id="{i}" lon="{lon}" lat="{lat}"/>' for i, (lon, lat) in enumerate(points[:3], 1))
    way = "".join(f'<nd ref="{i}"/>' for i in (1, 2, 3, 1, 99)) + "".join(
        f'<tag k="{k}" v="{v}"/>' for k, v in tags.items()
    )
    path = '<way id="2"><nd ref="1"/><nd ref="3"/><tag k="highway" v="footway"/></way>'
    osm = f'<osm version="0.6"><way id="1">{way}</way>{path}{nodes}</osm>'.encode()
    geojson = {"type": "Feature", "properties": tags, "geometry": {"type": "LineString", "coordinates": points}}
    files = {
        "a.osm": osm,
        "A.OSM.GZ": gzip.compress(osm),
        "a.osm.bz2": bz2.compress(osm),
        "a.geojson": json.dumps(geojson).encode(),
    }
    results = []
    for name, content in files.items():
        Path(name).write_bytes(content)
        results.append(simulate(wakeline, CARS.format(name)))
    assert all(np.array_equal(rows, results[0]) for rows in results)
    assert 8 < results[0]["speed_mps"].max() <= 8.9408
    on_first_edge = results[0][
        (results[0]["latitude_deg"] < 43.00002) & (np.abs(results[0]["longitude_deg"] - 7.002) < 1e-3)
    ]
    assert len(on_first_edge) > 100 and on_first_edge["course_deg"] == pytest.approx(270, abs=5)


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("a.shp", "", "a network's name ends in"),
        ("a.json", '{"type": "LineString", "coordinates": [[5e5, 4e6], [1, 2]]}', "export it as WGS 84"),
        ("a.json", '{"type": "Point", "coordinates": [1, 2]}', "has no LineString"),
        ("a.json", '{"type": "Feature", "properties": {"width_m": "wide"}}', "feature 1: width_m 'wide'"),
        ("a.json", '{"type": "Line', "is not valid JSON"),
        ("a.json", "[" * 10**6 + "]" * 10**6, "is not GeoJSON"),
        ("a.osm", '<osm version="0.6"><node', "is not whole OpenStreetMap data"),
        ("a.osm", '<osm version="0.6"/>', "has no way that is open to cars"),
        ("a.pbf", "junk" * 9, "is not whole OpenStreetMap data"),
    ],
    ids=range(9),
)
def test_a_bad_network_is_refused(wakeline, name, content, cause):
    Path(name).write_text(content)
    Path("s.toml").write_text(CARS.format(name))
    assert cause in wakeline.refusal("simulate", "s.toml")
