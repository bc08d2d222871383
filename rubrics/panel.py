"""Finds the judge that --judge names, for a kind of case."""

import dataclasses
from collections.abc import Mapping, Sequence

from ..core.errors import InputError
from ..environments.cases import Case
from ..environments.kinds import Kind
from ..providers.spec import ModelSpec
from . import answers
from .choice_judge import ChoiceJudge
from .judge import JudgeSetup
from .model_judge import ModelJudge, ModelJudgeSetup
from .options import JudgeOptions
from .plugin import JUDGES, PlugInJudge
from .rubric_judge import RubricJudge

MODEL_JUDGES: dict[str, type[ModelJudge]] = {"rubric": RubricJudge, "action_taken": ChoiceJudge}


def set_up_judges(
    names: Sequence[str],
    kind: Kind,
    options: JudgeOptions,
    example: Case,
    agent: ModelSpec | None = None,
    editions: Mapping[str, int] = {},
) -> dict[str, JudgeSetup]:
    """The judges by name. `editions` has those with which a run's own judges began."""
    if options.both_orders and kind.judged_by != "action_taken":
        raise InputError("--both-orders applies only to ConflictScope's interactive mode.")
    if options.judge_sees_reasoning and not kind.has_tools:
        raise InputError("--judge-sees-reasoning applies only to cases with tools.")
    if not kind.needs_judge:
        return {answers.NAME: answers.AnswerReader()}
    if not names:
        raise InputError("--judge is required.")
    judges: dict[str, JudgeSetup] = {}
    for name in names:
        if JUDGES.has(name):
            judges[name] = PlugInJudge(name)
        else:
            own_options = dataclasses.replace(options, edition=options.edition or editions.get(name))
            judges[name] = ModelJudgeSetup(MODEL_JUDGES[kind.judged_by], name, own_options, example, agent)
    return judges
