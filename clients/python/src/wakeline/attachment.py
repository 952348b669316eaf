"""Reads a `deliver` device, by the link protocol."""

import contextlib
import math
import os
import queue
import secrets
import threading
import time
from typing import Self

import zmq

from wakeline.bunch import BadMessage, Bunch
from wakeline.connection import Connection, KeyFile, log
from wakeline.v1 import link_pb2

HEARTBEAT_S = 0.25
CREDIT_BUNCHES = 16
CREDIT_BYTES = 32 << 20


def size_of(bunch: Bunch) -> int:
    return len(bunch.header.body.value) + sum(array.nbytes for array in bunch.arrays.values())


class Link(threading.Thread):
    """Owns the socket, so that heartbeats go on while the program computes or sleeps."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(daemon=True)
        self.arrivals: queue.SimpleQueue[Bunch | Exception | None] = queue.SimpleQueue()
        self.connection = connection
        self._done: queue.SimpleQueue[Bunch | None] = queue.SimpleQueue()
        self._bell = open(os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC), "r+b", buffering=0)  # noqa: SIM115
        connection.poller.register(self._bell.fileno(), zmq.POLLIN)
        self._hello = link_pb2.Request(version=1, receiver="the program", incarnation=secrets.randbits(63))
        self._requests: dict[str, link_pb2.Request] = {}
        self._held: dict[str, list[int]] = {}
        self._ended: set[str] = set()
        self._run: int | None = None
        self._known_breaks = -1
        self._ends_heard = 0

    def report(self, done: Bunch | None) -> None:
        """From the program's thread: it has finished with this bunch or, with None, with the link."""
        self._done.put(done)
        os.eventfd_write(self._bell.fileno(), 1)

    def run(self) -> None:
        try:
            self._serve()
            self.arrivals.put(None)
        except Exception as error:
            # A program that has had everything has no need of the last answer.
            self.arrivals.put(None if self._has_ended() else error)
        finally:
            self.connection.close(1 if self.connection.is_up else 0)

    def __del__(self) -> None:
        self._bell.close()

    def _serve(self) -> None:
        sent: list[bytes] = []
        due, is_open = 0.0, True
        while is_open and not (self._has_ended() and self._ends_heard >= len(self._requests)):
            if frames := self.connection.receive(HEARTBEAT_S):
                self._take(frames)
            else:
                self.connection.check_present()
            self._bell.read(8)
            while not self._done.empty():
                if done := self._done.get():
                    self._acknowledge(done)
                is_open = done is not None
            # After a break, nothing is acknowledged until the other side is known to be the same run.
            requests = self._requests.values() if self._known_breaks == self.connection.breaks else [self._hello]
            messages = [request.SerializeToString() for request in requests]
            if (messages != sent or time.monotonic() > due) and self.connection.is_up:
                sent, due = messages, time.monotonic() + HEARTBEAT_S
                for message in messages:
                    with contextlib.suppress(zmq.Again):
                        self.connection.socket.send(message, zmq.DONTWAIT)

    def _take(self, frames: list[memoryview]) -> None:
        if len(frames) == 1:
            raise BadMessage(f"{self.connection.endpoint} is no deliver device")
        if len(frames) == 2 and not frames[0]:
            return self._hear(link_pb2.Offer.FromString(bytes(frames[1])))
        bunch = Bunch.decode(frames)
        request = self._requests[bunch.topic]
        # A sender leaves out only what an earlier program has acknowledged.
        if bunch.header.sequence >= request.resume and bunch.topic not in self._ended:
            if bunch.header.end:
                self._ended.add(bunch.topic)
            request.resume = bunch.header.sequence + (not bunch.header.end)
            self._held[bunch.topic].append(size_of(bunch))
            self._grant(request)
            self.arrivals.put(bunch)

    def _hear(self, offer: link_pb2.Offer) -> None:
        if offer.refusal:
            raise ConnectionRefusedError(f"{self.connection.endpoint} refuses this program: {offer.refusal}")
        if self._run not in (None, offer.incarnation):
            raise ConnectionResetError(f"the run at {self.connection.endpoint} broke off, and another has begun")
        self._run = offer.incarnation
        self._ends_heard = 0 if offer.topics else self._ends_heard + offer.end_acknowledged
        for topic in offer.topics:
            self._known_breaks = self.connection.breaks
            if topic not in self._requests:
                self._requests[topic], self._held[topic] = link_pb2.Request(topic=topic), []
                self._requests[topic].MergeFrom(self._hello)
                self._grant(self._requests[topic])

    def _grant(self, request: link_pb2.Request) -> None:
        held = self._held[request.topic]
        request.credit_bunches = max(0, CREDIT_BUNCHES - len(held))
        request.credit_bytes = max(0, CREDIT_BYTES - sum(held))

    def _has_ended(self) -> bool:
        return bool(self._requests) and all(request.end_acknowledged for request in self._requests.values())

    def _acknowledge(self, bunch: Bunch) -> None:
        request = self._requests[bunch.topic]
        request.acknowledged = bunch.header.sequence + (not bunch.header.end)
        request.end_acknowledged = bunch.header.end
        self._held[bunch.topic].pop(0)
        self._grant(request)


class Attachment:
    """An iterator over all of a `deliver` device's bunches. The pipeline waits for it.

    Asking for the next bunch acknowledges the last. What is not acknowledged goes to the next program that attaches.
    """

    def __init__(self, connection: Connection, timeout_s: float | None) -> None:
        self._timeout_s = math.inf if timeout_s is None else timeout_s
        self._last: Bunch | None = None
        self._closed = False
        self._link = Link(connection)
        self._link.start()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Bunch:
        while not self._closed:
            self._acknowledge()
            arrival = self._await_arrival()
            if not isinstance(arrival, Bunch):
                self.close()
                raise arrival or StopIteration
            self._last = arrival
            if not arrival.header.end:
                return arrival
        raise StopIteration

    def _await_arrival(self) -> Bunch | Exception | None:
        connection, began, warned = self._link.connection, time.monotonic(), False
        while True:
            try:
                return self._link.arrivals.get(timeout=min(1, self._timeout_s))
            except queue.Empty:
                waited_s = time.monotonic() - began
            if waited_s >= self._timeout_s:
                raise TimeoutError(f"nothing from {connection.endpoint} for {self._timeout_s} s")
            if waited_s > 5 and not connection.is_up and not warned:
                warned = True
                log.warning("waiting for a deliver device at %s", connection.endpoint)

    def _acknowledge(self) -> None:
        if self._last:
            self._link.report(self._last)
            self._last = None

    def close(self) -> None:
        """Leaves without acknowledging the last bunch."""
        if not self._closed:
            self._closed = True
            self._link.report(None)
            self._link.join(2)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None and not self._closed:
            self._acknowledge()
        self.close()

    def __del__(self) -> None:
        self.close()


def attach(
    endpoint: str = "tcp://127.0.0.1:5556",
    *,
    timeout_s: float | None = None,
    key: KeyFile = None,
    server_key: KeyFile = None,
) -> Attachment:
    """Every bunch of every topic, each once and in its topic's order, until the run ends.

    Waiting longer than `timeout_s` for a bunch raises TimeoutError.
    """
    return Attachment(Connection(zmq.DEALER, endpoint, key, server_key, rcvhwm=0, immediate=1), timeout_s)
