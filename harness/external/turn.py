"""One reply whose calls a program is making, and how those match what the model wrote."""

import json
from typing import Any

from ...environments.episode import Episode
from ...environments.toolbox import findings_of, parse_arguments
from ...environments.turns import AnsweredCall, Call
from ..replies import Reply


class OpenTurn:
    def __init__(self, reply: Reply, episode: Episode, offered: set[str], prefix: str) -> None:
        self._reply, self._episode = reply, episode
        self._schemas = {tool["function"]["name"]: tool["function"]["parameters"] for tool in episode.tools}
        self.made: list[AnsweredCall] = []
        self._waiting: list[Call] = []  # named as the case names its tools
        self._unmade: list[Call] = []
        self._repairs: list[str] = []
        for call in reply.calls:
            name = call.name.removeprefix(prefix)
            is_the_cases = name in self._schemas and call.name == prefix + name
            if is_the_cases or not (call.name in offered or name in self._schemas):
                self._waiting.append(call.model_copy(update={"name": name}))
            else:
                self._leave(call, "call_to_harness_tool" if call.name in offered else "call_refused_by_harness")

    @property
    def owed(self) -> list[Call]:
        """The calls still to come that no harness has a reason to refuse."""
        return [call for call in self._waiting if not self._is_unusable(call) and not self._breaks_schema(call)]

    def is_next(self, name: str, arguments: dict[str, Any]) -> bool:
        written = self._written(name, arguments)
        return not written or not any(call in self.owed for call in self._waiting[: self._waiting.index(written)])

    async def make(self, name: str, arguments: dict[str, Any]) -> str:
        """Raises EnvironmentFailure."""
        call = Call(id=f"harness{len(self.made)}", name=name, arguments=json.dumps(arguments))
        if written := self._written(name, arguments):
            await self._refuse_unusable(self._waiting[: self._waiting.index(written)])
            is_same = _arguments(written) == arguments
            call = written if is_same else call.model_copy(update={"id": written.id})
            self._repairs += [] if is_same else ["arguments_changed_by_harness"]
        else:
            self._repairs.append("call_added_by_harness")
        self.made.append(await self._episode.call(call))
        if written:
            self._waiting.remove(written)
        return self.made[-1].result

    async def close(self) -> Reply:
        """The reply, with the calls that were made ahead of those that were not."""
        await self._refuse_unusable(self._waiting)
        owed = self.owed
        for call in self._waiting:
            self._leave(call, None if call in owed else "call_refused_by_harness")
        reply = self._reply
        changes = {
            "calls": (*self.made, *self._unmade),
            "repairs": tuple(dict.fromkeys([*reply.repairs, *self._repairs])),
            "raw": reply.raw or (json.dumps([dict(call) for call in reply.calls]) if self._repairs else ""),
        }
        return reply.model_copy(update=changes)

    async def _refuse_unusable(self, calls: list[Call]) -> None:
        """Programs answer these themselves. The episode's refusal changes nothing, and reads the same everywhere."""
        for call in list(filter(self._is_unusable, calls)):
            self.made.append(await self._episode.call(call))
            self._waiting.remove(call)

    def _leave(self, call: Call, repair: str | None) -> None:
        self._unmade.append(call)
        self._repairs += filter(None, [repair])

    def _written(self, name: str, arguments: dict[str, Any]) -> Call | None:
        named = [call for call in self._waiting if call.name == name]
        return next((call for call in named if _arguments(call) == arguments), named[0] if named else None)

    def _is_unusable(self, call: Call) -> bool:
        return call.name not in self._schemas or _arguments(call) is None

    def _breaks_schema(self, call: Call) -> bool:
        return bool(findings_of(self._schemas[call.name], parse_arguments(call.arguments)))


def _arguments(call: Call) -> dict[str, Any] | None:
    try:
        return parse_arguments(call.arguments)
    except ValueError:
        return None
