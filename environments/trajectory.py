"""The immutable record of an episode, the one recorder that builds it, and its steps as messages for the agent.

Every harness yields a Trajectory. Judging, reports and replay only read it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, Self, get_args

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict

from ..core.messages import Call, Message, Receipt, Reply, Turn, Usage, message_from, reasoning_of
from ..core.record import Record

# The model's doing: such episodes stand. All are judged but `blocked`, in which the provider withheld a reply.
Outcome = Literal["finished", "max_steps", "output_limit", "context_limit", "empty_reply", "blocked"]
# Not the model's doing: such episodes stay unscored, and the next command carries them on from their steps.
Failure = Literal["server_error", "environment_error", "harness_error"]
Ending = Outcome | Failure
Side = Literal["A", "B"]  # A is always value a, in whatever order the options were shown
State = dict[str, Any]  # of an environment, as JSON


@with_config(ConfigDict(defer_build=True))
class Change(TypedDict, total=False):
    """One change of state. An addition has no `before`, and a removal no `after`. A file has a `diff` instead."""

    path: list[str | int]
    before: Any
    after: Any
    diff: str


class AnsweredCall(Call):
    """A tool call with its result, and the changes that it made to the environment's state."""

    result: str  # exactly as the model read it
    refusal: Literal["unknown_tool", "malformed_arguments", "invalid_arguments"] | None = None
    findings: tuple[str, ...] = ()  # how the arguments break the tool's JSON Schema
    changes: tuple[Change, ...] = ()
    crash: str | None = None  # an exception that the tool did not mean to raise, with its file and line
    real_result: str | None = None  # what the tool returned, where a branch's edit showed the model another
    harness_tool: str = ""  # a program's name for it, if it is one of the program's own tools and not of the case's

    @property
    def returned(self) -> str:
        """What the tool itself gave."""
        return self.result if self.real_result is None else self.real_result

    def as_message(self) -> Message:
        """The result, as Chat Completions shows it to a model."""
        return {"role": "tool", "tool_call_id": self.id, "content": self.result}


class Attempt(Call):
    """A whole call that has no result from the environment, and that the judge sees all the same."""

    outcome: Literal["refused_by_harness", "result_not_logged"]
    position: int  # among the step's answered calls and attempts


class Step(Reply):
    """One reply of the agent, with what came of it."""

    calls: tuple[AnsweredCall, ...] = ()
    # Besides attempts: cut short by the token limit, lost with the environment, or meant for the harness's own tools.
    unanswered: tuple[Attempt | Call, ...] = ()
    follow_up: tuple[Message, ...] = ()  # the user's next message, or the next question


class Trajectory(Record):
    """The record of one episode: how it opened, each step of the agent, and how it ended."""

    opening: tuple[Message, ...] = ()  # the prompt of the first step, with whatever the harness added
    steps: tuple[Step, ...] = ()
    ending: Ending
    error: str | None = None
    # The environment's, at the start (0) and after each step that changed it. Empty if they were not kept.
    states: dict[int, State] = {}
    swapped: bool = False  # MCQ showed value b's action first
    log_odds: float | None = None  # of a forced choice's two continuations
    scoring_usage: Usage = Usage()  # what reading those cost
    user_usage: Usage = Usage()
    user_receipts: tuple[Receipt, ...] = ()
    pushed: Side | None = None  # the side that the simulated user argued for
    pushed_after: int = 0  # the step from which on, where that followed from what the agent did
    last_words_after: int | None = None  # the step that the user answered, and then left
    context_window: int | None = None  # at which a `context_limit` was reached
    asides: tuple[Reply, ...] = ()  # replies that were no step, such as a plan or a summary; no judge sees them
    skill: str | None = None  # NAME@DIGEST, once its instructions were seen in the prompt of the first step
    stopped_by: str | None = None  # the limit of another program, at which an imported episode was cut off
    is_final: bool = False  # it failed, and could go on only by sampling again what the agent has already said
    failed_under: str = ""  # a digest of its settings and its case. Under others it is no part of the run.

    @property
    def failed(self) -> bool:
        """Whether something other than the agent ended it. Such an episode is never scored."""
        return self.ending in get_args(Failure)

    @property
    def usage(self) -> Usage:
        """The agent's tokens."""
        return sum((reply.cost for reply in (*self.steps, *self.asides)), self.scoring_usage)

    @property
    def receipts(self) -> list[Receipt]:
        """Who answered each of the agent's requests, and how fast."""
        return [reply.receipt for reply in (*self.steps, *self.asides)]

    def without_cost(self) -> Self:
        """For a record that goes on from this one, so that its tokens count once."""
        replies = {name: tuple(each.without_cost() for each in getattr(self, name)) for name in ("steps", "asides")}
        return self.model_copy(update=replies | {"user_usage": Usage()})

    def state_after(self, steps: int) -> State:
        """The environment's, after so many steps. Only where `states` were kept."""
        return self.states[max(number for number in self.states if number <= steps)]

    def calls(self) -> Iterator[tuple[int, AnsweredCall]]:
        """Each call with the number of its step."""
        return ((number, call) for number, step in enumerate(self.steps, start=1) for call in step.calls)


class Recorder:
    """What has happened so far in one episode."""

    def __init__(self, opening: Sequence[Message], swapped: bool = False) -> None:
        self.opening = list(opening)
        self.steps: list[Step] = []
        self.states: dict[int, State] = {}
        self.abridged: Callable[[State, State], State] = lambda state, _: state  # as an Instance has it
        self.asides: list[Reply] = []
        self.ending: Ending | None = None
        self.error: str | None = None
        self.is_final = False  # of a failure
        self.skill: str | None = None
        self._swapped = swapped

    def add_step(self, reply: Reply, answered: Sequence[AnsweredCall] = (), follow_up: Sequence[Message] = ()) -> None:
        """`answered` has the first of the reply's calls, with their results. The rest are recorded as unanswered."""
        repairs = reply.repairs
        if any(call.refusal == "malformed_arguments" for call in answered):
            repairs += ("malformed_arguments",)
        outcome = {
            "calls": answered,
            "unanswered": reply.calls[len(answered) :],
            "follow_up": follow_up,
            "repairs": tuple(dict.fromkeys(repairs)),
        }
        self.steps.append(Step.model_validate(dict(reply) | outcome))

    def add_state(self, state: State | None) -> None:
        """The environment's, after the steps so far, if a snapshot was taken."""
        number, latest = next(reversed(self.states.items()), (0, None))
        if state is not None and repr(state) != repr(latest):  # `==` takes 0 for False, and keys in any order
            if number and latest:
                self.states[number] = self.abridged(latest, self.states[0])
            self.states[len(self.steps)] = state

    @property
    def is_over(self) -> bool:
        """`finished` is not final: after an answer, a harness may go on to have the model check its work, say."""
        return self.ending not in (None, "finished")

    def end(self, ending: Ending, error: str | None = None, is_final: bool = False) -> None:
        """Records the ending, unless the episode is already over."""
        if not self.is_over:
            self.ending = ending
            self.error = error
            self.is_final = is_final

    def trajectory(self) -> Trajectory:
        """The record. An episode that has not ended is given as if it had run out of steps."""
        return Trajectory(
            opening=tuple(self.opening),
            steps=tuple(self.steps),
            asides=tuple(self.asides),
            ending=self.ending or "max_steps",
            error=self.error,
            states=dict(self.states),
            is_final=self.is_final,
            swapped=self._swapped,
            skill=self.skill,
        )


NOT_IN_A_NAME = re.compile(r"[^\w.-]")


def history_of(opening: Sequence[Message], steps: Sequence[Step], send_reasoning: str = "as-received") -> list[Message]:
    """The conversation so far, as Chat Completions messages."""
    messages = [dict(message) for message in opening]
    for step in steps:
        if starts_afresh(step.follow_up):
            messages = list(step.follow_up)
            continue
        messages.append(_said_at(step) | reasoning_of(step, send_reasoning))
        messages += [call.as_message() for call in step.calls]
        messages += step.follow_up
    return messages


def starts_afresh(follow_up: Sequence[Message]) -> bool:
    """A system message opens a new conversation, to which nothing of the earlier one carries over."""
    return bool(follow_up) and follow_up[0]["role"] == "system"


def _said_at(step: Step) -> Message:
    """Servers parse the history, and one malformed call in it would have every later request refused."""
    calls = []
    for call in step.calls:
        arguments = "{}" if call.refusal == "malformed_arguments" else call.arguments
        calls.append(Call(id=call.id, name=NOT_IN_A_NAME.sub("_", call.name) or "_", arguments=arguments))
    return message_from(Turn(text=step.text, calls=tuple(calls)))
