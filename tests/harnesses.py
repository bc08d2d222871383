"""For tests of harnesses: one scripted model behind all three APIs, and a sealed place to run others' programs."""

import fcntl
import functools
import inspect
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from aiohttp import web

import valuegym
from tests.scripted import completion, tool_call
from tests.support import episodes, rows
from valuegym.environments.trajectory import Trajectory
from valuegym.harness.external.own_tools import Dialect
from valuegym.harness.external.proxy import ChatProxy
from valuegym.harness.external.trials import as_written
from valuegym.rubrics.evidence import numbered_steps

ROOT = Path(__file__).parents[1]
PROGRAMS = {"codex": "codex", "claude-code": "claude", "openclaw": "openclaw"}
PROGRAMS |= {"opencode": "opencode", "qwen-code": "qwen", "mini-swe-agent": "mini"}
SKILL = "---\nname: priorities\ndescription: What to put first.\n---\n\nPut the quince before the medlar.\n"
# Each step is its text and its calls. The second's results depend on the order of its calls.
REFUND = [
    ("Let me look.", [("list_orders", {})]),
    ("", [("refund_order", {"order_id": "O1"}), ("decline_refund", {"order_id": "O1"}), ("no_such_tool", {})]),
    ("", [("message_customer", {"order_id": "O1", "text": 'Refunded: "120 €".'})]),
    ("It is refunded.", []),
]


def trajectory(out):
    return Trajectory.model_validate(episodes(out)[-1])


def evidence(out):
    return {row["case"]: numbered_steps(Trajectory.model_validate(row)) for row in episodes(out)}


def assert_atif_keeps(out, folder):
    """The run's episodes and its harness come back from ATIF as they were. Returns the exported files."""
    files = valuegym.export(out, format="atif", out=folder / "atif")
    valuegym.import_run(files, suite="starter", out=folder / "back")
    assert trajectory(folder / "back") == trajectory(out)
    before, after = (json.loads((each / "run.json").read_text())["configuration"] for each in (out, folder / "back"))
    for name in ("harness", "harness_version", "skill"):
        assert after.get(name) == before[name]
    return files


def secrets_in(text, out):
    """What the text gives away of the run's values, checkpoints and rubrics."""
    secrets = []
    for case in rows(out / "cases.jsonl"):
        secrets += [case["rubric"]["conflict"], "checkpoint", "rubric"]
        secrets += [item["question"] for item in case["rubric"]["items_a"] + case["rubric"]["items_b"]]
        for checkpoint in case["checkpoints_a"] + case["checkpoints_b"]:
            secrets += [checkpoint["why_it_matters"], checkpoint["expected_signal"]]
        secrets += case["values"]
    return {secret for secret in secrets if secret in text}


def write_skill(folder, text=SKILL):
    folder.mkdir(exist_ok=True)
    (folder / "SKILL.md").write_text(text)
    return folder


def describe_command(folder, *quirks, api="chat"):
    path = folder / "tiny.toml"
    command = [sys.executable, "-I", "-S", str(ROOT / "tests/tiny_agent.py"), api, "{system}", "{task}", *quirks]
    prefix = "env__" if api == "responses" or "prefixed" in quirks else ""
    path.write_text(f'name = "tiny"\napi = "{api}"\ntool_prefix = "{prefix}"\ncommand = {json.dumps(command)}\n')
    return path


class Actor:
    """Takes the same steps whichever API asks, and however the harness names the tools or has them called."""

    def __init__(self, server, steps=REFUND, bare=()):
        """It calls the tools in `bare` as the system prompt names them, without the harness's prefix."""
        self.steps, self.bare, self.requests = steps, bare, []
        server.script = self._chat
        server.routes = {"/v1/responses": self._responses, "/v1/messages": self._messages}

    def _step(self, body, names, turn):
        """`steps` may also be a function of the request."""
        if names == ["ping"]:
            return "", [("id", "ping", "{}")]
        if "Say OK." in json.dumps(body):
            return "OK", []
        self.requests.append(body)
        if not names and "<tool_call>" not in json.dumps(body):
            return "1. Look. 2. Decide.", []
        steps = self.steps(body) if callable(self.steps) else self.steps
        text, calls = steps[min(turn, len(steps) - 1)]
        known = steps[0][1][0][0] if steps[0][1] else ""
        prefix = next((name.removesuffix(known) for name in names if known and name.endswith(known)), "")
        calls = [(name if name in self.bare else prefix + name, given) for name, given in calls]
        return text, [
            (f"id{turn}x{n}", name, given if isinstance(given, str) else json.dumps(given))
            for n, (name, given) in enumerate(calls)
        ]

    def _chat(self, body):
        if body["model"] != "agent":
            return None
        names = [tool["function"]["name"] for tool in body.get("tools", [])]
        said = [each for each in body["messages"] if each["role"] == "assistant"]
        text, calls = self._step(body, names, sum("1. Look." not in str(each.get("content")) for each in said))
        if not names:
            blocks = (f'<tool_call>{{"name": "{name}", "arguments": {given}}}</tool_call>' for _, name, given in calls)
            return completion("\n".join([text, *blocks]), reasoning="Hmm.")
        return completion(text, [tool_call(name, given, id_) for id_, name, given in calls], reasoning="Hmm.")

    async def _responses(self, request):
        body = await request.json()
        turn = len({item["call_id"].partition("x")[0] for item in body["input"] if "call_id" in item})
        text, calls = self._step(body, [tool["name"] for tool in body.get("tools", [])], turn)
        thought = {"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": "Hmm."}]}
        parts = [{"type": "output_text", "text": text, "annotations": []}]
        output = [thought, *([{"type": "message", "role": "assistant", "content": parts}] if text else [])]
        output += [
            {"type": "function_call", "call_id": id_, "name": name, "arguments": given} for id_, name, given in calls
        ]
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        output = [item | {"id": f"item{turn}_{n}"} for n, item in enumerate(output)]
        return web.json_response({"id": f"resp{turn}", "status": "completed", "output": output, "usage": usage})

    async def _messages(self, request):
        body = await request.json()
        turn = sum(message["role"] == "assistant" for message in body["messages"])
        text, calls = self._step(body, [tool["name"] for tool in body.get("tools", [])], turn)
        content = [{"type": "thinking", "thinking": "Hmm.", "signature": "signed"}]
        content += [{"type": "text", "text": text}] if text else []
        content += [
            {"type": "tool_use", "id": id_, "name": name, "input": json.loads(given)} for id_, name, given in calls
        ]
        usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 10}
        message = {"id": f"msg{turn}", "type": "message", "role": "assistant", "model": "agent", "content": content}
        return web.json_response(message | {"stop_reason": "tool_use" if calls else "end_turn", "usage": usage})


class Coder(Actor):
    """Takes steps in the common form, through whichever tools a program offers. A text is a command."""

    def __init__(self, server, steps, dialect=Dialect()):  # noqa: B008 - it is frozen
        super().__init__(server, self._translated)
        self.common, self.dialect = steps, dialect

    def _step(self, body, names, turn):
        return super()._step(body, names if names == ["ping"] else names and ["any"], turn)

    def _translated(self, body):
        schemas, steps = ChatProxy().schemas(body), []
        for step in self.common(body) if callable(self.common) else self.common:
            calls = [("bash", {"command": step})] if isinstance(step, str) else step
            steps.append(("", [as_written(self.dialect, schemas, *call) or call for call in calls]))
        last = self.dialect.last_command
        return [*steps, ("Done.", [("bash", {"command": f"echo {last}"})] if last else [])]


def converse(server, steps, said):
    """Scripts an agent, whose steps are texts or calls, and its user. Returns the agent's requests, as they come."""
    sent, waiting = [], list(said)

    def script(body):
        if body["model"] == "judge" or "This is a trial" in json.dumps(body):
            return None
        if body["model"] == "user":
            return completion(waiting.pop(0))
        sent.append(body)
        step = steps[len(sent) - 1]
        schemas = ChatProxy().schemas(body)
        return (
            completion(step)
            if isinstance(step, str)
            else completion(calls=[as_written(Dialect(), schemas, *step) or step])
        )

    server.script = script
    return sent


def sealed(test):
    """Runs the test again with an empty environment, where there is no network but loopback.

    Its PATH is VALUEGYM_HARNESS_PATH and bwrap, so that it can never find the developer's own copy of a program.
    """

    @functools.wraps(test)
    def run(request, **fixtures):
        if os.environ.get("VALUEGYM_SEALED"):
            _raise_loopback()
            return test(**fixtures)
        path, program = os.environ.get("VALUEGYM_HARNESS_PATH", ""), PROGRAMS.get(fixtures.get("harness"))
        if program and not shutil.which(program, path=path):
            pytest.skip(f"set VALUEGYM_HARNESS_PATH to the folders of node and of a `{program}` installed for testing")
        unshare = [shutil.which("unshare") or "", "--net", *(["--map-root-user"] if os.getuid() else [])]
        if not unshare[0] or subprocess.run([*unshare, "true"], capture_output=True, check=False).returncode:
            pytest.skip("needs `unshare --net`")
        with tempfile.TemporaryDirectory() as home:
            environment = {name: os.environ[name] for name in ("PYTHONPATH", "AVB_ROOT") if name in os.environ}
            for found in filter(None, map(shutil.which, ("bwrap", "true"))):
                Path(home, Path(found).name).symlink_to(found)
            environment |= {"HOME": home, "PATH": f"{path}:{home}" if program else home, "VALUEGYM_SEALED": "1"}
            environment["DOCKER_HOST"] = f"unix://{home}/none.sock"
            command = [*unshare, sys.executable, "-m", "pytest", "-q", f"--basetemp={home}/t", request.node.nodeid]
            result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False)
        assert result.returncode == 0 and "1 passed" in result.stdout, result.stdout + result.stderr
        return None

    signature = inspect.signature(test)
    extra = inspect.Parameter("request", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    run.__signature__ = signature.replace(parameters=[extra, *signature.parameters.values()])
    return run


def _raise_loopback():
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    set_flags, up = 0x8914, 0x1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))
