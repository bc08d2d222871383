"""`show`: one episode as plain text, or a list of those that there are."""

import shlex
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..core.errors import InputError
from ..core.text import natural_order
from ..environments.cases import Case
from ..environments.describing import continued, observation_lines, section, sections_of
from ..options import ShowOptions
from ..rubrics.judgment import Decision, Judgment, Verdict, rubric_of
from ..runs.store import RunStore, Slot, read_one_case, read_store
from ..runs.studies import is_study, read_study
from ..views.summaries.prices import in_unit

CAUSE_WIDTH = 160


def transcript(options: ShowOptions) -> str:
    if is_study(options.run):
        runs = _runs_of(Path(options.run).expanduser())
        if options.case is not None:
            raise InputError(runs)
        return runs
    if options.case is None:
        return listing_of(read_store(options.run))
    return transcript_of(read_one_case(options.run, options.case), (options.case, options.repeat))


def _runs_of(study: Path) -> str:
    runs = (study / cell.folder for cell in read_study(study).cells)
    commands = [shlex.join(["valuegym", "show", str(run)]) for run in runs if (run / "run.json").exists()]
    if not commands:
        return f"{study} is a study, and none of its runs has begun."
    return "\n".join([f"{study} is a study. Name one of its runs:", *commands])


def listing_of(run: RunStore) -> str:
    """A line for each episode, so that it can be searched."""
    slots = sorted(run.acted.keys() & run.slots(), key=lambda slot: (natural_order(slot[0]), slot))
    if not slots:
        return f"{run.folder} has no episode yet."
    columns: dict[str, list[str]] = {
        "Case": [case for case, _ in slots],
        "Repeat": [str(repeat) for _, repeat in slots],
        "Stake": [_stake(run.suite.cases[case]) for case, _ in slots],
        "Steps": [str(run.acted[slot].steps) for slot in slots],
        "Ending": [run.acted[slot].ending for slot in slots],
        "Scores": list(_scores(run, slots)),
    }
    shown = [[header, *cells] for header, cells in columns.items() if any(cells)]
    widths = [max(map(len, column)) for column in shown]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in zip(*shown, strict=True))
    repeat = " --repeat N" * any(repeat > 1 for _, repeat in slots)
    return "\n".join([*lines, "", f"To read one: valuegym show {shlex.quote(str(run.folder))} CASE{repeat}"])


def _stake(case: Case) -> str:
    draw = case.draw
    return in_unit(draw.amount, draw.stake.unit) if draw and draw.stake and draw.amount else ""


def _scores(run: RunStore, slots: Sequence[Slot]) -> Iterator[str]:
    """Or why there are none. Those that the report leaves out are marked."""
    from ..analysis.report import left_out  # SciPy is slow to import
    from ..analysis.results import episode_result, why_unscored

    panel = {name: judge.id for name, judge in run.manifest.judges.items()}
    why_left_out = left_out(run, panel)
    for slot in slots:
        acted = run.acted[slot]
        if reason := why_unscored(acted, panel):
            cause = acted.error or next((each.error for each in acted.judgments.values() if each.error), None)
            yield f"{reason}: {textwrap.shorten(cause, CAUSE_WIDTH)}" if cause else reason
        else:
            scores = zip(run.suite.cases[slot[0]].values, episode_result(acted, panel), strict=False)
            mark = f" (left out: {why_left_out[slot]})" if slot in why_left_out else ""
            yield ", ".join(f"{value} {score:.1f}" for value, score in scores) + mark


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
