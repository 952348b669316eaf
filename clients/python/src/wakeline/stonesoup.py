"""Readers for Stone Soup. Each takes the bunches of `subscribe`, `attach` or `read`, and passes over other kinds.

Times are UTC without a zone. Cartesian states are [x, vx, y, vy] or [x, vx, y, vy, z, vz].
"""

import itertools
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pymap3d
from numpy.typing import NDArray
from stonesoup.base import Property
from stonesoup.buffered_generator import BufferedGenerator
from stonesoup.models.measurement.linear import LinearGaussian
from stonesoup.reader import DetectionReader, GroundTruthReader, Reader
from stonesoup.types.detection import Clutter, Detection
from stonesoup.types.groundtruth import GroundTruthPath, GroundTruthState
from stonesoup.types.state import GaussianState
from stonesoup.types.track import Track

from wakeline.bunch import Bunch
from wakeline.polar import PolarModel, east_north_up
from wakeline.v1 import locate_pb2, motion_pb2, radar_pb2


def timestamp(time_ns: int) -> datetime:
    return datetime(1970, 1, 1) + timedelta(microseconds=(time_ns + 500) // 1000)


class RadarReader(DetectionReader):
    """A passive radar's detections, as bistatic range in m and its rate in m/s, each with its own covariance."""

    bunches: Iterable[Bunch] = Property(doc="Of a radar's topic `detections`")
    ndim_state: int = Property(default=2, doc="Of the tracker's state, which starts with the range and its rate")
    station: str | None = Property(default=None, doc="Its name, which must be given if there are several")

    @BufferedGenerator.generator_method
    def detections_gen(self) -> Iterator[tuple[datetime, set[Detection]]]:
        stations = set()
        for bunch in self.bunches:
            found = bunch.body_as(radar_pb2.Detections)
            if not found or self.station not in (None, found.station.name):
                continue
            stations.add(found.station.name)
            if len(stations) > 1:
                raise ValueError(f"there are detections of the stations {sorted(stations)}; choose one with `station`")
            time = timestamp(found.time_ns)
            yield time, {self._detection(target, time) for target in found.detections}

    def _detection(self, target: radar_pb2.Detection, time: datetime) -> Detection:
        if not target.HasField("range_rate_mps"):
            raise ValueError("the detections have no range rate; give the radar's source its `frequency`")
        covariance = np.diag([target.bistatic_range_sigma_m, target.range_rate_sigma_mps]) ** 2
        return Detection(
            [target.bistatic_range_m, target.range_rate_mps],
            timestamp=time,
            measurement_model=LinearGaussian(self.ndim_state, (0, 1), covariance),
            metadata={"snr_db": target.snr_db, "doppler_hz": target.doppler_hz},
        )


class AircraftReader(Reader):
    """The tracks of `wakeline locate`. Their ids are text, and `checked` and ADS-B's labels are metadata."""

    bunches: Iterable[Bunch] = Property(doc="Of the topic `locate.aircraft`")
    origin: tuple[float, float, float] | None = Property(
        default=None, doc="A latitude, longitude and height. States are east, north and up from there, or else ECEF"
    )

    @BufferedGenerator.generator_method
    def tracks_gen(self) -> Iterator[tuple[datetime, set[Track]]]:
        tracks: dict[int, Track] = {}
        for bunch in self.bunches:
            if not (sky := bunch.body_as(locate_pb2.AircraftStates)):
                continue
            time = timestamp(sky.time_ns)
            tracks = {own.track: tracks.get(own.track) or Track(id=str(own.track)) for own in sky.aircraft}
            for aircraft in sky.aircraft:
                tracks[aircraft.track].append(self._state(aircraft, time))
                tracks[aircraft.track].metadata.update(
                    icao=aircraft.icao, callsign=aircraft.callsign, checked=aircraft.checked
                )
            yield time, set(tracks.values())

    def _state(self, aircraft: locate_pb2.AircraftState, time: datetime) -> GaussianState:
        position = np.array(pymap3d.geodetic2ecef(aircraft.latitude_deg, aircraft.longitude_deg, aircraft.height_m))
        turn = east_north_up(aircraft.latitude_deg, aircraft.longitude_deg).T
        if self.origin is not None:
            into_frame = east_north_up(*self.origin[:2])
            position, turn = into_frame @ (position - pymap3d.geodetic2ecef(*self.origin)), into_frame @ turn
        velocity = turn @ [aircraft.east_mps, aircraft.north_mps, aircraft.up_mps]
        interleaved = np.kron(np.eye(2), turn)[[0, 3, 1, 4, 2, 5]]
        covariance = interleaved @ np.reshape(aircraft.covariance, (6, 6)) @ interleaved.T
        return GaussianState(np.ravel([position, velocity], "F"), covariance, timestamp=time)


class ScanReader(DetectionReader):
    """The scans of one simulated detector. A false alarm is Clutter, and the others' metadata has their target."""

    bunches: Iterable[Bunch] = Property(doc="Of a detector's topic")
    sensor: int | None = Property(default=None, doc="Its number, which must be given if there are several")
    run: int = Property(default=0, doc="Which of the scenario's runs")

    @BufferedGenerator.generator_method
    def detections_gen(self) -> Iterator[tuple[datetime, set[Detection]]]:
        sensors = set()
        for bunch in self.bunches:
            scans = bunch.body_as(motion_pb2.Scans)
            if not scans or self.sensor not in (None, scans.sensor):
                continue
            sensors.add(scans.sensor)
            if len(sensors) > 1:
                raise ValueError(f"there are scans of the sensors {sorted(sensors)}; choose one with `sensor`")
            for scan in scans.scans:
                if scan.run == self.run:
                    yield timestamp(scan.time_ns), set(_detections(scans, scan))


def _detections(scans: motion_pb2.Scans, scan: motion_pb2.Scan) -> Iterator[Detection]:
    names, ndim_state = list(scans.quantities), 2 * scans.frame.dimensions
    to_radians = np.array([np.pi / 180 if name.endswith("_deg") else 1 for name in names])
    covariance = np.reshape(scan.covariance, (len(names), -1)) * np.outer(to_radians, to_radians)
    if names[0] == "x_m":
        model = LinearGaussian(ndim_state, tuple(range(0, ndim_state, 2)), covariance)
    else:
        model = PolarModel.of_scan(scans, scan, covariance)
    for values, target in zip(np.reshape(scan.measurements, (-1, len(names))) * to_radians, scan.targets, strict=True):
        yield (Clutter if target < 0 else Detection)(
            model.typed(values) if isinstance(model, PolarModel) else values,
            timestamp=timestamp(scan.time_ns),
            measurement_model=model,
            metadata={"sensor": scans.sensor, "target": target},
        )


class TruthReader(GroundTruthReader):
    """Simulated targets or a crowd. At each step it gives the paths of those who are there, with their ids as text."""

    bunches: Iterable[Bunch] = Property(doc="Of one topic `states` or `truth`")
    run: int = Property(default=0, doc="Which of the scenario's runs")

    @BufferedGenerator.generator_method
    def groundtruth_paths_gen(self) -> Iterator[tuple[datetime, set[GroundTruthPath]]]:
        paths: dict[int, GroundTruthPath] = {}
        rows = (row for bunch in self.bunches for row in _states(bunch, self.run))
        for time, present in itertools.groupby(rows, lambda row: row[0]):
            updated = set()
            for _, target, position, velocity in present:
                path = paths.setdefault(target, GroundTruthPath(id=str(target)))
                path.append(GroundTruthState(np.ravel([position, velocity], "F"), timestamp=time))
                updated.add(path)
            yield time, updated


def _states(bunch: Bunch, run: int) -> Iterator[tuple[datetime, int, NDArray[Any], NDArray[Any]]]:
    if plain := bunch.body_as(motion_pb2.TargetStates):
        for state in plain.states:
            if state.run == run:
                time = timestamp(plain.start_ns + round(1e9 * state.time_s))
                yield time, state.target, np.array(state.position_m), np.array(state.velocity_mps)
    if truth := bunch.body_as(motion_pb2.Truth):
        positions, velocities = (bunch.arrays[name][:, run] for name in ("position_m", "velocity_mps"))
        for step, column in np.argwhere(~np.isnan(positions[..., 0])).tolist():
            time = timestamp(bunch.header.start_ns + round(1e9 * step * truth.step_s))
            yield time, int(bunch.arrays["targets"][column]), positions[step, column], velocities[step, column]
