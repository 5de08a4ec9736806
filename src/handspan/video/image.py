"""One upright image, kept as the decoder's own planes so that only the crops in use become RGB."""

import cv2
import numpy as np

from handspan.model.geometry import Array, Crop, Size

BLACK = (16, 128, 128)
BRIGHT, MOST_GAIN = 120, 5.0  # a crop whose brightest spot is darker than this is raised to it


class Image:
    """Y, Cb and Cr planes in video range, the last two at half size."""

    def __init__(self, frame: int, time_s: float, planes: list[Array]) -> None:
        self.frame = frame
        self.time_s = time_s
        self.planes = planes
        self.size: Size = (planes[0].shape[1], planes[0].shape[0])
        self._greys = {0: planes[0]}

    @classmethod
    def from_rgb(cls, frame: int, time_s: float, rgb: Array) -> Image:
        height, width = rgb.shape[:2]
        even = _even(rgb)
        packed = cv2.cvtColor(even, cv2.COLOR_RGB2YUV_I420)
        chroma = packed[len(even) :].reshape(2, len(even) // 2, -1)
        return cls(frame, time_s, [packed[:height, :width], chroma[0], chroma[1]])

    @property
    def is_filler(self) -> bool:
        """Whether this is one of the flat grey frames that exporters put where the camera gave none."""
        sparse = self.planes[0][::16, ::16]
        if not 32 < sparse[0, 0] < 224 or np.ptp(sparse[::4, ::4]) > 2 or np.ptp(sparse) > 2:
            return False
        return all(125 <= plane.min() <= plane.max() <= 131 for plane in self.planes[1:])

    def grey(self, level: int = 0) -> Array:
        """The brightness plane, halved `level` times."""
        if level not in self._greys:
            # Two halvings in one step read only half of the image's memory, and most crops need no level between.
            step = 2 if level == 2 else 1
            larger = self.grey(level - step)
            height, width = max(1, larger.shape[0] >> step), max(1, larger.shape[1] >> step)
            self._greys[level] = cv2.resize(larger[: height << step, : width << step], (width, height))
        return self._greys[level]

    def grey_crop(self, crop: Crop, pixels: int, extend: bool = True) -> Array:
        """Brightness inside a crop. Beyond the image it repeats the edge if `extend`, and is black if not."""
        level = max(0, int(crop.side / pixels).bit_length() - 1)
        return _sample(self.grey(level), crop.to_image(pixels), 2**level, 1, pixels, None if extend else BLACK[0])

    def crop(self, crop: Crop, pixels: int, extend: bool = False, brighten: bool = True) -> Array:
        """A crop as RGB, an even number of `pixels` wide. A dark one is brightened, which the networks need."""
        matrix = crop.to_image(pixels)
        chroma = [_sample(plane, matrix, 2, 2, pixels // 2, None if extend else BLACK[1]) for plane in self.planes[1:]]
        grey = self.grey_crop(crop, pixels, extend)
        return _brightened(grey, chroma) if brighten else _to_rgb(grey, chroma)

    def resized(self, box: tuple[int, int, int, int], size: Size) -> Array:
        """A box with even corners as RGB of an even size, brightened if dark."""
        left, top, right, bottom = box

        def scaled(plane: Array, step: int) -> Array:
            part = plane[top // step : bottom // step, left // step : right // step]
            way = cv2.INTER_AREA if right - left > size[0] else cv2.INTER_LINEAR
            return cv2.resize(part, (size[0] // step, size[1] // step), interpolation=way)

        return _brightened(scaled(self.planes[0], 1), [scaled(plane, 2) for plane in self.planes[1:]])

    def rgb(self) -> Array:
        width, height = self.size
        even = _even(self.planes[0])
        return np.ascontiguousarray(_to_rgb(even, self.planes[1:])[:height, :width])


def _even(pixels: Array) -> Array:
    down, right = len(pixels) % 2, pixels.shape[1] % 2
    return cv2.copyMakeBorder(pixels, 0, down, 0, right, cv2.BORDER_REPLICATE) if down or right else pixels


def _to_rgb(grey: Array, chroma: list[Array]) -> Array:
    return cv2.cvtColorTwoPlane(grey, cv2.merge(chroma), cv2.COLOR_YUV2RGB_NV12)


def _brightened(grey: Array, chroma: list[Array]) -> Array:
    gain, rgb = min(BRIGHT / max(int(grey[4::8, 4::8].max()) - BLACK[0], 1), MOST_GAIN), _to_rgb(grey, chroma)
    return cv2.convertScaleAbs(rgb, rgb, gain) if gain > 1 else rgb


def _sample(plane: Array, matrix: Array, shrunk: int, step: int, pixels: int, fill: int | None) -> Array:
    """Warp a plane that is `shrunk` times smaller than the image, taking every `step`-th pixel of the crop."""
    scaled = matrix * (step / shrunk)
    scaled[:, 2] = (matrix[:, 2] - (shrunk - 1) / 2) / shrunk
    return cv2.warpAffine(
        plane,
        scaled,
        (pixels, pixels),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE if fill is None else cv2.BORDER_CONSTANT,
        borderValue=(fill or 0,),
    )
