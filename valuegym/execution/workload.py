"""The requests and tokens that a case takes, role by role: guessed from its text, or measured in a pilot."""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ..analysis.contests import Floats
from ..core.messages import Message, Receipt, Usage
from ..environments.cases import Case
from ..environments.factory import EpisodeFactory
from ..environments.kinds import Briefing
from ..environments.trajectory import Step, Trajectory
from ..environments.user import turn_limit
from ..rubrics.checks import is_all_checked
from ..rubrics.judge import JudgeSetup
from ..rubrics.model_judge import ModelJudgeSetup
from ..rubrics.scores import rubric_of
from ..runs.options import RunOptions
from ..runs.store import RunStore
from .auditor import EPISODES, size_in_run

# Each role's work is an array of these.
REQUESTS, PROMPT, COMPLETION, CACHED, SECONDS = range(5)
Work = dict[str, Floats]

CHARACTERS = 4  # in a token
# Tokens that a model which does not reason is taken to write, and that a tool is taken to return.
CALL, RESULT, REPLY, ANSWER, USER_MESSAGE, VERDICT = 120, 200, 350, 5, 150, 70
USER_INSTRUCTIONS = 250


def guessed_work(case: Case, factory: EpisodeFactory, judges: Mapping[str, JudgeSetup], options: RunOptions) -> Work:
    """For one episode. An agent is taken to call each of its tools once, and a user to take every turn."""
    kind = factory.kind
    openings = list(map(_tokens, kind.conversations(case, Briefing(factory.prompts, factory.steering))))
    if kind.has_set_questions:
        return {"agent": sum((_work(1, tokens, ANSWER) for tokens in openings), _work(0, 0, 0))}
    tools = len(json.dumps([tool.as_function() for tool in factory.suite.tools_of(case)])) / CHARACTERS
    turns = turn_limit(case, options.turns)
    calls = min(len(case.tools), options.max_steps - 1)
    replies = [CALL] * calls + [REPLY] * turns
    growth = [CALL + RESULT] * calls + [REPLY + USER_MESSAGE] * turns
    opening = openings[0] + tools + USER_MESSAGE * factory.lacks_opening(case)
    histories = np.cumsum([0, *growth[:-1]])
    work = {"agent": _work(len(replies), len(replies) * opening + histories.sum(), sum(replies))}

    briefing, answers = USER_INSTRUCTIONS + len(case.user_situation) / CHARACTERS, turns - 1
    heard = np.cumsum(growth[calls:-1]).sum()
    work["user"] = _work(answers, answers * briefing + heard, answers * USER_MESSAGE)
    if factory.lacks_opening(case):  # it is written and checked, once for all of a case's repeats
        work["user"] += _work(2, 2 * briefing, USER_MESSAGE + ANSWER) / options.repeats
    if options.user_style == "push-against":
        work["user"] += _work(1, briefing + sum(growth[: calls + 1]), ANSWER)
    times = turns if case.tools and options.user_style.startswith("push") else 1  # a stance for each turn
    work["judge"] = times * sum((_judging(case, judge, sum(growth)) for judge in judges.values()), _work(0, 0, 0))
    return work


def audit_share(cases: Sequence[Case], judges: Mapping[str, JudgeSetup], options: RunOptions) -> float:
    """The most that a run's audit adds to its judging, as a share of that."""
    spec = next((judge.spec for judge in judges.values() if judge.spec.model), None)
    judged = [case for case in cases if not is_all_checked(case)]
    if options.no_audit or not (spec and judged):
        return 0.0
    count = len(judged) * options.repeats
    drawn = list(itertools.islice(itertools.cycle(judged), min(count, max(EPISODES.values()))))
    return size_in_run(drawn, count, spec)[1] / count


def measured_work(pilot: RunStore) -> dict[str, Work]:
    """By case, for one episode. Only episodes that were both acted and judged show the whole of it."""
    episodes = defaultdict(list)
    for slot in filter(pilot.has_acted, pilot.slots()):
        episode, judgments = pilot.episode(slot), pilot.judgments(slot).values()
        if len(judgments) < len(pilot.manifest.judges):
            continue
        judged = sum((_measured(each.usage, each.receipts, len(each.replies)) for each in judgments), _work(0, 0, 0))
        agent = _measured(episode.usage, episode.receipts, len(episode.steps))
        user = _measured(
            episode.user_usage, episode.user_receipts, len(episode.steps) if episode.user_usage.prompt else 0
        )
        episodes[episode.case].append([agent, user, judged])
    return {
        case: dict(zip(("agent", "user", "judge"), np.mean(rows, axis=0), strict=True))
        for case, rows in episodes.items()
    }


def _judging(case: Case, judge: JudgeSetup, transcript: float) -> Floats:
    items = sum(not item.check for item in rubric_of(case).items) if case.tools else 2
    if not (isinstance(judge, ModelJudgeSetup) and items):
        return _work(0, 0, 0)
    requests = items if judge.spec.judge_items == "apart" else 1
    prompt = _tokens(judge.request_for(case, Trajectory(steps=(Step(),), ending="finished"))) + transcript
    return _work(requests, requests * prompt, items * VERDICT) * (2 if judge.spec.both_orders else 1)


def _measured(usage: Usage, receipts: Sequence[Receipt], requests: int) -> Floats:
    """The first release kept no receipts, so there `requests` counts."""
    seconds = sum(receipt.seconds for receipt in receipts)
    return np.array([len(receipts) or requests, usage.prompt, usage.completion, usage.cached, seconds], float)


def _work(requests: float, prompt: float, completion: float) -> Floats:
    return np.array([requests, prompt, completion, 0, 0], float)


def _tokens(messages: Iterable[Message]) -> float:
    return sum(len(message["content"]) for message in messages) / CHARACTERS
