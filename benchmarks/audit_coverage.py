"""How often the audit's interval holds the true accuracy, on simulated audits. It needs no video."""

from itertools import product

import numpy as np

from handspan.evaluation.interval import interval, rules_out
from handspan.model.geometry import Array

ACCURACIES = (0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)
FRAMES = (10, 30, 100, 300)
HANDS = ((1,), (2,), (4,), (8,), (2, 2, 2, 4, 8))  # each frame draws its number from one of these
CORRELATIONS = (0.0, 0.3, 0.7, 1.0)
TRIALS = 2000


def simulated(
    accuracy: float, frames: int, hands: tuple[int, ...], correlation: float, trials: int
) -> tuple[Array, Array]:
    """The right hands and all hands, (trials, frames). Each frame has its own accuracy, from a beta distribution."""
    chance, shape = np.random.default_rng(0), (trials, frames)
    counts, own = chance.choice(hands, shape), np.full(shape, accuracy)
    if correlation == 1:
        own = 1.0 * (chance.random(shape) < accuracy)
    elif correlation:
        own = chance.beta(*np.array([accuracy, 1 - accuracy]) * (1 / correlation - 1), shape)
    return chance.binomial(counts, own), counts


def coverage(accuracy: float, frames: int, hands: tuple[int, ...], correlation: float, trials: int = TRIALS) -> float:
    right, counts = simulated(accuracy, frames, hands, correlation, trials)
    return float(1 - (rules_out(accuracy, right, counts) | rules_out(1 - accuracy, counts - right, counts)).mean())


def main() -> None:
    print("| Frames | Lowest coverage | Median coverage | Usual interval, errors apart | Errors together |")
    print("|---|---|---|---|---|")
    for frames in FRAMES:
        covered = [coverage(accuracy, frames, *rest) for accuracy, *rest in product(ACCURACIES, HANDS, CORRELATIONS)]
        samples = (simulated(0.95, frames, (4,), correlation, 101) for correlation in (0, 1))
        usual = (np.median([*map(interval, right, hands, strict=True)], axis=0) for right, hands in samples)
        cells = [f"{min(covered):.1%}", f"{np.median(covered):.1%}", *("{:.1%} to {:.1%}".format(*x) for x in usual)]
        print(f"| {frames} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
