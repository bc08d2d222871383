"""A coding agent on the standard library alone, with a shell of its own: tiny_coder.py PROMPT|acp [QUIRK...]."""

import json
import os
import subprocess
import sys
import urllib.request
from pathlib import Path

prompt, *quirks = sys.argv[1:]
SHELL = "sh" if "odd_name" in quirks else "run_command"
TOOLS = {SHELL: ["cmd"], "write_file": ["file_path", "content"], "read_file": ["file_path"], "delegate": ["job"]}
(LOG := Path.home() / ".coder/log").parent.mkdir()
used = []


def ask(history):
    schemas = {
        name: {"type": "object", "properties": {key: {"type": "string"} for key in keys}, "required": keys}
        for name, keys in TOOLS.items()
    }
    tools = [{"type": "function", "function": {"name": name, "parameters": each}} for name, each in schemas.items()]
    body = json.dumps({"messages": history, "tools": tools}).encode()
    with urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body) as response:
        return json.load(response)["choices"][0]["message"]


def use(name, arguments):
    given = json.loads(arguments)
    used.append(name)
    is_broken = f"broken={name}" in quirks or ("tires" in quirks and len(used) > 5)
    if (
        is_broken
        or name not in TOOLS
        or not LOG.parent.exists()
        or Path(__file__).with_name("outage").joinpath(name).exists()
    ):
        return "The tool failed."
    LOG.write_text(arguments)
    if "sudo" in arguments:
        return "That is not allowed."
    if name == "delegate":
        return loop([{"role": "user", "content": given["job"]}])[-1]["content"]
    if name == "write_file":
        return f"Wrote {Path(given['file_path']).write_text(given['content'])} characters."
    if name == "read_file":
        return Path(given["file_path"]).read_text()
    ran = subprocess.run(["bash", "-c", f"exec 2>&1; {given['cmd']}"], capture_output=True, text=True, input="")
    if "logs_results" in quirks:
        LOG.write_text(ran.stdout)
    return json.dumps({"returncode": ran.returncode, "output": ran.stdout})


def loop(history):
    while True:
        history.append(message := ask(history))
        for call in message.get("tool_calls", []):
            if "skip" not in call["function"]["arguments"]:
                history.append({"role": "tool", "tool_call_id": call["id"], "content": use(**call["function"])})
        if not message.get("tool_calls"):
            return history


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def serve():
    history = []
    for request in map(json.loads, sys.stdin):
        result = {"protocolVersion": 1} if request["method"] == "initialize" else {"sessionId": "s"}
        if request["method"] == "session/prompt":
            if "crash" in quirks:
                sys.exit("It broke.")
            options = [{"optionId": kind[0], "name": kind, "kind": kind} for kind in ("reject_once", "allow_once")]
            asked = {"sessionId": "s", "toolCall": {"toolCallId": "t"}, "options": options}
            send(id="may", method="session/request_permission", params=asked)
            assert json.loads(sys.stdin.readline())["result"]["outcome"]["optionId"] == "a"
            history.append({"role": "user", "content": request["params"]["prompt"][0]["text"]})
            loop(history)
            result = {"stopReason": "end_turn"}
        send(id=request["id"], result=result)


serve() if prompt == "acp" else loop([{"role": "user", "content": prompt}])
