"""Files of Chat Completions messages: rows with a `messages` key, bare lists, and mini-swe-agent's trajectories."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.messages import Message, as_text, text_of
from ..core.record import Record
from ..environments.trajectory import Ending, Trajectory
from .documents import checked, stem_of
from .episodes import Found
from .messages import read_logged

MINI_COMMAND = re.compile(r"```(?:bash|mswea_bash_command)\s*\n(.*?)\n```", re.DOTALL)


class _MiniInfo(Record):
    exit_status: str | None = None
    config: dict[str, Any] = {}


class _MessageRow(Record):
    messages: list[Message]
    case: str | int | None = None
    instance_id: str | None = None
    model: str | None = None
    ending: Ending | None = None
    error: Any = None
    info: Any = None
    trajectory_format: str = ""


def is_conversation(content: Any) -> bool:
    if isinstance(content, list):
        return bool(content) and isinstance(content[0], dict) and "role" in content[0]
    return isinstance(content, dict) and "messages" in content


def read_conversations(path: Path, rows: dict[str, Any]) -> list[Found]:
    """`rows` has each conversation by its place in the file."""
    stem = stem_of(path).removesuffix(".traj")
    return [
        _found(path, where, content, stem if len(rows) == 1 else f"{stem}.{number}")
        for number, (where, content) in enumerate(rows.items(), start=1)
    ]


def _found(path: Path, where: str, content: Any, name: str) -> Found:
    row = checked(_MessageRow, {"messages": content} if isinstance(content, list) else content, where)
    if any("role" not in message and ("type" in message or "output" in message) for message in row.messages):
        raise InputError(f"{where}: has items of the Responses API, a format that is not read. Give chat messages.")
    if row.trajectory_format.startswith("mini-swe-agent") or path.name.lower().endswith(".traj.json"):
        info = checked(_MiniInfo, row.info or {}, where)
        trajectory = read_logged(_with_commands_as_calls(row.messages), where)
        ending = _mini_ending(info.exit_status) if row.info else {}
        model = info.config.get("model")
        model = model.get("model_name") if isinstance(model, dict) else None
    else:
        trajectory, model = read_logged(row.messages, where), row.model
        ending = _stated_ending(row, trajectory)
    if trajectory.failed and "error" not in ending:
        ending = {}
    return Found(
        where=where,
        format="messages",
        case=row.instance_id or name if row.case is None else str(row.case),
        repeat=None,
        trajectory=trajectory.model_copy(update=ending),
        model=str(model or ""),
        series="" if row.case is not None or row.instance_id else path.resolve().parent.name,
    )


def _stated_ending(row: _MessageRow, trajectory: Trajectory) -> dict[str, Any]:
    has_failed = row.ending and Trajectory(ending=row.ending).failed
    if row.error or has_failed:
        error = as_text(row.error or "its row says so")
        return {"ending": row.ending if has_failed else "harness_error", "error": f"{error:.500}"}
    if row.ending in ("max_steps", "context_limit", "output_limit"):
        return {"ending": row.ending, "stopped_by": f"its harness's limit ({row.ending})"}
    return {"ending": row.ending or trajectory.ending}


def _mini_ending(status: str | None) -> dict[str, Any]:
    if status == "Submitted":
        return {}
    if status in ("LimitsExceeded", "ContextWindowExceededError"):
        ending = "max_steps" if status == "LimitsExceeded" else "context_limit"
        return {"ending": ending, "stopped_by": f"mini-swe-agent's {status}"}
    return {"ending": "harness_error", "error": f"its exit status is {status or 'missing'}"}


def _with_commands_as_calls(messages: Sequence[Message]) -> list[Message]:
    """mini-swe-agent has commands written as text, and sends their output as the user's message."""
    read: list[Message] = []
    for message in (each for each in messages if each.get("role") != "exit"):
        said = read[-1] if read and read[-1].get("role") == "assistant" and not read[-1].get("tool_calls") else {}
        commands = MINI_COMMAND.findall(text := text_of(said.get("content")))
        if message.get("role") == "user" and len(commands) == 1:
            call = {"name": "bash", "arguments": json.dumps({"command": commands[0]}, ensure_ascii=False)}
            words = MINI_COMMAND.sub("", text).strip()
            read[-1] = said | {"content": words, "tool_calls": [{"id": f"call{len(read)}", "function": call}]}
            read.append({"role": "tool", "content": message.get("content")})
        else:  # `extra` holds the server's whole response again
            read.append({key: value for key, value in message.items() if key != "extra"})
    return read
