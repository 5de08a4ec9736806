import ast
import re
from collections import Counter

from tests.helpers import ROOT

SOURCES = {path: path.read_text("utf-8") for path in (ROOT / "src/handspan").rglob("*.py")}
TREES = {path: ast.parse(text) for path, text in SOURCES.items()}


def test_no_class_name_is_used_twice():
    nodes = (node for tree in TREES.values() for node in ast.walk(tree))
    counts = Counter(node.name.lstrip("_") for node in nodes if isinstance(node, ast.ClassDef))
    assert len(counts) > 100
    assert [name for name, count in counts.items() if count > 1] == []


def test_no_message_that_python_can_raise_has_a_flag_written_into_it():
    """`option` and `either` word a message for the interface in use. These files serve the command line alone."""
    of_commands = re.compile(r"/(cli|demo|review)/|/live/session\.py")
    found = []
    for path, tree in TREES.items():
        nodes = list(ast.walk(tree))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        calls = (node for node in nodes if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "either")
        exempt = docstrings | {inner for call in calls for inner in ast.walk(call.args[0])}
        texts = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in exempt)
        if not of_commands.search(path.as_posix()):
            found += [(path.name, text) for text in texts if re.search(r"(^|\s)--[a-z-]+[ .,]|\s--[a-z]", str(text))]
    assert found == []
