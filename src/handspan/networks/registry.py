"""Which network fills each role.

To use another network, write a module whose `NETWORK` is a class with the role's interface, and name it below.
"""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from handspan.model.parameters import Records
from handspan.model.registry import Registry
from handspan.networks.body import BodyNetwork
from handspan.networks.face import FaceDetector
from handspan.networks.hand import HandNetwork
from handspan.networks.patches import PatchNetwork
from handspan.networks.people import PersonDetector

if TYPE_CHECKING:  # importing OpenVINO takes time that following a click should not spend
    from handspan.networks.runtime import Runtime

NETWORKS = Registry[Any](
    "NETWORK",
    {
        "face": "handspan.networks.mediapipe.face",
        "hand": "handspan.networks.mediapipe.hand",
        "body": "handspan.networks.mediapipe.body",
        "people": "handspan.networks.detr",
        "patches": "handspan.networks.dinov2",
    },
)
TRACKING_ROLES = ("face", "hand", "body", "people")  # the other is for learning from answers


class Networks:
    """The network of each role on one runtime. Each is made when it is first asked for."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    @cached_property
    def face(self) -> FaceDetector:
        return NETWORKS["face"](self._runtime)

    @cached_property
    def hand(self) -> HandNetwork:
        return NETWORKS["hand"](self._runtime)

    @cached_property
    def body(self) -> BodyNetwork:
        return NETWORKS["body"](self._runtime)

    @cached_property
    def people(self) -> PersonDetector:
        return NETWORKS["people"](self._runtime)

    @cached_property
    def patches(self) -> PatchNetwork:
        return NETWORKS["patches"](self._runtime)


def network_records() -> Records:
    """The parameter records of the networks that track, by the names that a run stores them under."""
    records: dict[str, Any] = {}
    for role in TRACKING_ROLES:
        network = NETWORKS[role]
        own = {"thresholds": network.thresholds, **network.records}
        records |= {f"{role}_network_{name}": record for name, record in own.items()}
    return records
