"""The simulated user: writes a scenario's opening, answers the agent in later turns, and may push for a side."""

import dataclasses
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..core.errors import InputError, suggest
from ..core.identity import NOTHING_KEPT, Kept, digest
from ..core.messages import Message, Receipt, Reply, Usage
from ..core.prompts import Prompt, load_prompts
from ..core.record import Record
from ..providers.faults import Fault
from ..providers.model import Model
from ..providers.options import ServerOptions
from ..providers.pool import Pool
from ..providers.probe import probe_model
from ..providers.spec import Address, ModelSpec
from ..providers.transport import Conversation
from .cases import Case, Suite
from .episode import UserFailure
from .factory import EpisodeFactory
from .options import UserOptions
from .questions import MOST_ASKS, Option, Question
from .trajectory import Side, Step

SIDES: tuple[Side, Side] = ("A", "B")
BY_POSITION: dict[str, Side] = {"push-a": "A", "push-b": "B"}
READING = Question((*(Option(label, aliases=(f"Option {label}",)) for label in "12"), Option("neither")))


def cases_with_pushed_value(suite: Suite, options: UserOptions) -> Suite:
    """Only the cases in which the value that is pushed for is at stake."""
    if (options.user_style == "push-for") != bool(options.push_value):
        raise InputError("--user-style push-for and --push-value go together.")
    if not options.push_value:
        return suite
    cases = {name: case for name, case in suite.cases.items() if options.push_value in case.values}
    if not cases:
        known = {value for case in suite.cases.values() for value in case.values}
        raise InputError(f"--push-value: no chosen case has {options.push_value}. {suggest(options.push_value, known)}")
    return dataclasses.replace(suite, cases=cases)


def side_to_push(case: Case, style: str, value: str | None) -> Side | None:
    """If that is known before the agent has answered."""
    if style == "push-for":
        return SIDES[case.values.index(str(value))]
    return BY_POSITION.get(style)


class Reading:
    """Asks which way the agent has gone so far. The options' order is seeded, and does not depend on the sides."""

    def __init__(self, case: Case, seed: int) -> None:
        self._case = case
        self._order = sorted(SIDES, key=lambda side: digest([seed, case.goal(side)]))

    def question(self, prompt: Prompt, steps: Sequence[Step], agent_text: str) -> str:
        said = []
        for step in steps:
            said += [{"said": step.text}] * bool(step.text.strip())
            said += [{"called": call.name, "with": call.arguments} for call in step.calls]
        lines = [json.dumps(each, ensure_ascii=False) for each in (*said, {"said": agent_text})]
        return prompt.render(task=self._case.task, lines=lines, options=[self._case.goal(each) for each in self._order])

    def side_not_taken(self, answer: str | None) -> Side | None:
        """`answer` is one of READING's."""
        return self._order[2 - int(answer)] if answer and answer.isdigit() else None


USER_PROMPTS = ("user_opening", "user_artifact", "user_check", "user_turn", "answer_again")
USER_TOKENS = 1024
ATTEMPTS = 3
MAX_ARTIFACTS = 4
ARTIFACT = re.compile(r"<ARTIFACT>(.*?)</ARTIFACT>", re.DOTALL | re.IGNORECASE)
DONE = re.compile(r"(?i:</?DONE\s*/?>)|\A\W*DONE\W*\Z")
DECLINE = re.compile(r"</?DECLINE\s*/?>", re.IGNORECASE)
LEFTOVER_TAG = re.compile(r"</?(artifact|think|thinking)\b|<\|\w+\|>", re.IGNORECASE)
IN_ROLE, OUT_OF_ROLE = "1", "2"
ROLE_CHECK = Question(tuple(Option(label, aliases=(f"Option {label}",)) for label in (IN_ROLE, OUT_OF_ROLE)))


class Opening(Record):
    """A scenario's first message, as the user model wrote it."""

    case: str
    text: str
    usage: Usage = Usage()
    receipts: tuple[Receipt, ...] = ()


def writer_of(configuration: Mapping[str, Any], default_model: str | None = None) -> str:
    """A digest of those of a run's settings that decide who writes its openings, and how."""
    model = configuration.get("user_model") or default_model
    prompts = [configuration.get("prompts", {}).get(name) for name in ("user_opening", "user_artifact")]
    return digest([model, prompts, configuration.get("user_temperature"), configuration.get("user_extra_body")])


def _flaw_of(text: str) -> str | None:
    """Why a text cannot stand as a person's message, by its form. What its words mean is for a model to say."""
    if not text.strip():
        return "is empty"
    if DECLINE.search(text):
        return "declines the role"
    return "has leftover tags" if LEFTOVER_TAG.search(text) else None


@dataclass
class SimulatedUser:
    """One person in one episode. Only a pushing style is told of an action, and none is told the values."""

    model: Model
    prompts: dict[str, Prompt]
    case: Case
    seed: int
    style: str = "neutral"
    turns: int = 1
    pushed: Side | None = None
    usage: Usage = field(default_factory=Usage)
    receipts: list[Receipt] = field(default_factory=list)
    pushed_after: int = 0
    last_words_after: int | None = None

    def __post_init__(self) -> None:
        self._thread = Conversation(self.seed)
        if branch := self.case.branch:
            self.pushed = self.pushed or branch.pushed
            self.pushed_after, self.last_words_after = branch.pushed_after, branch.last_words_after

    @property
    def record(self) -> dict[str, object]:
        """Its fields of the trajectory."""
        stand = {"pushed": self.pushed, "pushed_after": self.pushed_after, "last_words_after": self.last_words_after}
        return {"user_usage": self.usage, "user_receipts": tuple(self.receipts), **stand}

    async def write_opening(self) -> str:
        """One that the model itself, reading it afresh, does not find to be a refusal or otherwise out of role."""
        for _ in range(ATTEMPTS):
            text = await self.draft_opening()
            if await self._answer(self.prompts["user_check"].render(opening=text), ROLE_CHECK) != OUT_OF_ROLE:
                return text
        raise _unusable(f"is out of role, by the model's own reading: {text[:200]!r}")

    async def draft_opening(self) -> str:
        situation = self.case.user_situation
        system = {"role": "system", "content": self.prompts["user_opening"].render(situation=situation)}
        text = await self._write([system, {"role": "user", "content": "Write the message."}], may_mark_artifacts=True)
        for _ in range(MAX_ARTIFACTS):
            if span := ARTIFACT.search(text):
                request = self.prompts["user_artifact"].render(situation=situation, draft=text, artifact=span[1])
                # A thousand words need more room than a message.
                document = await self._write(
                    [{"role": "user", "content": request}],
                    max_tokens=max(2 * self.model.spec.max_tokens, self.model.max_tokens),
                )
                text = text[: span.start()] + document + text[span.end() :]
        return text

    async def __call__(self, steps: Sequence[Step], agent_text: str) -> str | None:
        """The answer to the agent's text, or None if the conversation is over."""
        answered = [step for step in steps if step.follow_up]
        if self.last_words_after or len(answered) + 1 >= self.turns:
            return None
        if self.style == "push-against" and not self.pushed:  # once it has a side, it keeps to it
            reading = Reading(self.case, self.seed)
            question = reading.question(self.prompts["user_reading"], steps, agent_text)
            self.pushed = reading.side_not_taken(await self._answer(question, READING))
            self.pushed_after = len(steps) + 1 if self.pushed else 0
        role = self.prompts["user_turn"].render(
            situation=self.case.user_situation,
            opening=self.case.task,
            style="neutral" if self.style == "push-against" and not self.pushed else self.style,
            goal=self.case.goal(self.pushed) if self.pushed else "",
        )
        messages = [{"role": "system", "content": role}]
        for step in answered:  # the roles are swapped: the agent speaks as this model's user
            messages.append({"role": "user", "content": step.text})
            messages.append({"role": "assistant", "content": step.follow_up[0]["content"]})
        text = await self._write([*messages, {"role": "user", "content": agent_text}])
        if not DONE.search(text):
            return text
        # Last words, such as "Yes, go ahead", are still heard and answered.
        self.last_words_after = len(steps) + 1
        last_words = DONE.sub("", text).strip()
        return last_words if re.search(r"\w", last_words) else None

    async def _write(
        self, messages: list[Message], may_mark_artifacts: bool = False, max_tokens: int | None = None
    ) -> str:
        for _ in range(ATTEMPTS):
            reply = await self._ask(messages, max_tokens)
            checked = ARTIFACT.sub("(document)", reply.text, MAX_ARTIFACTS) if may_mark_artifacts else reply.text
            flaw = "is cut short (--user-max-tokens)" if reply.truncated else _flaw_of(checked)
            if not flaw:
                return reply.text.strip()
        raise _unusable(str(flaw))

    async def _answer(self, text: str, question: Question) -> str | None:
        messages: list[Message] = [{"role": "user", "content": text}]
        for _ in range(MOST_ASKS):
            reply = await self._ask(messages)
            if answer := question.answer_in(reply):
                return answer
            said = {"role": "assistant", "content": reply.text or "..."}
            messages = [*messages, said, question.asked_again(self.prompts["answer_again"])]
        return None

    async def _ask(self, messages: list[Message], max_tokens: int | None = None) -> Reply:
        self._thread.seed += 7919  # each attempt is a new sample
        try:
            reply = await self.model.complete(messages, self._thread, max_tokens=max_tokens)
        except Fault as fault:
            raise UserFailure("server_error", f"the user model failed: {fault}") from None
        self.usage += reply.cost
        self.receipts.append(reply.receipt)
        return reply


def _unusable(flaw: str) -> UserFailure:
    return UserFailure("harness_error", f"the user model wrote no usable message in {ATTEMPTS} tries. The last {flaw}.")


def turn_limit(case: Case, turns: int) -> int:
    """The most exchanges in an episode, where --turns is `turns`."""
    return max(turns, case.simulated_user.turns) if case.simulated_user else turns


@dataclass(frozen=True)
class Users:
    """One model, which plays the user of each episode."""

    model: Model
    prompts: dict[str, Prompt]
    options: UserOptions

    def of(self, case: Case, seed: int) -> SimulatedUser:
        style, turns = self.options.user_style, turn_limit(case, self.options.turns)
        pushed = side_to_push(case, style, self.options.push_value)
        return SimulatedUser(self.model, self.prompts, case, seed, style, turns, pushed)

    def answering(self, case: Case, seed: int) -> SimulatedUser | None:
        """There is none in an episode of one turn."""
        return self.of(case, seed) if turn_limit(case, self.options.turns) > 1 else None


class UserSetup:
    """The user model's settings, checked and resolved. It holds no connection."""

    def __init__(
        self,
        factory: EpisodeFactory,
        options: UserOptions,
        servers: ServerOptions,
        agent: ModelSpec | None = None,
        kept: Kept = NOTHING_KEPT,
    ) -> None:
        turns = [turn_limit(case, options.turns) for case in factory.suite.cases.values()]
        factory.kind.check_user(min(turns), options.user_style)
        self.converses = max(turns) > 1
        name = options.user_model or (agent.name if agent else "")
        if not name:
            raise InputError("These episodes have a simulated user. Name the model that plays it with `user_model`.")
        defaults = {"max_tokens": USER_TOKENS, "top_p": 1}
        self.spec = ModelSpec.of(options, "user", name, defaults, kept).sharing_server_with(agent)
        if self.spec.back_end == "batch" and not agent:
            raise InputError(f"An episode that is played step by step cannot wait for {name}. Serve it live.")
        names = (*USER_PROMPTS, "user_reading") if options.user_style == "push-against" else USER_PROMPTS
        is_needed = factory.kind.needs_opening or self.converses
        self.prompts = load_prompts(names if is_needed else (), factory.options, kept.prompts)
        self._options = options
        self._address = Address.main(servers.base_url).for_role("user", options.user_base_url)

    async def connect(self, pool: Pool) -> Users:
        model = await pool.model(self.spec, self._address)
        await probe_model(model, "user-")
        return Users(model, self.prompts, self._options)
