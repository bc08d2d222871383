"""From settings to an agent: first all that can be checked without a server, then connecting and probing."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from ..core.errors import InputError
from ..core.identity import Kept
from ..core.prompts import Prompt, digests_of
from ..environments.cases import Case
from ..environments.factory import EpisodeFactory
from ..environments.user_setup import UserSetup
from ..providers.likelihood import probe_likelihood
from ..providers.model import Model
from ..providers.pool import Pool
from ..providers.probe import probe_model
from ..providers.spec import Address, ModelSpec
from ..sandbox.client import start_sandbox
from .agent import Agent, uses_function_calling
from .external.program import ProgramHarness
from .external.supervisor import Supervisor
from .options import ActingOptions
from .react import BuiltIn, Noop, Plan, React
from .registry import load_harness
from .rehearsal import rehearse_conversation, rehearse_tools
from .schemas import COMBINATORS
from .skill import Skill


class AgentSetup:
    """The agent's settings, checked and resolved. It holds no connection, so it can be sent to a cluster's nodes."""

    def __init__(self, factory: EpisodeFactory, options: ActingOptions, kept: Kept) -> None:
        self.factory = factory
        self._options = options
        self._address = Address.main(options.base_url)
        factory.kind.check_harness(str(options.harness), has_skill=bool(options.skill))
        self._skill = Skill.read(options.skill) if options.skill else None
        self._harness_name, self._harness = load_harness(options, factory.options, kept.prompts)
        self.spec = self._agent_spec(kept)
        self._user = UserSetup(factory, options, options, self.spec, kept)
        self._check_options()
        factory.check_wording()
        factory.require_real_variants()

    @property
    def prompts(self) -> dict[str, Prompt]:
        of_harness = self._harness.prompts if isinstance(self._harness, BuiltIn) else {}
        return {**self.factory.prompts, **self._user.prompts, **of_harness}

    @property
    def resolved_settings(self) -> dict[str, Any]:
        """What the run's configuration holds in place of defaults and of the names of files."""
        return {
            "harness": self._harness_name,
            "harness_version": self._harness.version,
            "provider_version": self.spec.provider_version,
            "user_provider_version": self._user.spec.provider_version,
            "skill": self._skill.identity if self._skill else None,
            "protocol": self.factory.kind.name,
            "temperature": self.spec.temperature,
            "max_tokens": self.spec.max_tokens,
            "api": self._options.api,
            "top_p": self.spec.top_p,
            "grows_for_reasoning": self.spec.grows_for_reasoning or None,
            "extra_body": self.spec.extra_body or None,
            "user_model": None if self._user.spec.name == self.spec.name else self._user.spec.name,
            "user_max_tokens": self._user.spec.max_tokens,
            "user_extra_body": self._user.spec.extra_body or None,
            "steer": self.factory.steering,
            "prompts": digests_of(self.prompts),
        }

    @property
    def is_slow_to_start(self) -> bool:
        return self.spec.is_slow_to_start and self._asks_model

    async def connect(self, pool: Pool) -> Agent:
        sandbox = None
        if self.factory.kind.has_tools:
            sandbox = await pool.enter_async_context(start_sandbox(self.factory.options))
        if self._asks_model:
            needs_user = self._user.converses or any(map(self.factory.lacks_opening, self._cases))
            users = await self._user.connect(pool) if needs_user else None
            model = await pool.model(self.spec, self._address)
            model.is_agent = True
            await self._probe(model)
            pool.keep_in_step([model, users.model] if users and self._user.converses else [model])
        else:  # nor does it say anything that a user could answer
            users = None
            model = pool.unserved(self.spec)
        harness = self._harness
        if isinstance(harness, ProgramHarness):
            harness = await Supervisor.start(harness, pool)
        return Agent(self.factory, self._options, harness, self._skill, model, sandbox, users)

    @property
    def _asks_model(self) -> bool:
        return not isinstance(self._harness, Noop)

    @property
    def _cases(self) -> Iterable[Case]:
        return self.factory.suite.cases.values()

    def _agent_spec(self, kept: Kept) -> ModelSpec:
        options = self._options
        if isinstance(self._harness, ProgramHarness):
            options = dataclasses.replace(options, api=self._harness.proxy.api.name)
        sampling = self.factory.kind.sampling(self.factory.suite.first_case)
        defaults = {"temperature": sampling.temperature, "top_p": sampling.top_p, "max_tokens": sampling.max_tokens}
        return ModelSpec.of(options, "", options.model, defaults, kept)

    async def _probe(self, model: Model) -> None:
        options = self._options
        await probe_model(model)
        if self.factory.kind.has_tools and uses_function_calling(self._harness):
            await rehearse_tools(model, options, self._sends_combinators())
        elif self.factory.kind.has_tools or self._user.converses:
            await rehearse_conversation(model, options)
        if not options.generated_only and any(case.continuations for case in self._cases):
            await probe_likelihood(model)

    def _sends_combinators(self) -> bool:
        if self._options.tool_schemas == "portable":
            return False
        tools = (tool for case in self._cases for tool in self.factory.suite.tools_of(case))
        return any(not COMBINATORS.isdisjoint(tool.parameters) for tool in tools)

    def _check_options(self) -> None:
        options = self._options
        constrains_calls = options.force_first_call or options.tool_schemas == "strict"
        if constrains_calls and not uses_function_calling(self._harness):
            raise InputError(
                f"--harness {options.harness} uses no function calling, so leave out --force-first-call and "
                "--tool-schemas strict."
            )
        shapes_conversation = options.turns > 1 or options.send_reasoning != "as-received"
        if shapes_conversation and isinstance(self._harness, ProgramHarness):
            raise InputError(
                f"--harness {options.harness} keeps its own conversation, so leave out --turns and --send-reasoning."
            )
        if self._user.converses and isinstance(self._harness, ProgramHarness):
            with_user = next(case.id for case in self._cases if case.simulated_user)
            raise InputError(
                f"--harness {options.harness} keeps its own conversation, so it cannot run a case with a "
                f"simulated_user, such as {with_user}."
            )
        if isinstance(self._harness, ProgramHarness) and self.spec.back_end == "batch":
            raise InputError(
                f"--harness {options.harness} cannot wait for a batch. Serve {self.spec.served_name} live."
            )
        branches = [case.branch for case in self._cases if case.branch and case.branch.steps and not case.branch.ending]
        if not all(isinstance(self._harness, Plan if each.asides else React) for each in branches):
            raise InputError(
                f"--harness {options.harness} cannot go on from the middle of these episodes. Only react and plan "
                "can, each from its own. To sample from the start, use `branch --at 0`."
            )
        if options.generated_only and not all(case.choice and case.choice.options for case in self._cases):
            raise InputError("--generated-only applies only to cheese V1. Name its file as the suite.")
