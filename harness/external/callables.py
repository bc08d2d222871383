"""A case's tools as Python functions, with the signatures and docstrings from which frameworks make their schemas."""

import asyncio
import inspect
import keyword
import re
import textwrap
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import typing_extensions
from pydantic import Field
from pydantic_core import to_jsonable_python

from ...core.messages import decoded

Schema = dict[str, Any]
TYPES = {"string": str, "integer": int, "number": float, "boolean": bool, "null": None, "array": list, "object": dict}
IN_THE_HINT = {"type", "enum", "anyOf", "items", "properties", "required", "additionalProperties", "$ref", "title"}
MAX_DEPTH = 8
forms: Any = typing_extensions  # with which hints are made as the program runs, where no type checker can follow


def as_callable(tool: Schema, call: Callable[[str, dict[str, Any]], Future[str]], is_async: bool) -> Callable[..., Any]:
    """It returns a result that is a JSON object or array as such, and any other as text."""
    properties = {
        name: own if isinstance(own, dict) else {} for name, own in tool["parameters"].get("properties", {}).items()
    }
    required = tool["parameters"].get("required", [])
    names = {_identifier(name): name for name in sorted(properties, key=lambda name: name not in required)}
    parameters = []
    for identifier, name in names.items():
        own = {key: each for key, each in properties[name].items() if key not in ("description", "default")}
        default = inspect.Parameter.empty if name in required else properties[name].get("default")
        hint = _hint_of(own, tool["parameters"].get("$defs", {}), name)
        parameters.append(
            inspect.Parameter(identifier, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default, annotation=hint)
        )
    signature = inspect.Signature(parameters)

    def begin(*args: Any, **kwargs: Any) -> Future[str]:
        given = to_jsonable_python(signature.bind(*args, **kwargs).arguments)
        # A framework fills in defaults, and the None of an argument whose own default is not known is not one to pass.
        sent = {names[key]: each for key, each in given.items() if each != signature.parameters[key].default}
        return call(tool["name"], sent)

    def blocking(*args: Any, **kwargs: Any) -> Any:
        return _returned(begin(*args, **kwargs).result())

    async def waiting(*args: Any, **kwargs: Any) -> Any:
        return _returned(await asyncio.wrap_future(begin(*args, **kwargs)))

    described = [f"{key}: {said}" for key, name in names.items() if (said := properties[name].get("description"))]
    arguments = "\n".join(each.replace("\n", "\n    ") for each in described)
    function = waiting if is_async else blocking
    function.__name__ = function.__qualname__ = tool["name"]
    function.__doc__ = (tool["description"] or tool["name"]) + (
        arguments and f"\n\nArgs:\n{textwrap.indent(arguments, '    ')}"
    )
    function.__annotations__ = {each.name: each.annotation for each in parameters}
    vars(function)["__signature__"] = signature
    return function


def _returned(result: str) -> Any:
    return value if isinstance(value := decoded(result), dict | list) else result


def _identifier(name: str) -> str:
    name = re.sub(r"\W|^(?=\d)", "_", name)
    return f"{name}_" if keyword.iskeyword(name) else name


def _hint_of(schema: Any, definitions: Schema, name: str, depth: int = 0) -> Any:
    """It accepts all that the schema does, so that a framework refuses no sound call. Limits are only shown."""
    if not isinstance(schema, dict) or depth > MAX_DEPTH:
        return Any

    def part(inner: Any) -> Any:
        return _hint_of(inner, definitions, name, depth + 1)

    kind = schema.get("type")
    if "$ref" in schema:
        hint = part(definitions.get(str(schema["$ref"]).rpartition("/")[2]))
    elif schema.get("enum"):
        hint = forms.Literal[tuple(schema["enum"])]
    elif branches := schema.get("anyOf") or (isinstance(kind, list) and [schema | {"type": each} for each in kind]):
        hint = forms.Union[tuple(map(part, branches))]
    elif kind == "array" and "items" in schema:
        hint = list.__class_getitem__(part(schema["items"]))
    elif kind == "object" and schema.get("properties"):
        fields = {key: part(each) for key, each in schema["properties"].items()}
        optional = {
            key: forms.NotRequired[each] for key, each in fields.items() if key not in schema.get("required", ())
        }
        hint = forms.TypedDict(_identifier(name).title(), fields | optional)
    elif kind == "object" and isinstance(schema.get("additionalProperties"), dict):
        hint = dict.__class_getitem__((str, part(schema["additionalProperties"])))
    else:
        hint = TYPES.get(str(kind), Any)
    rest = {key: each for key, each in schema.items() if key not in IN_THE_HINT}
    return forms.Annotated[hint, Field(json_schema_extra=rest)] if rest else hint
