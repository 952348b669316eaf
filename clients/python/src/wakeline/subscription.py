"""Reads a `publish` device."""

import math
import secrets
import time
from typing import Self

import zmq

from wakeline.bunch import BadMessage, Bunch
from wakeline.connection import Connection, KeyFile, log


class Subscription:
    """An iterator over a feed's bunches. It never slows the pipeline, and counts in `missed` what it misses."""

    def __init__(self, connection: Connection, topic: str, timeout_s: float | None, follow: bool) -> None:
        self.missed = 0
        self.bad_messages = 0
        self._connection = connection
        self._prefix = topic
        self._timeout_s = math.inf if timeout_s is None else timeout_s
        self._follow = follow
        self._past = f"~{secrets.token_hex(4)}/"
        self._next: dict[str, int] = {}
        self._ended: set[str] = set()
        self._sent_ns = 0
        for prefix in (self._past, topic):
            connection.socket.subscribe(prefix)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Bunch:
        began, warned = time.monotonic(), False
        while not self._connection.socket.closed:
            frames = self._connection.receive(min(0.2, self._timeout_s))
            if frames and (bunch := self._take(frames)):
                return bunch
            if not frames and not self._follow:
                if self._next and self._ended == self._next.keys():
                    break
                self._connection.check_present()
            if (waited_s := time.monotonic() - began) > self._timeout_s:
                raise TimeoutError(f"nothing from {self._connection.endpoint} for {self._timeout_s} s")
            elif waited_s > 5 and not warned and not (self._connection.is_up and self._next):
                warned = True
                log.warning("waiting for a topic that starts with '%s' at %s", self._prefix, self._connection.endpoint)
        self.close()
        raise StopIteration

    def _take(self, frames: list[memoryview]) -> Bunch | None:
        try:
            bunch = Bunch.decode(frames)
        except BadMessage as error:
            self.bad_messages += 1
            if self.bad_messages.bit_count() == 1:
                log.warning("dropped bad message %d from %s: %s", self.bad_messages, self._connection.endpoint, error)
            return None
        topic, sequence = bunch.topic.removeprefix(self._past), bunch.header.sequence
        if topic.startswith("~") or not topic.startswith(self._prefix):
            return None
        # The past comes again with each new connection. Any other bunch with a low number is of a new run.
        lost = 0 if topic in self._ended else sequence - self._next.get(topic, sequence)
        if lost < 0 and topic != bunch.topic and bunch.header.sent_ns <= self._sent_ns:
            return None
        if lost > 0:
            if self.missed == 0:
                log.warning("missing bunches of %s; see Subscription.missed, or attach to a deliver device", topic)
            self.missed += lost
        self._next[topic] = sequence + 1
        self._sent_ns = max(self._sent_ns, bunch.header.sent_ns)
        if bunch.header.end:
            self._ended.add(topic)
            return None
        self._ended.discard(topic)
        return Bunch(topic, bunch.header, bunch.arrays)

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()


def subscribe(
    endpoint: str = "tcp://127.0.0.1:5555",
    topic: str = "",
    *,
    timeout_s: float | None = None,
    follow: bool = False,
    key: KeyFile = None,
    server_key: KeyFile = None,
) -> Subscription:
    """The bunches of every topic that starts with `topic`, until the feed ends or, with `follow`, for ever.

    Waiting longer than `timeout_s` for a bunch raises TimeoutError. A feed that goes away before its end has been
    seen raises ConnectionResetError, unless it is followed.
    """
    return Subscription(Connection(zmq.SUB, endpoint, key, server_key, rcvhwm=16), topic, timeout_s, follow)
