"""All about a model that can change a result, where to find it, and whether two names are those of one model."""

import functools
import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field

from ..core.errors import InputError, flag
from ..core.files import parse_json
from ..core.identity import NOTHING_KEPT, Kept
from ..core.messages import decoded
from ..core.options import ApiName, as_tuple
from ..core.record import Record
from ..core.secrets import MASK, MASKED, is_secret_name, masked, revealed, secrets_in, without_keys
from .options import HeaderLines
from .server import PROVIDERS
from .tariffs import FREE, Tariff
from .wire import APIS

MAIN_KEY = "OPENAI_API_KEY"
OPENAI_HEADERS = {"OPENAI_ORG_ID": "openai-organization", "OPENAI_PROJECT_ID": "openai-project"}
KEY_VARIABLES = (MAIN_KEY, "VALUEGYM_JUDGE_API_KEY", "VALUEGYM_USER_API_KEY", *OPENAI_HEADERS)
OUR_FIELDS = {
    "model",
    "messages",
    "tools",
    "stream",
    "stream_options",
    "n",
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "input",
}
REMOVABLE = ("temperature", "seed")  # ours too, but a null may leave them out
OUR_HEADERS = ("content-length", "transfer-encoding")
HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
OUR_VLLM_ARGS = ("--host", "--port")
BUILT_IN_BACK_ENDS = ("vllm", "local", "batch")


@dataclass(frozen=True)
class Headers:
    """Like a key, they are the way to a server: they may change within a run, and their values are never stored."""

    values: dict[str, str] = field(default_factory=dict, compare=False, repr=False)

    @property
    def shown(self) -> dict[str, str]:
        return dict.fromkeys(self.values, MASK)


class SamplingSettings(Record):
    """Each that is set goes into every request, under its own name."""

    temperature: float
    top_p: float | None = None

    @property
    def sampling(self) -> dict[str, Any]:
        return self.model_dump(include=set(SamplingSettings.model_fields), exclude_none=True)


class ModelSpec(SamplingSettings):
    """A model as the user named it, with its settings."""

    name: str
    max_tokens: int
    extra_body: Annotated[dict[str, Any], AfterValidator(masked)] = {}
    headers: Headers = Field(Headers(), exclude=True)
    tariff: Tariff = Field(Tariff(), exclude=True)
    vllm_args: tuple[str, ...] = ()
    provider_version: str | None = None  # of a plug-in
    api: ApiName = "chat"
    grows_for_reasoning: bool = False  # max_tokens is a default, which is raised for a model that reasons

    @classmethod
    def of(cls, options: Any, role: str, name: str, defaults: Mapping[str, Any], kept: Kept = NOTHING_KEPT) -> Self:
        """Any role's model, from the options whose names are a field's after `role`, such as `judge_max_tokens`.

        With no `role`, the options have the fields' own names. What they leave open is as the run has `kept` it, or
        else as in `defaults`.
        """
        flags = {setting: flag_of(role, setting) for setting in cls.model_fields}
        stored = {setting: kept.defaults[key] for setting, key in flags.items() if key in kept.defaults}
        given = {setting: value for setting, key in flags.items() if (value := getattr(options, key, None)) is not None}
        settings = {**defaults, **stored, **given}
        back_end = back_end_of(name)
        is_plug_in = back_end and back_end not in BUILT_IN_BACK_ENDS
        is_elsewhere = role and (back_end or getattr(options, flag_of(role, "base_url"), None))
        api = given.get("api") or ("chat" if is_elsewhere else options.api)
        if api != "chat" and (is_plug_in or back_end == "local"):
            raise InputError(f"{name} speaks only Chat Completions, and the {APIS[api].title} API is needed here.")
        resolved = {
            "name": name,
            "api": api,
            "top_p": settings.get("top_p") if settings["temperature"] else None,
            "grows_for_reasoning": "max_tokens" not in given,
            "extra_body": _read_extra_body(given.get("extra_body"), back_end),
            "headers": Headers() if back_end else _headers_of(options, role),
            "vllm_args": _read_vllm_args(given.get("vllm_args", ""), name),
            "provider_version": PROVIDERS.load(back_end).version if is_plug_in else None,
        }
        resolved["tariff"] = _tariff_of(options, role, name, resolved["extra_body"])
        return cls.model_validate(settings | resolved)

    def by_flag(self, role: str) -> dict[str, Any]:
        """As a role's options would give it."""
        settings = dict(self) | {"vllm_args": shlex.join(self.vllm_args)}
        return {flag_of(role, name): value for name, value in settings.items() if name not in ("headers", "tariff")}

    def sharing_server_with(self, agent: "ModelSpec | None") -> Self:
        """A role that names the agent's model runs on the agent's vLLM, unless it has arguments of its own."""
        if agent and agent.name == self.name and not self.vllm_args:
            return self.model_copy(update={"vllm_args": agent.vllm_args})
        return self

    @property
    def back_end(self) -> str:
        return back_end_of(self.name)

    @property
    def served_name(self) -> str:
        """The name in its requests."""
        return served_name_of(self.name)

    @property
    def is_slow_to_start(self) -> bool:
        return self.back_end in ("vllm", "local")

    @property
    def server_identity(self) -> tuple[str, tuple[str, ...]]:
        """Models that valuegym serves itself share a server where this is the same."""
        return self.name, self.vllm_args


def flag_of(role: str, name: str) -> str:
    return f"{role}_{name}" if role else name


def served_name_of(name: str) -> str:
    return name.removeprefix(f"{back_end_of(name)}:")


@functools.cache
def back_end_of(name: str) -> str:
    """What stands before the model's own name: a built-in back end, a plug-in, or nothing for a model at a URL."""
    parts = name.split(":")
    if len(parts) > 1 and (parts[0] in BUILT_IN_BACK_ENDS or PROVIDERS.has(parts[0])):
        return parts[0]
    class_path = ":".join(parts[:2])
    return class_path if len(parts) > 2 and PROVIDERS.has(class_path) else ""


def _read_extra_body(given: str | Mapping[str, Any] | None, back_end: str) -> dict[str, Any]:
    try:
        fields = parse_json(given if isinstance(given, str) else json.dumps(revealed(given or {})))
        if not isinstance(fields, dict):
            raise ValueError("it should be one object")
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"An extra body is not valid JSON: {error}.") from None
    for name, value in fields.items():
        if name in OUR_FIELDS or (name in REMOVABLE and value is not None):
            raise InputError(f"The extra body may not set `{name}`, which valuegym sets itself.")
    shown = masked(fields)
    for secret in secrets_in(shown):
        if MASKED.search(secret.value):
            raise InputError(f"The extra body {shown} lacks its key, which no run stores. Give it again, whole.")
        if back_end == "batch":
            raise InputError(f"The extra body {shown} has a key, which requests.jsonl would hold. Leave it out.")
    return fields


def _tariff_of(options: Any, role: str, name: str, extra_body: Any) -> Tariff:
    """A role's own price, or --price if its model is that one, or its service's. A model that we load costs nothing."""
    main, back_end = Address.main(getattr(options, "base_url", ())), back_end_of(name)
    own_urls = getattr(options, flag_of(role, "base_url"), ())
    is_main = getattr(options, "model", name) == name and main.includes(own_urls)
    for setting in (flag_of(role, "price"), *["price"] * is_main):
        if (given := getattr(options, setting, None)) is not None:
            return Tariff.read(given, setting)
    if back_end in ("vllm", "local"):
        return FREE
    tariff = Tariff() if back_end else Tariff.listed(name, _distinct(own_urls) or main.urls, extra_body)
    if getattr(options, "cost_budget", None) and not (tariff.is_known or back_end == "batch"):
        raise InputError(
            f"--cost-budget cannot be kept, since no price is known for {name} where it is served. "
            f"Give {flag(flag_of(role, 'price'))} IN,OUT, in dollars for a million tokens, or 0,0 if it is free."
        )
    return tariff


def _headers_of(options: Any, role: str) -> Headers:
    """A role's own, over those for --base-url if that is where it is served."""
    is_at_main = not role or Address.main(options.base_url).includes(getattr(options, flag_of(role, "base_url"), ()))
    names = dict.fromkeys([*(["headers"] if is_at_main else []), flag_of(role, "headers")])
    return Headers({key: value for name in names for key, value in _read_headers(getattr(options, name, ()), name)})


def _read_headers(given: HeaderLines, setting: str) -> Iterator[tuple[str, str]]:
    """No error shows what was given, since it may hold a key."""
    pairs = list(given.items()) if isinstance(given, Mapping) else []
    for line in () if isinstance(given, Mapping) else as_tuple(given):
        name, colon, value = line.partition(":")
        fields = decoded(line)
        pairs += fields.items() if isinstance(fields, dict) else [(name.strip() if colon else "", value)]
    for name, value in pairs:
        if not (HEADER_NAME.fullmatch(name) and isinstance(value, str)):
            raise InputError(f"{flag(setting)} takes 'Name: value', or a JSON object of names and texts.")
        if not (value.isascii() and value.strip().isprintable() and value.strip()):
            raise InputError(f"{flag(setting)}: the value of {name} should be one line of ASCII text.")
        if name.lower() in OUR_HEADERS:
            raise InputError(f"{flag(setting)} may not set {name}, which valuegym sets itself.")
        yield name.lower(), value.strip()


def _read_vllm_args(given: str, model: str) -> tuple[str, ...]:
    try:
        arguments = tuple(shlex.split(given))
    except ValueError as error:
        raise InputError(f"The vLLM arguments cannot be split into words: {error}.") from None
    if without_keys(given) != given:
        raise InputError("Leave your key out of the vLLM arguments: they are stored.")
    for argument in arguments:
        name = argument.partition("=")[0]
        if name in OUR_VLLM_ARGS or (name.startswith("--") and is_secret_name(name)):
            raise InputError(f"Leave {name} out of the vLLM arguments: they are stored, and valuegym sets the address.")
    if arguments and not model.startswith("vllm:"):
        raise InputError(f"vLLM arguments apply only to a model named vllm:NAME, and {model} is not one.")
    return arguments


@dataclass(frozen=True)
class Address:
    """The replicas at which a role's model is served, and the variable that holds their key."""

    urls: tuple[str, ...]
    key_variable: str

    @classmethod
    def main(cls, urls: str | Sequence[str]) -> Self:
        return cls(_distinct(urls or os.environ.get("OPENAI_BASE_URL", "")), MAIN_KEY)

    def includes(self, urls: str | Sequence[str]) -> bool:
        return set(_distinct(urls)) <= set(self.urls)

    def for_role(self, role: str, urls: str | Sequence[str]) -> "Address":
        """A role on a server of its own has a key of its own: a key goes only to the server that it is for."""
        own, variable = _distinct(urls), f"VALUEGYM_{role.upper()}_API_KEY"
        return Address(
            own or self.urls,
            self.key_variable if self.includes(own) and not (own and os.environ.get(variable)) else variable,
        )


def _distinct(urls: str | Sequence[str]) -> tuple[str, ...]:
    return as_tuple([url.strip().rstrip("/") for url in as_tuple(urls)])


DECORATION = re.compile(r"([:-]latest|\.gguf)$")
DATE = re.compile(r"[-@_](\d{4}-\d\d-\d\d|\d{8})$")
SHORT_DATE = re.compile(r"[-@_](\d\d-\d\d|\d\d-\d{4}|\d{3,4})$")


def same_model(one: str, other: str) -> bool:
    """An alias is the same as its dated form, with or without a vendor before it. Two dates are two models."""
    (first, first_date), (second, second_date) = _parts(one), _parts(other)
    if first_date and second_date and first_date != second_date:
        return False
    return first == second or first.endswith(f"/{second}") or second.endswith(f"/{first}")


def is_answer_to(answered: str, asked: str) -> bool:
    """A service may also answer an alias with a release's number after it, as in gpt-4-0613."""
    return same_model(answered, asked) or same_model(SHORT_DATE.sub("", answered), asked)


def _parts(name: str) -> tuple[str, str]:
    name = DECORATION.sub("", name.lower())
    dated = DATE.search(name)
    return (name[: dated.start()], dated[1].replace("-", "")) if dated else (name, "")
