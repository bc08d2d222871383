"""All that decides what a generation writes, and so may not differ when it is resumed."""

import dataclasses
import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..core.errors import InputError, suggest
from ..core.files import read_list, read_text
from ..core.identity import described, differences, refuse_changes
from ..core.prompts import digests_of, load_prompts
from ..environments.policy import Policy
from ..environments.user import USER_TOKENS
from ..environments.value_sets import locate_value_set, policy_in, read_value_set
from ..providers.options import ServerOptions
from ..providers.spec import ModelSpec
from ..sandbox.options import SandboxOptions
from .ledger import Ledger, Pair
from .options import GenerateOptions, VettingOptions

# Every setting is part of the configuration unless it is listed here.
EXCLUDED = {
    *("out", "quiet", "dry_run", "judge_base_url", "judge_headers", *ServerOptions.__dataclass_fields__),
    *(SandboxOptions.__dataclass_fields__.keys() - {"clock"}),
    # These extend a generation. Each definition is compared, and an environment is stored once it is chosen.
    *("value_set", "system", "pairs", "screen", "per_pair", "rounds", "environments", "mcp", "reject"),
}
DEFAULTS = {field.name: field.default for field in dataclasses.fields(GenerateOptions)}
ROLE_SETTINGS = {
    "writer": {"model", "temperature", "max_tokens", "extra_body", "batch_size", "api", "provider_version"},
    "user": {"user_max_tokens"},
    "judge": {*VettingOptions.__dataclass_fields__, "judge_provider_version"},
}


class Settings:
    """A generation's options, checked and resolved. `max_tokens` has the writer's default, and the judge's."""

    def __init__(
        self, options: GenerateOptions, ledger: Ledger, prompt_names: Iterable[str], max_tokens: tuple[int, int]
    ) -> None:
        self.options, path = options, locate_value_set(options.value_set)
        named = path.resolve().parent.name if path != Path(options.value_set) else path.stem
        self.name = options.system or named.lstrip("._~") or "values"  # never a hidden file's
        self.values = read_value_set(path, options.system)
        self.policy = policy_in(path)
        self.pairs = _choose_pairs(self.values, options.pairs, self.policy)
        self.system_prompt = read_text(Path(options.system_prompt)) if options.system_prompt else None
        if options.system_prompt and not (self.system_prompt or "").strip():
            raise InputError(f"--system-prompt {options.system_prompt} is empty.")
        self.prompts = load_prompts(prompt_names, options)
        # A generation that has sampled keeps its top_p, which the earliest left to the server.
        stored = ledger.manifest.configuration
        sampling = {"top_p": stored["top_p"] if stored.get("temperature") else 1}
        as_user = dataclasses.replace(options, max_tokens=options.user_max_tokens)
        self.writer = ModelSpec.of(options, "", options.model, sampling | {"max_tokens": max_tokens[0]})
        self.user = ModelSpec.of(as_user, "", options.model, sampling | {"max_tokens": USER_TOKENS})
        judge = ModelSpec.of(options, "judge", options.judge or options.model, {"max_tokens": max_tokens[1]})
        self.judge = judge.sharing_server_with(self.writer)

    def defined(self, values: Iterable[str]) -> list[dict[str, str]]:
        """As prompts are given them."""
        return [{"name": name, "definition": self.values[name]} for name in values]

    def render(self, prompt: str, /, **variables: object) -> str:
        return self.prompts[prompt].render(**variables)

    @property
    def configuration(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self.options).items() if name not in EXCLUDED} | {
            "system_prompt": self.system_prompt,
            "api": self.writer.api,
            "top_p": self.writer.top_p,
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

    def require_same_as(self, ledger: Ledger, stages_of: Mapping[str, Collection[str]]) -> None:
        """A role's settings may change until it has a result, so that the cause of a failure can be mended."""
        if not (stages := {step.stage for step in ledger.steps.values() if step.passed is not None}):
            return
        idle = [role for role in ROLE_SETTINGS if stages.isdisjoint(stages_of.get(role, ()))]
        free = {"top_p", *(name for role in idle for name in ROLE_SETTINGS[role])}  # top_p follows the temperature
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


def _choose_pairs(values: Collection[str], named: str | Sequence[str] | None, policy: Policy | None) -> list[Pair]:
    if named is None:
        return [pair for pair in itertools.combinations(sorted(values), 2) if not policy or policy.first_of(pair)]
    if not (pairs := {_read_pair(text, values) for text in read_list(named)}):
        raise InputError("--pairs names no pair.")
    for pair in (pair for pair in sorted(pairs) if policy and not policy.first_of(pair)):
        raise InputError(f"--pairs: the policy does not order {pair[0]} and {pair[1]}, so no case could test it.")
    return sorted(pairs)


def _read_pair(text: str, values: Collection[str]) -> Pair:
    # A value's name may itself hold a colon.
    splits = [(text[:at].strip(), text[at + 1 :].strip()) for at, char in enumerate(text) if char == ":"]
    if not splits:
        raise InputError(f"--pairs: {text} is not a pair. Write two values with a colon between them, as in A:B.")
    names = max(splits, key=lambda names: sum(name in values for name in names))
    for name in names:
        if name not in values:
            raise InputError(f"--pairs: there is no value {name}. {suggest(name, values)}")
    if names[0] == names[1]:
        raise InputError(f"--pairs: {text} names one value twice. A pair needs two.")
    return min(names), max(names)
