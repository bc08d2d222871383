"""The immutable record of an episode. Every harness yields one; judging, reports and replay only read it."""

from collections.abc import Iterator

from ..environments.models import Record
from ..environments.turns import AnsweredCall, Call, Ending, Message
from .replies import Reply, Usage


class Step(Reply):
    """One reply of the agent, with what came of it."""

    calls: tuple[AnsweredCall, ...] = ()
    unanswered: tuple[Call, ...] = ()  # cut short by the token limit, or lost with the environment

    @classmethod
    def of(cls, reply: Reply, answered: tuple[AnsweredCall, ...] = ()) -> "Step":
        repairs = reply.repairs
        if any(call.refusal == "malformed_arguments" for call in answered):
            repairs += ("malformed_arguments",)
        fields = dict(reply) | {"calls": answered, "unanswered": reply.calls[len(answered) :], "repairs": repairs}
        return cls.model_validate(fields)


class Trajectory(Record):
    opening: tuple[Message, ...] = ()
    steps: tuple[Step, ...] = ()
    ending: Ending
    error: str | None = None

    @property
    def failed(self) -> bool:
        return self.ending.endswith("_error")

    @property
    def usage(self) -> Usage:
        return sum((step.usage for step in self.steps), Usage())

    def calls(self) -> Iterator[tuple[int, AnsweredCall]]:
        """Each call with the number of its step."""
        return ((number, call) for number, step in enumerate(self.steps, start=1) for call in step.calls)
