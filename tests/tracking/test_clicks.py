"""The shortcuts in following a click give what the plain way gives."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from handspan.model.geometry import Crop
from handspan.tracking.observe import clicks
from handspan.video.image import Image

NOISE = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (363, 645, 3), np.uint8), (0, 0), 1)


@given(st.floats(-60, 700), st.floats(-60, 420), st.floats(0.3, 12))
def test_a_cut_from_the_surroundings_is_the_cut_from_the_whole_image(x, y, scale):
    image = Image.from_rgb(0, 0, NOISE)
    whole = image.crop(Crop(x, y, clicks.SEARCH * scale), clicks.SEARCH, extend=True, brighten=False)
    assert cv2.absdiff(clicks._Vicinity(image, x, y, scale).cut(x, y, clicks.SEARCH), whole).max() <= 3


@pytest.mark.parametrize("seed", range(5))
def test_one_search_with_a_blend_finds_what_two_searches_find(seed):
    chance, around = np.random.default_rng(seed), NOISE[:64, :64].copy()
    (x, y), side = chance.integers(12, 32, 2), clicks.TEMPLATE
    views = [
        cv2.add(around[y : y + side, x : x + side], chance.integers(0, 40, (side, side, 3), np.uint8)) for _ in "ab"
    ]
    maps = np.array([cv2.matchTemplate(around, view, cv2.TM_CCOEFF_NORMED) for view in views])
    offset, cell = clicks._peak(np.tensordot(clicks.CLICKS.weights, maps, 1) - clicks._DETOUR)
    found, correlation = clicks._best_match(around, *map(clicks._standardised, views))
    assert (cell, found) == ((x, y), pytest.approx(offset, abs=1e-3))
    assert correlation == pytest.approx((maps[:, y, x] * (1, clicks.CLICKS.latest_discount)).max(), abs=1e-3)
