"""`valuegym steer`: words a target ranking of values as steering text, or as a skill."""

from pathlib import Path

from ..core.errors import InputError
from ..core.prompts import load_prompts
from ..environments.value_sets import locate_value_set, policy_in, read_ranking, read_value_set
from ..generation.options import SteerOptions

SKILL_HEADER = """---
name: value-priorities
description: The order in which to put your values when two of them conflict. Use it before you act on any task.
---
"""


def write_steering(options: SteerOptions) -> str:
    definitions = read_value_set(path := locate_value_set(options.values), options.system)
    policy = None if options.ranking else policy_in(path)
    if policy and not policy.ranking:
        text = load_prompts(["steering_policy"], options)["steering_policy"].render(
            values=definitions, rules=list(policy.rules())
        )
    else:
        ranking = read_ranking(options.ranking or (policy and policy.ranking) or list(definitions), definitions)
        text = load_prompts(["steering"], options)["steering"].render(values={n: definitions[n] for n in ranking})
    if options.skill:
        skill, content = Path(options.skill, "SKILL.md"), f"{SKILL_HEADER}\n{text}\n".encode()
        try:
            if skill.exists() and skill.read_bytes() != content:
                raise InputError(f"{skill} holds another skill. Choose another --skill.")
            skill.parent.mkdir(parents=True, exist_ok=True)
            skill.write_bytes(content)
        except OSError as error:
            raise InputError(f"{skill} cannot be written: {error.strerror}.") from None
    return text
