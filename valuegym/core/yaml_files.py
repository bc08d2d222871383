"""Reads and writes YAML as the JSON that it stands for.

PyYAML parses it. Its loaders follow YAML 1.1, in which `no` is false, `12:30` is 750, `1e6` is a text and a repeated
key silently wins. So the values are built here, by YAML 1.2's rules, and with a bound on what aliases can add.
"""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from .errors import InputError
from .files import MAX_DEPTH, read_text

MAX_CHARACTERS = 10_000_000  # of a file, with its aliases written out
WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
OLD_FLAGS = ("yes", "no", "on", "off")
NUMBER = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")  # 007 is a text
INTEGER_KEY = r"0|-?[1-9][0-9]{0,99}"
SLOT_HINT = "Put a text that begins with {{ in quotes"


class IntegerKey(str):
    """A key that is written as a bare whole number. It is a text, as in JSON, to whoever does not ask."""


class _Fault(Exception):
    def __init__(self, event: Any, problem: str) -> None:
        super().__init__(f"line {event.start_mark.line + 1}: {problem}")


class YamlFile:
    """Its `content`, and `doubts` about what its author meant. Raises InputError."""

    def __init__(self, path: Path) -> None:
        self.doubts: list[str] = []
        self._path, self._text = path, read_text(path)
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # each with its size and its height
        self._size = self._deepest = 0
        if len(self._text) > MAX_CHARACTERS:
            raise InputError(f"{path}: has more than {MAX_CHARACTERS:,} characters, the limit for YAML.")
        self._events: Iterator[Any] = yaml.parse(self._text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        try:
            documents = [self._document(each) for each in self._events if isinstance(each, yaml.DocumentStartEvent)]
        except _Fault as fault:
            raise InputError(f"{path}, {fault}.") from None
        except yaml.MarkedYAMLError as error:
            number = error.problem_mark.line if error.problem_mark else 0
            problem = " ".join(filter(None, [error.problem, error.context]))
            raise InputError(f"{path}, line {number + 1}: invalid YAML: {problem}.{self._hint(number)}") from None
        except (yaml.YAMLError, UnicodeError) as error:
            raise InputError(f"{path}: invalid YAML: {str(error).splitlines()[0]}.") from None
        self.content: Any = next(filter(None, documents), None)

    def _hint(self, number: int) -> str:
        line = "".join(self._text.split("\n")[number : number + 1])
        if re.match(r" *\t", line):
            return " Indent with spaces, and not with tabs."
        if re.search(r"[:-] +\{[{%]", line):
            return f" {SLOT_HINT}."
        return ' A text that has ": " in it, or that begins with a quote or a bracket, goes on the line after `>-`.'

    def _document(self, start: Any) -> Any:
        has_content = self._size > 0
        if (content := self._value(next(self._events), 0)) and has_content:
            raise _Fault(start, "a second document begins. Give each a file of its own")
        return content

    def _value(self, event: Any, depth: int, is_key: bool = False) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise _Fault(event, f"*{event.anchor} names no anchor that ends before it")
            value, size, height = self._anchors[event.anchor]
            self._count(event, size, depth + height)
            return value
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise _Fault(event, f"the tag {event.tag} is not read. Put a text that begins with ! in quotes")
        size, deepest, self._deepest = self._size, self._deepest, 0
        self._count(event, 10 + len(getattr(event, "value", "")), depth)
        if isinstance(event, yaml.ScalarEvent):
            self._refuse_thousands(event, is_key)
            value = event.value if event.style or event.tag else self._key(event) if is_key else self._plain(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(each, depth + 1) for each in self._until_end()]
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - size, self._deepest - depth
        self._deepest = max(self._deepest, deepest)
        return value

    def _refuse_thousands(self, event: Any, is_key: bool) -> None:
        """Between brackets, `cost: 1,500` is a cost of 1 and a key 500, and `1,000` is two items."""
        start = event.start_mark.index
        if re.match(r"\d,\d{3}\b" if is_key else r"\d,0\d\d\b", self._text[max(0, start - 2) : start + 4]):
            raise _Fault(event, "a comma cuts a number in two. Write it without commas, or put the text in quotes")

    def _count(self, event: Any, size: int, depth: int) -> None:
        self._size, self._deepest = self._size + size, max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise _Fault(event, f"is nested more than {MAX_DEPTH} levels deep")
        if self._size > MAX_CHARACTERS:
            raise _Fault(event, f"is too large: written out with its aliases, it passes {MAX_CHARACTERS:,} characters")

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for event in self._until_end():
            if not isinstance(key := self._value(event, depth, is_key=True), str):
                raise _Fault(event, f"a key should be a text. {SLOT_HINT}")
            if key in own:
                raise _Fault(event, f"the key {key} appears twice")
            own[key] = self._value(next(self._events), depth)
            if key == "<<":
                own[key] = own[key] if isinstance(own[key], list) else [own[key]]
                if not all(isinstance(each, dict) for each in own[key]):
                    raise _Fault(event, "<< merges only mappings")
        return {key: value for each in (*own.pop("<<", [])[::-1], own) for key, value in each.items()}

    def _key(self, event: Any) -> str:
        text: str = event.value
        return IntegerKey(text) if re.fullmatch(INTEGER_KEY, text) else text

    def _plain(self, event: Any) -> Any:
        text: str = event.value
        if text.lower() in WORDS:
            return WORDS[text.lower()]
        if NUMBER.fullmatch(text):
            if math.isinf(float(text)):
                raise _Fault(event, "a number is too large")
            return int(text) if text.lstrip("+-").isdigit() else float(text)
        if re.match(r" #[0-9A-Z]\w*\b(?<=[0-9])", self._text[event.end_mark.index : event.end_mark.index + 40]):
            raise _Fault(event, "# begins a comment, which cuts this text short. Put the text on the line after `>-`")
        if text.lower() in OLD_FLAGS:
            self.doubts.append(
                f"{self._path}, line {event.start_mark.line + 1}: {text} is read as a text. "
                "Put it in quotes, or write true or false."
            )
        return text


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_text(self, text: str) -> yaml.ScalarNode:
        is_quoted = (
            NUMBER.fullmatch(text) or text.lower() in (*WORDS, *OLD_FLAGS) or not text.replace("\n", "").isprintable()
        )
        is_long, is_code = len(text) > 90, re.search(r"\w\[", text)
        style = '"' if is_quoted else "|" if "\n" in text or (is_long and is_code) else ">" if is_long else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_collection(self, data: Any) -> yaml.Node:
        """On one line, if it is short and plain."""
        node = self.represent_dict(data) if isinstance(data, dict) else self.represent_list(data)
        node.flow_style = len(str(data)) < 90 and not re.search(r"""{{|{%|\\|["(]|\w\[""", str(data))
        return node


_Dumper.add_representer(str, _Dumper.represent_text)
for _kind in (dict, list, tuple):
    _Dumper.add_representer(_kind, _Dumper.represent_collection)


def yaml_text(content: dict[str, Any]) -> str:
    """As a person would lay it out."""
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
