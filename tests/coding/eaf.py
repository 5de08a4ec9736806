"""Making and editing ELAN files as a user would, without Handspan's own reader or writer."""

from pathlib import Path

import pympi
from lxml import etree


def coded(path, tiers, media="talk.mp4", origin=0):
    """`tiers` have annotations as start and end in milliseconds, and a label."""
    root = etree.fromstring(
        '<ANNOTATION_DOCUMENT AUTHOR="" DATE="2026-01-01T12:00:00+00:00" FORMAT="3.0" VERSION="3.0"><!-- mine -->'
        '<HEADER TIME_UNITS="milliseconds"><MEDIA_DESCRIPTOR MIME_TYPE="video/mp4"/></HEADER><TIME_ORDER/>'
        '<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="own" TIME_ALIGNABLE="true"/></ANNOTATION_DOCUMENT>'
    )
    root.set("{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation", "EAFv3.0.xsd")
    links = {"MEDIA_URL": f"file:///C:/study/{media}", "RELATIVE_MEDIA_URL": f"./{media}", "TIME_ORIGIN": str(origin)}
    root.find("HEADER")[0].attrib.update(links)
    for name, annotations in tiers.items():
        root.insert(-1, etree.Element("TIER", TIER_ID=name, LINGUISTIC_TYPE_REF="own"))
        fill(root, name, annotations)
    etree.ElementTree(root).write(path, encoding="UTF-8")
    return Path(path)


def fill(root, name, annotations):
    (tier,), order = root.xpath("TIER[@TIER_ID=$name]", name=name), root.find("TIME_ORDER")
    tier[:] = []
    for *times, label in annotations:
        slots = [
            etree.SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{len(order) + 1}", TIME_VALUE=str(t)) for t in times
        ]
        references = {f"TIME_SLOT_REF{end}": slot.get("TIME_SLOT_ID") for end, slot in enumerate(slots, 1)}
        parent = etree.SubElement(tier, "ANNOTATION")
        annotation = etree.SubElement(parent, "ALIGNABLE_ANNOTATION", references, ANNOTATION_ID=f"a{len(order)}")
        etree.SubElement(annotation, "ANNOTATION_VALUE").text = label


def edit(path, name, annotations):
    tree = etree.parse(path)
    fill(tree.getroot(), name, annotations)
    tree.write(path, encoding="UTF-8")


def tiers_in(path):
    """By pympi's reader."""
    eaf = pympi.Elan.Eaf(str(path), suppress_version_warning=True)
    return {name: sorted(each[:3] for each in eaf.get_annotation_data_for_tier(name)) for name in eaf.get_tier_names()}
