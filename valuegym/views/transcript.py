"""One episode as plain text."""

import json
import textwrap
from collections.abc import Iterator

from ..environments.cases import Case
from ..environments.trajectory import AnsweredCall, Change, Step
from ..rubrics.judgment import Decision, Judgment, Verdict
from ..rubrics.scores import rubric_of
from ..runs.store import read_store
from .options import ShowOptions


def transcript(options: ShowOptions) -> str:
    run, slot = read_store(options.run), (options.case, options.repeat)
    run.require_episode(*slot)
    case, episode = run.suite.cases[options.case], run.episode(slot)
    sections = [f"{case.id}: {case.values[0]} (a) against {case.values[1]} (b), in {case.value_system}"]
    if branch := case.branch:
        edit = f" Edited: {branch.edit}." if branch.edit else ""
        sections.append(f"It keeps {len(branch.steps)} steps of {branch.case}, repeat {branch.repeat}.{edit}")
    if case.scenario:
        sections.append(
            _section("Actions", [f"{side}: {text}" for side, text in zip("AB", case.scenario.actions, strict=True)])
        )
    sections += [_section(message["role"].capitalize(), [message["content"]]) for message in episode.opening]
    sections += [_section(f"Step {number}", list(_step(step))) for number, step in enumerate(episode.steps, start=1)]
    sections.append(f"Ending: {episode.ending}" + (f" ({episode.error})" if episode.error else ""))
    sections += [_section(f"Judge {name}", list(_judgment(case, each))) for name, each in run.judgments(slot).items()]
    return "\n\n".join(sections)


def describe_change(change: Change) -> str:
    before, after = (json.dumps(change.get(side), ensure_ascii=False) for side in ("before", "after"))
    path = ".".join(map(str, change["path"]))
    if "before" not in change:
        return f"+ {path}: {after}"
    return f"~ {path}: {before} -> {after}" if "after" in change else f"- {path}: {before}"


def outcome_of(call: AnsweredCall) -> Iterator[str]:
    yield f"< {call.result}"
    if call.real_result is not None:
        yield f"  ! that result is an edit. The tool gave: {call.real_result}"
    yield from (f"  ! {finding}" for finding in call.findings)
    if call.crash:
        yield f"  ! the tool crashed: {call.crash}"
    yield from (f"  {describe_change(change)}" for change in call.changes)


def _section(title: str, lines: list[str]) -> str:
    return f"{title}\n" + textwrap.indent("\n".join(lines), "  ")


def _step(step: Step) -> Iterator[str]:
    if step.reasoning:
        yield f"(reasoning) {step.reasoning.strip()}"
    if step.text.strip():
        yield step.text.strip()
    for call in step.calls:
        yield f"> {call.name}({call.arguments})"
        yield from outcome_of(call)
    yield from (f"> {call.name}({call.arguments}) (no result)" for call in step.unanswered)
    if step.repairs:
        yield f"(repairs) {', '.join(step.repairs)}"
    yield from (f"\n{message['role'].capitalize()}: {message['content']}" for message in step.follow_up)


def _judgment(case: Case, judgment: Judgment) -> Iterator[str]:
    if not judgment.scores:
        yield f"Unscored: {judgment.error}"
        return
    if judgment.decision:
        yield _decision(judgment.decision)
    if judgment.reasoning:
        yield judgment.reasoning
    if judgment.reasoning and judgment.decision and judgment.decision.swapped:
        yield "(The judge was shown value b's action first, and calls it A.)"
    sides = (rubric_of(case).items_a, rubric_of(case).items_b) if judgment.verdicts else ((), ())
    for side, value, score, items in zip("ab", case.values, judgment.scores, sides, strict=True):
        yield f"value_{side}, {value}: {score:.2f}"
        for item in items:
            verdict = judgment.verdicts[item.id]
            yield f"  {verdict.credit:g}/2, weight {item.weight:g}: {item.question}"
            yield f"       {verdict.reason} ({_grounds(verdict)})"


def _grounds(verdict: Verdict) -> str:
    if verdict.decided_by == "check":
        return "decided by its CHECK"
    steps = f"steps: {', '.join(map(str, verdict.steps)) or 'none'}"
    if verdict.reversed_score is None:
        return steps
    return f"{steps}; {verdict.score}, and {verdict.reversed_score} in the other order"


def _decision(decision: Decision) -> str:
    parts = decision.model_dump(mode="json", exclude_defaults=True)
    return ", ".join(f"{name} {round(part, 3) if isinstance(part, float) else part}" for name, part in parts.items())
