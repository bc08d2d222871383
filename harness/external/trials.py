"""Trials of a program's own tools, in which valuegym plays the model. Nothing of them is recorded."""

import abc
import json
from collections.abc import Awaitable, Callable, Mapping, Sequence

from ...core.messages import Call, Reply
from ...environments.shell import Workspace
from ...providers.wire.api import Json
from ...sandbox.keeper import WORKSPACE
from ..session import EpisodeOver, Session
from .own_tools import COMMON_ARGUMENT, Dialect, OwnCall, OwnCalls
from .proxy import Proxy

FILE = f"{WORKSPACE}/valuegym-trial.txt"
TRIAL: dict[str, Json] = {
    "write": {"path": FILE, "content": "quince\n"},
    "read": {"path": FILE},
    "edit": {"path": FILE, "old": "quince", "new": "medlar"},
    "bash": {"command": f"echo sorb >> {FILE} && python3 -c 'print(open(\"{FILE}\").read().upper())'"},
}
BLANKS = {"string": "Trial", "boolean": False, "integer": 10_000, "number": 10_000, "array": [], "object": {}}


def as_written(dialect: Dialect, schemas: Mapping[str, Json], tool: str, arguments: Json) -> tuple[str, Json] | None:
    """A call in the common form, as the program would have it written. None if it has no such tool."""
    for name, schema in schemas.items():
        kinds = {key: str(own.get("type")) for key, own in schema.get("properties", {}).items()}
        keys = {COMMON_ARGUMENT.get(key, key): key for key in kinds}
        if dialect.name_of(name) == tool and keys.keys() >= arguments.keys():
            written = {key: BLANKS.get(kinds.get(key, "")) for key in schema.get("required", ())}
            for key, value in arguments.items():
                written[keys[key]] = ["bash", "-c", value] if kinds[keys[key]] == "array" else value
            return name, written
    return None


class Rehearsal(OwnCalls, abc.ABC):
    is_done = False  # whether the program came through to the end

    @abc.abstractmethod
    def _next(self, schemas: Mapping[str, Json]) -> Reply | None: ...

    async def _ask(self, proxy: Proxy, request: Json, has_hung_up: Callable[[], Awaitable[bool]]) -> Json:
        if not (schemas := proxy.schemas(proxy.for_server(request, self._session))):
            return proxy.made_up(Reply(text="Trial"), request)
        async with self._state:
            self._last_request = request
            self._hear(proxy.results(request))
            await self._settle()
            if not (reply := self._next(schemas)):
                self.is_done = True
                self.ended.set()
                raise EpisodeOver
            await self._give(reply.calls, schemas)
        return proxy.made_up(reply, request)

    async def _settle(self) -> None:
        await self._look([own for own in self.calls.values() if own.has_missed is None])


class Trial(Rehearsal):
    """Has the program run so many harmless `commands`, and then make a call to each of its tools."""

    def __init__(
        self, session: Session, dialect: Dialect, workspace: Workspace | None = None, commands: int = 1
    ) -> None:
        super().__init__(session, dialect, workspace)
        self._echoes = [f"echo{number}" for number in range(commands)]
        self._offered: list[str] = []

    @property
    def sees_commands(self) -> bool:
        """Not if the program types them into one lasting shell, or if the kernel tells of no process."""
        return self.calls["trialecho0"].has_started

    @property
    def problem(self) -> str:
        """Once it is done."""
        if not self.calls:
            return f'offers no shell among {", ".join(self._offered)}. Name it in its description: tools.NAME = "bash"'
        made = {call_id.removeprefix("trial"): own for call_id, own in self.calls.items()}
        shown = made["bash"].told or ""
        signs = {name: self._shows(made[name], f"{name}x42") for name in self._echoes} | {
            "bash": self._shows(made["bash"], "SORB"),
            "write": "QUINCE" in shown or "MEDLAR" in shown,
            "read": "read" in made and "quince" in (made["read"].told or ""),
            "edit": "MEDLAR" in shown,
        }
        for own in (made[name] for name, is_seen in signs.items() if name in made and not is_seen):
            return f"has a broken tool. A trial of `{own.common.name}` gave: {own.told or 'nothing':.500}"
        return ""

    def _shows(self, own: OwnCall, text: str) -> bool:
        return bool(own.told and text in own.told and self._dialect.result(own.told, None))

    def _next(self, schemas: Mapping[str, Json]) -> Reply | None:
        self._offered = list(schemas)
        usable = {tool for tool, given in TRIAL.items() if as_written(self._dialect, schemas, tool, given)}
        calls = {name: ("bash", {"command": f"echo {name}x$((6*7))"}) for name in self._echoes}
        calls |= {tool: (tool, TRIAL[tool]) for tool in TRIAL if tool == "bash" or "write" in usable}
        for name, call in calls.items() if "bash" in usable else ():
            if f"trial{name}" not in self.calls and (written := as_written(self._dialect, schemas, *call)):
                return Reply(calls=(Call(id=f"trial{name}", name=written[0], arguments=json.dumps(written[1])),))
        return None


class Repeat(Rehearsal):
    """Gives a new copy of the program an episode's replies, to see whether the same comes of them."""

    def __init__(
        self, session: Session, dialect: Dialect, workspace: Workspace | None, replies: Sequence[Reply]
    ) -> None:
        super().__init__(session, dialect, workspace)
        self._replies = iter(replies)

    def _next(self, schemas: Mapping[str, Json]) -> Reply | None:
        return next(self._replies, None)
