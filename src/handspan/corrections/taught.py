"""The tracks as users get them: answers laid over the solved rows, and what was learned weighed against the rest.

Learning comes last, so it can come and go without an answer being worked out again. Only a state given for a span of
time is applied to these rows, since it vouches for the places that were shown.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from handspan.corrections.tracks import KEPT_BLOCKS, CorrectedTracks, within
from handspan.model.geometry import Array
from handspan.model.lessons import READING

Weigh = Callable[[Array, Array], Array]  # from a block's rows and readings to its rows


class TaughtTracks(CorrectedTracks):
    """Give it every answer that `answered` is given."""

    def __init__(self, answered: CorrectedTracks, weigh: Weigh) -> None:
        super().__init__(answered.blocks, answered.block, answered.roster.next_person)
        self._readings = dict.fromkeys(self.blocks, np.zeros(0, READING))
        self._weighed = lru_cache(KEPT_BLOCKS)(lambda block, _: weigh(answered.block(block), self._readings[block]))

    def teach(self, block: range, readings: Array) -> None:
        """Take those of the `readings` that lie in one block, in place of its earlier ones."""
        own = within(readings, block)
        if own.tobytes() != self._readings[block].tobytes():
            self._readings[block] = own
            self.versions[block] += 1
            self._worked_out.clear()

    def block(self, block: range) -> Array:
        return self._weighed(block, self.versions[block]) if len(self._readings[block]) else self._load(block)
