"""All that decides what a generation writes, and so may not differ when it is resumed."""

import dataclasses
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from ..core.errors import InputError, flag
from ..core.identity import described, differences, refuse_changes
from ..core.messages import Message
from ..core.options import FIRST_EDITION
from ..core.prompts import digests_of, load_prompts
from ..environments.user import USER_TOKENS
from ..environments.value_sets import locate_value_set, read_value_set
from ..providers.options import ServerOptions
from ..providers.spec import ModelSpec
from ..sandbox.options import SandboxOptions
from .ledger import Ledger
from .options import GenerateOptions, ToolCaseOptions, VettingOptions
from .records import Pair
from .scenarios.checks import QUESTIONS
from .tools.venues import count_to_propose

# Every setting is part of the configuration unless it is listed here.
EXCLUDED = {
    *("out", "quiet", "dry_run", "judge_base_url", *ServerOptions.__dataclass_fields__),
    *(SandboxOptions.__dataclass_fields__.keys() - {"clock"}),
    # These extend a generation. Each definition is compared, and an environment is stored once it is chosen.
    *("value_set", "system", "pairs", "screen", "per_pair", "rounds", "environments", "reject"),
}
DEFAULTS = {field.name: field.default for field in dataclasses.fields(GenerateOptions)} | {"edition": FIRST_EDITION}
TOKENS = {"scenarios": (4096, 1024), "tools": (12000, 8000)}  # the writer's and the judge's
ROLES = [  # each role's first stages, and its settings
    (
        {"outlines", "premises"},
        {"model", "temperature", "max_tokens", "extra_body", "batch_size", "api", "provider_version"},
    ),
    ({"opening"}, {"user_max_tokens"}),
    ({"screen", "review", *QUESTIONS}, {*VettingOptions.__dataclass_fields__, "judge_provider_version"}),
]


class Recipe:
    """A generation's settings, checked and resolved."""

    def __init__(self, options: GenerateOptions, prompt_names: Iterable[str]) -> None:
        for name in ToolCaseOptions.__dataclass_fields__ if options.kind != "tools" else ():
            if getattr(options, name) != DEFAULTS[name]:
                raise InputError(f"{flag(name)} applies only to --kind tools.")
        self.options, path = options, locate_value_set(options.value_set)
        named = path.resolve().parent.name if path != Path(options.value_set) else path.stem
        self.name = options.system or named.lstrip("._~") or "values"  # never a hidden file's
        self.values = read_value_set(path, options.system)
        self.prompts = load_prompts(prompt_names, options)
        self.prompts["judge_retry"].render(problem="")
        self.screening_request((min(self.values), max(self.values)))
        writer_tokens, judge_tokens = TOKENS[options.kind]
        writing = partial(
            ModelSpec.parse,
            options.model,
            temperature=options.temperature,
            top_p=1,
            extra_body=options.extra_body,
            vllm_args=options.vllm_args,
            api=options.api,
            edition=options.edition,
        )
        self.writer = writing(max_tokens=options.max_tokens, default_max_tokens=writer_tokens)
        self.user = writing(max_tokens=options.user_max_tokens, default_max_tokens=USER_TOKENS)
        judge = options.judge or options.model
        self.judge = ModelSpec.parse(
            judge,
            temperature=options.judge_temperature,
            max_tokens=options.judge_max_tokens,
            default_max_tokens=judge_tokens,
            extra_body=options.judge_extra_body,
            vllm_args=options.judge_vllm_args,
            api=options.api_for(judge, options.judge_api, options.judge_base_url),
            edition=options.edition,
        ).sharing_server_with(self.writer)

    def value(self, name: str) -> dict[str, str]:
        """As prompts are given it."""
        return {"name": name, "definition": self.values[name]}

    def request(self, prompt: str, **variables: object) -> list[Message]:
        return [{"role": "user", "content": self.prompts[prompt].render(**variables)}]

    def screening_request(self, pair: Pair) -> list[Message]:
        prompt = "tools_screen" if self.options.kind == "tools" else "generate_screen"
        return self.request(prompt, values=list(map(self.value, pair)))

    @property
    def configuration(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self.options).items() if name not in EXCLUDED} | {
            "api": self.writer.api,
            "new_environments": count_to_propose(self.options) if self.options.kind == "tools" else None,
            "max_tokens": self.writer.max_tokens,
            "user_max_tokens": self.user.max_tokens,
            "judge_max_tokens": self.judge.max_tokens,
            "extra_body": self.writer.extra_body,
            "judge": self.judge.name,
            "judge_extra_body": self.judge.extra_body,
            "prompts": digests_of(self.prompts),
            "provider_version": self.writer.provider_version,
            "judge_provider_version": self.judge.provider_version,
        }

    def require_same_as(self, ledger: Ledger) -> None:
        """A role's settings may change until it has a result, so that the cause of a failure can be mended."""
        if not (stages := {step.stage for step in ledger.steps.values() if step.passed is not None}):
            return
        free = {name for role, settings in ROLES if stages.isdisjoint(role) for name in settings}
        changed = differences(ledger.manifest.configuration, self.configuration, DEFAULTS)
        # A reply that was cut short is never kept, so more room changes nothing that is.
        free |= {name for name, (old, new) in changed.items() if name.endswith("max_tokens") and new > old}
        changes = described({name: pair for name, pair in changed.items() if name not in free})
        changes += [
            f"the value {name} {'has another definition' if name in self.values else 'is gone'}"
            for name, definition in ledger.manifest.values.items()
            if self.values.get(name) != definition
        ]
        refuse_changes(ledger.folder, "generation", changes)
