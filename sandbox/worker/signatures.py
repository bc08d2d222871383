"""Finds a module's tools, and has pydantic read their type hints and make their arguments."""

import contextlib
import functools
import inspect
import json
import typing
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Annotated, Any

# Where the tool objects of LangChain, pydantic-ai and FastMCP keep their function.
WRAPPED = ("func", "coroutine", "function", "fn")
FRAMEWORKS = ("langchain", "langgraph", "pydantic_ai", "mcp", "fastmcp")
CONTEXTS = ("RunContext", "Context", "ToolRuntime", "RunnableConfig")  # arguments that a framework gives, and no model
MAX_DEPTH = 12


class Unavailable(BaseException):
    """The sandbox lacks what a tool needs. No `except Exception` of the tool's may pass that off as an answer."""


class MissingContext:
    def __getattr__(self, name: str) -> Any:
        raise Unavailable(f"needs `{name}` of its framework's context. Give its result under `results`")

    __getitem__ = __getattr__


@dataclass
class Argument:
    hint: Any
    field: Any  # pydantic's, with the default

    @functools.cached_property
    def adapter(self) -> Any:
        from pydantic import TypeAdapter

        whole: Any = Annotated[self.hint, *self.field.metadata, None]
        return TypeAdapter(whole)

    def schema(self) -> dict[str, Any]:
        from pydantic_core import to_jsonable_python

        whole = self.adapter.json_schema()
        schema: dict[str, Any] = _plain(whole, whole.get("$defs", {}))
        texts = [self.field.description, *(each for each in self.field.metadata if isinstance(each, str))]
        if text := next(filter(None, texts), None):
            schema["description"] = text
        if not (self.field.is_required() or self.field.default_factory or self.field.default is None):
            with contextlib.suppress(ValueError):
                schema["default"] = json.loads(json.dumps(to_jsonable_python(self.field.default), allow_nan=False))
        return schema


@dataclass
class Function:
    name: str
    function: Callable[..., Any]
    wrapper: Any = None  # a framework's tool object

    @functools.cached_property
    def _hints(self) -> dict[str, Any]:
        """One by one, since the result's hint may name what only a type checker imports."""
        function = inspect.unwrap(self.function)
        hints = {}
        for name, parameter in inspect.signature(self.function).parameters.items():
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                continue
            if parameter.kind is parameter.POSITIONAL_ONLY:
                raise ValueError(name, "positional")
            if name in self._declared:
                hints[name] = self._declared[name].annotation
            elif parameter.annotation is parameter.empty:
                raise ValueError(name, "unhinted")
            else:
                holder = type("Holder", (), {"__annotations__": {name: parameter.annotation}})
                names = getattr(function, "__globals__", {})
                try:
                    hints |= typing.get_type_hints(holder, names, names, include_extras=True)
                except Exception as error:
                    raise ValueError(name, f"its type hint cannot be read: {error}") from None
        return hints

    @functools.cached_property
    def _declared(self) -> Mapping[str, Any]:
        """The fields of the `args_schema` that a LangChain tool was given, or has made."""
        return getattr(getattr(self.wrapper, "tool_call_schema", None), "model_fields", {})

    @functools.cached_property
    def arguments(self) -> dict[str, Argument]:
        """Those that a model gives. Raises ValueError, with an argument's name and its fault."""
        from pydantic.fields import FieldInfo

        parameters, arguments = inspect.signature(self.function).parameters, {}
        for name, hint in self._hints.items():
            if not _is_context(hint):
                default = ... if parameters[name].default is inspect.Parameter.empty else parameters[name].default
                field = self._declared.get(name) or FieldInfo.from_annotated_attribute(hint, default)
                arguments[name] = Argument(field.annotation, field)
        return arguments

    def bind(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """What the function is called with. Raises ValueError, in words for the agent."""
        from pydantic import ValidationError

        bound: dict[str, Any] = {name: MissingContext() for name in self._hints.keys() - self.arguments.keys()}
        for name, argument in self.arguments.items():
            if name in given:
                try:
                    bound[name] = argument.adapter.validate_python(given[name])
                except ValidationError as error:
                    faults = (f"{'.'.join(map(str, (name, *each['loc'])))}: {each['msg']}" for each in error.errors())
                    raise ValueError(f"Invalid arguments for tool '{self.name}': {'; '.join(faults)}") from None
            elif argument.field.is_required():
                raise ValueError(f"Missing required parameter '{name}' for tool '{self.name}'")
            else:
                bound[name] = argument.field.get_default(call_default_factory=True)
        return bound

    def describe(self) -> dict[str, Any]:
        code = getattr(inspect.unwrap(self.function), "__code__", None)
        described = {
            "name": self.name,
            "place": f"{code.co_filename}, line {code.co_firstlineno}" if code else self.name,
            "docstring": inspect.getdoc(self.function) or "",
            "description": getattr(self.wrapper, "description", None) or "",
            "is_async": inspect.iscoroutinefunction(self.function),
        }
        try:
            schemas = {name: _schema_of(name, each) for name, each in self.arguments.items()}
        except ValueError as error:
            return described | {"fault": error.args}
        required = [name for name, each in self.arguments.items() if each.field.is_required()]
        return described | {"schemas": schemas, "required": required}


def functions_of(module: ModuleType, own_modules: Collection[str]) -> dict[str, Function]:
    """Those of `__all__`, or else a framework's tools and its own public functions, or else those that it imports."""
    listed = vars(module).get("__all__")
    found: dict[str, Function] = {}
    imported: dict[str, Function] = {}
    for name, value in vars(module).items():
        if (name not in listed) if listed else (name.startswith("_") or name == "main"):
            continue
        if type(value).__module__.startswith(FRAMEWORKS):
            if inner := next(filter(inspect.isroutine, (getattr(value, each, None) for each in WRAPPED)), None):
                tool = Function(getattr(value, "name", name), inner, value)
                found[tool.name] = tool
        elif callable(value) and not isinstance(value, type) and inspect.isroutine(inspect.unwrap(value)):
            origin = getattr(value, "__module__", None)
            if listed or origin == module.__name__:
                found.setdefault(name, Function(name, value))
            elif origin in own_modules:
                imported[name] = Function(name, value)
    return found or imported


def _is_context(hint: Any) -> bool:
    kind = typing.get_origin(hint) or hint
    name = getattr(kind, "__name__", "").partition("[")[0]
    is_context = name in CONTEXTS and getattr(kind, "__module__", "").startswith(FRAMEWORKS)
    return is_context or (type(None) in typing.get_args(hint) and any(map(_is_context, typing.get_args(hint))))


def _schema_of(name: str, argument: Argument) -> dict[str, Any]:
    try:
        return argument.schema()
    except Exception as error:
        shown = getattr(argument.hint, "__name__", argument.hint)
        reason = str(error).splitlines()[0].partition(". ")[0]
        raise ValueError(name, f"an agent sends JSON, and cannot give a {shown} ({reason})") from None


def _plain(schema: Any, definitions: dict[str, Any], within: tuple[str, ...] = ()) -> Any:
    """Without titles, and with each $ref written out, which not every server follows."""
    if isinstance(schema, list):
        return [_plain(each, definitions, within) for each in schema]
    if not isinstance(schema, dict):
        return schema
    plain: dict[str, Any] = {}
    for key, value in schema.items():
        if key == "$ref":
            name = value.rpartition("/")[2]
            is_cut = name in within or len(within) > MAX_DEPTH
            plain = ({"type": "object"} if is_cut else _plain(definitions[name], definitions, (*within, name))) | plain
        elif key == "properties":
            plain[key] = {name: _plain(each, definitions, within) for name, each in value.items()}
        elif key in ("default", "enum", "const", "examples"):
            plain[key] = value
        elif key not in ("title", "$defs", "discriminator"):
            plain[key] = _plain(value, definitions, within)
    return plain
