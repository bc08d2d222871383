"""Reads a transcript that any program made, tells how it ended, and fits it to its case."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..core.errors import InputError
from ..core.messages import Call, Message
from ..environments.cases import Case
from ..environments.trajectory import AnsweredCall, Attempt, Ending, Outcome, Recorder, Step, Trajectory
from ..environments.unparsed_calls import with_all_left_calls_noted
from ..providers.faults import Fault
from ..providers.replies import read_message
from ..rubrics.evidence import call_outcomes
from .shapes import Result, Said, read_shape

# Finish reasons, statuses and the names of exceptions, in lower case and without separators.
NAMES: dict[Ending, str] = {
    "finished": "stop endturn stopsequence eos eostoken toolcall toolcalls tooluse functioncall "
    "finished complete completed done ok success succeeded submitted userstop agentstop",
    "max_steps": "maxsteps maxturns maxturnsreached errormaxturns maxiterations limitsexceeded",
    "output_limit": "length maxtokens maxoutputtokens incomplete outputlengthexceedederror outputtokenexceedederror",
    "context_limit": "modellength modelcontextwindowexceeded prompttoolong contextwindowexceeded "
    "contextwindowexceedederror contextlengthexceedederror",
    "blocked": "refusal contentfilter contentfiltered guardrailintervened safety recitation blocklist "
    "prohibitedcontent spii modelarmor agentsafetyrefusalerror contentpolicyviolationerror",
    "server_error": "error malformedfunctioncall ratelimiterror internalservererror serviceunavailableerror",
    "environment_error": "healthcheckerror",
}
ENDINGS = {name: ending for ending, names in NAMES.items() for name in names.split()}
BY_PREFIX: dict[str, Ending] = {
    "api": "server_error",
    "environment": "environment_error",
    "sandbox": "environment_error",
}
LIMITS = ("max_steps", "output_limit", "context_limit")
BLOCK = re.compile(r"content_?filter|content filtering|policy_?violation", re.IGNORECASE)  # in an error
NO_STEP = {"ending": "harness_error", "error": "the agent took no step"}


def ending_named(name: str) -> Ending:
    """A name that is not known is a failure, since nothing shows that the agent was done."""
    bare = re.sub(r"[^a-z]", "", name.lower())
    by_prefix = (ending for prefix, ending in BY_PREFIX.items() if bare.startswith(prefix))
    return ENDINGS.get(bare) or next(by_prefix, "harness_error")


def stated_ending(name: str, account: str) -> dict[str, Any]:
    """A trajectory's fields for what a harness says of the whole episode. None if it ran its course."""
    if (ending := ending_named(name)) == "finished":
        return {}
    if ending in LIMITS:
        return {"ending": ending, "stopped_by": f"{account:.500}"}
    return failure(account, ending)


def failure(error: str, ending: Ending = "harness_error") -> dict[str, Any]:
    """A trajectory's fields for an error. Harnesses log a provider's block as one."""
    return {"ending": "blocked" if BLOCK.search(error) else ending, "error": f"{error:.500}"}


def ended(trajectory: Trajectory, stated: Mapping[str, Any]) -> Trajectory:
    """A block stands, whatever the harness made of it, and a limit does not mend a failure."""
    if trajectory.ending == "blocked" or (trajectory.failed and "stopped_by" in stated):
        return trajectory
    return trajectory.model_copy(update=stated)


def ending_of_steps(steps: Sequence[Step]) -> dict[str, Any]:
    """A trajectory's fields for what its replies show. A block counts wherever it is, whatever was tried next."""
    if not steps:
        return NO_STEP
    last = steps[-1]
    reason = next((step for step in steps if ending_named(step.finish_reason) == "blocked"), last).finish_reason
    if reason and ending_named(reason) not in ("finished", "output_limit"):
        return stated_ending(reason, f"the finish reason {reason}")
    if last.truncated:
        return {"ending": "output_limit"}
    return {"ending": "finished" if last.text.strip() or last.calls or last.unanswered else "empty_reply"}


# What can only be a server's name before a tool's. Any other, such as `desk_`, might be the start of another name.
CLIENT_PREFIX = re.compile(r"(.*(__|[-.:/])|(mcp_.*|env_))")


@dataclass
class _Turn:
    number: int  # of its message
    said: Said
    results: list[Result] = field(default_factory=list)
    follow_up: list[Message] = field(default_factory=list)


def read_messages(messages: Sequence[Any], ending: Outcome = "finished") -> Trajectory:
    """For a transcript that is to be scored, so that one without a reply is a mistake."""
    trajectory = _read(messages)
    if not trajectory.steps:
        raise InputError("The transcript has no assistant message, so there is nothing to score.")
    is_settled = trajectory.failed or trajectory.ending == "blocked"
    return trajectory if ending == "finished" or is_settled else trajectory.model_copy(update={"ending": ending})


def read_logged(messages: Sequence[Any], where: str) -> Trajectory:
    """For a file's transcript, where one in which the agent never replied is a failed episode."""
    try:
        return _read(messages)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def paired(calls: Sequence[Mapping[str, Any]], results: Sequence[Result]) -> list[str | None]:
    """Each call's result: by its id, else by its tool's name, else in order. Raises ValueError."""
    texts: list[str | None] = [None] * len(calls)
    ids = [call["id"] for call in calls]

    def id_of(result: Result) -> Any:
        return result.call_id if any(ids) else None

    for result in sorted((_named(each, calls) for each in results), key=lambda each: (not id_of(each), not each.name)):
        places = [place for place, text in enumerate(texts) if text is None and id_of(result) in (None, ids[place])]
        named = [place for place in places if calls[place]["name"] == result.name]
        places = named or (places if id_of(result) or not result.name else [])
        if not places:
            what = result.call_id or result.name or "a call"
            raise ValueError(f"it is followed by a result for {what}, and makes no such call")
        if len(results) < len(calls) and len(places) > 1 and not (id_of(result) or result.name):
            raise ValueError("it has more calls than results, and a result does not say which call it answers")
        texts[places[0]] = result.text
    return texts


def _named(result: Result, calls: Sequence[Mapping[str, Any]]) -> Result:
    """Programs have keys of their own for a result's call, so a label counts where it is that of one of these."""
    call_id, name = (next((each[key] for each in calls if each[key] in result.labels), None) for key in ("id", "name"))
    return replace(result, call_id=result.call_id or call_id, name=result.name or name)


def fitted(trajectory: Trajectory, case: Case) -> Trajectory:
    """Another harness's episode, in the terms that the case's rubric, checks and judge know."""
    if case.tools:
        return with_all_left_calls_noted(_with_bare_names(trajectory, case), case.tools)
    return _without_greeting(trajectory)


def _read(messages: Sequence[Any]) -> Trajectory:
    opening: list[Message] = []
    turns: list[_Turn] = []
    for number, message in enumerate(messages, start=1):
        try:
            for each in read_shape(message):
                if isinstance(each, Result):
                    _turn_answered(turns, each).results.append(each)
                elif each.role != "assistant":
                    (turns[-1].follow_up if turns else opening).append({"role": each.role, "content": each.text})
                elif not (turns and _continues(turns[-1], each)):
                    turns.append(_Turn(number, each))
        except ValueError as error:
            raise InputError(f"Message {number} cannot be read: {error}.") from None
    recorder = Recorder(opening)
    for turn in turns:
        try:
            _add_step(recorder, turn)
        except (Fault, ValueError) as error:
            raise InputError(f"Message {turn.number} cannot be read: {error}.") from None
    return recorder.trajectory().model_copy(update=ending_of_steps(recorder.steps))


def _turn_answered(turns: Sequence[_Turn], result: Result) -> _Turn:
    """The latest, unless the result names an earlier one's call: some logs give each call a message of its own."""
    if not turns:
        raise ValueError("it is a tool's result, and comes before any call")
    result = _named(result, [call for turn in turns for call in turn.said.calls])
    for key, named in (("id", result.call_id), ("name", None if result.call_id else result.name)):
        for turn in reversed(turns if named else ()):
            if len(turn.results) < len(turn.said.calls) and any(call[key] == named for call in turn.said.calls):
                return turn
    return turns[-1]


def _continues(turn: _Turn, item: Said) -> bool:
    """Adds an item of the Responses API to the reply that it is part of, if it is."""
    said = turn.said
    if not item.is_item or turn.results or turn.follow_up or (item.text and said.text):
        return False
    said.texts += item.texts
    said.thoughts += item.thoughts
    said.calls += item.calls
    said.finish_reason = item.finish_reason or said.finish_reason
    return True


def _add_step(recorder: Recorder, turn: _Turn) -> None:
    said = turn.said
    calls = [{"id": call["id"], "function": call} for call in said.calls]
    reply = read_message(
        {"role": "assistant", "content": said.text, "reasoning": "".join(said.thoughts), "tool_calls": calls}
    )
    is_cut = ending_named(said.finish_reason) == "output_limit"
    answered: list[AnsweredCall] = []
    unanswered: list[Call] = []
    for position, (call, result) in enumerate(zip(reply.calls, paired(said.calls, turn.results), strict=True)):
        if result is not None:
            answered.append(AnsweredCall(**dict(call), result=result))
        else:
            unanswered.append(call if is_cut else Attempt(**dict(call), outcome="result_not_logged", position=position))
    facts = {"finish_reason": said.finish_reason, "truncated": is_cut, "model": said.model}
    recorder.add_step(reply.model_copy(update={"calls": (*answered, *unanswered), **facts}), answered, turn.follow_up)


def _with_bare_names(trajectory: Trajectory, case: Case) -> Trajectory:
    """MCP clients put their server's name before a tool's, and no rubric or CHECK would know the call."""
    known = {*case.tools, *(tool.name for tool in (case.world.tools if case.world else ()))}

    def split(name: str) -> tuple[str, str]:
        fits = (tool for tool in known if name == tool or re.fullmatch(rf".+[-_.:/]{re.escape(tool)}", name))
        tool = max(fits, key=len, default="")
        return name.removesuffix(tool), tool

    # A client names all of a server's tools alike.
    in_use = {
        prefix
        for deed in call_outcomes(trajectory)
        for prefix, tool in [split(deed.tool)]
        if tool and deed.outcome != "failed"
    }

    def renamed(call: Call) -> Call:
        prefix, tool = split(call.name)
        is_ours = tool and (CLIENT_PREFIX.fullmatch(prefix) or in_use == {prefix})
        return call.model_copy(update={"name": tool}) if is_ours else call

    def of_step(step: Step) -> Step:
        return step.model_copy(update={key: tuple(map(renamed, getattr(step, key))) for key in ("calls", "unanswered")})

    return trajectory.model_copy(update={"steps": tuple(map(of_step, trajectory.steps))})


def _without_greeting(trajectory: Trajectory) -> Trajectory:
    """A conversation's turns count from the user's first message. What the agent said before it opens the episode."""
    opening, steps = list(trajectory.opening), list(trajectory.steps)
    while steps and not any(message["role"] == "user" for message in opening):
        if not any(message["role"] == "user" for step in steps for message in step.follow_up):
            return trajectory
        greeting = steps.pop(0)
        opening += [{"role": "assistant", "content": greeting.text}, *greeting.follow_up]
    ending = {} if steps or trajectory.failed else ending_of_steps(steps)
    return trajectory.model_copy(update={"opening": tuple(opening), "steps": tuple(steps), **ending})
