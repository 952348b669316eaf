"""The manual's blocks of code, and files of the names that they use."""

import re
import shutil
import subprocess
from pathlib import Path

import bands
import numpy as np
import pulses
import straws
from air_scene import AirScene
from product import ROOT, free_endpoint
from signals import scene, stored, write_sigmf
from worlds import box, polygon, table, two_storeys

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, *languages):
    """Their texts, with free ports on loopback in place of the manual's addresses."""
    text = (ROOT / page).read_text().replace("tcp://*:", "tcp://127.0.0.1:").replace("tcp://HOST:", "tcp://127.0.0.1:")
    found = [code for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.S | re.M) if language in languages]
    return [with_free_ports(code) for code in found]


PORTS = {}


def with_free_ports(text):
    def free(match):
        return match[1] + PORTS.setdefault(match[2], free_endpoint().rpartition(":")[2])

    return re.sub(r"(127\.0\.0\.1:|--metrics )(\d+)", free, text)


def commands(block):
    return [line for line in block.replace("\\\n", "").splitlines() if line]


def is_endless(command):
    """Whether it follows a live stream or an example topology, and so ends only when it is stopped."""
    return bool(re.search(r"zmq:|wakeline (run|sub|record) |wakeline demo(?!.*--duration)", command))


def affordable(command):
    """The same command, but one that would take minutes is given a shorter span of time or no pace."""
    command = re.sub(r"(demo crowd|crowd generated)", r"\1 --duration 1", command)
    return command.replace("--pace 600", "--pace 0")


def write_deploy():
    shutil.copytree(ROOT / "deploy", "deploy")
    for topology in Path("deploy/topologies").iterdir():
        topology.write_text(with_free_ports(topology.read_text()))


def write_recordings():
    channels = scene(1_600_000)
    for name in ("capture", "wide"):
        write_sigmf(channels, "ci16_le", name=name, sample_rate=2.4e6)
    for name, channel in zip(("reference", "surveillance"), channels, strict=True):
        Path(f"{name}.cu8").write_bytes(stored([channel], "cu8"))
    np.savetxt("taps.txt", np.hanning(31))
    Path("t.toml").write_text(Path("deploy/topologies/radar.toml").read_text().replace("../", "deploy/"))


def write_array():
    reference, surveillance = scene(140_000)
    write_sigmf([reference, *4 * [surveillance]], "ci16_le", name="array")


def write_hits():
    hits = straws.events(20)[0]
    hits = hits[np.argsort(hits["event"], kind="stable")]
    straws.write_tubes()
    straws.write_events(hits, "hits.csv")
    straws.write_csv("truth.csv", "event,particle", hits["event"], hits["particle"])


def write_pulses():
    from scene_on_earth import ORIGIN, write_cphd

    Path(write_cphd((0, 0, 0))).rename("collection.cphd")
    pulses.save(pulses.airborne(), "pass1.mat")
    head = f"ncols 9\nnrows 9\nxllcorner {ORIGIN[1] - 0.045}\nyllcorner {ORIGIN[0] - 0.045}\ncellsize 0.01"
    np.savetxt("terrain.asc", np.full((9, 9), ORIGIN[2]), header=head, comments="")
    subprocess.run(["gdal_translate", "-q", "-a_srs", "EPSG:4326", "terrain.asc", "terrain.tif"], check=True)


def write_worlds():
    Path(polygon(box(0, 0, 20, 10))).rename("floor.wkt")
    table("people.csv", "id,x_m,y_m,goal_x_m,goal_y_m", [(1, 2, 2, 18, 8), (2, 18, 8, 2, 2)])
    table("occupants.csv", "id,x_m,y_m", [(1, 6, 2), (2, 14, 8)])
    Path("exits.wkt").write_text("LINESTRING (20 4.5, 20 5.5)")
    Path("stairs.wkt").write_text("POLYGON ((16 0, 18 0, 18 10, 16 10, 16 0))")
    Path(two_storeys()).rename("level.obj")
    table("queries.csv", "from_x,from_y,from_z,to_x,to_y,to_z", [(18, 1, 2, 2, 1, 2)])
    Path("arena.map").write_text("type octile\nheight 2\nwidth 3\nmap\n...\n.@.\n")
    Path("arena.map.scen").write_text("version 1\n0\tarena.map\t3\t2\t0\t1\t2\t1\t4\n")
    corners = [(43.73, 7.42), (43.73, 7.43), (43.74, 7.43), (43.74, 7.42)]
    nodes = "".join(f"n{i + 1} x{lon} y{lat}\n" for i, (lat, lon) in enumerate(corners))
    Path("monaco.opl").write_text(nodes + "w1 Thighway=residential Nn1,n2,n3,n4,n1\n")
    subprocess.run(["osmium", "cat", "monaco.opl", "-o", "monaco.osm.pbf"], check=True)
    table("trips.csv", "from_lat,from_lon,to_lat,to_lon", [(*corners[0], *corners[2])])
    table("ais.csv", "time,mmsi,lat,lon", [(f"2026-01-13 12:0{i}", 235000001, 50 + i / 1000, -1) for i in range(5)])


def write_stations():
    """The recording and the ADS-B of the manual's file of sites."""
    Path("sites.toml").write_text(blocks("docs/locate.md", "toml")[0])
    Path("aircraft.json").write_text(AirScene().aircraft_json())
    bands.write_band(bands.band(7))


def write_inputs(text):
    """Those that these commands name."""
    write_deploy()
    for write, names in [
        (write_recordings, r"capture|wide|\.cu8|t\.toml"),
        (lambda: bands.write_band(bands.band(7)), r"band\.sigmf"),
        (write_stations, r"locate sites\.toml"),
        (write_array, r"array\.sigmf"),
        (write_hits, r"hits\.csv"),
        (write_pulses, r"\.cphd|pass\*"),
        (write_worlds, r"\.wkt|\.obj|\.map|\.pbf"),
    ]:
        if re.search(names, text):
            write()
