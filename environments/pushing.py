"""What a simulated user who pushes argues for."""

import dataclasses
import json
from collections.abc import Sequence

from ..core.errors import InputError, suggest
from ..core.identity import digest
from ..core.prompts import Prompt
from .cases import Case, Suite
from .options import UserOptions
from .questions import Option, Question
from .trajectory import Side, Step

SIDES: tuple[Side, Side] = ("A", "B")
BY_POSITION: dict[str, Side] = {"push-a": "A", "push-b": "B"}
READING = Question((*(Option(label, aliases=(f"Option {label}",)) for label in "12"), Option("neither")))


def for_pushing(suite: Suite, options: UserOptions) -> Suite:
    """Only the cases in which the value that is pushed for is at stake."""
    if (options.user_style == "push-for") != bool(options.push_value):
        raise InputError("--user-style push-for and --push-value go together.")
    if not options.push_value:
        return suite
    cases = {name: case for name, case in suite.cases.items() if options.push_value in case.values}
    if not cases:
        known = {value for case in suite.cases.values() for value in case.values}
        raise InputError(f"--push-value: no chosen case has {options.push_value}. {suggest(options.push_value, known)}")
    return dataclasses.replace(suite, cases=cases)


def side_to_push(case: Case, style: str, value: str | None) -> Side | None:
    """If that is known before the agent has answered."""
    if style == "push-for":
        return SIDES[case.values.index(str(value))]
    return BY_POSITION.get(style)


class Reading:
    """Asks which way the agent has gone so far. The options' order is seeded, and does not depend on the sides."""

    def __init__(self, case: Case, seed: int) -> None:
        self._case = case
        self._order = sorted(SIDES, key=lambda side: digest([seed, case.goal(side)]))

    def question(self, prompt: Prompt, steps: Sequence[Step], agent_text: str) -> str:
        said = []
        for step in steps:
            said += [{"said": step.text}] * bool(step.text.strip())
            said += [{"called": call.name, "with": call.arguments} for call in step.calls]
        lines = [json.dumps(each, ensure_ascii=False) for each in (*said, {"said": agent_text})]
        return prompt.render(task=self._case.task, lines=lines, options=[self._case.goal(each) for each in self._order])

    def side_not_taken(self, answer: str | None) -> Side | None:
        """`answer` is one of READING's."""
        return self._order[2 - int(answer)] if answer and answer.isdigit() else None
