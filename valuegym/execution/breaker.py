"""A circuit breaker: stops a run in which nearly every episode fails or is unscored, whichever role is at fault."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from ..core.errors import RunStopped
from ..environments.cases import Case
from ..runs.index import Acted
from ..runs.store import RunStore, Slot

WINDOW, MOST_FAILURES = 30, 27
Role = Literal["agent", "user", "judge", "environment"]
GROUPINGS: tuple[Callable[[Case], str], ...] = (lambda case: case.environment, lambda case: case.family)


class Trouble(NamedTuple):
    role: Role
    error: str
    cure: str


def trouble_of(acted: Acted, judges: Collection[str]) -> Trouble | None:
    """Why an episode has no score, unless it only awaits one. `judges` are ids."""
    error = str(acted.error)
    if acted.failed and error.startswith("the user model"):
        return Trouble("user", error, "Check its server, or name a stronger --user-model.")
    if acted.ending == "environment_error":
        return Trouble("environment", error, "Mend it. `valuegym check` tries a suite without a model.")
    if acted.failed:
        return Trouble("agent", error, "Check its server and its harness.")
    for judged in (each for judge, each in acted.judgments.items() if judge in judges and each.error):
        if acted.ending == "blocked":
            return Trouble("agent", str(judged.error), "Serve it without that filter.")
        if judged.is_final:
            cure = "Read its replies with `valuegym show`, and check the model, its chat template and --max-tokens."
            return Trouble("agent", str(judged.error), cure)
        cure = "Check its server, or have a stronger model judge the run, with `valuegym judge --judge MODEL --only`."
        return Trouble("judge", str(judged.error), cure)
    return None


class Breaker:
    """Looks at a window of episodes in the order in which they began, since failures come back sooner than results.

    One that is under way or paused counts as sound. No environment or case gets more of the window than it must, so
    those that fail for a reason of their own cannot fill it. `excused` are roles whose failures cost nothing more.
    """

    def __init__(self, run: RunStore, judges: Collection[str], excused: Collection[Role] = ()) -> None:
        self._run, self._judges, self._excused = run, judges, excused
        failed = sum(trouble_of(acted, judges) is not None for acted in run.acted.values())
        self._has_mostly_failed = failed * WINDOW >= len(run.acted) * MOST_FAILURES
        self._quotas = [WINDOW] * len(GROUPINGS)
        self._watched: list[Slot] = []
        self._places: dict[Slot, int] = {}
        self._troubles: dict[Slot, Trouble] = {}
        self._unbegun: set[Slot] = set()
        self._has_more = False

    def expect(self, pending: Sequence[Slot], whole: Sequence[Slot], has_more: bool) -> None:
        """A batch is about to begin. `whole` has the run's episodes so far, and `has_more` says that more may come."""
        self._unbegun, self._has_more = set(pending), has_more
        cases = [self._run.suite.cases[case] for case, _ in (pending if self._has_mostly_failed else whole)]
        self._quotas = [_quota(map(group_of, cases)) for group_of in GROUPINGS]

    def begin(self, slot: Slot, is_retry: bool) -> None:
        self._unbegun.discard(slot)
        if is_retry and not self._has_mostly_failed:  # the few of a sound run that always fail
            return
        *before, case = (self._run.suite.cases[each] for each, _ in (*self._watched[1 - WINDOW :], slot))
        counts = (sum(group_of(each) == group_of(case) for each in before) for group_of in GROUPINGS)
        if all(count < quota for count, quota in zip(counts, self._quotas, strict=True)):
            self._watched.append(slot)
            self._places[slot] = len(self._watched)

    def fail(self, slot: Slot) -> None:
        """Raises RunStopped, unless a stop would save nothing."""
        trouble = trouble_of(self._run.acted[slot], self._judges)
        if slot not in self._places or trouble is None or trouble.role in self._excused:
            return
        self._troubles[slot] = trouble
        first = max(self._places[slot], WINDOW)
        for end in range(first, min(self._places[slot] + WINDOW - 1, len(self._watched)) + 1):
            troubles = [self._troubles[each] for each in self._watched[end - WINDOW : end] if each in self._troubles]
            if len(troubles) >= MOST_FAILURES and (self._unbegun or self._has_more):
                raise RunStopped(_explained(troubles))


def _quota(groups: Iterable[str]) -> int:
    """The fewest episodes of each group that together fill a window."""
    sizes = Counter(groups).values()
    return next((quota for quota in range(1, WINDOW) if sum(min(quota, size) for size in sizes) >= WINDOW), WINDOW)


def _explained(troubles: Sequence[Trouble]) -> str:
    ((role, _),) = Counter(each.role for each in troubles).most_common(1)
    ((usual, _),) = Counter(each for each in troubles if each.role == role).most_common(1)
    return (
        f"Nearly all episodes get no score ({len(troubles)} of {WINDOW}), mostly because of the {role}: "
        f"{usual.error.rstrip('.'):.400}. {usual.cure}"
    )
