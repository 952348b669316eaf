"""The test cases of the RiMEA guideline, on one level. Run it to print Wakeline's figures.

Each case takes a function that turns a Scene into rows of time_s, id, x_m and y_m, so any simulator can be given.
"""

import subprocess
import sys
import tempfile
from contextlib import chdir
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np


@dataclass
class Scene:
    """Exits and stairs are west, south, east and north. `stairs_rise` is 1 if they climb eastwards, and else -1."""

    area: list
    starts: np.ndarray
    exits: list
    speed_mps: float | np.ndarray = 1.34
    start_s: float | np.ndarray = 0
    assigned: list | None = None
    stairs: list | None = None
    stairs_rise: int = 1
    weighs_queues: bool = False
    duration_s: float = 600
    holes: list = field(default_factory=list)


def corners(west, south, east, north):
    return [(west, south), (east, south), (east, north), (west, north)]


def wkt(*rings):
    texts = (", ".join(" ".join(map(str, corner)) for corner in [*ring, ring[0]]) for ring in rings)
    return "POLYGON (({}))".format("), (".join(texts))


def scatter(count, west, south, east, north):
    """People at about even spacing, who touch neither each other nor the edges."""
    across = max(1, round((count * (north - south) / (east - west)) ** 0.5))
    along = -(-count // across)
    spacing = np.array([(east - west) / along, (north - south) / across])
    random = np.random.default_rng(count)
    cells = np.array(np.divmod(np.sort(random.permutation(along * across)[:count]), across)).T
    slack = np.maximum(spacing / 2 - 0.2, 0)
    return (west, south) + (cells + 0.5) * spacing + random.uniform(-slack, slack, (count, 2))


def with_wakeline(command):
    """Returns the function that runs a scene in the present folder. `command` takes Wakeline's arguments."""

    def run(scene):
        Path("area.wkt").write_text(wkt(scene.area, *scene.holes))
        Path("exits.wkt").write_text("\n".join(wkt(corners(*sides)) for sides in scene.exits))
        columns = np.broadcast_arrays(*scene.starts.T, scene.speed_mps, scene.start_s, scene.assigned or "")
        rows = "".join(f"{i},{','.join(map(str, row))}\n" for i, row in enumerate(zip(*columns, strict=True)))
        Path("agents.csv").write_text("id,x_m,y_m,speed_mps,start_s,exit\n" + rows)
        flags = ["--exits=exits.wkt", "--format=npy", f"--duration={scene.duration_s}", "--out=out"]
        if scene.stairs:
            flights = ([(x, y, x * scene.stairs_rise / 2) for x, y in corners(*sides)] for sides in scene.stairs)
            Path("stairs.wkt").write_text("\n".join(map(wkt, flights)))
            flags.append("--stairs=stairs.wkt")
        command("crowd", "area.wkt", "agents.csv", *flags, *["--exit-choice=quickest"] * scene.weighs_queues)
        return np.load("out/trajectories.npy")

    return run


def first_times(rows):
    return rows["time_s"][np.unique(rows["id"], return_index=True)[1]]


def last_rows(rows):
    return rows[::-1][np.unique(rows["id"][::-1], return_index=True)[1]]


def passing_s(rows, x_m):
    return first_times(rows[rows["x_m"] >= x_m])


def corridor_s(run):
    """Test 1: 40 m at 1.33 m/s."""
    rows = run(Scene(corners(-1, 0, 43, 2), np.array([[0.0, 1]]), [(42, 0, 43, 2)], 1.33))
    return passing_s(rows, 40)[0]


def stairs_mps(run, rise):
    """Tests 2 and 3: the horizontal speed on 10 m of stairs."""
    scene = Scene(corners(-2, 0, 13, 2), np.array([[-1.0, 1]]), [(12, 0, 13, 2)], stairs=[(0, 0, 10, 2)])
    scene.stairs_rise = rise
    rows = run(scene)
    return 10 / (passing_s(rows, 10) - passing_s(rows, 0))[0]


def speed_mps(run, density, width_m=4):
    """Tests 4 and 16: the speed from 5 to 10 s, in a part of a long column that the thinning at its front spares."""
    starts = scatter(round(density * width_m * 40), 0, 0, 40, width_m)
    rows = run(Scene(corners(0, 0, 200, width_m), starts, [(199, 0, 200, width_m)], duration_s=10))
    x = rows["x_m"].reshape(101, -1)[:, abs(starts[:, 0] - 15) < 5]
    return (x[100] - x[50]).mean() / 5


def weidmann_mps(density):
    return max(0, 1.34 * (1 - np.exp(-1.913 * (1 / density - 1 / 5.4))))


def start_error_s(run):
    """Test 5: the largest error in ten reaction times from 10 to 100 s."""
    starts, start_s = scatter(10, 0, 0, 6, 5), np.arange(100, 0, -10)
    rows = run(Scene(corners(0, 0, 8, 5), starts, [(7.5, 2, 8, 3)], start_s=start_s))
    moved = np.hypot(*(np.c_[rows["x_m"], rows["y_m"]] - starts[rows["id"]]).T) > 0.01
    return abs(first_times(rows[moved]) - 0.1 - start_s).max()


def corner(run):
    """Test 6: how long 20 people take round a corner, and how near to its walls their centres come."""
    area = [(0, 0), (12, 0), (12, 12), (10, 12), (10, 2), (0, 2)]
    rows = run(Scene(area, scatter(20, 0, 0, 6, 2), [(10, 11, 12, 12)]))
    x, y = rows["x_m"], rows["y_m"]
    inner = np.hypot(np.maximum(x - 10, 0), np.maximum(2 - y, 0))
    return rows["time_s"].max(), min(inner.min(), y.min(), (12 - x).min())


def speed_error_mps(run):
    """Test 7: the largest error in 50 free speeds."""
    speeds = np.random.default_rng(7).uniform(0.46, 1.61, 50)
    starts = np.c_[np.ones(50), 2 + 4.0 * np.arange(50)]
    rows = run(Scene(corners(0, 0, 400, 200), starts, [(399, 0, 400, 200)], speeds, duration_s=5))
    x, y = (rows[column].reshape(51, -1) for column in ("x_m", "y_m"))
    return abs(np.hypot(x[50] - x[10], y[50] - y[10]) / 4 - speeds).max()


def down_three_storeys_s(run, speed_mps, spread_mps=0):
    """Test 8: the time for 60 people on each of three storeys, which lie side by side with 6 m of stairs between."""
    south = [(16 * storey + x, y) for storey in range(3) for x, y in [(0, 3), (0, 0), (10, 0), (10, 3)]][1:] + [(43, 3)]
    starts = np.concatenate([scatter(60, 16 * storey, 0, 16 * storey + 10, 7.5) for storey in range(3)])
    speeds = speed_mps + spread_mps * np.random.default_rng(8).uniform(-1, 1, 180)
    area = south + [(x, 7.5 - y) for x, y in south[::-1]]
    flights = [(10, 3, 16, 4.5), (26, 3, 32, 4.5)]
    return run(Scene(area, starts, [(42.4, 3, 43, 4.5)], speeds, stairs=flights, stairs_rise=-1))["time_s"].max()


def hall(south, north):
    """A room of 30 m by 20 m, with doors of 1 m in its long walls, and an exit just outside each."""
    area = [(0, 0)]
    for x in south:
        area += [(x, 0), (x, -1), (x + 1, -1), (x + 1, 0)]
    area += [(30, 0), (30, 20)]
    for x in north[::-1]:
        area += [(x + 1, 20), (x + 1, 21), (x, 21), (x, 20)]
    return [*area, (0, 20)], [(x, -1, x + 1, -0.4) for x in south] + [(x, 20.4, x + 1, 21) for x in north]


def hall_s(run, doors, people=1000):
    """Test 9: the time to leave by four doors, or by two."""
    area, exits = hall([7, 22], [7, 22] if doors == 4 else [])
    return run(Scene(area, scatter(people, 2, 2, 28, 18), exits))["time_s"].max()


def by_their_exit(run):
    """Test 10: how many of 23 people in 12 rooms off a corridor leave by the exit that they were given."""
    cabin = [(1, 0), (1, -0.2), (0.1, -0.2), (0.1, -5), (2.9, -5), (2.9, -0.2), (1.9, -0.2), (1.9, 0)]
    south = [(3 * room + x, y) for room in range(6) for x, y in cabin]
    area = [(-2, 0), *south, (20, 0), (20, 1.2), *[(x, 1.2 - y) for x, y in south[::-1]], (-2, 1.2)]
    starts = np.array([(3 * room + x, y) for room in range(6) for y in (-3, 4) for x in (1, 2)][:23], float)
    assigned = [1 if x < 12 else 2 for x, _ in starts]
    ends = last_rows(run(Scene(area, starts, [(-2, 0, -1, 1.2), (19, 0, 20, 1.2)], assigned=assigned)))
    return np.count_nonzero(np.where(np.equal(assigned, 1), ends["x_m"] < -0.7, ends["x_m"] > 18.7))


def by_the_far_exit(run, weighs_queues, people=1000):
    """Test 11: how many take the farther of two doors, and when the last is out."""
    area, exits = hall([], [22, 27])
    ends = last_rows(run(Scene(area, scatter(people, 0, 0, 20, 20), exits, weighs_queues=weighs_queues)))
    return np.count_nonzero(ends["x_m"] > 25), ends["time_s"].max()


def two_rooms(run):
    """Test 12: the most people who are at once in a room between a corridor and a door, both of 1 m, and the time."""
    south = [(0, 0), (10, 0), (10, 4.5), (15, 4.5), (15, 0), (25, 0), (25, 4.5), (26, 4.5)]
    area = south + [(x, 10 - y) for x, y in south[::-1]]
    rows = run(Scene(area, scatter(150, 0, 0, 5, 10), [(25.4, 4.5, 26, 5.5)]))
    inside = rows[(rows["x_m"] > 15) & (rows["x_m"] < 25)]
    return np.unique(inside["time_s"], return_counts=True)[1].max(), rows["time_s"].max()


def before_stairs(run, has_stairs=True):
    """Test 13: the highest density in the last 2 m of a corridor before stairs, and the time."""
    south = [(0, 0), (8, 0), (8, 3), (26, 3)]
    area = south + [(x, 8 - y) for x, y in south[::-1]]
    rows = run(Scene(area, scatter(150, 0, 0, 8, 8), [(25, 3, 26, 5)], stairs=[(20, 3, 23, 5)] * has_stairs))
    foot = rows[(rows["x_m"] > 18) & (rows["x_m"] < 20)]
    return np.unique(foot["time_s"], return_counts=True)[1].max() / 4, rows["time_s"].max()


def by_the_stairs(run):
    """Test 14: how many of 40 people take a short way with stairs, and not a long level one, and the time."""
    inner = corners(5, 2, 25, 13)
    scene = Scene(
        corners(0, 0, 30, 15), scatter(40, 0, 0, 5, 4), [(28, 0, 30, 2)], stairs=[(8, 0, 22, 2)], holes=[inner]
    )
    rows = run(scene)
    return len(set(rows["id"][(abs(rows["x_m"] - 15) < 1) & (rows["y_m"] < 2)])), rows["time_s"].max()


def round_a_corner_s(run, people=500):
    """Test 15: the times along the inner length of a bent corridor, round its corner, and along its outer length."""
    starts = scatter(people, 0, 0, 20, 10)
    short, long = (Scene(corners(0, 0, end + 1, 10), starts, [(end, 0, end + 1, 10)]) for end in (50, 70))
    bent = Scene([(0, 0), (40, 0), (40, 31), (30, 31), (30, 10), (0, 10)], starts, [(30, 30, 40, 31)])
    return [run(scene)["time_s"].max() for scene in (short, bent, long)]


CASES = {
    "1": corridor_s,
    "2, 3": lambda run: [stairs_mps(run, rise) for rise in (1, -1)],
    "4": lambda run: [speed_mps(run, density) for density in (0.5, 1, 2, 3, 4, 5, 6)],
    "5": start_error_s,
    "6": corner,
    "7": speed_error_mps,
    "8": lambda run: [down_three_storeys_s(run, *speeds) for speeds in [(0.75,), (1,), (1.25,), (1, 0.5)]],
    "9": lambda run: [hall_s(run, doors) for doors in (4, 2)],
    "10": by_their_exit,
    "11": lambda run: [by_the_far_exit(run, weighs_queues) for weighs_queues in (False, True)],
    "12": two_rooms,
    "13": lambda run: [before_stairs(run, has_stairs) for has_stairs in (True, False)],
    "14": by_the_stairs,
    "15": round_a_corner_s,
    "16": lambda run: [speed_mps(run, per_m / 0.6, 0.6) for per_m in (0.5, 1, 1.5, 2)],
}

if __name__ == "__main__":
    program = Path(__file__).resolve().parents[3] / "build/bin/wakeline"
    wakeline = with_wakeline(lambda *args: subprocess.run([program, *args], check=True, capture_output=True))
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in sys.argv[1:] or CASES:
            print(f"{name}: {np.round(CASES[name](wakeline), 2).tolist()}", flush=True)
