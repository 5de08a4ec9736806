"""Where each frame's result goes. None of them can hold up tracking: what cannot be sent at once is dropped."""

import json
import math
import os
import socket
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, Full, Queue
from typing import Any
from urllib.parse import urlsplit

from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import OscMessageBuilder

from handspan.live.avatar import BONES, HEAD_BONES, Pose
from handspan.live.people import Person
from handspan.model.errors import HandspanError
from handspan.model.geometry import Array
from handspan.video.image import Image

WAITING_LINES, FLUSH_S = 300, 2.0
Message = tuple[str, str, list[Any]]  # address, type tags, values


@dataclass(frozen=True)
class Result:
    image: Image
    captured: float  # Unix time
    people: list[Person]
    rows: Array  # the same people as tracks, before smoothing
    pose: Pose | None

    def record(self) -> dict[str, Any]:
        def fields(part: object) -> dict[str, Any]:
            return {
                name: round(value, 3) if isinstance(value, float) else value
                for name, value in vars(part).items()
                if name not in ("frame", "time_s", "person", "part")
            }

        return {
            "frame": self.image.frame,
            "time_s": round(self.image.time_s, 6),
            "captured": round(self.captured, 6),
            "width": self.image.size[0],
            "height": self.image.size[1],
            "people": [
                {"id": each.id, "parts": {name: fields(part) for name, part in each.parts.items()}}
                for each in self.people
            ],
        }


class Datagrams:
    def __init__(self, option: str, address: str) -> None:
        try:
            parts = urlsplit(f"//{address}" if ":" in address else f"//:{address}")
            if not parts.port:
                raise ValueError("no port")
            found = socket.getaddrinfo(parts.hostname or "127.0.0.1", parts.port, type=socket.SOCK_DGRAM)
        except (ValueError, OSError) as error:
            raise HandspanError(f"{option} {address}: {error}. Give HOST:PORT, such as 127.0.0.1:9000.") from None
        # `localhost` may be IPv6 first, and most receivers listen on IPv4 alone.
        family, _, _, _, target = min(found, key=lambda each: each[0] != socket.AF_INET)
        self._address: Any = target
        self._socket = socket.socket(family, socket.SOCK_DGRAM)
        self._socket.setblocking(False)

    def send(self, messages: Iterable[Message], time: float = IMMEDIATELY) -> None:
        bundle = OscBundleBuilder(time)  # type: ignore[arg-type]
        for address, kinds, values in messages:
            message = OscMessageBuilder(address)
            for kind, value in zip(kinds, values, strict=True):
                message.add_arg(math.nan if value is None else value, kind)
            bundle.add_content(message.build())
        with suppress(OSError):
            self._socket.sendto(bundle.build().dgram, self._address)

    def close(self) -> None:
        self._socket.close()


def osc_messages(result: Result) -> Iterable[Message]:
    image = result.image
    yield "/handspan/frame", "ifiii", [image.frame, image.time_s, *image.size, len(result.people)]
    yield "/handspan/captured", "d", [result.captured]
    for person in result.people:
        for p in person.parts.values():
            ellipse = p.x, p.y, p.semi_major, p.semi_minor, p.angle_deg
            yield "/handspan/part", "ssfffffsff", [person.id, p.part, *ellipse, p.state, p.confidence, image.time_s]


def vmc_messages(result: Result, with_head: bool) -> Iterable[Message]:
    yield "/VMC/Ext/OK", "i", [1]
    yield "/VMC/Ext/T", "f", [result.image.time_s]
    yield "/VMC/Ext/Root/Pos", "sfffffff", ["root", *[0.0] * 6, 1.0]
    for bone, (_, offset) in BONES.items():
        if result.pose and (with_head or bone not in HEAD_BONES):
            yield "/VMC/Ext/Bone/Pos", "sfffffff", [bone, *map(float, offset), *result.pose.quaternion(bone)]


class JsonLines:
    """On standard output, by a thread of its own, since a pipe blocks when its reader is slow."""

    def __init__(self) -> None:
        self.broken = False
        self._waiting: Queue[dict[str, Any] | None] = Queue(WAITING_LINES)
        self._thread = threading.Thread(target=self._write, daemon=True)
        self._thread.start()

    def send(self, result: Result) -> None:
        self._put(result.record())

    def close(self) -> None:
        self._put(None)
        self._thread.join(FLUSH_S)

    def _put(self, record: dict[str, Any] | None) -> None:
        with suppress(Empty, Full):
            if self._waiting.full():
                self._waiting.get_nowait()
            self._waiting.put_nowait(record)

    def _write(self) -> None:
        try:
            for record in iter(self._waiting.get, None):
                line = json.dumps(record, separators=(",", ":")).encode() + b"\n"
                while line:  # unbuffered: a thread stuck in Python's own buffer would keep the process from ending
                    line = line[os.write(1, line) :]
        except OSError:
            self.broken = True
