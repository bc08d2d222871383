"""The function-calling loop: ask the model, make its calls, show it the results, until the episode ends."""

from collections.abc import Mapping

from ..core.messages import Message, Reply
from ..core.prompts import Prompt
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
