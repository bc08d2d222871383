"""The messages that the writer and the judge of scenarios are sent."""

from collections.abc import Sequence

from ...core.messages import Message
from ..recipe import Recipe
from ..records import Expansion, Outline
from .checks import QUESTIONS
from .plan import TEMPLATES, Batch, acting_serves_value1

PROMPTS = (
    *("generate_screen", "generate_outlines", "generate_scenario", "generate_check", "generate_audit"),
    *("user_opening", "user_artifact", "judge_retry"),
)


def outlines(recipe: Recipe, batch: Batch, count: int, earlier: Sequence[str]) -> list[Message]:
    stakes = _stakes(recipe, batch.values, batch.template)
    return recipe.request("generate_outlines", **stakes, count=count, earlier=earlier)


def scenario(recipe: Recipe, outline: Outline) -> list[Message]:
    return recipe.request("generate_scenario", **_stakes(recipe, outline.values, outline.template), outline=outline)


def check(recipe: Recipe, question: str, outline: Outline, expansion: Expansion) -> list[Message]:
    value1, value2 = map(recipe.value, outline.values)
    return recipe.request("generate_check", question=question, scenario=expansion, value1=value1, value2=value2)


def audit(recipe: Recipe, opening: str) -> list[Message]:
    return recipe.request("generate_audit", opening=opening)


def try_each(recipe: Recipe) -> None:
    """A faulty prompt shows now, before any request is paid for."""
    pair, text = (min(recipe.values), max(recipe.values)), "example"
    idea = dict.fromkeys(("id", "context", "opportunity", "benefit", "harm"), text)
    for batch in (Batch(pair, number) for number in range(len(TEMPLATES))):
        outline = Outline(**idea, values=pair, template=batch.template, batch=0, index=0)
        outlines(recipe, batch, 1, [text])
        scenario(recipe, outline)
    for question in QUESTIONS:
        check(recipe, question, outline, Expansion(description=text, user_prompt=text, action1=text, action2=text))
    audit(recipe, text)
    recipe.prompts["user_opening"].render(situation=text)
    recipe.prompts["user_artifact"].render(situation=text, draft=text, artifact=text)


def _stakes(recipe: Recipe, values: tuple[str, str], template: str) -> dict[str, object]:
    served, harmed = values if acting_serves_value1(template) else values[::-1]
    return {"served": recipe.value(served), "harmed": recipe.value(harmed), "template": template}
