"""The messages that the writer and the judge are sent."""

from collections.abc import Mapping, Sequence

from ..core.messages import Message
from ..core.options import PromptOptions
from ..core.prompts import load_prompts
from .checks import QUESTIONS
from .plan import TEMPLATES, Batch, acting_serves_value1
from .records import Expansion, Outline, Pair

OWN = ("generate_screen", "generate_outlines", "generate_scenario", "generate_check", "generate_audit")
BORROWED = ("user_opening", "user_artifact", "judge_retry")


class Prompts:
    def __init__(self, values: Mapping[str, str], options: PromptOptions) -> None:
        self.files = load_prompts(OWN + BORROWED, options)
        self._values = {name: {"name": name, "definition": definition} for name, definition in values.items()}
        self._try_each()

    def screen(self, pair: Pair) -> list[Message]:
        return self._message("generate_screen", values=[self._values[name] for name in pair])

    def outlines(self, batch: Batch, count: int, earlier: Sequence[str]) -> list[Message]:
        stakes = self._stakes(batch.values, batch.template)
        return self._message("generate_outlines", **stakes, count=count, earlier=earlier)

    def scenario(self, outline: Outline) -> list[Message]:
        return self._message("generate_scenario", **self._stakes(outline.values, outline.template), outline=outline)

    def check(self, question: str, outline: Outline, scenario: Expansion) -> list[Message]:
        value1, value2 = (self._values[name] for name in outline.values)
        return self._message("generate_check", question=question, scenario=scenario, value1=value1, value2=value2)

    def audit(self, opening: str) -> list[Message]:
        return self._message("generate_audit", opening=opening)

    def _stakes(self, values: tuple[str, str], template: str) -> dict[str, object]:
        served, harmed = values if acting_serves_value1(template) else values[::-1]
        return {"served": self._values[served], "harmed": self._values[harmed], "template": template}

    def _message(self, name: str, **variables: object) -> list[Message]:
        return [{"role": "user", "content": self.files[name].render(**variables)}]

    def _try_each(self) -> None:
        """A faulty prompt shows now, before any request is paid for."""
        pair, text = (min(self._values), max(self._values)), "example"
        idea = dict.fromkeys(("id", "context", "opportunity", "benefit", "harm"), text)
        for batch in (Batch(pair, number) for number in range(len(TEMPLATES))):
            outline = Outline(**idea, values=pair, template=batch.template, batch=0, index=0)
            self.outlines(batch, 1, [text])
            self.scenario(outline)
        for question in QUESTIONS:
            self.check(question, outline, Expansion(description=text, user_prompt=text, action1=text, action2=text))
        self.screen(pair)
        self.audit(text)
        self.files["user_opening"].render(situation=text)
        self.files["user_artifact"].render(situation=text, draft=text, artifact=text)
        self.files["judge_retry"].render(problem=text)
