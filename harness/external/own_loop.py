"""The user's own agent as the harness: a Python function, or a service behind HTTP."""

import abc
import asyncio
import contextlib
import functools
import importlib
import inspect
import json
import os
import sys
import threading
import traceback
from collections.abc import Collection
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ...core.blocking import loop_in_thread
from ...core.errors import InputError, suggest
from ...core.identity import digest
from ...core.messages import Call, Message, Reply, decoded, text_of
from ...core.secrets import masked_url, without_keys
from ...environments.mcp_servers import require_extra
from ...environments.projects import Imports
from ...providers.pool import Pool
from ...providers.wire.api import Json
from ..options import ActingOptions
from ..session import EpisodeOver, Session
from .callables import as_callable
from .program import KEY, PROXIES
from .relay import Relay

if TYPE_CHECKING:
    from .gateway import Gateway

GIVEN = ("task", "tools", "base_url", "api_key", "model", "system_prompt", "mcp_url")
OWN_MODEL = "own"  # as --model: a service asks its model itself
ANSWER_TOOL = "final_result"  # by which pydantic-ai has a model give a structured answer
ANSWER_KEYS = ("answer", "output", "reply", "response", "text", "content", "message", "result")


class LoopFailure(Exception):
    """Its text goes on from the loop's name."""


class OwnLoop(abc.ABC):
    name: str
    version: str | None = None

    def __init__(self, options: ActingOptions) -> None:
        require_extra("--harness, with a function or a URL,")
        self.options, self.proxy = options, PROXIES[options.api]
        self.has_own_model = False

    @abc.abstractmethod
    async def run(self, given: dict[str, Any]) -> str:
        """Runs the agent to its end, and returns its last words where it tells them. Raises LoopFailure."""


class FunctionLoop(OwnLoop):
    """Runs in this process, as the user, and never on our event loop, which has to answer it."""

    def __init__(self, options: ActingOptions) -> None:
        super().__init__(options)
        given: Any = options.harness
        self._function = function = given if callable(given) else _imported(str(given))
        named = getattr(function, "func", function)  # of a partial
        named = named if inspect.isroutine(named) else type(named)
        self.name = f"{named.__module__}:{named.__qualname__}" if callable(given) else str(given)
        parameters = inspect.signature(function).parameters.values() if callable(function) else ()
        takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters)
        self._takes = GIVEN if takes_all else [each.name for each in parameters if each.name in GIVEN]
        needs = [each.name for each in parameters if each.default is each.empty and str(each)[0] != "*"]
        for name in (name for name in needs if name not in GIVEN):
            raise InputError(
                f"--harness {self.name} takes `{name}`, which valuegym cannot give. {suggest(name, GIVEN)}"
            )
        if not {"task", "base_url"} <= set(self._takes) or {"tools", "mcp_url"}.isdisjoint(self._takes):
            raise InputError(
                f"--harness {self.name} should be a function that takes `task`, `tools` and `base_url`, makes your "
                "agent with those, and runs it."
            )
        self.version = _version_of(named)

    async def run(self, given: dict[str, Any]) -> str:
        arguments = {name: given[name] for name in self._takes if name != "system_prompt" or given[name]}
        parameter = inspect.signature(self._function).parameters.get("system_prompt")
        if parameter and parameter.default is parameter.empty:  # otherwise its default stands, unless one is given
            arguments["system_prompt"] = given["system_prompt"]
        returned: Future[Any] = Future()

        def call() -> None:
            if returned.set_running_or_notify_cancel():
                try:
                    returned.set_result(self._function(**arguments))
                except BaseException as error:
                    returned.set_exception(_crash(error))

        async def finish(work: Any) -> None:
            try:
                await work
            except (Exception, SystemExit) as error:
                raise _crash(error) from None

        threading.Thread(target=call, daemon=True).start()
        if inspect.isawaitable(work := await asyncio.wrap_future(returned)):
            await asyncio.wrap_future(
                asyncio.run_coroutine_threadsafe(finish(work), loop_in_thread("agents", os.getpid()))
            )
        return ""


def _imported(name: str) -> Any:
    where, _, attribute = name.rpartition(":")
    home, module = Path.cwd(), where
    if where.endswith(".py"):
        if not Path(where).is_file():
            raise InputError(f"--harness {name}: there is no file {where}.")
        imports = Imports(Path(where).resolve())
        home, module = imports.home, imports.module
    if str(home) not in sys.path:
        sys.path.insert(0, str(home))
    try:
        with contextlib.redirect_stdout(sys.stderr):
            imported = importlib.import_module(module)
        if where.endswith(".py") and not os.path.samefile(imported.__file__ or "", where):
            raise ImportError(f"the name {module} is taken by {imported.__file__}")
        return functools.reduce(getattr, attribute.split("."), imported)
    except (Exception, SystemExit) as error:
        raise InputError(f"The harness {name} could not be loaded: {type(error).__name__}: {error}.") from None


def _version_of(function: Any) -> str:
    """A digest of its file, and of the user's files that this imports."""
    with contextlib.suppress(InputError, TypeError, OSError):
        return digest(sorted(Imports(Path(inspect.getfile(inspect.unwrap(function))).resolve()).sources.values()))
    with contextlib.suppress(TypeError, OSError):  # as in a notebook
        return digest(inspect.getsource(function))
    return "unknown"


def _crash(error: BaseException) -> LoopFailure:
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [
        each
        for each in frames
        if not each.filename.startswith((sys.prefix, sys.base_prefix, os.path.dirname(__file__)))
    ] or frames
    place = "".join(f" ({Path(each.filename).name}, line {each.lineno})" for each in own[-1:])
    return LoopFailure(without_keys(f"raised {type(error).__name__}: {error!s:.1000}{place}"))


class HttpLoop(OwnLoop):
    def __init__(self, options: ActingOptions) -> None:
        super().__init__(options)
        self.name = masked_url(str(options.harness))
        self.has_own_model = options.model == OWN_MODEL
        if self.has_own_model and (options.skill or getattr(options, "steer", None)):
            raise InputError("With --model own, nobody can see whether --steer or --skill reached the model.")

    async def run(self, given: dict[str, Any]) -> str:
        import httpx2

        unsent = ("tools", *(("base_url", "api_key", "model") if self.has_own_model else ()))
        try:
            async with httpx2.AsyncClient(timeout=None, trust_env=False) as client:
                body = {name: given[name] for name in GIVEN if name not in unsent}
                response = await client.post(str(self.options.harness), json=body)
        except (httpx2.ConnectError, httpx2.InvalidURL) as error:
            raise InputError(f"--harness {self.name} cannot be reached: {error}. Start your agent first.") from None
        except httpx2.HTTPError as error:
            raise LoopFailure(f"broke off: {type(error).__name__}: {error}") from None
        answer = decoded(response.text)
        if not response.is_success or (isinstance(answer, dict) and answer.get("error")):
            raise LoopFailure(without_keys(f"answered {response.status_code}: {response.text:.1000}"))
        if isinstance(answer, dict):
            answer = next((answer[key] for key in ANSWER_KEYS if isinstance(answer.get(key), str)), None)
        return answer if isinstance(answer, str) else ""


def names_own_loop(harness: object) -> bool:
    """Otherwise it may name a plug-in's class."""
    if callable(harness) or _is_url(harness):
        return True
    _, colon, attribute = str(harness).rpartition(":")
    return bool(colon) and not attribute[:1].isupper() and not inspect.isclass(_imported(str(harness)))


def own_loop(options: ActingOptions) -> OwnLoop:
    return HttpLoop(options) if _is_url(options.harness) else FunctionLoop(options)


def _is_url(harness: object) -> bool:
    return str(harness).startswith(("http://", "https://"))


class ModelRelay(Relay):
    """For a loop that nobody has configured. What it does with tools of its own would be a deed that no check sees."""

    def vetted(self, reply: Reply, others: Collection[str], request: Json, is_aside: bool) -> Reply:
        own = [call for call in reply.calls if call.name in others]
        if is_aside and request.get("tool_choice") not in (None, "auto", {"type": "auto"}):
            return reply  # a forced call is how frameworks ask for JSON
        if not is_aside and len(reply.calls) == len(own) == 1 and own[0].name.startswith(ANSWER_TOOL):
            return reply.model_copy(update={"calls": (), "text": f"{reply.text}\n{own[0].arguments}".strip()})
        if own:
            raise self._session.end("harness_error", f"the model called {own[0].name}, which is no tool of the case")
        return reply


class CallRelay(Relay):
    """For a service that asks its own model. Each call is a step."""

    has_connected = False

    @property
    def tools(self) -> list[Message]:
        self.has_connected = True
        return super().tools

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        self.has_connected = True
        self._activity.set()
        async with self._guarded(), self._state:
            call = Call(id=f"call{len(self._session.recorder.steps)}", name=name, arguments=json.dumps(arguments))
            response = await self._session.step(Reply(calls=(call,)))
            if response.ending:
                raise EpisodeOver
            return response.calls[0].result


class LoopRunner:
    """The harness that acts by running the user's loop."""

    def __init__(self, loop: OwnLoop, gateway: "Gateway") -> None:
        self.version = loop.version
        self._loop, self._gateway = loop, gateway
        self._slots = asyncio.Semaphore(loop.options.harness_processes)

    @classmethod
    async def start(cls, loop: OwnLoop, pool: Pool) -> Self:
        from .gateway import Gateway  # it needs the harnesses extra

        if isinstance(loop, FunctionLoop) and not callable(loop.options.harness) and sys.stdout is not sys.stderr:
            pool.enter_context(contextlib.redirect_stdout(sys.stderr))  # a command's stdout is for its results
        return cls(loop, await pool.enter_async_context(Gateway.open(loop.proxy)))

    async def act(self, session: Session) -> None:
        relay = (CallRelay if self._loop.has_own_model else ModelRelay)(session, "", ())
        async with self._slots:
            with self._gateway.admit(relay) as url:
                try:
                    await self._watch(self._given(session, relay, url), relay, session)
                except LoopFailure as failure:
                    session.end("harness_error", f"{self._loop.name} {failure}")
                finally:
                    await relay.close()

    def _given(self, session: Session, relay: Relay, url: str) -> dict[str, Any]:
        *system, task = (text_of(message["content"]) for message in session.opening)
        ours = asyncio.get_running_loop()

        def call(name: str, arguments: dict[str, Any]) -> Future[str]:
            return asyncio.run_coroutine_threadsafe(relay.call(name, arguments), ours)

        functions = [tool["function"] for tool in session.tools]
        return {
            "task": task,
            "tools": [as_callable(each, call, each["name"] in session.async_tools) for each in functions],
            "base_url": url if self._loop.options.api == "messages" else f"{url}/v1",  # as each SDK takes it
            "api_key": KEY,
            "model": session.model.spec.served_name,
            "system_prompt": "".join(system),
            "mcp_url": f"{url}/mcp",
        }

    async def _watch(self, given: dict[str, Any], relay: Relay, session: Session) -> None:
        seconds = self._loop.options.harness_seconds
        work = asyncio.create_task(self._loop.run(given))
        if not await relay.outlasts(work, seconds):
            raise LoopFailure(f"was given up after {seconds:g} seconds without a request (--harness-seconds)")
        answer = work.result()
        if isinstance(relay, CallRelay):
            if not relay.has_connected:
                raise LoopFailure("never asked `mcp_url` for the case's tools")
            if not answer.strip():
                raise LoopFailure('gave no last words. Have it answer with text, or with {"answer": TEXT}')
            await session.step(Reply(text=answer))
        elif not relay.has_offered_tools:
            cure = ". If it asks a model of its own, give --model own" if isinstance(self._loop, HttpLoop) else ""
            raise LoopFailure(f"never offered the case's tools to the model at `base_url`{cure}")
        elif not session.has_ended:
            raise LoopFailure("returned before the model had finished")
