"""Adding media, tiers and time series to an ELAN document, without touching what it holds."""

import mimetypes
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from xml.sax.saxutils import quoteattr

from lxml import etree

from handspan.files.places import relative_to
from handspan.formats.elan.reading import Element
from handspan.model.geometry import Array
from handspan.model.naming import unused
from handspan.model.tiers import Tier, as_xml_text

# The order that the schema demands.
ORDER = [
    *("LICENSE", "HEADER", "TIME_ORDER", "TIER", "LINGUISTIC_TYPE", "LOCALE", "LANGUAGE", "CONSTRAINT"),
    *("CONTROLLED_VOCABULARY", "LEXICON_REF", "REF_LINK_SET", "EXTERNAL_REF"),
    *("MEDIA_DESCRIPTOR", "LINKED_FILE_DESCRIPTOR", "PROPERTY"),
]
XSI = "http://www.w3.org/2001/XMLSchema-instance"
SCHEMA = "http://www.mpi.nl/tools/elan/EAFv3.0.xsd"
CSV_PROVIDER = "mpi.eudico.client.annotator.timeseries.csv.CSVServiceProvider"
LAST_ID = "lastUsedAnnotationId"


def new_document() -> Element:
    root = etree.Element("ANNOTATION_DOCUMENT", AUTHOR="", DATE=_now(), FORMAT="3.0", VERSION="3.0", nsmap={"xsi": XSI})
    root.set(f"{{{XSI}}}noNamespaceSchemaLocation", SCHEMA)
    _add(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    _add(root, "TIME_ORDER")
    return root


def url_of(path: Path, folder: Path) -> str:
    """Only the name: ELAN looks for that in the document's `folder`, and then follows the relative link.

    It needs the whole path only if a namesake lies in that folder. It does not decode %20, so nothing is escaped.
    """
    namesake = folder / path.name
    is_misled = namesake.exists() and namesake.resolve() != path.resolve()
    return as_xml_text("file:///" + (path.absolute().as_posix().removeprefix("/") if is_misled else path.name))


def can_configure_tracks(path: Path) -> bool:
    """ELAN opens a track configuration by its path taken as an address, which fails on these characters."""
    text = path.resolve().as_posix()
    return text.isascii() and not set(text) & set('#%?[]{}|^`"<>\\')


def type_name(kind: str) -> str:
    return f"handspan {kind}"


def link(root: Element, target: Path, folder: Path, is_media: bool) -> None:
    """`folder` is where the document will be."""
    kind, tag = ("MEDIA", "MEDIA_DESCRIPTOR") if is_media else ("LINK", "LINKED_FILE_DESCRIPTOR")
    known = {".csv": "text/plain", ".xml": "text/xml"}.get(target.suffix) or mimetypes.types_map.get(
        target.suffix.lower()
    )
    element = _add(_header(root), tag, **{f"{kind}_URL": url_of(target, folder)}, MIME_TYPE=known or "video/*")
    _set_relative(element, f"RELATIVE_{kind}_URL", target, folder)


def move_links(root: Element, old_folder: Path, folder: Path) -> None:
    for element in _header(root) if old_folder.resolve() != folder.resolve() else ():
        for name in ("RELATIVE_MEDIA_URL", "RELATIVE_LINK_URL"):
            if (relative := element.get(name, "")).startswith("."):
                _set_relative(element, name, old_folder / relative, folder)


def has_tracks(root: Element) -> bool:
    """ELAN reads one configuration of time series for a document."""
    return any(each.get("LINK_URL", "").endswith("_tsconf.xml") for each in _header(root))


def set_property(root: Element, name: str, text: str) -> None:
    found = [each for each in _header(root).iterfind("PROPERTY") if each.get("NAME") == name]
    (found[0] if found else _add(_header(root), "PROPERTY", NAME=name)).text = text


def add_tiers(root: Element, tiers: Sequence[Tier]) -> dict[str, tuple[int, int]]:
    """Their spans are in milliseconds, and their names are new to the document. Gives each one's first and last id."""
    last_id, ids = _highest(root.xpath(f"//@ANNOTATION_ID | HEADER/PROPERTY[@NAME='{LAST_ID}']/text()")), {}
    first_slot = 1 + _highest(root.xpath("//@TIME_SLOT_ID"))
    edges = [edge for tier in tiers for span in tier.spans for edge in span[:2]]
    in_order = sorted(range(len(edges)), key=edges.__getitem__)
    slots = {place: f"ts{first_slot + rank}" for rank, place in enumerate(in_order)}
    _merge_slots(root.findall("TIME_ORDER")[0], [(edges[place], slots[place]) for place in in_order])
    types, places = {tier.kind: "" for tier in tiers}, count()
    for tier in tiers:
        types[tier.kind] = types[tier.kind] or _declare_type(root, tier)
        element = _add(root, "TIER", TIER_ID=tier.name, LINGUISTIC_TYPE_REF=types[tier.kind], ANNOTATOR="Handspan")
        element.attrib.update(
            {name: value for name, value in (("PARTICIPANT", tier.person), ("PARENT_REF", tier.parent)) if value}
        )
        ids[tier.name] = last_id + 1, (last_id := last_id + len(tier.spans))
        for number, span in enumerate(tier.spans, ids[tier.name][0]):
            annotation = etree.SubElement(
                etree.SubElement(element, "ANNOTATION"),
                "ALIGNABLE_ANNOTATION",
                ANNOTATION_ID=f"a{number}",
                TIME_SLOT_REF1=slots[next(places)],
                TIME_SLOT_REF2=slots[next(places)],
            )
            if span.label in tier.vocabulary and _is_recent(root):
                annotation.set("CVE_REF", f"cveid{tier.vocabulary.index(span.label)}")
            etree.SubElement(annotation, "ANNOTATION_VALUE").text = as_xml_text(span.label)
    set_property(root, LAST_ID, str(last_id))
    return ids


def track_configuration(table: Path, names: Sequence[str], highest: float) -> Element:
    """For a table whose first column is time in seconds."""
    root = etree.Element("timeseries", date=_now(), version="1.0")
    about = {"sample-type": "Discontinuous Rate", "source-url": url_of(table, table.parent), "time-column": "0"}
    source = etree.SubElement(root, "tracksource", about)
    etree.SubElement(source, "property", key="provider", value=CSV_PROVIDER)
    for column, name in enumerate(names, 1):
        track = etree.SubElement(source, "track", derivative="0", name=name)
        etree.SubElement(track, "property", key="detect-range", value="false")
        etree.SubElement(etree.SubElement(track, "sample-position"), "pos", col=str(column), row="0")
        etree.SubElement(track, "description")
        etree.SubElement(track, "units").text = "shoulder widths/s"
        etree.SubElement(track, "range", max=f"{highest:.1f}", min="0.0")
        etree.SubElement(track, "color").text = "213,94,0" if column % 2 else "0,114,178"
    return root


def time_series(names: Sequence[str], times_s: Array, values: Array) -> bytes:
    """In the AVATecH format, which ELAN reads from any path and with no configuration. Spaces part its names."""
    columns = quoteattr(" ".join(as_xml_text("_".join(name.split())) for name in names))
    item = '<i t="%d">' + "<v>%.3f</v>" * len(names) + "</i>"
    items = (item % (round(1000 * t), *row) for t, row in zip(times_s.tolist(), values.tolist(), strict=True))
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', f"<TIMESERIES columns={columns}>"]
    return "\n".join([*lines, "\n".join(items).replace("nan", "NaN"), "</TIMESERIES>", ""]).encode()


def serialised(root: Element) -> bytes:
    etree.indent(root, "    ")
    return etree.tostring(root.getroottree(), xml_declaration=True, encoding="UTF-8")


def _declare_type(root: Element, tier: Tier) -> str:
    name = unused(type_name(tier.kind), set(_texts(root.xpath("*/@LINGUISTIC_TYPE_ID | */@CV_ID"))))
    element = _add(root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=name, TIME_ALIGNABLE="true", GRAPHIC_REFERENCES="false")
    if tier.parent:
        element.set("CONSTRAINTS", "Included_In")
        if not root.xpath("CONSTRAINT[@STEREOTYPE='Included_In']"):
            _add(root, "CONSTRAINT", STEREOTYPE="Included_In", DESCRIPTION="Within the parent, with gaps allowed")
    if tier.vocabulary:
        element.set("CONTROLLED_VOCABULARY_REF", name)
        vocabulary = _add(root, "CONTROLLED_VOCABULARY", CV_ID=name)
        if _is_recent(root):
            if not root.xpath("LANGUAGE[@LANG_ID='und']"):
                _add(root, "LANGUAGE", LANG_ID="und", LANG_LABEL="undetermined (und)")
            etree.SubElement(vocabulary, "DESCRIPTION", LANG_REF="und")  # the schema does without it; ELAN does not
        for place, word in enumerate(tier.vocabulary):
            if _is_recent(root):
                entry = etree.SubElement(vocabulary, "CV_ENTRY_ML", CVE_ID=f"cveid{place}")
                etree.SubElement(entry, "CVE_VALUE", LANG_REF="und").text = word
            else:
                etree.SubElement(vocabulary, "CV_ENTRY").text = word
    return name


def _merge_slots(order: Element, slots: list[tuple[float, str]]) -> None:
    """The document's own slots keep their order, which is all the time that an unaligned one has."""
    merged, waiting = [], slots[::-1]
    for existing in [*order, None]:
        value = "inf" if existing is None else existing.get("TIME_VALUE")
        while waiting and value is not None and waiting[-1][0] < float(value):
            time_ms, name = waiting.pop()
            merged.append(etree.Element("TIME_SLOT", TIME_SLOT_ID=name, TIME_VALUE=str(time_ms)))
        merged += [] if existing is None else [existing]
    order[:] = merged


def _is_recent(root: Element) -> bool:
    """Vocabularies got languages in format 2.8. An older document stays in its own format."""
    return (root.get("FORMAT") or root.get("VERSION", "")) >= "2.8"


def _add(parent: Element, tag: str, **attributes: str) -> Element:
    later = ORDER[ORDER.index(tag) + 1 :]
    place = next((place for place, child in enumerate(parent) if child.tag in later), len(parent))
    parent.insert(place, element := etree.Element(tag, attributes))
    return element


def _header(root: Element) -> Element:
    return root.findall("HEADER")[0]


def _set_relative(element: Element, name: str, target: Path, folder: Path) -> None:
    if relative := relative_to(folder, target):
        element.set(name, as_xml_text(relative if relative.startswith("../") else f"./{relative}"))


def _texts(found: object) -> list[str]:
    return list(map(str, found)) if isinstance(found, list) else []


def _highest(ids: object) -> int:
    return max((int(match[1]) for text in _texts(ids) if (match := re.fullmatch(r"\D*(\d{1,18})\s*", text))), default=0)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
