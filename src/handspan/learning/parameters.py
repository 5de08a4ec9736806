"""The thresholds of learning from answers."""

from typing import Annotated, NamedTuple

from handspan.model.parameters import Records
from handspan.tracking.solve.candidates import CANDIDATES


class PlanParameters(NamedTuple):
    """Which frames are learned from, and which are read."""

    sure: Annotated[float, "A hand with more confidence than this is an example too, 0 to 1"] = 0.95
    doubtful: Annotated[float, "A frame is read only if one of the person's hands has less confidence, 0 to 1"] = 0.97
    most_answered: Annotated[int, "The most answered frames of one person that are examples"] = 150
    most_borrowed: Annotated[int, "The same, from all other recordings of that person together"] = 100
    most_unanswered: Annotated[int, "The most other frames of one person whose hands may be examples"] = 150
    fewest_sure: Annotated[int, "If fewer of those have a sure hand, more frames are read for one"] = 4
    tolerance: Annotated[float, "An answer this near the tracker's hand finds it right, in face widths"] = 0.5
    least_shown: Annotated[float, "A person is read only if more than this share of their surroundings is in view"] = (
        0.1
    )
    shortest_gap_s: Annotated[float, "The least time between two readings of one person"] = 0.09
    longest_gap_s: Annotated[float, "The mean time between them never grows beyond this to save work"] = 1.0
    per_survey: Annotated[float, "Crops allowed for each run of the person detector, so that learning is quicker"] = 1.2
    per_body: Annotated[float, "The same for each body that the tracker read"] = 0.2
    per_hand: Annotated[float, "The same for each hand that it read"] = 0.08


class HandModelParameters(NamedTuple):
    """How far examples may move the shipped layer. Variances are of logits."""

    layer_weight: Annotated[float, "What the layer's own logits are multiplied by, 0 to 1"] = 0.8
    both_variance: Annotated[float, "Of what either hand looks like"] = 30.0
    side_variance: Annotated[float, "Of what one hand looks like, beyond that"] = 30.0
    place_variance: Annotated[float, "Of where one hand tends to be"] = 6.0
    unseen_variance: Annotated[float, "Of how often one hand is unseen"] = 2.0
    place_spread: Annotated[float, "How far a hand's usual place reaches, in cells"] = 2.5
    click_spread: Annotated[float, "How far from an example's centre its hand is taken to be, in cells"] = 0.55
    sure_weight: Annotated[float, "Of a sure hand as an example, where an answer has 1"] = 0.25
    unseen_weight: Annotated[float, "The same where the tracker is sure that it is unseen"] = 0.05
    agreed_weight: Annotated[float, "Of a hand that the tracker is unsure of, but a first fit finds in its place"] = (
        0.15
    )
    agreed_chance: Annotated[float, "The chance that the first fit must give to that place, 0 to 1"] = 0.4
    record_variance: Annotated[float, "Of how much the tracker's confidence is off for one person"] = 2.0
    other_side: Annotated[float, "The weight in that of an answer about the other hand"] = 0.5
    borrowed_weight: Annotated[float, "Of an answer in another recording"] = 0.5


PLAN = PlanParameters()
HAND_MODEL = HandModelParameters()

RECORDS: Records = {"plan": PLAN, "hand_model": HAND_MODEL, "candidates": CANDIDATES}
