"""Worlds for routes and crowds, and plain geometry to judge them by."""

from pathlib import Path

import numpy as np
from product import read_csv
from scipy.spatial import KDTree


def table(name, header, rows):
    Path(name).write_text(header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    return name


def polygon(*rings):
    Path("area.wkt").write_text(
        "POLYGON ({})".format(
            ", ".join("({})".format(", ".join(f"{x} {y}" for x, y in [*ring, ring[0]])) for ring in rings)
        )
    )
    return "area.wkt"


def box(west, south, east, north):
    return [(west, south), (east, south), (east, north), (west, north)]


def wall_distances(points, *rings):
    starts = np.concatenate(rings).astype(float)
    lines = np.concatenate([np.roll(ring, -1, axis=0) for ring in rings]) - starts
    offsets = points[:, None] - starts
    along = np.clip((offsets * lines).sum(-1) / (lines * lines).sum(-1), 0, 1)
    return np.linalg.norm(offsets - along[..., None] * lines, axis=-1).min(axis=1)


def blocks(*corners):
    """An OBJ of boxes, each from one corner to the opposite one."""
    lines = []
    for low, high in corners:
        lines += [f"v {x} {y} {z}" for x in (low[0], high[0]) for y in (low[1], high[1]) for z in (low[2], high[2])]
        lines += [
            "f " + " ".join(str(int(i) - 8) for i in face) for face in ("0132", "4675", "0451", "2376", "0264", "1573")
        ]
    Path("mesh.obj").write_text("\n".join(lines))
    return "mesh.obj"


def turned(points, degrees):
    angle = np.radians(degrees)
    return np.array(points, float) @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]


def walled(*storeys):
    """An OBJ of rooms with walls 2.5 high. Each storey is its height, and the rings of its walls."""
    faces = []
    for height, *rings in storeys:
        floor = box(*np.concatenate(rings).min(axis=0), *np.concatenate(rings).max(axis=0))
        faces += [[(x, height + rise, z) for x, z in floor] for rise in (0, 2.5)]
        for ring in rings:
            for (x, z), (u, w) in zip(ring, np.roll(ring, -1, axis=0), strict=True):
                faces.append([(x, height, z), (u, height, w), (u, height + 2.5, w), (x, height + 2.5, z)])
    quads = ("".join("v {} {} {}\n".format(*corner) for corner in face) + "f -4 -3 -2 -1\n" for face in faces)
    Path("mesh.obj").write_text("".join(quads))
    return "mesh.obj"


def two_storeys():
    """A floor of 20 by 12, a deck at 4 over its western half, and ten steps up to that along the north."""
    stairs = [((10 + i * 0.6, 0, 9), (10.6 + i * 0.6, 4 - i * 0.4, 12)) for i in range(10)]
    return blocks(((0, -0.2, 0), (20, 0, 12)), ((0, 3.8, 0), (10, 4, 12)), *stairs)


def triangles_of(path):
    vertices, triangles = [], []
    for line in Path(path).read_text().splitlines():
        kind, *words = line.split() or [""]
        if kind == "v":
            vertices.append([float(word) for word in words[:3]])
        elif kind == "f":
            face = [vertices[index - (index > 0)] for index in (int(word.split("/")[0]) for word in words)]
            triangles += [(face[0], face[i - 1], face[i]) for i in range(2, len(face))]
    return np.array(triangles)


def pierces(path, triangles):
    """Whether a line through the points passes through a triangle, by the signs of volumes."""

    def volume(a, b, c, d):
        return np.einsum("...i,...i", np.cross(b - a, c - a), d - a)

    lows, highs = triangles.min(axis=1), triangles.max(axis=1)
    for p, q in zip(path, path[1:], strict=False):
        a, b, c = triangles[np.all((lows <= np.maximum(p, q)) & (highs >= np.minimum(p, q)), axis=1)].transpose(1, 0, 2)
        turns = np.array([volume(p, q, a, b), volume(p, q, b, c), volume(p, q, c, a)])
        if np.any(
            (volume(a, b, c, p) * volume(a, b, c, q) < 0) & (np.all(turns >= 0, axis=0) | np.all(turns <= 0, axis=0))
        ):
            return True
    return False


def densely(path, step=0.05):
    return np.concatenate(
        [np.linspace(p, q, 2 + int(np.linalg.norm(q - p) / step)) for p, q in zip(path, path[1:], strict=False)]
    )


def route(wakeline, world, header, queries, *flags):
    """Each query's length, or NaN, and its waypoints."""
    wakeline("route", world, table("queries.csv", header, queries), *flags)
    routes, waypoints = read_csv("out/routes.csv"), np.loadtxt("out/waypoints.csv", delimiter=",", skiprows=1, ndmin=2)
    assert list(routes["query"]) == list(range(len(queries)))
    return np.where(routes["status"] == "found", routes["length"], np.nan), [
        waypoints[waypoints[:, 0] == i, 1:] for i in range(len(queries))
    ]


def walk(wakeline, area, agents, *flags, more=""):
    """The summary and the rows of a crowd. Agents get their places as ids."""
    rows = [(i, *agent) for i, agent in enumerate(agents)]
    said = wakeline(
        "crowd", area, table("agents.csv", "id,x_m,y_m,goal_x_m,goal_y_m" + more, rows), "--format=npy", *flags
    ).stdout
    return said, np.load("out/trajectories.npy")


def positions(rows):
    return np.c_[rows["x_m"], rows["y_m"]]


def closest(rows):
    apart = np.c_[positions(rows), rows["time_s"] * 1e4]
    return KDTree(apart).query(apart, 2)[0][:, 1].min()
