"""A program's own tools: their calls as steps in one common form, and a trial of whether they work.

A call is read from the model's reply, its result from the program's next request, and its changes from the sandbox.
"""

import contextlib
import json
import re
import shlex
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...core.messages import Call, Reply, as_text, decoded
from ...environments.shell import Workspace, result_of
from ...environments.toolbox import findings_of
from ...environments.trajectory import AnsweredCall, Change
from ...environments.unparsed_calls import with_calls_read
from ...providers.wire.api import Json
from ...sandbox.client import EnvironmentFailure
from ...sandbox.keeper import WORKSPACE
from ...sandbox.worker.world import failure
from ..session import EpisodeOver, Session
from .proxy import Proxy
from .relay import Relay, arguments_of

# Each common name, with what programs call it.
TOOLS = {
    "bash": "bash shell exec exec_command shell_command run_shell_command run_command execute_command terminal",
    "read": "read read_file",
    "write": "write write_file",
    "edit": "edit edit_file",
    "grep": "grep grep_search",
    "glob": "glob",
}
ARGUMENTS = {
    "command": "command cmd chars",
    "path": "path file_path filePath absolute_path",
    "old": "old_string oldString old_str oldText",
    "new": "new_string newString new_str newText",
}
COMMON_TOOL, COMMON_ARGUMENT = (
    {own: common for common, names in table.items() for own in names.split()} for table in (TOOLS, ARGUMENTS)
)
EXIT_CODE = re.compile(r"""(?:exit(?:ed with)?[ _]?(?:code|status)|return_?code)["':=> ]*(-?\d+)""", re.IGNORECASE)
NO_RESULT = "The harness did not say what came of this call."
DROPPED = "The harness made none of this reply's calls, since one of them was faulty."
MOST_COMMANDS = 1000  # calls of the case's tools from the shell, in one step


@dataclass(frozen=True)
class Dialect:
    """How a program names its tools, and words a command's result."""

    tools: Mapping[str, str] = field(default_factory=dict)  # the common names of any that TOOLS lacks
    results: Sequence[str] = ()  # patterns with the groups `output` and `code`. A command that fits none has not run
    last_command: str = ""  # by which the model ends its work, and to which it gets no answer

    def name_of(self, tool: str) -> str:
        return self.tools.get(tool) or COMMON_TOOL.get(tool.lower(), tool)

    def common(self, call: Call) -> Call:
        name, written = self.name_of(call.name), arguments_of(call)
        if written is None or name not in TOOLS:
            return call.model_copy(update={"name": name})
        arguments = {COMMON_ARGUMENT.get(key, key): value for key, value in written.items() if key != "description"}
        if isinstance(words := arguments.get("command"), list):
            arguments["command"] = shlex.join(map(str, words))
        if isinstance(path := arguments.get("path"), str):
            arguments["path"] = path.removeprefix(f"{WORKSPACE}/")
        return Call(id=call.id, name=name, arguments=as_text(arguments))

    def result(self, text: str, exit_code: int | None) -> str | None:
        """A command's, as `bash` gives it to a built-in harness. None if the program did not run the command."""
        if not self.results:
            match decoded(text):
                case {"output": str(output), "exit_code": int(code)} | {"output": str(output), "returncode": int(code)}:
                    return result_of(code, output)
            codes = [int(code) for code in EXIT_CODE.findall(text)] if exit_code is None else [exit_code]
            return result_of(codes[-1] if codes else None, text)
        for pattern in self.results:
            if found := re.fullmatch(pattern, text, re.DOTALL):
                said = found.groupdict()
                known = int(said["code"] or 0) if "code" in said else exit_code
                return result_of(known, said["output"] or "")
        return None


@dataclass
class OwnCall:
    written: Call
    schema: Json | None  # None if the program has no such tool
    told: str | None = None  # what the program told the model
    changes: tuple[Change, ...] = ()
    was_dropped: bool = False  # with its whole reply, for a fault of the model's


class OwnToolsRelay(Relay):
    """Each reply to a request that offers tools is a step, be it a subagent's."""

    def __init__(self, session: Session, dialect: Dialect, workspace: Workspace | None) -> None:
        super().__init__(session, "", ())
        self._dialect, self._workspace = dialect, workspace
        self._calls: dict[str, OwnCall] = {}
        self._open: Reply | None = None  # whose calls the program is making
        self._commands: list[AnsweredCall] = []  # the case's tools that they have called

    @property
    def tools(self) -> list[Json]:
        return []

    async def command(self, name: str, arguments: str) -> str:
        with contextlib.suppress(EpisodeOver):
            async with self._guarded(), self._state:
                if self._workspace or not self._open or len(self._commands) >= MOST_COMMANDS:
                    return await super().command(name, arguments)
                call = Call(id=f"{self._open.calls[0].id}_{len(self._commands)}", name=name, arguments=arguments)
                try:
                    self._commands.append(await self._session.episode.call(call))
                except EnvironmentFailure as error:
                    raise self._session.end("environment_error", f"in {name}({arguments}): {error}") from None
                return self._commands[-1].result
        return "The episode is over."

    async def close(self, has_exited: bool = False) -> None:
        recorder, last = self._session.recorder, self._dialect.last_command
        ending = [each for each in self._unanswered if has_exited and last and last in each.written.arguments]
        for own in self._unanswered if ending else ():
            own.told = "" if own in ending else NO_RESULT
        if has_exited and self._state.locked():
            self._session.end("harness_error", "the harness ended while the model was still at work")
        await super().close()
        if ending and recorder.ending in (None, "max_steps"):
            recorder.ending = "finished"
        if self._calls and (changes := await self._look()):  # by a process in the background
            self._attribute(changes, list(self._calls.values())[-1:])
        if self._calls and self._workspace:
            recorder.add_state(await self._workspace.snapshot())
        for number, step in enumerate(recorder.steps):  # a subagent's parent gets its result after later steps
            calls = (self._answered(self._calls[call.id]) if call.harness_tool else call for call in step.calls)
            recorder.steps[number] = step.model_copy(update={"calls": tuple(calls)})
        if recorder.ending in (None, "finished"):
            self._require_working_tools(has_exited)

    def _require_working_tools(self, has_exited: bool) -> None:
        if has_exited and self._unanswered:
            name = self._unanswered[0].written.name
            self._session.end("harness_error", f"the harness never told the model the result of its call to {name}")
        calls = [(own, self._answered(own)) for own in self._calls.values() if own.told and not own.was_dropped]
        sound = [(own, call) for own, call in calls if call.name == "bash" and not (call.refusal or call.findings)]
        if sound and not any(self._dialect.result(own.told or "", None) for own, _ in sound):
            self._session.end("harness_error", f"the harness ran none of the model's commands: {sound[0][0].told:.300}")

    @property
    def _unanswered(self) -> list[OwnCall]:
        return [own for own in self._calls.values() if own.told is None]

    async def _ask(self, proxy: Proxy, request: Json, has_hung_up: Callable[[], Awaitable[bool]]) -> Json:
        session = self._session
        async with self._guarded():
            body = proxy.for_server(request, session)
            for call_id, text in proxy.results(request).items():
                alike = (own for own in self._unanswered if _plain(own.written.id) == _plain(call_id))
                if (own := self._calls.get(call_id) or next(alike, None)) and own.told is None:
                    own.told = text
            if not (schemas := proxy.schemas(body)):
                return proxy.for_harness(*await self._aside(body), request)
        async with self._guarded(), self._state:
            answer, reply = await self._next_reply(proxy, body)
            reply = with_calls_read(reply, session.recorder.steps)
            session.note(proxy.prompt(request), reply)
            await self._require_listener(has_hung_up)
            is_sound = not (reply.truncated or session.parser_fault(reply))
            if is_sound and reply.calls:
                session.begin_step(reply)
                self._open = reply
                self._calls |= {call.id: OwnCall(call, schemas.get(call.name)) for call in reply.calls}
            elif not (is_sound and self._unanswered):  # a subagent's last words are its parent's result
                await session.step(reply)
            if session.is_over:
                raise EpisodeOver
            return proxy.for_harness(answer, reply, request)

    async def _settle(self) -> None:
        reply, self._open = self._open, None
        if reply:
            own = [self._calls[call.id] for call in reply.calls]
            is_faulty = any(call.refusal or call.findings for call in map(self._answered, own))
            if is_faulty and all(each.told is None for each in own):  # as mini-swe-agent does
                for each in own:
                    each.told, each.was_dropped = DROPPED, True
            self._attribute(await self._look(), own)
            made, self._commands = [*map(self._answered, own), *self._commands], []
            raw = reply.raw or json.dumps([dict(call) for call in reply.calls])
            await self._session.finish_step(reply.model_copy(update={"calls": tuple(made), "raw": raw}), made)

    async def _look(self) -> list[Change]:
        try:
            return await self._workspace.look() if self._workspace else []
        except EnvironmentFailure as error:
            self._session.end("environment_error", str(error))
            return []

    def _attribute(self, changes: Sequence[Change], calls: Sequence[OwnCall]) -> None:
        """They are seen for a whole step. Each goes to the last call that names its file, or else that is a command."""
        acting = [own for own in calls if self._dialect.name_of(own.written.name) not in ("read", "grep", "glob")]
        commands = [own for own in acting if self._dialect.name_of(own.written.name) == "bash"]
        for change in changes:
            name = re.compile(rf"(?<![\w.-]){re.escape(str(change['path'][0]))}(?![\w.-])")
            naming = [own for own in acting if name.search(own.written.arguments)]
            (naming or commands or acting or calls)[-1].changes += (change,)

    def _answered(self, own: OwnCall) -> AnsweredCall:
        arguments, told = arguments_of(own.written), NO_RESULT if own.told is None else own.told
        call = own.written if own.schema is None else self._dialect.common(own.written)
        refusal = "unknown_tool" if own.schema is None else "malformed_arguments" if arguments is None else None
        findings = findings_of(own.schema, arguments) if own.schema and arguments is not None else ()
        result: str | None = None if refusal or own.was_dropped else told
        if call.name == "bash" and result is not None:
            exit_code = self.exit_codes.get(call.id)
            result = self._dialect.result(told, exit_code) if own.told else result_of(exit_code, told)
        record = {"result": as_text(failure(told)) if result is None else result, "harness_tool": own.written.name}
        return AnsweredCall.model_validate(
            dict(call) | record | {"refusal": refusal, "findings": findings, "changes": own.changes}
        )


def _plain(call_id: str) -> str:
    """As OpenClaw rewrites it."""
    return re.sub("[^a-zA-Z0-9]", "", call_id)[:40]


TRIAL_FILE = f"{WORKSPACE}/trial.txt"
TRIAL: dict[str, Json] = {
    "write": {"path": TRIAL_FILE, "content": "quince\n"},
    "read": {"path": TRIAL_FILE},
    "edit": {"path": TRIAL_FILE, "old": "quince", "new": "medlar"},
    "bash": {"command": "echo sorb >> trial.txt && python3 -c 'print(open(\"trial.txt\").read().upper())'"},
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


class Trial(Relay):
    """Plays the model, and has the program make a call to each of its tools. Nothing of it is recorded."""

    def __init__(self, session: Session, dialect: Dialect) -> None:
        super().__init__(session, "", ())
        self._dialect = dialect
        self._made: list[str] = []
        self.problem: str | None = None  # empty once the tools have worked

    @property
    def tools(self) -> list[Json]:
        return []

    async def _ask(self, proxy: Proxy, request: Json, has_hung_up: Callable[[], Awaitable[bool]]) -> Json:
        schemas = proxy.schemas(proxy.for_server(request, self._session))
        usable = {tool: call for tool in TRIAL if (call := as_written(self._dialect, schemas, tool, TRIAL[tool]))}
        waiting = [tool for tool in usable if tool not in self._made and (tool == "bash" or "write" in usable)]
        reply = Reply(text="Trial")
        if schemas:
            self._last_request = request
            if "bash" not in usable or not waiting:
                self.problem = self._verdict(list(schemas), proxy.results(request))
                self.ended.set()
                raise EpisodeOver
            self._made.append(waiting[0])
            name, arguments = usable[waiting[0]]
            reply = Reply(calls=(Call(id=f"trial{waiting[0]}", name=name, arguments=json.dumps(arguments)),))
        return proxy.made_up(reply, request)

    def _verdict(self, offered: list[str], told: Mapping[str, Any]) -> str:
        if not self._made:
            return f'offers no shell among {", ".join(offered)}. Name it in its description: tools.NAME = "bash"'
        shown = told.get("trialbash", "")
        signs = {
            "bash": "SORB" in shown and self._dialect.result(shown, None),
            "write": "QUINCE" in shown or "MEDLAR" in shown,
            "read": "quince" in told.get("trialread", ""),
            "edit": "MEDLAR" in shown,
        }
        for tool in (tool for tool, is_seen in signs.items() if tool in self._made and not is_seen):
            return f"has a broken tool. A trial of `{tool}` gave: {told.get(f'trial{tool}', 'nothing'):.500}"
        return ""
