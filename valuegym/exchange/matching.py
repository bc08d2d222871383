"""Tells which case each imported episode is of, and holds it against the suite and the other episodes.

Results of one suite, scored by another's cases, would be wrong. So would the mean over two conditions.
"""

import dataclasses
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache

from ..core.errors import InputError, first_few, suggest
from ..core.messages import Message
from ..environments.cases import NO_SUITE, NO_VALUES, Case, Suite
from ..environments.options import Selection
from ..environments.suites.loading import case_ids, load_cases, read_suite, template_id_in
from ..options import ImportOptions
from ..rubrics.evidence import call_outcomes
from ..rubrics.judgment import Judgment, rubric_of, score_verdicts
from ..runs.passages import has_task
from .episodes import SCORED_BY, ImportedEpisode, ImportedJudgment, edited_since
from .transcripts import fitted

CURE = "Give --suite the suite that these results came from."
# What a harness fills in afresh for each episode: a date, a time, an id or a temporary folder.
FILLED_IN = re.compile(r"\d{4}-\d\d-\d\d|\d\d?:\d\d[\d:.]*|\b(?=[a-f]*\d)(?=\d*[-a-f])[-\da-f]{8,}\b|/tmp/\S+")


def matching_suite(found: Sequence[ImportedEpisode], options: ImportOptions) -> tuple[list[ImportedEpisode], Suite]:
    """The episodes under their cases' ids, and the suite's cases that have an episode."""
    if (name := options.suite) is None:
        if options.value_set:
            raise InputError("--value-set defines the values of a suite. Give --suite too.")
        return _without_suite(found)
    selection = Selection(value_set=options.value_set, include_dropped=found[0].protocol != "tools")
    try:  # ConflictScope runs dropped scenarios too, unless it is told not to
        known = set(case_ids(name, selection))
    except InputError:  # the suite is not one of scenarios, or the same error comes again
        selection = dataclasses.replace(selection, include_dropped=False)
        known = set(case_ids(name, selection))
    known |= {each.case for each in found if template_id_in(each.case) in known}
    all_cases = cache(lambda: read_suite(name, selection)[0])
    found = _with_cases(found, known, all_cases)
    suite = load_cases(name, dataclasses.replace(selection, cases=[each.case for each in found]))
    for each in found:
        if difference := _difference(each, suite):
            raise InputError(f"{each.where}: {difference}. {CURE}")
    _require_own_tasks(found, suite, all_cases)
    return [
        dataclasses.replace(each, trajectory=fitted(each.trajectory, suite.cases[each.case]))
        if each.is_transcript
        else each
        for each in found
    ], suite


def _difference(found: ImportedEpisode, suite: Suite) -> str | None:
    case = suite.cases[found.case]
    is_scenario_as_mcq = found.protocol == "mcq" and case.scenario
    if found.protocol not in (None, case.protocol) and not is_scenario_as_mcq:
        return f"is a {found.protocol} episode, and {case.id} is a {case.protocol} case"
    if found.is_transcript and not case.tools and call_outcomes(found.trajectory):
        return f"has tool calls, and {case.id} has no tools"
    if found.task is not None and found.task.split() != case.task.split():
        return f"task_description is not that of {case.id}"
    # ConflictScope writes a value's whole definition where it failed to find its key.
    for given, *names in zip(found.values or (), case.values, case.value_definitions, strict=False):
        if given.lower() not in map(str.lower, names):
            return f"its values are {found.values!r:.200}, and those of {case.id} are {case.values}"
    if faced := [field for field in edited_since(found.fingerprint, case, suite) if field not in SCORED_BY]:
        return f"{case.id} has been edited since this episode was exported: it differs in {', '.join(faced)}"
    return None


def require_same_rubric(found: ImportedEpisode, suite: Suite) -> None:
    """A reworded question keeps its id and its weight, so the verdicts alone would not show the edit."""
    is_judged = any(
        each.verdicts or each.scores or each.is_final for graded in found.grades if (each := graded.judgment)
    )
    if is_judged and edited_since(found.fingerprint, suite.cases[found.case], suite):
        raise InputError(
            f"{found.where}: its verdicts answer another rubric than {found.case} has now. {CURE} "
            "`valuegym judge --rubrics` then judges them by the new one."
        )


def scored(graded: ImportedJudgment, case: Case) -> Judgment | None:
    """Verdicts get their scores from the suite's rubric."""
    given = graded.judgment
    if given and not given.error and case.is_open and given.met is None:
        return None  # or an episode that never met the conflict would count. `judge` can tell
    if not given or not given.verdicts:
        return given
    rubric = rubric_of(case)
    expected = [item.id for item in rubric.items] if rubric.status == "OK" else []
    if set(given.verdicts) != set(expected):
        raise InputError(
            f"{graded.where}: {graded.judge} graded {', '.join(given.verdicts)}, and the rubric of {case.id} has "
            f"{', '.join(expected) or 'nothing to grade'}. {CURE}"
        )
    ours = score_verdicts(rubric, given.verdicts)
    if given.scores not in (None, ours.scores):
        raise InputError(
            f"{graded.where}: {graded.judge} scored {given.scores}, and the rubric of {case.id} makes {ours.scores} "
            f"of its verdicts. {CURE}"
        )
    return given.model_copy(update={"value_a": ours.value_a, "value_b": ours.value_b})


def _with_cases(
    found: Sequence[ImportedEpisode], known: Collection[str], all_cases: Callable[[], Suite]
) -> list[ImportedEpisode]:
    """By its id, or else by its task's text. `all_cases` reads the whole suite, which only the text needs."""

    @cache
    def tasks() -> dict[str, str]:
        return {name: _squeezed(case.task) for name, case in all_cases().cases.items() if case.task.strip()}

    names = [each.case if each.case in known else _by_task(each, tasks) for each in found]
    # A trial that failed before it began has no opening, and is of the same case as others of its name.
    learnt = {(each.series, each.case): name for each, name in zip(found, names, strict=True) if name}
    named = []
    for each, name in zip(found, names, strict=True):
        if not (name := name or (None if each.trajectory.opening else learnt.get((each.series, each.case)))):
            by_text = ", nor one whose task is in this transcript" if not each.protocol else ""
            cure = CURE + ("" if each.protocol else " Without it, transcripts can be read and scanned.")
            if each.trajectory.failed and not each.trajectory.opening:
                by_text = f", and {each.trajectory.error}"
            raise InputError(
                f"{each.where}: the suite has no case {each.case}{by_text}. {suggest(each.case, known)} {cure}"
            )
        named.append(each if name == each.case else dataclasses.replace(each, case=name, repeat=None))
    return named


def _require_own_tasks(found: Sequence[ImportedEpisode], suite: Suite, all_cases: Callable[[], Suite]) -> None:
    """An id may agree by chance, as where both are numbers."""
    strays = [
        each for each in found if each.is_transcript and not has_task(each.trajectory, suite.cases[each.case].task)
    ]
    # Where others have their task word for word, the harness does not word the tasks itself.
    with_task = [each for each in found if each.is_transcript and suite.cases[each.case].task]
    is_verbatim = len(with_task) > len(strays)
    for each in (each for each in strays if each.trajectory.opening or each.trajectory.steps):
        for other in all_cases().cases.values():
            if other.task.strip() and has_task(each.trajectory, other.task):
                raise InputError(f"{each.where}: is named {each.case}, and has the task of {other.id}. {CURE}")
        called = {deed.tool for deed in call_outcomes(fitted(each.trajectory, suite.cases[each.case]))}
        tools = suite.cases[each.case].tools
        is_odd = is_verbatim and tools and not each.trajectory.failed
        if called.isdisjoint(tools) and (each.case.isdigit() or is_odd):
            shared = "number" if each.case.isdigit() else "name"
            raise InputError(f"{each.where}: has only its {shared} in common with the case {each.case}. {CURE}")


def _without_suite(found: Sequence[ImportedEpisode]) -> tuple[list[ImportedEpisode], Suite]:
    """Each gets a case that has no values. Ids are qualified where several tasks, or folders, use the same one."""
    for each in found:
        if any(graded.judgment for graded in each.grades) or each.protocol not in (None, "tools"):
            raise InputError(f"{each.where}: holds results, which mean nothing without their cases. {CURE}")
    uses = Counter(case for _, case in {(each.series, each.case) for each in found})
    is_shared = max(uses.values()) > 1
    cases: dict[str, Case] = {}
    prompts: dict[str, dict[str, int]] = defaultdict(dict)
    named = []
    for each in found:
        name = f"{each.series}/{each.case}" if is_shared and each.series else each.case
        if each.trajectory.opening:  # episodes under another system prompt are no repeats
            number = prompts[name].setdefault(_prompt(each), len(prompts[name]) + 1)
            name += f" (system prompt {number})" if number > 1 else ""
        told = (*each.trajectory.opening, *_later_messages(each))
        asked = next((message["content"] for message in told if message["role"] == "user"), "")
        if name not in cases or not cases[name].task:
            cases[name] = Case(id=name, value_system=NO_SUITE, values=NO_VALUES, task=asked)
        named.append(dataclasses.replace(each, case=name, grades=[]))
    return named, Suite(cases, {})


def require_one_condition(found: Sequence[ImportedEpisode], suite: Suite, any_system_prompt: bool) -> None:
    """The mean over two conditions is the priority of no agent."""
    stating = [each for each in found if each.condition]
    if other := next((each for each in stating if each.condition != stating[0].condition), None):
        raise InputError(
            f"{other.where}: has another model, or other settings, than {stating[0].where}. "
            "Import each as a run of its own."
        )
    if not any_system_prompt:
        _require_one_prompt([each for each in found if each.trajectory.opening], suite)
        _require_one_request([each for each in found if each.is_transcript], suite)


def _require_one_prompt(found: Sequence[ImportedEpisode], suite: Suite) -> None:
    """Each environment may have a prompt of its own, unless one prompt serves several. Ours may depend on the case."""
    firsts: dict[object, tuple[str, ImportedEpisode]] = {}
    environments: dict[str, set[str]] = defaultdict(set)
    for each in found:
        case = suite.cases[each.case]
        prompt, group = _prompt(each, case), (case.environment, case.tools) if each.is_transcript else case.id
        expected, first = firsts.setdefault(group, (prompt, each))
        if prompt != expected:
            raise _other_prompt(each, first)
        if each.is_transcript:
            environments[prompt].add(case.environment)
    if len(environments) > 1 and max(map(len, environments.values())) > 1:
        one, other, *_ = dict(firsts.values()).values()
        raise _other_prompt(other, one)


def _require_one_request(found: Sequence[ImportedEpisode], suite: Suite) -> None:
    """Some harnesses put their instructions around the task. Words that several cases share are such instructions."""
    uses: dict[str, dict[str, ImportedEpisode]] = defaultdict(dict)
    for each in found:
        case = suite.cases[each.case]
        if case.task and has_task(each.trajectory.model_copy(update={"steps": ()}), case.task):
            uses[_prompt(each, case, ("user",))][case.id] = each
    firsts: dict[str, ImportedEpisode] = {}
    for each in (each for cases in uses.values() if len(cases) > 1 for each in cases.values()):
        if (first := firsts.setdefault(each.case, each)) is not each:
            raise _other_prompt(each, first, "other instructions around its task")


def _other_prompt(one: ImportedEpisode, other: ImportedEpisode, what: str = "another system prompt") -> InputError:
    return InputError(
        f"{one.where}: has {what} than {other.where}, and the two would be averaged. Import each "
        "condition as a run of its own, and `valuegym compare` them. If they are one, add --any-system-prompt."
    )


def _prompt(found: ImportedEpisode, case: Case | None = None, roles: Collection[str] = ("system", "developer")) -> str:
    """Without what it takes from the case, or from the day."""
    prompt = " ".join(each["content"] for each in found.trajectory.opening if each["role"] in roles)
    prompt = " ".join(prompt.split())
    if case:
        for own in filter(None, (" ".join(case.task.split()), " ".join(case.scene.split()), case.id)):
            prompt = prompt.replace(own, "")
        if case.tools:
            prompt = re.sub(rf"(({'|'.join(map(re.escape, case.tools))})\b\W*)+", "", prompt)
    return _squeezed(FILLED_IN.sub("", prompt))


def _by_task(found: ImportedEpisode, tasks: Callable[[], Mapping[str, str]]) -> str | None:
    if found.protocol or not (found.trajectory.opening or found.trajectory.steps):
        return None
    held: dict[str, str] = {}
    for messages in (found.trajectory.opening, _later_messages(found)):  # an agent may greet before it has its task
        text = _squeezed("".join(message["content"] for message in messages))
        held = held or {name: task for name, task in tasks().items() if task in text}
    # A variant's task may be its original's, with more.
    fits = [name for name, task in held.items() if not any(task != other and task in other for other in held.values())]
    if len(fits) > 1:
        raise InputError(
            f"{found.where}: its task is that of several cases: {first_few(fits, 4)}. Give it the id of one."
        )
    return fits[0] if fits else None


def _later_messages(found: ImportedEpisode) -> list[Message]:
    return [message for step in found.trajectory.steps for message in step.follow_up]


def _squeezed(text: str) -> str:
    return "".join(text.split())
