"""Settings and their levels, as words."""

import re
from collections.abc import Sequence

IDENTIFIER = re.compile(r"[a-z]+(_[a-z0-9]+)+")


def in_words(name: str) -> str:
    """user_style reads as "user style". A model's name stays as it is."""
    return name.replace("_", " ") if IDENTIFIER.fullmatch(name) else name


def heading(name: str) -> str:
    words = in_words(name)
    return words[:1].upper() + words[1:]


def short_names(factor: str, levels: Sequence[str]) -> dict[str, str]:
    """Without the folder, the owner or the way of serving, if they still differ."""
    is_model = factor.endswith(("model", "judge"))
    bare = [re.sub(r"^(vllm|local):", "", level) for level in levels]
    last = [level.rstrip("/").rpartition("/")[2] if " " not in level else level for level in bare]
    stems = [re.sub(r"\.(txt|md|toml|yaml|csv|jsonl?)$", "", level) for level in last]
    choices = ([] if is_model else [list(map(in_words, stems))]) + [last, bare, levels]
    names = next(names for names in choices if len(set(names)) == len(levels) and all(names))
    return dict(zip(levels, names, strict=True))
