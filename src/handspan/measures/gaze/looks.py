"""Labelled samples gathered into fixations, dwells and totals."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from handspan.measures.gaze.parameters import DWELLS, GESTURE_FIXATIONS
from handspan.measures.gaze.samples import Samples
from handspan.model.clock import first_from
from handspan.model.gaze import NOBODY, ON_A_PERSON, Target
from handspan.model.geometry import Array, Columns, runs_of
from handspan.model.spans import Span
from handspan.model.tracks import HANDS

FIXATIONS_AT_ONCE = 1000


def codes_of(people: Array, targets: Array | int) -> Array:
    """One number for a person and a target."""
    return (people + 1) * len(Target) + targets


def named(codes: Array) -> Columns:
    """The inverse of `codes_of`."""
    return {"person": codes // len(Target) - 1, "target": codes % len(Target)}


def interval_at(intervals: tuple[Array, Array], places: Array) -> Array:
    """Which of some starts and stops each place lies between, counted from 0; -1 for none."""
    starts, stops = intervals
    latest = starts.searchsorted(places, "right") - 1
    return np.where(places < stops[latest], latest, -1) if len(stops) else latest


MISSING = int(codes_of(np.array(NOBODY), Target.MISSING))


@dataclass
class Looks:
    """All of a run's samples with their labels. Each table is given as its columns."""

    samples: Samples
    labels: Array
    fixated: tuple[Array, Array]  # starts and stops among the samples

    @cached_property
    def codes(self) -> Array:
        return codes_of(self.labels["person"], self.labels["target"])

    @cached_property
    def fixations(self) -> Columns:
        firsts = range(0, len(self.fixated[0]) or 1, FIXATIONS_AT_ONCE)
        pieces = [self.some_fixations(slice(first, first + FIXATIONS_AT_ONCE)) for first in firsts]
        return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}

    def some_fixations(self, places: slice) -> Columns:
        """A fixation's target is that of most of its valid samples."""
        (starts, stops), samples = (edges[places] for edges in self.fixated), self.samples
        which = np.repeat(np.arange(len(starts)), stops - starts)
        members = np.arange(len(which)) + (starts - np.cumsum(stops - starts) + stops - starts)[which]
        valid = self.codes[members] != MISSING
        which, members = which[valid], members[valid]
        counts = np.bincount(which, minlength=len(starts))
        pairs, votes = np.unique((which << 32) + self.codes[members], return_counts=True)
        order = np.lexsort((-votes, pairs >> 32))
        winners = order[np.diff(pairs[order] >> 32, prepend=-1) > 0]
        codes, won = np.full(len(starts), MISSING), np.zeros(len(starts))
        codes[counts > 0], won[counts > 0] = pairs[winners] & 0xFFFFFFFF, votes[winners]
        counts = np.where(counts > 0, counts, np.nan)
        x, y = (np.bincount(which, values, len(starts)) / counts for values in samples.points[members].T)
        answered = np.bincount(which, self.labels["answered"][members], len(starts)) > counts / 2
        spans = self._spans(starts, stops)
        return {
            "fixation": places.start + np.arange(len(starts)) + 1,
            **spans,
            "x": x,
            "y": y,
            **named(codes),
            "share": won / counts,
            "answered": answered,
        }

    @cached_property
    def dwells(self) -> Columns:
        """Visits to one target, from entry to exit."""
        samples = self.samples
        starts, stops = runs_of(np.cumsum(np.roll(samples.hole_after, 1) | (np.diff(self.codes, prepend=-1) != 0)))
        kept = self.codes[starts] != MISSING
        starts, stops = starts[kept], stops[kept]
        order = np.argsort(self.codes[starts], kind="stable")
        starts, stops = starts[order], stops[order]
        valid_s = self._valid_before_s
        began, ended = samples.edges(starts, stops)
        goes_on = (np.diff(self.codes[starts]) == 0) & (began[1:] - ended[:-1] <= DWELLS.longest_blink_s)
        goes_on &= valid_s[starts[1:]] - valid_s[stops[:-1]] <= DWELLS.longest_glance_s
        firsts, afters = runs_of(np.cumsum(np.concatenate([[False], ~goes_on]))[: len(starts)])
        own_s = np.concatenate([[0], np.cumsum(valid_s[stops] - valid_s[starts])])
        own_s, starts, stops = own_s[afters] - own_s[firsts], starts[firsts], stops[afters - 1]
        kept = (own_s >= DWELLS.shortest_s - 1e-9) & (own_s > (valid_s[stops] - valid_s[starts]) * DWELLS.least_share)
        order = np.argsort(starts[kept])
        starts, stops = starts[kept][order], stops[kept][order]
        codes = self.codes[starts]
        # Where gaze flickers between two targets, the earlier visit keeps what both would claim.
        starts[1:] = np.maximum(starts[1:], np.maximum.accumulate(stops)[:-1])
        codes, starts, stops = codes[starts < stops], starts[starts < stops], stops[starts < stops]
        return {"dwell": np.arange(len(starts)) + 1, **self._spans(starts, stops), **named(codes)}

    def on_hand(self, person: int, hand: int, span: Span) -> dict[str, Any]:
        """Whether, when and how long a hand was fixated during a span. Nothing, if too much gaze is missing to say."""
        own, fixations = self.samples.between(span.start, span.end), self.fixations
        labels, which, seconds = (
            self.labels[own],
            interval_at(self.fixated, np.arange(own.start, own.stop)),
            self.samples.seconds[own],
        )
        valid = labels["target"] != Target.MISSING
        on = valid & (which >= 0)
        targets, labels = fixations["target"][which[on]], labels[on]
        # A look that fits both hands equally is on both.
        on_both = (
            (targets == Target.AMBIGUOUS) & np.isin(labels["nearest"], HANDS) & np.isin(labels["runner_up"], HANDS)
        )
        on[on] = (fixations["person"][which[on]] == person) & ((targets == hand) | on_both)
        if np.bincount(which[on], seconds[on]).max(initial=0) >= GESTURE_FIXATIONS.shortest_s:
            first = float(self.samples.on_video(self.samples.clock[own][on.argmax()]))
            return {"fixated": True, "first_fixation_s": first, "fixated_s": seconds[on].sum()}
        is_known = seconds[valid].sum() >= (span.end - span.start) * GESTURE_FIXATIONS.least_valid_share
        return {"fixated": False, "fixated_s": 0.0} if is_known else {}

    def transitions(self) -> Columns:
        """From one dwell to the next on another target, unless gaze was lost between them for longer than a blink."""
        dwells = self.dwells
        codes = codes_of(dwells["person"], dwells["target"])
        valid_s = self._valid_before_s
        ended, began = self.samples.on_tracker(dwells["end_s"][:-1]), self.samples.on_tracker(dwells["start_s"][1:])
        seen_s = valid_s[first_from(self.samples.clock, began)] - valid_s[first_from(self.samples.clock, ended)]
        direct = (began - ended - seen_s <= DWELLS.longest_blink_s) & (np.diff(codes) != 0)
        counts = Counter(pair for pair, counted in zip(pairwise(codes.tolist()), direct, strict=True) if counted)
        rows = np.array([(*pair, count) for pair, count in sorted(counts.items())], int).reshape(-1, 3)
        ends = (("from", named(rows[:, 0])), ("to", named(rows[:, 1])))
        return {f"{end}_{name}": values for end, columns in ends for name, values in columns.items()} | {
            "count": rows[:, 2]
        }

    def summary(self, visible_s: Counter[int], hit_s: Counter[int]) -> Columns:
        """`visible_s` is the valid gaze time in which each target was visible, and `hit_s` the part spent on it."""
        parts = [codes_of(np.array(code // len(Target) - 1), on) for code in visible_s for on in ON_A_PERSON]
        others = codes_of(np.array(NOBODY), np.arange(Target.BACKGROUND, len(Target)))
        codes = np.unique(np.concatenate([np.array(parts, int), others, np.unique(self.codes)]))
        codes = np.concatenate([codes[codes >= len(Target)], codes[codes < len(Target)]])

        def total(of: Array, values: Array | None = None) -> Array:
            return np.bincount(of, values, codes.max() + 1)[codes]

        gaze_s, is_missing = total(self.codes, self.samples.seconds).astype(float), codes == MISSING
        valid_s = gaze_s[~is_missing].sum()
        gaze_s[is_missing] = max(self.samples.total_s - valid_s, 0)
        is_part = codes % len(Target) <= Target.HEAD
        seen_s = np.where(is_part, [visible_s[code] for code in codes.tolist()], np.nan)
        fixations, dwells, moves = self.fixations, self.dwells, self.transitions()
        fixated, dwelt = (codes_of(table["person"], table["target"]) for table in (fixations, dwells))
        dwell_count, dwell_s = total(dwelt), total(dwelt, dwells["duration_s"]).astype(float)
        first = np.full(codes.max() + 1, np.nan)
        first[fixated[::-1]] = fixations["start_s"][::-1]
        return {
            **named(codes),
            "gaze_s": gaze_s,
            "share_of_valid": np.where(is_missing, np.nan, gaze_s / (valid_s or np.nan)),
            "visible_s": seen_s,
            "share_of_visible": [hit_s[code] for code in codes.tolist()] / np.where(seen_s > 0, seen_s, np.nan),
            "fixation_count": total(fixated),
            "fixation_s": total(fixated, fixations["duration_s"]).astype(float),
            "first_fixation_s": first[codes],
            "dwell_count": dwell_count,
            "dwell_s": dwell_s,
            "mean_dwell_s": dwell_s / np.where(dwell_count > 0, dwell_count, np.nan),
            "transitions_in": total(codes_of(moves["to_person"], moves["to_target"]), moves["count"]).astype(int),
        }

    @property
    def _valid_before_s(self) -> Array:
        """The seconds of valid gaze before each sample, and then their total."""
        return np.concatenate([[0], np.cumsum(self.samples.seconds * (self.codes != MISSING))])

    def _spans(self, starts: Array, stops: Array) -> Columns:
        began, ended = self.samples.edges(starts, stops)
        frames = self.samples.nearest_frames
        return {
            "start_s": self.samples.on_video(began),
            "end_s": self.samples.on_video(ended),
            "duration_s": ended - began,
            "start_frame": frames[starts],
            "end_frame": frames[stops - 1],
        }
