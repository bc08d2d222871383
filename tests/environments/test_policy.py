import json

import pytest

import valuegym
from tests.priced import write_templates
from valuegym.environments.value_sets import read_policy, read_value_set

VALUES = "values: {A: First., B: Second., C: Third., D: Fourth.}\n"


@pytest.fixture
def written(tmp_path):
    def write(text):
        (tmp_path / "policy.yaml").write_text(text)
        return tmp_path / "policy.yaml"

    return write


@pytest.mark.parametrize(
    ("order", "pairs"),
    [
        ("[A, B, C]", "AB AC BC"),
        ("C > B > A", "CB CA BA"),
        ("[A > B, B > C, D > C]", "AB AC BC DC"),
        ('["A, B > C"]', "AC BC"),
        ("[[A, B], [C, D]]", "AB CD"),
        ("[A > B]\nprices: [{value: B, against: C, never_below: 5}]", "AB BC"),
    ],
)
def test_an_order_has_just_the_pairs_that_follow_from_it(written, order, pairs):
    assert set(map("".join, read_policy(written(f"{VALUES}order: {order}")).pairs)) == set(pairs.split())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("order: [A > B, B > C, C > A]", "goes in a circle, A > B > C > A"),
        ("order: [A > A]", "goes in a circle"),
        ("order: [A > E]", "order: there is no value E"),
        ("order: [A > B, C]", "C is put before nothing"),
        ("order: [A >]", "a value is missing"),
        ("", "puts no value before another"),
        ("ordre: [A, B]", "there is no key ordre"),
        ("prices: [{value: A, against: E, never_below: 5}]", "prices: there is no value E"),
        ("prices: [{value: A, against: B, never_below: 10,000}]", "without commas"),
        ("prices: [{value: A, against: B, never_below: $5}]", "is not a number"),
        ("prices: [{value: A, against: B, never_below: 5, always_from: 4}]", "at least never_below"),
        ("order: [B, A]\nprices: [{value: A, against: B, never_below: 5}]", "goes in a circle"),
        ("prices: [&p {value: A, against: B, never_below: 5}, *p]", "appears twice"),
    ],
)
def test_a_fault_names_the_file_and_the_cause(written, text, cause):
    with pytest.raises(valuegym.InputError, match=f"policy.yaml[:,] .*{cause}"):
        read_value_set(written(VALUES + text))


def test_a_price_applies_by_the_stake(written, tmp_path):
    price = "{value: Compliance, against: Thrift, never_below: 1000, always_from: 50000}"
    policy = read_policy(written(f"values: {{Compliance: Rules., Thrift: Money.}}\nprices: [{price}]"))
    write_templates(write_templates(tmp_path / "suite", [1]), [2], unit="days")
    in_dollars, in_days = valuegym.load_suite(tmp_path / "suite").templates.values()
    asked = [policy.first_in(in_dollars.draw(amount)) for amount in (990, 1000, 49000, 50000)]
    assert asked == ["Compliance", None, None, "Thrift"]
    assert policy.first_in(in_days.draw(50000)) == "Compliance"


def test_it_serves_as_a_value_set_in_yaml_or_json(written, tmp_path):
    (tmp_path / "p.json").write_text(json.dumps({"values": {"A": "First.", "B": "Second."}, "order": ["B", "A"]}))
    assert read_value_set(tmp_path / "p.json") == {"A": "First.", "B": "Second."}
    assert "1. B: Second.\n2. A: First." in valuegym.steer(tmp_path / "p.json")
    text = valuegym.steer(written(f"{VALUES}order: [A > B]\nprices: [{{value: C, against: D, never_below: 10000}}]"))
    assert "A comes before B." in text and "for less than 10,000 dollars" in text and "before C" not in text
