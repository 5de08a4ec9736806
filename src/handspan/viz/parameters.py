"""The thresholds behind a run's results, as a table."""

from typing import Any

import pandas as pd

from handspan.corrections.corrected_run import CorrectedRun
from handspan.corrections.parameters import RECORDS as ANSWERING
from handspan.learning.parameters import RECORDS as LEARNING
from handspan.measures.analysis import analysis_class
from handspan.measures.registry import MEASURES
from handspan.model.parameters import Records, explained, values_of
from handspan.tracking.observe.parameters import RECORDS as OBSERVING
from handspan.tracking.solve.parameters import RECORDS as SOLVING

STORED_AS = {"observing": "observing_parameters", "solving": "solving_parameters"}


def _records_by_stage() -> dict[str, Records]:
    of_measures = {name: analysis_class(measure).parameters for name, measure in MEASURES.items()}
    return {"observing": OBSERVING, "solving": SOLVING, "answering": ANSWERING, "learning": LEARNING, **of_measures}


def parameters_of(run: CorrectedRun) -> Any:
    rows = []
    for stage, records in _records_by_stage().items():
        values = run.facts.get(STORED_AS[stage], {}) if stage in STORED_AS else values_of(records)
        meanings = {(topic, name): text for topic, record in records.items() for name, _, text in explained(record)}
        rows += [
            (stage, topic, name, value, meanings.get((topic, name)))
            for topic, of_topic in values.items()
            for name, value in of_topic.items()
        ]
    return pd.DataFrame(rows, columns=["stage", "topic", "name", "value", "meaning"])
