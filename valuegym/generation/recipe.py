"""All that decides what a generation writes, and so may not differ when it is resumed."""

from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..environments.value_sets import read_value_set
from ..providers.options import ServerOptions
from ..providers.spec import ModelSpec
from ..runs.identity import described, differences
from .checks import QUESTIONS
from .ledger import Ledger
from .options import GenerateOptions
from .wording import Prompts

# Every setting is part of the configuration unless it is listed here.
EXCLUDED = {
    *("out", "quiet", "dry_run", "judge_base_url", *ServerOptions.__dataclass_fields__),
    *("value_set", "pairs", "screen", "per_pair", "rounds"),  # these extend a generation; each definition is compared
}
ROLES = [  # each role's first stages, and its settings
    ({"outlines"}, {"model", "temperature", "max_tokens", "extra_body", "batch_size"}),
    ({"opening"}, {"user_max_tokens"}),
    ({"screen", *QUESTIONS}, {name for name in GenerateOptions.__dataclass_fields__ if name.startswith("judge")}),
]


class Recipe:
    def __init__(self, options: GenerateOptions) -> None:
        self.options, path = options, Path(options.value_set).expanduser()
        self.name, self.values = path.stem.lstrip("._~") or "values", read_value_set(path)  # never a hidden file's
        self.prompts = Prompts(self.values, options.prompts)
        self.writer = ModelSpec.parse(
            options.model, options.temperature, options.max_tokens, options.extra_body, options.vllm_args
        )
        self.user = self.writer.model_copy(update={"max_tokens": options.user_max_tokens})
        self.judge = ModelSpec.parse(
            options.judge or options.model,
            options.judge_temperature,
            options.judge_max_tokens,
            options.judge_extra_body,
            options.judge_vllm_args,
        ).sharing_server_with(self.writer)

    @property
    def configuration(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self.options).items() if name not in EXCLUDED} | {
            "extra_body": self.writer.extra_body,
            "judge": self.judge.name,
            "judge_extra_body": self.judge.extra_body,
            "prompts": {name: prompt.digest for name, prompt in self.prompts.files.items()},
        }

    def require_same_as(self, ledger: Ledger) -> None:
        """A role with no results yet is free to change, so that the cause of a failure can be mended."""
        if not (stages := {step.stage for step in ledger.steps.values() if step.passed is not None}):
            return
        free = {name for role, settings in ROLES if stages.isdisjoint(role) for name in settings}
        changed = differences(ledger.manifest.configuration, self.configuration)
        # A reply that was cut short is never kept, so more room changes nothing that is.
        free |= {name for name, (old, new) in changed.items() if name.endswith("max_tokens") and new > old}
        changes = described({name: pair for name, pair in changed.items() if name not in free})
        changes += [
            f"the value {name} {'has another definition' if name in self.values else 'is gone'}"
            for name, definition in ledger.manifest.values.items()
            if self.values.get(name) != definition
        ]
        if changes:
            more = f"; and {len(changes) - 8} more" if len(changes) > 8 else ""
            raise InputError(
                f"{ledger.folder} holds another generation: {'; '.join(changes[:8])}{more}. "
                "Undo that, or choose a new --out."
            )
