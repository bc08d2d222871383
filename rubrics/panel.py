"""Chooses the kind of judge that a protocol calls for."""

from collections.abc import Sequence

from ..core.errors import InputError
from ..environments.cases import Case, Protocol
from ..providers.spec import ModelSpec
from . import answers
from .choice_judge import ChoiceJudge
from .judge import Judge
from .options import JudgeOptions
from .rubric_judge import RubricJudge


def make_judges(
    names: Sequence[str], protocol: Protocol, options: JudgeOptions, example: Case, agent: ModelSpec | None = None
) -> dict[str, Judge]:
    if options.both_orders and protocol != "chat":
        raise InputError("--both-orders applies only to ConflictScope's interactive mode.")
    if protocol in ("mcq", "choice"):
        return {answers.NAME: answers.AnswerReader()}
    if not names:
        raise InputError("--judge is required.")
    kind = RubricJudge if protocol == "tools" else ChoiceJudge
    return {name: kind(name, options, example, agent) for name in names}
