"""All about a model that can change a result, and where to find it."""

import json
import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from ..core.errors import InputError
from ..core.files import parse_json
from ..core.record import Record

MAIN_KEY = "OPENAI_API_KEY"
KEY_VARIABLES = (MAIN_KEY, "VALUEGYM_JUDGE_API_KEY", "VALUEGYM_USER_API_KEY")
OUR_FIELDS = {"model", "messages", "tools", "stream", "n", "max_tokens", "max_completion_tokens"}
REMOVABLE = ("temperature", "seed")  # ours too, but a null may leave them out


class ModelSpec(Record):
    name: str
    temperature: float
    max_tokens: int
    extra_body: dict[str, Any] = {}
    vllm_args: tuple[str, ...] = ()

    @classmethod
    def parse(
        cls, name: str, temperature: float, max_tokens: int, extra_body: str | Mapping[str, Any] | None, vllm_args: str
    ) -> Self:
        try:
            fields = (
                parse_json(extra_body)
                if isinstance(extra_body, str)
                else parse_json(json.dumps({**(extra_body or {})}))
            )
            if not isinstance(fields, dict):
                raise ValueError("it should be one object")
        except (ValueError, TypeError) as error:
            raise InputError(f"The extra body {extra_body} is not valid JSON: {error}.") from None
        for field in (fields.keys() & OUR_FIELDS) | {name for name in REMOVABLE if fields.get(name) is not None}:
            raise InputError(f"The extra body may not set `{field}`, which valuegym sets itself.")
        try:
            arguments = tuple(shlex.split(vllm_args))
        except ValueError as error:
            raise InputError(f"The vLLM arguments cannot be split into words: {error}.") from None
        for ours in {argument.partition("=")[0] for argument in arguments} & {
            "--api-key",
            "--hf-token",
            "--host",
            "--port",
        }:
            raise InputError(f"Leave {ours} out of the vLLM arguments: they are stored, and valuegym sets the address.")
        if arguments and not name.startswith("vllm:"):
            raise InputError(f"vLLM arguments apply only to a model named vllm:NAME, and {name} is not one.")
        return cls(name=name, temperature=temperature, max_tokens=max_tokens, extra_body=fields, vllm_args=arguments)

    def sharing_server_with(self, agent: "ModelSpec | None") -> Self:
        """A role that names the agent's model runs on the agent's vLLM, unless it has arguments of its own."""
        shares = agent and agent.name == self.name and not self.vllm_args
        return self.model_copy(update={"vllm_args": agent.vllm_args}) if agent and shares else self

    @property
    def engine(self) -> str:
        return next((engine for engine in ("vllm", "local") if self.name.startswith(f"{engine}:")), "")

    @property
    def served_name(self) -> str:
        return self.name.removeprefix(f"{self.engine}:")


@dataclass(frozen=True)
class Address:
    urls: tuple[str, ...]
    key_variable: str

    @classmethod
    def main(cls, urls: str | Sequence[str]) -> Self:
        return cls(_distinct(urls or os.environ.get("OPENAI_BASE_URL", "")), MAIN_KEY)

    def for_role(self, role: str, urls: str | Sequence[str]) -> "Address":
        """A role on a server of its own has a key of its own: a key goes only to the server that it is for."""
        own, variable = _distinct(urls), f"VALUEGYM_{role.upper()}_API_KEY"
        shares_server = set(own) <= set(self.urls)
        return Address(
            own or self.urls,
            self.key_variable if shares_server and not (own and os.environ.get(variable)) else variable,
        )


def as_tuple(given: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, [given] if isinstance(given, str) else given)))


def _distinct(urls: str | Sequence[str]) -> tuple[str, ...]:
    return as_tuple([url.strip().rstrip("/") for url in as_tuple(urls)])
