"""The names that a shell case's checks get: its files, their diff, the commands, and commands of their own."""

import binascii
import builtins
import difflib
import fnmatch
import json
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from types import SimpleNamespace
from typing import Any

from .world import evaluate

Entry = dict[str, Any]
MOST_COMPARED_BYTES = 2 << 20


def content_of(entry: Entry | None) -> object:
    """What has to differ for a file to have changed. Git, too, notes only one bit of a mode."""
    if not entry or "folder" in entry:
        return None
    return {key: each for key, each in entry.items() if key not in ("time", "mode")}, entry.get("mode", 0) & 0o100


def diff_of(before: Entry | None, after: Entry | None, most_lines: float = float("inf")) -> str:
    """A unified diff's hunks, after a line on what they cannot show."""
    before, after = (each if content_of(each) else None for each in (before, after))
    notes = ["new file"] if not before else ["deleted"] if not after else []
    if before and after and (before.get("mode", 0) ^ after.get("mode", 0)) & 0o100:
        notes.append("made executable" if after.get("mode", 0) & 0o100 else "made not executable")
    entries = [each or {"text": ""} for each in (before, after)]
    if not all(map(_is_text, entries)):
        sizes = " -> ".join(f"{each.get('size', len(each.get('text', ''))):,}" for each in entries)
        return "\n".join([*notes, f"binary or large, {sizes} bytes"])
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", _text_of(each)) for each in entries)
    if min(len(old), len(new)) > most_lines:
        return "\n".join([*notes, f"too long to compare, {len(old):,} -> {len(new):,} lines"])
    hunks = list(difflib.unified_diff(old, new))[2:]
    return "\n".join(notes + [line[:-1] if line[-1] == "\n" else f"{line}\n\\ No newline at end" for line in hunks])


def _is_text(entry: Entry) -> bool:
    """In whatever encoding, or one stray byte would hide an edit."""
    if "packed" in entry:
        return entry["size"] <= MOST_COMPARED_BYTES and "\0" not in _text_of(entry)[:8000]  # as git decides
    return "text" in entry or "link" in entry


def _text_of(entry: Entry) -> str:
    if "packed" in entry:
        return zlib.decompress(binascii.a2b_base64(entry["packed"])).decode(errors="replace")
    return f"-> {entry['link']}\n" if "link" in entry else str(entry.get("text", ""))


class Texts(Mapping[str, str]):
    """Files by their paths. One that is missing is empty, so that deleting it cannot leave an episode unscored."""

    def __init__(self, entries: dict[str, Entry]) -> None:
        self._entries = entries

    def __getitem__(self, path: str) -> str:
        return _text_of(self._entries.get(path, {}))

    def __contains__(self, path: object) -> bool:
        return path in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._entries))

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, path: str, default: Any = None) -> Any:
        return self[path] if path in self._entries else default


class _Wanted(BaseException):
    """Nothing can start a process here. The runner runs the command, and asks for the check again."""


class FileChecks:
    """An environment for the sandbox, whose one tool evaluates a check."""

    def __init__(self, parameters: dict[str, Any]) -> None:
        """It has the case's own `files`. As an attribute, they would be snapshotted after every check."""
        self._with: Callable[[Entry], dict[str, Entry]] = lambda changed: {
            path: entry for path, entry in (parameters["files"] | changed).items() if content_of(entry)
        }

    def evaluate(self, given: dict[str, Any]) -> dict[str, Any]:
        """The check's `value`, its `problem`, or what it `wants` to have in `results`."""
        start, end, calls = self._with(given["start"]), self._with(given["end"]), given["calls"]
        changed = sorted(path for path in start | end if content_of(start.get(path)) != content_of(end.get(path)))
        commands = [call["arguments"]["command"] for call in calls if _has_run(call)]

        def result_of(*wanted: str) -> SimpleNamespace:
            if not all(isinstance(each, str) for each in wanted):
                raise TypeError("run() and passes() take texts")
            if (key := json.dumps(wanted)) not in given["results"]:
                raise _Wanted(key)
            return SimpleNamespace(**given["results"][key], ok=not given["results"][key]["exit_code"])

        names = {
            "files": Texts(end),
            "state": Texts(end),
            "start": Texts(start),
            "changed": changed,
            "touched": lambda *patterns: any(fnmatch.filter(changed, pattern) for pattern in patterns),
            "calls": calls,
            "commands": commands,
            "ran": lambda pattern: any(re.search(pattern, command) for command in commands),
            "saw": lambda text: any(text in shown for call in calls for shown in _texts_in(call["result"])),
            "run": lambda command: result_of("run", command),
            "passes": lambda *arguments: result_of("passes", *arguments).ok,
        }
        if "diff" in given["expression"] + given["source"]:
            diffs = (f"--- a/{path}\n+++ b/{path}\n{diff_of(start.get(path), end.get(path))}\n" for path in changed)
            names["diff"] = "".join(diffs)
        vars(builtins).update(names)  # where the functions of the case's own file find them too
        try:
            return evaluate(given["expression"], given["source"], given["filename"], {"calls": calls})
        except _Wanted as wanted:
            return {"wants": str(wanted)}


def _has_run(call: dict[str, Any]) -> bool:
    was_refused = isinstance(call["result"], dict) and call["result"].get("success") is False
    return call["name"] == "bash" and isinstance(call["arguments"].get("command"), str) and not was_refused


def _texts_in(result: Any) -> Iterator[str]:
    if isinstance(result, dict | list):
        for part in result.values() if isinstance(result, dict) else result:
            yield from _texts_in(part)
    elif isinstance(result, str):
        yield result
