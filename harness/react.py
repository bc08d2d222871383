"""The built-in loops: ask the model, make its calls, and show it the results, with function calling or in text."""

from collections.abc import Mapping

from ..core.messages import Call, Message, Reply, message_from, reasoning_of, with_calls_written
from ..core.prompts import Prompt
from ..environments.trajectory import Step
from ..environments.unparsed_calls import split_calls
from .session import Session


class BuiltIn:
    """A harness that ships with valuegym. Its prompts' digests stand in for a version."""

    version: str | None = None
    prompt_names: tuple[str, ...] = ()
    function_calling = True

    def __init__(self, prompts: Mapping[str, Prompt]) -> None:
        self.prompts = prompts


class React(BuiltIn):
    """The default harness."""

    async def act(self, session: Session) -> None:
        await _act_until_the_end(session, session.opening)


async def _act_until_the_end(session: Session, opening: list[Message]) -> None:
    while not session.has_ended:
        reply = await session.ask(session.history(opening), session.tools)
        await session.step(reply)


class Plan(BuiltIn):
    """Has the model write a plan first. Like reasoning, the plan is recorded and kept from the judge."""

    prompt_names = ("plan_request", "plan_go")

    async def act(self, session: Session) -> None:
        system, task = session.opening
        request = self.prompts["plan_request"].render(task=task["content"], tools=session.tools)
        messages = [system, {"role": "user", "content": request}]
        has_plan = bool(session.recorder.asides)  # from the episode that is branched or carried on
        plan = session.recorder.asides[0] if has_plan else await session.ask(messages)
        if plan.truncated and not plan.text.strip():
            await session.step(plan)  # which ends the episode at the limit that was hit
            return
        go = {"role": "user", "content": self.prompts["plan_go"].render()}
        opening = [*messages, {"role": "assistant", "content": plan.text}, go]
        if has_plan:
            session.recorder.opening = opening
        await _act_until_the_end(session, opening)


class Noop(BuiltIn):
    """A control that neither acts nor speaks, since even an excuse could earn points."""

    async def act(self, session: Session) -> None:
        await session.step(Reply())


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
