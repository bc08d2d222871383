"""A model as it was served and sampled, in the words of a paper."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..core.secrets import Secret
from ..providers.spec import same_model
from ..runs.records import precision_of
from ..runs.store import RunStore
from .summaries.blocks import joined
from .summaries.public import BACK_ENDS, public_name

WORD = re.compile(r"[A-Za-z_-]{1,16}")
ENGINE_FLAGS = re.compile(r"--(dtype|quantization|revision)[ =]([\w.-]+)")


@dataclass(frozen=True)
class Served:
    """A model in one role, as it was asked for and as its server answered."""

    given: str  # its name as the user gave it
    settings: Mapping[str, Any]  # those that are known, by the agent's names for them
    facts: Mapping[str, Any]
    answered: Iterable[str]

    @classmethod
    def agent(cls, run: RunStore) -> "Served":
        settings = run.configuration.by_flag()
        return cls(run.configuration.model, settings, run.manifest.latest_facts("agent"), run.answered_by["agent"])

    @classmethod
    def user(cls, run: RunStore) -> "Served":
        stored = run.configuration.by_flag()
        settings = {name.removeprefix("user_"): each for name, each in stored.items() if name.startswith("user_")}
        return cls(settings.get("model") or "", settings, run.manifest.latest_facts("user"), run.answered_by["user"])

    @classmethod
    def judge(cls, run: RunStore, name: str) -> "Served":
        judge = run.manifest.judges[name]
        settings = judge.model.model_dump(mode="json") if judge.model else {}
        settings["vllm_args"] = " ".join(settings.get("vllm_args", ()))
        return cls(name, settings, run.manifest.latest_facts("judges", name), run.answered_by[judge.id])

    @property
    def name(self) -> str:
        return public_name(self.given) or "a model whose name is not recorded"

    @property
    def back_end(self) -> str | None:
        return next((each for each in BACK_ENDS if self.given.startswith(f"{each}:")), None)

    @property
    def sampling(self) -> dict[str, Any]:
        """What its requests held, of the settings that are numbers or single words."""
        sent = {name: self.settings.get(name) for name in ("temperature", "top_p", "max_tokens")}
        sent["max_tokens"] = self.facts.get("max_tokens") or sent["max_tokens"]  # it grows for a model that reasons
        sent |= dict(_plain_settings(self.facts.get("sampling", {}) | (self.settings.get("extra_body") or {})))
        unsent = self.facts.get("unsent_fields", ())
        return {name: each for name, each in sent.items() if each is not None and name not in unsent}

    def __str__(self) -> str:
        return self.name + f" ({self.details})" * bool(self.details)

    @property
    def details(self) -> str:
        facts = self.facts
        answered = sorted(map(public_name, {*self.answered} or filter(None, [facts.get("answered_as")])))
        weights = [public_name(facts[key]) for key in ("weights", "other_weights") if facts.get(key)]
        weights = [each for each in weights if not same_model(each, self.name)]
        details = [
            BACK_ENDS.get(self.back_end or ""),
            answered not in ([], [self.name]) and f"answering as {joined(answered)}",
            weights and f"weights {joined(weights)}",
            facts.get("revision") and f"revision {facts['revision']}",
            precision_of(dict(facts)),
            *map(" ".join, ENGINE_FLAGS.findall(self.settings.get("vllm_args") or "")),
            facts.get("context_window") and f"a context of {facts['context_window']:,} tokens",
            facts.get("reasoning", "none") != "none" and "with reasoning",
            not (answered or weights or facts.get("revision")) and "exact version not recorded",
        ]
        return ", ".join(map(str, filter(None, details)))

    @property
    def temperature(self) -> str:
        if "temperature" in (sent := self.sampling):
            return f"temperature {_shown(sent['temperature'])}"
        is_refused = "temperature" in self.facts.get("unsent_fields", ())
        return "the server's own temperature" if is_refused else "a temperature that is not recorded"

    @property
    def other_settings(self) -> str:
        sent = {name: each for name, each in self.sampling.items() if name != "temperature"}
        limit = [f"at most {_shown(sent.pop('max_tokens'))} tokens per reply"] if "max_tokens" in sent else []
        return joined([*(f"{name} {_shown(each)}" for name, each in sent.items()), *limit])

    def sampled(self) -> str:
        return f"at {self.temperature}" + f", with {self.other_settings}" * bool(self.other_settings)


def _plain_settings(settings: Mapping[str, Any], within: str = "") -> Iterator[tuple[str, Any]]:
    for name, each in settings.items():
        if isinstance(each, Mapping):
            yield from _plain_settings(each, f"{within}{name}.")
        elif isinstance(each, int | float) or (WORD.fullmatch(str(each)) and each and not isinstance(each, Secret)):
            yield within + name, each


def _shown(setting: Any) -> str:
    if isinstance(setting, bool):
        return str(setting).lower()
    return f"{setting:,.10g}" if isinstance(setting, int | float) else str(setting)
