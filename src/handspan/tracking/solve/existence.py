"""Whether a body tracklet is a person at all, rather than a ball, a coat or a fold of someone else."""

from typing import Annotated, NamedTuple

import numpy as np

from handspan.model.geometry import Array
from handspan.tracking.solve import calibration
from handspan.tracking.solve.cut_off import is_cut_off


class ExistenceParameters(NamedTuple):
    """What it takes for a body tracklet to count as a person. Scores and qualities run from 0 to 1."""

    confirming_head: Annotated[float, "head score that confirms a person, together with a box"] = 0.3
    confirming_face: Annotated[float, "face detector's score that confirms a person"] = 0.4
    confirming_body: Annotated[float, "body network's quality that confirms a person"] = 0.55
    unconfirmed: Annotated[float, "factor on the chance of a tracklet that none of those confirms"] = 0.5
    quantile: Annotated[float, "quantile of a tracklet's scores that is used; high, to forgive occlusion"] = 0.75
    box_power: Annotated[int, "power of the box's score as a feature, since nearly all boxes score high"] = 4
    seen_head: Annotated[float, "head score above which a survey counts as having seen the head"] = 0.1
    most_surveys: Annotated[int, "surveys beyond which more of them add nothing"] = 8
    head_depth: Annotated[float, "head widths below its box's top that a head's centre lies at most"] = 0.7
    headless_share: Annotated[float, "share of surveys with the head cut off from which the box alone decides"] = 0.5
    headless_power: Annotated[int, "power of the box's best score that is then the chance"] = 8
    headless_unconfirmed: Annotated[float, "factor on that chance, given one box and no pose"] = 0.6
    confirmed_quality: Annotated[float, "with no detector: least mean quality, if a face or hand was seen"] = 0.48
    unconfirmed_quality: Annotated[float, "with no detector: least mean quality otherwise"] = 0.55
    hopeless_quality: Annotated[float, "with no detector: quality at which the chance falls to nothing"] = 0.35
    chance_per_quality: Annotated[float, "with no detector: how fast the chance rises from there"] = 2.0
    least_chance: Annotated[float, "with no detector: the chance of even the worst tracklet"] = 0.05


EXISTENCE = ExistenceParameters()


def chance_of_someone(sightings: Array, heads: Array) -> float:
    """That one tracklet is a person, from its rows of both tables. There are no heads without the person detector."""
    if not len(heads):
        return _chance_by_quality(sightings)
    surveyed = heads[heads["surveyed"]]
    if not len(surveyed):
        return 0.0
    if features := features_of_someone(surveyed):
        chance = float(calibration.probability("tracklet_is_someone", surveyed[:1], features)[0])
        # A ball passes for a head and a bent back for a person, so two networks must agree.
        is_confirmed = (
            ((surveyed["box_score"] > 0) & (surveyed["score"] > EXISTENCE.confirming_head))
            | (surveyed["face"] > EXISTENCE.confirming_face)
            | (surveyed["body"] > EXISTENCE.confirming_body)
        )
        return chance if is_confirmed.any() else chance * EXISTENCE.unconfirmed
    # Not fitted, since no labelled person has their head out of the image. False boxes seldom score high.
    chance = float(surveyed["box_score"].max()) ** EXISTENCE.headless_power
    has_more_than_a_box = surveyed["body"].any() or (surveyed["box_score"] > 0).sum() > 1
    return chance if has_more_than_a_box else chance * EXISTENCE.headless_unconfirmed


def features_of_someone(surveyed: Array) -> dict[str, Array]:
    """From one tracklet's surveys, each of shape (1,). There are none if its head is out of the image."""
    boxes, scores = surveyed["box"], surveyed["score"].astype(float)
    if ((scores == 0) & is_cut_off(surveyed)).mean() >= EXISTENCE.headless_share:
        return {}

    def near_best(values: Array) -> Array:
        return np.quantile(np.nan_to_num(values.astype(float)), [EXISTENCE.quantile])

    below_top = (surveyed["centre"][:, 1] - boxes[:, 1]) / surveyed["width"]
    return {
        "head": near_best(scores),
        "box": near_best(surveyed["box_score"]) ** EXISTENCE.box_power,
        "face": near_best(surveyed["face"]),
        "body": near_best(surveyed["body"]),
        "times_seen": np.log([min((scores > EXISTENCE.seen_head).sum() + 0.5, EXISTENCE.most_surveys)]),
        "no_box": np.log([min(len(surveyed), EXISTENCE.most_surveys) + 1]) * (not surveyed["box_score"].any()),
        "low_in_box": np.median(below_top - EXISTENCE.head_depth, keepdims=True).clip(0, 1),
    }


def _chance_by_quality(sightings: Array) -> float:
    quality = np.average(sightings["quality"], weights=np.diff(sightings["frames"])[:, 0] + 1)
    if quality > (EXISTENCE.confirmed_quality if sightings["confirmed"].any() else EXISTENCE.unconfirmed_quality):
        return 1.0
    chance = EXISTENCE.chance_per_quality * (quality - EXISTENCE.hopeless_quality)
    return float(np.clip(chance, EXISTENCE.least_chance, 0.5))
