"""MediaPipe's full-range face detector."""

from handspan.model.geometry import Crop
from handspan.networks.face import Detection, FaceDetector, FaceThresholds
from handspan.networks.mediapipe.ssd import SingleShot
from handspan.networks.mediapipe.wheel import checksums_of, files_of
from handspan.networks.runtime import Runtime, Spec
from handspan.video.image import Image

_SHA256 = "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1"
FACES = SingleShot(Spec("face_detection_full_range_sparse", _SHA256, 192, (0, 1), signed=True), ((4, 1),))


class MediaPipeFace(FaceDetector):
    checksums, files = checksums_of(FACES.spec), files_of(FACES.spec)
    thresholds = FaceThresholds(faint=0.2, likely=0.45, routine=0.5, masked=0.55, sure=0.65, beyond_doubt=0.75)
    box_side = 1.15

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def load(self, warm_up: bool = False) -> None:
        self._runtime.load_all([FACES.spec], warm_up)

    def detect(self, image: Image, crop: Crop, threshold: float) -> list[Detection]:
        return FACES.detect(self._runtime, image, crop, threshold)


NETWORK = MediaPipeFace
