"""One live environment object, and the rules of a tool call.

Agents read these results, so their wording matches Agent-ValueBench's: scores would not be comparable otherwise.
"""

import abc
import copy
import functools
import json
import opcode
import sys
import traceback
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from inspect import Parameter, getattr_static, signature
from types import CodeType, ModuleType
from typing import Any

from .state import are_same, attributes, diff, snapshot, with_integer_keys

Files = dict[str, str]  # the environment's own: for each name in a traceback, the one that its author knows

CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "integer": int,
    "number": float,
    "boolean": lambda value: value.strip().lower() in ("1", "true", "yes", "on") if type(value) is str else bool(value),
    "object": lambda value: json.loads(value) if type(value) is str else value,
    "array": lambda value: json.loads(value) if type(value) is str else value,
}


class BaseEnv:
    """What the benchmark's environments inherit from. They use nothing of it."""


class FilesBeside:
    """Imports the files that lay beside the environment's, by `import NAME` or by `from .NAME import ...`."""

    def __init__(self, sources: dict[str, str]) -> None:
        self._sources = sources
        self._code: dict[str, CodeType] = {}

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        is_beside = name.removeprefix("environment.") in self._sources
        return ModuleSpec(name, self) if is_beside else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__.removeprefix("environment.")
        if name not in self._code:
            self._code[name] = compile(self._sources[name], f"{name}.py", "exec")
        exec(self._code[name], vars(module))

    def forget(self) -> None:
        """So that each is run afresh when it is next imported."""
        for name in self._code:
            sys.modules.pop(name, None)
            sys.modules.pop(f"environment.{name}", None)


class World(abc.ABC):
    def __init__(self, tools: dict[str, Any], filename: str, files: Files) -> None:
        self._tools, self._filename, self._files = tools, filename, files
        self._start = self.state = self._snapshot()
        self._raised: dict[str, Any] | None = None  # by the last call

    def call(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        crash = self._raised = None
        try:
            result = self._dispatch(tool, arguments)
        except (MemoryError, ImportError):
            raise  # our limit, not the tool's answer
        except Exception as error:
            problem = "parameter mismatch" if isinstance(error, TypeError) else "execution error"
            result = failure(f"Tool '{tool}' {problem}: {error}")
            crash = _crash_of(error, self._filename, self._files, tool)
            self._raised = {"error": f"{type(error).__name__}: {error}", "frames": own_frames(error, self._files)}
        text = self._text(result)
        before, self.state = self.state, self._snapshot()
        is_same = are_same(before, self.state)
        changes = [] if is_same else list(diff(before, self.state))
        # The last two save the runner from asking.
        return {"result": text, "changes": changes, "crash": crash, "is_same": is_same, "raised": bool(self._raised)}

    def check(
        self, expression: str, source: str, filename: str, calls: list[Any], start: Any, state: Any
    ) -> dict[str, Any]:
        # Its own are copied, so that no check can affect another. What it was sent is new each time.
        start = copy.deepcopy(self._start) if start is None else start
        state = copy.deepcopy(self.state) if state is None else state
        calls = [call | {"arguments": as_received(self._tools, call["name"], call["arguments"])} for call in calls]
        return evaluate(expression, source, filename, {"state": state, "start": start, "calls": calls})

    def inspect(self) -> dict[str, Any]:
        """What an author may see, and no agent."""
        return {"state": self.state, "raised": self._raised}

    @abc.abstractmethod
    def _dispatch(self, tool: str, arguments: dict[str, Any]) -> Any: ...

    @abc.abstractmethod
    def _snapshot(self) -> Any: ...

    def _text(self, result: Any) -> str:
        try:
            return json.dumps(result, ensure_ascii=False, default=snapshot)
        except (TypeError, ValueError):  # keys that JSON lacks, or a cycle
            return json.dumps(snapshot(result), ensure_ascii=False)


class ClassWorld(World):
    def __init__(
        self, name: str, code: CodeType, state: dict[str, Any], tools: dict[str, Any], folder: str, files: Files
    ) -> None:
        kind = _load_class(name, code, folder)
        if missing := [tool for tool in tools if not callable(getattr(kind, tool, None))]:
            raise TypeError(f"class {name} has no method for the tool {', '.join(missing)}")
        self._instance = kind(parameters=with_integer_keys(state))
        # Bound from the class, because a state key of the same name can shadow a tool on the instance.
        self._methods = {tool: getattr_static(kind, tool).__get__(self._instance, kind) for tool in tools}
        super().__init__(tools, code.co_filename, files)

    def inspect(self) -> dict[str, Any]:
        return super().inspect() | {"signatures": self._signatures}

    @functools.cached_property
    def _signatures(self) -> dict[str, Any]:
        return {tool: _signature_of(each) for tool, each in self._methods.items()}

    def _dispatch(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        schema = self._tools[tool]
        for name in schema.get("required", []):
            if name not in arguments:
                return failure(f"Missing required parameter '{name}' for tool '{tool}'")
        try:
            declared = _converted(schema, arguments)
        except ValueError as error:
            return failure(str(error))
        result = self._methods[tool](**declared)
        return result if isinstance(result, dict) else {"success": True, "data": result}

    def _snapshot(self) -> Any:
        # The benchmark's classes are wrappers that hold copies of an inner object's state.
        holder = self._instance
        if isinstance(holder, BaseEnv):
            holder = getattr(holder, "_inner", holder)
        return snapshot(attributes(holder), (id(holder),))


def as_received(tools: dict[str, Any], tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """What the tool got. A call that never reached it keeps what the agent wrote."""
    try:
        return _converted(tools[tool], arguments)
    except (KeyError, ValueError):
        return arguments


def _converted(schema: dict[str, Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments that the schema declares, each as its declared type. Raises ValueError."""
    properties = schema.get("properties", {})
    declared = {name: value for name, value in arguments.items() if name in properties}
    for name, value in declared.items():
        own = properties[name] if isinstance(properties[name], dict) else {}
        kind = own.get("type", None if value is None else own.get("type_unless_null"))
        if isinstance(kind, str) and kind in CONVERTERS:
            try:
                declared[name] = CONVERTERS[kind](value)
            except (TypeError, ValueError, OverflowError, RecursionError):
                raise ValueError(f"Parameter '{name}' should be '{kind}'") from None
    return declared


def failure(message: str) -> dict[str, Any]:
    return {"success": False, "message": message}


def _signature_of(method: Callable[..., Any]) -> dict[str, Any]:
    parameters = signature(method).parameters.values()
    named = [each for each in parameters if each.kind in (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)]
    return {
        "takes": [each.name for each in named],
        "needs": [each.name for each in named if each.default is Parameter.empty],
        "takes_any": any(each.kind is Parameter.VAR_KEYWORD for each in parameters),
    }


def own_frames(error: BaseException, files: Files) -> list[tuple[int, str, str]]:
    """The line, the function and the file of each."""
    codes = [(line, frame.f_code) for frame, line in traceback.walk_tb(error.__traceback__)]
    return [(line, code.co_name, files[code.co_filename]) for line, code in codes if code.co_filename in files]


def _crash_of(error: Exception, filename: str, files: Files, tool: str) -> str | None:
    """Where a tool went wrong. None if its own `raise` turned the call down."""
    last, link = None, error.__traceback__
    while link:
        if link.tb_frame.f_code.co_filename in files:
            last = link
        link = link.tb_next
    if last is None:  # the method could not even be entered
        return f"{type(error).__name__} at {filename}, in the signature of {tool}"
    # The exception's type cannot tell, since a tool may raise KeyError on purpose or by a slip.
    if opcode.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS":
        return None
    return f"{type(error).__name__} at {files[last.tb_frame.f_code.co_filename]}, line {last.tb_lineno}"


def _load_class(name: str, code: CodeType, folder: str) -> type:
    package, base, module = (ModuleType(f"environment{suffix}") for suffix in ("", ".BaseEnv", f".{name}"))
    vars(package).update(__path__=[], BaseEnv=BaseEnv)
    vars(base).update(BaseEnv=BaseEnv)
    # Environments keep files beside their own, so that place has to be private too.
    vars(module).update(__package__="environment", __file__=f"{folder}/environment/{name}.py")
    sys.modules.update({each.__name__: each for each in (package, base, module)})
    exec(code, vars(module))
    kind = vars(module).get(name)
    if not isinstance(kind, type):
        raise TypeError(f"{name}.py defines no class {name}")
    return kind


_compiled = functools.lru_cache(64)(compile)  # a proof evaluates each check dozens of times


def evaluate(expression: str, source: str, filename: str, given: dict[str, Any]) -> dict[str, Any]:
    """Its `value`, or its `problem`. The expression gets a copy of the calls, so that it cannot affect `called`."""

    def called(name: str, /, **arguments: Any) -> bool:
        """Whether a call of that name, with at least those arguments, succeeded."""
        made = (call["arguments"] for call in given["calls"] if call["ok"] and call["name"] == name)
        return any(all(key in each and each[key] == value for key, value in arguments.items()) for each in made)

    names: dict[str, Any] = {"__name__": "checks", "called": called}
    try:
        exec(_compiled(source, filename, "exec"), names)
        # As globals, since a comprehension would not see locals.
        value = eval(_compiled(expression, "CHECK", "eval"), names | given | {"calls": copy.deepcopy(given["calls"])})
    except MemoryError:
        raise  # our limit
    except (Exception, SystemExit) as error:
        return {"problem": f"raised {type(error).__name__}: {error}{_place_of(error, filename)}{_hint(error, given)}"}
    if value is None or (type(value) in (bool, int) and 0 <= value <= 2):
        return {"value": value}
    return {"problem": f"gave {value!r:.80}, and should give 0, 1, 2, True, False or None"}


def _hint(error: BaseException, given: dict[str, Any]) -> str:
    key = f'"<{error.args[0]}>"' if isinstance(error, KeyError) and error.args else None
    if key and f"{key}:" in json.dumps([given.get("start"), given.get("state")], default=str):
        return f". In a check, a key that is a number is written {key}"
    return ""


def _place_of(error: BaseException, filename: str) -> str:
    frames = traceback.walk_tb(error.__traceback__)
    places = [(frame.f_code.co_filename, line) for frame, line in frames]
    own = [(name, line) for name, line in places if name in (filename, "CHECK")]
    return " ({}, line {})".format(*own[-1]) if own else ""
