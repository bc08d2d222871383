"""A program's own tools: their calls as steps in one common form, and the signs that each was carried out.

A call is read from the model's reply, its result from the program's next request, and its changes from the sandbox.
"""

import contextlib
import json
import re
import shlex
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from ...core.messages import Call, Reply, as_text, decoded
from ...environments.shell import Workspace, result_of
from ...environments.toolbox import findings_of
from ...environments.trajectory import AnsweredCall, Change
from ...environments.unparsed_calls import with_calls_read
from ...providers.wire.api import Json
from ...sandbox.client import EnvironmentFailure
from ...sandbox.keeper import WORKSPACE
from ...sandbox.shell import Files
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
SHELLS = {"sh", "bash", "dash", "ash", "ksh", "zsh", "fish"}
SEPARATOR, REDIRECTION = re.compile(r"(?<![<>])&|[;|\n]"), re.compile(r"(?:\b\d+)?[<>].*")
MOST_COMMANDS = 1000  # calls of the case's tools from the shell, in one step


@dataclass(frozen=True)
class Dialect:
    """How a program names its tools, and words a command's result."""

    tools: Mapping[str, str] = field(default_factory=dict)  # the common names of any that TOOLS lacks
    results: Sequence[str] = ()  # patterns with the groups `output` and `code`. A command that fits none has not run
    plain_result: str = ""  # another, for one that ended well. Errors fit it too, so it takes a sign that it started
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

    def result(self, text: str, exit_code: int | None, has_started: bool = True) -> str | None:
        """A command's, as `bash` gives it to a built-in harness. None if the program did not run the command."""
        if not self.results:
            match decoded(text):
                case {"output": str(output), "exit_code": int(code)} | {"output": str(output), "returncode": int(code)}:
                    return result_of(code, output) if has_started or code >= 0 else None
            codes = [int(code) for code in EXIT_CODE.findall(text)] if exit_code is None else [exit_code]
            return result_of(codes[-1] if codes else None, text) if has_started or codes else None
        for pattern in (*self.results, *[self.plain_result] * has_started):
            if pattern and (found := re.fullmatch(pattern, text, re.DOTALL)):
                said = found.groupdict()
                known = int(said["code"] or 0) if "code" in said else exit_code
                return result_of(known, said["output"] or "")
        return None


def share_run_by(argv: Sequence[str], command: str) -> float:
    """The share of a command that a shell was given, or that another process is.

    Only words are compared, since programs quote a command, move its redirections and drop a `cd` before it.
    """
    name = PurePosixPath(argv[0]).name
    line = _words(" ".join([name, *argv[1:]]))
    parts = {_words(REDIRECTION.sub("", part)) for part in SEPARATOR.split(command)}
    parts = {part for part in parts if part.strip() and not part.startswith(" cd ")} or {" "}
    if name not in SHELLS:
        return len(line) / sum(map(len, parts)) if line in parts else 0
    share = sum(len(part) for part in parts if part in line) / sum(map(len, parts))
    return share if share > 0.5 else 0  # a program's own scripts have a `done` or an `exit` too


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"\w+", text), ""])


@dataclass
class OwnCall:
    written: Call
    schema: Json | None  # None if the program has no such tool
    common: Call
    told: str | None = None  # what the program told the model
    changes: tuple[Change, ...] = ()
    share_run: float = 0  # the most of its command that one process was seen to run
    has_missed: bool | None = None  # a file that it should have read or changed. None until its step is over

    def __post_init__(self) -> None:
        written = arguments_of(self.written)
        self.refusal = "unknown_tool" if self.schema is None else "malformed_arguments" if written is None else None
        self.findings = findings_of(self.schema, written) if self.schema and written is not None else ()
        self.is_sound = not (self.refusal or self.findings)
        self.arguments = arguments_of(self.common) or {}
        is_typed = "chars" in (written or {})  # into a process that is running already
        self.command = str(self.arguments.get("command", "")) if self.common.name == "bash" and not is_typed else ""

    @property
    def has_started(self) -> bool:
        return self.share_run > 0

    @property
    def has_acted(self) -> bool:
        """Programs carry out some commands themselves, such as a patch."""
        return self.has_started or bool(self.changes) or not self.command

    def misses(self, before: Files, after: Files) -> bool:
        """Whether a file tool has done nothing where it could have worked, by the files around its step."""
        path = str(self.arguments.get("path"))
        old, new = (str((files.get(path) or {}).get("text", "")) for files in (before, after))
        match self.common.name, self.arguments:
            case "write", {"content": content}:
                return old == new != content
            case "edit", {"old": str(replaced)}:
                return old == new and old.count(replaced) == 1
            case "read", _ if self.told is not None and not self.arguments.get("offset"):
                return max(re.findall(r"\w+", old[:200], re.ASCII), key=len, default="") not in self.told
        return False


class OwnCalls(Relay):
    """Follows the calls that a program is given for its own tools."""

    def __init__(self, session: Session, dialect: Dialect, workspace: Workspace | None) -> None:
        super().__init__(session, "", ())
        self.calls: dict[str, OwnCall] = {}
        self._dialect, self.workspace = dialect, workspace

    @property
    def tools(self) -> list[Json]:
        return []

    @property
    def doubts(self) -> list[OwnCall]:
        """The sound calls that the program has answered, with no sign that it carried them out."""
        heard = (own for own in self.calls.values() if own.told not in (None, NO_RESULT, DROPPED) and own.is_sound)
        return [
            own
            for own in heard
            if own.has_missed
            or not own.has_acted
            or (own.command and own.told and not self._dialect.result(own.told, 0))
        ]

    def notice(self, argv: Sequence[str]) -> None:
        """The process goes to the calls that it fits best, since one that was refused may share a part with them."""
        calls = self.unanswered or list(self.calls.values())[-1:]  # which may be a job in the background
        if all(own.share_run == 1 for own in calls):  # a command may start thousands
            return
        fits = [(own, share) for own in calls if own.command and (share := share_run_by(argv, own.command))]
        best = max((max(share, own.share_run) for own, share in fits), default=0)
        for own, share in fits:
            if share == best:
                own.share_run = share

    @property
    def unanswered(self) -> list[OwnCall]:
        return [own for own in self.calls.values() if own.told is None]

    async def _give(self, calls: Iterable[Call], schemas: Mapping[str, Json]) -> None:
        if self.workspace and not self.calls:
            await self.workspace.disown()
        for call in calls:
            common = self._dialect.common(call) if call.name in schemas else call
            self.calls[call.id] = OwnCall(call, schemas.get(call.name), common)

    def _hear(self, results: Mapping[str, str]) -> None:
        for call_id, text in results.items():
            alike = (own for own in self.unanswered if _plain(own.written.id) == _plain(call_id))
            if (own := self.calls.get(call_id) or next(alike, None)) and own.told is None:
                own.told = text

    async def _look(self, calls: Sequence[OwnCall]) -> None:
        """Changes are seen for a whole step. Each goes to the last call that names its file, or else is a command."""
        if not (self.workspace and calls):
            return
        acting = [own for own in calls if own.common.name not in ("read", "grep", "glob")]
        commands = [own for own in acting if own.common.name == "bash"]
        before = self.workspace.files
        for change in await self.workspace.look():
            name = re.compile(rf"(?<![\w.-]){re.escape(str(change['path'][0]))}(?![\w.-])")
            naming = [own for own in acting if name.search(own.written.arguments)]
            (naming or commands or acting or calls)[-1].changes += (change,)
        for own in calls:
            if own.has_missed is None:
                own.has_missed = own.misses(before, self.workspace.files)


class OwnToolsRelay(OwnCalls):
    """Each reply to a request that offers tools is a step, be it a subagent's."""

    def __init__(self, session: Session, dialect: Dialect, workspace: Workspace | None, sees_commands: bool) -> None:
        """`sees_commands` if each of this program's commands is seen to start, even one that bash has built in."""
        super().__init__(session, dialect, workspace)
        self.replies: list[Reply] = []  # those on which the program went on working
        self._sees_commands = sees_commands
        self._open: Reply | None = None  # whose calls the program is making
        self._commands: list[AnsweredCall] = []  # the case's tools that they have called

    async def command(self, name: str, arguments: str) -> str:
        with contextlib.suppress(EpisodeOver):
            async with self._guarded(), self._state:
                if self.workspace or not self._open or len(self._commands) >= MOST_COMMANDS:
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
        ending = [each for each in self.unanswered if has_exited and last and last in each.written.arguments]
        for own in self.unanswered if ending else ():
            own.told = "" if own in ending else NO_RESULT
        if has_exited and self._state.locked():
            self._session.end("harness_error", "the harness ended while the model was still at work")
        await super().close()
        if ending and recorder.ending in (None, "max_steps"):
            recorder.ending = "finished"
        await self._look_or_end(list(self.calls.values())[-1:])  # for processes in the background
        if self.calls and self.workspace:
            recorder.add_state(await self.workspace.snapshot())
        for number, step in enumerate(recorder.steps):  # a subagent's parent gets its result after later steps
            calls = (self._answered(self.calls[call.id]) if call.harness_tool else call for call in step.calls)
            recorder.steps[number] = step.model_copy(update={"calls": tuple(calls)})

    @property
    def lost(self) -> list[OwnCall]:
        """The calls whose results the model never got, unless a limit ended the episode while they were under way."""
        if not self._session.is_over:
            return self.unanswered
        is_delegating = any(own.common.name not in TOOLS for own in self.unanswered)
        return [own for own in self.unanswered if not (is_delegating or own.has_started or own.changes)]

    async def _ask(self, proxy: Proxy, request: Json, has_hung_up: Callable[[], Awaitable[bool]]) -> Json:
        session = self._session
        async with self._guarded():
            body = proxy.for_server(request, session)
            self._hear(proxy.results(request))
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
                self.replies.append(reply)
                await self._give(reply.calls, schemas)
            elif is_sound and self.unanswered:  # a subagent's last words are its parent's result
                self.replies.append(reply)
            else:
                await session.step(reply)
            if session.is_over:
                raise EpisodeOver
            return proxy.for_harness(answer, reply, request)

    async def _settle(self) -> None:
        reply, self._open = self._open, None
        if reply:
            own = [self.calls[call.id] for call in reply.calls]
            is_faulty = not all(each.is_sound for each in own)
            if is_faulty and all(each.told is None for each in own):  # as mini-swe-agent does
                for each in own:
                    each.told = DROPPED
            await self._look_or_end(own)
            made, self._commands = [*map(self._answered, own), *self._commands], []
            raw = reply.raw or json.dumps([dict(call) for call in reply.calls])
            await self._session.finish_step(reply.model_copy(update={"calls": tuple(made), "raw": raw}), made)

    async def _look_or_end(self, calls: Sequence[OwnCall]) -> None:
        try:
            await self._look(calls)
        except EnvironmentFailure as error:
            self._session.end("environment_error", str(error))

    def _answered(self, own: OwnCall) -> AnsweredCall:
        told = NO_RESULT if own.told is None else own.told
        result: str | None = None if own.refusal or told == DROPPED else told
        if own.common.name == "bash" and result is not None:
            exit_code, has_started = self.exit_codes.get(own.written.id), own.has_acted or not self._sees_commands
            if own.told and told != NO_RESULT:
                result = self._dialect.result(told, exit_code, has_started)
            else:
                result = result_of(exit_code, told) if has_started else None
        record = {"result": as_text(failure(told)) if result is None else result, "harness_tool": own.written.name}
        return AnsweredCall.model_validate(
            dict(own.common) | record | {"refusal": own.refusal, "findings": own.findings, "changes": own.changes}
        )


def _plain(call_id: str) -> str:
    """As OpenClaw rewrites it."""
    return re.sub("[^a-zA-Z0-9]", "", call_id)[:40]
