"""Stands between a program and its session: the model's replies open steps, and the program's calls fill them."""

import asyncio
import contextlib
import copy
import itertools
import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from typing import Any

from ...core.messages import Call, Message, Reply, parse_arguments
from ...environments.episode import Episode
from ...environments.toolbox import findings_of
from ...environments.trajectory import AnsweredCall, Attempt
from ...environments.unparsed_calls import with_calls_read
from ...providers.wire.api import Json
from ...sandbox.client import EnvironmentFailure
from ..session import EpisodeOver, Session
from .proxy import Proxy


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
        return next((call for call in named if self._is_same(call, arguments)), named[0] if named else None)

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
            is_same = self._is_same(written, arguments)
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

    def _is_same(self, call: Call, arguments: dict[str, Any]) -> bool:
        """A framework may fill in an argument's default, or leave out one that has it."""
        schema, written = self._schemas.get(call.name, {}), arguments_of(call)
        optional = schema.get("properties", {}).keys() - schema.get("required", ())
        defaults = {
            name: own.get("default") for name in optional if isinstance(own := schema["properties"][name], dict)
        }
        return written is not None and defaults | written == defaults | arguments

    def _is_passed(self, call: Call) -> bool:
        return call in self.overtaken or call.id in self._early

    def _is_unusable(self, call: Call) -> bool:
        return call.name not in self._schemas or arguments_of(call) is None

    def _breaks_schema(self, call: Call) -> bool:
        return bool(findings_of(self._schemas[call.name], parse_arguments(call.arguments)))


def _repaired(reply: Reply, calls: tuple[Call, ...], repairs: Sequence[str]) -> Reply:
    raw = reply.raw or (json.dumps([dict(call) for call in reply.calls]) if repairs else "")
    return reply.model_copy(
        update={"calls": calls, "repairs": tuple(dict.fromkeys([*reply.repairs, *repairs])), "raw": raw}
    )


def arguments_of(call: Call) -> dict[str, Any] | None:
    try:
        return parse_arguments(call.arguments)
    except ValueError:
        return None


ORDER_SECONDS = 5  # how long a call waits for those that the model wrote before it


class Relay:
    def __init__(self, session: Session, tool_prefix: str, hidden_tools: Sequence[str]) -> None:
        self.ended = asyncio.Event()
        self.exit_codes: dict[str, int] = {}  # of its own commands by their calls' ids, where a program tells us
        self.was_harmed = False  # whether the program failed by a signal or a limit, or with its folders damaged
        self._session, self._prefix, self._hidden = session, tool_prefix, hidden_tools
        self._turn: OpenTurn | None = None
        self._arrived: list[tuple[str, Json]] = []  # calls that wait for their turn
        self._last_request: Json | None = None
        self._state = asyncio.Condition()
        self._requests: set[asyncio.Task[Any]] = set()
        self._activity = asyncio.Event()

    @property
    def tools(self) -> list[Message]:
        return self._session.tools

    @property
    def has_offered_tools(self) -> bool:
        return self._last_request is not None

    async def ask(self, proxy: Proxy, request: Json, has_hung_up: Callable[[], Awaitable[bool]]) -> Json:
        """The answer to a program's request for the model. Raises EpisodeOver."""
        task = asyncio.create_task(self._ask(proxy, request, has_hung_up))
        self._requests.add(task)
        try:
            await asyncio.wait([task])
        finally:
            self._requests.discard(task)
            self._activity.set()
        if task.cancelled():
            raise EpisodeOver
        return task.result()

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        """Calls that a program sends at once are made in the order in which the model wrote them."""
        async with self._guarded(), self._state:
            self._arrived.append((name, arguments))
            try:
                if self._turn:
                    await self._wait_in_line(self._turn, name, arguments)
                if self._session.is_over or not self._turn:
                    raise self._session.end(
                        "harness_error", f"the harness called {name}, and the model had made no call"
                    )
                if self._turn.written(name, arguments) in self._turn.overtaken:
                    raise self._session.end("harness_error", f"the harness called {name} out of the model's order")
                return await self._turn.make(name, arguments)
            except EnvironmentFailure as failure:
                raise self._session.end("environment_error", f"in {name}({arguments}): {failure}") from None
            finally:
                self._arrived.remove((name, arguments))
                self._state.notify_all()

    async def command(self, name: str, arguments: str) -> str:
        """The result of a call that comes from the program's shell."""
        return "No tool can be called from here."

    def notice(self, argv: Sequence[str]) -> None:
        """Hears of a process in the program's sandbox."""

    async def outlasts(self, work: asyncio.Task[Any], seconds: float) -> bool:
        """Whether the program's work is done before the episode has ended, and before it has gone silent."""
        waits = [work, asyncio.create_task(self.ended.wait()), asyncio.create_task(self._silence(seconds))]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
            return work.done()
        finally:
            for each in waits:
                each.cancel()

    def vetted(self, reply: Reply, others: Collection[str], request: Json, is_aside: bool) -> Reply:
        """The reply as it is to be recorded. `others` are the tools that were offered beside the case's."""
        return reply

    async def _silence(self, seconds: float) -> None:
        """Returns once the program has gone so long without a request. Waiting for the model does not count."""
        while True:
            self._activity.clear()
            try:
                await asyncio.wait_for(self._activity.wait(), seconds)
            except TimeoutError:
                if not self._requests:
                    return

    async def close(self, has_exited: bool = False) -> None:
        """Ends what is in flight, and records a step that was left open. `has_exited` if the program ended well."""
        for task in self._requests:
            task.cancel()
        async with self._state:
            await self._settle()

    async def _wait_in_line(self, turn: OpenTurn, name: str, arguments: Json) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(ORDER_SECONDS):
                await self._state.wait_for(lambda: not turn.ahead_of(name, arguments))
        # What has not come by now was refused or held back. The calls that were waiting for it still go in order.
        await self._state.wait_for(
            lambda: not any(turn.written(*each) in turn.ahead_of(name, arguments) for each in self._arrived)
        )

    async def _ask(self, proxy: Proxy, request: Json, has_hung_up: Callable[[], Awaitable[bool]]) -> Json:
        session = self._session
        async with self._guarded():
            tools = [tool for tool in request.get("tools") or [] if not self._is_hidden(tool)]
            body = proxy.for_server(request | {"tools": tools}, session)
            offered = {function.get("name", "") for function in proxy.functions(body)}
            names = {tool["function"]["name"] for tool in self.tools}
            missing = sorted({self._prefix + name for name in names} - offered)
            if len(missing) == len(self.tools):  # for a title, a summary or the like
                answer, reply = await self._aside(body)
                self.vetted(reply, offered, request, is_aside=True)
                return proxy.for_harness(answer, reply, request)
            if missing:
                raise session.end("harness_error", f"the harness did not offer the model {', '.join(missing)}")
            async with self._state:
                answer, reply = await self._next_reply(proxy, body)
                reply = with_prefixes(with_calls_read(reply, session.recorder.steps), names - offered, self._prefix)
                session.note(proxy.prompt(request), reply)
                await self._require_listener(has_hung_up)
                recorded = self.vetted(
                    reply, offered - {self._prefix + name for name in names}, request, is_aside=False
                )
                if reply.truncated or not recorded.calls or session.parser_fault(reply):
                    await session.step(recorded)
                else:
                    session.begin_step(reply)
                    self._turn = OpenTurn(reply, session.episode, offered, self._prefix)
                if session.is_over:
                    raise EpisodeOver
                return proxy.for_harness(answer, reply, request)

    def _is_hidden(self, tool: Json) -> bool:
        return any(re.fullmatch(pattern, tool.get("function", tool).get("name", "")) for pattern in self._hidden)

    async def _aside(self, body: Json) -> tuple[Json, Reply]:
        with self._session.asking(is_aside=True):
            answer, reply = await self._session.model.send(body, self._session.thread)
        self._session.recorder.asides.append(reply)
        return answer, reply

    async def _next_reply(self, proxy: Proxy, body: Json) -> tuple[Json, Reply]:
        if body == self._last_request:
            raise self._session.end("harness_error", "the harness dropped the model's reply, and asked again")
        await self._settle()
        self._last_request = body
        with self._session.asking():
            return await self._session.model.send(self._constrained(proxy, body), self._session.thread)

    async def _require_listener(self, has_hung_up: Callable[[], Awaitable[bool]]) -> None:
        if await has_hung_up():
            raise self._session.end("harness_error", "the harness hung up before the model had replied")

    def _constrained(self, proxy: Proxy, body: Json) -> Json:
        body = copy.deepcopy(body)
        if self._session.options.tool_schemas == "strict":
            for function in proxy.functions(body):
                function["strict"] = True
        return body | {"tool_choice": proxy.forced_choice} if self._session.must_call else body

    async def _settle(self) -> None:
        if self._turn and (owed := self._turn.owed):  # the model was told something that the environment never said
            self._session.end("harness_error", f"the harness did not make the model's call to {owed[0].name}")
        turn, self._turn = self._turn, None
        if turn:
            await self._session.finish_step(await turn.close(), turn.made)

    @contextlib.asynccontextmanager
    async def _guarded(self) -> AsyncIterator[None]:
        try:
            yield
        except Exception as error:  # EpisodeOver among them, whose ending stands
            self._session.end("harness_error", f"the harness's request could not be read: {error!r}")
            self.ended.set()
            raise EpisodeOver from None
