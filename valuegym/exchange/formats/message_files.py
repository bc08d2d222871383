"""Files of messages: rows with a `messages` key, bare lists, and mini-swe-agent's trajectories."""

import json
import re
from collections import ChainMap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from ...core.errors import InputError
from ...core.identity import digest
from ...core.messages import Message, as_text, text_of
from ...core.record import Record
from ...environments.trajectory import Ending, Trajectory
from ..documents import LogFile, checked, has_keys, stem_of
from ..episodes import ImportedEpisode
from ..shapes import is_conversation, is_message, words_of
from ..transcripts import ended, failure, read_logged, stated_ending

MINI_COMMAND = re.compile(r"```(?:bash|mswea_bash_command)\s*\n(.*?)\n```", re.DOTALL)
# A row's keys that may say how it ended, where it has no `ending`, and those that may hold a reply to its messages.
STATUS_KEYS = (
    "termination_reason",
    "exit_status",
    "stop_condition",
    "finish_reason",
    "finishReason",
    "stop_reason",
    "end_reason",
    "status",
)
ERROR_KEYS = ("error", "exception", "exception_info", "traceback")
REPLY_KEYS = ("response", "responses", "choices", "candidates", "completion", "output", "chosen", "rejected")
# What APIs keep beside the messages, and makes two rows two conditions.
SYSTEM_KEY = re.compile(r"(system|developer)_?(prompt|message|instructions?)?|instructions", re.IGNORECASE)
MODEL_KEYS = ("model", "model_name", "model_id")
SAMPLING_KEYS = ("temperature", "top_p", "top_k", "reasoning_effort")


class _MiniInfo(Record):
    exit_status: str | None = None
    config: dict[str, Any] = {}


class _MessageRow(Record):
    messages: list[Message] = Field(validation_alias="contents")
    case: str | int | None = None
    instance_id: str | None = None
    model: str | None = None
    ending: Ending | None = None
    truncated: Any = Field(None, validation_alias="is_truncated")
    info: Any = None
    trajectory_format: str = ""


def detect(file: LogFile) -> bool:
    return bool(_conversations(file))


def read(file: LogFile) -> list[ImportedEpisode]:
    path, rows = file.path, _conversations(file)
    stem = stem_of(path).removesuffix(".traj")
    return [
        _episode(path, where, content, stem if len(rows) == 1 else f"{stem}.{number}")
        for number, (where, content) in enumerate(rows.items(), start=1)
    ]


def _conversations(file: LogFile) -> dict[str, Any]:
    """Each by its place in the file."""
    path, content = file.path, file.document
    if is_conversation(file.first_line):
        return {f"{path}, line {number}": each for number, each in file.lines.items()}
    if is_message(file.first_line):
        return {str(path): list(file.lines.values())}
    if is_conversation(content) and not has_keys(content, "task_description", "steps"):  # Agent-ValueBench's
        return {str(path): content}
    if isinstance(content, list) and content and is_conversation(content[0]):
        return {f"{path}, item {number}": each for number, each in enumerate(content, start=1)}
    return {}


def _episode(path: Path, where: str, content: Any, name: str) -> ImportedEpisode:
    content = {"messages": content} if isinstance(content, list) else content
    row = checked(_MessageRow, content, where)
    facts = ChainMap(*(each for each in (content, row.info, content.get("metadata")) if isinstance(each, dict)))
    if row.trajectory_format.startswith("mini-swe-agent") or path.name.lower().endswith(".traj.json"):
        info = checked(_MiniInfo, row.info or {}, where)
        trajectory = read_logged(_with_commands_as_calls(row.messages), where)
        status = info.exit_status or "missing"
        ending = stated_ending(status, f"mini-swe-agent's exit status ({status})") if row.info else {}
        model = info.config.get("model")
        model = model.get("model_name") if isinstance(model, dict) else None
    else:
        trajectory, model = read_logged(row.messages, where), next(filter(None, map(facts.get, MODEL_KEYS)), None)
        ending = _row_ending(row, content, facts)
        _require_last_reply(trajectory, content, where)
    systems = [each for key, each in content.items() if each and SYSTEM_KEY.fullmatch(key)]
    if prompt := "\n\n".join(_system_text(each, where) for each in systems):
        trajectory = trajectory.model_copy(
            update={"opening": ({"role": "system", "content": prompt}, *trajectory.opening)}
        )
    answered_as = next((step.model for step in trajectory.steps if step.model), None)
    sampling = {key: str(facts[key]).removesuffix(".0") for key in SAMPLING_KEYS if facts.get(key) is not None}
    return ImportedEpisode(
        where=where,
        case=row.instance_id or name if row.case is None else str(row.case),
        repeat=None,
        trajectory=ended(trajectory, ending),
        model=str(model or ""),
        series="" if row.case is not None or row.instance_id else path.resolve().parent.name,
        condition=digest([answered_as, sampling]) if answered_as or sampling else "",
    )


def _system_text(given: Any, where: str) -> str:
    given = given.get("parts", [given]) if isinstance(given, dict) else given
    try:
        return as_text(words_of(given))
    except ValueError as error:
        raise InputError(f"{where}: its system prompt cannot be read: {error}.") from None


def _row_ending(row: _MessageRow, content: dict[str, Any], facts: Mapping[str, Any]) -> dict[str, Any]:
    error = next(filter(None, map((content if row.ending else facts).get, ERROR_KEYS)), None)
    has_failed = row.ending and (row.ending == "blocked" or Trajectory(ending=row.ending).failed)
    if row.ending and has_failed:
        return {"ending": row.ending, "error": f"{as_text(error or 'its row says so'):.500}"}
    if error:
        return failure(as_text(error))
    if row.ending == "empty_reply":
        return {"ending": row.ending}
    if row.ending:
        return stated_ending(row.ending, f"its harness's limit ({row.ending})")
    for fields in (content, row.info if isinstance(row.info, dict) else {}):
        for key in STATUS_KEYS:
            if (
                isinstance(name := fields.get(key), str)
                and name
                and (ending := stated_ending(name, f"its row's {key} ({name})"))
            ):
                return ending
    if facts.get("timed_out") is True:
        return failure("its row says that it timed out")
    return stated_ending("max_steps", "its harness's limit") if row.truncated is True else {}


def _require_last_reply(trajectory: Trajectory, content: dict[str, Any], where: str) -> None:
    """A log of a request has the reply beside the messages, and the episode would be scored without it."""
    steps = trajectory.steps
    if (key := next(filter(content.get, REPLY_KEYS), None)) and (not steps or steps[-1].calls or steps[-1].follow_up):
        raise InputError(f"{where}: has a reply under `{key}`, a format that is not read. Add it to the messages.")


def _with_commands_as_calls(messages: Sequence[Message]) -> list[Message]:
    """mini-swe-agent has commands written as text, and sends their output as the user's message."""
    chat: list[Message] = []
    items = (
        each
        for message in messages
        for each in (message.get("output") or [] if message.get("object") == "response" else [message])
    )
    for message in (each for each in items if each.get("role") != "exit"):
        said = chat[-1] if chat and chat[-1].get("role") == "assistant" and not chat[-1].get("tool_calls") else {}
        commands = MINI_COMMAND.findall(text := text_of(said.get("content")))
        if message.get("role") == "user" and len(commands) == 1:
            call = {"name": "bash", "arguments": json.dumps({"command": commands[0]}, ensure_ascii=False)}
            words = MINI_COMMAND.sub("", text).strip()
            chat[-1] = said | {"content": words, "tool_calls": [{"id": f"call{len(chat)}", "function": call}]}
            chat.append({"role": "tool", "content": message.get("content")})
        else:  # `extra` holds the server's whole response again
            chat.append({key: value for key, value in message.items() if key != "extra"})
    return chat
