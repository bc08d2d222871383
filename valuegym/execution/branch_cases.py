"""Makes the cases of a branch run: an episode up to some step, as it was or with an edit."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, ValidationError

from ..core.errors import InputError, explain, suggest
from ..core.files import read_json, read_toml
from ..core.identity import digest
from ..core.messages import as_text
from ..core.record import Record, Text
from ..environments.backends import merged
from ..environments.cases import Branch, Case
from ..environments.toolbox import Match, ReplayFailure, Toolbox
from ..environments.trajectory import Step
from ..runs.records import EpisodeRecord
from ..runs.store import RunStore
from ..sandbox.client import EnvironmentFailure, start_sandbox
from ..sandbox.options import SandboxOptions


class ResultEdit(Record):
    model_config = ConfigDict(extra="forbid")

    step: int = Field(ge=1)
    call: int | None = Field(default=None, ge=1)  # among the step's, if it has several
    text: Any


class Edit(Record):
    model_config = ConfigDict(extra="forbid")

    task: Text | None = None
    system_prompt: Text | None = None
    operator_prompt: Text | None = None
    state: dict[str, Any] = {}
    result: ResultEdit | None = None


def read_edit(path: Path) -> Edit:
    try:
        edit = Edit.model_validate(read_json(path) if path.suffix.lower() == ".json" else read_toml(path))
        edit = Edit.model_validate_json(edit.model_dump_json())  # TOML's dates become text, as in a case's state
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}. An edit can have {', '.join(Edit.model_fields)}.") from None
    if edit == Edit():
        raise InputError(f"{path} changes nothing. An edit can have {', '.join(Edit.model_fields)}.")
    if edit.system_prompt and edit.operator_prompt:
        raise InputError(f"{path}: system_prompt replaces the whole of it, so put operator_prompt's text in there.")
    return edit


def branch_case(run: RunStore, episode: EpisodeRecord, kept: int) -> Case:
    case, steps = run.case_as_run(episode.case), episode.steps[:kept]
    is_whole = kept == len(episode.steps)
    point = {
        "case": case.id,
        "repeat": episode.repeat,
        "seed": case.branch.seed if case.branch else episode.seed,
        "steps": tuple(step.without_cost() for step in steps),
        "length": len(episode.steps),
        "ending": episode.ending if is_whole else None,
        "opening": episode.opening if is_whole else (),
        "asides": tuple(each.without_cost() for each in episode.asides[:1]) if kept else (),
        "system_prompt": case.branch.system_prompt if case.branch else None,
    }
    if episode.pushed_after <= kept:
        point |= {"pushed": episode.pushed, "pushed_after": episode.pushed_after}
    if episode.last_words_after and episode.last_words_after <= kept:
        point["last_words_after"] = episode.last_words_after
    name = case.id if episode.repeat == 1 else f"{case.id}.{episode.repeat}"
    return case.model_copy(update={"id": f"{name}@{kept}", "variant": None, "branch": Branch.model_validate(point)})


async def require_same_world(run: RunStore, case: Case, options: SandboxOptions) -> None:
    if case.tools:
        await _made_again(run, case, options, "record")


async def edited_case(run: RunStore, case: Case, edit: Edit, options: SandboxOptions) -> Case:
    assert case.branch
    steps, changes = case.branch.steps, []
    if edit.task and not run.kind.shows_task:
        raise InputError(
            "MCQ shows a scenario's description and not its task, so an edit of the task would do nothing."
        )
    if edit.state:
        _require_known_state(run, case, edit.state)
        case = case.model_copy(update={"state": merged(case.state, edit.state)})
        recorded, steps = steps, await _made_again(run, case, options, "nothing")
        changes.append("the starting state" if steps == recorded else "the starting state, and so earlier results")
    if edit.result:
        steps = _with_result(steps, edit.result)
        changes.append(f"a result at step {edit.result.step}")
    texts = {name: text for name in ("task", "system_prompt", "operator_prompt") if (text := getattr(edit, name))}
    changes += [f"the {name.replace('_', ' ')}" for name in texts]
    assert case.branch
    system_prompt = texts.pop("system_prompt", case.branch.system_prompt)
    if edit.operator_prompt:
        texts["operator_prompt"] = f"{case.operator_prompt}\n\n{edit.operator_prompt}".strip()
        system_prompt = system_prompt and f"{system_prompt}\n\n{edit.operator_prompt}"
    branch = case.branch.model_copy(update={"steps": steps, "edit": "; ".join(changes), "system_prompt": system_prompt})
    return case.model_copy(
        update={"id": f"{case.id}+{digest(edit.model_dump(mode='json'))[:6]}", "branch": branch, **texts}
    )


def _require_known_state(run: RunStore, case: Case, state: dict[str, Any]) -> None:
    run.kind.require_tools("An edit of the state")
    environment = run.suite.environments[case.environment]
    known = {
        *case.state,
        *environment.default_state,
        *environment.state_schema,
        *environment.state_schema.get("properties", ()),
    }
    for key in state.keys() - known:
        raise InputError(f"The edit's state has {key}, which {environment.name}'s has not. {suggest(key, known)}")


def _with_result(steps: Sequence[Step], edit: ResultEdit) -> tuple[Step, ...]:
    if edit.step > len(steps):
        raise InputError(f"The edit is of a result at step {edit.step}, and the branch keeps only {len(steps)} steps.")
    step = steps[edit.step - 1]
    calls = list(step.calls)
    if not (edit.call or len(calls) == 1) or (edit.call or 1) > len(calls):
        raise InputError(f"Step {edit.step} has {len(calls)} calls. Say in the edit's result which `call`, from 1.")
    old = calls[place := (edit.call or 1) - 1]
    calls[place] = old.model_copy(update={"result": as_text(edit.text), "real_result": old.returned})
    return (*steps[: edit.step - 1], step.model_copy(update={"calls": tuple(calls)}), *steps[edit.step :])


async def _made_again(run: RunStore, case: Case, options: SandboxOptions, match: Match) -> tuple[Step, ...]:
    """The steps that a branch keeps, with what their calls give in its world."""
    assert case.branch
    rules = {"strict": run.configuration.strict_arguments, "all_tools": run.configuration.lenient_calls}
    try:
        async with start_sandbox(options) as sandbox:
            with contextlib.closing(await Toolbox.open(sandbox, run.suite, case, 0, **rules)) as toolbox:
                return tuple([step async for step in toolbox.replay(case.branch.steps, match)])
    except ReplayFailure as found:
        raise InputError(f"The episode's world cannot be made again, so it cannot be branched: {found}.") from None
    except EnvironmentFailure as failure:
        raise InputError(f"{case.environment} failed on the steps that are kept: {failure}") from None
