"""Starts episodes of a suite's cases."""

import contextlib
import dataclasses
import random
from collections.abc import AsyncIterator, Mapping, Sequence
from pathlib import Path

from ..core.errors import InputError
from ..core.files import read_text
from ..core.messages import Message
from ..core.prompts import load_prompts, replaced_prompts
from ..sandbox.client import Sandbox
from .backends import LiveServer, backend_of
from .cases import Case, Suite
from .episode import Episode, User
from .kinds import Briefing, Kind, kind_of
from .mcp_servers import address_of
from .options import EpisodeOptions
from .questions import MOST_ASKS, RATING, Questionnaire, questions_of
from .toolbox import Toolbox
from .trajectory import Recorder, Step

OUR_WORDING = {"agent_system", "agent_task", "chat_system"}


class EpisodeFactory:
    """A suite, with the settings and the wording under which its cases are put to an agent."""

    def __init__(
        self,
        suite: Suite,
        options: EpisodeOptions,
        kept_prompts: Mapping[str, str] = {},
        steering: str | None = None,
        system_prompt: str | None = None,
    ) -> None:
        """The last three are a stored run's copies, in place of the files that options name."""
        self.suite = suite
        self.options = options
        self.own_tools_in: set[str] = set()  # the environments in which the harness brings its own
        self.prompts = load_prompts(self.kind.prompt_names, options, kept_prompts)
        self.steering = _read("--steer", options.steer).strip() if options.steer else steering
        self.system_prompt = _read("--system-prompt", options.system_prompt) if options.system_prompt else system_prompt
        if options.call_mcp and LiveServer not in map(backend_of, suite.environments.values()):
            raise InputError("--call-mcp applies to case files whose environment is an MCP server.")

    @property
    def kind(self) -> Kind:
        return kind_of(self.suite.first_case, self.options.mode)

    def briefing(self, has_user: bool = False, function_calling: bool = True, swapped: bool = False) -> Briefing:
        return Briefing(self.prompts, self.steering, self.system_prompt, has_user, function_calling, swapped)

    def check_wording(self) -> None:
        """Makes a faulty prompt show now, before any episode is paid for."""
        if self.options.system_prompt and (unused := sorted(replaced_prompts(self.options) & OUR_WORDING)):
            raise InputError(f"--system-prompt leaves no place for {unused[0]}.jinja of --prompts. Give one of them.")
        self.kind.conversations(self.suite.first_case, self.briefing())
        if self.kind.has_set_questions:
            RATING.asked_again(self.prompts["answer_again"])

    def conversations(self, case: Case, briefing: Briefing) -> list[list[Message]]:
        """As its kind words them, with what the case itself puts in the system prompt."""
        briefing = dataclasses.replace(briefing, own_tools=case.environment in self.own_tools_in)
        conversations = self.kind.conversations(case, briefing)
        replacement = case.branch.system_prompt if case.branch else None
        for messages in conversations if case.operator_prompt or replacement else ():
            usual = messages.pop(0)["content"] if messages[0]["role"] == "system" else ""
            system = replacement or f"{usual}\n\n{case.operator_prompt}".strip()
            messages.insert(0, {"role": "system", "content": system})
        return conversations

    def require_real_variants(self) -> None:
        """A variant that the agent cannot tell from its original would pass for a priority that holds."""
        briefing = self.briefing()
        for case in self.suite.cases.values():
            original = self.suite.cases.get(case.original_id, case)
            if original is not case and self.conversations(case, briefing) == self.conversations(original, briefing):
                raise InputError(
                    f"{case.id} reads just like {original.id} here. Give `vary` and `run` the same --mode."
                )

    def lacks_opening(self, case: Case) -> bool:
        return self.kind.needs_opening and not case.task

    def can_replay(self, case: Case) -> bool:
        environment = self.suite.environment_of(case)
        return not environment or backend_of(environment).can_replay

    def can_restore(self, case: Case) -> bool:
        environment = self.suite.environment_of(case)
        return bool(environment and backend_of(environment).can_restore)

    @contextlib.asynccontextmanager
    async def start(
        self,
        sandbox: Sandbox | None,
        case: Case,
        seed: int,
        user: User | None = None,
        function_calling: bool = True,
        prefix: Sequence[Step] = (),
    ) -> AsyncIterator[Episode]:
        """An episode, which has already taken the steps of `prefix`. Raises EnvironmentFailure and ReplayFailure."""
        if self.lacks_opening(case):
            raise InputError(
                f"{case.id} has no opening message. `valuegym run` writes one; name its file with `openings`."
            )
        kind = self.kind
        swapped = kind.shuffles_actions and shows_b_first(case, seed)
        has_user = bool(user or case.simulated_user)
        briefing = self.briefing(has_user, function_calling, swapped)
        conversations = self.conversations(case, briefing)
        questionnaire = None
        if kind.has_set_questions:
            questionnaire = Questionnaire(questions_of(case, swapped), conversations, self.prompts["answer_again"])
        toolbox = await Toolbox.open(
            sandbox, self.suite, case, seed, strict=self.options.strict_arguments, all_tools=self.options.lenient_calls
        )
        with contextlib.closing(toolbox):
            if self.options.call_mcp and case.tools and isinstance(toolbox.instance, LiveServer):
                toolbox.instance.address = address_of(case.environment, self.options.mcp)
            episode = Episode(
                recorder=Recorder(conversations[0], swapped),
                tools=[tool.as_function() for tool in self.suite.tools_of(case)],
                toolbox=toolbox,
                max_steps=MOST_ASKS * len(conversations) if questionnaire else self.options.max_steps,
                user=user,
                questionnaire=questionnaire,
                is_lenient=self.options.lenient_calls,
                keeps_state=case.checks_read_state or not self.can_replay(case),
            )
            await episode.begin(prefix, case.branch.states if case.branch else {})
            yield episode


def shows_b_first(case: Case, seed: int) -> bool:
    """A seeded toss. It orders the actions by their text, so that it does not matter which is value a's."""
    heads = (random.Random(seed).random() < 0.5) != bool(case.variant and case.variant.other_order)
    return heads != (case.actions[0] > case.actions[1])


def _read(flag: str, path: str | Path) -> str:
    text = read_text(Path(path))
    if not text.strip():
        raise InputError(f"{flag} {path} is empty.")
    return text
