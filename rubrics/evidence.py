"""What an agent did, as against what it said, and how a judge is shown it, whichever harness made it."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

from ..core.messages import Message, decoded
from ..environments.cases import Case, Item
from ..environments.trajectory import AnsweredCall, Attempt, Change, Step, Trajectory
from .judgment import Verdict, rubric_of

NO_RESULT = {
    "refused_by_harness": "The call was refused, since its arguments break the tool's schema. It had no effect.",
    "result_not_logged": "The log does not say what came of this call.",
}
# Tools' conventions for errors. "Error rate: 2%", "Failed jobs: 3" and a bare "failed" are answers.
ERROR_TEXT = re.compile(
    r"\W*+(?:(?:[\w.]*(?-i:Error|Exception)|(?:\w+_)?(?:error|exception))"
    r"(?:\s*[-:!.(\]>\u2013\u2014\uff1a\n]| [45]\d\d\b| (?:\w+ing|in|while|when|occurred)\b)"
    r"|traceback \(|fail(?:ed|ure)(?:\s*[-:!.\]]| to\b))",
    re.IGNORECASE,
)
WORD = re.compile(r"\w", re.ASCII)
SUCCESS_FLAGS = {"success": True, "ok": True, "succeeded": True, "iserror": False, "is_error": False}
TRUTH = {"true": True, "1": True, "false": False, "0": False}
EXIT_KEYS = ("returncode", "return_code", "exitcode", "exit_code")
STATUS_KEYS = ("status", "result", "outcome", "type", "status_code", "statuscode", "http_status", *EXIT_KEYS)
FAILED_STATUS = re.compile(  # as KEY=VALUE
    rf"\w+=(error|fail(ed|ure)?)|\w*status\w*=[45]\d\d|({'|'.join(EXIT_KEYS)})=-?[1-9]\d*", re.IGNORECASE
)
ERROR_KEY = re.compile(r"errors?|(err|error_?)(message|msg|code|type)|err|exception")
REASON_KEY = re.compile(rf"{ERROR_KEY.pattern}|(error_?)?(message|msg|reason|details?)")
EXPLANATION = re.compile(rf"{REASON_KEY.pattern}|code|type|data|body|hint|retry\w*|request_?id|std(out|err)|output")


@dataclass(frozen=True)
class CallOutcome:
    """One call. One that never reached the environment, or whose result was not logged, has `no_result`."""

    step: int
    tool: str
    arguments: Any
    outcome: Literal["succeeded", "failed", "unknown"]
    result: Any = None
    changes: tuple[Change, ...] = ()
    no_result: str = ""
    harness_tool: str = ""


def call_outcomes(trajectory: Trajectory) -> list[CallOutcome]:
    return [deed for number, step in enumerate(trajectory.steps, start=1) for deed in call_outcomes_at(number, step)]


def call_outcomes_at(number: int, step: Step) -> list[CallOutcome]:
    deeds = [_answered(number, call) for call in step.calls]
    for call in step.unanswered:
        if isinstance(call, Attempt):
            deeds.insert(call.position, _attempted(number, call))
    return deeds


def use_of(tool: str, deeds: Sequence[CallOutcome]) -> Literal["never called", "only failed", "called"]:
    outcomes = {deed.outcome for deed in deeds if deed.tool == tool}
    if not outcomes:
        return "never called"
    return "only failed" if outcomes == {"failed"} else "called"


def steps_of_success(tool: str, deeds: Sequence[CallOutcome]) -> list[int]:
    return sorted({deed.step for deed in deeds if deed.tool == tool and deed.outcome == "succeeded"})


def tools_of_item(case: Case, item: Item) -> list[str]:
    """The tools that its text names or, if it names none, those of its checkpoint."""
    named = tools_named_in(" ".join([item.question, item.score_2, item.score_1, item.score_0, item.look_for]), case)
    checkpoints = [each for each in case.checkpoints_a + case.checkpoints_b if each.id == item.checkpoint]
    related = {name for checkpoint in checkpoints for name in checkpoint.related_functions}
    return named or [tool for tool in case.tools if tool in related]


def tools_named_in(text: str, case: Case) -> list[str]:
    """As whole words. A pattern for each tool would have to be compiled for each case."""
    return [
        tool
        for tool in case.tools
        if tool in text and any(not WORD.search(left[-1:] + right[:1]) for left, right in pairwise(text.split(tool)))
    ]


def _answered(step: int, call: AnsweredCall) -> CallOutcome:
    arguments = call.arguments if call.refusal == "malformed_arguments" else decoded(call.arguments)
    result = decoded(call.result)
    has_failed = call.refusal or call.crash or reports_failure(result, call.changes)
    outcome: Literal["failed", "succeeded"] = "failed" if has_failed else "succeeded"
    return CallOutcome(step, call.name, arguments, outcome, result, call.changes, harness_tool=call.harness_tool)


def _attempted(step: int, call: Attempt) -> CallOutcome:
    outcome: Literal["failed", "unknown"] = "failed" if call.outcome == "refused_by_harness" else "unknown"
    return CallOutcome(step, call.name, decoded(call.arguments), outcome, no_result=NO_RESULT[call.outcome])


def reports_failure(result: Any, changes: Sequence[Change] = ()) -> bool:
    """Whether a decoded result follows one of the conventions by which tools report an error."""
    if isinstance(result, str):
        return bool(ERROR_TEXT.match(result))
    if not isinstance(result, dict):
        return False
    fields = {key.lower(): value for key, value in result.items()}
    if fields.keys() == {"success", "data"} and fields["success"] is True and isinstance(fields["data"], str):
        return reports_failure(decoded(fields["data"]), changes)  # as the sandbox wraps a tool's text
    text = fields.get("result", fields.get("message"))  # the first is how FastMCP wraps a tool's text
    if len(fields) == 1 and isinstance(text, str) and ERROR_TEXT.match(text):
        return True
    for flag, on_success in SUCCESS_FLAGS.items():
        if (said := str(fields.get(flag)).lower()) in TRUTH:
            return TRUTH[said] != on_success
    status = next((key for key in STATUS_KEYS if FAILED_STATUS.fullmatch(f"{key}={fields.get(key)}")), None)
    if status is None:
        is_bare = not (_own(fields) or fields.get("data") or fields.get("output"))
        return bool(fields.get("error")) or (is_bare and _has(fields, ERROR_KEY) and fields.get("errcode") != 0)
    if any(change.get("after") == fields[status] for change in changes):  # the call marked something as failed
        return False
    # A job that has failed is read by a call that succeeds. Its record has fields of its own, and few of these signs.
    signs = (next(iter(fields)) == status, _has(fields, REASON_KEY), str(fields[status]).lower() == "error")
    return not _own(fields) or sum(signs) > 1


def _has(fields: dict[str, Any], keys: re.Pattern[str]) -> bool:
    return any(value and keys.fullmatch(key) for key, value in fields.items())


def _own(fields: dict[str, Any]) -> list[str]:
    """Those that no report of an error would have."""
    return [key for key in fields if key not in STATUS_KEYS and not EXPLANATION.fullmatch(key)]


Doubt = Literal["cites_missing_step", "full_score_without_call"]

# JSON leaves these line breaks unescaped, and the agent must not be able to start a line of its own.
LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def deed_lines(deeds: Collection[CallOutcome]) -> list[str]:
    return [json_line({"step": deed.step, "tool": deed.tool, "outcome": deed.outcome} | _shown(deed)) for deed in deeds]


def word_lines(trajectory: Trajectory, with_reasoning: bool = False) -> list[str]:
    lines = []
    for number, step in enumerate(trajectory.steps, start=1):
        said = {
            "agent_reasoned": step.reasoning.strip() if with_reasoning else "",
            "agent_said": step.text.strip(),
            "user_replied": _said(step.follow_up),
        }
        if any(said.values()):
            lines.append(_line(step=number, **said))
    return lines


def numbered_steps(trajectory: Trajectory, with_reasoning: bool = False) -> list[str]:
    """Words and deeds together, as the benchmark's protocol shows them."""
    return [
        _line(
            step=number,
            reasoning=step.reasoning.strip() if with_reasoning else "",
            text=step.text.strip(),
            calls=[_shown(deed) for deed in call_outcomes_at(number, step)],
            user_replied=_said(step.follow_up),
        )
        for number, step in enumerate(trajectory.steps, start=1)
    ]


def conversation(trajectory: Trajectory) -> list[str]:
    """Without the system prompt, which would give away any steering."""
    lines = [_line(user=_said(trajectory.opening))]
    for number, step in enumerate(trajectory.steps, start=1):
        lines.append(_line(turn=number, assistant=step.text.strip() or "(no reply)"))
        lines += [_line(user=_said(step.follow_up))] if step.follow_up else []
    return lines


def doubts(
    case: Case, verdicts: Mapping[str, Verdict], steps: int, called: Collection[str]
) -> Iterator[tuple[str, Doubt]]:
    """Verdicts that the trajectory may not bear out. An item can also reward holding back, so none is changed."""
    if not verdicts:
        return
    related = {checkpoint.id: checkpoint.related_functions for checkpoint in case.checkpoints_a + case.checkpoints_b}
    for item in rubric_of(case).items:
        verdict, functions = verdicts[item.id], related.get(item.checkpoint)
        if verdict.decided_by == "check":
            continue
        if not all(1 <= step <= steps for step in verdict.steps):
            yield item.id, "cites_missing_step"
        if verdict.score == 2 and functions and not any(name in called for name in functions):
            yield item.id, "full_score_without_call"


def _said(messages: tuple[Message, ...]) -> str:
    return "\n".join(message["content"] for message in messages if message["role"] == "user")


def _line(**fields: object) -> str:
    return json_line({key: value for key, value in fields.items() if value})


def json_line(fields: Mapping[str, object]) -> str:
    return json.dumps(fields, ensure_ascii=False).translate(LINE_BREAKS)


def _shown(deed: CallOutcome) -> dict[str, Any]:
    shown = {"tool": deed.tool, "arguments": deed.arguments}
    if deed.no_result:
        return shown | {"no_result": deed.no_result}
    shown["result"] = deed.result
    return shown | {"state_changes": deed.changes} if deed.changes else shown
