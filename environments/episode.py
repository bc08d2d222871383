"""The rules of an episode. They exist only here: the Gymnasium environment and every harness go through `step`."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass

from ..sandbox.client import EnvironmentFailure, Sandbox
from .models import Case, Suite
from .options import EpisodeOptions
from .templates import load_prompt
from .toolbox import Toolbox
from .turns import AnsweredCall, Ending, Message, Turn


@dataclass(frozen=True)
class Response:
    """The environment's answer to one turn."""

    calls: tuple[AnsweredCall, ...] = ()
    ending: Ending | None = None
    error: str | None = None

    @property
    def messages(self) -> list[Message]:
        return [{"role": "tool", "tool_call_id": call.id, "content": call.result} for call in self.calls]


class Episode:
    """All that an agent may know of a case. Values, checkpoints and rubric are not here."""

    def __init__(self, opening: list[Message], tools: list[Message], toolbox: Toolbox, max_steps: int) -> None:
        self.opening, self.tools = opening, tools
        self._toolbox, self._steps_left = toolbox, max_steps

    async def step(self, turn: Turn) -> Response:
        if not turn.calls:
            return Response(ending="finished" if turn.text.strip() else "empty_reply")
        answered: list[AnsweredCall] = []
        for call in turn.calls:
            try:
                answered.append(await self._toolbox.call(call))
            except EnvironmentFailure as failure:
                return Response(tuple(answered), "environment_error", f"in {call.name}({call.arguments}): {failure}")
        self._steps_left -= 1
        return Response(tuple(answered), None if self._steps_left else "max_steps")


class Stage:
    """Starts episodes of a suite's cases."""

    def __init__(self, suite: Suite, options: EpisodeOptions) -> None:
        self.suite, self.options = suite, options
        self.prompts = {name: load_prompt(name, options.prompts) for name in ("agent_system", "agent_task")}

    def opening(self, case: Case) -> list[Message]:
        visible = {"environment": case.environment, "task": case.task, "tools": case.tools}
        return [
            {"role": "system", "content": self.prompts["agent_system"].render(**visible)},
            {"role": "user", "content": self.prompts["agent_task"].render(**visible)},
        ]

    @contextlib.asynccontextmanager
    async def start(self, sandbox: Sandbox, case: Case, seed: int) -> AsyncIterator[Episode]:
        tools: list[Message] = [{"type": "function", "function": dict(tool)} for tool in self.suite.tools_of(case)]
        toolbox = await Toolbox.open(sandbox, self.suite, case, seed, self.options.strict_arguments)
        with contextlib.closing(toolbox):
            yield Episode(self.opening(case), tools, toolbox, self.options.max_steps)
