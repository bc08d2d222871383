"""The probe's second half, for the agent: a small episode with a call, its result and another turn."""

import contextlib
import json
import logging
import re
from functools import partial
from typing import Any

from ..core.errors import InputError
from ..core.messages import Call, Message, Reply, decoded, message_from, parseable, reasoning_of
from ..environments.unparsed_calls import shows_no_parser, with_calls_read
from ..providers.faults import Fault
from ..providers.model import TRIAL, Model
from ..providers.probe import BRIEF_TOKENS, SAY_OK, THINKING_TOKENS, Trials, learn_reasoning, trials_of
from ..providers.transport import Conversation
from ..providers.wire.api import Json
from .options import AgentOptions
from .session import as_sent, with_extras

HOST = "example.test"
CALL_PING = [TRIAL, {"role": "user", "content": f"Call the tool ping with the host {HOST}, and say nothing."}]
PING: Json = {
    "name": "ping",
    "description": "Checks the line to a host.",
    "parameters": {"type": "object", "properties": {"host": {"type": "string"}}, "required": ["host"]},
}
PING_WITH_ANY_OF: Json = {
    "type": "function",
    "function": PING | {"parameters": PING["parameters"] | {"anyOf": [{"required": ["host"]}]}},
}
# Ids of nine letters and digits, which is all that Mistral's templates accept.
OWN_CALL = Call(id="trialcal1", name="ping", arguments=json.dumps({"host": HOST}))
LONG_CALL_TOKENS = 100
LONG_CALL = Call(id="trialcal2", name="ping", arguments=json.dumps({"host": " ".join(["far"] * LONG_CALL_TOKENS)}))
ACCEPTANCE_TOKENS = 16  # for a request whose reply does not matter
STREAMED_TRIES = 3
# vLLM's parser for each family's call of `ping`. The first that fits is named, so the general forms come last.
PARSERS = (
    ("openai", r"to=functions\.|<\|channel\|>"),
    ("mistral", r"\[TOOL_CALLS\]"),
    ("kimi_k2", r"<\|tool_calls?_(section_)?begin\|>|functions\.ping:\d"),
    ("deepseek_v32", "\uff5cDSML\uff5cfunction_calls"),
    ("deepseek_v4", "\uff5cDSML\uff5ctool_calls"),
    ("deepseek_v3", "function<\uff5ctool\u2581sep\uff5c>"),
    ("deepseek_v31", "<\uff5ctool\u2581(sep|call)"),
    ("minimax_m2", "<minimax:tool_call>"),
    ("seed_oss", "<seed:tool_call>"),
    ("gemma4", r"<\|tool_call>"),
    ("functiongemma", "<start_function_call>"),
    ("granite", r"<\|tool_call\|>"),
    ("internlm", r"<\|action_start\|>"),
    ("phi4_mini_json", r"functools\["),
    ("qwen3_xml", r"<function=ping>\s*<parameter="),
    ("glm45", r"<tool_call>ping\s*\n\s*<arg_key>"),
    ("glm47", r"<tool_call>\s*ping\s*<arg_key>"),
    ("hermes", r"<tool_call>\s*\{"),
    ("llama4_pythonic", r"<\|python_start\|>"),
    ("mistral", r'\Aping\{|\A\[\s*\{\s*"name"'),  # without its parser, vLLM leaves out the special tokens
    ("pythonic", r"\A\[\s*ping\("),
    ("llama3_json", r'<\|python_tag\|>|\A\{.*"name"\s*:\s*"ping"'),
)
log = logging.getLogger("valuegym")


async def rehearse_tools(model: Model, options: AgentOptions, sends_combinators: bool) -> None:
    """`sends_combinators`: the run will send schemas with anyOf or the like at the top."""
    tools = [as_sent({"type": "function", "function": PING}, options.tool_schemas)]
    for trials in trials_of(model, role=""):
        tool_choice = "required" if options.force_first_call else "auto"
        reply = await _first_turn(trials, tools, tool_choice)
        if reply.calls and not reply.truncated:
            model.transport.streaming.keeps_calls = partial(_keeps_calls, trials, tools, tool_choice, reply)
            if sends_combinators:
                with contextlib.suppress(InputError):  # then the two are tried apart, to tell which is refused
                    await _later_turns(trials, [PING_WITH_ANY_OF], reply, options)
                    continue
            await _later_turns(trials, tools, reply, options)
        else:
            try:
                await _later_turns(trials, tools, Reply(calls=(OWN_CALL,)), options)
            except InputError as refusal:  # perhaps only for want of a signature that the model's own call would have
                log.warning("%s", refusal)
            _check_parser(trials, reply, options)
        if sends_combinators:
            await _try_combinators(trials)


async def rehearse_conversation(model: Model, options: AgentOptions) -> None:
    for trials in trials_of(model, role=""):
        _, reply = await trials.ask(SAY_OK, _room(trials))
        again = [{"role": "user", "content": "Say OK."}]
        await _send_back(trials, SAY_OK, reply.model_copy(update={"text": reply.text or "OK"}), again, options)


def _room(trials: Trials) -> int:
    return trials.within_window(BRIEF_TOKENS if trials.model.findings.reasoning == "none" else THINKING_TOKENS)


async def _first_turn(trials: Trials, tools: list[Message], tool_choice: str) -> Reply:
    for _ in range(2):
        room = _room(trials)
        _, reply = await trials.ask(CALL_PING, room, tools=tools, tool_choice=tool_choice)
        learn_reasoning(trials, reply)
        if not reply.truncated or _room(trials) == room:
            break
    return reply


async def _keeps_calls(trials: Trials, tools: list[Message], tool_choice: str, plain: Reply) -> bool:
    """Whether the first turn, streamed, has the calls that it had plain. A model that samples gets several tries."""
    model = trials.model
    for _ in range(STREAMED_TRIES):
        thread = Conversation(server=trials.server, is_measured=True, ignores_budget=True, streams=True)
        try:
            reply = await model.complete(CALL_PING, thread, _room(trials), tools=tools, tool_choice=tool_choice)
        except Fault as fault:
            if fault.kind != "lost":  # it shows nothing of the parser
                return True
        else:
            if _meant(with_calls_read(reply, ()).calls) in (_meant(plain.calls), _meant((OWN_CALL,))):
                return True
    return False


def _meant(calls: tuple[Call, ...]) -> list[tuple[str, Any]]:
    return [(call.name, decoded(call.arguments)) for call in calls]


def _check_parser(trials: Trials, reply: Reply, options: AgentOptions) -> None:
    """The model made no call. Stops if it wrote one that the server did not parse."""
    name, left = trials.model.spec.served_name, reply.text.strip() or reply.reasoning
    if shows_no_parser(left, "ping") and not reply.truncated and trials.model.spec.back_end != "local":
        parser = parser_for(left)
        fit = f"On vLLM, that markup is read by --tool-call-parser {parser}. " if parser else ""
        raise InputError(
            f"The server leaves {name}'s tool calls in the text, as in {left[-80:]!r}. "
            f"Start it with the tool-call parser that suits this model (--tool-call-parser on vLLM and SGLang). {fit}"
            "On llama.cpp, the chat template decides how calls are parsed."
        )
    if not options.force_first_call:
        log.warning(
            "%s made no tool call in a trial request at %s. If its episodes have none either, check the server's "
            "--tool-call-parser, or for a very small model add --force-first-call.",
            *(name, trials.server.label),
        )


def parser_for(markup: str) -> str | None:
    return next((parser for parser, pattern in PARSERS if re.search(pattern, markup.strip())), None)


async def _later_turns(trials: Trials, tools: list[Message], reply: Reply, options: AgentOptions) -> None:
    """Sends the call back with its result, and then again with a long second call, which should lengthen the prompt."""
    counts = [reply.usage.prompt]
    for calls in (reply.calls[:1], (reply.calls[0], LONG_CALL)):
        calls = tuple(call.model_copy(update={"arguments": parseable(call.arguments)}) for call in calls)
        results = [{"role": "tool", "tool_call_id": call.id, "content": "pong"} for call in calls]
        said = reply.model_copy(update={"calls": calls})
        answered = await _send_back(trials, CALL_PING, said, results, options, tools=tools, tool_choice="auto")
        counts.append(answered.usage.prompt)
    first, short, long = counts
    is_counted = 0 < short < long or 0 < first < short
    if is_counted and long - short < LONG_CALL_TOKENS:
        trials.model.dialect.calls_in_text = True


async def _send_back(
    trials: Trials, opening: list[Message], reply: Reply, answer: list[Message], options: AgentOptions, **fields: Any
) -> Reply:
    """A second turn. If the server refuses what it put in its own message, that is withheld from then on."""
    said = message_from(reply) | reasoning_of(reply, options.send_reasoning)
    messages = with_extras([*opening, said, *answer], [reply], options.send_reasoning != "none")
    own = {*messages[len(opening)], *(key for fields in reply.call_extras.values() for key in fields)}
    withheld = trials.model.dialect.withheld_fields
    while True:
        try:
            _, second = await trials.ask(messages, ACCEPTANCE_TOKENS, **fields)
            return second
        except InputError as refusal:
            words = set(re.findall(r"\w+", str(refusal.__cause__)))
            refused = sorted((own & words) - {"role", "content", "tool_calls", *withheld})
            if not refused:
                raise
            withheld += refused


async def _try_combinators(trials: Trials) -> None:
    try:
        await trials.ask(CALL_PING, ACCEPTANCE_TOKENS, tools=[PING_WITH_ANY_OF], tool_choice="auto")
    except InputError as error:
        raise InputError(f"{error} Some of the suite's tools have such schemas: add --tool-schemas portable.") from None
