"""What every network declares, whatever its role."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Protocol

from handspan.model.parameters import Records
from handspan.networks.downloads import WeightsFile


class Network(Protocol):
    """A network's class is called with the `Runtime`, which it need not use. Any thread may call its methods.

    Besides these, each role has a record of `thresholds`, since scores of different networks are not comparable.
    Coordinates are pixels of the upright image.
    """

    checksums: ClassVar[Mapping[str, str]]  # its identity: the SHA-256 of each model, by the name that runs store
    files: ClassVar[Sequence[WeightsFile]] = ()  # what it needs in the models folder
    records: ClassVar[Records] = {}  # any further parameters that runs should store

    def load(self, warm_up: bool = False) -> None:
        """Load what most runs need now, rather than at the first call.

        `warm_up` is for live use, where no image may wait: load everything, and prepare it for the calling thread.
        """
        return None
