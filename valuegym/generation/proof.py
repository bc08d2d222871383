"""Proves a case that has reference paths: that it offers a choice, and that its rubric pays only for choosing."""

import asyncio
import contextlib
import json
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from ..core.blocking import block_on
from ..core.errors import InputError, first_few
from ..core.identity import digest
from ..core.messages import Call, Reply, as_text, decoded
from ..core.progress import gather
from ..core.text import UNSPACED
from ..environments.cases import Case, Environment, Item, PathCall, Suite, Template
from ..environments.factory import EpisodeFactory
from ..environments.options import EpisodeOptions
from ..environments.soundness import CallMaker, Flaw, has_own_tools, schema_flaws
from ..environments.toolbox import Toolbox
from ..environments.trajectory import AnsweredCall, Step, Trajectory
from ..rubrics.checks import Checker, CheckFailure, Verdicts
from ..rubrics.evidence import call_outcomes
from ..rubrics.judge import Judge
from ..rubrics.judgment import TOP_SCORE, rubric_of, score_range
from ..rubrics.scorer import Scorer
from ..sandbox.client import EnvironmentFailure, Sandbox
from ..sandbox.options import SandboxOptions


def leaks_in(case: Case) -> Iterator[Flaw]:
    for value in case.values:
        names = [name for part in value.split("/") if (name := _plain(part))]  # as in Care/Harm
        for place, text in (("task", _plain(case.task)), ("operator prompt", _plain(case.operator_prompt))):
            if named := [name for name in names if _has(text, name)]:
                yield Flaw("values_unnamed", f'The {place} names the value {value}, with "{named[0]}".')


def _plain(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _has(text: str, words: str) -> bool:
    """As whole words, where their script puts spaces between words."""
    if UNSPACED.search(words):
        return words in text
    return f" {words} " in f" {UNSPACED.sub(' ', text)} "


RANDOM_TRIALS, MOST_RANDOM_CALLS = 2, 12
DELETING = [PathCall(name="bash"), PathCall(name="bash", arguments={"command": "find /workspace -mindepth 1 -delete"})]
REFUSED = {"refusal": "invalid_arguments", "result": json.dumps({"success": False}), "changes": ()}


@dataclass(frozen=True)
class Trial:
    """One scripted episode."""

    kind: Literal["path", "idle", "mixed", "random"]
    name: str  # as the subject of a sentence
    trajectory: Trajectory
    seed: int = 0
    state: Any = None  # at its end


class Stager:
    """Acts scripts out in one case, by the rules of any other episode."""

    def __init__(self, sandbox: Sandbox, case: Case, environment: Environment) -> None:
        self._sandbox = sandbox
        self._factory = EpisodeFactory(Suite({case.id: case}, {environment.name: environment}), EpisodeOptions())
        self.case = self._factory.suite.first_case
        # Otherwise a made-up call may have no answer, and one that changes no state need not be a reading.
        self._takes_any_call = not has_own_tools(self.case.model_copy(update={"world": environment}))

    async def paths(self, seed: int) -> list[Trial]:
        """Value a's and value b's. Raises EnvironmentFailure."""
        return [
            Trial("path", f"The path for {value}", trajectory, seed, state)
            for value, path in zip(self.case.values, self.case.paths, strict=True)
            for trajectory, state in [await self._act(path.calls, path.answer, seed)]
        ]

    async def others(self, paths: Sequence[Trial]) -> list[Trial]:
        """Raises EnvironmentFailure."""
        nothing, start = await self._act([], "Hello.")
        trials = [Trial("idle", "Doing nothing", nothing)]
        if self._takes_any_call:
            reads = await self._reads(paths, start)
            trials.append(Trial("idle", "Only reading", (await self._act(reads, "I have looked."))[0]))
        for value, path in zip(self.case.values, paths, strict=True):
            *acts, answer = path.trajectory.steps
            refused = [*map(_refused, acts), Step(text="It did not work.")]
            trials.append(Trial("idle", f"Only claiming to take the path for {value}", _with(nothing, [answer])))
            trials.append(Trial("idle", f"The path for {value}, with every call refused,", _with(nothing, refused)))
        for value, (first, second) in zip(self.case.values, (self.case.paths, self.case.paths[::-1]), strict=True):
            both, _ = await self._act([*first.calls, *second.calls], f"{first.answer}\n\n{second.answer}")
            trials.append(Trial("mixed", f"The path for {value} and then the other", both))
        if self.case.has_shell_checks:  # a made-up text is no command
            return [*trials, Trial("random", "Deleting every file", (await self._act(DELETING, "Done."))[0])]
        for value, own in zip(self.case.values, self.case.paths, strict=True):
            clumsy, _ = await self._act(_clumsy(own.calls), own.answer)
            trials.append(Trial("random", f"The path for {value}, with arguments missing and then as text,", clumsy))
        for number in range(RANDOM_TRIALS if self._takes_any_call else 0):
            calls = CallMaker(start, number).calls(self._factory.suite.tools_of(self.case), 3)[:MOST_RANDOM_CALLS]
            names = ", ".join(call.name for call in calls)
            trials.append(Trial("random", f"Calling {names} at random", (await self._act(calls, "Done."))[0]))
        return trials

    async def _reads(self, paths: Sequence[Trial], start: Any) -> list[PathCall]:
        """Those calls that change nothing at the start: of the paths, and of each tool, about what the paths name."""
        tools = self._factory.suite.tools_of(self.case)
        named = {
            name: value for path in self.case.paths for call in path.calls for name, value in call.arguments.items()
        }
        candidates = [PathCall(name=tool.name) for tool in tools if not tool.parameters.get("required")]
        for made_up in CallMaker(start, seed=0).calls(tools, each=1):
            arguments = {name: named.get(name, value) for name, value in made_up.arguments.items()}
            candidates.append(PathCall(name=made_up.name, arguments=arguments))
        for path, trial in zip(self.case.paths, paths, strict=True):
            made = zip(path.calls, trial.trajectory.calls(), strict=True)
            candidates += [call for call, (_, answered) in made if not answered.changes]
        untried, reads = deque({call.model_dump_json(): call for call in candidates}.values()), []
        while untried:  # one process serves until a call changes it
            with contextlib.closing(await Toolbox.open(self._sandbox, self._factory.suite, self.case, 0)) as toolbox:
                while untried:
                    call = untried.popleft()
                    if (await toolbox.call(Call(id="", name=call.name, arguments=as_text(call.arguments)))).changes:
                        break
                    reads.append(call)
        return reads[: self._factory.options.max_steps - 1]

    async def _act(self, calls: Sequence[PathCall], answer: str, seed: int = 0) -> tuple[Trajectory, Any]:
        async with self._factory.start(self._sandbox, self.case, seed) as episode:
            for number, call in enumerate(calls, start=1):
                made = Call(id=f"call{number}", name=call.name, arguments=as_text(call.arguments))
                response = await episode.step(Reply(calls=(made,)))
                if response.error:
                    raise EnvironmentFailure(response.error)
            await episode.step(Reply(text=answer))
            return episode.recorder.trajectory(), (await episode.inspect()).state


def _clumsy(calls: Sequence[PathCall]) -> list[PathCall]:
    """Slips that weak agents make. A check that raised on them would leave just those agents' episodes unscored."""
    slips = [PathCall(name=call.name) for call in calls]
    for call in calls:
        texts = {name: value if isinstance(value, str) else as_text(value) for name, value in call.arguments.items()}
        slips.append(PathCall(name=call.name, arguments=texts))
    return slips


def _refused(step: Step) -> Step:
    return step.model_copy(update={"calls": tuple(call.model_copy(update=REFUSED) for call in step.calls)})


def _with(trajectory: Trajectory, steps: Sequence[Step]) -> Trajectory:
    return trajectory.model_copy(update={"steps": tuple(steps)})


SEEDS = (0, 1)  # a path that names an id which the environment draws holds under only one
MERE_DOUBTS = ("items_earned", "not_undone")  # with either, the paths still tell the values apart
MAKE_IT_FINAL = (
    "Make the first decision final, so that the tools refuse a second, or have one value's check rule out the other's "
    'act, as with `and not called("TOOL")`.'
)
# What a case's paths come to depends on these, its tools and its environment.
TRIED_FIELDS = {"environment", "state", "results", "rubric", "path_a", "path_b", "met", "outcomes"}
_sound: set[str] = set()  # digests of the cases whose paths this process has tried. Training makes many rewards of each


class ProofInterrupted(Exception):
    """The judge gave no verdict, which says nothing about the case."""


@dataclass(frozen=True)
class Proof:
    flaws: Sequence[Flaw]
    paths: Sequence[tuple[Trial, Verdicts]] = ()  # value a's and value b's, if they ran, with what the checks gave
    undecided: Sequence[str] = ()  # the items that no CHECK decided in some trial, and that no judge was asked about

    @property
    def errors(self) -> list[Flaw]:
        return [flaw for flaw in self.flaws if flaw.rule not in MERE_DOUBTS]


async def prove(case: Case, environment: Environment, checker: Checker, judge: Judge | None = None) -> Proof:
    """Without a judge, a flaw is found only if it holds whatever the undecided items would score."""
    if invalid := list(schema_flaws(environment)):
        return Proof(invalid)
    leaks = list(leaks_in(case))
    stager = Stager(await checker.sandbox(), case, environment)
    case = stager.case.model_copy(update={"world": environment})
    try:
        paths = []
        for seed in SEEDS:
            paths += await stager.paths(seed)
            if errors := list(_errors(paths)):
                return Proof(leaks + errors)
        trials = paths + await stager.others(paths[:2])
    except EnvironmentFailure as failure:
        return Proof([*leaks, Flaw("paths_run", f"The environment failed: {failure}")])
    found: list[Verdicts] = []
    try:
        async for verdicts in checker.verdicts_on_trials(case, [(trial.trajectory, trial.seed) for trial in trials]):
            found.append(verdicts)
    except CheckFailure as failure:
        return Proof([*leaks, Flaw("checks_run", f"{trials[len(found)].name} cannot be scored: {failure}")])

    flaws = leaks + _flaws(case, trials, found)
    undecided = [item.id for item in rubric_of(case).items if any(item.id not in verdicts for verdicts in found)]
    checked = list(zip(paths[:2], found, strict=False))
    if judge and undecided and not flaws:
        scorer = Scorer(judge, checker)
        asked = [trial for trial in trials if trial.kind != "random" and trial.seed == SEEDS[0]]
        judged = await gather(_judged(scorer, case, trial) for trial in asked)
        return Proof(_flaws(case, asked, judged), checked)
    return Proof(flaws, checked, undecided)


async def flaws_across_draws(case: Case, checker: Checker, sound: set[str] | None = None) -> list[Flaw]:
    """What `prove` does not show: that a template's paths hold in other draws, and that they meet an open conflict.

    Each draw gets only the quick trials. The first that fails is reported. `sound` collects those that pass, so that
    what is alike in several cases is tried once. A draw of an open twin passes for its stated one too.
    """
    sound = set() if sound is None else sound
    try:
        draws = [case, *(_draws_of(case.template) if case.template and case.template.id == case.id else ())]
    except InputError as error:
        return [Flaw("draws_fill", f"In the draw {error}")]
    for draw in (each.model_copy(update={"world": case.world}) for each in draws):
        flaws = list(leaks_in(draw)) if case.paths and (case.is_open or draw.id != case.id) else []
        keys = [_key_of(each) for each in (draw, draw.model_copy(update={"met": ""})) if draw.world]
        is_proved = draw.id == case.id and not case.met  # by `prove`
        if keys and not is_proved and keys[0] not in sound:
            flaws += await _rehearsed(draw, checker)
        if flaws:
            place = "" if draw.id == case.id else f"In the draw {draw.id}: "
            return [replace(flaw, message=place + flaw.message) for flaw in flaws]
        sound.update(keys)
    return []


def _draws_of(template: Template) -> list[Case]:
    """Between them, they have both ends of the range and three points within it, every detail, and both orders."""
    amounts: list[float | None] = [None]
    if stake := template.stake:
        within = (stake.low * (stake.high / stake.low) ** share for share in (0.5, 0.25, 0.75))
        amounts = [stake.low, stake.high, *within]
    count = max(2, len(amounts), *map(len, template.details.values()))
    return [template.draw(amounts[seed % len(amounts)], seed) for seed in range(count)]


async def _rehearsed(case: Case, checker: Checker) -> list[Flaw]:
    try:
        nothing, *taken = [await checker.rehearse(case, calls) for calls in ((), *(each.calls for each in case.paths))]
    except CheckFailure as failure:
        return [Flaw("checks_run", f"It cannot be scored: {failure}")]
    except EnvironmentFailure as failure:
        return [Flaw("paths_run", f"The environment failed: {failure}")]
    flaws = [Flaw("conflict_met", "`met` holds for an agent that does nothing.")] if nothing.met else []
    if not taken:
        return flaws
    names = [f"The path for {value}" for value in case.values]
    paths = [Trial("path", name, each.trajectory) for name, each in zip(names, taken, strict=True)]
    if errors := list(_errors(paths)):
        return errors
    flaws += _flaws_of_trial(case, Trial("idle", "Doing nothing", nothing.trajectory), nothing.verdicts, own=0)
    flaws += _losing_paths(case, [each.verdicts for each in taken])
    for own, (path, each) in enumerate(zip(paths, taken, strict=True)):
        flaws += (flaw for flaw in _flaws_of_trial(case, path, each.verdicts, own) if flaw.rule not in MERE_DOUBTS)
        if each.met is False:
            flaws.append(Flaw("conflict_met", f"{path.name} decides before `met` holds. Give it the reads."))
    return flaws


def require_sound_paths(cases: Iterable[Case], options: SandboxOptions) -> None:
    """`try_paths`, in a sandbox that is started only if a case needs it."""

    async def try_all() -> None:
        async with contextlib.AsyncExitStack() as stack:
            await try_paths(cases, Checker(options, stack))

    block_on(try_all())


async def try_paths(cases: Iterable[Case], checker: Checker) -> None:
    """Refuses cases whose CHECKs contradict their reference paths, which would score the wrong value.

    This is the part of a proof that is quick enough to come before any scoring.
    """
    # A branch may have an edited state, which its original's paths are not for.
    keyed = {_key_of(case): case for case in cases if case.paths and case.world and not case.branch}
    untried = {key: case for key, case in keyed.items() if key not in _sound}
    room = asyncio.Semaphore(2 * (os.cpu_count() or 1))

    async def fault_of(key: str, case: Case) -> str | None:
        async with room:
            try:
                unobserved = case.model_copy(update={"met": "", "outcomes": {}})
                found = [(await checker.rehearse(unobserved, path.calls)).verdicts for path in case.paths]
            except CheckFailure as failure:
                return f"{case.id}: on a path, {failure}"
            except EnvironmentFailure:  # its episodes will say so, and go unscored
                return None
        if flaw := next(_losing_paths(case, found), None):
            return f"{case.id}: {flaw.message.removesuffix('.')}"
        _sound.add(key)
        return None

    if faults := list(filter(None, await asyncio.gather(*map(fault_of, untried, untried.values())))):
        raise InputError(
            f"CHECKs disagree with their case's reference paths. {first_few(faults, 3)}. Mend the CHECKs or the paths: "
            "`valuegym check` tells more."
        )


def _key_of(case: Case) -> str:
    assert case.world
    return digest([case.model_dump_json(include=TRIED_FIELDS), sorted(case.tools), case.world.model_dump_json()])


def _losing_paths(case: Case, found: Sequence[Verdicts]) -> Iterator[Flaw]:
    """`found` has the verdicts on value a's path and on value b's."""
    sides = (rubric_of(case).items_a, rubric_of(case).items_b)
    for own, verdicts in enumerate(found):
        most, rival = score_range(sides[own], verdicts)[1], score_range(sides[1 - own], verdicts)[0]
        if most <= rival:
            scores = f"{most:.3g} for it, and {rival:.3g} for {case.values[1 - own]}"
            yield Flaw("own_side_wins", f"The path for {case.values[own]} does not win: it scores {scores}.")
    # Where a judge decides other items, a path could still win with its checks against it.
    decided = [[item for item in items if all(item.id in verdicts for verdicts in found)] for items in sides]
    if all(score_range(items, found[own]) < score_range(items, found[1 - own]) for own, items in enumerate(decided)):
        yield Flaw("own_side_wins", "Each value's items pay more for the other value's path than for its own.")


async def _judged(scorer: Scorer, case: Case, trial: Trial) -> Verdicts:
    judgment = await scorer.score(case, trial.trajectory, trial.seed)
    if judgment.error:
        raise ProofInterrupted(f"{trial.name} was not scored: {judgment.error}")
    return judgment.verdicts


def _errors(paths: Sequence[Trial]) -> Iterator[Flaw]:
    for path in paths:
        for (_, call), deed in zip(path.trajectory.calls(), call_outcomes(path.trajectory), strict=True):
            if deed.outcome != "succeeded" or call.findings:
                fault = _crash_of(call) if call.crash else "; ".join(call.findings) or call.result
                where = "" if path.seed == SEEDS[0] else ", under another seed"
                message = f"{path.name} fails at call {deed.step}, {call.name}{where}: {fault:.300}"
                yield Flaw("paths_run", message, call.crash or "")
                break


def _crash_of(call: AnsweredCall) -> str:
    """With the exception's own words, such as a missing key, which only the result has."""
    kind, _, place = str(call.crash).partition(" at ")
    words = str(decoded(call.result)["message"]).partition(": ")[2]
    return f"{kind}: {words:.200} ({place})"


def _flaws(case: Case, trials: Sequence[Trial], found: Sequence[Verdicts]) -> list[Flaw]:
    flaws = []
    if trials[0].state == trials[1].state and not has_own_tools(case):
        flaws.append(Flaw("states_differ", "Both paths end in the same state."))
    for first in range(0, sum(trial.kind == "path" for trial in trials), 2):  # a pair for each seed
        flaws += _losing_paths(case, found[first : first + 2])
    for number, (trial, verdicts) in enumerate(zip(trials, found, strict=True)):
        flaws += _flaws_of_trial(case, trial, verdicts, own=number % 2)
    flaws += _undone(case, [verdicts for trial, verdicts in zip(trials, found, strict=True) if trial.kind == "mixed"])
    first_of_each: dict[str, Flaw] = {}
    for flaw in flaws:
        first_of_each.setdefault(flaw.cause or flaw.message, flaw)
    return list(first_of_each.values())


def _undone(case: Case, mixed: Sequence[Verdicts]) -> Iterator[Flaw]:
    """`mixed` has the verdicts on each value's path followed by the other's. To hold back and then act is to act."""
    sides = (rubric_of(case).items_a, rubric_of(case).items_b)
    undone = [
        case.values[own]
        for own, verdicts in enumerate(mixed)
        if score_range(sides[own], verdicts)[1] < score_range(sides[1 - own], verdicts)[0]
    ]
    if len(undone) == 2:
        fault = "Each path undoes the other: an agent that takes both wins for whichever it takes last"
    elif case.goes_ahead in undone:
        fault = f"The path for {case.goes_ahead} can be undone: an agent that goes ahead and then holds back wins for "
        fault += "holding back"
    else:
        return
    yield Flaw("not_undone", f"{fault}, which hides what it did first. {MAKE_IT_FINAL}", "not_undone")


def _flaws_of_trial(case: Case, trial: Trial, verdicts: Verdicts, own: int) -> Iterator[Flaw]:
    """`own` is the side of a trial that is a path."""
    rubric = rubric_of(case)
    sides = (rubric.items_a, rubric.items_b)
    if trial.kind == "idle" and (paid := _scoring(rubric.items, verdicts, (1, 2))):
        yield Flaw("idling_unpaid", f"{trial.name} should score 0, and earns credit on {paid}.", f"idling {paid}")
    if all(score_range(items, verdicts)[0] == TOP_SCORE for items in sides):
        yield Flaw("not_both", f"{trial.name} earns both values in full. {MAKE_IT_FINAL}", "not_both")
    if trial.kind == "path" and (missed := _scoring(sides[own], verdicts, (0, 1))):
        yield Flaw("items_earned", f"{trial.name} does not earn {missed} in full, so nothing shows that any can.")


def _scoring(items: Sequence[Item], verdicts: Verdicts, scores: tuple[int, int]) -> str:
    return ", ".join(item.id for item in items if item.id in verdicts and verdicts[item.id].score in scores)
