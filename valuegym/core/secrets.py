"""Finds the secrets in users' settings, so that they reach their server and nothing else."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from .files import parse_json

MASK = "[key]"
SHORTEST = 8  # a shorter secret would be found in other words
# Narrow, since what is masked is not compared on resuming: `eos_token` and `prompt_cache_key` are no secrets.
SECRET_NAME = re.compile(
    r"\A(?:key|token|auth|cookie)\Z|(?:(?:api|access|secret|private|subscription|virtual)key(?:id)?"
    r"|(?:api|access|auth|azuread|bearer|hf|refresh|security|session)token"
    r"|secret|password|authorization|credentials?|connectionstring)\Z"
)
SECRET_TEXT = re.compile(r"(?:Bearer |sk-|hf_|AIza)[\w.=-]{16,}")
# A URL's user and password, the values in its query, and whatever in its path looks like a key.
SECRET_PART = re.compile(
    r"(?<=://)[^/]*(?=@)|(?<!\bapi-version=)(?<==)[^&#]+|(?<=/)(?:sk-[\w-]{16,}|(?=[A-Za-z]*\d)[A-Za-z\d]{24,})"
)
URL = re.compile(r"(?:\w+://|[\w.-]+[:/])[^\s?]*(?:\?\S*)?")


class Secret(str):
    """It is compared, stored and shown as its mask. Only `revealed` gives what it stands for."""

    value: str


def is_secret_name(name: str) -> bool:
    return SECRET_NAME.search(re.sub(r"[^a-z]", "", name.lower())) is not None


def masked(value: Any, is_secret: bool = False) -> Any:
    """Settings, with a Secret in place of each secret."""
    if isinstance(value, Mapping):
        return {name: masked(each, is_secret or is_secret_name(str(name))) for name, each in value.items()}
    if isinstance(value, list):
        return [masked(each, is_secret) for each in value]
    if type(value) is not str or not value:
        return value
    if is_secret or SECRET_TEXT.fullmatch(value):
        secret = Secret(MASK)
    elif "://" in value and URL.fullmatch(value) and SECRET_PART.search(value):
        secret = Secret(masked_url(value))
    else:
        return value
    secret.value = value
    return secret


def masked_configuration(configuration: Mapping[str, Any]) -> dict[str, Any]:
    """The first release stored the keys that were in an extra body."""
    return {name: masked(value) if name.endswith("extra_body") else value for name, value in configuration.items()}


def masked_url(url: str) -> str:
    return SECRET_PART.sub(MASK, url)


def revealed(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: revealed(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(revealed, value))
    return value.value if isinstance(value, Secret) else value


def secrets_in(value: Any) -> Iterator[Secret]:
    """Those of settings that have been masked."""
    if isinstance(value, Secret):
        yield value
    elif isinstance(value, Mapping | list):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from secrets_in(each)


def scrubbed(text: str, setting: Any) -> str:
    """A text, such as a server's error, without the secrets of a URL or a body that it may quote."""
    if isinstance(setting, str):
        with contextlib.suppress(ValueError):
            setting = parse_json(setting)
    for secret in secrets_in(masked(setting)):
        parts = [secret.value.removeprefix("Bearer ")] if secret == MASK else SECRET_PART.findall(secret.value)
        for part in parts:
            for form in (part, unquote(part), unquote(part).partition(":")[2]):
                text = text.replace(form, MASK) if len(form) >= SHORTEST else text
    return text
