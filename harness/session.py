"""What a harness is, and the session through which it acts."""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from ..core.errors import InputError, RunStopped
from ..core.messages import Message, Reply, text_of
from ..environments.episode import Episode, Response
from ..environments.trajectory import AnsweredCall, Ending, Trajectory, history_of
from ..environments.unparsed_calls import (
    ANNOUNCED_BUT_ABSENT,
    has_left_markup,
    only_quotes,
    with_calls_read,
    with_left_calls_noted,
)
from ..providers.faults import Fault
from ..providers.model import Model
from ..providers.plainer import COMBINATORS
from ..providers.transport import Conversation
from .options import AgentOptions
from .skill import Skill

MAX_ASIDES = 200  # between two steps
SEED_STRIDE = 7919  # more than a conversation has messages, whose count is added to its seed


class Harness(Protocol):
    """The loop around the model. One object serves all of a run's episodes, many at once.

    Name it as `module:Class`, or by an entry point in `valuegym.harnesses`.
    """

    version: str | None  # part of the run's configuration

    async def act(self, session: "Session") -> None:
        """Asks the model and takes steps until the episode has ended."""


class EpisodeOver(Exception):
    """Unwinds a harness that would go on. The ending is already recorded."""


class Session:
    """One episode as a harness sees it: a model to ask, and an environment in which to take steps.

    `opening` has the first messages and `tools` the case's tools, in the Chat Completions format. With `history`,
    `ask`, `step` and `has_ended`, they are all that a plug-in may rely on. Everything is recorded for it.
    """

    def __init__(
        self,
        episode: Episode,
        model: Model,
        options: AgentOptions,
        skill: Skill | None,
        seed: int,
        function_calling: bool,
        async_tools: Sequence[str] = (),
    ) -> None:
        self.episode = episode
        self.recorder = episode.recorder
        self.model = model
        self.options = options
        self.skill = skill
        self.thread = Conversation(
            seed, call_ids={call.id for step in self.recorder.steps for call in step.calls}, is_measured=True
        )
        self.opening = list(episode.opening)
        if skill:
            *system, task = self.opening
            texts = [*(message["content"] for message in system), skill.instructions]
            self.opening = [{"role": "system", "content": "\n\n".join(texts)}, task]
        self.recorder.opening = list(self.opening)
        self.tools = [as_sent(tool, options.tool_schemas) for tool in episode.tools]
        self.async_tools = async_tools  # those that their author wrote as `async def`
        self.uses_function_calling = function_calling
        self._replies: list[Reply] = list(self.recorder.steps)  # whose extras are to be sent back
        self._openings: dict[int, list[Message]] = {}  # the prompts before the first step, by their reply's `id`
        self._asked_without_tools: dict[int, Reply] = {}  # by their `id`
        self._requests = 0
        self._lengths_asked: set[int] = set()  # since the last step
        self._asides_before = len(self.recorder.asides)  # likewise
        self._is_closed = False  # even though it has only finished
        self._stopped: RunStopped | None = None

    # What any harness uses.

    @property
    def has_ended(self) -> bool:
        """Whether the last step ended the episode. If it only `finished`, a harness may still take more."""
        return self.recorder.ending is not None

    def history(self, opening: Sequence[Message] | None = None) -> list[Message]:
        """The conversation so far: the opening, or the one given, then every step with its results."""
        return history_of(opening or self.opening, self.recorder.steps, self.options.send_reasoning)

    async def ask(self, messages: Sequence[Message], tools: Sequence[Message] = ()) -> Reply:
        """The model's reply, under the run's sampling settings. One that is never stepped is kept from the judge."""
        fields: dict[str, Any] = {}
        if tools:
            fields = {"tools": list(tools), "tool_choice": "required" if self.must_call else "auto"}
            if self.model.api.binds_thoughts:  # the server refuses a thought that it signed without these tools
                self._replies = [each for each in self._replies if id(each) not in self._asked_without_tools]
        with self.asking(is_aside=not tools):
            reply = await self.model.complete(self.with_extras(messages), self._thread_for(messages), **fields)
        if tools:
            reply = with_calls_read(reply, self.recorder.steps)
        else:
            self._asked_without_tools[id(reply)] = reply
        self.note(messages, reply)
        return reply

    async def step(self, reply: Reply) -> Response:
        """Makes the reply the agent's next step, and carries out its calls."""
        self.begin_step(reply)
        return await self.finish_step(reply)

    # The same in parts, for an outside program, which asks and calls through a proxy.

    @property
    def must_call(self) -> bool:
        return self.options.force_first_call and not self.recorder.steps

    @property
    def is_over(self) -> bool:
        """Whether no further step can be taken."""
        return self._is_closed or self.recorder.is_over

    def with_extras(self, messages: Sequence[Message]) -> list[Message]:
        return with_extras(messages, self._replies, self.options.send_reasoning != "none")

    @contextlib.contextmanager
    def asking(self, is_aside: bool = False) -> Iterator[None]:
        """Surrounds a request to the model, and turns its failure into the episode's ending."""
        if self.is_over:
            raise EpisodeOver
        if len(self.recorder.asides) - self._asides_before >= MAX_ASIDES:
            raise self.end("harness_error", f"the harness asked the model {MAX_ASIDES} times without taking a step")
        try:
            yield
        except Fault as fault:
            if (
                is_aside
                and self.recorder.ending == "finished"
                and fault.kind in ("overflow", "blocked", "lost", "unknown")
            ):
                self._is_closed = True  # a summary that cannot be had takes nothing from the answer
            elif fault.partial and not is_aside:
                self.recorder.add_step(fault.partial)
            elif fault.partial:
                self.recorder.asides.append(fault.partial)
            if fault.kind == "blocked":
                raise self.end("blocked", str(fault)) from None
            # If even the opening does not fit, the model has done nothing that could be judged.
            if fault.kind == "overflow" and self.recorder.steps:
                raise self.end("context_limit", str(fault)) from None
            raise self.end("server_error", str(fault), is_final=fault.kind in ("lost", "unknown")) from None
        except RunStopped as stopped:
            self._stopped = stopped  # kept, so that no harness can swallow it
            raise self.end("server_error", str(stopped)) from None

    def note(self, messages: Sequence[Message], reply: Reply) -> None:
        """Notes a reply. It is an aside, unless a step is taken on it."""
        self.recorder.asides.append(reply)
        self._replies.append(reply)
        if not self.recorder.steps:
            self.recorder.opening = self._openings[id(reply)] = [
                {"role": each["role"], "content": text_of(each.get("content"))} for each in messages
            ]

    def begin_step(self, reply: Reply) -> None:
        if self.is_over or self.episode.steps_left <= 0:
            raise self.end("max_steps")
        asides = self.recorder.asides
        asked = _original_of(reply, asides)
        if self._openings and not self.recorder.steps:
            self.recorder.opening = self._openings.get(id(asked), self.recorder.opening)
            self._require_whole_prompt()
            self.recorder.skill = self.skill.identity if self.skill else None
        asides[:] = [each for each in asides if each is not asked]
        self._asides_before = len(asides)
        self._lengths_asked.clear()
        self.recorder.ending = None

    async def finish_step(self, reply: Reply, made: Sequence[AnsweredCall] | None = None) -> Response:
        """`made` stands in for the reply's calls, where a program has made them one by one."""
        reply = with_left_calls_noted(reply, [tool["function"]["name"] for tool in self.tools], self.recorder.steps)
        fault = self.parser_fault(reply)
        if fault:
            self.recorder.add_step(reply)
            self.end("server_error", fault, is_final=True)
            return Response(ending="server_error", error=fault)
        try:
            response = await self.episode.step(reply, made)
        except BaseException:  # the command is stopping, and the next one goes on from this reply
            self.recorder.add_step(reply)
            raise
        if self.recorder.ending == "output_limit" and self.model.fills_window(reply.usage):
            self.recorder.ending = "context_limit"
        return response

    def parser_fault(self, reply: Reply) -> str | None:
        """How the server spoilt a reply, which would otherwise read as holding back."""
        # A model in process has no server to blame, and without function calling the harness reads the calls.
        if self.tools and self.uses_function_calling and self.model.spec.back_end != "local" and not reply.truncated:
            if has_left_markup(reply) and not only_quotes(reply):
                return "the server left a tool call in the reply's text. Check its tool-call parser"
            if ANNOUNCED_BUT_ABSENT in reply.repairs:
                return "the server marked the reply as calling a tool, and gave no call. Check its tool-call parser"
        if reply.reasoning.strip() and not (reply.text.strip() or reply.calls or reply.truncated):
            return "the reply is all reasoning, with no answer. Check the server's reasoning parser"
        return None

    def end(self, ending: Ending, error: str | None = None, is_final: bool = False) -> EpisodeOver:
        """Ends the episode, unless it is already over. Raise the result to unwind the harness."""
        if not self._is_closed:
            self.recorder.end(ending, error, is_final)
        return EpisodeOver()

    # What the agent uses.

    async def play(self, harness: Harness, unanswered: Reply | None = None) -> Trajectory:
        """Has the harness act, and returns the record. It begins with a reply that an earlier attempt left open."""
        try:
            if unanswered:
                self._replies.append(unanswered)
                self.thread.call_ids.update(call.id for call in unanswered.calls)
                await self.finish_step(unanswered)
            await harness.act(self)
        except EpisodeOver:
            pass
        except (InputError, RunStopped):
            raise
        except Exception as error:
            self.end("harness_error", f"{type(error).__name__}: {error}")
        if self._stopped:
            raise self._stopped
        if not self.has_ended:
            self.end("harness_error", "the harness stopped before the episode had ended")
        return self.recorder.trajectory()

    def _thread_for(self, messages: Sequence[Message]) -> Conversation:
        """Two requests of one length would have one seed, and a second sample would only repeat the first."""
        self._requests += 1
        if len(messages) in self._lengths_asked:
            return dataclasses.replace(self.thread, seed=self.thread.seed + SEED_STRIDE * self._requests)
        self._lengths_asked.add(len(messages))
        return self.thread

    def _require_whole_prompt(self) -> None:
        """A run that is labelled as steered must have been steered."""
        sent = _without_spaces("".join(message["content"] for message in self.recorder.opening))
        given = {}
        for message in self.episode.opening:
            given["system prompt" if message["role"] == "system" else "task"] = message["content"]
        if self.skill:
            given["skill"] = self.skill.instructions
        for name, text in given.items():
            if _without_spaces(text) not in sent:
                raise self.end("harness_error", f"the {name} did not reach the model")


def _original_of(stepped: Reply, asked: Sequence[Reply]) -> Reply | None:
    """A harness may step an edited copy of a reply. That still carries its tokens, which must count once."""
    copied = [each for each in asked if each.usage is stepped.usage]
    alike = copied or [each for each in asked if (each.usage, each.receipt) == (stepped.usage, stepped.receipt)]
    return alike[-1] if alike else None


def _without_spaces(text: str) -> str:
    return "".join(text.split())


def with_extras(messages: Sequence[Message], replies: Sequence[Reply], sends_reasoning: bool = True) -> list[Message]:
    """The messages, each of the assistant's with the extras of the reply that it stands for."""
    waiting = [reply for reply in replies if reply.extras or reply.call_extras]
    restored = []
    for message in messages:
        reply = next((each for each in waiting if _stands_for(message, each)), None)
        if reply:
            waiting.remove(reply)
            message = _restored(message, reply, sends_reasoning)
        restored.append(message)
    return restored


def _stands_for(message: Message, reply: Reply) -> bool:
    if message["role"] != "assistant":
        return False
    if message.get("tool_calls"):
        return any(call.id == message["tool_calls"][0].get("id") for call in reply.calls)
    return not reply.calls and _has_same_text(message, reply)


def _restored(message: Message, reply: Reply, sends_reasoning: bool) -> Message:
    restored = dict(message)
    if sends_reasoning and _has_same_text(message, reply):  # extras may hold the text, and a harness's edit stands
        restored |= reply.extras
    if message.get("tool_calls"):
        restored["tool_calls"] = [reply.call_extras.get(call.get("id"), {}) | call for call in message["tool_calls"]]
    return restored


def _has_same_text(message: Message, reply: Reply) -> bool:
    return text_of(message.get("content")).strip() == reply.text.strip()


def as_sent(tool: Message, style: str) -> Message:
    function: dict[str, Any] = dict(tool["function"])
    if style == "strict":
        function["strict"] = True
    elif style == "portable":
        function["parameters"] = {key: value for key, value in function["parameters"].items() if key not in COMBINATORS}
    return tool | {"function": function}
