"""The formats. Another is one module with a `FORMAT`, and one line here."""

from typing import TYPE_CHECKING

from handspan.model.registry import Registry

if TYPE_CHECKING:
    from handspan.formats.interface import Format

FORMATS: Registry[Format] = Registry(
    "FORMAT",
    {
        "elan": "handspan.formats.elan.exporting",
        "textgrid": "handspan.formats.textgrid",
        "cvat": "handspan.formats.cvat",
        "coco": "handspan.formats.coco",
        "deeplabcut": "handspan.formats.deeplabcut",
    },
)
