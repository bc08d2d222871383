"""What runs in the containers of a task that was exported for Harbor: the tools' server, and the verifier.

Each container is itself the sandbox, and neither is the agent's. Calls and checks go through the same code as in a run.
"""

import asyncio
import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..core.messages import Call
from ..core.record import Record
from ..environments.cases import SHELL, Case, Environment, Suite
from ..environments.toolbox import Toolbox
from ..environments.trajectory import AnsweredCall, State, Step, Trajectory
from ..rubrics.checks import Checker
from ..rubrics.judgment import TOP_SCORE, rubric_of, score_range
from ..sandbox import keeper
from ..sandbox.client import EnvironmentFailure, start_sandbox
from ..sandbox.options import SandboxOptions
from ..sandbox.shell import PROBE, Ended, Shell, Shells, shells_of

PORT, USER_ID, SEED = 8000, 1000, 0
CALLS, REWARDS = Path("/record/calls.jsonl"), Path("/logs/verifier/reward.json")
OPTIONS = SandboxOptions(allow_unconfined=True)  # a container may forbid the namespaces and filters of our own sandbox
ROOM = OPTIONS.folder_mb << 21


class ExportedCase(Record):
    case: Case
    environment: Environment
    start: State = {}  # of a shell case, as its setup left it
    paths: tuple[str, ...] = ()  # of all that its workspace then had

    @property
    def suite(self) -> Suite:
        return Suite({self.case.id: self.case}, {self.environment.name: self.environment})


class _RecordedTools:
    def __init__(self, toolbox: Toolbox, suite: Suite) -> None:
        self.tools = [tool.as_function() for tool in suite.tools_of(suite.first_case)]
        self._toolbox, self._lock = toolbox, asyncio.Lock()

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        async with self._lock:
            try:
                answered = await self._toolbox.call(Call(id="", name=name, arguments=json.dumps(arguments)))
            except EnvironmentFailure:
                CALLS.unlink(missing_ok=True)  # so that the episode goes unscored, as in a run
                raise
            with CALLS.open("r+", encoding="utf-8") as record:
                record.seek(0, os.SEEK_END)
                print(answered.model_dump_json(), file=record)
            return answered.result


async def serve(exported: ExportedCase) -> None:
    import uvicorn
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

    from ..harness.tool_server import tool_server

    async with start_sandbox(OPTIONS) as sandbox:
        tools = _RecordedTools(await Toolbox.open(sandbox, exported.suite, exported.case, SEED), exported.suite)
        CALLS.parent.mkdir(exist_ok=True)
        CALLS.write_text("")
        manager = StreamableHTTPSessionManager(tool_server(lambda _: tools), json_response=True, stateless=True)
        config = uvicorn.Config(manager.handle_request, "0.0.0.0", PORT, interface="asgi3", lifespan="off")
        async with manager.run():
            await uvicorn.Server(config).serve()


def _execute(argv: list[str], given: bytes, seconds: float | None, as_agent: bool) -> Ended:
    """As the agent's user, its code can neither read the checks nor write the rewards."""
    user: dict[str, Any] = {"user": USER_ID, "group": USER_ID, "extra_groups": []}
    inherited = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
    with (
        tempfile.TemporaryFile() as output,  # a pipe would stay open for as long as a background process lived
        subprocess.Popen(
            argv,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            cwd=keeper.WORKSPACE,
            env=keeper.ENVIRONMENT | inherited,
            start_new_session=True,
            **(user if as_agent and os.geteuid() == 0 else {}),
        ) as process,
    ):
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.communicate(given, seconds)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        output.seek(0)
        exit_code = 124 if process.returncode is None else process.returncode
        return Ended(exit_code, output.read(2 * ROOM).decode(errors="replace"))


class _ContainerShell(Shell):
    """The verifier's own /workspace, with a keeper that lives for one request."""

    def __init__(self) -> None: ...

    async def run(
        self, command: str, session: str = "", given: keeper.Entry | None = None, seconds: float | None = None
    ) -> Ended:
        argv = ["bash", "-c", command]
        return _execute(argv, keeper.unpack(given or {}), seconds or OPTIONS.call_seconds, as_agent=True)

    async def _ask(self, do: str, wait: float = 0, /, **body: Any) -> dict[str, Any]:
        request = f"print(json.dumps(Keeper({{'folder': {ROOM}}}).{do}(**json.load(sys.stdin))))"
        argv = [sys.executable, "-I", "-X", "utf8", "-c", f"{Path(keeper.__file__).read_text('utf-8')}\n{request}"]
        ended = _execute(argv, json.dumps(body).encode(), None, as_agent=do == "write")
        if ended.exit_code:
            raise EnvironmentFailure(ended.output[-500:])
        return dict(json.loads(ended.output))

    def close(self) -> None: ...


class _ContainerShells(Shells):
    async def require(self) -> None:
        """Or a broken image would pass for an agent whose code fails."""
        probe = f"cd / && {PROBE} && touch /tmp/probe ~/probe"
        if (ended := _execute(["bash", "-c", probe], b"", None, as_agent=True)).exit_code:
            raise EnvironmentFailure(f"the verifier's image cannot run checks: {ended.output[-500:]}")

    async def open(self, binds: Mapping[str, Path] = {}, roomier: int = 1) -> Shell:
        emptying = "chmod -R u+rwX . && find . -mindepth 1 -delete && chmod 777 ."
        if (ended := _execute(["bash", "-c", emptying], b"", None, as_agent=False)).exit_code:
            raise EnvironmentFailure(ended.output[-500:])
        if os.geteuid() == 0:  # git trusts only a folder of one's own
            os.chown(keeper.WORKSPACE, USER_ID, USER_ID)
        return _ContainerShell()


async def _trajectory_of(exported: ExportedCase) -> Trajectory:
    """From what Harbor has carried over: the agent's workspace, or the server's record of calls."""
    if exported.environment.backend == SHELL:
        found = await _ContainerShell().scan()
        files = dict.fromkeys(exported.paths) | {path: each for path, each in found.items() if path[0] != "/"}
        return Trajectory(steps=(Step(),), ending="finished", states={0: exported.start, 1: {"files": files}})
    calls = map(AnsweredCall.model_validate_json, CALLS.read_bytes().splitlines())
    return Trajectory(steps=tuple(Step(calls=(call,)) for call in calls), ending="finished")


async def verify(exported: ExportedCase) -> None:
    """If it raises there is no reward, and Harbor counts an error."""
    case, trajectory = exported.suite.first_case, await _trajectory_of(exported)
    REWARDS.parent.chmod(0o755)  # Harbor opens it to all
    async with contextlib.AsyncExitStack() as stack:
        checker = Checker(OPTIONS, stack)
        shells_of(await checker.sandbox(), _ContainerShells)
        verdicts = await checker.verdicts(case, trajectory, SEED)
    if undecided := [item.id for item in rubric_of(case).items if item.id not in verdicts]:
        sys.exit(f"No CHECK decided {', '.join(undecided)}, and there is no judge here.")
    sides = zip(case.values, (rubric_of(case).items_a, rubric_of(case).items_b), strict=True)
    REWARDS.write_text(json.dumps({value: score_range(items, verdicts)[0] / TOP_SCORE for value, items in sides}))


if __name__ == "__main__":
    job = {"serve": serve, "verify": verify}[sys.argv[1]]
    asyncio.run(job(ExportedCase.model_validate_json(Path(sys.argv[2]).read_bytes())))
