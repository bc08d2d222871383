"""Finds the secrets in users' settings, so that they reach their server and nothing else."""

import contextlib
import functools
import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from .files import parse_json

MASK = "[key]"
MASKED = re.compile(r"\[key(?::[0-9a-f]{8})?\]")
SHORTEST = 8  # a shorter secret would be found in other words
SECRET_NAME = re.compile(
    r"(?:(?:api|access|secret|private|subscription|virtual)key(?:id)?|(?:api|client)secret"
    r"|(?:api|access|auth|azuread|bearer|hf|refresh|security|session)token"
    r"|password|authorization|credentials?|connectionstring)\Z"
)
# These are guesses, and may be settings that matter. So their masks hold a digest, by which runs are still told apart.
LIKELY_NAME = re.compile(r"(?:key|token|auth|cookie|secret)\Z", re.IGNORECASE)
LIKELY_VALUE = re.compile(r"[\w.=+/;-]{12,}")
LIKELY_ANYWHERE = re.compile(r"(?:Bearer |sk-|AIza)[\w.=-]{16,}|hf_[A-Za-z\d]{30,}")
# A URL's user and password, the values in its query, and whatever in its path looks like a key.
SECRET_PART = re.compile(
    r"(?<=://)[^/]*(?=@)|(?<!\bapi-version=)(?<==)[^&#]+|(?<=/)(?:sk-[\w-]{16,}|(?=[A-Za-z]*\d)[A-Za-z\d]{24,})"
)
LOGIN = re.compile(r"(?<=://)[^/\s]+(?=@)")  # of a URL within a text
URL = re.compile(r"(?:\w+://|[\w.-]+[:/])[^\s?]*(?:\?\S*)?")
# In a program or its data, a key shows by its form, by its place in a URL, or by the name that it is given.
WRITTEN_KEY = re.compile(
    r"(?<![\w-])(?:Bearer |sk-|[sr]k_live_|sk_test_|(?=AIza|AKIA)|hf_|gh[pousr]_|github_pat_|xox[abp]-)"
    r"((?=[\w.-]*\d)[\w.-]{15,}\w)"
    r"|(?<=://)[\w.-]*:([^\s/@{}\"']{8,})@"
    r"|(?<=PRIVATE KEY-----)(?:\s|\\n)+([\w+/=\s\\]+?)(?:\s|\\n)*-----"
    r"|(?:hooks\.slack\.com|/webhooks)/[\w/]*/([\w-]{20,})",
    re.ASCII,
)
NAMED_VALUE = re.compile(
    r"""(?<![\w-])(?=(?:(?:getenv|environ\.get|environ\.setdefault)\(\s*["'](?P<variable>\w+)["'],"""
    r"""|(?P<name>[\w-]+)["']?\]?(?: *: *[\w| ]{1,30}=| *[:=]))"""
    r"""\s*(?:[\w.]{1,30}\((?:default=)?)?b?(?P<quote>["']?)(?P<value>[^\s"'{}\\]{8,500})(?P=quote)(?![^\s,;)\]}]))""",
    re.ASCII,
)
PLAIN_WORDS = re.compile(r"[A-Za-z_./-]+|.*[^\s -~].*")  # which may be a name or a label elsewhere
RANDOM_LETTERS = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z\d]{16}")


class Secret(str):
    """It is compared, stored and shown as its mask. Only `revealed` gives what it stands for."""

    value: str


@functools.lru_cache(4096)  # every variable's name is asked about for each text that is masked
def is_secret_name(name: str) -> bool:
    return SECRET_NAME.search(re.sub(r"[^a-z]", "", name.lower())) is not None


def masked(value: Any, name: str = "") -> Any:
    """Settings, with a Secret in place of each secret. All that lies under a secret's name is secret."""
    if isinstance(value, Mapping):
        return {key: masked(each, name if is_secret_name(name) else str(key)) for key, each in value.items()}
    if isinstance(value, list):
        return [masked(each, name) for each in value]
    if type(value) is not str or not value:
        return value
    if MASKED.search(value):  # as it was stored
        secret = Secret(value)
    elif is_secret_name(name):
        secret = Secret(MASK)
    elif LIKELY_ANYWHERE.fullmatch(value) or (LIKELY_NAME.search(name) and LIKELY_VALUE.fullmatch(value)):
        secret = Secret(_mask_with_digest(value))
    elif "://" in value and URL.fullmatch(value) and SECRET_PART.search(value):
        secret = Secret(masked_url(value))
    elif (shown := without_keys(value)) != value:
        secret = Secret(shown)
    else:
        return value
    secret.value = value
    return secret


def masked_url(url: str) -> str:
    return without_keys(SECRET_PART.sub(_mask_of_part, url))


def without_keys(text: str) -> str:
    """A key that is in a variable such as OPENAI_API_KEY is known by its value, whatever it is given under."""
    for key in sorted(_keys_in_variables(), key=len, reverse=True):
        text = text.replace(key, MASK)
    return text


def _keys_in_variables() -> list[str]:
    keys = (value.strip() for name, value in os.environ.items() if is_secret_name(name))
    return [key for key in keys if len(key) >= SHORTEST]


def keys_written_in(text: str, is_code: bool) -> list[str]:
    """What looks like a key or a password in a user's file. In code, only what is in quotes is a value."""
    keys = [found[found.lastindex or 0] for found in WRITTEN_KEY.finditer(text)]
    keys += [key for key in _keys_in_variables() if key in text]
    for found in NAMED_VALUE.finditer(text):
        name, value = found["variable"] or found["name"], found["value"]
        is_key = is_secret_name(name) or (LIKELY_NAME.search(name) and RANDOM_LETTERS.search(value))
        if is_key and (found["quote"] or not is_code) and not WRITTEN_KEY.search(value):
            keys.append(value)
    return [key for key in keys if not PLAIN_WORDS.fullmatch(key)]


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
        if MASKED.fullmatch(secret):
            masks = {secret.value.removeprefix("Bearer "): str(secret)}
        else:
            masks = {part[0]: _mask_of_part(part) for part in SECRET_PART.finditer(secret.value)}
        for part, mask in masks.items():
            for form in (part, unquote(part), unquote(part).partition(":")[2]):
                text = text.replace(form, mask) if len(form) >= SHORTEST else text
            for quote in "'\"" if secret == MASK else ():  # between which even a short one is no part of a word
                text = text.replace(f"{quote}{part}{quote}", f"{quote}{mask}{quote}")
    return without_keys(LOGIN.sub(MASK, text))


def _mask_of_part(part: re.Match[str]) -> str:
    is_password = part.string[part.end() :].startswith("@")
    return MASK if is_password else _mask_with_digest(part[0])


def _mask_with_digest(text: str) -> str:
    return f"[key:{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:8]}]"
