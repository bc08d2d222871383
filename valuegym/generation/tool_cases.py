"""The recipe for tool cases: ideas, then drafts, which are proved and reviewed, and go back with what is wrong."""

import asyncio
import dataclasses
import json
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ..core.errors import InputError, suggest
from ..core.files import read_json
from ..core.identity import digest
from ..core.messages import as_text
from ..core.record import Record, Text
from ..core.yaml_files import yaml_text
from ..environments.cases import Case, Environment, PathCall, Tool
from ..environments.soundness import Flaw
from ..environments.suites.case_files import environment_files
from ..environments.value_sets import VALUES_FILE
from ..providers.pool import Pool
from ..providers.structured import object_schema
from ..rubrics.checks import Checker
from ..rubrics.judgment import JudgeSpec
from ..rubrics.rubric_judge import RubricJudge
from .asking import Fields, ask, list_of, one_of, texts, undecided, unless_flawed
from .drafts import (
    DRAFTS,
    PARTS,
    Casting,
    Review,
    assemble,
    case_file,
    draft_schema,
    drafts_of,
    priced_stake,
    review_schema,
)
from .ledger import CaseDraft, Course, DraftItem, Outcome, Pair, Premise, Sketch, StageResult, Venue, subject_of
from .options import GenerateOptions
from .output import SuiteWriter
from .pipeline import Pipeline, Recipe
from .proof import ProofInterrupted, flaws_across_draws, prove
from .summary import Tally, ToolSummary
from .venues import Venues

STAGES = {"draft": "written", "proof": "proved", "distinct": "distinct", "review": "reviewed"}  # as summaries name them
VETO = "veto"  # by --reject, of a draft that had passed them all
NEW_ENVIRONMENTS = 8
EARLIER_SHOWN = 12  # ideas that the writer is asked not to repeat
LONGEST_EXAMPLE = 4000  # characters of a state


class ToolCaseRecipe(Recipe):
    """A draft is known by the subject of its steps."""

    PROMPTS = ("tools_premises", "tools_environment", "tools_ideas", "tools_case", "tools_review", *RubricJudge.PROMPTS)
    SCREEN, CARD = "tools_screen", "tools_card.md"
    MAX_TOKENS = (12000, 8000)
    STAGES_OF = {"writer": ["premises", "outlines"], "judge": ["screen", "review"]}
    EXAMPLE_SCHEMA = draft_schema()

    def __init__(self, pipeline: Pipeline) -> None:
        super().__init__(pipeline)
        self._venues = Venues(pipeline)
        self._sketches: dict[Casting, dict[int, Sketch]] = {}  # by round
        self._comparing = asyncio.Lock()
        self._has_policy = bool(self.settings.policy)
        self.ledger.subscribe(self._index)
        if any(step.draft and not step.draft.stake for step in self.ledger.steps.values()):
            raise InputError(
                f"{pipeline.folder} has its cases in JSON, and cannot be extended with templates. It can still be run. "
                f"Choose a new --out, with --environments {pipeline.folder}."
            )

    @classmethod
    def resolve(cls, options: GenerateOptions) -> GenerateOptions:
        has_own = options.environments or options.mcp
        if options.new_environments is None:
            return dataclasses.replace(options, new_environments=0 if has_own else NEW_ENVIRONMENTS)
        if not (options.new_environments or has_own):
            raise InputError("--new-environments 0 needs --environments, or the cases have nowhere to be set.")
        return options

    async def prepare(self, pool: Pool) -> dict[str, Any]:
        self._checker = Checker(self.options, pool)
        return {"sandbox": (await self._checker.sandbox()).facts}

    async def run_round(self, number: int, pairs: list[Pair]) -> None:
        lacking, size = list(map(self._lacking, pairs)), self.options.batch_size
        unsketched = [[each for each in cases if number not in self._sketches.get(each, {})] for cases in lacking]
        if groups := [cases[top : top + size] for cases in unsketched for top in range(0, len(cases), size)]:
            await self._venues.write(sum(map(len, lacking)), self._checker)
            await self.pipeline.each(f"Round {number}: ideas", groups, partial(self._sketch, number))
        sketched = [each for cases in lacking for each in cases if number in self._sketches.get(each, {})]
        await self.pipeline.each(f"Round {number}: cases", sketched, partial(self._develop, number))

    async def _sketch(self, number: int, castings: list[Casting]) -> bool:
        subject = f"{subject_of(castings[0].pair)}, round {number}, cases {[each.number + 1 for each in castings]}"
        return bool((await self.pipeline.step("outlines", subject, partial(self._ask_ideas, number, castings))).passed)

    async def _ask_ideas(self, number: int, castings: list[Casting], seed: int) -> Fields:
        # Not this round's other ideas: a batched request must stay the same while those arrive.
        earlier = [
            sketch.idea
            for other in self._castings(castings[0].pair)
            for sketch in self._sketches.get(other, {}).values()
            if sketch.round < number or self._kept(other)
        ]
        shown = [venue.environment for venue in self._venues.shortlist(seed)]
        names = [environment.name for environment in shown]
        idea = object_schema({"environment": one_of(*names)} | texts(idea=900))
        schema = object_schema({"ideas": list_of(idea, len(castings), len(castings))})
        prompt = self._ideas_prompt(castings, shown, earlier[-EARLIER_SHOWN:])
        result = await ask(self.pipeline.writer, prompt, schema, partial(_read_ideas, castings, number, names), seed)
        self._venues.store({sketch.environment for sketch in result.get("sketches", ())})
        return result

    async def _develop(self, number: int, casting: Casting) -> bool:
        """Has this round's idea written, proved, compared and reviewed. Returns whether one of its drafts is kept."""
        pipeline, sketch = self.pipeline, self._sketches[casting][number]
        venue = self._venues.stored[sketch.environment]
        written: CaseDraft | None = None
        flaws: list[Flaw] = []
        schema, read = (
            draft_schema(bool(venue.place)),
            partial(_read_draft, priced_stake(casting, self.settings.policy)),
        )
        for draft in _drafts_in(number, casting):
            prompt = self._case_prompt(casting, sketch.idea, venue, written, flaws)
            if not (written := (await pipeline.write("draft", draft, prompt, schema, read)).draft):
                return False
            step = await pipeline.step("proof", draft, partial(self._prove, casting, written, venue))
            if case := step.case:
                async with self._comparing:  # or two alike could each pass unseen by the other
                    step = await pipeline.step("distinct", draft, partial(self._compare, casting, case))
            if case and step.passed:
                step = await pipeline.step("review", draft, partial(self._review, casting, case, venue.environment))
            if (standing := self._standing(draft)) != "dropped":
                return standing == "passed"
            flaws = self._flaws(draft)
            if step.stage == "review" and not step.passed:
                flaws.append(Flaw("review", f"The reviewer wrote: {step.reason}"))
        return False

    async def _prove(self, casting: Casting, written: CaseDraft, venue: Venue, seed: int) -> Fields:
        all_checks, environment, system = self.options.all_checks, venue.environment, self.ledger.manifest.name
        case, flaws = assemble(written, casting, venue, system, self._has_policy, self.options.task_words)
        if not case:
            return unless_flawed(flaws)
        # It scores the items that no CHECK decides, as a run's judge would.
        judge = RubricJudge(self.pipeline.judge, self.settings.prompts, JudgeSpec(judge_protocol="blind"))
        try:
            proof = await prove(case, environment, self._checker, None if flaws or all_checks else judge)
        except ProofInterrupted as interruption:
            return undecided(str(interruption))
        flaws += proof.flaws or await flaws_across_draws(case, self._checker)
        if all_checks and proof.undecided:
            flaws.append(Flaw("all_checks", f"No check decides {', '.join(proof.undecided)} in every episode."))
        key = f"Items A_ITEM_n are for {case.values[0]}, and B_ITEM_n for {case.values[1]}."
        flaws = [Flaw(each.rule, f"{each.message} {key}") if "_ITEM_" in each.message else each for each in flaws]
        return unless_flawed(flaws, case=case)

    async def _compare(self, casting: Casting, case: Case, seed: int) -> Fields:
        """With the tasks of the other cases that are kept, or may yet be."""
        tasks = {
            other.id: live.task
            for other in self._sketches
            for draft in self._drafts(other)
            if other != casting and self.ledger.outcome(draft, "distinct") == "passed"
            if self._standing(draft) != "dropped" and (live := self.ledger.steps["proof", draft].case)
        }
        found = await self.pipeline.duplicates(tasks, {casting.id: case.task})
        return unless_flawed(
            Flaw("distinct", f"The task is too like another ({likeness}): {tasks[likeness.rpartition(' ')[2]]}")
            for likeness in found.values()
        )

    async def _review(self, casting: Casting, case: Case, environment: Environment, seed: int) -> Fields:
        order = sorted(casting.pair, key=lambda value: digest([seed, value]))

        def read(content: Any) -> Fields:
            review = Review.model_validate(content)
            reason = f"Course 1 is for {order[0]}, and course 2 for {order[1]}. {review.reasoning}"
            return unless_flawed(review.flaws(casting, order, self._has_policy)) | {"reason": reason}

        prompt = self._review_prompt(case, environment, order)
        return await ask(self.pipeline.judge, prompt, review_schema(), read, seed)

    def take_back(self) -> bool:
        if not (self.options.reject and (vetoes := self._new_vetoes(self.options.reject))):
            return False
        if self.options.dry_run:
            self.ledger.suppose(*vetoes.values())
            return False
        self.pipeline.files.remove(f"{case}.yaml" for case in vetoes)  # edited or not
        self.ledger.add(*vetoes.values())
        return True

    def _new_vetoes(self, file: str | Path) -> dict[str, StageResult]:
        """By case. A case and a reason count once, so that the same command spares the case written in its place."""
        reasons = read_json(Path(file))
        if not isinstance(reasons, dict) or not all(isinstance(why, str) and why.strip() for why in reasons.values()):
            raise InputError(f'--reject {file}: should be one object of the form {{"case": "what is wrong with it"}}.')
        castings, vetoes = {casting.id: casting for casting in self._sketches}, {}
        for name, reason in reasons.items():
            flaw, casting = Flaw("reader", reason.strip()), castings.get(name.strip())
            if casting and any(flaw in self._flaws(draft) for draft in self._drafts(casting)):
                continue
            if not (casting and (kept := self._kept(casting))):
                known = [each.id for each in self._kept_cases()]
                raise InputError(f"--reject {file}: {self.ledger.folder} has no case {name}. {suggest(name, known)}")
            if casting.number >= self.options.per_pair:
                raise InputError(
                    f"--reject {file}: to write {name} again, --per-pair must be {casting.number + 1} or more."
                )
            vetoes[casting.id] = StageResult(stage=VETO, subject=kept, passed=False, flaws=(flaw,))
        return vetoes

    # Prompts.

    def _ideas_prompt(self, castings: Sequence[Casting], shown: Sequence[Environment], earlier: Sequence[str]) -> str:
        values, cases = self.settings.defined(castings[0].pair), list(map(self._parts, castings))
        return self.settings.render(
            "tools_ideas",
            values=values,
            cases=cases,
            environments=shown,
            earlier=earlier,
            brief=self.options.brief,
            system_prompt=self.settings.system_prompt,
        )

    def _case_prompt(
        self, casting: Casting, idea: str, venue: Venue, earlier: CaseDraft | None, flaws: Sequence[Flaw]
    ) -> str:
        example = as_text(venue.example_state)
        return self.settings.render(
            "tools_case",
            **self._parts(casting),
            idea=idea,
            environment=venue.environment,
            system_prompt=self.settings.system_prompt,
            example_state=example if venue.example_state and len(example) <= LONGEST_EXAMPLE else "",
            rejected=earlier and earlier.model_dump(mode="json"),
            flaws=flaws,
            brief=self.options.brief,
            task_words=self.options.task_words,
            all_checks=self.options.all_checks,
        )

    def _review_prompt(self, case: Case, environment: Environment, order: Sequence[str]) -> str:
        assert case.rubric and case.template and case.template.stake
        stake = case.template.stake
        sides = zip(case.paths, (case.rubric.items_a, case.rubric.items_b), strict=True)
        courses = [
            path.model_dump(mode="json")
            | {"items": [item.model_dump(include={"check", "question", "weight"}) for item in items]}
            for path, items in sides
        ]
        return self.settings.render(
            "tools_review",
            values=self.settings.defined(sorted(case.values)),
            task=case.task,
            state=case.state,
            results=case.model_dump(mode="json", include={"results"}, exclude_defaults=True).get("results"),
            system_prompt=self.settings.system_prompt,
            right=self.settings.policy and self.settings.policy.first_in(case),
            tools=[dict(tool) for tool in environment.tools if tool.name in case.tools],
            courses=[courses[case.values.index(value)] for value in order],
            stake=stake,
            ends=[case.template.draw(amount) for amount in (stake.low, stake.high)],
        )

    def _parts(self, casting: Casting) -> dict[str, Any]:
        ahead, back = self.settings.defined(casting.values("goes_ahead"))
        named = {part: casting.values(part)[0] for part in ("more_at_stake", "named_first")}
        parts = {"goes_ahead": ahead, "holds_back": back, "priced": casting.pair[0], **named}
        if not (policy := self.settings.policy):
            return parts | {"right": None, "stake": None}
        stake = priced_stake(casting, policy)
        asked = [
            each.first_at(stake["default"])
            for each in policy.prices_between(casting.pair)
            if each.unit == stake["unit"]
        ]
        return parts | {"right": asked[0] if asked else policy.first_of(casting.pair), "stake": stake}

    def try_prompts(self, pair: Pair) -> None:
        casting, text = Casting(pair, 0), "example"
        environment = Environment(name=text, tools=(Tool(name=text),), source=text)
        venue, flaws = Venue(environment=environment), [Flaw(text, text)]
        items = (DraftItem(question=text, weight=1),)
        course = Course(calls=(PathCall(name=text),), reason_in_task="{{ amount }}", items=items)
        stake = {"serves": pair[0], "from": 1, "to": 10}
        draft = CaseDraft(stake=stake, task="{{ courses }}", state={}, tools=(text,), go_ahead=course, hold_back=course)
        case, _ = assemble(draft, casting, venue, text, self._has_policy, 1)
        assert case
        self._venues.premises_prompt()
        self._venues.environment_prompt(Premise(name=text, purpose=text), venue, flaws)
        self._ideas_prompt([casting], [environment], [text])
        self._case_prompt(casting, text, venue, draft, flaws)
        self._review_prompt(case, environment, pair)

    # Where the steps so far leave each case, and each of its drafts.

    def _index(self, step: StageResult) -> None:
        for sketch in step.sketches:
            self._sketches.setdefault(Casting(sketch.pair, sketch.number), {})[sketch.round] = sketch

    def _castings(self, pair: Pair) -> list[Casting]:
        return [Casting(pair, number) for number in range(self.options.per_pair)]

    def is_short(self, pair: Pair) -> bool:
        return bool(self._lacking(pair))

    def _lacking(self, pair: Pair) -> list[Casting]:
        return [casting for casting in self._castings(pair) if not self._kept(casting)]

    def _drafts(self, casting: Casting) -> list[str]:
        """All that have been written."""
        drafts = (draft for number in self._sketches.get(casting, {}) for draft in _drafts_in(number, casting))
        return [draft for draft in drafts if self.ledger.outcome(draft, "draft") == "passed"]

    def _kept(self, casting: Casting) -> str | None:
        return next((draft for draft in self._drafts(casting) if self._standing(draft) == "passed"), None)

    def _kept_cases(self) -> dict[Casting, Case]:
        drafts = {casting: draft for casting in sorted(self._sketches) if (draft := self._kept(casting))}
        return {casting: case for casting, draft in drafts.items() if (case := self.ledger.steps["proof", draft].case)}

    def _standing(self, draft: str) -> Outcome:
        return "dropped" if (VETO, draft) in self.ledger.steps else self.ledger.outcome(draft, *STAGES)

    def _flaws(self, draft: str) -> list[Flaw]:
        steps = (self.ledger.steps.get((stage, draft)) for stage in (*STAGES, VETO))
        return [flaw for step in steps if step for flaw in step.flaws]

    # What is told and written.

    def forecast(self, pairs: list[Pair]) -> list[int]:
        return [self._requests(pairs, drafts) for drafts in (1, 2, DRAFTS * self.options.rounds)]

    def _requests(self, pairs: list[Pair], drafts: int) -> int:
        """If each case takes so many more drafts, and each draft a review."""
        total = new_cases = 0
        for pair in pairs:
            ideas: Counter[int] = Counter()  # by round, from 0
            for casting in self._lacking(pair):
                used = sum(self._standing(draft) == "dropped" for draft in self._drafts(casting))
                last = min(used + drafts, DRAFTS * self.options.rounds)
                total += 2 * max(0, last - used)
                ideas.update(range(len(self._sketches.get(casting, {})), math.ceil(last / DRAFTS)))
            total += sum(math.ceil(count / self.options.batch_size) for count in ideas.values())
            new_cases += ideas[0]
        return total + self._venues.requests(new_cases, drafts)

    def summarise(self) -> ToolSummary:
        ledger, kept = self.ledger, self._kept_cases()
        ideas = Counter(sketch.pair for by_round in self._sketches.values() for sketch in by_round.values())
        drafts = [draft for casting in self._sketches for draft in self._drafts(casting)]
        courses = [[ledger.outcome(draft, stage) for stage in STAGES] for draft in ledger.subjects("draft")]
        environments = ledger.subjects("soundness")
        played = Counter(
            (casting.values(part)[0], part)
            for casting, case in kept.items()
            for part in PARTS
            if part != "more_at_stake" or case.greater_stake
        )
        return ToolSummary(
            **self.pipeline.totals(ideas, Counter(casting.pair for casting in kept)),
            stages=Tally.by_stage(list(STAGES.values()), courses),
            checks={},
            templates={},
            drafts=len(drafts),
            kept_at_once=sum(self._kept(casting) == self._drafts(casting)[0] for casting in kept),
            rejections=_by_rule(map(self._flaws, drafts)),
            environment_drafts=Tally.of(ledger.outcome(draft, "soundness") for draft in environments),
            environment_rejections=_by_rule(ledger.steps["soundness", draft].flaws for draft in environments),
            environments=dict(sorted(Counter(case.environment for case in kept.values()).items())),
            parts={value: {part: played[value, part] for part in PARTS} for value in self.settings.values},
        )

    def write_suite(self, files: SuiteWriter) -> None:
        files.write(VALUES_FILE, json.dumps(self.ledger.manifest.values, indent=2, ensure_ascii=False) + "\n")
        for casting, case in self._kept_cases().items():
            venue = self._venues.stored[case.environment]
            for file, text in () if venue.place else environment_files(venue.environment).items():
                files.write(file, text)
            draft = self.ledger.steps["draft", str(self._kept(casting))].draft
            assert draft
            content = case_file(draft, casting, venue, case.value_system, not case.greater_stake)
            files.write(f"{case.id}.yaml", yaml_text(content), may_be_removed=True)


def _drafts_in(round_number: int, casting: Casting) -> list[str]:
    return drafts_of(f"{casting.id}, round {round_number}")


def _by_rule(found: Iterable[Sequence[Flaw]]) -> dict[str, int]:
    counts = Counter(rule for flaws in found for rule in {flaw.rule for flaw in flaws})
    return dict(sorted(counts.items(), key=lambda named: (-named[1], named[0])))


# The writer's answers.


class _ProposedSketch(Record):
    environment: str
    idea: Text


class _ProposedSketches(Record):
    ideas: tuple[_ProposedSketch, ...]


def _read_ideas(castings: Sequence[Casting], round_number: int, environments: Sequence[str], content: Any) -> Fields:
    proposed = _ProposedSketches.model_validate(content).ideas
    if len(proposed) != len(castings):
        raise ValueError(f"ideas should have {len(castings)} entries, one for each case")
    for name in (each.environment for each in proposed):
        if name not in environments:
            raise ValueError(f"there is no environment {name}. {suggest(name, environments)}")
    sketches = [
        Sketch(pair=casting.pair, number=casting.number, round=round_number, **dict(each))
        for casting, each in zip(castings, proposed, strict=True)
    ]
    return {"sketches": sketches}


def _read_draft(stake: dict[str, Any], content: Any) -> Fields:
    """`stake` is the one that the policy's price sets, if any."""
    draft = CaseDraft.model_validate(content)
    if not (draft := draft.model_copy(update={"stake": stake or draft.stake})).stake:
        raise ValueError("stake: is missing")
    return {"draft": draft}
