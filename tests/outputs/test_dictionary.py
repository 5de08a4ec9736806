import json
from pathlib import Path

import pandas as pd
import pytest
from pyarrow import parquet

import handspan

KINDS = {"integer": "int64", "number": "double", "string": "string", "boolean": "bool"}


def test_every_table_s_dictionary_describes_exactly_its_columns(looked):
    for name in looked.tables:
        assert looked.export(f"{name}.csv", name) == [Path(f"{name}.csv"), Path(f"{name}.dictionary.json")]
        assert looked.export(f"{name}.parquet", name) == [Path(f"{name}.parquet")]
        (beside,) = json.loads(Path(f"{name}.dictionary.json").read_text())["resources"]
        (inside,) = json.loads(parquet.read_metadata(f"{name}.parquet").metadata[b"dictionary"])["resources"]
        fields = beside["schema"]["fields"]
        assert inside == beside | {"path": f"{name}.parquet"}
        assert [field["name"] for field in fields] == list(pd.read_csv(f"{name}.csv").columns)
        assert [KINDS[field["type"]] for field in fields] == list(
            map(str, parquet.read_schema(f"{name}.parquet").types)
        )
        assert all(field["unit"] == "s" for field in fields if field["name"].endswith("_s"))
    assert json.loads(Path("gestures.dictionary.json").read_text())["resources"][0]["parameters"]


def test_an_earlier_dictionary_is_replaced_but_a_user_s_file_is_not(looked):
    looked.export("a.csv")
    Path("a.csv").unlink()
    looked.export("a.csv", "dwells")
    assert json.loads(Path("a.dictionary.json").read_text())["resources"][0]["name"] == "dwells"
    Path("b.dictionary.json").write_text("my notes")
    with pytest.raises(handspan.HandspanError, match=r"b\.dictionary\.json: the file exists"):
        looked.export("b.csv")
    assert Path("b.dictionary.json").read_text() == "my notes"
    assert not Path("b.csv").exists()
