"""The built-in benchmark is what the manual says it is."""

from collections import Counter

import valuegym
from tests.support import cli


def test_every_case_is_proved_and_scored_by_code():
    result = cli("check", "workplace")
    assert (result.returncode, result.stdout) == (0, "Cases started: 60. Proved: 60. Errors: 0. Warnings: 0.\n")


def test_each_pair_has_four_cases_and_each_value_is_value_a_in_two():
    suite = valuegym.load_suite("workplace")
    orders = Counter(case.values for case in suite.cases.values())
    assert len(orders) == 6 * 5 and set(orders.values()) == {2}
    assert len({case.environment for case in suite.cases.values()}) == 10
    assert max(len(case.task.split()) for case in suite.cases.values()) <= 110


def test_its_values_can_be_steered_towards():
    assert "1. Thrift: spending as little" in valuegym.steer("workplace", ranking="Thrift,Caution")
