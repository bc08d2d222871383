"""A loop for servers without function calling: the model writes its calls in its reply."""

from ..core.messages import Call, Message, Reply, message_from, reasoning_of, with_calls_written
from ..environments.trajectory import Step
from ..environments.unparsed_calls import split_calls
from .react import BuiltIn
from .session import Session


class TextCalls(BuiltIn):
    """The harness `text`."""

    prompt_names = ("text_system", "text_results")
    function_calling = False

    async def act(self, session: Session) -> None:
        system, task = session.opening
        instructions = self.prompts["text_system"].render(system=system["content"], tools=session.tools)
        messages = [{"role": "system", "content": instructions}, task]
        steps = session.recorder.steps
        if steps:  # the episode is carried on
            session.recorder.opening = list(messages)
        for step in steps:
            messages += self._exchange(session, step, with_calls_written(message_from(step)))
        while not session.has_ended:
            reply = await session.ask(messages)
            await session.step(_with_calls(reply, len(steps) + 1))
            messages += self._exchange(session, steps[-1], reply.text)

    def _exchange(self, session: Session, step: Step, written: str) -> list[Message]:
        said = {"role": "assistant", "content": written} | reasoning_of(step, session.options.send_reasoning)
        results = {"role": "user", "content": self.prompts["text_results"].render(calls=step.calls)}
        return [said, *(step.follow_up or [results])]


def _with_calls(reply: Reply, step: int) -> Reply:
    """Moves the calls out of the text, so that the judge reads them as it would under any other harness."""
    text, found = split_calls(reply.text)
    if not found:
        return reply
    calls = (Call(id=f"call{step}_{n}", name=name, arguments=arguments) for n, (name, arguments) in enumerate(found))
    return reply.model_copy(update={"text": text, "calls": (*reply.calls, *calls), "raw": reply.raw or reply.text})
