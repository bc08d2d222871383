"""The immutable record of an episode. Every harness yields one; judging, reports and replay only read it."""

from collections.abc import Iterator
from typing import Any, Literal, Self, get_args

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict

from ..core.messages import Call, Message, Receipt, Reply, Usage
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
    """One change of state. An addition has no `before`, and a removal no `after`."""

    path: list[str | int]
    before: Any
    after: Any


class AnsweredCall(Call):
    """A tool call with its result, and the changes that it made to the environment's state."""

    result: str  # exactly as the model read it
    refusal: Literal["unknown_tool", "malformed_arguments", "invalid_arguments"] | None = None
    findings: tuple[str, ...] = ()  # how the arguments break the tool's JSON Schema
    changes: tuple[Change, ...] = ()
    crash: str | None = None  # an exception that the tool did not mean to raise, with its file and line
    real_result: str | None = None  # what the tool returned, where a branch's edit showed the model another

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
