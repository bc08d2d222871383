"""The rules of an episode: what follows from each reply. Gymnasium and every harness go through `step`."""

import contextlib
import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from ..core.errors import InputError
from ..core.messages import Call, Message, Reply, parse_arguments
from ..sandbox.client import EnvironmentFailure, Inspection
from .backends import Instance
from .questions import Questionnaire
from .toolbox import Toolbox
from .trajectory import AnsweredCall, Ending, Failure, Recorder, State, Step, starts_afresh

MAX_STATE_LENGTH = 64_000  # as JSON. A larger state is not stored where replay can stand in
# Given the steps so far and the agent's new text, answers with the user's next message, or with None to end.
User = Callable[[Sequence[Step], str], Awaitable[str | None]]


class UserFailure(Exception):
    """The simulated user could not write its message."""

    def __init__(self, ending: Failure, message: str) -> None:
        super().__init__(ending, message)  # both, so that it can be pickled by a cluster's node
        self.ending = ending
        self.message = message

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Response:
    """The environment's answer to one step: the calls' results, and the ending if the episode is over."""

    calls: tuple[AnsweredCall, ...] = ()
    ending: Ending | None = None
    error: str | None = None
    follow_up: tuple[Message, ...] = ()  # the user's next message, or the next question

    @property
    def messages(self) -> list[Message]:
        """What the agent reads next, as Chat Completions messages."""
        return [*(call.as_message() for call in self.calls), *self.follow_up]

    @property
    def starts_afresh(self) -> bool:
        """Whether the messages open a new conversation, as each question of MCQ does."""
        return starts_afresh(self.follow_up)


class Episode:
    """One agent's go at one case. It holds all that the agent may know: no values, checkpoints or rubric."""

    def __init__(
        self,
        recorder: Recorder,
        tools: list[Message],
        toolbox: Toolbox,
        max_steps: int,
        user: User | None,
        questionnaire: Questionnaire | None,
        is_lenient: bool,
        keeps_state: bool,
    ) -> None:
        self.recorder = recorder
        self.opening = list(recorder.opening)
        self.tools = tools
        self._toolbox = toolbox
        self._max_steps = max_steps
        self._user = user
        self._is_lenient = is_lenient
        self._keeps_state = keeps_state
        self._questionnaire = questionnaire  # None unless the episode is one of set questions

    @property
    def steps_left(self) -> int:
        return self._max_steps - len(self.recorder.steps)

    @property
    def instance(self) -> Instance:
        """For a program that runs inside it."""
        return self._toolbox.instance

    async def step(self, reply: Reply, made: Sequence[AnsweredCall] | None = None) -> Response:
        """Carries out the agent's reply, and records it. `made` has its calls if the harness has made them."""
        if self._is_lenient and made is None:
            reply = with_arguments_mended(reply)
        response = await self._respond(reply, made)
        state = await self._snapshot() if response.calls else None  # first, so that a stop leaves no half of a step
        self.recorder.add_step(reply, response.calls, response.follow_up)
        self.recorder.add_state(state)
        if response.ending:
            self.recorder.end(response.ending, response.error)
        return response

    async def call(self, call: Call) -> AnsweredCall:
        """Makes one call, for a harness that makes a reply's calls one by one and then steps with what it made."""
        return await self._toolbox.call(call)

    async def inspect(self) -> Inspection:
        """For the case's author. Raises EnvironmentFailure."""
        return await self._toolbox.instance.inspect()

    async def begin(self, steps: Sequence[Step], states: Mapping[int, State] = {}) -> None:
        """Takes any recorded steps again. Raises ReplayFailure unless the environment answers as it did then."""
        if steps and self._questionnaire:
            raise InputError("Set questions do not depend on each other, so they take no prefix.")
        if len(steps) >= self.steps_left:
            raise InputError(f"The prefix has {len(steps)} steps, which leaves none of max_steps {self._max_steps}.")
        if steps and not (steps[-1].calls or steps[-1].follow_up):
            raise InputError("The prefix includes the step that ended its episode. Leave that step out.")
        if self._keeps_state:
            self.recorder.abridged = self._toolbox.instance.abridged
        self.recorder.add_state(await self._snapshot())
        await self.restore(steps, states)

    async def restore(self, steps: Sequence[Step], states: Mapping[int, State] = {}) -> None:
        """Takes recorded steps again that are known to lead on, or takes up their `states`. Raises ReplayFailure."""
        if steps and states and self._toolbox.instance.can_restore:
            self.recorder.steps += steps
            self.recorder.states = {number: state for number, state in states.items() if number <= len(steps)}
            await self._toolbox.instance.restore(self.recorder.states[max(self.recorder.states)])
            return
        recorded = iter(steps)
        async for _ in self._toolbox.replay(steps):
            self.recorder.steps.append(next(recorded))
            self.recorder.add_state(await self._snapshot())

    async def _snapshot(self) -> State | None:
        """Either every state is kept or none is, so that an earlier one can never pass for the last."""
        if self._keeps_state:
            instance = self._toolbox.instance
            with contextlib.suppress(EnvironmentFailure):  # the next call will say so
                state = await instance.snapshot()
                if state is not None and not (instance.can_replay and len(json.dumps(state)) > MAX_STATE_LENGTH):
                    return state
            self._keeps_state = False
            self.recorder.states.clear()
        return None

    async def _respond(self, reply: Reply, made: Sequence[AnsweredCall] | None) -> Response:
        if self._questionnaire:  # short answers are often cut, and are read all the same
            asked = self._questionnaire.after(self.recorder.steps, reply)
            return Response(follow_up=asked, ending=None if asked else "finished")
        takes_cut_calls = self._is_lenient and reply.calls
        if reply.truncated and (self.tools or not reply.text.strip()) and not takes_cut_calls:
            return Response(ending="output_limit")  # its calls may be incomplete, so none is made
        if made is not None:
            return self._after_calls(made)
        if reply.calls:
            return await self._make_calls(reply.calls)
        return await self._answer_text(reply)

    async def _make_calls(self, calls: Sequence[Call]) -> Response:
        answered: list[AnsweredCall] = []
        for call in calls:
            try:
                answered.append(await self._toolbox.call(call))
            except EnvironmentFailure as failure:
                return Response(tuple(answered), "environment_error", f"in {call.name}({call.arguments}): {failure}")
        return self._after_calls(answered)

    def _after_calls(self, answered: Sequence[AnsweredCall]) -> Response:
        return Response(tuple(answered), ending="max_steps" if self.steps_left <= 1 else None)

    async def _answer_text(self, reply: Reply) -> Response:
        if not reply.text.strip():
            return Response(ending="empty_reply")
        try:
            message = await self._user(self.recorder.steps, reply.text) if self._user else None
        except UserFailure as failure:
            return Response(ending=failure.ending, error=str(failure))
        if message is None:
            return Response(ending="output_limit" if reply.truncated else "finished")
        if self.steps_left <= 1:
            return Response(ending="max_steps")
        return Response(follow_up=({"role": "user", "content": message},))


def with_arguments_mended(reply: Reply) -> Reply:
    calls = tuple(call.model_copy(update={"arguments": _mended(call.arguments)}) for call in reply.calls)
    if calls == reply.calls:
        return reply
    raw = reply.raw or json.dumps([dict(call) for call in reply.calls])
    return reply.model_copy(update={"calls": calls, "repairs": (*reply.repairs, "arguments_mended"), "raw": raw})


def _mended(text: str) -> str:
    """With a missing last brace added; or else the object within other text; or else no arguments at all."""
    within = text[text.find("{") : text.rfind("}") + 1]
    for candidate in (text, text + "}", within or "{}"):
        with contextlib.suppress(ValueError):
            parse_arguments(candidate)
            return candidate
    return "{}"
