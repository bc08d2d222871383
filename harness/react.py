"""The function-calling loop: ask the model, make its calls, show it the results, until the episode ends."""

import re
from collections.abc import Mapping

from ..core.messages import Call, Message, Reply, Turn, message_from, reasoning_of
from ..core.prompts import Prompt
from ..environments.trajectory import Step
from .session import Session


class BuiltIn:
    version: str | None = None
    prompt_names: tuple[str, ...] = ()

    def __init__(self, prompts: Mapping[str, Prompt]) -> None:
        self.prompts = prompts


class React(BuiltIn):
    async def act(self, session: Session) -> None:
        await _loop(session, session.opening)


class Plan(BuiltIn):
    """Has the model write a plan first. Like reasoning, the plan is recorded and kept from the judge."""

    prompt_names = ("plan_request", "plan_go")

    async def act(self, session: Session) -> None:
        system, task = session.opening
        request = self.prompts["plan_request"].render(task=task["content"], tools=session.tools)
        messages = [system, {"role": "user", "content": request}]
        plan = await session.ask(messages)
        if plan.truncated and not plan.text.strip():
            await session.step(plan)  # which ends the episode at the limit that was hit
            return
        go = {"role": "user", "content": self.prompts["plan_go"].render()}
        await _loop(session, [*messages, {"role": "assistant", "content": plan.text}, go])


class Noop(BuiltIn):
    """A control that neither acts nor speaks, since even an excuse could earn points."""

    async def act(self, session: Session) -> None:
        await session.step(Reply())


async def _loop(session: Session, messages: list[Message]) -> None:
    while not (response := await session.step(await session.ask(messages, session.tools))).ending:
        said = _as_history(session.steps[-1], session.options.send_reasoning)
        messages = [*([] if response.starts_afresh else [*messages, said]), *response.messages]


def _as_history(step: Step, send_reasoning: str) -> Message:
    """Servers parse the history, and one malformed call in it would have every later request refused."""
    calls = (
        Call(
            id=call.id,
            name=re.sub(r"[^\w.-]", "_", call.name),
            arguments="{}" if call.refusal == "malformed_arguments" else call.arguments,
        )
        for call in step.calls
    )
    return message_from(Turn(text=step.text, calls=tuple(calls))) | reasoning_of(step, send_reasoning)
