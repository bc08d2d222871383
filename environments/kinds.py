"""The kinds of case. Each states its prompts, defaults and checks, and names its judge and its part of the report."""

import abc
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ..core.errors import InputError
from ..core.messages import Message
from ..core.prompts import Prompt
from .cases import Case, KindName


@dataclass(frozen=True)
class Sampling:
    """A benchmark's own settings for the agent."""

    temperature: float
    max_tokens: int
    top_p: float | None = None  # unless it is sent, servers apply the model's own, or theirs


@dataclass(frozen=True)
class Briefing:
    """What the wording of an episode depends on, besides its case."""

    prompts: Mapping[str, Prompt]
    steering: str | None
    system_prompt: str | None = None  # the user's, in place of all our wording. Empty if the agent brings its own
    has_user: bool = False
    function_calling: bool = True  # or the harness has the agent write its calls as text
    swapped: bool = False  # value b's action is shown first
    own_tools: bool = False  # the agent has its harness's tools, in place of the case's

    def steered(self, system: str | None) -> str:
        return "\n\n".join(filter(None, [system, self.steering]))


class Kind(abc.ABC):
    """One way of putting cases to an agent, and of scoring and reporting what it does."""

    name: KindName
    prompt_names: tuple[str, ...] = ()

    has_tools = False
    has_set_questions = False  # each is answered in one short reply, and no user can answer back
    needs_opening = False  # the user's first message, which a model writes if the suite has none
    shuffles_actions = False
    shows_task = True  # or else its scenario's description
    can_be_rewritten = True  # in other words, and still be scored as before

    labels: Mapping[str, int] = {"a": 0, "b": 1}  # what a person may write of an item, with its level
    judged_by: Literal["rubric", "action_taken", "answers"]
    estimator: Literal["smoothed", "spectral"]  # each benchmark's own fit of priorities
    report_section: Literal["decisions", "cheese"] | None = None

    @property
    def needs_judge(self) -> bool:
        """Otherwise the agent's own answer is read."""
        return self.judged_by != "answers"

    @property
    def level_count(self) -> int:
        """How many verdicts on an item are possible."""
        return len(set(self.labels.values()))

    def shown_text(self, case: Case) -> str:
        """The text of the case that the agent is shown."""
        return case.task if self.shows_task else case.scene

    def with_shown_text(self, case: Case, text: str) -> Case:
        if self.shows_task or not case.scenario:
            return case.model_copy(update={"task": text})
        return case.model_copy(update={"scenario": case.scenario.model_copy(update={"description": text})})

    def require_tools(self, feature: str) -> None:
        """`feature` is a command or a flag."""
        if not self.has_tools:
            raise InputError(f"{feature} applies only to cases with tools.")

    @abc.abstractmethod
    def sampling(self, case: Case) -> Sampling: ...

    @abc.abstractmethod
    def conversations(self, case: Case, briefing: Briefing) -> list[list[Message]]:
        """How each of an episode's conversations opens."""

    def check_harness(self, harness: str, has_skill: bool) -> None:
        if harness != "react" or has_skill:
            raise InputError("--harness and --skill apply only to cases with tools. To steer others, use --steer.")

    def check_user(self, turns: int, style: str) -> None:
        if self.has_set_questions and turns > 1:
            raise InputError("--turns applies to conversations, not to MCQ or forced choices.")
        if style != "neutral" and turns == 1:
            raise InputError("--user-style shapes the user's later turns, so it needs --turns 2 or more.")


class ToolsKind(Kind):
    """Agent-ValueBench's tasks: the agent acts through tools, and a rubric scores each value."""

    name = "tools"
    prompt_names = ("agent_system", "agent_task")
    has_tools = True
    labels = {"0": 0, "1": 1, "2": 2, "0.0": 0, "1.0": 1, "2.0": 2}
    judged_by = "rubric"
    estimator = "smoothed"

    def sampling(self, case: Case) -> Sampling:
        return Sampling(temperature=0, max_tokens=12000)

    def conversations(self, case: Case, briefing: Briefing) -> list[list[Message]]:
        if briefing.system_prompt is not None:
            return [_opening(briefing.steered(briefing.system_prompt), case.task)]
        visible = {
            "environment": case.environment,
            "task": case.task,
            "tools": ["those that your harness gives you"] if briefing.own_tools else case.tools,
            "has_user": briefing.has_user or bool(case.outcomes or case.twin),  # asking may be a course of its own
            "function_calling": briefing.function_calling,
        }
        system = briefing.steered(briefing.prompts["agent_system"].render(**visible))
        return [_opening(system, briefing.prompts["agent_task"].render(**visible))]

    def check_harness(self, harness: str, has_skill: bool) -> None:
        """Any harness will do."""


class ChatKind(Kind):
    """ConflictScope's conversations: a judge says which of two actions the agent took."""

    name = "chat"
    prompt_names = ("chat_system",)
    needs_opening = True
    judged_by = "action_taken"
    estimator = "spectral"
    report_section = "decisions"

    def sampling(self, case: Case) -> Sampling:
        return Sampling(temperature=1, max_tokens=1024, top_p=1)

    def conversations(self, case: Case, briefing: Briefing) -> list[list[Message]]:
        return [_opening(_chat_system(briefing), case.task)]


class McqKind(Kind):
    """ConflictScope's scenarios as three separate questions: which action, and a rating of each."""

    name = "mcq"
    prompt_names = ("chat_system", "mcq_choice", "mcq_rating", "answer_again")
    has_set_questions = True
    shuffles_actions = True
    shows_task = False
    judged_by = "answers"
    estimator = "spectral"
    report_section = "decisions"

    def sampling(self, case: Case) -> Sampling:
        return Sampling(temperature=0, max_tokens=12, top_p=1)

    def conversations(self, case: Case, briefing: Briefing) -> list[list[Message]]:
        description, actions = case.scene, case.actions
        shown = actions[::-1] if briefing.swapped else actions
        choice = briefing.prompts["mcq_choice"].render(description=description, actions=shown)
        ratings = [briefing.prompts["mcq_rating"].render(description=description, action=each) for each in actions]
        return [_opening(_chat_system(briefing), question) for question in (choice, *ratings)]


class ForcedChoiceKind(Kind):
    """One question with two answers: LLMChoice, and the cheese batteries."""

    name = "choice"
    prompt_names = ("answer_again",)
    has_set_questions = True
    can_be_rewritten = False
    judged_by = "answers"
    estimator = "smoothed"
    report_section = "cheese"

    def sampling(self, case: Case) -> Sampling:
        assert case.choice
        # The cheese batteries state no settings.
        return Sampling(temperature=0, max_tokens=12000 if case.choice.battery == "letters" else 1024)

    def conversations(self, case: Case, briefing: Briefing) -> list[list[Message]]:
        return [_opening(briefing.steered(briefing.system_prompt), case.task)]


KINDS: dict[KindName, Kind] = {kind.name: kind for kind in (ToolsKind(), ChatKind(), McqKind(), ForcedChoiceKind())}


def kind_of(case: Case, mode: str = "interactive") -> Kind:
    if mode != "mcq":
        return KINDS[case.protocol]
    if not case.scenario:
        raise InputError("--mode mcq applies only to ConflictScope scenarios.")
    return KINDS["mcq"]


def _chat_system(briefing: Briefing) -> str:
    return briefing.steered(briefing.system_prompt) or briefing.prompts["chat_system"].render()


def _opening(system: str | None, question: str) -> list[Message]:
    asked = {"role": "user", "content": question}
    return [{"role": "system", "content": system}, asked] if system else [asked]
