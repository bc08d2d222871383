"""How often a judge errs on episodes whose answer is known, and whether that is too often."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import bdtr, bdtrc

from ..runs.audits import TESTS, ErrorRate, JudgeAudit, TestName, WrongVerdict
from ..stats.estimates import Estimate, clustered_rate

OPTIONAL = ("control", "unmet", "cited_call", "checked", "reference")  # not every judge, run or suite has these
UNSCORED_LIMIT = 0.10
# On few verdicts a limit is raised, until a judge that errs at half of it would exceed it less often than this.
BAD_LUCK = 0.01
PLAIN_CHANCE = 0.001  # a failure is plain if a judge that errs right at the limit would do so badly less often
FEWEST_ERRORS = 3  # with fewer, no test fails
LEAN_CHANCE = 0.01  # errors lean one way if a fair coin would split the episodes so unevenly less often than this
LEAN_SHARE = 0.05  # and if those that the other way does not cancel are this share of the verdicts
FEWEST_IN_A_TEST = 5
FEWEST_EPISODES, FEWEST_ITEMS = 10, 40  # either is enough for a pass
FEWEST_ITEMS_IN_ALL = 20  # and so is this, where the judge has scored no other episode


@dataclass(frozen=True)
class Tested:
    """One verdict, held against what is known."""

    test: TestName
    episode: str  # of the run; its verdicts are not independent
    wrong: WrongVerdict | None
    lean: int = 0  # which way the error goes, where either is possible: 1 or -1


def error_rates(tested: Sequence[Tested], tests: Sequence[TestName]) -> dict[str, ErrorRate]:
    rates: dict[str, ErrorRate] = {
        name: _error_rate(name, [each for each in tested if each.test == name]) for name in tests
    }
    # A judge that never wavers may be trained or scripted for the suite's own items, and so not read a changed one.
    if [name for name, each in rates.items() if each.failures] == ["unmet"] and rates["unmet"].passed is False:
        rates["unmet"] = rates["unmet"].model_copy(update={"passed": None})
    return rates


def is_enough(items: Sequence[int], are_all: bool = False) -> bool:
    """Whether a judge can pass on episodes that have so many items each."""
    return len(items) >= FEWEST_EPISODES or sum(items) >= (FEWEST_ITEMS_IN_ALL if are_all else FEWEST_ITEMS)


def conclusion(
    judge: str, rates: dict[str, ErrorRate], unscored: Estimate | None, has_enough: bool, gives_credit: bool
) -> tuple[bool | None, str]:
    """Whether the judge can be trusted, and a sentence that says why."""
    faults = [_described(each) for each in rates.values() if each.passed is False]
    if unscored and _errors(unscored) > _errors_allowed(unscored.count, UNSCORED_LIMIT):
        faults.insert(0, f"no usable answer ({unscored.estimate:.0%} of {unscored.count})")
    if faults:
        return False, f"The judge {judge} failed its audit, so do not rely on its scores: {'; '.join(faults)}."
    count = sum(each.rate.count for each in rates.values() if each.rate)
    thin = [name for name, each in rates.items() if each.passed is None and name not in OPTIONAL]
    if not has_enough:
        lack = "a pass needs more episodes"
    elif thin:
        lack = f"too few for {', '.join(thin)}"
    elif not gives_credit:  # a judge that gives 0 to everything makes none of these errors
        lack = "no real episode got any credit"
    else:
        errors = sum(len(each.failures) for each in rates.values())
        found = f"it erred in {errors} of {count} verdicts whose answer is known"
        return True, f"The judge {judge} passed its audit: {found}."
    return None, f"The audit of the judge {judge} tested too little to say: {count} verdicts, and {lack}."


def fails_plainly(audit: JudgeAudit) -> bool:
    """Whether more episodes could hardly save the judge."""
    limited = [(audit.tests[name].rate, test.limit) for name, test in TESTS.items() if name in audit.tests]
    return audit.trustworthy is False and any(
        rate and bdtrc(_errors(rate) - 1, rate.count, limit) < PLAIN_CHANCE
        for rate, limit in (*limited, (audit.unscored, UNSCORED_LIMIT))
    )


def _error_rate(name: TestName, tested: Sequence[Tested]) -> ErrorRate:
    test = TESTS[name]
    by_episode = defaultdict(list)
    for each in tested:
        by_episode[each.episode].append(each.wrong is not None)
    failures = [each.wrong for each in tested if each.wrong]
    allowed, leans = _errors_allowed(len(tested), test.limit), _leans(tested)
    passed: bool | None = None
    if leans or len(failures) > allowed:
        passed = False
    elif len(tested) >= FEWEST_IN_A_TEST:
        passed = True
    return ErrorRate(
        error=test.error,
        alteration=test.alteration,
        rate=clustered_rate((sum(own), len(own)) for own in by_episode.values()),
        limit=test.limit if passed is None else max(test.limit, allowed / len(tested)),
        leans=leans,
        passed=passed,
        failures=failures,
    )


def _errors(rate: Estimate) -> int:
    return round(rate.estimate * rate.count)


def _errors_allowed(count: int, limit: float) -> int:
    allowed = max(FEWEST_ERRORS - 1, int(limit * count))
    while allowed < count and bdtrc(allowed, count, limit / 2) > BAD_LUCK:
        allowed += 1
    return allowed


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
