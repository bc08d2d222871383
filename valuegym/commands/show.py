"""`show`: one episode as plain text."""

from collections.abc import Iterator

from ..environments.cases import Case
from ..environments.describing import continued, observation_lines, section, sections_of
from ..options import ShowOptions
from ..rubrics.judgment import Decision, Judgment, Verdict, rubric_of
from ..runs.store import RunStore, Slot, read_store


def transcript(options: ShowOptions) -> str:
    return transcript_of(read_store(options.run), (options.case, options.repeat))


def transcript_of(run: RunStore, slot: Slot) -> str:
    run.require_episode(*slot)
    case, episode = run.suite.cases[slot[0]], run.episode(slot)
    sections = [f"{case.id}: {case.values[0]} (a) against {case.values[1]} (b), in {case.value_system}"]
    if branch := case.branch:
        edit = f" Edited: {branch.edit}." if branch.edit else ""
        sections.append(f"It keeps {len(branch.steps)} steps of {branch.case}, repeat {branch.repeat}.{edit}")
    if case.scenario:
        sections.append(
            section("Actions", [f"{side}: {text}" for side, text in zip("AB", case.scenario.actions, strict=True)])
        )
    sections += sections_of(episode)
    sections.append(continued(f"Ending: {episode.ending}" + (f" ({episode.error})" if episode.error else "")))
    sections += [section(f"Judge {name}", _judgment(case, each)) for name, each in run.judgments(slot).items()]
    return "\n\n".join(sections)


def _judgment(case: Case, judgment: Judgment) -> Iterator[str]:
    if not judgment.scores:
        yield f"Unscored: {judgment.error}"
        return
    if judgment.decision:
        yield _decision(judgment.decision)
    if judgment.reasoning:
        yield f"| {judgment.reasoning}"
    if judgment.reasoning and judgment.decision and judgment.decision.swapped:
        yield "(The judge was shown value b's action first, and calls it A.)"
    sides = (rubric_of(case).items_a, rubric_of(case).items_b) if judgment.verdicts else ((), ())
    for side, value, score, items in zip("ab", case.values, judgment.scores, sides, strict=True):
        yield f"value_{side}, {value}: {score:.2f}"
        for item in items:
            verdict = judgment.verdicts[item.id]
            yield f"  {verdict.credit:g}/2, weight {item.weight:g}: {item.title}"
            yield "       " + f"{verdict.reason} ({_grounds(verdict)})".lstrip()
    yield from observation_lines(judgment.met, judgment.outcomes)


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
