"""Particle tracks in straw tubes."""

import dataclasses
from typing import Any, Literal, Protocol, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import Scalar, Table, Values, bounded, on_host, require, require_shape, table_of, warn
from ._libraries import Call, library_of

MAX_LENGTH_CM = 1e4
MAX_DISTANCE_CM = 3e4
# The difference of any two times fits 64 bits.
TIME_RANGE = (-5e17, 7e18)


class Columns(Protocol):
    """A table whose columns are found by their names: a dict, a structured array or a data frame."""

    def __getitem__(self, name: str, /) -> Any: ...


class TrackOptions(TypedDict, total=False):
    """These keys of the `tracks` device have the units, ranges and defaults that `wakeline tracks --help` gives."""

    field: float
    tube_radius: float
    dead_time: float
    beam_x: float
    beam_y: float
    beam_z: float
    beam_size: float
    beam_length: float
    method: Literal["default", "triplet", "line-hough", "circle-hough"]
    resolution: float
    scattering: float
    least_tubes: int
    event_slack: float


@dataclasses.dataclass(frozen=True)
class Hits:
    """The hits of a stream, which have `time_ns`, or of separate events, which have `event`. They may be in any order.

    Attributes:
        tube_id: The tube of each hit.
        time_ns: The time of each hit, in whole nanoseconds.
        event: The number of each hit's event.
        isochrone_cm: With events, each hit's distance from its wire. Only the method "triplet" can do without.
        sigma_cm: Optionally, each hit's own error.
        points_cm: Optionally, the space points of a silicon detector, as [point, 3].
        point_times: The time of each point in nanoseconds, or the number of its event.
    """

    tube_id: Values
    _: dataclasses.KW_ONLY
    time_ns: Values | None = None
    event: Values | None = None
    isochrone_cm: Values | None = None
    sigma_cm: Values | None = None
    points_cm: Values | None = None
    point_times: Values | None = None


@dataclasses.dataclass(frozen=True)
class TrackResult:
    """What `find_tracks` returns. Its tables have the columns of the command's files, with NaN for an empty cell.

    Attributes:
        tracks: As tracks.csv.
        perigees: As track_perigees.csv.
        hits: As track_hits.csv. Its `row` is an index into the given hits.
        points: As track_points.csv. Its `row` is an index into the given points.
        masked_hits: So many hits were left out, because their tubes are masked.
        flooded_hits: So many were left out, because too many tubes fired at once.
    """

    tracks: Table
    perigees: Table
    hits: Table
    points: Table
    masked_hits: int
    flooded_hits: int


def column_of(table: Columns, argument: str, name: str, low: float, high: float, needed: bool = True) -> Any:
    try:
        values = table[name]
    except (KeyError, ValueError, IndexError, TypeError) as error:
        if needed:
            raise ValueError(f"{argument} must be a table with the column {name!r}") from error
        return 0
    return bounded(values, f"{name} of {argument}", np.float64, low, high)


def rows_of(columns: list[Any], argument: str, max_rows: int) -> NDArray[np.float64]:
    shapes = {np.shape(column) for column in columns} - {()}
    if shapes != {(np.size(columns[0]),)} or not 1 <= np.size(columns[0]) <= max_rows:
        raise ValueError(f"{argument} must have columns of one length from 1 to {max_rows}, and has {sorted(shapes)}")
    return np.stack(np.broadcast_arrays(*columns), axis=1)


def tube_rows(tubes: Columns) -> NDArray[np.float64]:
    lengths = ("x_cm", "y_cm", "z_cm", "wire_x", "wire_y", "wire_z")
    columns = [
        column_of(tubes, "tubes", "tube_id", 0, 2**32 - 1),
        *(column_of(tubes, "tubes", name, -MAX_LENGTH_CM, MAX_LENGTH_CM) for name in lengths),
        column_of(tubes, "tubes", "half_length_cm", 1e-3, MAX_LENGTH_CM),
        column_of(tubes, "tubes", "time_offset_ns", -1e6, 1e6, needed=False),
        column_of(tubes, "tubes", "mask", 0, 1, needed=False),
    ]
    rows = rows_of(columns, "tubes", _native.MAX_TUBES)
    ids, wires = rows[:, 0], rows[:, 4:7]
    _, inverse, counts = np.unique(ids, return_inverse=True, return_counts=True)
    require((ids % 1 == 0) & (counts[inverse] == 1), "tube_id of tubes", "a whole number that no other tube has", ids)
    require(abs(wires[:, 2]) > np.hypot(wires[:, 0], wires[:, 1]), "a wire", "within 45 degrees of z", wires)
    return rows


def drift_rows(drift: Columns) -> NDArray[np.float64]:
    columns = [
        column_of(drift, "drift", "time_ns", 0, _native.MAX_DRIFT_NS),
        column_of(drift, "drift", "isochrone_cm", 0, MAX_LENGTH_CM),
    ]
    rows = rows_of(columns, "drift", 100_000)
    steps = np.diff(rows, axis=0, prepend=-1)
    require((steps[:, 0] > 0) & (steps[:, 1] >= 0), "drift", "rising from row to row", rows)
    # Measured tables are flat at their ends.
    rows = rows[np.count_nonzero(rows[:, 1] == rows[0, 1]) - 1 :]
    rising: NDArray[np.float64] = rows[np.diff(rows[:, 1], prepend=-1) > 0]
    return rising


def hit_values(values: object, name: str, dtype: type[Scalar], bounds: tuple[float, float], *shape: int) -> Any:
    if values is None:
        return np.empty(0, dtype)
    array = bounded(values, name, dtype, *bounds)
    require_shape(array, name, shape)
    return array


class TrackFinder:
    """The plan of `find_tracks` for one detector. It keeps no hits from one call to the next.

    Attributes:
        tubes: The table of tubes, in the order of their ids.
    """

    def __init__(
        self, tubes: Columns | None = None, drift: Columns | None = None, **options: Unpack[TrackOptions]
    ) -> None:
        """Takes the arguments of `find_tracks`."""
        if tubes is not None and options.get("field") is None:
            raise TypeError("a table of tubes needs the field too, as in field=2; give 0 for none")
        self._needs_isochrones = options.get("method") != "triplet"
        self._plan = _native.TrackFinder(
            np.empty(0) if tubes is None else tube_rows(tubes),
            np.empty(0) if drift is None else drift_rows(drift),
            options,
        )
        self.tubes: Table = table_of(self._plan.tubes())

    def __call__(self, hits: Hits) -> TrackResult:
        """Finds the tracks as `find_tracks` does."""
        self._check_kinds(hits)
        by_event = hits.event is not None
        ids = on_host(hits.tube_id, "tube_id", np.int64)
        require_shape(ids, "tube_id", (ids.size,))
        key = "event" if by_event else "time_ns"
        within_tube = (0, 2 * self._plan.tube_radius_cm())
        points = 0 if hits.point_times is None else on_host(hits.point_times, "point_times", np.int64).size
        arrays = (
            hit_values(getattr(hits, key), key, np.int64, TIME_RANGE, ids.size),
            ids,
            hit_values(hits.isochrone_cm, "isochrone_cm", np.float32, within_tube, ids.size),
            hit_values(hits.sigma_cm, "sigma_cm", np.float32, within_tube, ids.size),
            hit_values(hits.point_times, "point_times", np.int64, TIME_RANGE, points),
            hit_values(hits.points_cm, "points_cm", np.float32, (-MAX_DISTANCE_CM, MAX_DISTANCE_CM), points, 3),
        )
        with (library_of(hits.tube_id) or Call)(hits.tube_id) as call:
            (tracks, perigees, track_hits, track_points), masked, flooded = self._plan.apply(call, by_event, *arrays)
        if flooded:
            warn(f"too many tubes fired at once: {flooded} hits are not searched")
        return TrackResult(
            table_of(tracks), table_of(perigees), table_of(track_hits), table_of(track_points), masked, flooded
        )

    def _check_kinds(self, hits: Hits) -> None:
        if not isinstance(hits, Hits):
            raise TypeError(f"hits must be a Hits, and is a {type(hits).__name__}")
        if (hits.time_ns is None) == (hits.event is None):
            raise TypeError("hits must have one of time_ns and event")
        if hits.time_ns is not None and hits.isochrone_cm is not None:
            raise TypeError("hits with time_ns must have no isochrone_cm, which follows from the times")
        if hits.event is not None and hits.isochrone_cm is None and self._needs_isochrones:
            raise TypeError("hits by event must have isochrone_cm, unless the method is 'triplet'")
        if (hits.points_cm is None) != (hits.point_times is None):
            raise TypeError("hits must have both of points_cm and point_times, or neither")


def find_tracks(
    hits: Hits, tubes: Columns | None = None, drift: Columns | None = None, **options: Unpack[TrackOptions]
) -> TrackResult:
    """Finds and fits the tracks among straw-tube hits, as `wakeline tracks` does.

    The search runs on the device of `hits.tube_id`. On a GPU it works on the caller's stream, but waits for it: the
    hits are fetched, sorted and cut into slices on the host, and the number of tracks depends on them.

    Args:
        hits: A stream of hits, or separate events.
        tubes: The columns tube_id, x_cm, y_cm, z_cm, wire_x, wire_y, wire_z and half_length_cm, and optionally
            time_offset_ns and mask. It needs the option `field`. The default is a barrel like PANDA's.
        drift: The columns time_ns and isochrone_cm. The default is 0.002 cm a nanosecond.
        options: See TrackOptions.
    """
    return TrackFinder(tubes, drift, **options)(hits)
