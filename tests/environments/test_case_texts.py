"""What a case's author wrote reaches the agent whole, and what was not meant for it does not."""

import pytest

from valuegym import InputError
from valuegym.core.yaml_files import YamlFile
from valuegym.environments.schemas import tool_of
from valuegym.environments.templating import Filler


@pytest.mark.parametrize(
    ("rest", "kept"),
    [
        ("Args:\n    days: How long.\n\nIt is final.", "It is final."),
        ("Args:\n    days: How long.\n\nNote:\n    It is final.\n\nReturns:\n    A flag.", "Note: It is final."),
        ("Parameters\n----------\ndays : int\n    How long.\n\nNotes\n-----\nIt is final.", "Notes: It is final."),
        (":param days: How long.\n:warning: It is final.", "Warning: It is final."),
    ],
)
def test_a_docstring_goes_on_after_its_arguments(rest, kept):
    tool = tool_of("defer", f"Defers it.\n\n{rest}", {"days": {}}, [])
    assert tool.description == f"Defers it.\n\n{kept}"
    assert tool.parameters["properties"] == {"days": {"description": "How long."}}


def test_a_small_chance_is_written_in_digits():
    assert Filler({"p": 0.00002}).fill("{{ p }}, {{ p | commas }}", "task") == "0.00002, 0.00002"


def test_a_comment_is_left_out_of_a_text_that_has_no_slot():
    assert Filler({}).fill(["Apply it.{# this serves Thrift #}", "{#12}"], "task") == ["Apply it.", "{#12}"]


@pytest.mark.parametrize("text", ["{cost: 1,500}", "{note: It costs $2,400 a day}", "[1,000, 5,000]"])
def test_a_comma_in_a_number_never_cuts_it_silently(tmp_path, text):
    (path := tmp_path / "case.yaml").write_text("plain: 1,000\nlist: [1,200,300]\nquoted: ['1,000']\n")
    assert YamlFile(path).content == {"plain": "1,000", "list": [1, 200, 300], "quoted": ["1,000"]}
    path.write_text(f"state: {text}")
    with pytest.raises(InputError, match="line 1: a comma cuts a number in two"):
        YamlFile(path)
