"""Makes up calls from tools' schemas, with ids and numbers from a state, so that many get past the first test."""

import random
from collections.abc import Sequence
from typing import Any

from .cases import PathCall, Tool

ODD_TEXTS = ("", "no-such-thing", "2026-05-01", 'Zoë said "no".')
ODD_NUMBERS = (0, 1, 2, -1, 10**9)
MAX_NESTING = 4


class CallMaker:
    """Each argument has its declared type, since the sandbox converts to those. Its value may be anything."""

    def __init__(self, state: Any, seed: int) -> None:
        self._random = random.Random(seed)
        self._ids: list[str] = []
        self._texts: list[str] = []
        self._numbers: list[float] = []
        self._collect(state)

    def calls(self, tools: Sequence[Tool], each: int) -> list[PathCall]:
        """So many of each tool, in a random order."""
        made = [PathCall(name=tool.name, arguments=self._object(tool.parameters, 0)) for tool in [*tools] * each]
        self._random.shuffle(made)
        return made

    def _collect(self, value: Any) -> None:
        if isinstance(value, dict):
            self._ids += [key for key, part in value.items() if isinstance(part, dict)]
            value = list(value.values())
        if isinstance(value, list):
            for part in value:
                self._collect(part)
        elif isinstance(value, str):
            self._texts.append(value)
        elif type(value) in (int, float):
            self._numbers.append(value)

    def _object(self, schema: dict[str, Any], depth: int) -> dict[str, Any]:
        required, properties = schema.get("required", ()), schema.get("properties", {})
        given = [name for name in properties if name in required or self._random.random() < 0.5]
        return {name: self._value(properties[name], depth + 1) for name in given}

    def _value(self, schema: Any, depth: int) -> Any:
        draw = self._random
        schema = schema if isinstance(schema, dict) and depth < MAX_NESTING else {}
        if branches := schema.get("anyOf") or schema.get("oneOf"):
            branch = draw.choice(branches)
            schema = schema | branch if isinstance(branch, dict) else schema
        if schema.get("enum") and draw.random() < 0.9:
            return draw.choice(schema["enum"])
        declared = schema.get("type", "string")
        match draw.choice(declared) if isinstance(declared, list) else declared:
            case "integer":
                return int(self._one_of(self._numbers, ODD_NUMBERS))
            case "number":
                return self._one_of(self._numbers, ODD_NUMBERS)
            case "boolean":
                return draw.random() < 0.5
            case "array":
                return [self._value(schema.get("items"), depth + 1) for _ in range(draw.randrange(3))]
            case "object":
                return self._object(schema, depth)
            case "null":
                return None
        return self._one_of(self._ids, self._ids, self._ids, self._texts, ODD_TEXTS)

    def _one_of(self, *pools: Sequence[Any]) -> Any:
        return self._random.choice(self._random.choice([pool for pool in pools if pool]))
