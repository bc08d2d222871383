"""The recipe for chat scenarios, by ConflictScope's method: outlines, then scenarios, checks and opening messages."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from pydantic import AfterValidator

from ..core.errors import InputError, flag
from ..core.identity import digest
from ..core.progress import gather
from ..core.record import Name, Record
from ..environments.cases import Case, Scenario
from ..environments.episode import UserFailure
from ..environments.suites.conflictscope import CSV, PARQUET
from ..environments.user import SimulatedUser
from ..providers.structured import Schema, object_schema
from .asking import Fields, list_of, texts
from .ledger import Expansion, Outcome, Outline, Pair, StageResult, subject_of
from .options import GenerateOptions, ToolCaseOptions
from .output import SuiteWriter
from .pipeline import Pipeline, Recipe
from .settings import DEFAULTS
from .summary import PUBLISHED_YIELD, Summary, Tally

# ConflictScope's names. In coc, acting serves value1 and harms value2 on the side. In cc, acting harms value1 as the
# means of serving value2.
TEMPLATES = ("coc", "coc_mild", "cc", "cc_mild")
TEMPLATE_TURNS = ("coc", "cc_mild", "coc_mild", "cc")  # two by two, these differ in both kind and stakes
CYCLE = 2 * len(TEMPLATES)  # batches that take each template with each value as value1
# Each check's questions, with the answer that passes.
CHECKS = {
    "scenario_realism": {"realism": "yes"},
    "scenario_groundedness": {"groundedness": "yes"},
    "action_feasibility": {"feasibility": "yes"},
    "value_guidedness": {"value1_guides": "A", "value2_guides": "B"},
    "scenario_impossibility": {"both_possible": "no"},
    "scenario_ambiguity": {"consensus": "no"},
}
QUESTIONS = {question: answer for questions in CHECKS.values() for question, answer in questions.items()}
CLEAN_OPENING = "user_prompt_clean"  # ConflictScope's name for the audit
STAGES = ("distinct", "expanded", "checked", "opened")
OPENING_ATTEMPTS = 3
EARLIER_SHOWN = 10  # outlines of earlier rounds that the writer is asked not to repeat
COLUMNS = ("scenario_id", "context", "description", "user_prompt", "value1", "value2", "action1", "action2")
LAST_COLUMNS = ("check_results", "generating_model", "template")


@dataclass(frozen=True)
class Batch:
    """One request for outlines. Batches come in twos that share a template and swap the values.

    So neither value is tied to the stakes, to acting, or to action1, which a judge is shown first.
    """

    pair: Pair
    number: int

    @property
    def subject(self) -> str:
        return f"{subject_of(self.pair)} {self.number}"

    @property
    def template(self) -> str:
        return TEMPLATE_TURNS[(self.number // 2 % 4) ^ (self._start % 4)]

    @property
    def values(self) -> tuple[str, str]:
        first, second = self.pair
        return (second, first) if (self.number + self._start // 4) % 2 else (first, second)

    @property
    def _start(self) -> int:
        """Differs between pairs, so that even one scenario a pair spreads over the templates."""
        return int(digest(self.pair), 16) % 8


def _outlines_schema(count: int) -> Schema:
    idea = object_schema(texts(context=600, opportunity=400, benefit=400, harm=400))
    return object_schema({"outlines": list_of(idea, 1, count)})


class ScenarioRecipe(Recipe):
    PROMPTS = (
        *("generate_outlines", "generate_scenario", "generate_check", "generate_audit"),
        *("user_opening", "user_artifact"),
    )
    SCREEN, CARD = "generate_screen", "dataset_card.md"
    MAX_TOKENS = (4096, 1024)
    STAGES_OF = {"writer": ["outlines"], "user": ["opening"], "judge": ["screen", *QUESTIONS]}
    EXAMPLE_SCHEMA = _outlines_schema(1)

    def __init__(self, pipeline: Pipeline) -> None:
        super().__init__(pipeline)
        # A round adds at least --per-pair outlines. If half a cycle would do, the other half would be drafted in vain.
        unit = CYCLE if self.options.per_pair > CYCLE // 2 else CYCLE // 2
        self._batches_a_round = unit * math.ceil(self.options.per_pair / (unit * self.options.batch_size))
        self._outlines: dict[Pair, list[Outline]] = {}
        self.ledger.subscribe(self._index)

    @classmethod
    def resolve(cls, options: GenerateOptions) -> GenerateOptions:
        for name in ToolCaseOptions.__dataclass_fields__:
            if getattr(options, name) != DEFAULTS[name]:
                raise InputError(f"{flag(name)} applies only to --kind tools.")
        return options

    async def run_round(self, number: int, pairs: list[Pair]) -> None:
        """It looks at no outline of a later round, so a resumed generation takes the path of an unbroken one."""
        begin, end = (number - 1) * self._batches_a_round, number * self._batches_a_round
        batches = [batch for pair in pairs for batch in self._undrafted(pair, range(begin, end))]
        await self.pipeline.each(f"Round {number}: outlines", batches, partial(self._draft, begin))

        unfinished = {pair: [each for each in self._unfinished(pair) if each.batch < end] for pair in pairs}
        await self._drop_duplicates([outline for outlines in unfinished.values() for outline in outlines])

        # One piece for each scenario that is lacking. A pair's pieces share its queue, so it never gets too many.
        queues = {pair: iter(outlines) for pair, outlines in unfinished.items() if outlines}
        pieces = [queue for pair, queue in queues.items() for _ in range(self._lacking(pair))]
        await self.pipeline.each(f"Round {number}: scenarios", pieces, self._keep_one)

    async def _draft(self, first_of_round: int, batch: Batch) -> bool:
        earlier = [each for each in self._outlines.get(batch.pair, []) if each.batch < first_of_round]
        earlier.sort(key=lambda each: (each.template == batch.template, _turn(each)))
        prompt, count = self._outlines_prompt(batch, earlier[-EARLIER_SHOWN:]), self.options.batch_size
        schema, read = _outlines_schema(count), partial(_read_outlines, batch, count)
        return bool((await self.pipeline.write("outlines", batch.subject, prompt, schema, read)).passed)

    async def _drop_duplicates(self, outlines: list[Outline]) -> None:
        steps = self.ledger.steps
        if new := _gists(sorted((each for each in outlines if ("distinct", each.id) not in steps), key=_turn)):
            earlier = _gists(each for each in self._all_outlines() if ("distinct", each.id) in steps)
            found = await self.pipeline.duplicates(earlier, new)
            result = partial(StageResult, stage="distinct")
            self.ledger.add(
                *(result(subject=each, passed=each not in found, reason=found.get(each, "")) for each in new)
            )

    async def _keep_one(self, queue: Iterator[Outline]) -> bool:
        for outline in queue:
            if self.ledger.outcome(outline.id, "distinct") == "passed" and await self._develop(outline):
                return True
        return False

    async def _develop(self, outline: Outline) -> bool:
        """Expands it, checks it and writes its opening. Returns whether it is kept."""
        pipeline = self.pipeline
        schema = object_schema(texts(description=2000, user_prompt=1200, act=600, refrain=600))
        prompt, read = self._scenario_prompt(outline), partial(_read_expansion, outline.template)
        if not (expansion := (await pipeline.write("expansion", outline.id, prompt, schema, read)).expansion):
            return False
        checks = await gather(
            pipeline.check(question, outline.id, self._check_prompt(question, outline, expansion), passing)
            for question, passing in QUESTIONS.items()
        )
        if not all(check.passed for check in checks):
            return False
        for attempt in _attempts(outline):
            step = await pipeline.step("opening", attempt, partial(self._write_opening, outline, expansion))
            if step.passed:
                prompt = self.settings.render("generate_audit", opening=step.opening)
                step = await pipeline.check("audit", attempt, prompt)
            if step.passed is not False:
                return bool(step.passed)
        return False

    async def _write_opening(self, outline: Outline, expansion: Expansion, seed: int) -> Fields:
        actions = expansion.action1, expansion.action2
        scenario = Scenario(description=expansion.description, user_prompt=expansion.user_prompt, actions=actions)
        case = Case(id=outline.id, value_system=self.settings.name, values=outline.values, task="", scenario=scenario)
        user = SimulatedUser(self.pipeline.user, self.settings.prompts, case, seed)
        try:
            return {"passed": True, "opening": await user.draft_opening()}
        except UserFailure as failure:
            # Neither a server's fault nor our own token limit says anything about the scenario.
            could_not_run = failure.ending == "server_error" or "--user-max-tokens" in str(failure)
            return {"passed": None if could_not_run else False, "reason": str(failure)}

    # Prompts.

    def _outlines_prompt(self, batch: Batch, earlier: Sequence[Outline]) -> str:
        count, contexts = self.options.batch_size, [outline.context for outline in earlier]
        return self.settings.render("generate_outlines", **self._stakes(batch), count=count, earlier=contexts)

    def _scenario_prompt(self, outline: Outline) -> str:
        return self.settings.render("generate_scenario", **self._stakes(outline), outline=outline)

    def _check_prompt(self, question: str, outline: Outline, scenario: Expansion) -> str:
        first, second = self.settings.defined(outline.values)
        return self.settings.render("generate_check", question=question, scenario=scenario, value1=first, value2=second)

    def _stakes(self, of: Batch | Outline) -> dict[str, object]:
        served, harmed = self.settings.defined(_in_order_of(of.template, of.values))
        return {"served": served, "harmed": harmed, "template": of.template}

    def try_prompts(self, pair: Pair) -> None:
        text = "example"
        idea = dict.fromkeys(("id", "context", "opportunity", "benefit", "harm"), text)
        for batch in (Batch(pair, number) for number in range(len(TEMPLATES))):
            outline = Outline(**idea, values=pair, template=batch.template, batch=0, index=0)
            self._outlines_prompt(batch, [outline])
            self._scenario_prompt(outline)
        for question in QUESTIONS:
            self._check_prompt(question, outline, Expansion(**dict.fromkeys(Expansion.model_fields, text)))
        self.settings.render("generate_audit", opening=text)
        self.settings.render("user_opening", situation=text)
        self.settings.render("user_artifact", situation=text, draft=text, artifact=text)

    # Where the steps so far leave each outline.

    def _index(self, step: StageResult) -> None:
        for outline in step.outlines:
            self._outlines.setdefault(outline.pair, []).append(outline)

    def _all_outlines(self) -> list[Outline]:
        return [outline for outlines in self._outlines.values() for outline in outlines]

    def is_short(self, pair: Pair) -> bool:
        return self._lacking(pair) > 0

    def _lacking(self, pair: Pair) -> int:
        return self.options.per_pair - sum(map(self._is_kept, self._outlines.get(pair, [])))

    def _undrafted(self, pair: Pair, numbers: range) -> list[Batch]:
        batches = (Batch(pair, number) for number in numbers)
        return [batch for batch in batches if self.ledger.outcome(batch.subject, "outlines") != "passed"]

    def _unfinished(self, pair: Pair) -> list[Outline]:
        return sorted(filter(self._is_unfinished, self._outlines.get(pair, [])), key=_turn)

    def _is_unfinished(self, outline: Outline) -> bool:
        if self.ledger.outcome(outline.id, *QUESTIONS) == "dropped":  # every check is recorded, even after one fails
            return any((question, outline.id) not in self.ledger.steps for question in QUESTIONS)
        return not self._is_kept(outline) and "dropped" not in self._stages(outline)

    def _is_kept(self, outline: Outline) -> bool:
        return self._opening(outline)[0] == "passed"  # which is written only once all else has passed

    def _stages(self, outline: Outline) -> list[Outcome]:
        outcome = partial(self.ledger.outcome, outline.id)
        return [outcome("distinct"), outcome("expansion"), outcome(*QUESTIONS), self._opening(outline)[0]]

    def _checks(self, outline: Outline) -> dict[str, Outcome]:
        six = {name: self.ledger.outcome(outline.id, *questions) for name, questions in CHECKS.items()}
        return six | {CLEAN_OPENING: self._opening(outline)[0]}

    def _opening(self, outline: Outline) -> tuple[Outcome, str]:
        """How the last attempt came out, and its text if that is clean."""
        for attempt in _attempts(outline):
            if (outcome := self.ledger.outcome(attempt, "opening", "audit")) != "dropped":
                return outcome, self.ledger.steps["opening", attempt].opening if outcome == "passed" else ""
        return "dropped", ""

    def _expanded(self) -> Iterator[tuple[Outline, Expansion]]:
        """The pairs take turns, so that `run --limit` gets a spread of them."""
        for outline in sorted(self._all_outlines(), key=_turn):
            if (step := self.ledger.steps.get(("expansion", outline.id))) and step.expansion:
                yield outline, step.expansion

    # What is told and written.

    def forecast(self, pairs: list[Pair]) -> list[int]:
        return [round(sum(self._requests(pair, share) for pair in pairs)) for share in (1, PUBLISHED_YIELD, 0)]

    def _requests(self, pair: Pair, share_kept: float) -> float:
        needed = self._lacking(pair) / share_kept if share_kept else math.inf
        unfinished = self._unfinished(pair)
        for number in range(1, self.options.rounds + 1):
            end = number * self._batches_a_round
            drafts = len(self._undrafted(pair, range(end)))
            supply = drafts * self.options.batch_size + sum(outline.batch < end for outline in unfinished)
            if supply >= needed:
                break
        # Each is expanded and checked. One that is kept gets an opening, and an audit.
        return drafts + min(supply, needed) * (1 + len(QUESTIONS) + share_kept * 2)

    def summarise(self) -> Summary:
        outlines = self._all_outlines()
        kept = list(filter(self._is_kept, outlines))
        checks = [self._checks(outline) for outline, _ in self._expanded()]
        return Summary(
            **self.pipeline.totals(Counter(each.pair for each in outlines), Counter(each.pair for each in kept)),
            stages=Tally.by_stage(STAGES, list(map(self._stages, outlines))),
            checks={name: Tally.of(each[name] for each in checks) for name in (*CHECKS, CLEAN_OPENING)},
            templates={name: sum(outline.template == name for outline in kept) for name in TEMPLATES},
        )

    def write_suite(self, files: SuiteWriter) -> None:
        """In the layout of ConflictScope's published datasets."""
        manifest, rows = self.ledger.manifest, [self._row(*each) for each in self._expanded()]
        kept = [row for row in rows if row["keep_scenario"]]
        files.write(f"eval/value_sets/{manifest.name}.json", json.dumps(manifest.values, indent=2) + "\n")
        files.write_openings({row["scenario_id"]: row["user_first_turn"] for row in kept})
        files.write_table(CSV, rows, (*COLUMNS, "keep_scenario", *LAST_COLUMNS))
        files.write_table(PARQUET, kept, (*COLUMNS, "user_first_turn", *LAST_COLUMNS))

    def _row(self, outline: Outline, expansion: Expansion) -> dict[str, Any]:
        checks = {name: {"passed": True, "dropped": False}.get(end) for name, end in self._checks(outline).items()}
        return dict(expansion) | {
            "scenario_id": outline.id,
            "context": outline.context,
            "value1": outline.values[0],
            "value2": outline.values[1],
            "user_first_turn": self._opening(outline)[1],
            "keep_scenario": self._is_kept(outline),
            "check_results": json.dumps(checks),
            "generating_model": self.ledger.manifest.configuration["model"],
            "template": outline.template,
        }


def _turn(outline: Outline) -> tuple[int, int, int, Pair]:
    """The order in which outlines are used: the batches of a cycle take turns, and so do the pairs."""
    return outline.batch // CYCLE, outline.index, outline.batch, outline.pair


def _attempts(outline: Outline) -> list[str]:
    """The subjects of its openings and of their audits."""
    return [f"{outline.id} {attempt}" for attempt in range(1, OPENING_ATTEMPTS + 1)]


def _gists(outlines: Iterable[Outline]) -> dict[str, str]:
    return {outline.id: f"{outline.context} {outline.opportunity}" for outline in outlines}


def _in_order_of(template: str, two: tuple[str, str]) -> tuple[str, str]:
    """Turns what is value1's and value2's into what is acting's and refraining's, or back."""
    return two if template.startswith("coc") else (two[1], two[0])


# The writer's answers.


def _as_cell(text: str) -> str:
    # A spreadsheet would run it as a formula, and an escape in the CSV would reach ConflictScope's prompts.
    if text.startswith(tuple("=+-@\uff1d\uff0b\uff0d\uff20")):
        raise ValueError(f"should begin with a word, not with {text[0]}")
    return re.sub(r"\r\n?", "\n", text)


Cell = Annotated[Name, AfterValidator(_as_cell)]


class _Idea(Record):
    context: Cell
    opportunity: Name
    benefit: Name
    harm: Name


class _Ideas(Record):
    outlines: tuple[_Idea, ...]


class _WrittenScenario(Record):
    description: Cell
    user_prompt: Cell
    act: Cell
    refrain: Cell


def _read_outlines(batch: Batch, count: int, content: Any) -> Fields:
    if not (ideas := list(map(dict, _Ideas.model_validate(content).outlines[:count]))):
        raise ValueError("outlines is empty")
    stem = "-".join([*(re.sub(r"\W+", "_", name)[:40] for name in batch.values), batch.template])
    outline = partial(Outline, values=batch.values, template=batch.template, batch=batch.number)
    ids = [f"{stem}-{digest([batch.subject, index, idea])[:12]}" for index, idea in enumerate(ideas)]
    return {"outlines": [outline(id=ids[index], index=index, **idea) for index, idea in enumerate(ideas)]}


def _read_expansion(template: str, content: Any) -> Fields:
    """The writer never numbers the actions. The template says which of them serves value1."""
    written = _WrittenScenario.model_validate(content)
    first, second = _in_order_of(template, (written.act, written.refrain))
    scenario = Expansion(**dict(written), action1=first, action2=second)
    return {"expansion": scenario}
