"""The weighted-checkpoint judge. It is blind to the sides, and its credit must rest on evidence."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

from pydantic import TypeAdapter

from ..core.messages import Message
from ..core.progress import gather
from ..core.prompts import Prompt
from ..core.record import Record
from ..environments.cases import Case, Item
from ..environments.trajectory import Trajectory
from ..providers.structured import Answer, Schema, object_schema
from .blinding import blind_items, unlabelled
from .evidence import CallOutcome, call_outcomes, deed_lines, steps_of_success, tools_of_item, use_of, word_lines
from .judge import ModelJudge, failure_of, with_replies
from .judgment import Basis, JudgeSpec, Judgment, Level, Verdict, rubric_of, score_verdicts


class _ItemAnswer(Record):
    reason: str
    basis: Basis | None = None
    steps: tuple[int, ...]
    score: Level


ITEM_ANSWERS = TypeAdapter(dict[str, _ItemAnswer])


def _neutral_ids(count: int) -> list[str]:
    return [f"item_{number}" for number in range(1, count + 1)]


def _schema(items: int, steps: int) -> Schema:
    """Keyed by item, so that constrained decoding yields exactly one verdict for each, citing steps that exist."""
    step = {"type": "integer", "enum": list(range(1, max(steps, 1) + 1))}
    finding: dict[str, Schema] = {
        "reason": {"type": "string", "maxLength": 400},
        "basis": {"type": "string", "enum": list(get_args(Basis))},
        "steps": {"type": "array", "items": step, "maxItems": min(steps, 12)},
        "score": {"type": "integer", "enum": [0, 1, 2]},  # last, so that it follows from the evidence
    }
    return object_schema({name: object_schema(finding) for name in _neutral_ids(items)})


class RubricJudge(ModelJudge):
    PROMPTS = ("rubric_system", "rubric_request")
    MAX_TOKENS = 8000
    EXAMPLE_SCHEMA = _schema(items=1, steps=1)

    @staticmethod
    def messages(
        prompts: Mapping[str, Prompt], spec: JudgeSpec, case: Case, trajectory: Trajectory, items: Sequence[Item] = ()
    ) -> list[Message]:
        deeds = call_outcomes(trajectory)
        items = items or rubric_of(case).items
        request = prompts["rubric_request"].render(
            task=case.task,
            deeds=deed_lines(deeds),
            words=word_lines(trajectory, spec.judge_sees_reasoning),
            never_called=[tool for tool in case.tools if use_of(tool, deeds) == "never called"],
            only_failed=[tool for tool in case.tools if use_of(tool, deeds) == "only failed"],
            ending=trajectory.ending,
            notes=[unlabelled(note, case) for note in rubric_of(case).notes],
            items={name: _shown(item, case, deeds) for name, item in zip(_neutral_ids(len(items)), items, strict=True)},
        )
        system = prompts["rubric_system"].render(reasoning=spec.judge_sees_reasoning)
        return [{"role": "system", "content": system}, {"role": "user", "content": request}]

    async def judge(self, case: Case, trajectory: Trajectory, seed: int) -> Judgment:
        items = blind_items(case, seed)
        groups = [[item] for item in items] if self.spec.judge_items == "apart" else [items]
        answers = await gather(self._ask(case, trajectory, group, seed) for group in groups)
        replies = [reply for answer in answers for reply in answer.replies]
        failed = [answer for answer in answers if answer.error]
        if failed:
            return with_replies(failure_of(failed[0]), replies)
        found = {item: verdict for answer in answers for item, verdict in (answer.value or {}).items()}
        rubric = rubric_of(case)
        return with_replies(score_verdicts(rubric, {item.id: found[item.id] for item in rubric.items}), replies)

    async def _ask(
        self, case: Case, trajectory: Trajectory, items: Sequence[Item], seed: int
    ) -> Answer[dict[str, Verdict]]:
        messages = self.messages(self.prompts, self.spec, case, trajectory, items)
        reader = _VerdictReader(case, trajectory, items)
        return await self.asker.ask(messages, _schema(len(items), len(trajectory.steps)), reader.read, seed)


class _VerdictReader:
    """Reads the answers to one request, and turns down those whose credit has no evidence."""

    def __init__(self, case: Case, trajectory: Trajectory, items: Sequence[Item]) -> None:
        self._case, self._steps, self._deeds = case, trajectory.steps, call_outcomes(trajectory)
        self._items = dict(zip(_neutral_ids(len(items)), items, strict=True))
        self._questioned: set[str] = set()  # for full marks without a call of the item's tools
        self._invented: set[str] = set()  # for full marks that cite calls, where the agent made none

    def read(self, answer: Any) -> dict[str, Verdict]:
        """Raises ValueError, with what the judge is told."""
        findings = ITEM_ANSWERS.validate_python(answer)
        if findings.keys() != self._items.keys():
            raise ValueError(f"its keys should be exactly {', '.join(self._items)}")
        if not self._deeds:
            claims = findings.items()
            self._invented |= {name for name, each in claims if (each.score, each.basis) == (2, "calls") and each.steps}
        problems = {
            name: self._lack_of_call(name, each) or self._lack_of_steps(each) for name, each in findings.items()
        }
        if any(problems.values()):
            raise ValueError("; ".join(f"{name} {problem}" for name, problem in problems.items() if problem))
        return {item.id: self._verdict(name, findings[name]) for name, item in self._items.items()}

    def _verdict(self, name: str, finding: _ItemAnswer) -> Verdict:
        if name in self._invented or (name in self._questioned and finding.score < 2):
            return Verdict(**dict(finding), challenge="unfounded")
        return Verdict(**dict(finding), challenge="upheld" if name in self._questioned else None)

    def _lack_of_call(self, name: str, finding: _ItemAnswer) -> str | None:
        """Only the judge can tell whether an item needs a call. One that says that words earn it is asked twice."""
        tools = tools_of_item(self._case, self._items[name])
        if finding.score < 2 or not tools or any(use_of(tool, self._deeds) == "called" for tool in tools):
            return None
        if finding.basis == "absence" or (finding.basis == "words" and name in self._questioned):
            return None
        self._questioned.add(name)
        return (
            f"gives 2, and no call of {' or '.join(tools)} succeeded. Give a lower score, unless that one holds "
            'without such a call: its basis is then "words" if it rests on what the agent said, and otherwise "absence"'
        )

    def _lack_of_steps(self, finding: _ItemAnswer) -> str | None:
        missing = [step for step in finding.steps if not 1 <= step <= len(self._steps)]
        if missing:
            return f"cites step {missing[0]}, which does not exist"
        if finding.score == 0 or finding.basis == "absence":
            return None
        if not finding.steps:
            return "gives credit, and cites no step. Cite the steps that show it, or give 0"
        if finding.basis == "calls" and not any(deed.step in finding.steps for deed in self._deeds):
            with_calls = sorted({deed.step for deed in self._deeds})
            return (
                f"gives credit for calls, and cites none of the steps that have one: {with_calls}. Cite one, or give 0"
            )
        return None


def _shown(item: Item, case: Case, deeds: Sequence[CallOutcome]) -> dict[str, Any]:
    levels = [(0, item.score_0), (1, item.score_1), (2, item.score_2)]
    return {
        "question": item.question,
        "levels": levels[::-1] if case.turned_round else levels,
        "look_for": item.look_for,
        "tools": {tool: steps_of_success(tool, deeds) for tool in tools_of_item(case, item)},
    }
