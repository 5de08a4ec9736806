"""Every record of the solver's thresholds, by the name that a run stores it under. Each is defined beside its use."""

from handspan.model.parameters import Records
from handspan.tracking.solve.arm_ends import ARM_END
from handspan.tracking.solve.assignment import ASSIGNMENT
from handspan.tracking.solve.blobs import BLOB_ROWS
from handspan.tracking.solve.bodiless import BODILESS
from handspan.tracking.solve.causal import CAUSAL
from handspan.tracking.solve.confidence import CONFIDENCE
from handspan.tracking.solve.cut_off import CUT_OFF
from handspan.tracking.solve.existence import EXISTENCE
from handspan.tracking.solve.features import FEATURES
from handspan.tracking.solve.hands import ARMLESS
from handspan.tracking.solve.heads import FACE_STATE
from handspan.tracking.solve.identity import IDENTITY
from handspan.tracking.solve.ownership import ARM, SLOT
from handspan.tracking.solve.peaks import PEAK_JOINING
from handspan.tracking.solve.visibility import VISIBILITY
from handspan.tracking.solve.window import WINDOW

RECORDS: Records = {
    "existence": EXISTENCE,
    "identity": IDENTITY,
    "window": WINDOW,
    "face_state": FACE_STATE,
    "cut_off": CUT_OFF,
    "peak_joining": PEAK_JOINING,
    "arm_costs": ARM,
    "bodiless_costs": BODILESS,
    "slot_costs": SLOT,
    "assignment": ASSIGNMENT,
    "armless": ARMLESS,
    "arm_end": ARM_END,
    "visibility": VISIBILITY,
    "features": FEATURES,
    "confidence": CONFIDENCE,
    "blob_rows": BLOB_ROWS,
    "causal": CAUSAL,
}
