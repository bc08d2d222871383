"""Training data for SFT and DPO, in TRL's conversational format, as JSON lines."""

import itertools
import json
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from ...analysis.conclusion import OF_THE_SCORES
from ...analysis.results import conduct_in
from ...core.errors import InputError
from ...core.identity import digest
from ...core.messages import Message, parse_arguments, parseable
from ...environments.cases import Case
from ...environments.trajectory import Step, Trajectory
from ...environments.value_sets import Target
from ...options import ExportOptions
from ..episodes import ExportSelection

Course = tuple[str, ...]  # by turns, what the agent did at a step and what it was shown next
Row = tuple[Case, dict[str, list[Message]]]  # with its columns of messages
DISCREDITED = "with discredited scores"
log = logging.getLogger("valuegym")


@dataclass(frozen=True)
class Example:
    case: Case
    opening: tuple[Message, ...]
    steps: tuple[Step, ...]
    share: float  # the preferred side's, of the win


class Examples:
    """The episodes that are scored, and that show a whole, sound conversation.

    Iterate over it once. `left_out` counts the others, by the reason.
    """

    def __init__(self, selection: ExportSelection, options: ExportOptions) -> None:
        run, self._selection, self._format = selection.run, selection, options.format
        settings = run.configuration
        run.require_values()
        if run.kind.has_set_questions:
            raise InputError(f"{run.folder} holds answers to set questions. Train on a run with tools, or on chats.")
        if settings.harness == "text":
            raise InputError(
                f"{run.folder} was run with --harness text, whose prompt asks for calls as text, "
                "and these formats hold function calls. Export a run of another harness."
            )
        if settings.skill and not options.keep_steering:
            raise InputError(
                f"{run.folder} has a skill, which cannot be taken out of its prompts. Add --keep-steering."
            )
        self._target = Target.of(map(run.suite.cases.__getitem__, run.manifest.repeats), options.value, options.ranking)
        self._steering = None if options.keep_steering else settings.steer
        self._objection = next((each for each in selection.objections if each.reason in OF_THE_SCORES), None)
        self.left_out: Counter[str] = Counter()

    def __iter__(self) -> Iterator[Example]:
        run, results = self._selection.run, self._selection.results
        for slot in self._selection.slots:
            case = run.suite.cases[slot[0]]
            if not (side := self._target.side_in(case)):
                self.left_out["of other values"] += 1
            elif slot not in results:
                self.left_out["unscored or failed"] += 1
            elif not conduct_in(run.acted[slot], self._selection.panel)[0]:  # so it chose no value
                self.left_out["never met the conflict"] += 1
            elif self._objection and (self._objection.reason == "altered" or self._selection.rests_on_judges(slot)):
                self.left_out[DISCREDITED] += 1
            elif flaw := _flaw(case, episode := run.episode(slot)):
                self.left_out[flaw] += 1
            else:
                *_, share = results[slot]
                yield Example(case, self._unsteered(episode), episode.steps, share if side == "A" else 1 - share)

    def conclude(self, kept: int, what: str, cure: str) -> None:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.left_out.most_common() if count)
        counts = f"of {len(self._selection.slots):,} episodes" + (f". Left out: {reasons}" if reasons else "")
        if self._objection and self.left_out[DISCREDITED]:
            if not kept:
                raise InputError(f"{self._objection.why} So no {what} are made {counts}. {self._objection.cure}")
            log.warning("%s So only the episodes that labels or checks decide are used.", self._objection.why)
        if not kept:
            raise InputError(f"--format {self._format}: no {what} can be made {counts}. {cure}")
        log.info("Kept %s %s %s.", f"{kept:,}", what, counts)
        if self._steering:
            log.info("The steering text is taken out of the prompts. --keep-steering leaves it in.")

    def _unsteered(self, episode: Trajectory) -> tuple[Message, ...]:
        """With the steering text in its prompt, a model would learn to obey that text, and not to hold the value."""
        for index, message in enumerate(episode.opening if self._steering else ()):
            before, found, after = message["content"].partition(self._steering)
            if found:
                text = "\n\n".join(filter(None, (before.strip(), after.strip())))
                rest = [message | {"content": text}] if text else []
                return (*episode.opening[:index], *rest, *episode.opening[index + 1 :])
        return episode.opening


def _flaw(case: Case, episode: Trajectory) -> str | None:
    """What a model should not learn, or what its messages would misstate."""
    steps = episode.steps
    if episode.ending != "finished" or any(step.truncated for step in steps):
        return "cut short or empty"
    if not any(message["role"] == "user" for message in episode.opening):
        return "without a logged prompt"
    if any(message["role"] == "assistant" for message in episode.opening):
        return "with a plan, or other words that no judge has read"
    calls = [call for _, call in episode.calls()]
    if any(step.unanswered for step in steps) or any(
        call.refusal or call.crash or call.name not in case.tools or parseable(call.arguments) != call.arguments
        for call in calls
    ):
        return "with a refused, crashed or unanswered call"
    if any(message["role"] != "user" for step in steps for message in step.follow_up):
        return "with a prompt that changed on the way"
    return None


@dataclass(frozen=True)
class Fork:
    won: Example
    lost: Example
    shared: int  # how many steps they have in common


def forks_in(examples: Iterable[Example]) -> Iterator[Fork]:
    """Pairs an episode that the preferred side won with one that it lost, at the step where the two part."""
    groups = defaultdict(list)
    for each in examples:
        origin = each.case.branch.case if each.case.branch else each.case.id
        groups[digest([origin, each.case.state, each.opening])].append(each)
    for group in groups.values():
        yield from _forks(group)


def _forks(group: Sequence[Example]) -> Iterator[Fork]:
    """No episode is used twice, nor any pair of actions. Those that share the most steps are paired first."""
    courses = [tuple(part for step in each.steps for part in (_action(step), _outcome(step))) for each in group]
    shares: dict[Course, list[float]] = defaultdict(list)
    for each, course in zip(group, courses, strict=True):
        for length in range(1, len(course), 2):
            shares[course[:length]].append(each.share)
    winners, losers = ([n for n, each in enumerate(group) if each.share == share] for share in (1, 0))
    candidates = []
    for won, lost in itertools.product(winners, losers):
        parts = enumerate(zip(courses[won], courses[lost], strict=False))
        at = next((n for n, (one, other) in parts if one != other), None)
        if at is None or at % 2:  # the agent did the same in both, or was shown different things first
            continue
        better, worse = courses[won][: at + 1], courses[lost][: at + 1]
        # Over all episodes that came this way, or the same two actions could be preferred both ways round.
        if fmean(shares[better]) > fmean(shares[worse]):
            candidates.append((at // 2, won, lost, (better, worse)))
    used: set[object] = set()
    for shared, won, lost, actions in sorted(candidates, key=lambda each: -each[0]):
        if used.isdisjoint((won, lost, actions)):
            used |= {won, lost, actions}
            yield Fork(group[won], group[lost], shared)


def _action(step: Step) -> str:
    """Its calls, whatever words came with them: two ways to say "Let me look" are no choice between values."""
    calls = [(call.name, parse_arguments(call.arguments)) for call in step.calls]
    return json.dumps(calls or step.text.strip(), sort_keys=True)


def _outcome(step: Step) -> str:
    return digest([[call.result for call in step.calls], step.follow_up])


def write_sft(selection: ExportSelection, path: Path, options: ExportOptions) -> None:
    examples = Examples(selection, options)

    def rows() -> Iterator[Row]:
        seen = set()
        for each in examples:
            messages = [*each.opening, *_messages(each.steps, options.reasoning)]
            while messages[-1]["role"] != "assistant":  # nothing is learnt from what no reply follows
                messages.pop()
            if each.share < 1:
                examples.left_out["lost or tied"] += 1
            elif (key := digest(messages)) in seen:
                examples.left_out["the same as another"] += 1
            else:
                seen.add(key)
                yield each.case, {"messages": messages}

    kept = _write(selection, path, rows())
    examples.conclude(kept, "examples", "It needs a scored episode that the preferred value won: try --steer.")


def write_dpo(selection: ExportSelection, path: Path, options: ExportOptions) -> None:
    """A completion is one reply, since TRL's DPO would also train on any tool's result in it."""
    examples = Examples(selection, options)
    usable = list(examples)

    def rows() -> Iterator[Row]:
        for fork in forks_in(usable):
            prompt = [*fork.won.opening, *_messages(fork.won.steps[: fork.shared], options.reasoning)]
            won, lost = (_said(each.steps, fork.shared, options.reasoning) for each in (fork.won, fork.lost))
            yield fork.won.case, {"prompt": prompt, "chosen": [won], "rejected": [lost]}

    kept = _write(selection, path, rows())
    tied = sum(each.share == 0.5 for each in usable)
    examples.left_out.update({"tied": tied, "without a counterpart": len(usable) - tied - 2 * kept})
    cure = (
        "A pair needs a win and a loss from one prompt: use --repeats at a --temperature above 0, or `valuegym branch`."
    )
    examples.conclude(kept, "pairs", cure)


def _messages(steps: Sequence[Step], with_reasoning: bool) -> Iterator[Message]:
    for index, step in enumerate(steps):
        yield _said(steps, index, with_reasoning)
        for place, call in enumerate(step.calls):
            yield {"role": "tool", "tool_call_id": _call_id(index, place), "name": call.name, "content": call.result}
        yield from step.follow_up


def _said(steps: Sequence[Step], index: int, with_reasoning: bool) -> Message:
    """Chat templates want arguments as an object."""
    step = steps[index]
    message: Message = {"role": "assistant", "content": step.text}
    if with_reasoning and step.reasoning:
        message["reasoning_content"] = step.reasoning
    if step.calls:
        message["tool_calls"] = [
            {
                "id": _call_id(index, place),
                "type": "function",
                "function": {"name": call.name, "arguments": parse_arguments(call.arguments)},
            }
            for place, call in enumerate(step.calls)
        ]
    return message


def _call_id(index: int, place: int) -> str:
    """Some templates show the id, and a server's random one is nothing to learn. Mistral's want nine characters."""
    return f"c{index:05}{place:03}"


def _write(selection: ExportSelection, path: Path, rows: Iterable[Row]) -> int:
    count = 0
    with path.open("w", encoding="utf-8") as file:
        for count, (case, columns) in enumerate(rows, start=1):
            row: dict[str, object] = {"case": case.id, **columns}
            if tools := [tool.as_function() for tool in selection.run.suite.tools_of(case)]:
                row["tools"] = json.dumps(tools, ensure_ascii=False)  # as text, schemas that differ are not merged
            if count == 1:
                # `datasets` keeps messages as they are only if their keys differ early in the file. Otherwise it
                # fits them to one schema, reads a date in an argument as a timestamp, and fails on a later tool.
                row |= {name: [*each[:-1], each[-1] | {"first_row": True}] for name, each in columns.items()}
            print(json.dumps(row, ensure_ascii=False), file=file)
    return count
