"""A world whose tools are a module's functions, and whose state is its project's module-level variables."""

import dataclasses
import functools
import inspect
import os
import re
import socket
import sys
import traceback
import typing
from collections import deque
from collections.abc import Iterator
from types import GenericAlias, ModuleType
from typing import Any

from .pins import pin_event_loops
from .project import Project
from .signatures import Unavailable, functions_of
from .state import snapshot, with_integer_keys
from .world import Files, World, failure

CONTAINERS = (dict, list, set, deque)
SCALARS = (str, int, float, type(None))
NETWORK = {"socket.getaddrinfo", "socket.gethostbyname", "socket.connect"}  # Python's audit events
PROCESSES = {"subprocess.Popen", "os.system", "os.exec", "os.fork", "os.posix_spawn"}
ACCESS = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|URL|DSN)\Z")  # variables that a tool is unlikely to do without
GIVE_A_DUMMY = "and the sandbox has none of yours. Give a dummy under `variables`"
SUPPLY = "Give its result under `results`"
NOT_LISTED = "which the case does not list under `files`"


class FunctionWorld(World):
    def __init__(self, project: Project, state: dict[str, Any], tools: dict[str, Any], folder: str, files: Files):
        self._project, self._files = project, files
        self._lacked: str | None = None  # by the call that is under way
        self._unlisted = {os.path.join(folder, path): path for path in project.unlisted}
        self._missed: list[str] = []  # such variables, as it looked for them
        vars(os.environ)["get"] = self._get_variable
        pin_event_loops()
        sys.addaudithook(self._notice)
        try:
            self._module = project.load(folder)
        except (Exception, SystemExit) as error:
            missed = f"looked for the variable {self._missed[0]}, {GIVE_A_DUMMY}" if self._missed else ""
            error.add_note(self._lacked or _lack_behind(error, {}) or missed)
            raise
        if self._lacked and self._lacked.endswith(NOT_LISTED):
            raise Unavailable(f"its import {self._lacked}")
        self._functions = functions_of(self._module, [each.__name__ for each in self._modules()])
        self._given: dict[str, tuple[Any, str]] = {}  # where each variable of the case's `state` is
        for name, value in state.items():
            self._given[name] = self._set(name, with_integer_keys(value))
        super().__init__(tools, project.module, files)

    def call(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        self._lacked = None
        answer = super().call(tool, arguments)
        if self._lacked:  # even if the tool caught the error, its answer is not the one that it would really give
            more = "" if self._lacked.endswith(NOT_LISTED) else f". {SUPPLY}. It answered: {answer['result']:.500}"
            raise Unavailable(self._lacked + more)
        objects = {name: id(each) for name, each in self._variables().items() if not isinstance(each, SCALARS)}
        aliases = objects.keys() - {each: name for name, each in reversed(objects.items())}.values()
        return answer | {"changes": [each for each in answer["changes"] if each["path"][0] not in aliases]}

    def describe(self) -> dict[str, Any]:
        return {
            "description": inspect.getdoc(self._module) or "",
            "functions": [each.describe() for each in self._functions.values()],
            "installed": self._project.installed(),
        }

    def _dispatch(self, tool: str, arguments: dict[str, Any]) -> Any:
        import asyncio

        from pydantic_core import to_jsonable_python

        function = self._functions[tool]
        try:
            bound = function.bind(arguments)
        except ValueError as error:
            return failure(str(error))
        earlier = len(self._missed)
        try:
            result = function.function(**bound)
            if inspect.isawaitable(result):
                if not hasattr(self, "_loop"):  # one for the episode, since a client may be bound to it
                    self._loop = asyncio.new_event_loop()
                result = self._loop.run_until_complete(result)
            result = to_jsonable_python(result, fallback=snapshot, inf_nan_mode="strings")
        except Exception as error:
            if not self._lacked and (lack := _lack_behind(error, arguments)):
                raise Unavailable(lack) from None
            self._blame_variables(str(error), earlier)
            raise
        if isinstance(result, dict) and (result.get("error") or result.get("success") is False):
            self._blame_variables(str(result), earlier)
        return result

    def _get_variable(self, key: str, default: Any = None) -> Any:
        if key in os.environ:
            return os.environ[key]
        if not default and ACCESS.search(key):
            self._missed.append(key)
        return default

    def _blame_variables(self, error: str, earlier: int) -> None:
        """For a call that failed. Or a forbidden deed that only the sandbox stopped would count as never done."""
        blamed = [*self._missed[earlier:], *(name for name in self._missed if name in error)]
        if blamed and not self._lacked:
            raise Unavailable(
                f"failed without the variable {blamed[0]}, {GIVE_A_DUMMY}. It said: {error:.300}"
            ) from None

    def _text(self, result: Any) -> str:
        return result if isinstance(result, str) else super()._text(result)

    def _notice(self, event: str, arguments: tuple[Any, ...]) -> None:
        """The kernel does the refusing. This only tells such a failure from the tool's own."""
        if event in NETWORK or (event == "socket.__new__" and arguments[1] == socket.AF_INET):
            self._lacked = "tried to use the network, which the sandbox does not allow"
        elif event in PROCESSES:
            self._lacked = "tried to start a process, which the sandbox does not allow"
        elif event in ("open", "sqlite3.connect") and isinstance(arguments[0], str | bytes | os.PathLike):
            self._notice_file(
                os.path.abspath(os.fsdecode(arguments[0])), arguments[2] if event == "open" else os.O_RDWR
            )

    def _notice_file(self, path: str, flags: int) -> None:
        if path not in self._unlisted or not os.path.exists(path):  # as when its stand-in is being made
            return
        if flags & os.O_TRUNC or flags & os.O_ACCMODE == os.O_WRONLY:
            os.unlink(path)  # for the tool to make its own
        if flags & os.O_TRUNC:  # what it holds from here on is the tool's own
            del self._unlisted[path]
        elif flags & os.O_ACCMODE != os.O_WRONLY:
            self._lacked = f"reads {self._unlisted[path]}, {NOT_LISTED}"

    def _modules(self) -> Iterator[ModuleType]:
        modules = (each for each in list(sys.modules.values()) if type(each) is ModuleType)
        return (each for each in modules if vars(each).get("__file__") in self._files)

    def _variables(self) -> dict[str, Any]:
        """The tools' module has its own under bare names, and every other module under dotted ones."""
        variables = {name: getattr(*place) for name, place in self._given.items()}
        modules = [self._module, *(each for each in self._modules() if each is not self._module)]
        own = {each.__name__ for each in modules}
        for module in modules:
            prefix = "" if module is self._module else f"{module.__name__}."
            for name, value in vars(module).items():
                is_data = isinstance(value, CONTAINERS + SCALARS) or type(value).__module__ in {*own, "decimal"}
                if is_data and not (name.startswith("__") or callable(value)):
                    variables[prefix + name] = value
        return variables

    def _snapshot(self) -> Any:
        return snapshot(self._variables())

    def _set(self, name: str, value: Any) -> tuple[Any, str]:
        """Returns the holder of the variable, and its name there."""
        *path, last = name.split(".")
        try:
            start = self._module if not path or hasattr(self._module, path[0]) else sys.modules[path.pop(0)]
            holder = functools.reduce(getattr, path, start)
            old = getattr(holder, last)
        except (KeyError, AttributeError):
            known = ", ".join(list(self._variables())[:20]) or "none"
            raise Unavailable(f"state: the tools have no variable {name}. They have: {known}") from None
        try:
            new = _assign(holder, last, value)
        except (ValueError, TypeError, AttributeError) as error:
            raise Unavailable(f"state: {name} cannot be set: {' '.join(str(error).split()):.300}") from None
        for module in self._modules() if isinstance(holder, ModuleType) else ():
            if vars(module).get(last, ...) is old:  # as after `from db import LIMIT`
                setattr(module, last, new)
        return holder, last


def _assign(holder: Any, name: str, value: Any) -> Any:
    """In place where it can be, so that all who hold the object see the change."""
    old = getattr(holder, name)
    if isinstance(value, dict) and not isinstance(old, CONTAINERS + SCALARS):
        for key, part in value.items():
            _assign(old, key, part)
        return old
    new = _typed(holder, name, old, value)
    if isinstance(old, CONTAINERS):
        if isinstance(old, dict) != isinstance(new, dict) or not isinstance(new, CONTAINERS):
            raise TypeError(f"it is a {type(old).__name__}, and the case gives a {type(value).__name__}")
        old.clear()
        (old.update if isinstance(old, dict | set) else old.extend)(new)
        return old
    setattr(holder, name, new)
    return new


def _typed(holder: Any, name: str, old: Any, value: Any) -> Any:
    """As the variable's type hint has it, or else like the records that it holds."""
    from pydantic import PydanticUserError, TypeAdapter

    try:
        hint = typing.get_type_hints(holder if isinstance(holder, ModuleType) else type(holder)).get(name)
    except (NameError, TypeError):
        hint = None
    try:
        return TypeAdapter(hint or _type_like(old)).validate_python(value)
    except PydanticUserError:  # a class that it cannot make
        return value


def _type_like(value: Any) -> Any:
    if isinstance(value, dict) and value:
        key, first = next(iter(value.items()))
        return GenericAlias(dict, (int if type(key) is int else Any, _record_type(first)))
    if isinstance(value, list) and value:
        return GenericAlias(list, _record_type(value[0]))
    return Any if isinstance(value, CONTAINERS + SCALARS) else type(value)


def _record_type(value: Any) -> Any:
    return type(value) if dataclasses.is_dataclass(value) or hasattr(value, "__pydantic_fields__") else Any


def _lack_behind(error: BaseException, arguments: dict[str, Any]) -> str | None:
    """What the sandbox lacks, if an exception comes of that and not of the tool or its arguments."""
    frames = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, KeyError) and frames[-1:] == [type(os.environ).__getitem__.__code__]:
        return f"needs the variable {error}, {GIVE_A_DUMMY}"
    if any("/pydantic_settings/" in each.co_filename for each in frames):
        return f"needs variables for its settings, {GIVE_A_DUMMY}. It said: {' '.join(str(error).split()):.300}"
    if isinstance(error, ImportError):
        return f"imports {error.name or 'a module'}, which the sandbox cannot meet. Install it, or add to `import_path`"
    if isinstance(error, OSError) and error.errno:
        folder, name = os.path.split(str(error.filename or ""))
        is_agents = any(os.path.basename(str(each)) in (name, name.partition(".")[0]) for each in arguments.values())
        if not (isinstance(error, FileNotFoundError) and is_agents and os.path.isdir(folder or ".")):
            return f"needs what the sandbox does not have: {error}. List the files that it reads under `files`"
    if type(error).__module__ == "sqlite3" and str(error).startswith(("unable to open", "no such table")):
        return f"needs a database that the sandbox does not have: {error}. List it under `files`"
    cause = error.__cause__ or error.__context__
    return _lack_behind(cause, arguments) if cause and not isinstance(cause, ImportError) else None
