"""A run as tiers of annotations, gathered from its measures."""

from collections.abc import Container, Iterator
from dataclasses import replace

from handspan.corrections.corrected_run import CorrectedRun
from handspan.measures.analysis import analyses_of, analysis_class
from handspan.measures.catalogue import all_measures, all_tier_kinds
from handspan.model.geometry import Array
from handspan.model.spans import over
from handspan.model.tiers import Tier


def tiers_of(run: CorrectedRun, kinds: Container[str] | None = None) -> list[Tier]:
    """Those about nobody in particular come first, then each person's, hand by hand, and last the answers."""
    run.require_clock()
    kinds = all_tier_kinds() if kinds is None else kinds
    wanted = (measure for measure in all_measures() if any(kind.name in kinds for kind in measure.tier_kinds))
    analyses = analyses_of(run, wanted)

    def place(tier: Tier) -> tuple[bool, int, str]:
        number = None if tier.person is None else run.tracks.roster.number_of(tier.person)
        return tier.kind == "answers", -1 if number is None else number, tier.hand or ""

    return sorted((tier for analysis in analyses for tier in analysis.tiers() if tier.kind in kinds), key=place)


def lanes_of(run: CorrectedRun, edges_s: Array, without: Container[str] = ()) -> Iterator[Tier]:
    """The tiers to draw on a timeline whose columns have these edges, with only the spans that show.

    `without` names kinds that are not wanted, which are then not worked out.
    """
    for measure in all_measures():
        kinds = {kind.name for kind in measure.tier_kinds if kind.is_lane and kind.name not in without}
        if kinds and (analysis := analysis_class(measure).if_any(run)):
            for tier in analysis.tiers_for_timeline(edges_s):
                if tier.kind in kinds:
                    yield replace(tier, spans=tier.spans[over(tier.spans, edges_s[0], edges_s[-1])])
