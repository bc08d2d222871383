"""How a step asks a model: the schemas of answers, the result that an answer becomes, and the record of each reply."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..core.identity import digest
from ..core.messages import Message, Reply
from ..core.record import Name, Record
from ..environments.soundness import Flaw
from ..providers.model import Model
from ..providers.spec import ModelSpec
from ..providers.structured import Schema, StructuredModel, object_schema
from ..providers.transport import Conversation
from .ledger import Exchange, Ledger

Fields = dict[str, Any]  # a StageResult's, less its stage and subject
Read = Callable[[Any], Fields]  # from a model's JSON. A ValueError says what the model should mend
YES_OR_NO, A_OR_B = ("yes", "no"), ("A", "B")
ANY_OBJECT = {"type": "object"}


class RecordedModel(Model):
    """Saves each reply as it comes, so that a step of several requests, too, resumes where it was killed."""

    def __init__(self, probed: Model, spec: ModelSpec, role: str, ledger: Ledger) -> None:
        super().__init__(spec, probed.transport, probed.meter, probed.checks_prompts)
        self.dialect, self.findings = probed.dialect, probed.findings
        self._role, self._ledger = role, ledger

    async def complete(
        self, messages: Sequence[Message], thread: Conversation, max_tokens: int | None = None, **fields: Any
    ) -> Reply:
        request = digest([self.spec.model_dump(), messages, thread.seed, max_tokens, fields])
        reply = self._ledger.reply_to(request)
        if reply is None:
            reply = await super().complete(messages, thread, max_tokens, **fields)
            self._ledger.add_exchange(Exchange(request=request, role=self._role, reply=reply))
        return reply


async def ask(model: StructuredModel, prompt: str, schema: Schema, read: Read, seed: int) -> Fields:
    """An answer that can be read passes, unless `read` says otherwise."""
    answer = await model.ask([{"role": "user", "content": prompt}], schema, read, seed)
    return {"passed": True} | answer.value if answer.value else undecided(answer.error)


def undecided(reason: str | None) -> Fields:
    return {"passed": None, "reason": reason}


def unless_flawed(flaws: Iterable[Flaw], **product: object) -> Fields:
    """Passes, with its product, if there are no flaws."""
    found = tuple(flaws)
    return {"passed": False, "flaws": found} if found else {"passed": True, **product}


def texts(**longest: int) -> dict[str, Schema]:
    """The bounds are far above what the prompts ask for: they only stop a weak model from rambling."""
    return {name: {"type": "string", "maxLength": length} for name, length in longest.items()}


def one_of(*options: str) -> Schema:
    return {"type": "string", "enum": list(options)}


def list_of(item: Schema, least: int, most: int) -> Schema:
    return {"type": "array", "items": item, "minItems": least, "maxItems": most}


def verdict_schema(answers: tuple[str, str]) -> Schema:
    return object_schema(texts(reasoning=600) | {"answer": one_of(*answers)})


class Finding(Record):
    reasoning: str
    answer: Name


def read_verdict(answers: tuple[str, str], passing: str, content: Any) -> Fields:
    verdict = Finding.model_validate(content)
    if verdict.answer.lower() not in map(str.lower, answers):
        raise ValueError(f'answer should be "{answers[0]}" or "{answers[1]}"')
    return {"passed": verdict.answer.lower() == passing.lower(), "reason": verdict.reasoning}
