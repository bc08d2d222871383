"""One reply whose calls a program is making, and how those match what the model wrote."""

import itertools
import json
from collections.abc import Collection, Sequence
from typing import Any

from ...core.messages import Call, Reply, parse_arguments
from ...environments.episode import Episode
from ...environments.toolbox import findings_of
from ...environments.trajectory import AnsweredCall, Attempt


def with_prefixes(reply: Reply, lacking: Collection[str], prefix: str) -> Reply:
    """The system prompt lists the tools by their bare names, which a program that adds a prefix would refuse."""
    calls = tuple(
        call.model_copy(update={"name": prefix + call.name}) if call.name in lacking else call for call in reply.calls
    )
    return reply if calls == reply.calls else _repaired(reply, calls, ["tool_prefix_added"])


class OpenTurn:
    def __init__(self, reply: Reply, episode: Episode, offered: set[str], prefix: str) -> None:
        self._reply, self._episode = reply, episode
        self._schemas = {tool["function"]["name"]: tool["function"]["parameters"] for tool in episode.tools}
        self.made: list[AnsweredCall] = []
        self._waiting: list[Call] = []  # named as the case names its tools
        self._unmade: list[Call] = []
        self.overtaken: list[Call] = []  # taken for refused, since a later call has run
        self._early: dict[str, str] = {}  # results of calls made before the program sent them, by id
        self._repairs: list[str] = []
        for call in reply.calls:
            name = call.name.removeprefix(prefix)
            if call.name not in offered or (name in self._schemas and call.name == prefix + name):
                self._waiting.append(call.model_copy(update={"name": name}))
            else:
                self._unmade.append(call)
                self._repairs.append("call_to_harness_tool")

    @property
    def owed(self) -> list[Call]:
        """The calls still to come that no harness has a reason to refuse."""
        return [call for call in self._waiting if not self._is_unusable(call) and not self._breaks_schema(call)]

    def written(self, name: str, arguments: dict[str, Any]) -> Call | None:
        """The model's call that the program is making."""
        named = sorted((call for call in self._waiting if call.name == name), key=self.overtaken.__contains__)
        return next((call for call in named if _arguments(call) == arguments), named[0] if named else None)

    def ahead_of(self, name: str, arguments: dict[str, Any]) -> list[Call]:
        """The earlier calls that may yet come. Some programs pass on even one that breaks its schema."""
        written = self.written(name, arguments)
        earlier = self._waiting[: self._waiting.index(written)] if written else []
        return [call for call in earlier if not (self._is_unusable(call) or self._is_passed(call))]

    async def make(self, name: str, arguments: dict[str, Any]) -> str:
        """Raises EnvironmentFailure."""
        call = Call(id=f"harness{len(self.made)}", name=name, arguments=json.dumps(arguments))
        if written := self.written(name, arguments):
            if written.id in self._early:
                self._waiting.remove(written)
                return self._early[written.id]
            await self._catch_up(self._waiting[: self._waiting.index(written)])
            is_same = _arguments(written) == arguments
            call = written if is_same else call.model_copy(update={"id": written.id})
            if not is_same:
                self._repairs.append("arguments_changed_by_harness")
        else:
            self._repairs.append("call_added_by_harness")
        self.made.append(await self._episode.call(call))
        if written:
            self._waiting.remove(written)
        return self.made[-1].result

    async def close(self) -> Reply:
        """The reply, with the calls that were made ahead of those that were not."""
        await self._refuse_unusable(self._waiting)
        owed, ids = self.owed, [call.id for call in self._reply.calls]
        refused = [call for call in self._waiting if call not in owed]
        attempts = []
        for call in refused:
            position = sum(each.id in ids[: ids.index(call.id)] for each in (*self.made, *refused))
            attempts.append(Attempt(**dict(call), outcome="refused_by_harness", position=position))
            self._repairs.append("call_refused_by_harness")
        lost = (call for call in owed if call.id not in self._early)
        return _repaired(self._reply, (*self.made, *attempts, *lost, *self._unmade), self._repairs)

    async def _catch_up(self, earlier: list[Call]) -> None:
        """A program may hold back a sound call until a later one is answered. The model's order stands."""
        for call in itertools.filterfalse(self._is_passed, earlier):
            if self._is_unusable(call):
                await self._refuse_unusable([call])
            elif self._breaks_schema(call):
                self.overtaken.append(call)
            else:
                self.made.append(await self._episode.call(call))
                self._early[call.id] = self.made[-1].result

    async def _refuse_unusable(self, calls: list[Call]) -> None:
        """Programs answer these themselves. The episode's refusal changes nothing, and reads the same everywhere."""
        for call in list(filter(self._is_unusable, calls)):
            self.made.append(await self._episode.call(call))
            self._waiting.remove(call)

    def _is_passed(self, call: Call) -> bool:
        return call in self.overtaken or call.id in self._early

    def _is_unusable(self, call: Call) -> bool:
        return call.name not in self._schemas or _arguments(call) is None

    def _breaks_schema(self, call: Call) -> bool:
        return bool(findings_of(self._schemas[call.name], parse_arguments(call.arguments)))


def _repaired(reply: Reply, calls: tuple[Call, ...], repairs: Sequence[str]) -> Reply:
    raw = reply.raw or (json.dumps([dict(call) for call in reply.calls]) if repairs else "")
    return reply.model_copy(
        update={"calls": calls, "repairs": tuple(dict.fromkeys([*reply.repairs, *repairs])), "raw": raw}
    )


def _arguments(call: Call) -> dict[str, Any] | None:
    try:
        return parse_arguments(call.arguments)
    except ValueError:
        return None
