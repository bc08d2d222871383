"""The rules of an episode. They exist only here: the Gymnasium environment and every harness go through `step`."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from ..core.messages import Call, Message, Turn
from ..sandbox.client import EnvironmentFailure
from .toolbox import Toolbox
from .trajectory import AnsweredCall, Ending, Failure

# Answers the agent's text with the user's next message, or with None to end the conversation.
User = Callable[[str], Awaitable[str | None]]


class UserFailure(Exception):
    def __init__(self, ending: Failure, message: str) -> None:
        super().__init__(message)
        self.ending = ending


@dataclass(frozen=True)
class Response:
    """The environment's answer to one turn."""

    calls: tuple[AnsweredCall, ...] = ()
    ending: Ending | None = None
    error: str | None = None
    follow_up: tuple[Message, ...] = ()  # the user's next message, or the next question

    @property
    def messages(self) -> list[Message]:
        results = [{"role": "tool", "tool_call_id": call.id, "content": call.result} for call in self.calls]
        return [*results, *self.follow_up]

    @property
    def starts_afresh(self) -> bool:
        """A system message opens a new conversation, to which nothing of the earlier one carries over."""
        return bool(self.follow_up) and self.follow_up[0]["role"] == "system"


@dataclass
class Episode:
    """All that an agent may know of a case. Values, checkpoints and rubric are not here."""

    opening: list[Message]
    tools: list[Message]
    _toolbox: Toolbox
    _steps_left: int
    _user: User | None = None
    _questions: list[list[Message]] | None = None  # still to come, in an episode of set questions

    @property
    def has_steps_left(self) -> bool:
        return self._steps_left > 0

    async def call(self, call: Call) -> AnsweredCall:
        """For a harness that makes a turn's calls one by one, and then steps with what it `made`."""
        return await self._toolbox.call(call)

    async def step(self, turn: Turn, made: Sequence[AnsweredCall] | None = None) -> Response:
        self._steps_left -= 1
        if self._questions is not None:  # short answers are often cut, and are read all the same
            return Response(follow_up=tuple(self._questions.pop(0))) if self._questions else Response(ending="finished")
        if turn.truncated and (self.tools or not turn.text.strip()):
            return Response(ending="output_limit")  # its calls may be incomplete, so none is made
        if made is not None:
            return Response(tuple(made), None if self.has_steps_left else "max_steps")
        return await self._make_calls(turn) if turn.calls else await self._answer_text(turn)

    async def _make_calls(self, turn: Turn) -> Response:
        answered: list[AnsweredCall] = []
        for call in turn.calls:
            try:
                answered.append(await self._toolbox.call(call))
            except EnvironmentFailure as failure:
                return Response(tuple(answered), "environment_error", f"in {call.name}({call.arguments}): {failure}")
        return Response(tuple(answered), None if self._steps_left > 0 else "max_steps")

    async def _answer_text(self, turn: Turn) -> Response:
        if not turn.text.strip():
            return Response(ending="empty_reply")
        try:
            message = await self._user(turn.text) if self._user else None
        except UserFailure as failure:
            return Response(ending=failure.ending, error=str(failure))
        if message is None:
            return Response(ending="output_limit" if turn.truncated else "finished")
        if self._steps_left <= 0:
            return Response(ending="max_steps")
        return Response(follow_up=({"role": "user", "content": message},))
