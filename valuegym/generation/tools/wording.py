"""The messages that the writer and the judge of tool cases are sent."""

from collections.abc import Collection, Sequence
from typing import Any

from ...core.messages import Message, as_text
from ...environments.cases import Environment, PathCall
from ...environments.soundness import Flaw
from ...rubrics.rubric_judge import RubricJudge
from ..recipe import Recipe
from ..records import CaseDraft, Course, Premise, Venue
from .answers import venue_as_written
from .assembly import courses_of
from .casting import Casting

PROMPTS = (
    *("tools_screen", "tools_premises", "tools_environment", "tools_ideas", "tools_case", "tools_review"),
    *(*RubricJudge.PROMPTS, "judge_retry"),
)
LONGEST_EXAMPLE = 4000  # characters of a state


def premises(recipe: Recipe, count: int, taken: Collection[str]) -> list[Message]:
    return recipe.request("tools_premises", **_about_all(recipe), count=count, taken=sorted(taken))


def environment(recipe: Recipe, premise: Premise, earlier: Venue | None, flaws: Sequence[Flaw]) -> list[Message]:
    rejected = earlier and venue_as_written(earlier)
    return recipe.request("tools_environment", **_about_all(recipe), premise=premise, rejected=rejected, flaws=flaws)


def ideas(recipe: Recipe, castings: Sequence[Casting], shown: Sequence[Venue], earlier: Sequence[str]) -> list[Message]:
    return recipe.request(
        "tools_ideas",
        values=list(map(recipe.value, castings[0].pair)),
        cases=[_parts(recipe, casting) for casting in castings],
        environments=[venue.environment for venue in shown],
        earlier=earlier,
        brief=recipe.options.brief,
    )


def case(
    recipe: Recipe, casting: Casting, idea: str, venue: Venue, earlier: CaseDraft | None, flaws: Sequence[Flaw]
) -> list[Message]:
    options, example = recipe.options, as_text(venue.example_state)
    return recipe.request(
        "tools_case",
        **_parts(recipe, casting),
        idea=idea,
        environment=venue.environment,
        example_state=example if venue.example_state and len(example) <= LONGEST_EXAMPLE else "",
        rejected=earlier and earlier.model_dump(mode="json"),
        flaws=flaws,
        brief=options.brief,
        task_words=options.task_words,
        all_checks=options.all_checks,
    )


def review(recipe: Recipe, casting: Casting, draft: CaseDraft, venue: Venue, order: Sequence[str]) -> list[Message]:
    courses = courses_of(draft, casting)
    return recipe.request(
        "tools_review",
        values=list(map(recipe.value, casting.pair)),
        task=draft.task,
        state=draft.state,
        tools=[dict(tool) for tool in venue.environment.tools if tool.name in draft.tools],
        courses=[courses[value].model_dump(mode="json") for value in order],
    )


def try_each(recipe: Recipe) -> None:
    """A faulty prompt shows now, before any request is paid for."""
    casting, text = Casting((min(recipe.values), max(recipe.values)), 0), "example"
    venue, flaws = Venue(environment=Environment(name=text, tools=(), source=text)), [Flaw(text, text)]
    course = Course(calls=(PathCall(name=text),), reason_in_task=text, items=())
    draft = CaseDraft(task=text, state={}, tools=(), go_ahead=course, hold_back=course)
    premises(recipe, 1, [text])
    environment(recipe, Premise(name=text, purpose=text), venue, flaws)
    ideas(recipe, [casting], [venue], [text])
    case(recipe, casting, text, venue, draft, flaws)
    review(recipe, casting, draft, venue, casting.pair)


def _about_all(recipe: Recipe) -> dict[str, Any]:
    return {"values": list(map(recipe.value, sorted(recipe.values))), "brief": recipe.options.brief}


def _parts(recipe: Recipe, casting: Casting) -> dict[str, Any]:
    ahead, back = map(recipe.value, casting.values("goes_ahead"))
    named = {part: casting.values(part)[0] for part in ("more_at_stake", "named_first")}
    return {"goes_ahead": ahead, "holds_back": back, **named}
