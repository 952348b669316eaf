"""CPHD files of point targets, from a straight flight past a place on the Earth."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pulses import LIGHT, delays

EQUATOR_M, ECCENTRICITY2 = 6_378_137.0, 6.69437999014e-3


def element(name, *children, **leaves):
    return f"<{name}>{''.join(map(str, children))}{''.join(element(*leaf) for leaf in leaves.items())}</{name}>"


def xyz(name, vector):
    return element(name, **dict(zip("XYZ", vector, strict=True)))


@dataclass
class Flight:
    """Coordinates are east, north and up. At mid-time their origin is `right_m` to the right and `ahead_m` ahead."""

    place: tuple = (-33.9, 151.2, 300.0)
    heading_deg: float = 0
    right_m: float = 8000
    ahead_m: float = 0
    height_m: float = 6000
    speed_mps: float = 100
    seconds: float = 1.5
    pulses: int = 120
    dwell_s: float = 0
    sign: int = -1
    more_scene: str = ""
    moves_in_flight: bool = False
    carrier_hz: float = 9.6e9
    chirp_hz_per_s: float = np.inf
    slope: float = 0
    channel_areas: dict = field(default_factory=dict)
    collector: str = "Test &amp; &lt;sons&gt;"

    def __post_init__(self):
        lat, lon = np.radians(self.place[:2])
        up = np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
        east = np.array([-np.sin(lon), np.cos(lon), 0])
        radius = EQUATOR_M / np.sqrt(1 - ECCENTRICITY2 * up[2] ** 2)
        self.origin = up * (radius + self.place[2]) - [0, 0, ECCENTRICITY2 * radius * up[2]]
        self.axes = np.array([east, np.cross(up, east), up])
        angle = np.radians(self.heading_deg)
        self.forward = np.array([np.sin(angle), np.cos(angle), 0])
        self.right = np.cross(self.forward, [0, 0, 1])
        self.time = np.linspace(0, self.seconds, self.pulses)
        self.along_m = self.speed_mps * (self.time - self.seconds / 2) - self.ahead_m
        self.path = np.outer(self.along_m, self.forward) - self.right_m * self.right + [0, 0, self.height_m]
        self.velocity = self.speed_mps * self.forward * self.moves_in_flight
        self.hz = self.carrier_hz + np.linspace(-75e6, 75e6, 128)

    def ecef(self, local):
        return self.origin + np.asarray(local) @ self.axes

    def delays(self, point):
        return delays(point, self.path, self.path, LIGHT, self.velocity)

    def doppler(self):
        """The fraction by which the origin's echo is higher in frequency."""
        return -2 * self.path @ self.velocity / np.linalg.norm(self.path, axis=1) / LIGHT

    def range_rate(self, point):
        return (self.path - point) @ self.velocity / np.linalg.norm(self.path - point, axis=1)

    def chirp_terms(self):
        return {"aFRR1": 2 * self.carrier_hz / LIGHT / self.chirp_hz_per_s, "aFRR2": 2 / LIGHT / self.chirp_hz_per_s}

    def echoes(self, points):
        """By the standard's signal model."""
        off_hz, (afrr1, afrr2) = self.hz - self.carrier_hz, self.chirp_terms().values()
        total = 0
        for point in np.array(points):
            extra_m = (self.delays(point) - self.delays(np.zeros(3))) * LIGHT / 2 * (1 + self.doppler())
            is_lit = abs(self.along_m - point @ self.forward) <= self.speed_mps * (self.dwell_s or np.inf) / 2
            turns = 2 * np.outer(extra_m, self.hz) / LIGHT
            turns += np.outer(self.range_rate(point) - self.range_rate(0), afrr1 * off_hz + afrr2 * off_hz**2)
            total += is_lit[:, None] * np.exp(self.sign * 2j * np.pi * turns)
        return total

    def xml(self, channels, layout, words, start_s):
        def polynomial(name, *terms):
            terms = [f'<Coef exponent1="0" exponent2="{i}">{term}</Coef>' for i, term in enumerate(terms)]
            return f'<{name} order1="0" order2="{len(terms) - 1}">{"".join(terms)}</{name}>'

        centre = polynomial("CODTimePoly", start_s + self.seconds / 2, 1 / self.speed_mps if self.dwell_s else 0)
        length = polynomial("DwellTimePoly", self.dwell_s or 2 * self.seconds)
        uphill = (self.right + [0, 0, self.slope]) / np.hypot(1, self.slope)
        plane = element("Planar", xyz("uIAX", uphill @ self.axes), xyz("uIAY", self.forward @ self.axes))
        arrays = [
            element(
                "Channel",
                Identifier=name,
                NumVectors=self.pulses,
                NumSamples=len(self.hz),
                SignalArrayByteOffset=8 * i * self.pulses * len(self.hz),
                PVPArrayByteOffset=0,
            )
            for i, name in enumerate(channels)
        ]
        shared = element("Polarization", TxPol="H", RcvPol="V") + element("DwellTimes", CODId="c", DwellId="d")
        parameters = [
            element("Parameters", element("Identifier", name), shared, self.channel_areas.get(name, ""))
            for name in channels
        ]
        mode = element("ModeType", "STRIPMAP" if self.dwell_s else "SPOTLIGHT")
        return "".join(
            [
                element("CollectionID", CollectorName=self.collector, CoreName="pass 7", RadarMode=mode),
                element(
                    "Global",
                    DomainType="FX",
                    SGN=self.sign,
                    Timeline=element("CollectionStart", "2026-01-01T00:00:00Z"),
                ),
                element("SceneCoordinates", self.more_scene, IARP=xyz("ECF", self.origin), ReferenceSurface=plane),
                element("Data", element("SignalArrayFormat", "CF8"), element("NumBytesPVP", 8 * words), *arrays),
                element("Channel", element("RefChId", next(iter(channels))), *parameters),
                element("PVP", layout),
                element(
                    "Dwell",
                    CODTime=element("Identifier", "c") + centre,
                    DwellTime=element("Identifier", "d") + length,
                ),
            ]
        )

    def write(self, channels, encoding="utf-8"):
        """`channels` has the targets of each name. The pulses start long after the collection."""
        start_s, antenna = 100, self.ecef(self.path)
        fields = {"TxTime": start_s + self.time, "TxPos": antenna, "RcvPos": antenna, "SRPPos": self.origin}
        fields |= {"SC0": self.hz[0], "SCSS": self.hz[1] - self.hz[0], "FX1": self.hz[0], "FX2": self.hz[-1]}
        if self.moves_in_flight:
            fields["RcvPos"] = self.ecef(self.path + np.outer(self.delays(np.zeros(3)), self.velocity))
            fields |= {"RcvVel": self.velocity @ self.axes, "aFDOP": self.doppler()}
            fields |= {"TxVel": self.velocity @ self.axes, **self.chirp_terms()}
        columns, layout = [], ""
        for name, values in fields.items():
            size = 3 if name.endswith(("Pos", "Vel")) else 1
            layout += element(name, Offset=len(columns), Size=size)
            columns += list(np.broadcast_to(np.reshape(values, (-1, size)), (self.pulses, size)).T)
        blocks = {
            "XML": element("CPHD", self.xml(channels, layout, len(columns), start_s)).encode(encoding),
            "PVP": np.transpose(columns).astype(">f8").tobytes(),
            "SIGNAL": b"".join(self.echoes(points).astype(">c8").tobytes() for points in channels.values()),
        }
        header, body = "CPHD/1.1.0\n", b""
        for name, block in blocks.items():
            header += f"{name}_BLOCK_SIZE := {len(block)}\n{name}_BLOCK_BYTE_OFFSET := {512 + len(body)}\n"
            body += block
        Path("scene.cphd").write_bytes(f"{header}\f\n".encode().ljust(512) + body)
        return "scene.cphd"
