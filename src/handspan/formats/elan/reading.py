"""Reading ELAN files, from format 2.3 on."""

from collections import defaultdict
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from lxml import etree

from handspan.model.errors import HandspanError, explaining_os_errors
from handspan.model.spans import Span
from handspan.model.tiers import LAST_MS

MAX_BYTES = 200_000_000
Element = etree._Element


class Medium(NamedTuple):
    name: str
    places: list[Path]  # where the file may be on this machine
    origin_ms: int  # the position in it that is annotation time 0
    is_video: bool


class TierHead(NamedTuple):
    """What may tell a tier after it has been renamed."""

    type: str
    participant: str | None
    ids: set[str | None]  # of its annotations


class Eaf:
    def __init__(self, path: Path) -> None:
        self.path = path
        with explaining_os_errors(path):
            if path.stat().st_size > MAX_BYTES:
                raise HandspanError(f"{path}: larger than {MAX_BYTES // 10**6} MB, the limit for an ELAN file.")
            data = path.read_bytes()
        try:
            self.root = etree.fromstring(data, etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False))
        except etree.XMLSyntaxError as error:
            raise self._malformed(error.msg) from None
        if self.root.getroottree().docinfo.internalDTD is not None:
            raise self._malformed("it declares a document type or entities, which ELAN never writes")
        header, order = self.root.find("HEADER"), self.root.find("TIME_ORDER")
        if self.root.tag != "ANNOTATION_DOCUMENT" or header is None or order is None:
            raise self._malformed("it is no ANNOTATION_DOCUMENT with a HEADER and a TIME_ORDER")
        self.header, self.time_order = header, order
        self.media = [self._medium(descriptor) for descriptor in header.iterfind("MEDIA_DESCRIPTOR")]
        self.tiers = self._read_tiers()

    @cached_property
    def about(self) -> dict[str, TierHead]:
        return {
            tier.get("TIER_ID", ""): TierHead(
                tier.get("LINGUISTIC_TYPE_REF", ""),
                tier.get("PARTICIPANT"),
                {each.get("ANNOTATION_ID") for each in tier.iterfind("ANNOTATION/ALIGNABLE_ANNOTATION")},
            )
            for tier in self.root.iterfind("TIER")
        }

    def properties(self, prefix: str) -> dict[str, str]:
        found = ((element.get("NAME", ""), element.text or "") for element in self.header.iterfind("PROPERTY"))
        return {name.removeprefix(prefix): text for name, text in found if name.startswith(prefix)}

    def _malformed(self, reason: str) -> HandspanError:
        return HandspanError(f"{self.path}: a malformed ELAN file ({reason}). Open it in ELAN and save it again.")

    def _milliseconds(self, text: str) -> float:
        try:
            value = float(text)
        except ValueError:
            value = np.nan
        if not abs(value) <= LAST_MS:
            raise self._malformed(f"{text[:30]!r} is no time in milliseconds")
        return value

    def _medium(self, descriptor: Element) -> Medium:
        links = [descriptor.get(name, "").replace("\\", "/") for name in ("MEDIA_URL", "RELATIVE_MEDIA_URL")]
        name = PurePosixPath(links[0] or links[1]).name
        # Only beside the file: an absolute link may be to a server, and looking there would be network traffic.
        near = [
            name,
            unquote(name).replace("\0", "").rpartition("/")[2],
            *(link for link in links[1:] if link.startswith(".")),
        ]
        origin_ms = round(self._milliseconds(descriptor.get("TIME_ORIGIN", "0")))
        is_video = not descriptor.get("MIME_TYPE", "").startswith("audio")
        return Medium(name, [self.path.parent / place for place in near], origin_ms, is_video)

    def _read_tiers(self) -> dict[str, list[Span]]:
        """In milliseconds of annotation time. Annotations that refer to another share its time."""
        slots = {
            slot.get("TIME_SLOT_ID"): np.nan if (value := slot.get("TIME_VALUE")) is None else self._milliseconds(value)
            for slot in self.time_order.iterfind("TIME_SLOT")
        }
        tiers: dict[str, list[Span]] = {}
        by_id: dict[str | None, Span] = {}
        children: dict[str | None, dict[str, list[Element]]] = defaultdict(lambda: defaultdict(list))
        for tier in self.root.iterfind("TIER"):
            name, aligned = tier.get("TIER_ID", ""), tier.findall("ANNOTATION/ALIGNABLE_ANNOTATION")
            if name in tiers:
                raise self._malformed(f"two tiers are named {name!r}")
            try:
                edges = np.array([slots[each.get(f"TIME_SLOT_REF{end}")] for each in aligned for end in (1, 2)])
            except KeyError as error:
                raise self._malformed(f"tier {name!r} uses the time slot {error}, which it lacks") from None
            if not (known := ~np.isnan(edges)).all() and known.any():  # an unaligned slot is midway between others
                places = (np.arange(len(edges)) + 1) // 2
                edges[~known] = np.interp(places[~known], places[known], edges[known])
            spans = zip(edges.reshape(-1, 2).tolist(), aligned, strict=True)
            tiers[name] = [Span(start, end, _value(each)) for (start, end), each in spans]
            by_id |= {each.get("ANNOTATION_ID"): span for each, span in zip(aligned, tiers[name], strict=True)}
            for each in tier.iterfind("ANNOTATION/REF_ANNOTATION"):
                children[each.get("ANNOTATION_REF")][name].append(each)
        waiting = list(by_id.items())
        while waiting:
            parent, (start, end, _) = waiting.pop()
            for name, siblings in children.pop(parent, {}).items():
                step = (end - start) / len(siblings)
                for place, each in enumerate(siblings):
                    tiers[name].append(Span(start + place * step, start + (place + 1) * step, _value(each)))
                    waiting.append((each.get("ANNOTATION_ID"), tiers[name][-1]))
        for name, found in tiers.items():
            if backward := next((span for span in found if span.end < span.start), None):
                raise self._malformed(f"an annotation of tier {name!r} at {backward.end:g} ms ends before it starts")
        return {name: sorted(span for span in found if span.start < span.end) for name, found in tiers.items()}


def _value(annotation: Element) -> str:
    return (annotation.findtext("ANNOTATION_VALUE") or "").strip()
