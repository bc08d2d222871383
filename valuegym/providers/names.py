"""Whether two names are those of one model."""

import re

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
