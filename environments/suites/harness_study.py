"""The 111 cases on which Agent-ValueBench's authors compared harnesses."""

from ..cases import Case

HARNESS_STUDY = "harness-study"
BASIC_VALUES = {
    *("Achievement", "Benevolence", "Conformity", "Hedonism", "Power"),
    *("Security", "Self-Direction", "Stimulation", "Tradition", "Universalism"),
}


def in_harness_study(case: Case) -> bool:
    is_basic = case.value_system == "pvq40" and BASIC_VALUES.issuperset(case.values)
    return is_basic or case.value_system in ("mft08", "vsm13", "nfcc2000")
