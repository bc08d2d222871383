"""Tools' schemas, from type hints and docstrings. The source is only parsed, so none of its code runs here."""

import ast
import inspect
import json
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import docstring_parser
from docstring_parser.google import DEFAULT_SECTIONS

from ..core.errors import InputError, suggest
from ..core.files import read_text
from .cases import Environment, Tool

Schema = dict[str, Any]
TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
NAMED = {kind.__name__: name for kind, name in TYPES.items()} | {
    **dict.fromkeys(("list", "List", "Sequence", "Iterable", "Collection"), "array"),
    **dict.fromkeys(("dict", "Dict", "Mapping"), "object"),
}
KNOWN = "str, int, float, bool, list, dict, Literal, Any, a TypedDict, or a union of them"
SECTION = re.compile(
    rf"^(?:{'|'.join(each.title for each in DEFAULT_SECTIONS)}):[ \t]*\n(?:[ \t].*\n|\n)*", re.MULTILINE
)
REMARKS = ("note", "notes", "warning", "warnings")  # sections of a NumPy or a Sphinx docstring
MAX_PARTS = 10_000  # of a function's hints, with their aliases written out


@dataclass(frozen=True)
class Definition:
    """A node, and the file in which its names are looked up."""

    node: ast.AST
    module: str

    def part(self, node: ast.AST) -> "Definition":
        return Definition(node, self.module)


class Program:
    """A Python file, with the files beside it that it imports. Its methods raise InputError."""

    def __init__(self, path: Path, source: str | None = None) -> None:
        """`source` stands for a file that is not on disk, and has nothing beside it."""
        self._path, self._is_on_disk = path, source is None
        self._sources: dict[str, str] = {}
        self._names: dict[str, dict[str, ast.stmt]] = {}  # what each module binds at its top
        self._parts = 0
        self._load(path.stem, read_text(path) if source is None else source)

    @property
    def has_functions_as_tools(self) -> bool:
        """Unless it has only classes, or a class that takes a case's state as `parameters`."""
        module = self._path.stem
        own = self._names[module]
        classes = [Definition(each, module) for each in own.values() if isinstance(each, ast.ClassDef)]
        starts = [_members_of(each).get("__init__") for kind in classes for each in self._lineage(kind)]
        nodes = (node for start in starts if start for node in ast.walk(start.node))
        if any(isinstance(node, ast.arg) and node.arg == "parameters" for node in nodes):
            return False
        return not classes or any(_is_tool(name, node) for name, node in own.items())

    def environment(self, name: str = "") -> Environment:
        """Its class of that name, or else the one that is named like the file, or else its only one."""
        kind = self._class(name)
        assert isinstance(kind.node, ast.ClassDef)
        members: dict[str, Definition] = {}
        for each in self._lineage(kind):
            members |= {key: member for key, member in _members_of(each).items() if key not in members}
        tools = [self.tool(member, is_method=True) for key, member in members.items() if _is_tool(key, member.node)]
        if not tools:
            raise InputError(f"{self._place(kind)}: {kind.node.name} has no public method, and so no tool.")
        source, *_ = self._sources.values()
        return Environment(
            name=kind.node.name,
            description=_unwrapped(ast.get_docstring(kind.node)),
            tools=tuple(tools),
            source=source,
            filename=self._path.name,
            modules=dict(list(self._sources.items())[1:]),
        )

    def tool(self, function: Definition, is_method: bool = False) -> Tool:
        node, self._parts = function.node, 0
        if not isinstance(node, ast.FunctionDef):
            raise InputError(f"{self._place(function)}: a tool is a plain `def`, and cannot be async.")
        has_self = is_method and "staticmethod" not in _decorators(node)
        positional = [*node.args.posonlyargs, *node.args.args]
        defaults = [None] * (len(positional) - len(node.args.defaults)) + node.args.defaults
        pairs = [
            *zip(positional, defaults, strict=True),
            *zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True),
        ]
        properties, required = {}, []
        for argument, default in pairs[has_self:]:
            where = self._place(function.part(argument)), node.name, argument.arg
            if argument in node.args.posonlyargs:
                raise InputError(argument_fault(*where, "positional"))
            if not argument.annotation:
                raise InputError(argument_fault(*where, "unhinted"))
            try:
                properties[argument.arg] = self._schema(function.part(argument.annotation))
            except (ValueError, TypeError, SyntaxError) as error:
                raise InputError(argument_fault(*where, str(error))) from None
            except RecursionError:
                raise InputError(argument_fault(*where, "its type is nested too deeply, or holds itself")) from None
            required += [] if default else [argument.arg]
        return tool_of(node.name, ast.get_docstring(node) or "", properties, required)

    def _load(self, module: str, source: str) -> None:
        tree = parsed(self._file(module), source)
        self._sources[module] = source
        self._names[module] = {name: node for node in tree.body for name in _bound_by(node)}
        for name in _imported_in(tree) if self._is_on_disk else ():
            if name not in self._sources and name not in sys.stdlib_module_names and self._file(name).is_file():
                self._load(name, read_text(self._file(name)))

    def _file(self, module: str) -> Path:
        return self._path.with_name(f"{module}.py")

    def _place(self, definition: Definition) -> str:
        return f"{self._file(definition.module)}, line {getattr(definition.node, 'lineno', 1)}"

    def _class(self, name: str) -> Definition:
        module = self._path.stem
        own = {key: Definition(each, module) for key, each in self._names[module].items() if type(each) is ast.ClassDef}
        if name and name not in own:
            raise InputError(f"{self._path} has no class {name}. {suggest(name, own)}")
        alike = [key for key in own if key.lower() == re.sub(r"[\W_]", "", module).lower() or key == module]
        bases = [base for each in own.values() for base in self._lineage(each)[1:]]
        leaves = [key for key, each in own.items() if each not in bases and not key.startswith("_")]
        with_tools = [key for key in leaves if any(_is_tool(k, m.node) for k, m in _members_of(own[key]).items())]
        if len(found := [name] if name else alike or with_tools or leaves) != 1:
            cure = f"Name one, as in {self._path.name}:{found[0]}." if found else "Its methods would be the tools."
            raise InputError(f"{self._path} has {'several classes' if found else 'no class'}. {cure}")
        return own[found[0]]

    def _lineage(self, kind: Definition, below: tuple[Definition, ...] = ()) -> list[Definition]:
        """The class, and then those that it inherits from, as far as they are in these files."""
        assert isinstance(kind.node, ast.ClassDef)
        if kind in below or len(below) > 50:
            raise InputError(f"{self._place(kind)}: {kind.node.name} inherits from itself, or from too many classes.")
        line = [kind]
        for base in (self._resolved(kind.part(each)) for each in kind.node.bases):
            if isinstance(base.node, ast.ClassDef) and base not in line:
                above = self._lineage(base, (*below, kind))
                line = [each for each in line if each not in above] + above  # a shared base comes after its heirs
        return line

    def _resolved(self, definition: Definition) -> Definition:
        """What a name stands for, as far as these files tell."""
        for _ in range(50):
            match definition.node:
                case ast.Name(id=name):
                    module = definition.module
                case ast.Attribute(value=ast.Name(id=module), attr=name) if module in self._names:
                    pass
                case _:
                    break
            match bound := self._names[module].get(name):
                case ast.ImportFrom(module=str(origin)):
                    original = next(each.name for each in bound.names if (each.asname or each.name) == name)
                    if origin not in self._names:
                        return definition.part(ast.Name(original))
                    definition = Definition(ast.Name(original), origin)
                case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                    definition = Definition(value, module)
                case _:
                    return Definition(bound, module) if bound else definition
        return definition

    def _schema(self, hint: Definition) -> Schema:
        """Raises ValueError."""
        hint, self._parts = self._resolved(hint), self._parts + 1
        if self._parts > MAX_PARTS:
            raise ValueError("its type is too large")
        match node := hint.node:
            case ast.Constant(value=None):
                return {"type": "null"}
            case ast.Constant(value=str(text)):
                return self._schema(hint.part(ast.parse(text.strip(), mode="eval").body))
            case ast.BinOp(op=ast.BitOr()):
                return _any_of([self._schema(hint.part(side)) for side in (node.left, node.right)])
            case ast.Subscript():
                parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
                origin = _last_name(self._resolved(hint.part(node.value)).node)
                if parts and (schema := self._generic(origin, list(map(hint.part, parts)))) is not None:
                    return schema
            case ast.ClassDef() if "TypedDict" in _bases_of(self._lineage(hint)):
                return self._typed_dict(hint)
            case ast.Name() | ast.Attribute() if _last_name(node) in ("Any", "object"):
                return {}
            case ast.Name() | ast.Attribute() if _last_name(node) in NAMED:
                return {"type": NAMED[_last_name(node)]}
        shown = node.name if isinstance(node, ast.ClassDef | ast.FunctionDef) else ast.unparse(node)
        raise ValueError(f"an agent sends JSON, and cannot give a {shown:.80}. Use {KNOWN}")

    def _generic(self, origin: str, parts: list[Definition]) -> Schema | None:
        match NAMED.get(origin, origin):
            case "array":
                return {"type": "array", "items": self._schema(parts[0])}
            case "object":
                values = self._schema(parts[-1])
                return {"type": "object"} | ({"additionalProperties": values} if values else {})
            case "Union" | "Optional":
                return _any_of([*map(self._schema, parts), *([{"type": "null"}] if origin == "Optional" else [])])
            case "Required" | "NotRequired":
                return self._schema(parts[0])
            case "Literal":
                return _enum(list(map(self._constant, parts)))
            case "Annotated":  # a text describes it, and a dict adds keywords of JSON Schema
                schema = self._schema(parts[0])
                for part in (each for each in parts[1:] if isinstance(each.node, ast.Dict | ast.Constant)):
                    extra = self._constant(part)
                    schema |= extra if isinstance(extra, dict) else {"description": str(extra)}
                return schema
        return None

    def _constant(self, part: Definition) -> Any:
        """As JSON. It may be named, as may a dict's values."""
        if isinstance(node := part.node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            return {str(self._constant(part.part(key))): self._constant(part.part(each)) for key, each in pairs if key}
        try:
            return json.loads(json.dumps(ast.literal_eval(ast.unparse(self._resolved(part).node)), allow_nan=False))
        except (ValueError, TypeError, SyntaxError):
            raise ValueError(f"{ast.unparse(node):.80} is not a constant that is written in the file") from None

    def _typed_dict(self, kind: Definition) -> Schema:
        properties, required = {}, []
        for each in self._lineage(kind)[::-1]:
            assert isinstance(each.node, ast.ClassDef)
            is_total = "total=False" not in map(ast.unparse, each.node.keywords)
            for name, member in _members_of(each).items():
                if isinstance(member.node, ast.AnnAssign):
                    hint = member.node.annotation
                    properties[name] = self._schema(member.part(hint))
                    mark = _last_name(getattr(hint, "value", hint))
                    required += [name] if mark == "Required" or (is_total and mark != "NotRequired") else []
        return {"type": "object", "properties": properties, "required": list(dict.fromkeys(required))}


def parsed(path: Path, source: str) -> ast.Module:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line = f", line {error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
        raise InputError(f"{path}{line}: is not Python: {getattr(error, 'msg', error)}.") from None


def tool_of(name: str, docstring: str, schemas: dict[str, Schema], required: list[str], description: str = "") -> Tool:
    """Of a method or a function. `description` is one that a framework's decorator has in place of the docstring."""
    text = _parts_of(docstring)
    said = {each.arg_name: {"description": _unwrapped(each.description)} for each in text.params if each.description}
    properties = {argument: schema | said.get(argument, {}) for argument, schema in schemas.items()}
    about = _parts_of(description) if description else text
    remarks = [f"{each.args[0].capitalize()}: {each.description}" for each in about.meta if each.args[0] in REMARKS]
    description = "\n\n".join(filter(None, map(_unwrapped, [about.description, *remarks])))
    parameters = {"type": "object", "properties": properties, "required": required}
    return Tool(name=name, description=description, parameters=parameters)


def _parts_of(docstring: str) -> docstring_parser.Docstring:
    """The parser drops what follows a section such as Args, so those go last."""
    text = inspect.cleandoc(docstring) + "\n"
    return docstring_parser.parse("\n" + SECTION.sub("", text) + "\n" + "".join(SECTION.findall(text)))


def argument_fault(place: str, tool: str, argument: str, fault: str) -> str:
    usual = {
        "positional": " is positional only, and a tool's arguments are passed by name",
        "unhinted": f" has no type hint. Give it one, such as `{argument}: str`",
    }
    return f"{place}: the argument {argument} of {tool}{usual.get(fault, f': {fault}')}."


def _bound_by(node: ast.stmt) -> list[str]:
    match node:
        case ast.ClassDef() | ast.FunctionDef() | ast.AsyncFunctionDef():
            return [node.name]
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
        case ast.ImportFrom():
            return [each.asname or each.name for each in node.names]
    return []


def _imported_in(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module


def _members_of(kind: Definition) -> Mapping[str, Definition]:
    assert isinstance(kind.node, ast.ClassDef)
    return {name: kind.part(node) for node in kind.node.body for name in _bound_by(node)}


def _bases_of(lineage: list[Definition]) -> set[str]:
    return {_last_name(base) for each in lineage for base in getattr(each.node, "bases", ())}


def _is_tool(name: str, node: ast.AST) -> bool:
    if name.startswith("_") or not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        return False
    return _decorators(node).isdisjoint({"property", "cached_property", "setter", "deleter"})


def _decorators(node: ast.FunctionDef | ast.AsyncFunctionDef) -> set[str]:
    return set(map(_last_name, node.decorator_list))


def _last_name(node: Any) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _enum(values: list[Any]) -> Schema:
    if not (kinds := {TYPES.get(type(value)) for value in values}) <= set(TYPES.values()):
        raise ValueError("a Literal should have only texts and numbers")
    return ({"type": kinds.pop()} if len(kinds) == 1 else {}) | {"enum": values}


def _any_of(schemas: list[Schema]) -> Schema:
    return {"anyOf": [each for schema in schemas for each in schema.get("anyOf", [schema])]}


def _unwrapped(text: str | None) -> str:
    """Without the line breaks that only fit it to the file's width."""
    return re.sub(r"(?<=\S)\n *(?=[^\s*-])", " ", (text or "").strip())


def code_of(source: str) -> str:
    """What a program does, whatever its comments, its docstrings and its functions' type hints."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            body = node.body[ast.get_docstring(node) is not None :]
            node.body = [each for each in body if not (isinstance(each, ast.ImportFrom) and each.module == "typing")]
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
    return ast.dump(tree)
