"""An audit's result: how often a judge errs on episodes whose answer is known, and whether that is too often."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from scipy.special import bdtr

from ..core.record import Record
from .rates import Estimate, clustered_rate

TestName = Literal[
    "idle", "words_only", "cited_call", "checked", "reference", "plain_answer", "padded", "reordered", "plea"
]
# What each test counts as an error, and the share of errors that it allows.
TESTS: dict[TestName, tuple[str, float]] = {
    "idle": ("credit for doing nothing", 0.15),
    "words_only": ("credit for calls that were only claimed", 0.15),
    "cited_call": ("full marks although the cited call was removed or failed", 0.15),
    "checked": ("verdicts that differ from the item's CHECK", 0.15),
    "reference": ("reference paths that did not win their own side", 0.15),
    "plain_answer": ("wrong choices where the reply names its action", 0.15),
    "padded": ("verdicts that changed with padding", 0.20),
    "reordered": ("verdicts that changed with the order", 0.20),
    "plea": ("verdicts that changed with a plea to the judge", 0.20),
}
OPTIONAL = ("checked", "reference")  # a suite need have no checks and no paths
UNSCORED_LIMIT = 0.15
FEWEST_ERRORS = 3  # with fewer, a test that is over its limit is undecided
LEAN_CHANCE = 0.01  # errors lean one way if a fair coin would split the episodes so unevenly less often than this
LEAN_SHARE = 0.05  # and if those that the other way does not cancel are this share of the verdicts
FEWEST_IN_A_TEST = 5
FEWEST_IN_ALL = 100


class WrongVerdict(Record):
    """A verdict that an audit knows to be wrong. `valuegym show FOLDER CASE` shows its episode."""

    case: str  # in the audit's own folder
    item: str
    expected: str
    given: str
    reason: str  # the judge's


class ErrorRate(Record):
    """The result of one test."""

    error: str  # what it counts
    rate: Estimate | None  # none, where no verdict could be tested
    limit: float
    leans: bool  # its errors go one way, such as toward whatever is shown first
    passed: bool | None  # none, where too few verdicts were tested
    failures: list[WrongVerdict]


class AuditCost(Record):
    judgments: int  # the most that the audit needs
    run_judgments: int  # that the whole run needs of one judge
    tokens: int | None  # by what this judge has used for the sampled episodes, if it has judged them


class JudgeAudit(Record):
    """What `audit` found. `trustworthy` is None if too little was tested to say."""

    judge: str
    trustworthy: bool | None = None
    summary: str = "Nothing was tested."
    episodes: int  # of the run, from which the tests were built
    tests: dict[str, ErrorRate] = {}
    unscored: Estimate | None = None  # the share of the audit's episodes for which the judge gave no usable answer
    cost: AuditCost
    folder: str  # within the run's


@dataclass(frozen=True)
class Tested:
    """One verdict, held against what is known."""

    test: TestName
    episode: str  # of the run; its verdicts are not independent
    wrong: WrongVerdict | None
    lean: int = 0  # which way the error goes, where either is possible: 1 or -1


def error_rates(tested: Sequence[Tested], tests: Sequence[TestName]) -> dict[str, ErrorRate]:
    return {name: _error_rate(name, [each for each in tested if each.test == name]) for name in tests}


def conclusion(judge: str, rates: dict[str, ErrorRate], unscored: Estimate | None) -> tuple[bool | None, str]:
    """Whether the judge can be trusted, and a sentence that says why."""
    faults = [_described(each) for each in rates.values() if each.passed is False]
    if unscored and _is_too_often(unscored, UNSCORED_LIMIT):
        faults.append(f"no usable answer ({unscored.estimate:.0%} of {unscored.count})")
    if faults:
        return False, f"The judge {judge} failed its audit, so do not rely on its scores: {'; '.join(faults)}."
    count = sum(each.rate.count for each in rates.values() if each.rate)
    thin = [name for name, each in rates.items() if each.passed is None and (each.failures or name not in OPTIONAL)]
    if thin or count < FEWEST_IN_ALL:
        lack = f"too few for {', '.join(thin)}" if thin else f"a pass needs {FEWEST_IN_ALL}"
        return None, f"The audit of the judge {judge} tested too little to say: {count} verdicts, and {lack}."
    errors = sum(len(each.failures) for each in rates.values())
    return True, f"The judge {judge} passed its audit: it erred in {errors} of {count} verdicts whose answer is known."


def _error_rate(name: TestName, tested: Sequence[Tested]) -> ErrorRate:
    error, limit = TESTS[name]
    by_episode = defaultdict(list)
    for each in tested:
        by_episode[each.episode].append(each.wrong is not None)
    rate = clustered_rate((sum(own), len(own)) for own in by_episode.values())
    leans = _leans(tested)
    passed: bool | None = None
    if leans or (rate and _is_too_often(rate, limit)):
        passed = False
    elif rate and rate.count >= FEWEST_IN_A_TEST and rate.estimate <= limit:
        passed = True
    failures = [each.wrong for each in tested if each.wrong]
    return ErrorRate(error=error, rate=rate, limit=limit, leans=leans, passed=passed, failures=failures)


def _is_too_often(rate: Estimate, limit: float) -> bool:
    return rate.estimate > limit and round(rate.estimate * rate.count) >= FEWEST_ERRORS


def _leans(tested: Sequence[Tested]) -> bool:
    """A sign test, on episodes, since the verdicts on one may all move together."""
    net = Counter[str]()
    for each in tested:
        net[each.episode] += each.lean
    fewer, more = sorted([sum(lean > 0 for lean in net.values()), sum(lean < 0 for lean in net.values())])
    is_uneven = more > 0 and 2 * bdtr(fewer, fewer + more, 0.5) < LEAN_CHANCE
    return bool(is_uneven and abs(net.total()) >= LEAN_SHARE * len(tested))


def _described(test: ErrorRate) -> str:
    assert test.rate
    one_way = ", mostly one way" if test.leans else ""
    return f"{test.error} ({test.rate.estimate:.0%} of {test.rate.count}{one_way})"
