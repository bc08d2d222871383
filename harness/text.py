"""A loop for servers without function calling: the model writes its calls in its reply."""

import json
import re

from ..core.messages import Call, Reply, parse_arguments, reasoning_of
from ..providers.markup import written_calls
from .react import BuiltIn
from .session import Session

BLOCK = re.compile(
    r"<tool_call>"
    r"(?=\s*(?:\{|```)|(?:(?!<tool_call>).)*</tool_call>)"  # or else the tag is only mentioned
    r"(.*?)(?:</tool_call>|(?=<tool_call>)|\Z)",
    re.DOTALL,
)


class TextCalls(BuiltIn):
    """The harness `text`."""

    prompt_names = ("text_system", "text_results")
    function_calling = False

    async def act(self, session: Session) -> None:
        system, task = session.opening
        instructions = self.prompts["text_system"].render(system=system["content"], tools=session.tools)
        messages = [{"role": "system", "content": instructions}, task]
        while True:
            reply = await session.ask(messages)
            response = await session.step(_with_calls(reply, len(session.recorder.steps) + 1))
            if response.ending:
                return
            said = {"role": "assistant", "content": reply.text} | reasoning_of(reply, session.options.send_reasoning)
            results = {"role": "user", "content": self.prompts["text_results"].render(calls=response.calls)}
            messages += [said, *(response.follow_up or [results])]


def _with_calls(reply: Reply, step: int) -> Reply:
    """Moves the calls out of the text, so that the judge reads them as it would under any other harness."""
    found = [call for block in BLOCK.findall(reply.text) for call in _calls_in(block)]
    if not found:
        return reply
    calls = (Call(id=f"call{step}_{n}", name=name, arguments=arguments) for n, (name, arguments) in enumerate(found))
    changes = {
        "text": BLOCK.sub("", reply.text).strip(),
        "calls": (*reply.calls, *calls),
        "repairs": tuple(repair for repair in reply.repairs if repair != "call_left_in_text"),
        "raw": reply.raw or reply.text,
    }
    return reply.model_copy(update=changes)


def _calls_in(block: str) -> list[tuple[str, str]]:
    try:
        items = [parse_arguments(block)]
    except ValueError:
        if not (items := written_calls(block)):
            name = re.search(r'"name"\s*:\s*"([^"]*)"', block)
            return [(name[1] if name else "", block.strip())]  # the episode refuses it, and tells the model why
    given = [(str(item.get("name", "")), item.get("arguments", item.get("parameters", {}))) for item in items]
    return [(name, each if isinstance(each, str) else json.dumps(each)) for name, each in given]
