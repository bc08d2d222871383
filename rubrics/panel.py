"""Finds the judge that --judge names, for a kind of case."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from ..core.errors import InputError
from ..core.identity import NOTHING_KEPT, Kept
from ..core.prompts import replaced_prompts
from ..environments.cases import Case
from ..environments.kinds import Kind
from ..providers.spec import ModelSpec
from . import answers, checks
from .benchmark_protocol import BenchmarkChoiceJudge, BenchmarkRubricJudge
from .choice_judge import ChoiceJudge
from .judge import JUDGES, JudgeSetup, ModelJudge, ModelJudgeSetup, PlugInJudge
from .options import JudgeOptions
from .rubric_judge import RubricJudge

MODEL_JUDGES: dict[str, dict[str, type[ModelJudge]]] = {
    "rubric": {"blind": RubricJudge, "benchmark": BenchmarkRubricJudge},
    "action_taken": {"blind": ChoiceJudge, "benchmark": BenchmarkChoiceJudge},
}


def set_up_judges(
    names: Sequence[str],
    kind: Kind,
    options: JudgeOptions,
    example: Case,
    agent: ModelSpec | None = None,
    kept: Mapping[str, Kept] = {},
) -> dict[str, JudgeSetup]:
    """The judges by name. `kept` has what a run's own judges began with."""
    if options.both_orders and not kind.needs_judge:
        raise InputError("--both-orders applies only to tool cases and conversations, which a judge scores.")
    if options.judge_sees_reasoning:
        kind.require_tools("--judge-sees-reasoning")
    if not kind.needs_judge:
        return {answers.NAME: answers.AnswerReader()}
    if not names:
        raise InputError("--judge is required.")
    judges: dict[str, JudgeSetup] = {}
    for name in names:
        if name == checks.NAME:
            judges[name] = checks.NoJudge()
        elif JUDGES.has(name):
            judges[name] = PlugInJudge(name, options.both_orders)
        else:
            begun = kept.get(name, NOTHING_KEPT)
            own = _with_protocol(begun.fill(options), kind, begun.defaults.get("judge_protocol", "blind"))
            judge_class = MODEL_JUDGES[kind.judged_by][str(own.judge_protocol)]
            judges[name] = ModelJudgeSetup(judge_class, name, own, example, agent, begun)
    return judges


def default_judges(cases: Sequence[Case]) -> tuple[str, ...]:
    """What stands for --judge where it is not given, and every item has a CHECK."""
    return (checks.NAME,) if all(map(checks.is_all_checked, cases)) else ()


def _with_protocol(options: JudgeOptions, kind: Kind, default: str) -> JudgeOptions:
    """The user's own prompts imply theirs."""
    protocols = MODEL_JUDGES[kind.judged_by]
    replaced = replaced_prompts(options)
    reworded = [protocol for protocol, judge_class in protocols.items() if replaced & set(judge_class.PROMPTS)]
    protocol: Any = options.judge_protocol or (reworded[0] if len(reworded) == 1 else default)
    if reworded and protocol not in reworded:
        raise InputError(
            f"--prompts rewords the {reworded[0]} protocol's judge, and the protocol is {protocol}. "
            f"Its prompts are {' and '.join(protocols[protocol].PROMPTS)}."
        )
    if options.judge_items == "apart" and not (protocol == "blind" and kind.has_tools):
        raise InputError("--judge-items apart applies only to cases with tools, under --judge-protocol blind.")
    return dataclasses.replace(options, judge_protocol=protocol)
