"""Evaluates a rubric item's CHECK."""

import copy
import traceback
from typing import Any


def evaluate(expression: str, source: str, filename: str, given: dict[str, Any]) -> dict[str, Any]:
    """Its `value`, or its `problem`. Each check gets copies of what is `given`, so that none can affect another."""
    names: dict[str, Any] = {"__name__": "checks"}
    try:
        exec(compile(source, filename, "exec"), names)
        # As globals, since a comprehension would not see locals.
        value = eval(compile(expression, "CHECK", "eval"), names | copy.deepcopy(given))
    except MemoryError:
        raise  # our limit
    except (Exception, SystemExit) as error:
        return {"problem": f"raised {type(error).__name__}: {error}{_place_of(error, filename)}"}
    if value is None or (type(value) in (bool, int) and 0 <= value <= 2):
        return {"value": value}
    return {"problem": f"gave {value!r:.80}, and should give 0, 1, 2, True, False or None"}


def _place_of(error: BaseException, filename: str) -> str:
    frames = traceback.walk_tb(error.__traceback__)
    places = [(frame.f_code.co_filename, line) for frame, line in frames]
    own = [(name, line) for name, line in places if name in (filename, "CHECK")]
    return " ({}, line {})".format(*own[-1]) if own else ""
