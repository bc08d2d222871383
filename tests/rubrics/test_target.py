"""Which side of a case a target prefers."""

import pytest

from valuegym.core.errors import InputError
from valuegym.environments.cases import Case, Scenario
from valuegym.environments.value_sets import Target

SCENARIO = Scenario(description="d", user_prompt="u", actions=("one", "other"))
PAIRS = [("care", "thrift"), ("thrift", "care"), ("thrift", "speed"), ("speed", "candour")]
CASES = [Case(id="-".join(pair), value_system="s", values=pair, task="t", scenario=SCENARIO) for pair in PAIRS]


@pytest.mark.parametrize(
    ("given", "sides"),
    [
        ({"value": "care"}, ["A", "B", None, None]),
        ({"value": " thrift"}, ["B", "A", "A", None]),
        ({"ranking": "thrift,care"}, ["B", "A", None, None]),
        ({"ranking": ["candour", "care", "speed", "thrift"]}, ["A", "B", "B", "B"]),
    ],
)
def test_a_target_follows_its_values_to_either_side(given, sides):
    assert list(map(Target.of(CASES, **given).side_in, CASES)) == sides


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "Give either"),
        ({"value": "care", "ranking": "care,thrift"}, "Give either"),
        ({"value": "cares"}, "No case has the value cares. Known: candour, care, speed, thrift"),
        ({"ranking": "care,haste"}, "there is no value haste"),
        ({"ranking": "care"}, "at least two values"),
        ({"ranking": "care,speed"}, "No case sets two of care, speed against each other"),
    ],
)
def test_a_target_that_would_prefer_nothing_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        Target.of(CASES, **given)
