"""The table of agreement."""

from handspan.tables.schema import Schema, integer, number, string

AGREEMENT = Schema(
    "agreement",
    "A row for each tier and label that two codings were compared on.",
    (
        string("tier", "The tier's name, or both names"),
        string("label", "A label; `(all)` is a tier's labels together"),
        integer("events_a", "The number of annotations in the first coding"),
        integer("events_b", "The number in the second"),
        number(
            "frame_kappa",
            "Cohen's kappa over time, from the start to the last annotation in either file, or over what a run tracked",
        ),
        number("event_f1", "Events match one to one if they have one label and share 60% of the longer"),
        number(
            "boundary_ms",
            "The median difference of starts and ends, over all pairs of one label that overlap at all",
            "ms",
        ),
        number("share_linked", "The share of annotations that are linked to one of the other coding"),
        number("raw", "Raw agreement: a linked pair counts twice, and unmatched events are a class of their own"),
        number(
            "modified_kappa",
            "Holle and Rein's, as ELAN and easyDIAg compute it. A single label's is Cohen's, of that label against all "
            "the rest. The kappas are empty for a tier of one label, where they would be 0 however good the coding",
        ),
        number("maximum_kappa", "The highest that it could be with these totals"),
        number("raw_linked", "`raw` among linked events only"),
        number("kappa_linked", "`modified_kappa` among linked events only"),
        number("maximum_kappa_linked", "`maximum_kappa` among linked events only"),
    ),
)
