"""The parameter records of observing, which runs store and the reference is generated from."""

import json
import pkgutil
from importlib import import_module

from handspan import networks
from handspan.model.parameters import explained, values_of
from handspan.tracking import observe
from handspan.tracking.observe.parameters import RECORDS


def test_every_value_is_explained_and_survives_storage():
    stored = values_of(RECORDS)
    assert json.loads(json.dumps(stored, allow_nan=False)) == stored
    for record in RECORDS.values():
        assert not record.__doc__.startswith(f"{type(record).__name__}(")  # a NamedTuple's own stands in for none
        assert all(meaning for _, _, meaning in explained(record))


def test_no_record_is_left_out():
    modules = [
        import_module(found.name)
        for package in (networks, observe)
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    ]
    defined = {type(value) for module in modules for value in vars(module).values()}
    records = {kind for kind in defined if kind.__name__.endswith("Parameters")}
    assert len(records) > 30
    assert records <= {type(record) for record in RECORDS.values()}
