"""Reads the MCAP files of a `record` device."""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO, cast

import zstandard
from google.protobuf.message import DecodeError
from mcap import records
from mcap.exceptions import EndOfFile, McapError
from mcap.stream_reader import CRCValidationError, StreamReader

from wakeline.bunch import Bunch
from wakeline.v1 import bunch_pb2

FORMAT_VERSION = 1


def read(*paths: str | os.PathLike[str], topic: str = "", allow_cut_off: bool = False) -> Iterator[Bunch]:
    """The bunches of every topic that starts with `topic`, in the order of their recording, one file after another.

    A damaged file raises ValueError. So does one that has lost its end, after its last bunch, unless that is allowed.
    """
    if not paths:
        raise ValueError("no recording is named")
    known: set[str] = set()
    for path in paths:
        try:
            yield from _bunches(path, topic, known)
        except (EndOfFile, struct.error) as error:
            if not allow_cut_off:
                raise ValueError(f"{path}: is cut off; to read what it has, give allow_cut_off=True") from error
        except (McapError, DecodeError, KeyError, UnicodeDecodeError, CRCValidationError, zstandard.ZstdError) as error:
            raise ValueError(f"{path}: is not whole MCAP: {error}") from error
    if not any(name.startswith(topic) for name in known):
        raise ValueError(f"{paths[0]}: has no topic of Wakeline's that starts with '{topic}', but {sorted(known)}")


class _WholeReads:
    """The library takes a short read for data, and would report a cut as damage."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def read(self, size: int) -> bytes:
        data = self._file.read(size)
        if len(data) < size:
            raise EndOfFile
        return data


def _bunches(path: str | os.PathLike[str], prefix: str, known: set[str]) -> Iterator[Bunch]:
    schemas: dict[int, str] = {}
    topics: dict[int, str] = {}
    with open(path, "rb") as file:
        for record in StreamReader(cast(BinaryIO, _WholeReads(file)), validate_crcs=True).records:
            match record:
                case records.Metadata(name="wakeline") if int(record.metadata["format_version"]) > FORMAT_VERSION:
                    raise ValueError(
                        f"{path}: is of a later format version than {FORMAT_VERSION}; upgrade this package"
                    )
                case records.Schema():
                    schemas[record.id] = record.name
                case records.Channel() if schemas.get(record.schema_id) == "wakeline.v1.RecordedBunch":
                    topics[record.id] = record.topic
                    known.add(record.topic)
                case records.Message() if record.channel_id in topics and topics[record.channel_id].startswith(prefix):
                    recorded = bunch_pb2.RecordedBunch.FromString(record.data)
                    yield Bunch.of(topics[record.channel_id], recorded.header, recorded.arrays)
