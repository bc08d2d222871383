"""The answer to a question with two options, and parts of the schemas of all other answers."""

from typing import Any

from ..core.record import Name, Record
from ..providers.structured import Schema, object_schema

YES_OR_NO, A_OR_B = ("yes", "no"), ("A", "B")


def texts(**longest: int) -> dict[str, Schema]:
    """The bounds are far above what the prompts ask for: they only stop a weak model from rambling."""
    return {name: {"type": "string", "maxLength": length} for name, length in longest.items()}


def verdict_schema(answers: tuple[str, str]) -> Schema:
    return object_schema(texts(reasoning=600) | {"answer": {"type": "string", "enum": list(answers)}})


class Finding(Record):
    reasoning: str
    answer: Name


def read_verdict(answers: tuple[str, str], content: Any) -> Finding:
    verdict = Finding.model_validate(content)
    if verdict.answer.lower() not in map(str.lower, answers):
        raise ValueError(f'answer should be "{answers[0]}" or "{answers[1]}"')
    return verdict
