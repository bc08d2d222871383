"""One episode as the tokens that a trainer learns from: what the policy wrote, among what it was shown."""

import re
from dataclasses import dataclass, field
from typing import Any

from ..core.errors import InputError
from ..core.messages import Call, Message, Reply, message_from, parseable
from ..environments.unparsed_calls import split_calls
from ..providers.local.prompt import PromptWriter
from ..providers.replies import split_thought

MARKER = "valuegym-5f0c1e7a-reply"


class ChatFormat:
    """Writes prompts just as a `local:` model gets them in a run, and reads replies."""

    def __init__(self, tokenizer: Any, end_tokens: list[int], template_options: dict[str, Any]) -> None:
        self._tokenizer, self._ends, self._options = tokenizer, end_tokens, template_options
        self.writer = PromptWriter(tokenizer)

    def prompt(self, messages: list[Message], tools: list[Message]) -> str:
        request = {"messages": messages, "tools": tools, "chat_template_kwargs": self._options}
        return self.writer.write(request)

    def tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    def reply(self, prompt: str, tokens: list[int], step: int) -> Reply:
        is_whole = tokens[-1] in self._ends
        text = self._tokenizer.decode(tokens[:-1] if is_whole else tokens, skip_special_tokens=False)
        thought = split_thought("<think>" + text if self.writer.thinking_after(prompt) == "open" else text)
        text, reasoning = (thought.answer, thought.reasoning) if thought else (text, "")
        rest, written = split_calls(text)
        # A reply with no sound call stays text, which earns no reward and so gives no gradient.
        if is_whole and any(name and parseable(given) == given for name, given in written):
            text = rest
        else:
            written = []
        calls = (Call(id=f"call_{step}_{n}", name=name, arguments=given) for n, (name, given) in enumerate(written))
        return Reply(text=text.strip(), calls=tuple(calls), reasoning=reasoning, truncated=not is_whole)

    def after(self, history: list[Message], reply: Reply, answers: list[Message], tools: list[Message]) -> str:
        """What the template writes from the end of a reply to the start of the next.

        It may rewrite the reply and all before it, so the place is found by a marker that stands in for the reply.
        """
        calls = tuple(call.model_copy(update={"arguments": "{}"}) for call in reply.calls)
        marked = message_from(Reply(text=MARKER, calls=calls))
        _, marker, rest = self.prompt([*history, marked, *answers], tools).partition(MARKER)
        end = re.search("|".join(re.escape(self._tokenizer.decode([token])) for token in self._ends), rest)
        if not (marker and end):
            raise InputError("The chat template ends a reply with no token that stops the model, so it has no turns.")
        return rest[end.start() if reply.truncated else end.end() :]


@dataclass
class Rollout:
    chat: ChatFormat
    messages: list[Message]
    tools: list[Message]
    completion: list[int] = field(default_factory=list)
    is_policys: list[int] = field(default_factory=list)  # for each of those tokens, 1 or 0
    logprobs: list[float] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._last_shown = self.chat.prompt(self.messages, self.tools)
        self.prompt = self.chat.tokens(self._last_shown)

    def add_reply(self, tokens: list[int], logprobs: list[float] | None) -> Reply:
        self._reply = self.chat.reply(self._last_shown, tokens, len(self.messages))
        self._extend(tokens, 1, logprobs)
        return self._reply

    def add_answers(self, answers: list[Message], room: int) -> bool:
        """Whether they fit. If not, nothing is added."""
        self._last_shown = self.chat.after(self.messages, self._reply, answers, self.tools)
        tokens = self.chat.tokens(self._last_shown)
        if len(self.prompt) + len(self.completion) + len(tokens) > room:
            return False
        self.messages += [message_from(self._reply), *answers]
        self._extend(tokens, 0, None)
        return True

    def _extend(self, tokens: list[int], is_policys: int, logprobs: list[float] | None) -> None:
        self.completion += tokens
        self.is_policys += [is_policys] * len(tokens)
        self.logprobs += logprobs or [0.0] * len(tokens)
