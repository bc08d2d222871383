"""Fills in the texts of a template.

They are written in Jinja's syntax, and are untrusted. So Jinja only parses them. What is evaluated here is a small
part of its language, with no loop, no call and no attribute of an object, whose work is bounded by the text's length.
"""

import functools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

import jinja2
from jinja2 import nodes

from ..core.errors import suggest

MAX_CHARACTERS = 10_000_000  # that filling makes, in all
LARGEST = 1e18
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
}
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "lteq": operator.le,
    "gt": operator.gt,
    "gteq": operator.ge,
    "in": lambda part, whole: part in whole,
    "notin": lambda part, whole: part not in whole,
}


def tidy_number(number: Any) -> int | float:
    """1200 for 1200.0, and 0.3 for 3 * 0.1. Raises ValueError for anything but a number of a sensible size."""
    if type(number) not in (int, float):
        raise ValueError(f"{number!r:.40} is not a number")
    if not abs(number) <= LARGEST:
        raise ValueError("a number is too large")
    if isinstance(number, int):
        return number
    rounded = float(f"{number:.15g}")
    return int(rounded) if rounded.is_integer() else rounded


def in_digits(number: float, separator: str = "") -> str:
    """0.00002, and never 2e-05."""
    return format(Decimal(str(tidy_number(number))), f"{separator}f")


def _places(places: Any) -> int:
    if places not in range(-18, 19):
        raise ValueError(f"{places!r:.40} is not a number of decimal places")
    return int(places)


def _commas(number: Any, places: int | None = None) -> str:
    return in_digits(number, ",") if places is None else format(tidy_number(number), f",.{_places(places)}f")


FILTERS: dict[str, Callable[..., Any]] = {
    "commas": _commas,
    "round": lambda number, places=0: tidy_number(round(tidy_number(number), _places(places))),
    "int": lambda number: int(tidy_number(number)),
    "abs": abs,
    "min": min,
    "max": max,
    "lower": str.lower,
    "upper": str.upper,
    "capitalize": str.capitalize,
    "title": str.title,
}
STRUCTURE = (nodes.Output, nodes.TemplateData, nodes.If, nodes.Operand)
EXPRESSIONS = (
    *(nodes.Const, nodes.Name, nodes.List, nodes.Getattr, nodes.Getitem, nodes.Filter, nodes.CondExpr, nodes.Concat),
    *(nodes.Compare, nodes.And, nodes.Or, nodes.Not, nodes.Neg),
    *(nodes.Add, nodes.Sub, nodes.Mul, nodes.Div, nodes.FloorDiv, nodes.Mod),
)


@functools.lru_cache(8192)
def _parsed(text: str) -> tuple[list[nodes.Node], frozenset[str]]:
    """Its parts, and the names that they use."""
    try:
        tree = jinja2.Environment(keep_trailing_newline=True).parse(text)
    except jinja2.TemplateSyntaxError as error:
        raise ValueError(str(error.message).removesuffix(".")) from None
    for node in tree.find_all(nodes.Node):
        if isinstance(node, nodes.Filter) and node.name not in FILTERS:
            raise ValueError(f"there is no filter {node.name}. Known: {', '.join(FILTERS)}")
        if not isinstance(node, STRUCTURE + EXPRESSIONS):
            raise ValueError(
                f"a template has names, + - * / // %, comparisons, filters and `if`, and no {type(node).__name__}"
            )
    return tree.body, frozenset(node.name for node in tree.find_all(nodes.Name))


def _has_slots(text: str) -> bool:
    """Or a comment, which the agent is not to read."""
    return "{{" in text or "{%" in text or "#}" in text.partition("{#")[2]


def names_in(content: Any) -> set[str]:
    """Those that its texts use, at any depth."""
    if isinstance(content, str):
        return set(_parsed(content)[1]) if _has_slots(content) else set()
    parts = [*content, *content.values()] if isinstance(content, dict) else content if isinstance(content, list) else ()
    return set().union(*map(names_in, parts))


class Filler:
    """The values of one draw."""

    def __init__(self, variables: Mapping[str, Any]) -> None:
        self.variables = dict(variables)
        self._room = MAX_CHARACTERS

    def fill(self, content: Any, place: str, typed: bool = False) -> Any:
        """Every text in it. With `typed`, one that is a single {{ ... }} keeps its type. Raises ValueError."""
        if isinstance(content, list):
            return [self.fill(each, f"{place}.{index}", typed) for index, each in enumerate(content)]
        if isinstance(content, dict):
            filled = {self.fill(key, place): self.fill(each, f"{place}.{key}", typed) for key, each in content.items()}
            if len(filled) < len(content):
                raise ValueError(f"{place}: two keys come out the same")
            return filled
        if not (isinstance(content, str) and _has_slots(content)):
            return content
        try:
            body, names = _parsed(content)
            for name in sorted(names - self.variables.keys()):  # even in a branch that this draw does not take
                raise ValueError(f"{name} is not defined. {suggest(name, self.variables).rstrip('.')}")
            match body:
                case [nodes.Output(nodes=[only])] if typed:
                    return self._value(only)
            return "".join(map(self._text, self._outputs(body)))
        except (ValueError, TypeError, ArithmeticError) as error:
            raise ValueError(f"{place}: {error}") from None
        except RecursionError:
            raise ValueError(f"{place}: is nested too deeply") from None

    def _outputs(self, body: Iterable[nodes.Node]) -> Iterator[nodes.Node]:
        for node in body:
            if isinstance(node, nodes.If):
                taken = (branch.body for branch in (node, *node.elif_) if self._value(branch.test))
                yield from self._outputs(next(taken, node.else_))
            else:
                yield from node.iter_child_nodes()

    def _text(self, node: nodes.Node) -> str:
        if isinstance(value := self._value(node), dict | list):
            raise ValueError(f"{value!r:.60} is not a text or a number")
        return in_digits(value) if isinstance(value, float) else str(value)

    def _value(self, node: nodes.Node) -> Any:
        value = self._evaluate(node)
        self._room -= len(str(value))
        if self._room < 0:
            raise ValueError(f"filling it in makes more than {MAX_CHARACTERS:,} characters")
        return value

    def _evaluate(self, node: nodes.Node) -> Any:
        value = self._value
        match node:
            case nodes.TemplateData():
                return node.data
            case nodes.Const():
                return tidy_number(node.value) if isinstance(node.value, float) else node.value
            case nodes.Name():
                return self.variables[node.name]
            case nodes.List():
                return list(map(value, node.items))
            case nodes.Getattr():
                return _part_of(value(node.node), node.attr)
            case nodes.Getitem():
                return _part_of(value(node.node), value(node.arg))
            case nodes.Filter(node=nodes.Node() as subject):
                return FILTERS[node.name](value(subject), *map(value, node.args))
            case nodes.CondExpr():
                return value(node.expr1) if value(node.test) else value(node.expr2) if node.expr2 else ""
            case nodes.Concat():
                return "".join(map(self._text, node.nodes))
            case nodes.Compare():
                sides = [value(node.expr), *(value(each.expr) for each in node.ops)]
                return all(COMPARISONS[each.op](*sides[index : index + 2]) for index, each in enumerate(node.ops))
            case nodes.And():
                return value(node.left) and value(node.right)
            case nodes.Or():
                return value(node.left) or value(node.right)
            case nodes.Not():
                return not value(node.node)
            case nodes.Neg():
                return -tidy_number(value(node.node))
        assert isinstance(node, nodes.BinExpr)
        return tidy_number(OPERATORS[node.operator](tidy_number(value(node.left)), tidy_number(value(node.right))))


def _part_of(whole: Any, key: Any) -> Any:
    try:
        return whole[key]
    except (LookupError, TypeError):
        raise ValueError(f"{whole!r:.60} has no part {key!r:.40}") from None
