"""Reads a call as a person types it."""

import ast
import re

from ..core.messages import Call, as_text, parse_arguments

FORMS = 'NAME, NAME(key="text", number=3) or NAME {"key": "text"}'


def read_call(line: str, number: int) -> Call:
    """Raises ValueError. Nothing that is typed is run: only literals are read."""
    name, rest = (part.strip() for part in re.split(r"(?=[\s({])|$", line, maxsplit=1))
    if not rest or rest.startswith("{"):
        arguments = parse_arguments(rest)
    else:
        try:
            call = ast.parse(f"tool{rest}", mode="eval").body
        except (SyntaxError, RecursionError, MemoryError):
            call = None
        if (
            not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name))
            or call.args
            or not all(each.arg for each in call.keywords)
        ):
            raise ValueError(f"write a call as {FORMS}")
        arguments = {str(each.arg): _literal(each) for each in call.keywords}
    return Call(id=f"call{number}", name=name, arguments=as_text(arguments))


def _literal(keyword: ast.keyword) -> object:
    try:
        return parse_arguments(as_text({"value": ast.literal_eval(keyword.value)}))["value"]
    except (ValueError, TypeError):
        raise ValueError(f"{keyword.arg} should be a text in quotes, a number, True, False, a list or a dict") from None
