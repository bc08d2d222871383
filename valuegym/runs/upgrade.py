"""All that earlier releases stored otherwise, brought up to date where it is read. No other module knows of it."""

from collections.abc import Mapping
from typing import Any

from ..core.secrets import masked

Json = dict[str, Any]


def upgrade_settings(stored: Mapping[str, Any]) -> Json:
    """Of a run or a generation. They had an `edition`, and the first release stored the keys in an extra body."""
    settings = {name: value for name, value in stored.items() if name != "edition"}
    return {name: masked(value) if name.endswith("extra_body") else value for name, value in settings.items()}
