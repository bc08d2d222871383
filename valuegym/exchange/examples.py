"""A run's episodes as examples to learn from: those that are scored, and that show a whole, sound conversation."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ..analysis.conclusion import OF_THE_SCORES
from ..core.errors import InputError
from ..core.messages import Message, parseable
from ..environments.cases import Case
from ..environments.trajectory import Step, Trajectory
from ..rubrics.target import Target
from .episodes import Chosen
from .options import ExportOptions

DISCREDITED = "with discredited scores"
log = logging.getLogger("valuegym")


@dataclass(frozen=True)
class Example:
    case: Case
    opening: tuple[Message, ...]
    steps: tuple[Step, ...]
    share: float  # the preferred side's, of the win


class Examples:
    """Iterate over it once. `left_out` counts the episodes that are not used, by the reason."""

    def __init__(self, chosen: Chosen, options: ExportOptions) -> None:
        run, self._chosen, self._format = chosen.run, chosen, options.format
        settings = run.manifest.configuration
        run.require_values()
        if run.kind.has_set_questions:
            raise InputError(f"{run.folder} holds answers to set questions. Train on a run with tools, or on chats.")
        if settings.get("harness") == "text":
            raise InputError(
                f"{run.folder} was run with --harness text, whose prompt asks for calls as text, "
                "and these formats hold function calls. Export a run of another harness."
            )
        if settings.get("skill") and not options.keep_steering:
            raise InputError(
                f"{run.folder} has a skill, which cannot be taken out of its prompts. Add --keep-steering."
            )
        self._target = Target.of(map(run.suite.cases.__getitem__, run.manifest.repeats), options.value, options.ranking)
        self._steering = None if options.keep_steering else settings.get("steer")
        self._objection = next((each for each in chosen.objections if each.reason in OF_THE_SCORES), None)
        self.left_out: Counter[str] = Counter()

    def __iter__(self) -> Iterator[Example]:
        run, results = self._chosen.run, self._chosen.results
        for slot in self._chosen.slots:
            case = run.suite.cases[slot[0]]
            if not (side := self._target.side_in(case)):
                self.left_out["of other values"] += 1
            elif slot not in results:
                self.left_out["unscored or failed"] += 1
            elif self._objection and (self._objection.reason == "altered" or self._chosen.rests_on_judges(slot)):
                self.left_out[DISCREDITED] += 1
            elif flaw := _flaw(case, episode := run.episode(slot)):
                self.left_out[flaw] += 1
            else:
                *_, share = results[slot]
                yield Example(case, self._unsteered(episode), episode.steps, share if side == "A" else 1 - share)

    def conclude(self, kept: int, what: str, cure: str) -> None:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.left_out.most_common() if count)
        counts = f"of {len(self._chosen.slots):,} episodes" + (f". Left out: {reasons}" if reasons else "")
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
