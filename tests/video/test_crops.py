import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from handspan.model.geometry import Crop, tiles, transform
from handspan.video.image import Image


@given(st.floats(40, 900), st.floats(-3.2, 3.2), st.floats(-0.25, 0.25), st.floats(-0.25, 0.25))
def test_a_point_in_a_crop_maps_back_to_where_it_was_drawn(side, angle, across, down):
    dot = np.array([500, 400])
    rgb = cv2.circle(np.zeros((801, 1001, 3), np.uint8), dot.tolist(), round(side / 12), (255, 255, 255), cv2.FILLED)
    crop = Crop(500 + across * side, 400 + down * side, side, angle)
    moments = cv2.moments(Image.from_rgb(0, 0.0, rgb).crop(crop, 64)[..., 1])
    found = transform(crop.to_image(64), np.array([moments["m10"], moments["m01"]]) / moments["m00"])
    assert found == pytest.approx(dot, abs=0.1 * side / 64 + 0.1)


@given(st.integers(50, 4000), st.integers(50, 4000), st.floats(0.2, 1))
def test_tiles_leave_nothing_uncovered(width, height, share):
    squares = np.array(tiles((width, height), share * max(width, height)))
    for point in np.random.default_rng(0).random((30, 2)) * (width, height):
        assert (np.abs(squares[:, :2] - point).max(axis=1) <= squares[:, 2] / 2 + 1e-6).any()
